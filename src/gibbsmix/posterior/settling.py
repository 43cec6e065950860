"""What the stored draws show: whether the density has settled, and whether K has converged."""

import math

import numpy as np

from gibbsmix.core.convergence import LEAST_ESS, worst_mixing
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.subsets import spread_rows
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.posterior import Posterior

_ROWS = 192  # The error is a median over rows, which this many give to about a tenth.
_DRAWS_PER_HALF = 8  # Enough to tell a half-chain's own spread from its distance to the others.
_THINNINGS = 24  # How many sizes are tried.
_CLEARLY = 1.05  # Versions of ArviZ differ a little in their figures, from ours and each other's.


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


def faithful_thinning(posterior: Posterior, wanted: int) -> list[Snapshot] | None:
    """An even thinning that meets the limits on R-hat and ESS if, and only if, the whole run does.

    It has the wanted size if that will do, or else more draws, or else fewer. There may be none.
    """

    def shortfall(draws: list[int] | slice) -> float:
        return max(worst_mixing(x[:, draws]).shortfall for x in posterior.draws.traces.values())

    stored, converged = len(posterior.draws.snapshots), shortfall(slice(None)) <= 1
    sizes = sorted(
        {round(size) for size in np.geomspace(min(LEAST_ESS, stored), stored, _THINNINGS)}
    )
    more, fewer = [n for n in sizes if n > wanted], [n for n in sizes if n < wanted]
    narrowly = None
    for size in [wanted, *more, *fewer[::-1]] if converged else [wanted, *fewer[::-1]]:
        snapshots = posterior.snapshots(size)
        own = shortfall(posterior.steps(snapshots)["draw"])
        if (own <= 1) == converged:
            if not 1 / _CLEARLY < own < _CLEARLY:
                return snapshots
            narrowly = narrowly or snapshots
    return narrowly
