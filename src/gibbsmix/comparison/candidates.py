"""The priors that are compared when the user names none."""

import contextlib
import math
from dataclasses import replace

import numpy as np

from gibbsmix.core.errors import InputError
from gibbsmix.core.hyperpriors import Gamma
from gibbsmix.kernels.base import Gaussian
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.priors.dirichlet import DirichletProcess
from gibbsmix.priors.finite import FiniteMixture
from gibbsmix.priors.ngg import NGG
from gibbsmix.priors.pitman_yor import PitmanYor
from gibbsmix.priors.prior import Prior

WIDTHS = {"tighter clusters": 0.5, "looser clusters": 2.0}
"""Each is a factor on a cluster's standard deviation."""

_FACTOR = 3.0  # On the mean of K, each way: about as far as two analysts' guesses might differ.


def other_priors(first: Prior, rows: int) -> dict[str, Prior]:
    """One of each family around the first prior's mean of K: lower, higher, flatter and finite.

    One that a table of very few rows cannot have is left out.
    """
    mean = max(float(first.k_summary(rows)["mean"]), 1.2)
    many = min(_FACTOR * mean, (mean + rows) / 2)
    # K grows as n^σ, so a discount that is mild among 50 rows is wild among a million.
    log_rows = math.log(max(rows, 2))
    requests: dict[str, tuple[type[Prior], float, float | None]] = {
        "few clusters": (DirichletProcess, 1 + (mean - 1) / _FACTOR, None),
        "many clusters": (NGG, many, round(min(0.7 * math.log(many) / log_rows, 0.5), 2)),
        "flat": (PitmanYor, mean, round(min(2.5 / log_rows, 0.5), 2)),
        "finite": (FiniteMixture, mean, None),
    }
    priors = {}
    for name, (family, target, discount) in requests.items():
        with contextlib.suppress(InputError):
            priors[name] = family.calibrate(rows, target, discount)
    return priors


def rescaled(base: Gaussian, posterior: Posterior, factor: float) -> Gaussian:
    """The base whose clusters are this many times as wide as it states, or as its fit found."""
    if posterior.measure.learns_relevance:
        base = replace(base, relevance=True)
    if isinstance(base.scale, Gamma):
        # A hyperprior would only learn the old scale again, so fix the one that it learned.
        learned = posterior.draws.traces["scale"].mean(axis=(0, 1))
        return replace(base, scale=factor**2 * learned * posterior.table.encoding.spread**2)
    if base.scale is not None:
        return replace(base, scale=factor**2 * np.asarray(base.scale))
    bases = np.array([snapshot.base_values for snapshot in posterior.draws.snapshots])
    width = math.exp(np.log(posterior.measure.cluster_variances(bases)).mean() / 2)
    return replace(base, width=float(f"{factor * width:.2g}"))
