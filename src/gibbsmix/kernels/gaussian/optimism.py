"""What a row's density owes to the row itself, through the background of a wide table.

The background is estimated from every row, so leaving a row out of its cluster is not enough for
LOO. The part of its density that the background gives, p(row | chosen features), has to come from
a background that was estimated without the row's fold.
"""

import math
from collections.abc import Sequence

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.kernels.gaussian.background import Background, completed, estimate_exact, refilled
from gibbsmix.kernels.gaussian.factor import Factor
from gibbsmix.kernels.gaussian.focus import log_normal
from gibbsmix.kernels.mixtures import Mixtures

# More folds leave more rows to each estimate. There are as many as this many products pay for.
_PRODUCTS, _LEAST_FOLDS, _MOST_FOLDS = 2**28, 5, 40
_ROWS_PER_COLUMN = 25  # Factorising a covariance costs about as much as summing so many rows.
_ROUNDS = 3  # Of redrawing the other rows' latent cells, which the fold had a part in too.


def optimism(factor: Factor, cells: Cells, rows: Ints, choices: Sequence[list[int]]) -> Floats:
    """By how much these rows' log densities are too high, on average over some choices of features.

    It is zero for the rows of a long table that the background was not estimated from.
    """
    (used, x), result = completed(cells), np.zeros(cells.rows)
    columns, whole = x.shape[1], Background(factor.centre, factor.covariance, factor.axes)
    cells = cells.take(used).only(np.arange(columns), np.arange(0))
    affordable = _PRODUCTS // (columns**2 * (len(x) + _ROWS_PER_COLUMN * columns))
    size = math.ceil(len(x) / min(max(affordable, _LEAST_FOLDS), _MOST_FOLDS))
    directions = [factor.directions[:, chosen] for chosen in choices]
    wanted = np.flatnonzero(np.isin(used, rows))
    for fold in (wanted[start : start + size] for start in range(0, len(wanted), size)):
        others = np.delete(np.arange(len(x)), fold)
        without = estimate_exact(refilled(cells.take(others), x[others], _ROUNDS), 0)
        inside, outside = (
            _log_given_features(background, cells.take(fold), x[fold], directions)
            for background in (whole, without)
        )
        result[used[fold]] = inside - outside
    return result[rows]


def _log_given_features(
    background: Background, cells: Cells, x: Floats, directions: list[Floats]
) -> Floats:
    centre, covariance, _ = background
    gaussian = Mixtures(np.ones(1), centre[None], covariance[None], (), np.arange(2))
    features = [
        log_normal((x - centre) @ a, np.linalg.inv(a.T @ covariance @ a).astype(float))
        for a in directions
    ]
    return np.asarray(gaussian.score(cells)[0][:, 0] - np.mean(features, axis=0))
