"""Partitions of rows, given as labels from zero."""

import numpy as np
from scipy.special import entr

from gibbsmix.core.arrays import Floats, Ints


def contingency(a: Ints, b: Ints) -> Floats:
    """How many rows lie in each cluster of `a` and each of `b`."""
    height, width = int(a.max()) + 1, int(b.max()) + 1
    counts = np.bincount(a.astype(np.intp) * width + b, minlength=height * width)
    return counts.reshape(height, width).astype(np.float64)


def adjusted_rand(a: Ints, b: Ints) -> float:
    """The adjusted Rand index: one for the same partition, about zero for unrelated ones."""
    table, rows = contingency(a, b), len(a)
    both, in_a, in_b = (np.vdot(x, x) - rows for x in (table, table.sum(1), table.sum(0)))
    chance = in_a * in_b / max(rows * (rows - 1), 1)
    most = (in_a + in_b) / 2
    return float((both - chance) / (most - chance)) if most > chance else 1.0


def jaccard(a: Ints, b: Ints) -> Floats:
    """For each cluster of `a` and each of `b`, the rows in both over the rows in either."""
    both = contingency(a, b)
    return np.asarray(both / (both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both).clip(1))


def compact(labels: Ints) -> Ints:
    """Renumber from zero with no gap, keeping the order."""
    return np.asarray(np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def by_size(labels: Ints, weights: Floats | None = None) -> Ints:
    """Renumber from zero, largest cluster first, and in order of first row among equals."""
    sizes = np.bincount(labels, weights)
    first = np.full(len(sizes), len(labels))
    first[labels[::-1]] = np.arange(len(labels))[::-1]
    return np.argsort(np.lexsort((first, -sizes)))[labels]


def nearest_seeds(
    points: Floats, count: int, rng: np.random.Generator, codes: Ints | None = None
) -> Ints:
    """Give each row to the nearest of up to `count` rows, picked far apart as in k-means++."""
    labels, nearest = np.zeros(len(points), np.int32), np.full(len(points), 1e300)
    for label in range(count):
        if not nearest.any():
            break
        shares = np.cumsum(nearest / nearest.sum())
        seed = np.searchsorted(shares, rng.random() * shares[-1], "right")
        gaps = points - points[seed]
        distance = np.einsum("ij,ij->i", gaps, gaps)
        if codes is not None:
            distance += (codes != codes[seed]).sum(axis=1)
        labels[distance < nearest] = label
        nearest = np.minimum(nearest, distance)
    return labels


def variation_of_information(a: Ints, b: Ints) -> float:
    """In nats: zero for the same partition."""
    joint = contingency(a, b) / len(a)
    both, in_a, in_b = (entr(shares).sum() for shares in (joint, joint.sum(1), joint.sum(0)))
    return max(float(2 * both - in_a - in_b), 0.0)
