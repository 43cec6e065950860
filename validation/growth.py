"""K levels off on Gaussian groups, and keeps growing on real customers."""

import warnings
from pathlib import Path

import gibbsmix as gm
from benchmarks.workloads import six_gaussians
from validation.outcome import Outcome

CDNOW = Path(__file__).parent.parent / "data" / "cdnow_1997.csv"


def growth_of_k():
    cases = {
        f"six Gaussians in {columns} columns": (six_gaussians(4000, columns, 1).x, "levels off")
        for columns in (2, 5)
    }
    for name, (data, expected) in (cases | {"CDNOW": (CDNOW, "keeps growing")}).items():
        with warnings.catch_warnings(action="ignore", category=gm.ConvergenceWarning):
            growth = gm.fit(data, seed=1, progress=False).k_growth(progress=False)
        means = ", ".join(
            f"{mean:.1f}{'' if converged else ' (not converged)'} on {rows:,}"
            for rows, mean, converged in growth[["mean", "converged"]].itertuples()
        )
        finding = growth.attrs["finding"]
        yield Outcome(name, finding == expected, f"{finding}: {means}")
