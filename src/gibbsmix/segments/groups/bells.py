"""Overlapping Gaussians, which can be real groups with no valley between them.

The valley test is for clusters that may be mere tiles of a shape. Tiles slide from draw to draw.
Where all the draws repeat the same few clusters, those need no test: the model is right there.
"""

from itertools import combinations

import numpy as np
from scipy.special import logsumexp, softmax

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.partitions import compact, contingency
from gibbsmix.segments.groups.clusters import Clusters, chances
from gibbsmix.segments.groups.points import Points

_WHOLE = 0.85
"""The share of the rows that a typical draw has in the one main cluster of their piece."""
_MISFIT = 0.02
"""The squared error with which the bells may give the draws' probabilities, over their variance."""
_SHARED = 0.4
"""The most that two bells overlap, where 1 is entirely. More only draws a skew or a heavy tail."""
_FLAT = 0.12
"""In nats for each row of the smaller: what two tiles of a flat shape gain over one."""


def find_bells(points: Points, pieces: Ints, drawn: Ints, own: Ints) -> Ints:
    """A bell for each of one group's `own` pieces. It is 0 for all if they are mere tiles.

    `pieces` has the cluster that most draws give each row, and `drawn` each draw's clusters.
    """
    drawn = np.array([compact(labels) for labels in drawn])
    tables = [contingency(labels, pieces) for labels in drawn]
    ballots = [table.argmax(axis=1)[:, None] == own for table in tables]
    sizes = [table.sum(axis=1) * ballot.T for table, ballot in zip(tables, ballots, strict=True)]
    tiles = np.zeros(len(own), np.int64)
    if np.median([x.max(axis=1).sum() / max(x.sum(), 1) for x in sizes]) < _WHOLE:
        return tiles
    often = np.mean([ballot[labels] for ballot, labels in zip(ballots, drawn, strict=True)], axis=0)
    rows = np.flatnonzero(often.any(axis=1))
    numbers, often = points._replace(flags=points.flags[:, :0]).take(rows), often[rows]
    bells = np.arange(len(own))
    for a, b in combinations(range(len(own)), 2):
        if bells[a] != bells[b] and not _are_distinct(numbers, often[:, [a, b]]):
            bells[bells == bells[b]] = bells[a]
    fits = np.ptp(bells) and _misfit(numbers, often, drawn[:, rows], ballots) < _MISFIT
    return compact(bells) if fits else tiles


def _misfit(points: Points, often: Floats, drawn: Ints, ballots: list[Bools]) -> float:
    """How far a typical draw's probabilities lie from those of one Gaussian for each piece.

    `often` is the (row, piece) share of the draws, and a ballot has each cluster's piece.
    """
    bells = softmax(Clusters.of(points, often).log_densities(points.values), axis=1)
    inside, weights = often.sum(axis=1, keepdims=True), points.weights
    shares = weights @ often / (weights @ inside)
    variance = (weights @ inside).item() * (1 - shares @ shares + 1e-12)
    # A border that a label or a floor draws is sharper than the bells would make it.
    missed = (often - inside * bells) ** 2
    noise = (often * (1 - 2 * bells) + inside * bells**2 - missed) / max(len(drawn) - 1, 1)
    bias, slides = weights @ (missed - noise).sum(axis=1), []
    for labels, ballot in zip(drawn, ballots, strict=True):
        if len(rows := np.flatnonzero(ballot[labels].any(axis=1))):
            found = chances(points.take(rows), labels[rows]) @ ballot[: labels[rows].max() + 1]
            slides.append(weights[rows] @ ((found - bells[rows]) ** 2).sum(axis=1))
    return float((bias + np.median(slides)) / variance)


def _are_distinct(points: Points, pair: Floats) -> bool:
    """Whether two Gaussians with these (row, bell) memberships overlap little, and beat one."""
    both, count = pair.sum(axis=1), points.values.shape[1]
    weights, sizes = both * points.weights, (points.weights @ pair).clip(1e-9)
    two, one = (Clusters.of(points, x).log_densities(points.values) for x in (pair, both[:, None]))
    if weights @ softmax(two, axis=1).prod(axis=1) * (1 / sizes).sum() > _SHARED:
        return False
    gains = weights * (logsumexp(two, axis=1) - one[:, 0])
    by_chance = count * (count + 3) / 4 * points.weights.mean() + 2 * np.linalg.norm(gains)
    return bool(gains.sum() - by_chance > _FLAT * sizes.min())
