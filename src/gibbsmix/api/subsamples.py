"""Fits of a model to random subsets of its rows, where K is quicker to converge."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from gibbsmix.api.sampling import progress_bar, sample_again
from gibbsmix.comparison.growth import LEAST_ROWS, Growth, KDraws, doubling_sizes, growth
from gibbsmix.core.arrays import Ints
from gibbsmix.core.convergence import judge
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.sampler.runs.executors import workers
from gibbsmix.sampler.runs.stopping import SMALL_HOPE, Settings

_SUBSAMPLES = 3  # Of each size: the fewest whose spread means something.
# Work for each fit, in about nanoseconds, so that a whole ladder of them takes tens of seconds.
# Once one has not converged, larger ones will not either, and need only give a mean.
_HOPEFUL, _FOR_A_MEAN = Settings(budget=8e9), Settings(budget=2e9)
# A comparison has no answer unless its smallest size converges, so that run is slow to give up.
# Larger sizes only improve on the answer.
_SMALLEST, _LARGER = Settings(budget=60e9, hope=SMALL_HOPE), Settings(budget=4e9)


def k_growth(
    posterior: Posterior, whole: KDraws, progress: bool, executor: Executor | None
) -> Growth:
    """See `Fit.k_growth`."""
    sizes, rng, settings = doubling_sizes(posterior.rows), posterior.rng("growth"), _HOPEFUL
    fits: dict[int, list[KDraws]] = {size: [] for size in sizes}
    with progress_bar(progress, "Fitting subsamples") as show, workers(executor) as pool:
        for done, size in enumerate(np.repeat(sizes, _SUBSAMPLES).tolist()):
            show(done, len(sizes) * _SUBSAMPLES)
            rows = rng.choice(posterior.rows, size, replace=False)
            fits[size].append(fit := _fit_rows(posterior, rows, settings, pool))
            settings = settings if fit.converged else _FOR_A_MEAN
    return growth(fits | {posterior.rows: [whole]})


def converging_subsample(
    posteriors: Sequence[Posterior], progress: bool, executor: Executor | None
) -> tuple[int, list[KDraws]]:
    """The largest size at which K converges under every prior, and each one's draws there.

    Sizes are tried from `LEAST_ROWS` up, on nested subsets. If even the first is too many for some
    priors, that is the one returned.
    """
    first, fits = posteriors[0], list[KDraws]()
    order = first.rng("subsample").permutation(first.rows)
    larger = [size for size in doubling_sizes(first.rows) if size >= 1.5 * LEAST_ROWS]
    with progress_bar(progress, "Comparing K on fewer rows") as show, workers(executor) as pool:
        for posterior in posteriors:
            show(len(fits), len(posteriors))
            fits.append(_fit_rows(posterior, order[:LEAST_ROWS], _SMALLEST, pool))
        best = LEAST_ROWS, fits
        for size in larger if all(fit.converged for fit in fits) else []:
            # The prior with the most clusters is the likeliest to fail, and so spares the others.
            turns = np.argsort([-fit.k.mean() for fit in fits], kind="stable")
            fits = list(fits)
            for done, i in enumerate(turns):
                show(done, len(posteriors))
                fits[i] = _fit_rows(posteriors[i], order[:size], _LARGER, pool)
                if not fits[i].converged:
                    return best
            best = size, fits
    return best


def _fit_rows(posterior: Posterior, rows: Ints, settings: Settings, executor: Executor) -> KDraws:
    """An exact fit of these rows, under the whole table's encoding, prior and base."""
    cells, seed = posterior.table.cells.take(rows), posterior.seed + int(rows.sum())
    draws = sample_again(posterior, cells, seed, settings, executor).draws
    return KDraws(draws.traces["k"], judge(draws.traces, draws.partitions).converged)
