"""The rows as points, among which the only gaps are those between groups.

Whole numbers, ratings and piles at zero leave gaps in any population. So a cell that is only known
to lie in an interval is spread over it, as one Gaussian for the whole table would spread it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.segments.pool import Pool
from gibbsmix.segments.tiers import feature_columns, features

_DIRECTIONS = 30
"""A wider table is seen in its leading ones, and in no more than a tenth as many as it has rows."""
_SEEPAGE = 0.25
"""In sds: how far a pile at a floor spreads above it. Columns that are zero together would
otherwise meet the other rows only at a corner."""
_SWEEPS = 8
_SMALL_TABLE = 150
"""A group has two crowds of people, or one in a table of fewer rows than this."""
RIDGE = 1e-4
"""A variance that keeps a pile of identical rows from having none."""


class Points(NamedTuple):
    """Some rows of a table."""

    values: Floats
    """(row, direction): of the numeric columns."""
    flags: Floats
    """(row, level): an indicator for each level of each category."""
    categories: Ints
    """(level,): whose level each is."""
    weights: Floats
    """How many rows of the table each stands for."""
    gate: Gate
    least: int
    """Fewer people than this are strays, and no group."""

    def take(self, rows: Ints) -> "Points":
        """These rows alone."""
        values, flags, weights = self.values[rows], self.flags[rows], self.weights[rows]
        return self._replace(values=values, flags=flags, weights=weights, gate=self.gate[rows])


def as_points(pool: Pool, rows: Ints, weights: Floats) -> Points:
    """These rows of the pool's table."""
    table = pool.posterior.table
    cells, count = table.cells.take(rows), table.cells.lower.shape[1]
    values = _values(cells, pool)
    flags = np.nan_to_num(features(cells)[:, count:])
    least = CROWD * (1 + (pool.posterior.rows >= _SMALL_TABLE))
    return Points(values, flags, feature_columns(0, cells.levels), weights, table.gate[rows], least)


def in_a_draw(points: Points, pool: Pool, rows: Ints, draw: int) -> Points:
    """The points of these rows, with a true value from one draw's clusters for each noisy cell.

    Stated errors would fill a valley between the true values. A mix's cells are shrunk already.
    """
    cells = pool.posterior.table.cells.take(rows)
    if cells.errors is None or cells.signals is not None:
        return points
    clusters, rng = pool.clusters(draw, rows), np.random.default_rng(draw)
    means, variances = pool.mixtures.means[clusters], pool.mixtures.variances[clusters]
    trust = variances / (variances + cells.errors**2)
    noise = cells.errors * np.sqrt(trust) * rng.standard_normal(trust.shape)
    shift = (1 - trust) * (means - cells.centres()) + noise
    shifted = cells._replace(lower=cells.lower + shift, upper=cells.upper + shift)
    return points._replace(values=_values(shifted, pool))


def _values(cells: Cells, pool: Pool) -> Floats:
    values, count = _spread(cells), cells.lower.shape[1]
    if count <= (most := np.clip(cells.rows // 10, 4, _DIRECTIONS)):
        return values
    values = (values - values.mean(axis=0)) * pool.importance[:count]
    return np.asarray(values @ np.linalg.eigh(values.T @ values)[1][:, -most:])


def _spread(cells: Cells) -> Floats:
    """A value within each cell, by Gibbs sweeps under one Gaussian that is fitted as they go."""
    cells, rng = _by_rank(cells), np.random.default_rng(0)
    values, loose = cells.centres().copy(), cells.lower < cells.upper
    for _ in range(_SWEEPS * bool(loose.any())):
        mean = values.mean(axis=0)
        precision = np.linalg.inv(np.cov(values.T, bias=True) + 10 * RIDGE * np.eye(len(mean)))
        for column in np.flatnonzero(loose.any(axis=0)):
            rows, pulls = loose[:, column], precision[column] / precision[column, column]
            centre = (values[:, column] - values @ pulls + mean @ pulls)[rows]
            ends = cells.lower[rows, column], cells.upper[rows, column]
            sd = precision[column, column] ** -0.5
            low, high = (ndtr((end - centre) / sd) for end in ends)
            drawn = ndtri((low + (high - low) * rng.random(len(centre))).clip(1e-12, 1 - 1e-12))
            values[rows, column] = (centre + sd * drawn).clip(*ends)
    return values


def _by_rank(cells: Cells) -> Cells:
    """With normal scores for each column that has a floor or a ceiling.

    How far nothing lies from a little is not in the data, so such a column alone proves no gap.
    """
    lower, upper = cells.lower.copy(), cells.upper.copy()
    floors, ceilings = np.isinf(lower) & np.isfinite(upper), np.isinf(upper) & np.isfinite(lower)
    for column in np.flatnonzero((floors | ceilings).any(axis=0)):
        seen = np.isfinite(lower[:, column]) | np.isfinite(upper[:, column])
        places = lower[seen, column] + upper[seen, column]
        _, which, ties = np.unique(places, return_inverse=True, return_counts=True)
        edges = ndtri(np.append(0, np.cumsum(ties)) / ties.sum())
        lower[seen, column], upper[seen, column] = edges[which], edges[which + 1]
    return cells._replace(lower=lower - _SEEPAGE * ceilings, upper=upper + _SEEPAGE * floors)
