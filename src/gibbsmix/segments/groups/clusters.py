"""Clusters as their points show them: a Gaussian each, and the shares of the levels."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.segments.groups.points import RIDGE, Points

_RARE = 0.02
"""It is added to every level's share, so that one odd answer does not decide where a row goes."""


class Clusters(NamedTuple):
    """Sums over the points of each cluster."""

    sizes: Floats
    means: Floats
    scatters: Floats
    """(cluster, direction, direction): of the products of the offsets from the mean."""
    counts: Floats
    """(cluster, level)."""

    @classmethod
    def of(cls, points: Points, members: Floats) -> "Clusters":
        """From the (row, cluster) share of each point that lies in each cluster."""
        members = members.T * points.weights
        sizes = members.sum(axis=1).clip(1e-9)
        means = members @ points.values / sizes[:, None]
        scatters = []
        for own, mean in zip(members, means, strict=True):
            offsets = points.values[own > 0] - mean
            scatters.append((offsets.T * own[own > 0]) @ offsets)
        return cls(sizes, means, np.array(scatters), members @ points.flags)

    def log_densities(self, values: Floats) -> Floats:
        """(row, cluster): of each Gaussian times its size, up to a constant.

        A small cluster borrows the shape of them all, but keeps its own width.
        """
        count = values.shape[1]
        usual = self.scatters.sum(axis=0) / self.sizes.sum() + RIDGE * np.eye(count)
        squares = np.tensordot(self.scatters, np.linalg.inv(usual), 2) / max(count, 1)
        borrowed, widths = 3 + count / 2, (squares + 1) / (self.sizes + 1)
        covariances = self.scatters + borrowed * widths[:, None, None] * usual
        covariances /= (self.sizes + borrowed)[:, None, None]
        roots = np.linalg.inv(np.linalg.cholesky(covariances))
        whitened = ((values - mean) @ root.T for mean, root in zip(self.means, roots, strict=True))
        distances = np.array([np.einsum("ij,ij->i", each, each) for each in whitened]).T
        heights = np.log(self.sizes) + np.log(roots.diagonal(0, 1, 2)).sum(axis=1)
        return np.asarray(heights - distances / 2)


def level_shares(counts: Floats, sizes: Floats) -> Floats:
    """(cluster, level), drawn a little towards those of all the clusters together."""
    usual = counts.sum(axis=0) / sizes.sum()
    return np.asarray((counts + usual) / (sizes[:, None] + 1) + _RARE)


def chances(points: Points, labels: Ints) -> Floats:
    """(row, label): the probability of each cluster that is large enough to be a group.

    The others hold strays, and get none. If none is large enough, every row gets label 0.
    """
    large = points.gate.counts(labels, labels.max() + 1) >= points.least
    found = np.zeros((len(labels), len(large)))
    if large.sum() < 2:
        found[:, large.argmax()] = 1
        return found
    clusters = Clusters.of(points, 1.0 * (labels[:, None] == np.flatnonzero(large)))
    by_levels = points.flags @ np.log(level_shares(clusters.counts, clusters.sizes)).T
    found[:, large] = softmax(clusters.log_densities(points.values) + by_levels, axis=1)
    return found
