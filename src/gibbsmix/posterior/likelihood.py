"""Each row's log probability given the other rows and their partition, from which LOO starts.

It is the probability of the observed cells, in the data's units. For a row of exact cells it is
the Gibbs sweep's normaliser over the sum of its prior weights. A row with latent cells cannot be
taken out of its cluster's statistics, so it is conditioned on drawn parameters of the other rows'
clusters instead. Either way, the mean of its reciprocal is the reciprocal of p(row | other rows).
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.threads import map_blocks
from gibbsmix.core.tiles import Tiles, to_tiles
from gibbsmix.kernels.predictive import log_left_out, log_prior_predictive
from gibbsmix.posterior.mixtures import Mixtures, draw_mixtures
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.priors.urn import DISCOUNT
from gibbsmix.tables.encode.encoding import Encoding

MOST_NUMBERS = 2**24
_LEAST_DRAWS = 128
MOST_ROWS = MOST_NUMBERS // _LEAST_DRAWS
_WORK = 5e9
# Under a fixed base one partition gives one value, and no Pareto tail can be fitted to ties.
_JITTER = 1e-9


def likelihood_snapshots(
    posterior: Posterior, rows: int | None = None, work: float = _WORK
) -> list[Snapshot]:
    """As many as fit the budgets of memory and work, for this many rows or for all."""
    costs, cells = posterior.measure.costs, posterior.table.cells
    clusters = posterior.draws.traces["k"].mean()
    each, overhead = clusters * (8 + 2.5 * costs.density), 2e5
    if cells.upper is not cells.lower:
        each = (clusters + 20) * costs.observed
        overhead = 6e5
    rows = rows or cells.rows
    affordable = max(work / (each * rows + overhead), _LEAST_DRAWS)
    return posterior.snapshots(int(min(MOST_NUMBERS / rows, affordable)))


def log_likelihood(
    posterior: Posterior, snapshots: list[Snapshot], rows: Ints | None = None
) -> Floats:
    """(snapshot, row), for the rows at these positions or for all."""
    rows = np.arange(posterior.rows) if rows is None else rows
    cells, rng = posterior.table.cells.take(rows), posterior.rng("likelihood")
    is_exact = (cells.lower == cells.upper).all(axis=1)
    exact, latent = np.flatnonzero(is_exact), np.flatnonzero(~is_exact)
    tiles = Tiles(to_tiles(cells.lower[exact]), to_tiles(cells.codes[exact]))
    intervals = cells.take(latent)
    result = np.empty((len(snapshots), cells.rows))
    for values, snapshot in zip(result, snapshots, strict=True):
        if len(exact):
            scores = log_left_out(posterior.measure, snapshot, tiles, snapshot.labels[rows[exact]])
            values[exact] = _weigh(posterior, snapshot, rows[exact], scores)
        if len(latent):
            old = draw_mixtures(posterior, [snapshot], 0, rng).apart().score(intervals)[0]
            new = log_prior_predictive(posterior.measure, snapshot, intervals)
            values[latent] = _weigh(posterior, snapshot, rows[latent], np.column_stack([old, new]))
    table = posterior.table
    return result + _log_jacobian(table.encoding, table.frame, table.cells)[rows]


def by_chain(posterior: Posterior, snapshots: list[Snapshot], rows: Ints) -> Floats:
    """`log_likelihood` as (chain, draw, row), and ready for Pareto smoothing."""
    values = log_likelihood(posterior, snapshots, rows).reshape(posterior.chains, -1, len(rows))
    return values + posterior.rng("ties").uniform(-_JITTER, _JITTER, values.shape)


def log_predictive(mixtures: Mixtures, encoding: Encoding, data: Any) -> Floats:
    """The same quantity for new rows, given all the fitted ones: the mean over the mixtures."""
    frame, _ = encoding.select(data)
    cells = encoding.encode(frame)
    sums = map_blocks(lambda block: logsumexp(mixtures.score(block)[0], 1), mixtures.blocks(cells))
    latent = np.concatenate(sums) - math.log(len(mixtures))
    return np.asarray(latent + _log_jacobian(encoding, frame, cells))


def _weigh(posterior: Posterior, snapshot: Snapshot, rows: Ints, scores: Floats) -> Floats:
    """Mix (row, K + 1) log densities by the prior's weights for a row that has been taken out."""
    sizes, labels = snapshot.sizes, snapshot.labels[rows]
    urn = posterior.prior.urn(posterior.rows, len(sizes), snapshot.prior_values)
    alone = sizes[labels] == 1
    weights = np.empty(scores.shape)
    weights[:, :-1] = sizes - urn.values[DISCOUNT]
    weights[np.arange(len(rows)), labels] = np.where(
        alone, 0, sizes[labels] - 1 - urn.values[DISCOUNT]
    )
    weights[:, -1] = np.exp(urn.log_new[len(sizes) - alone])
    scores = np.where(weights > 0, scores, -np.inf)
    best = scores.max(axis=1)
    mixed = np.einsum("ij,ij->i", weights, np.exp(scores - best[:, None]))
    return np.asarray(best + np.log(mixed / weights.sum(axis=1)))


def _log_jacobian(encoding: Encoding, frame: pd.DataFrame, cells: Cells) -> Floats:
    """Exact cells have a density, which depends on the unit. Intervals have a probability."""
    total = np.zeros(cells.rows)
    for j, name in enumerate(encoding.numeric):
        exact = cells.lower[:, j] == cells.upper[:, j]
        total[exact] += encoding.log_jacobian(name, frame[name][exact])
    return total
