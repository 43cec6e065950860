"""One Gaussian for a whole wide table, with a covariance that holds for new rows too."""

import math
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.gaussian.intervals import redraw_rows

_MOST_CELLS = 2**22  # That leaves 25 rows a column at 400 columns.
_FOLDS = 5
_MOST_ERRORS = 3.0  # Standard errors, which one Gaussian table in a hundred exceeds at most.
_ROUNDS = 12  # Of redrawing latent cells. The background need only be near their law.
_LEAST_UNIQUE = 0.02  # Of a column's variance, so that two near copies are not a leading factor.
_LEAST_VARIANCE = 1e-6  # Along any axis, so that a column which repeats another has a density.


class Background(NamedTuple):
    """The Gaussian, and the table's leading principal axes."""

    centre: Floats
    covariance: Floats
    axes: Floats
    """(column, axis), scaled so that each has a variance of one."""


def estimate(cells: Cells, axes: int) -> Background:
    """The background of a table, with so many leading axes. The same cells give the same one."""
    x = _completed(cells)
    # In units of what the other columns leave unexplained, the leading axes are common factors.
    first = _fit(x, 0).covariance
    units = np.sqrt(np.maximum(1 / np.diag(np.linalg.inv(first)), _LEAST_UNIQUE * np.diag(first)))
    centre, covariance, directions = _fit(x / units, axes)
    return Background(
        centre * units, covariance * np.outer(units, units), directions / units[:, None]
    )


def minor_axes_are_gaussian(cells: Cells) -> bool:
    """Whether the lesser half of the principal axes could be one Gaussian, by Mardia's kurtosis."""
    x = _completed(cells)
    rows, axes = len(x), x.shape[1] // 2
    scores = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0][:, -axes:]
    kurtosis = rows * ((scores**2).sum(axis=1) ** 2).sum()
    expected = axes * (axes + 2) * (rows - 1) / (rows + 1)
    return bool(abs(kurtosis - expected) < _MOST_ERRORS * math.sqrt(8 * axes * (axes + 2) / rows))


def _completed(cells: Cells) -> Floats:
    """Rows with a plausible value in each interval cell, by stochastic EM."""
    rng, streams = np.random.default_rng(0), seed_streams(np.random.SeedSequence(0))
    cells = cells.take(rng.permutation(cells.rows)[: _MOST_CELLS // cells.lower.shape[1]])
    x, columns = cells.centres(), np.flatnonzero((cells.lower != cells.upper).any(axis=0))
    bounds = np.stack([cells.lower[:, columns], cells.upper[:, columns]], axis=2)
    for _ in range(_ROUNDS if len(columns) else 0):
        mean, covariance, _ = _fit(x, 0)
        precision = np.linalg.inv(covariance).astype(float)
        x = redraw_rows(x, mean, precision, Intervals(columns, bounds), streams)
    return x


def _fit(x: Floats, axes: int) -> Background:
    """Keep the sample's principal axes, but take their variances from rows that did not set them.

    The sample's own are too spread out, and some are zero if there are more columns than rows. The
    leading `axes` keep theirs, so that one cluster cannot fit them better than the background does.
    """
    centre = x.mean(axis=0)
    x = x - centre
    scatter, variances = x.T @ x, np.zeros(x.shape[1])
    for fold in range(_FOLDS):
        left_out = x[fold::_FOLDS].T @ x[fold::_FOLDS]
        others = np.linalg.eigh(scatter - left_out)[1]
        variances += (others * (left_out @ others)).sum(axis=0) / len(x)
    own, vectors = np.linalg.eigh(scatter / len(x))
    leading = np.arange(-1, -1 - axes, -1)
    variances[leading] = own[leading]
    variances = variances.clip(_LEAST_VARIANCE)
    directions = vectors[:, leading] / np.sqrt(variances[leading])
    # Each column keeps its own variance, or a cluster would gain by choosing it just to mend that.
    common = (vectors[:, leading] * variances[leading]) @ vectors[:, leading].T
    rest = (vectors * variances) @ vectors.T - common
    wanted = np.diag(scatter / len(x) - common).clip(_LEAST_VARIANCE)
    units = np.sqrt(wanted / np.diag(rest).clip(_LEAST_VARIANCE))
    return Background(centre, common + rest * np.outer(units, units), directions)
