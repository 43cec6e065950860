"""How well each fit predicts a row that it has not seen: leave-one-out by importance sampling."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.convergence import mcse
from gibbsmix.core.subsets import spread_rows
from gibbsmix.posterior.likelihood import LEAST_DRAWS, affordable_draws, by_chain
from gibbsmix.posterior.posterior import Posterior

# A table that takes more rows, or more work for the fewest draws, is judged on a subset of rows.
_MOST_ROWS, _MOST_WORK = 2**14, 5e9
_WORK = 3e8  # For each prior, in about nanoseconds. More draws would barely move a difference.
_EVEN_WEIGHTS = 0.5  # Weights that keep this share of their draws' worth have no tail to smooth.
_MOST_PARETO_K = 0.7  # Beyond it no practical number of draws is enough (Vehtari et al. 2024).
_TAIL_DRAWS = 25  # A tail is a fifth of the draws, and takes five to fit.


class Loo(NamedTuple):
    """One fit's leave-one-out predictions, for the rows that were scored."""

    pointwise: Floats
    """log p(row | the other rows)."""
    unreliable: Bools
    """Rows whose importance weights are too uneven to trust."""
    mcse: float
    """The Monte Carlo error of the mean of `pointwise`."""


def scored_rows(posteriors: Sequence[Posterior]) -> Ints:
    """The same rows for every prior: all of them, unless the table is very long or wide."""
    rows = min(posteriors[0].rows, _MOST_ROWS)
    draws = min(affordable_draws(posterior, rows, _MOST_WORK) for posterior in posteriors)
    return spread_rows(posteriors[0].rows, math.ceil(rows * min(draws / LEAST_DRAWS, 1)))


def likelihoods(posterior: Posterior, rows: Ints) -> Floats:
    """(chain, draw, row): the log likelihood of these rows, on as many draws as is cheap."""
    draws = max(affordable_draws(posterior, len(rows), _WORK), LEAST_DRAWS)
    return by_chain(posterior, posterior.snapshots(int(draws)), rows)


def leave_one_out(values: Floats) -> Loo:
    """From (chain, draw, row) log likelihoods. Only rows with uneven weights need ArviZ's PSIS."""
    least = values.min(axis=(0, 1))
    weights = np.exp(least - values)
    means = weights.mean(axis=(0, 1))
    weights /= means
    pointwise = least - np.log(means)
    uneven = (weights**2).mean(axis=(0, 1)) > 1 / _EVEN_WEIGHTS
    unreliable = uneven.copy()
    if uneven.any() and values[..., 0].size >= _TAIL_DRAWS:
        pointwise[uneven], pareto_k = _psis(values[..., uneven])
        unreliable[uneven] = ~(pareto_k <= _MOST_PARETO_K)
    return Loo(pointwise, unreliable, mcse(weights.mean(axis=2)))


def loo_table(loos: dict[str, Loo], rows: int) -> pd.DataFrame:
    """Totals for a table of this many rows, and each one's difference from the best.

    The standard errors are over rows, and include the subsampling if there was any.
    """
    best = max(loos.values(), key=lambda loo: loo.pointwise.mean())

    def error(pointwise: Floats) -> float:
        return float(rows * pointwise.std() / math.sqrt(len(pointwise)))

    figures = {
        name: {
            "elpd_loo": rows * loo.pointwise.mean(),
            "elpd_loo_se": error(loo.pointwise),
            "elpd_loo_mcse": rows * loo.mcse,
            "elpd_diff": rows * (loo.pointwise - best.pointwise).mean(),
            "elpd_diff_se": error(loo.pointwise - best.pointwise),
            "unreliable_rows": int(loo.unreliable.sum()),
        }
        for name, loo in loos.items()
    }
    return pd.DataFrame.from_dict(figures, orient="index")


def _psis(values: Floats) -> tuple[Floats, Floats]:
    """Each row's elpd and Pareto k. ArviZ 0 has a container of its own, and another name."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        import arviz
        import xarray as xr

        group = xr.Dataset({"x": (("chain", "draw", "row"), values)})
        trace, old = xr.DataTree.from_dict({"log_likelihood": group}), arviz.__version__ < "1"
        loo = arviz.loo(arviz.from_datatree(trace) if old else trace, pointwise=True, reff=1.0)
    return np.asarray(loo.loo_i if old else loo.elpd_i), np.asarray(loo.pareto_k)
