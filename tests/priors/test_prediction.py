"""Weights and new clusters, given one posterior draw."""

import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gibbsmix as gm
from gibbsmix.priors.measures.tilted_stable import log_tilted_stable
from tests.priors.reference import assert_mean

SIZES = np.array([5.0, 2, 1])
FIXED = ["dp(2)", "py(0.5,1)", "finite(6,0.5)", "finite(poisson(3,loc=1),2)"]


@pytest.mark.parametrize("text", FIXED)
def test_weights_predict_the_next_rows(text):
    prior, rng = gm.parse_prior(text), np.random.default_rng(5)
    values = prior.urn(8, 4).values
    draws = [prior.sample_weights(SIZES, values, rng, 30) for _ in range(3000)]
    assert all(len(new) <= 30 and math.isclose(old.sum() + new.sum(), 1) for old, new in draws)
    # The first new atom is a size-biased pick, so it gives the chance that two new rows meet.
    found = [(old[0], old[1] * old[2], new.sum(), new.sum() * new[:1].sum()) for old, new in draws]
    futures = [[6, 2, 1], [5, 3, 2], [5, 2, 1, 1], [5, 2, 1, 2]]
    log_expected = [prior.log_probability([sizes])[0] for sizes in futures]
    assert_mean(found, np.exp(log_expected - prior.log_probability([SIZES])))


@pytest.mark.parametrize("text", [*FIXED, "py(1e-9,1)", "py(0.005,1)"])
@pytest.mark.parametrize("more", [1, 30, 5000])
def test_new_clusters_after_one_row_give_the_prior_mean(text, more):
    prior = gm.parse_prior(text)
    expected = prior.k_summary(more + 1)["mean"] - 1
    found = prior.expected_new_clusters([1], prior.urn(1, 1).values, more)
    assert found == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(("discount", "beta"), [(0.3, 0.2), (0.2, 30), (1e-9, 2e9)])
def test_ngg_new_clusters_match_those_of_its_weights(discount, beta):
    prior, rng = gm.NGG(discount, beta), np.random.default_rng(6)
    values = prior.urn(8, 4).values
    draws = [prior.sample_weights(SIZES, values, rng, 300)[1] for _ in range(2000)]
    # The last weight is dust, in which every row is alone.
    found = [(1 - (1 - new[:-1]) ** 20).sum() + 20 * new[-1] for new in draws]
    assert_mean(found, prior.expected_new_clusters(SIZES, values, 20))


@pytest.mark.parametrize("discount", [1e-9, 0.05, 0.5, 0.999])
@pytest.mark.parametrize("mean", [2, 300])
def test_tilted_stable_draws_have_their_laplace_transform(discount, mean):
    rng, tilt = np.random.default_rng(7), mean / discount if discount < 0.01 else mean
    draws = np.exp([log_tilted_stable(rng, discount, tilt) for _ in range(4000)])
    z = np.array([0.5, 1.0]) / math.sqrt(discount * tilt * (1 - discount))
    centred = np.exp(-np.outer(draws - discount * tilt, z))
    assert_mean(centred, np.exp(tilt * (discount * z - np.expm1(discount * np.log1p(z)))))


def test_components_posterior_is_the_prior_when_k_follows_its_prior():
    law = stats.poisson(3, loc=1)
    prior = gm.FiniteMixture(law, 0.5)
    posterior = prior.components_posterior(30, prior.k_pmf(30))
    np.testing.assert_allclose(posterior, law.pmf(posterior.index), atol=1e-12)
    assert posterior.sum() == pytest.approx(1)


def test_components_posterior_follows_bayes_rule():
    prior = gm.FiniteMixture(stats.randint(1, 5), 2)
    weights = [float(mp.ff(m, 2) / mp.rf(2 * m, 6)) for m in range(1, 5)]
    posterior = prior.components_posterior(6, pd.Series({2: 1.0}))
    np.testing.assert_allclose(posterior, np.divide(weights, sum(weights)))
    assert gm.FiniteMixture(4).components_posterior(6, pd.Series({2: 1.0}))[4] == 1
