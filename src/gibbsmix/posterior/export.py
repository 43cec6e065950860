"""The draws in ArviZ's groups."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.special import entr

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.subsets import spread_rows
from gibbsmix.kernels.predictive import draw_hyperpriors, log_hyperpriors
from gibbsmix.posterior import likelihood
from gibbsmix.posterior.clusters import share_draws
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.posterior.replicated import posterior_tables, prior_tables
from gibbsmix.posterior.settling import faithful_thinning
from gibbsmix.posterior.traces import in_units
from gibbsmix.tables.read.values import as_floats

_PRIOR_DRAWS, _PRIOR_TABLES = 500, 20  # Enough for a density curve, and for a plot of curves.
_ENTROPY_ROWS = 400  # A partition's entropy barely changes with more rows than this.
_MOST_OVERRUN = 2  # Of the budget, by simulated tables on the draws that show convergence.
_SINGLE_ERROR = 1e-4  # In sds: what single precision may lose of a simulated value.


class Budget(NamedTuple):
    """What the groups with a number for each draw and row may take together."""

    numbers: int
    work: float
    """For the likelihood, in about nanoseconds."""
    likelihood_rows: int
    """A table of up to this many rows has the likelihood of all, whatever their numbers."""
    dtype: type


IN_MEMORY = Budget(2**24, 5e9, 2**17, np.float64)
IN_A_FILE = Budget(2**21, 3e8, 0, np.float32)


Grouping: TypeAlias = "tuple[pd.Series[int], pd.Series[int]]"
"""Each row's segment, and each segment's natural group."""


def groups(
    posterior: Posterior,
    budget: Budget | None,
    segments: "Grouping | None" = None,
    natural_groups: tuple[Ints, list[Snapshot]] | None = None,
) -> dict[str, xr.Dataset]:
    """Every group, or with no budget all but those that have a number for each draw and row.

    `natural_groups` is their number, (chain, draw), and the draws that it is of.
    """
    table, standard = posterior.table, posterior.draws.traces
    traces = in_units(standard, table.encoding) | {"k": standard["k"].astype(np.int64)}
    logs = posterior.prior.log_hyperpriors(standard) | log_hyperpriors(posterior.measure, standard)
    made = {
        "sample_stats": _by_draw(posterior, {"lp": traces.pop("log_posterior")}),
        "posterior": _by_draw(posterior, traces),
    }
    if logs:
        totals = {name: x.reshape(*x.shape[:2], -1).sum(axis=2) for name, x in logs.items()}
        made["log_prior"] = _by_draw(posterior, totals)
    if budget is not None:
        made = _with_rows(posterior, made, budget, segments)
    if natural_groups is not None:
        counts, steps = natural_groups[0], posterior.steps(natural_groups[1])
        made["posterior_groups"] = xr.Dataset({"groups": xr.DataArray(counts, steps)})
    values = np.empty(table.cells.lower.shape)
    for j, name in enumerate(table.encoding.numeric):
        values[:, j] = as_floats(table.with_axes[name])
    rows = {"row": np.arange(len(values))}
    made["observed_data"] = _tables(posterior, rows, values, table.cells.codes)
    made["prior"] = _by_draw(posterior, _prior_draws(posterior))
    return {name: group.assign_attrs(inference_library="gibbsmix") for name, group in made.items()}


def _with_rows(
    posterior: Posterior, whole: dict[str, xr.Dataset], budget: Budget, segments: "Grouping | None"
) -> dict[str, xr.Dataset]:
    """Add the groups that have rows. ArviZ pairs groups draw by draw, so all get one thinning."""
    encoding = posterior.table.encoding
    columns = len(encoding.numeric) + len(encoding.categorical)
    affordable = max(budget.numbers // (likelihood.LEAST_DRAWS * (1 + columns)), 1)
    # Which rows is a matter of the table alone, so that every prior's file scores the same ones.
    scored = spread_rows(posterior.rows, max(affordable, budget.likelihood_rows))
    affordable = min(affordable, len(scored))
    cheap = min(
        budget.numbers / (len(scored) + affordable * columns),
        likelihood.affordable_draws(posterior, len(scored), budget.work),
    )
    wanted = int(max(cheap, likelihood.LEAST_DRAWS))
    faithful = faithful_thinning(posterior, wanted)
    steps = posterior.steps(snapshots := faithful or posterior.snapshots(wanted))
    if faithful:
        made = {name: group.isel(draw=steps["draw"]) for name, group in whole.items()}
    else:  # Without `log_prior`, ArviZ refuses to power-scale draws that it cannot pair.
        made = {name: group for name, group in whole.items() if name != "log_prior"}
    room = _MOST_OVERRUN * budget.numbers // (len(snapshots) * columns)
    rows = scored[spread_rows(len(scored), max(min(affordable, room), 1))]
    log_likelihood = likelihood.by_chain(posterior, snapshots, scored, budget.dtype)
    replicated = posterior_tables(posterior, snapshots, rows)
    imagined = prior_tables(posterior, _PRIOR_TABLES, rows)
    first = {"chain": [0], "draw": range(_PRIOR_TABLES), "row": rows}
    return made | {
        "unthinned": whole["posterior"],
        "log_likelihood": xr.Dataset(
            {"x": xr.DataArray(log_likelihood, steps | {"row": scored})},
            attrs={"rows_in_table": posterior.rows},
        ),
        "posterior_predictive": _simulated(posterior, steps | {"row": rows}, *replicated),
        "prior_predictive": _simulated(posterior, first, *imagined),
        "posterior_summaries": _summaries(posterior, snapshots, log_likelihood, segments),
    }


def _summaries(
    posterior: Posterior, snapshots: list[Snapshot], densities: Floats, segments: "Grouping | None"
) -> xr.Dataset:
    steps = posterior.steps(snapshots)
    made = {"mean_log_density": xr.DataArray(densities.mean(axis=2, dtype=float), steps)}
    if segments is not None:
        labels, parents = segments
        places = parents.index.get_indexer(pd.Index(labels))
        shares = share_draws(posterior, snapshots, places, pd.factorize(parents)[0])
        coords = steps | {"segment": parents.index.tolist()}
        made["segment_share"] = xr.DataArray(shares.reshape(*densities.shape[:2], -1), coords)
    return xr.Dataset(made)


def _prior_draws(posterior: Posterior) -> dict[str, Any]:
    """One chain. K and the entropy each have their own law, and are not paired with the rest."""
    prior, rng = posterior.prior, posterior.rng("prior")
    shares = np.cumsum(prior.k_pmf(posterior.rows).to_numpy())
    levels = (rng.permutation(_PRIOR_DRAWS) + 0.5) / _PRIOR_DRAWS
    rows = min(posterior.rows, _ENTROPY_ROWS)
    sizes = (np.bincount(prior.sample_partition(rows, rng)) for _ in range(_PRIOR_DRAWS))
    draws = {
        "k": 1 + np.searchsorted(shares / shares[-1], levels),
        "entropy": np.array([entr(own / rows).sum() for own in sizes]),
        **prior.draw_hyperpriors(_PRIOR_DRAWS, rng),
        **draw_hyperpriors(posterior.measure, _PRIOR_DRAWS, rng),
    }
    return {name: x[None] for name, x in in_units(draws, posterior.table.encoding).items()}


def _by_draw(posterior: Posterior, arrays: dict[str, Any]) -> xr.Dataset:
    """From arrays of (chain, draw) or (chain, draw, numeric column)."""
    chains, draws = next(iter(arrays.values())).shape[:2]
    names = _as_netcdf_text(posterior.table.encoding.numeric)
    axes = [("chain", np.arange(chains)), ("draw", np.arange(draws)), ("column", names)]
    return xr.Dataset({name: xr.DataArray(x, axes[: x.ndim]) for name, x in arrays.items()})


def _simulated(
    posterior: Posterior, coords: dict[str, Any], values: Floats, codes: Ints
) -> xr.Dataset:
    """In single precision, unless a column is too large, too small or too far from zero for it."""
    with np.errstate(all="ignore"):
        single = values.astype(np.float32)
        low, high = np.quantile(values[0], [0.05, 0.95], axis=0)
        fits = np.abs(single[0] - values[0]) <= _SINGLE_ERROR * np.where(high > low, high - low, 1)
    typical = fits.mean(axis=0).min(initial=1) >= 0.9 and np.isfinite(single).all()
    return _tables(posterior, coords, single if typical else values, codes.astype(np.int16))


def _tables(posterior: Posterior, coords: dict[str, Any], values: Any, codes: Any) -> xr.Dataset:
    """`x` by numeric `column`, and `level` by `category`."""
    encoding, shape = posterior.table.encoding, [len(axis) for axis in coords.values()]
    parts = {"x": (values, "column", encoding.numeric)}
    if encoding.categorical:
        parts["level"] = codes, "category", encoding.categorical
    return xr.Dataset(
        {
            name: xr.DataArray(
                x.reshape(*shape, len(names)), coords | {axis: _as_netcdf_text(names)}
            )
            for name, (x, axis, names) in parts.items()
        }
    )


def _as_netcdf_text(names: list[str]) -> NDArray[np.str_]:
    """HDF5 ends a text at a null character."""
    return np.array([name.replace("\0", "\ufffd") for name in names], dtype=str)
