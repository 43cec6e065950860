"""Moves for cells with known errors, which are y = z + N(0, e²) for a latent true value z.

Where clusters are narrow beside the errors, each z lies close to its cluster's mean. Given the z,
no row could then leave its cluster, and no cluster could shift or widen. So, with parameters drawn
for every cluster, rows change cluster with z integrated out, and then each cluster's z are shifted
and stretched together with its parameters (Yu and Meng 2011).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.tiles import Tiles, to_tiles
from gibbsmix.kernels.gaussian.hyperparameters import SCALE_FLOOR, SCALE_RATE, SCALE_SHAPE
from gibbsmix.kernels.layout import DOF, MEAN, SIZE, Kernel, diagonal_places
from gibbsmix.kernels.measure import Measure
from gibbsmix.kernels.mixtures import Mixtures, draw_given_labels

_EXACT, _MISSING = 1e-14, 1e14  # The variances that stand for no error, and for no value.
_STRETCHES = (1.0, 0.3, 0.1) * 2  # The sds of proposals for log c, since any may be the right one.


class Noisy(NamedTuple):
    """The cells of the columns that have known errors."""

    columns: Ints
    values: Floats
    """(row, one of those columns): y."""
    variances: Floats
    """The same shape: e²."""

    @classmethod
    def of(cls, cells: Cells) -> "Noisy | None":
        """None if no cell has an error."""
        if cells.errors is None or not cells.errors.any():
            return None
        columns = np.flatnonzero(cells.errors.any(axis=0))
        values, variances = cells.lower[:, columns], (cells.errors[:, columns] ** 2).clip(_EXACT)
        seen = np.isfinite(values)
        return cls(columns, np.where(seen, values, 0.0), np.where(seen, variances, _MISSING))

    def log_density(self, x: Floats) -> float:
        """Of the first rows' cells given their latent values, up to a constant."""
        squares = (self.values[: len(x)] - x[:, self.columns]) ** 2
        return -0.5 * float((squares / self.variances[: len(x)]).sum())


class _Clusters(NamedTuple):
    means: Floats
    precisions: Floats


class _Column(NamedTuple):
    place: int
    true: Floats
    observed: Floats
    variances: Floats
    labels: Ints


def move_noisy(
    measure: Measure,
    base: Floats,
    noisy: Noisy,
    rows: Cells,
    labels: Ints,
    weights: Floats,
    rng: Generator,
) -> tuple[Floats, Ints]:
    """Return the base's values and the labels after the moves. K stays as it is.

    `rows` are the first rows as exact cells, whose latent values are updated in place. `weights`
    are a posterior draw of the clusters', up to a factor.
    """
    kernel, x = measure.kernel(base), rows.lower
    noisy = Noisy(noisy.columns, noisy.values[: len(x)], noisy.variances[: len(x)])
    drawn = draw_given_labels(kernel, Tiles(to_tiles(x), to_tiles(rows.codes)), labels, rng)
    clusters = _Clusters(drawn.means.copy(), np.linalg.inv(drawn.matrices).astype(float))
    labels = _reassign(drawn, clusters, noisy, rows, labels, weights, rng)
    for j, y, variances in zip(noisy.columns, noisy.values.T, noisy.variances.T, strict=True):
        column = _Column(j, x[:, j], y, variances, labels)
        _shift(kernel, clusters, column, rng)
        if measure.laws.columns[SCALE_SHAPE, j]:
            factor = _stretch(measure, kernel, clusters, column, rng)
            measure.gaussian.stretch(kernel, j, factor)
    return kernel.values, labels


