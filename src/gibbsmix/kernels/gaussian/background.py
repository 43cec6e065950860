"""One Gaussian for a whole wide table, with a covariance that holds for new rows too."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.core.subsets import spread_rows
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.gaussian.intervals import redraw_rows

_MOST_CELLS = 2**22  # That leaves 25 rows a column at 400 columns.
_FOLDS = 5
_MOST_ERRORS = 3.0  # Standard errors, which one Gaussian table in a hundred exceeds at most.
_ROUNDS = 12  # Of redrawing latent cells. The background need only be near their law.
_LEAST_UNIQUE = 0.02  # Of a column's variance, so that two near copies are not a leading factor.
_LEAST_VARIANCE = 1e-6  # Along any axis, so that a column which repeats another has a density.
_NEWTON_STEPS, _NEWTON_TOLERANCE = 200, 1e-8


class Background(NamedTuple):
    """The Gaussian, and the table's leading principal axes."""

    centre: Floats
    covariance: Floats
    axes: Floats
    """(column, axis), scaled so that each has a variance of one in the table."""


class _Spectrum(NamedTuple):
    """Principal axes, the leading one first, and the variance that new rows have along each."""

    vectors: Floats
    variances: Floats

    def matrix(self, power: int) -> Floats:
        """The covariance at a power of 1, and the precision at −1."""
        return np.asarray((self.vectors * self.variances**power) @ self.vectors.T)


def estimate(cells: Cells, most_axes: int) -> Background:
    """The background of a table. The same cells give the same one."""
    return estimate_exact(completed(cells)[1], most_axes)


def estimate_exact(x: Floats, most_axes: int) -> Background:
    """The same for rows of exact values."""
    centre = x.mean(axis=0)
    x = x - centre
    # In units of what the other columns leave unexplained, the leading axes are common factors.
    variances = x.var(axis=0).clip(_LEAST_VARIANCE)
    units = np.sqrt(np.maximum(1 / np.diag(_spectrum(x).matrix(-1)), _LEAST_UNIQUE * variances))
    spectrum = _spectrum(x / units)
    # The centre and the variances are estimates, so a new row has the variance of Student's law.
    doubt = (len(x) + 1) / max(len(x) - 3, 1)
    covariance = doubt * _with_variances(spectrum.matrix(-1), variances / units**2)
    axes = spectrum.vectors[:, : _real_axes(spectrum.variances, len(x))][:, :most_axes]
    axes = axes / units[:, None]
    return Background(centre, covariance * np.outer(units, units), axes / (x @ axes).std(axis=0))


def minor_axes_are_gaussian(cells: Cells) -> bool:
    """Whether the lesser half of the principal axes could be one Gaussian, by Mardia's kurtosis."""
    _, x = completed(cells)
    rows, axes = len(x), x.shape[1] // 2
    scores = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0][:, -axes:]
    kurtosis = rows * ((scores**2).sum(axis=1) ** 2).sum()
    expected = axes * (axes + 2) * (rows - 1) / (rows + 1)
    return bool(abs(kurtosis - expected) < _MOST_ERRORS * math.sqrt(8 * axes * (axes + 2) / rows))


def completed(cells: Cells) -> tuple[Ints, Floats]:
    """The positions of the rows that the background comes from, shuffled, and their values."""
    rows = spread_rows(cells.rows, _MOST_CELLS // cells.lower.shape[1])
    cells = cells.take(rows := np.random.default_rng(0).permutation(rows))
    return rows, refilled(cells, cells.centres(), _ROUNDS)


def refilled(cells: Cells, x: Floats, rounds: int) -> Floats:
    """`x` with new values in its interval cells, after so many rounds of stochastic EM."""
    columns = np.flatnonzero((cells.lower != cells.upper).any(axis=0))
    bounds = np.stack([cells.lower[:, columns], cells.upper[:, columns]], axis=2)
    intervals, streams = Intervals(columns, bounds), seed_streams(np.random.SeedSequence(rounds))
    for _ in range(rounds if len(columns) else 0):
        mean = x.mean(axis=0)
        x = redraw_rows(x, mean, _spectrum(x - mean).matrix(-1), intervals, streams)
    return x


def _spectrum(x: Floats) -> _Spectrum:
    """The axes of centred rows, with variances from rows that did not set them (Bartz 2016).

    A sample's own variances are too large on its leading axes and too small on its last ones.
    Cross-validated variances are right on average, and forcing them into order smooths their noise.
    """
    scatter, variances = x.T @ x, np.zeros(x.shape[1])
    for fold in range(_FOLDS):
        left_out = x[fold::_FOLDS].T @ x[fold::_FOLDS]
        others = np.linalg.eigh(scatter - left_out)[1]
        variances += (others * (left_out @ others)).sum(axis=0) / len(x)
    variances = isotonic_regression(variances).x.clip(_LEAST_VARIANCE)
    return _Spectrum(np.linalg.eigh(scatter)[1][:, ::-1], variances[::-1])


def _real_axes(variances: Floats, rows: int) -> int:
    """How many leading axes have a variance that stands out from the mean of the later ones.

    Any other axis is a direction of this sample's noise. Clusters would fit that, and new rows
    would not follow them.
    """
    later = np.cumsum(variances[:0:-1])[::-1] / np.arange(len(variances) - 1, 0, -1)
    stands_out = variances[:-1] > later * (1 + _MOST_ERRORS * math.sqrt(2 / rows))
    return int(np.cumprod(stands_out).sum())


def _with_variances(precision: Floats, variances: Floats) -> Floats:
    """The covariance with these variances that is nearest in Kullback–Leibler divergence.

    Without them, a cluster would gain by choosing a column only to mend its variance. The nearest
    one differs in the precision's diagonal alone, which damped Newton steps find.
    """
    for _ in range(_NEWTON_STEPS):
        covariance = np.linalg.inv(precision).astype(float)
        excess = np.diag(covariance) - variances
        step = np.linalg.solve(covariance**2, excess)
        if (decrement := math.sqrt(abs(excess @ step))) < _NEWTON_TOLERANCE:
            break
        precision = precision + np.diag(step / (1 + decrement))
    return covariance
