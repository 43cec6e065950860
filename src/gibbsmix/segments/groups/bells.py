"""Overlapping Gaussians, which can be real groups with no valley between them.

The valley test is for clusters that may be mere tiles of a shape. Tiles slide from draw to draw.
Where all the draws repeat the same few clusters, those need no test: the model is right there.
"""

from itertools import combinations

import numpy as np
from scipy.special import logsumexp, softmax

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import compact, contingency
from gibbsmix.segments.groups.clusters import Clusters, chances
from gibbsmix.segments.groups.points import Points

_WHOLE = 0.85
"""The share of the rows that a typical draw has in the one main cluster of their bell."""
_SHARED = 0.4
"""The most that two bells overlap, where 1 is entirely. More only draws a skew or a heavy tail."""
_FLAT = 0.25
"""In nats for each row of the smaller: what two bells gain over one on a flat shape, at most."""
_MISFIT = 0.02
"""The squared error with which the bells may give the draws' probabilities, over their variance."""


def are_bells(points: Points, pieces: Ints, drawn: Ints) -> bool:
    """Whether the (draw, row) clusters repeat these pieces, each as a Gaussian of its numbers."""
    partitions = [compact(labels) for labels in drawn]
    tables = [contingency(labels, pieces) for labels in partitions]
    ballots = [np.eye(pieces.max() + 1)[table.argmax(axis=1)] for table in tables]
    mains = [(t.sum(axis=1) * b.T).max(axis=1).sum() for t, b in zip(tables, ballots, strict=True)]
    if np.median(mains) < _WHOLE * len(pieces):
        return False
    often = np.mean([b[labels] for b, labels in zip(ballots, partitions, strict=True)], axis=0)
    bells = softmax(Clusters.of(points, often).log_densities(points.values), axis=1)
    weights = points.weights / points.weights.sum()
    shares = (weights @ bells).clip(1e-12)
    if (
        np.triu((bells.T * weights) @ bells * np.add.outer(1 / shares, 1 / shares), 1).max()
        > _SHARED
    ):
        return False

    if any(_gain(points, often[:, pair]) < _FLAT for pair in combinations(range(len(shares)), 2)):
        return False

    def error(squares: Floats) -> float:
        return float(weights @ squares.sum(axis=1) / (1 - shares @ shares + 1e-12))

    # A border that a label or a floor draws is sharper than the bells would make it.
    bias = error((often - bells) ** 2 - often * (1 - often) / max(len(drawn) - 1, 1))
    numbers = points._replace(flags=points.flags[:, :0])
    slides = (
        error((chances(numbers, labels) @ ballot - bells) ** 2)
        for labels, ballot in zip(partitions, ballots, strict=True)
    )
    return bool(bias < _MISFIT and bias + np.median(list(slides)) < _MISFIT)


def _gain(points: Points, pair: Floats) -> float:
    """Of two Gaussians over one, beyond chance, for points with these (row, bell) memberships."""
    both, count = pair.sum(axis=1), points.values.shape[1]
    two, one = (Clusters.of(points, x).log_densities(points.values) for x in (pair, both[:, None]))
    chance = count * (count + 3) / 4 * points.weights.mean()
    gained = (both * points.weights) @ (logsumexp(two, axis=1) - one[:, 0]) - chance
    return float(gained / (points.weights @ pair).min().clip(1e-9))
