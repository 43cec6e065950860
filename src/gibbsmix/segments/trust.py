"""How far segments can be trusted, judged by making them again."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import adjusted_rand, contingency, jaccard, variation_of_information
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.segments.matching import pairs
from gibbsmix.segments.tiers import soften

REPEATABLE, REPLICABLE = 0.9, 0.7
"""Adjusted Rand indices. Of five segments, they leave about 96% and 87% of rows where they were."""


class CredibleBall(NamedTuple):
    """The smallest ball around the segments that holds 95% of the draws (Wade and Ghahramani 2018).

    Each bound is a draw's partition of the customers into segments.
    """

    radius: float
    """In variation of information, in nats."""
    upper: "pd.Series[int]"
    """The farthest in the ball among those with the fewest segments."""
    lower: "pd.Series[int]"
    """The farthest among those with the most."""
    horizontal: "pd.Series[int]"
    """The farthest of all."""


def ball_bounds(labels: Ints, draws: list[Ints]) -> tuple[float, list[int]]:
    """The radius, and which draws are the upper, the lower and the horizontal bound."""
    distances = np.array([variation_of_information(labels, draw) for draw in draws])
    radius = float(np.quantile(distances, CREDIBLE, method="inverted_cdf"))
    counts = np.array([np.count_nonzero(np.bincount(draw)) for draw in draws])
    inside = distances <= radius
    among = (
        inside & (counts == counts[inside].min()),
        inside & (counts == counts[inside].max()),
        inside,
    )
    return radius, [int(np.where(chosen, distances, -1).argmax()) for chosen in among]


def agreement(partitions: list[Ints]) -> float:
    """The mean adjusted Rand index of two of them."""
    return float(np.mean([adjusted_rand(a, b) for a, b in combinations(partitions, 2)]))


def changing(partitions: list[Ints]) -> float:
    """The mean share of rows that two of them put in segments that are not each other's match."""
    kept = [
        (table := contingency(a, b))[pairs(table)].sum() for a, b in combinations(partitions, 2)
    ]
    return float(1 - np.mean(kept) / len(partitions[0]))


def stability(labels: Ints, others: list[Ints], count: int) -> Floats:
    """Each segment's mean Jaccard index with its best match in the other partitions."""
    each = np.mean([jaccard(labels, other).max(axis=1) for other in others], axis=0)
    return np.pad(each, (0, count - len(each)))


def counterparts(other: Ints, labels: Ints, count: int) -> Ints:
    """For each of the `count` segments of another partition, its match in `labels`."""
    shared = contingency(other, labels)
    places, (own, matched) = shared.argmax(axis=1), pairs(shared)
    places[own] = np.where(shared[own, matched] > 0, matched, places[own])
    return np.pad(places, (0, count - len(places)))


def softness(scores: Floats, kept: float) -> float:
    """That which makes the mean probability of a row's best tier the share that keeps its tier."""
    behind = scores - scores.max(axis=0)
    low, high = np.log(max(-behind.mean(), 1e-300)) + np.array([-9.0, 3.0])
    for _ in range(12):
        middle = (low + high) / 2
        is_too_sure = soften(behind, np.exp(middle)).max(axis=0).mean() > kept
        low, high = (middle, high) if is_too_sure else (low, middle)
    return float(np.exp(low))


def share_intervals(shares: Floats, variances: Floats) -> Floats:
    """(end, segment), from the beta distributions with these moments."""
    strength = (shares * (1 - shares) / variances.clip(1e-12) - 1).clip(1)
    ends = np.array([[1 - CREDIBLE], [1 + CREDIBLE]]) / 2
    bounds = betaincinv(strength * shares, strength * (1 - shares), ends)
    return np.where(np.isnan(bounds), shares, bounds)


def sampled_share_intervals(shares: Floats, weights: Floats) -> Floats:
    """`share_intervals` of a sample with these weights, by Kish's effective size."""
    return share_intervals(shares, shares * (1 - shares) * (weights**2).sum() / weights.sum() ** 2)


def nearest(probabilities: Floats, values: Floats) -> Ints:
    """The segment that each shares most customers with, or where there are none, the closest."""
    sizes = probabilities.sum(axis=0).clip(1e-9)
    centres = probabilities.T @ values / sizes[:, None]
    distances = np.linalg.norm(centres - centres[:, None], axis=2)
    closeness = probabilities.T @ probabilities / sizes[:, None] - 1e-3 * distances
    np.fill_diagonal(closeness, -np.inf)
    return np.asarray(closeness.argmax(axis=1))