def _reassign(
    drawn: Mixtures,
    clusters: _Clusters,
    noisy: Noisy,
    rows: Cells,
    labels: Ints,
    weights: Floats,
    rng: Generator,
) -> Ints:
    """Draw each row's cluster given all but its true values, and then those."""
    x, own = rows.lower, noisy.columns
    observed, errors = x.copy(), np.zeros(x.shape)
    observed[:, own], errors[:, own] = noisy.values, np.sqrt(noisy.variances)
    cells = rows._replace(lower=observed, upper=observed.copy(), errors=errors)
    scores = drawn.apart().score(cells)[0] + np.log(weights)
    wanted, labels = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1), labels.copy()
    sizes = np.bincount(labels).tolist()
    for row in np.flatnonzero(wanted != labels):
        if sizes[labels[row]] > 1:  # The last row of a cluster has nowhere else to be.
            sizes[labels[row]] -= 1
            labels[row] = wanted[row]
            sizes[labels[row]] += 1
    # A draw from the prior given the row's other columns, corrected by how far it and a drawn
    # error miss the cell.
    within = np.linalg.inv(clusters.precisions[:, own][:, :, own])
    slopes, normals = (
        within @ clusters.precisions[:, own],
        rng.standard_normal((2, *x[:, own].shape)),
    )
    prior = x[:, own] - np.einsum("iab,ib->ia", slopes[labels], x - clusters.means[labels])
    prior += np.einsum("iab,ib->ia", np.linalg.cholesky(within)[labels], normals[0])
    missed = noisy.values - prior - errors[:, own] * normals[1]
    totals = within[labels] + noisy.variances[:, :, None] * np.eye(len(own))
    x[:, own] = prior + (within[labels] @ np.linalg.solve(totals, missed[:, :, None]))[:, :, 0]
    return labels


def _shift(kernel: Kernel, clusters: _Clusters, column: _Column, rng: Generator) -> None:
    """Add a Gaussian step to each cluster's mean in column j, and to its rows' true values."""
    (j, z, y, variances, labels), kappa = column, kernel.values[SIZE]
    gaps, links = clusters.means - kernel.values[MEAN : kernel.matrix], clusters.precisions[:, j]
    precision = np.bincount(labels, 1 / variances) + kappa * links[:, j]
    pull = np.bincount(labels, (y - z) / variances) - kappa * (links * gaps).sum(axis=1)
    step = pull / precision + rng.standard_normal(len(pull)) / np.sqrt(precision)
    clusters.means[:, j] += step
    z += step[labels]


def _stretch(
    measure: Measure, kernel: Kernel, clusters: _Clusters, column: _Column, rng: Generator
) -> float:
    """Multiply by c each z's distance from its mean, every cluster's sd in column j, and √Ψ_jj.

    That leaves the density of the covariances and of the z as it is, given the Jacobian. What is
    left are the errors, the prior of Ψ_jj, and that of the means, which stay. Return c.
    """
    (j, z, y, variances, labels), laws, base = column, measure.laws, kernel.values
    shape, rate, floor = laws.columns[[SCALE_SHAPE, SCALE_RATE, SCALE_FLOOR], j]
    scale = base[diagonal_places(kernel)[j]] / (base[DOF] if laws.scale_per_dof else 1.0)
    offsets = z - clusters.means[labels, j]
    pull, precision = (offsets / variances) @ (y - z), (offsets / variances) @ offsets
    gaps = clusters.means - base[MEAN : kernel.matrix]
    terms = base[SIZE] * gaps[:, [j]] * clusters.precisions[:, j] * gaps
    own, others = terms[:, j].sum(), np.delete(terms, j, axis=1).sum()

    def log_density(log_c: float) -> float:
        c = math.exp(log_c)
        value = (c - 1) * pull - (c - 1) ** 2 * precision / 2
        value += 2 * shape * log_c - rate * scale * c**2
        value -= len(gaps) * log_c + own / c**2 / 2 + others / c
        return float(value) if scale * c**2 >= floor else -math.inf

    log_c = 0.0
    for sd in _STRETCHES:
        proposal = log_c + sd * rng.standard_normal()
        if log_density(proposal) + rng.exponential() > log_density(log_c):
            log_c = proposal
    c = math.exp(log_c)
    z += (c - 1) * offsets
    clusters.precisions[:, j] /= c
    clusters.precisions[:, :, j] /= c
    return c
