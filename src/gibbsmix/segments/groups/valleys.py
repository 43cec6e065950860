"""Which clusters of one draw have no valley between them.

Two sets of clusters are seen along the direction that best tells them apart. Each cluster's rows
make a Gaussian on that line, and the sets are apart if the sum falls, somewhere between them, below
a share of the lower of its two peaks (Hennig 2010 does so for pairs of Gaussians). Clusters that
only tile a shape link up with their neighbours, whatever the shape.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.segments.groups.moments import pooled
from gibbsmix.segments.groups.pool import Pool, compact

_DEEP = 0.42
"""A valley's height over the lower peak's. Equal Gaussians have that at 3.5 sds apart."""
_VERY_DEEP = 0.2
"""The same between two sets that a pair links. A curve seen from its side has a shallower one."""
_CHANCE_ROWS = 30.0
"""Few rows leave gaps by chance. With this many on its smaller side, a valley is half as deep."""
_THIN = 2.0
"""A bridge counts in full if the clusters on both sides are no more than this times as large."""
_BLUR = 0.4
"""Of a cluster's mean width. A gap much narrower than the clusters are long is only a stripe."""
_HALF_LINE = 1.5
"""How far, in a column's sds, a cell at a floor may lie from it. A pile there proves no gap."""
_MODEL_ROWS = 3.0
"""How many rows the drawn variance counts as, beside that of a cluster's own rows."""
_STEPS = np.linspace(0, 1, 17)


class Rows(NamedTuple):
    """The pool's rows, as valleys are looked for among them."""

    values: Floats
    """(row, feature): the numeric cells, then an indicator for each level."""
    doubt: Floats
    """(row, numeric column): the sd of where the latent value may lie."""
    weights: Floats


def view_rows(pool: Pool) -> Rows:
    """A missing cell is put at the mean of the row's clusters."""
    cells = pool.cells
    widths = cells.upper - cells.lower
    missing = np.isinf(cells.lower) & np.isinf(cells.upper)
    values = cells.centres().copy()
    rows, columns = np.nonzero(missing)
    values[rows, columns] = pool.mixtures.means[pool.clusters[::4, rows], columns].mean(axis=0)
    doubt = np.where(np.isfinite(widths), widths / np.sqrt(12), _HALF_LINE * ~missing)
    levels = [cells.codes[:, [c]] == np.arange(count) for c, count in enumerate(cells.levels)]
    return Rows(np.hstack([values, *levels]), doubt, pool.weights)


def linked(pool: Pool, rows: Rows, draw: int) -> Ints:
    """For each row, the first cluster of the set that its cluster in this draw is linked into."""
    present = np.unique(pool.clusters[draw])
    labels = compact(pool.clusters[draw] - present[0])
    drawn = pool.mixtures.take(np.isin(np.arange(len(pool.mixtures.weights)), present))
    clusters = _Clusters(drawn, rows, labels)
    a, b = np.triu_indices(len(present), 1)
    sizes, heights = clusters.mixture.weights, clusters.pair_heights(a, b)
    smaller = np.minimum(sizes[a], sizes[b])
    bounds = heights * (1 + _CHANCE_ROWS / smaller)
    sets, largest, refused = np.arange(len(present)), sizes.copy(), set()
    for pair in np.argsort(-bounds)[: np.count_nonzero(bounds > _DEEP)]:
        first, second = sorted((sets[a[pair]], sets[b[pair]]))
        peak = min(largest[first], largest[second])
        # A small cluster joins a set, but is too thin a bridge between two sets of large ones.
        height = heights[pair] * min(_THIN * smaller[pair] / peak, 1)
        chance = 1 + _CHANCE_ROWS / peak
        if first == second or height * chance <= _DEEP:
            continue
        # Neither is a broad cluster, which has no valley with any other.
        sides = np.where(sets == first, 0, np.where(sets == second, 1, -1))
        if sides.tobytes() in refused or (
            np.count_nonzero(sides >= 0) > 2 and clusters.set_height(sides) * chance <= _VERY_DEEP
        ):
            refused.add(sides.tobytes())
            continue
        sets[sets == second], largest[first] = first, max(largest[first], largest[second])
    return np.asarray(present[sets[labels]])


