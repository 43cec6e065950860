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
from gibbsmix.core.threads import map_parts
from gibbsmix.core.tiles import Tiles, to_tiles
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.kernels.predictive import log_left_out, log_optimism, log_prior_predictive
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.priors.urn import DISCOUNT
from gibbsmix.tables.encode.encoding import Encoding

LEAST_DRAWS = 128
"""With fewer, a Pareto tail could hardly be fitted."""

# Under a fixed base one partition gives one value, and no Pareto tail can be fitted to ties. So
# they are broken, by a little more than each precision would round away.
_JITTER: dict[type, float] = {np.float64: 1e-9, np.float32: 1e-4}
# In nanoseconds: what Python adds to each draw, with exact cells and with others.
_OVERHEAD, _LATENT_OVERHEAD = 2e5, 6e5
_OPTIMISM_DRAWS = 16  # It depends little on the draw, and only through the chosen features.
_NEW_CLUSTER_PARTS = 20  # About how many Gaussians make up a new cluster's Student law.


def affordable_draws(posterior: Posterior, rows: int, work: float) -> float:
    """On how many draws so many rows can be scored with this work, in about nanoseconds."""
    costs, cells = posterior.measure.costs, posterior.table.cells
    clusters = float(posterior.draws.traces["k"].mean())
    if cells.upper is cells.lower:
        return work / (rows * clusters * (8 + 2.5 * costs.density) + _OVERHEAD)
    return work / (rows * (clusters + _NEW_CLUSTER_PARTS) * costs.observed + _LATENT_OVERHEAD)


def log_likelihood(
    posterior: Posterior, snapshots: list[Snapshot], rows: Ints | None = None
) -> Floats:
    """(snapshot, row), for the rows at these positions or for all."""
    rows = np.arange(posterior.rows) if rows is None else rows
    cells, rng = posterior.table.cells.take(rows), posterior.rng(f"likelihood {snapshots[0].chain}")
    is_exact = cells.exact_rows()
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
    return result + _log_jacobian(table.encoding, table.with_axes.iloc[rows], cells)


def by_chain(
    posterior: Posterior, snapshots: list[Snapshot], rows: Ints, dtype: type = np.float64
) -> Floats:
    """`log_likelihood` as (chain, draw, row), ready for LOO and its Pareto smoothing.

    Here each row is also left out of the background of a wide table.
    """
    chains = [[draw for draw in snapshots if draw.chain == c] for c in range(posterior.chains)]
    values = np.array(map_parts(lambda own: log_likelihood(posterior, own, rows), chains))
    some = posterior.snapshots(_OPTIMISM_DRAWS)
    values -= log_optimism(posterior.measure, some, posterior.table.cells, rows)
    values += _JITTER[dtype] * posterior.rng("ties").uniform(-1, 1, values.shape)
    return values.astype(dtype, copy=False)


def log_predictive(mixtures: Mixtures, encoding: Encoding, data: Any) -> Floats:
    """The same quantity for new rows, given all the fitted ones: the mean over the mixtures."""
    frame, _ = encoding.select(data)
    cells = encoding.encode(frame)
    sums = map_parts(lambda part: logsumexp(mixtures.score(part)[0], 1), mixtures.parts(cells))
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
