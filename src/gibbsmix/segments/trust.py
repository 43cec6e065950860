"""How far segments can be trusted, judged by making them again."""

import math
from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.partitions import adjusted_rand, contingency, jaccard, variation_of_information
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.segments.matching import pairs, share_moved
from gibbsmix.segments.scorer import Scorer

REPEATABLE, REPLICABLE = 0.9, 0.7
"""Adjusted Rand indices. Of five segments, they leave about 96% and 87% of rows where they were."""


class CredibleBall(NamedTuple):
    """The smallest ball around the segments that holds 95% of their remakes.

    A remake takes its natural groups from one posterior draw, so for natural groups this is the
    credible ball of Wade and Ghahramani (2018). Its tiers are cut from resampled rows, and owe
    nothing to the posterior. Each bound is one remake's partition of the customers.
    """

    radius: float
    """In variation of information, in nats."""
    upper: "pd.Series[int]"
    """The farthest in the ball among those with the fewest segments."""
    lower: "pd.Series[int]"
    """The farthest among those with the most."""
    horizontal: "pd.Series[int]"
    """The farthest of all."""


class Ball(NamedTuple):
    """A `CredibleBall` before the segments have their numbers."""

    radius: float
    bounds: list[Ints]


class BySeed(NamedTuple):
    """What another seed would change."""

    repeatability: float
    changing: float
    stability: Floats


class Found(NamedTuple):
    """Segments by position, largest first, with the evidence that their method has."""

    scorer: Scorer
    probabilities: Floats
    unusual: Bools
    nearest: Ints
    share_intervals: Floats
    replicability: float
    ball: Ball
    by_seed: BySeed | None
    """None for a method that uses no random number of the fit's."""


def ball(labels: Ints, remade: list[Ints], in_full: Callable[[int], Ints]) -> Ball:
    """From partitions of a sample of the rows. `in_full` gives one of them for all rows."""
    distances = np.array([variation_of_information(labels, other) for other in remade])
    radius = float(np.quantile(distances, CREDIBLE, method="inverted_cdf"))
    counts = np.array([np.count_nonzero(np.bincount(other)) for other in remade])
    inside = distances <= radius
    fewest, most = counts == counts[inside].min(), counts == counts[inside].max()
    picks = [
        int(np.where(inside & among, distances, -1).argmax()) for among in (fewest, most, True)
    ]
    return Ball(radius, list(map(cache(in_full), picks)))


def agreement(partitions: list[Ints]) -> float:
    """The mean adjusted Rand index of two of them."""
    return float(np.mean([adjusted_rand(a, b) for a, b in combinations(partitions, 2)]))


def by_seed(labels: Ints, reruns: list[Ints], count: int, can_tell: bool) -> BySeed:
    """From the partitions that halves of the chains give."""
    best = np.mean([jaccard(labels, other).max(axis=1) for other in reruns], axis=0)
    stability = np.pad(best, (0, count - len(best)))
    if not can_tell:
        return BySeed(math.nan, math.nan, stability)
    changing = np.mean([share_moved(a, b) for a, b in combinations(reruns, 2)])
    return BySeed(agreement(reruns), float(changing), stability)


def counterparts(other: Ints, labels: Ints, count: int) -> Ints:
    """For each of the `count` segments of another partition, its match in `labels`."""
    shared = contingency(other, labels)
    places, (own, matched) = shared.argmax(axis=1), pairs(shared)
    places[own] = np.where(shared[own, matched] > 0, matched, places[own])
    return np.pad(places, (0, count - len(places)))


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