class _Clusters:
    """One draw's clusters, with the moments of their rows as observed."""

    def __init__(self, drawn: Mixtures, rows: Rows, labels: Ints) -> None:
        self.members = [np.flatnonzero(labels == k) for k in range(len(drawn.weights))]
        self.rows, sizes = rows, np.bincount(labels, rows.weights).astype(np.float64)
        self.mean_of = sparse.csr_array(
            (rows.weights / sizes[labels], (labels, np.arange(len(labels))))
        )
        self.centres = self.mean_of @ rows.values
        d = drawn.columns
        # A latent's spread beyond a floor is not seen, so no cluster is wider than the table.
        blur = _BLUR**2 * drawn.variances.clip(max=1).sum(axis=1, keepdims=True) / max(d, 1)
        self.blur, self.within = blur[:, 0], drawn.matrices
        noise = (blur + self.mean_of @ rows.doubt**2)[:, :, None] * np.eye(d)
        self.mixture = replace(
            drawn, weights=sizes, means=self.centres[:, :d], covariances=self.within + noise
        )

    def pair_heights(self, a: Ints, b: Ints) -> Floats:
        """`_height` for these pairs."""
        count = len(self.members)
        lines = np.zeros((count, count, self.centres.shape[1]))
        lines[a, b] = lines[b, a] = directions(self.mixture, a, b)
        means = np.einsum("kjf,kf->kj", lines, self.centres)
        variances = np.array([self._variances(k, lines[k]) for k in range(count)])
        own, other = np.column_stack([a, b]), np.column_stack([b, a])
        ends = means[own, other]
        return _height(self.mixture.weights[own], ends, variances[own, other], ends)

    def set_height(self, sides: Ints) -> float:
        """`_height` for the clusters on side 0 and those on side 1."""
        line = directions(pooled(self.mixture, sides), np.array([0]), np.array([1]))
        inside, d = np.flatnonzero(sides >= 0), self.mixture.columns
        means, sizes = self.centres @ line[0], self.mixture.weights
        seen = (self.rows.values @ line[0]) ** 2 + (self.rows.doubt @ np.abs(line[0, :d])) ** 2
        variances = self._shrunk(inside, (self.mean_of @ seen - means**2)[inside], line)
        ends = [np.average(means[sides == side], weights=sizes[sides == side]) for side in (0, 1)]
        return float(
            _height(sizes[None, inside], means[None, inside], variances[None], np.array([ends]))[0]
        )

    def _variances(self, k: int, lines: Floats) -> Floats:
        """Of one cluster's rows along each line."""
        own, d = self.members[k], self.mixture.columns
        offsets = (self.rows.values[own] - self.centres[k]) @ lines.T
        squares = offsets**2 + (self.rows.doubt[own] @ np.abs(lines[:, :d].T)) ** 2
        weights = self.rows.weights[own]
        return self._shrunk(np.array([k]), weights @ squares / weights.sum(), lines)

    def _shrunk(self, k: Ints, seen: Floats, lines: Floats) -> Floats:
        """Towards the drawn variance, and blurred. Either `k` or `lines` has one entry."""
        numeric, sizes = lines[:, : self.mixture.columns], self.mixture.weights[k]
        drawn = ((numeric @ self.within[k]) * numeric).sum(axis=2).ravel()
        blur = self.blur[k] * (numeric**2).sum(axis=1)
        return np.asarray((sizes * seen + _MODEL_ROWS * drawn) / (sizes + _MODEL_ROWS) + blur)


def depth_between(clusters: Mixtures, pair: Mixtures, rows: float) -> float:
    """The share by which the numeric columns' density dips between two bells, beyond chance."""
    line = directions(pair.marginal(range(pair.columns)), np.array([0]), np.array([1]))
    line /= np.linalg.norm(line).clip(1e-12)
    variances = (line @ clusters.matrices @ line.T)[None, :, 0, 0]
    means, ends = line @ clusters.means.T, line @ pair.means.T
    chance = 1 + _CHANCE_ROWS * pair.weights.sum() / (rows * pair.weights.min())
    return float(1 - _height(clusters.weights[None], means, variances, ends)[0] * chance)


def directions(mixture: Mixtures, a: Ints, b: Ints) -> Floats:
    """(pair, feature): the linear log odds of component a against b.

    The category that says most is left out, so that a lone label parts nothing.
    """
    gaps, matrices = mixture.means[a] - mixture.means[b], mixture.covariances
    numeric = np.linalg.solve((matrices[a] + matrices[b]) / 2, gaps[:, :, None])[:, :, 0]
    if not mixture.level_probabilities:
        return np.asarray(numeric)
    shares, levels = np.hstack(mixture.level_probabilities), mixture.levels
    odds = np.log(shares[a] + 0.02) - np.log(shares[b] + 0.02)
    evidence = np.add.reduceat(odds * (shares[a] - shares[b]), np.cumsum(levels) - levels, axis=1)
    column = np.repeat(np.arange(len(levels)), levels)
    return np.hstack([numeric, odds * (column != evidence.argmax(axis=1)[:, None])])


def _height(sizes: Floats, means: Floats, variances: Floats, ends: Floats) -> Floats:
    """For (line, cluster) Gaussians, the lowest valley between two ends over its lower peak."""
    points = ends[:, :1] + _STEPS * (ends[:, 1:] - ends[:, :1])
    variances = variances[:, None, :] + 0.01
    squares = (points[:, :, None] - means[:, None, :]) ** 2 / variances
    density = (sizes[:, None, :] * np.exp(-0.5 * squares) / np.sqrt(variances)).sum(axis=2)
    left = np.maximum.accumulate(density, axis=1)
    right = np.maximum.accumulate(density[:, ::-1], axis=1)[:, ::-1]
    return np.asarray((density / np.minimum(left, right).clip(1e-300)).min(axis=1))
