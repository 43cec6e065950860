"""What a default run says of itself holds up against ArviZ, a far longer run and another seed."""

import warnings
from itertools import combinations
from pathlib import Path

import arviz as az
import numpy as np

import gibbsmix as gm
from gibbsmix.core.convergence import MOST_DENSITY_ERROR, MOST_RHAT
from validation.outcome import Outcome

DATA = Path(__file__).parent.parent / "data"
SHIPPED = ("galaxies", "faithful", "states", "cdnow_1997")
SEEDS = range(101, 106)
LONGER = 50
MOST_ROW_VISITS = 5e8
"""In the long run, over all chains: a minute or two. A table that needs more is passed over."""


def claims(folders=()):
    """On the shipped tables, and on the CSV files in `folders`."""
    further = [path for folder in folders for path in sorted(folder.glob("*.csv"))]
    for path in [DATA / f"{name}.csv" for name in SHIPPED] + further:
        if "outcome" in path.stem:
            continue
        with warnings.catch_warnings(action="ignore"):
            fits = [gm.fit(path, seed=seed, progress=False) for seed in SEEDS]
            converged = [fit for fit in fits if fit.converged]
            outcomes = [_against_arviz(path, converged, len(fits))]
            outcomes += _against_a_longer_run(path, converged)
            outcomes += _between_seeds(path, [fit for fit in fits if not fit.converged])
        yield from outcomes


def _against_arviz(path, converged, runs):
    traces = [fit.to_arviz(log_likelihood=False) for fit in converged]
    figures = [
        float(az.rhat(column))
        for trace in traces
        for group in (trace.posterior, trace.sample_stats)
        for values in group.data_vars.values()
        for column in np.moveaxis(values.to_numpy().reshape(*values.shape[:2], -1), 2, 0)
        if np.ptp(column) and np.isfinite(column).all()
    ]
    detail = f"{len(converged)} of {runs} converged"
    detail += f", and ArviZ's largest R-hat in those is {max(figures):.4f}" if figures else ""
    return Outcome(f"{path.stem}, R-hat", max(figures, default=1) <= MOST_RHAT, detail)


def _against_a_longer_run(path, converged):
    """One run, `LONGER` times as long as the longest of them."""
    iterations = LONGER * max((fit._run.goal.iterations for fit in converged), default=0)
    if not converged or 4 * iterations * converged[0].posterior.rows > MOST_ROW_VISITS:
        return []
    long = gm.fit(path, draws=iterations // LONGER, thin=LONGER, seed=0, progress=False).k_estimate
    worst = max(abs(fit.k_estimate.mean - long.mean) / fit.k_estimate.mcse for fit in converged)
    detail = f"{long.mean:.3f} in the long run, which is at most {worst:.1f} stated errors away"
    return [Outcome(f"{path.stem}, mean of K", worst <= 3, detail)]


def _between_seeds(path, unconverged):
    """Where the density is said to have settled, two seeds differ by no more than that implies."""
    settled = [fit for fit in unconverged if fit.verdict.density_settled]
    if len(settled) < 2:
        return []
    cells = settled[0].posterior.table.cells.take(slice(2000))
    logs = [np.log(np.exp(fit.mixtures.score(cells)[0]).mean(axis=1)) for fit in settled]
    worst = max(np.median(np.abs(a - b)) for a, b in combinations(logs, 2))
    detail = f"{len(settled)} settled, and logs differ by at most {worst:.3f} at the median row"
    return [Outcome(f"{path.stem}, density", worst <= MOST_DENSITY_ERROR, detail)]
