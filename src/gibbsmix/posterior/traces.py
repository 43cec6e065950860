"""Summaries of the traces: the posterior of K, and the diagnostics."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.convergence import mcse, mixing
from gibbsmix.posterior.posterior import CREDIBLE, Posterior
from gibbsmix.tables.encode.encoding import Encoding

_NEGLIGIBLE = 1e-9  # A tail of the prior that no plot or sum would miss.


class KEstimate(NamedTuple):
    """What a run can say of K. Where it has not converged, that is only how its chains differ."""

    mean: float
    """Over all draws. It estimates the posterior mean only if K is determined."""
    mcse: float | None
    """One Monte Carlo standard error of the mean."""
    interval: tuple[int, int] | None
    """The central 95% of the posterior."""
    chain_means: list[float]

    @property
    def determined(self) -> bool:
        """Whether there is an error and an interval."""
        return self.interval is not None


def estimate_k(k: Floats, converged: bool) -> KEstimate:
    """From the trace (chain, draw).

    The whole run has to have converged: K can sit quietly in a mode that the other traces betray.
    """
    estimate = KEstimate(float(k.mean()), None, None, k.mean(axis=1).tolist())
    if not converged:
        return estimate
    return estimate._replace(mcse=mcse(k), interval=k_interval(k))


def k_interval(k: Floats) -> tuple[int, int]:
    """The central 95% of these draws."""
    low, high = np.quantile(k, [(1 - CREDIBLE) / 2, (1 + CREDIBLE) / 2], method="inverted_cdf")
    return int(low), int(high)


def likely_most(prior: Floats, k: Floats) -> int:
    """The largest K that was drawn, or that the prior makes at all likely."""
    return max(int(k.max()), int((np.cumsum(prior[::-1]) > _NEGLIGIBLE).sum()))


def k_posterior(posterior: Posterior, converged: bool) -> pd.DataFrame:
    """From one to `likely_most`.

    The errors of a run that has not converged are not known, and are NaN.
    """
    k = posterior.draws.traces["k"]
    prior = np.asarray(posterior.prior.k_pmf(posterior.rows), np.float64)
    most = likely_most(prior, k)
    shares = np.bincount(k.astype(int).ravel(), minlength=most + 1)[1:] / k.size
    errors = np.full(most, 0.0 if converged else np.nan)
    for i in np.flatnonzero(shares * converged):
        errors[i] = mcse(k == i + 1)
    columns = {"prior": prior[:most], "posterior": shares, "mcse": errors}
    return pd.DataFrame(columns, index=pd.RangeIndex(1, most + 1, name="k"))


def in_units(traces: dict[str, Floats], encoding: Encoding) -> dict[str, Floats]:
    """Under `raw=True` the base's mean and scale are in the data's units, else standardised."""
    traces = dict(traces)
    if encoding.raw and "mean" in traces:
        traces["mean"] = encoding.centre + encoding.spread * traces["mean"]
    if encoding.raw and "scale" in traces:
        traces["scale"] = encoding.spread**2 * traces["scale"]
    return traces


def diagnostics(posterior: Posterior, converged: bool) -> pd.DataFrame:
    """A row for each traced number. `mcse` is NaN unless the run has converged."""
    rows = {}
    for name, trace in in_units(posterior.draws.traces, posterior.table.encoding).items():
        parts = {name: trace}
        if trace.ndim == 3:
            names = posterior.table.encoding.numeric
            parts = {f"{name}[{column}]": trace[..., j] for j, column in enumerate(names)}
        for label, part in parts.items():
            unit = np.abs(part).max() or 1.0  # A scale near 1e300 has no square.
            error, figures = unit * mcse(part / unit) if converged else np.nan, mixing(part)
            moments = part.mean(), unit * (part / unit).std(), error
            rows[label] = *moments, figures.ess, figures.ess_tail, figures.r_hat
    columns = ["mean", "sd", "mcse", "ess", "ess_tail", "r_hat"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)
