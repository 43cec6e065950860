"""Bayes factors and LOO on eight rows, against sums over all 4,140 partitions."""

import functools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import gibbsmix as gm
from gibbsmix.api.fit import fit_table
from gibbsmix.api.sampling import Surroundings
from gibbsmix.sampler.runs.stopping import Settings
from gibbsmix.tables.table import prepare
from tests import reference

X = np.array(
    [[-1.4, -1.1, -0.8, 0.1, 0.3, 0.9, 1.2, 1.6], [-0.9, -1.2, -0.5, 0.4, -0.2, 1.3, 0.8, 1.1]]
).T
BASE = gm.Gaussian(mean=0, mean_precision=0.3, dof=5, scale=1.5)
PRIORS = [
    gm.DirichletProcess(1),
    gm.PitmanYor(0.5, 1),
    gm.NGG(0.4, 2),
    gm.FiniteMixture(3, 0.7),
    gm.FiniteMixture(stats.poisson(2, loc=1), 2),
]
SAMPLED = gm.DirichletProcess(gm.Gamma(2, 4))


@functools.cache
def log_prior(prior, rows):
    if prior is not SAMPLED:
        return reference.log_prior(prior, rows)
    points, weights = special.roots_genlaguerre(40, 1)
    each = [reference.log_prior(gm.DirichletProcess(point / 4), rows) for point in points]
    return special.logsumexp(each, b=weights[:, None], axis=0)


def log_evidences(lower, upper, base):
    tables, log_weights = reference.latent_grid(lower, upper)
    likelihood = special.logsumexp(reference.log_likelihoods(tables, base) + log_weights, axis=1)
    priors = [*PRIORS, SAMPLED]
    return np.array([special.logsumexp(log_prior(p, len(lower)) + likelihood) for p in priors])


@pytest.fixture(scope="module", params=["exact", "floors and gaps"])
def case(request):
    """A comparison, and the exact log evidence of all rows and of all but each."""
    table = prepare(X, raw=True)
    centre, spread = table.encoding.centre, table.encoding.spread
    lower, upper = X.copy(), X.copy()
    if request.param != "exact":
        lower[0, 0] = lower[4, 1] = -math.inf
        upper[0, 0], upper[4, 1] = -1.2, math.inf
        ends = {"lower": (lower - centre) / spread, "upper": (upper - centre) / spread}
        table = replace(table, cells=table.cells._replace(**ends))
    settings = Settings(draws=2000, warmup=200)
    fits = {
        str(prior): fit_table(table, prior, BASE, settings, seed, Surroundings())
        for seed, prior in enumerate([*PRIORS, SAMPLED])
    }
    base = reference.Base(np.zeros(2), 0.3, 5, 1.5 * np.eye(2))
    without = [
        log_evidences(np.delete(lower, i, 0), np.delete(upper, i, 0), base) for i in range(8)
    ]
    return gm.Comparison(fits).table, log_evidences(lower, upper, base), np.array(without)


def test_bayes_factors_match_enumeration(case):
    table, evidence, _ = case
    error = table["log_bayes_factor"] - (evidence - evidence[0])
    assert (table["log_bayes_factor_mcse"] < 0.03).all()
    assert (error.abs() <= 4.5 * table["log_bayes_factor_mcse"]).all()


def test_loo_matches_enumeration(case):
    table, evidence, without = case
    error = table["elpd_loo"] - (evidence - without).sum(axis=0)
    assert (table["elpd_loo_mcse"] < 0.3).all()
    assert (error.abs() <= 4.5 * table["elpd_loo_mcse"]).all()
