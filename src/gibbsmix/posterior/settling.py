"""Whether the chains agree on the density, which they can do long before they agree on K."""

import math

import numpy as np

from gibbsmix.core.subsets import spread_rows
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.posterior import Posterior

_ROWS = 192  # The error is a median over rows, which this many give to about a tenth.
_DRAWS_PER_HALF = 8  # Enough to tell a half-chain's own spread from its distance to the others.


def density_error(posterior: Posterior) -> float:
    """The Monte Carlo error of the log density at a typical row, with all chains pooled.

    Each chain is cut in two, so that a drift counts too. With B the variance between the halves'
    mean log densities at a row, W the variance within a half and m the draws in each, the error is

        √((B − W / m) / chains)

    and the median over rows is returned. It is infinite if there are too few draws to tell.
    """
    chains = posterior.chains
    snapshots = posterior.snapshots(2 * _DRAWS_PER_HALF * chains)
    draws = len(snapshots) // chains // 2
    if draws < _DRAWS_PER_HALF // 2:
        return math.inf
    rng = posterior.rng("density error")
    rows = spread_rows(posterior.rows, _ROWS)
    scores, _ = draw_mixtures(posterior, snapshots, 0, rng).score(posterior.table.cells.take(rows))
    halves = scores.reshape(len(rows), chains, -1)[..., : 2 * draws].reshape(len(rows), -1, draws)
    between, within = halves.mean(axis=2).var(axis=1, ddof=1), halves.var(axis=2, ddof=1)
    excess = np.median(between - within.mean(axis=1) / draws)
    return math.sqrt(max(float(excess), 0.0) / chains)
