"""How a column's true values move with their standard errors, as small regions' often do.

For a row with standard error e, a true value is q(log e) + e^γ · t, where q is a quadratic. The
mixture is fitted to t, beside the normal score of e's rank. So clusters may still differ in their
errors, where that curve and that power miss something.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.subsets import spread_rows

# γ = 0 is a spread that has nothing to do with the error, and γ = 1 one in proportion to it.
# The prior is normal, with each of those one sd from its mean.
_POWERS, _POWER_MEAN, _POWER_SD = np.linspace(-1.5, 2.5, 41), 0.5, 0.5
_SPREADS = np.linspace(0.02, 2, 50)  # Of t at a typical error, in the column's sds: a flat prior.
_EXTREME = 0.02  # The trend is not carried into this share of the errors at each end.
_FLAT = 0.01  # The precision of the prior on the coefficients of q.
_MOST_ROWS = 2000


class Detrended(NamedTuple):
    """A table in which a column holds t, and a last numeric one holds the score."""

    cells: Cells
    centres: Floats
    spreads: Floats
    """(row,): a true value is its centre plus its spread times t."""


def detrend(cells: Cells, column: int, count: int) -> list[Detrended]:
    """The table under so many draws of the trend, or under none if all errors are equal.

    The draws are from the posterior that a Gaussian t would give.
    """
    assert cells.errors is not None
    seen = np.isfinite(cells.lower[:, column])
    y, errors = cells.lower[seen, column], cells.errors[seen, column]
    if not np.ptp(errors):
        return []
    # A score is an interval, so that equal errors make no cluster of their own.
    below, through = (
        np.searchsorted(np.sort(errors), errors, side) / len(y) for side in ("left", "right")
    )
    ends = np.tile([-np.inf, np.inf], (cells.rows, 1))
    ends[seen] = ndtri(np.column_stack([below, through]))
    sizes = np.log(errors.clip(*np.quantile(errors[errors > 0], [_EXTREME, 1 - _EXTREME])))
    sizes -= sizes.mean()
    design = np.vander(sizes / (sizes.std() or 1.0), 3)
    some = spread_rows(len(y), _MOST_ROWS)
    fits = [_curves(y[some], errors[some], design[some], np.exp(p * sizes[some])) for p in _POWERS]
    logs, curves, covariances = map(np.array, zip(*fits, strict=True))
    shares = softmax(logs - ((_POWERS[:, None] - _POWER_MEAN) / _POWER_SD) ** 2 / 2)
    # So few draws are spread evenly over the quantiles, in γ and in each coefficient of q.
    levels, rng, tables = (np.arange(count) + 0.5) / count, np.random.default_rng(0), []
    normals = rng.permuted(np.tile(ndtri(levels), (3, 1)), axis=1).T
    for at, normal in zip(np.cumsum(shares.sum(axis=1)).searchsorted(levels), normals, strict=True):
        weights = softmax(logs[at])
        root = np.linalg.cholesky(np.tensordot(weights, covariances[at], 1))
        centres, spreads = np.zeros(cells.rows), np.ones(cells.rows)
        centres[seen] = design @ (weights @ curves[at] + root @ normal)
        spreads[seen] = np.exp(_POWERS[at] * sizes)
        spreads *= np.hypot(((y - centres[seen]) / spreads[seen]).std(), _SPREADS[0])
        tables.append(Detrended(_rescaled(cells, column, centres, spreads, ends), centres, spreads))
    return tables


def _curves(y: Floats, errors: Floats, design: Floats, spreads: Floats) -> tuple[Floats, ...]:
    """For each of `_SPREADS`: the log marginal likelihood, and the mean and covariance of q."""
    weights = 1 / (errors**2 + np.outer(_SPREADS, spreads) ** 2)
    precisions = (weights[:, None] * design.T) @ design + _FLAT * np.eye(3)
    covariances = np.linalg.inv(precisions).astype(float)
    curves = np.einsum("sab,sb->sa", covariances, (weights * y) @ design)
    terms = np.log(weights) - weights * (y - curves @ design.T) ** 2
    return (terms.sum(axis=1) + np.linalg.slogdet(covariances)[1]) / 2, curves, covariances


def _rescaled(cells: Cells, column: int, centres: Floats, spreads: Floats, ends: Floats) -> Cells:
    assert cells.errors is not None
    lower, upper = np.hstack([cells.lower, ends[:, :1]]), np.hstack([cells.upper, ends[:, 1:]])
    errors = np.pad(cells.errors, [(0, 0), (0, 1)])
    for part in lower, upper:
        part[:, column] = (part[:, column] - centres) / spreads
    errors[:, column] /= spreads
    return cells._replace(lower=lower, upper=upper, errors=errors)
