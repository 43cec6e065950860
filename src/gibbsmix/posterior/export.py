"""The draws in ArviZ's groups."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from gibbsmix.posterior.likelihood import MOST_ROWS, by_chain, likelihood_snapshots
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.posterior.traces import traces_in_units
from gibbsmix.tables.read.values import as_floats

_PRIOR_DRAWS = 4000


def groups(posterior: Posterior, with_likelihood: bool = False) -> dict[str, xr.Dataset]:
    """`posterior`, `sample_stats`, `observed_data` and `prior`."""
    table, traces = posterior.table, traces_in_units(posterior)
    chains, draws = traces["k"].shape
    traces["k"] = traces["k"].astype(np.int64)
    steps = {"chain": np.arange(chains), "draw": np.arange(draws)}
    columns = {"column": _as_netcdf_text(table.encoding.numeric)}
    statistics = xr.Dataset({"lp": (("chain", "draw"), traces.pop("log_posterior"))}, steps)
    variables = {name: (("chain", "draw", "column")[: x.ndim], x) for name, x in traces.items()}
    has_columns = any(x.ndim == 3 for x in traces.values())

    values = np.empty(table.cells.lower.shape)
    for j, name in enumerate(table.encoding.numeric):
        values[:, j] = as_floats(table.frame[name])
    observed = xr.Dataset(
        {"x": (("row", "column"), values)}, {"row": np.arange(len(values)), **columns}
    )
    if table.encoding.categorical:
        observed["level"] = ("row", "category"), table.cells.codes
        observed.coords["category"] = _as_netcdf_text(table.encoding.categorical)

    pmf = posterior.prior.k_pmf(posterior.rows).to_numpy()
    k = 1 + posterior.rng("prior").choice(len(pmf), (1, _PRIOR_DRAWS), p=pmf / pmf.sum())
    made = {
        "posterior": xr.Dataset(variables, steps | (columns if has_columns else {})),
        "sample_stats": statistics,
        "observed_data": observed,
        "prior": xr.Dataset(
            {"k": (("chain", "draw"), k)}, {"chain": [0], "draw": np.arange(k.size)}
        ),
    }
    if with_likelihood and posterior.rows <= MOST_ROWS:
        made["log_likelihood"] = likelihood_group(posterior)
    return {name: group.assign_attrs(inference_library="gibbsmix") for name, group in made.items()}


def _as_netcdf_text(names: list[str]) -> NDArray[np.str_]:
    """HDF5 ends a text at a null character."""
    return np.array([name.replace("\0", "\ufffd") for name in names], dtype=str)


def likelihood_group(posterior: Posterior) -> xr.Dataset:
    """`log_likelihood`, on a thinning of the draws."""
    snapshots, rows = likelihood_snapshots(posterior), np.arange(posterior.rows)
    coords = posterior.steps(snapshots) | {"row": rows.tolist()}
    return xr.Dataset({"x": (tuple(coords), by_chain(posterior, snapshots, rows))}, coords)
