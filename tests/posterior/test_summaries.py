"""Clusters, the posterior of K and the similarity matrix, against what is known exactly."""

import numpy as np
import pytest
from scipy import stats

import gibbsmix as gm
from gibbsmix.posterior.traces import k_posterior
from tests import reference
from tests.harness import MOVES, PRIORS, ROWS, fit_rows, fixed_base


def test_far_apart_clusters_have_their_conjugate_posteriors():
    rng, sizes = np.random.default_rng(0), (40, 20)
    shape = np.array([[1.0, 0.6], [0.0, 2.0]])
    groups = [rng.normal(size=(n, 2)) @ shape + at for n, at in zip(sizes, (60, -60), strict=True)]
    base = fixed_base(2)._replace(mean_precision=1e-4)
    table = fit_rows(np.vstack(groups), gm.FiniteMixture(2, 0.7), base, draws=1000).clusters()
    assert table["size"].tolist() == list(sizes)
    for x, (_, row) in zip(groups, table.iterrows(), strict=True):
        n, kappa = len(x), base.mean_precision + len(x)
        scale = base.scale + reference.posterior_terms(x, np.ones((1, n)), base)[1][0, 0]
        mean, dof = base.mean + (x - base.mean).sum(axis=0) / kappa, base.dof + n - 1
        columns = [name for name in table if not name.endswith(("_lower", "_upper"))]
        _, weight, _, second_mean, first_variance, covariance, _ = columns
        laws = {
            weight: stats.beta(n + 0.7, sum(sizes) - n + 0.7),
            second_mean: stats.t(dof, mean[1], np.sqrt(scale[1, 1] / kappa / dof)),
            first_variance: stats.invgamma(dof / 2, scale=scale[0, 0] / 2),
        }
        draws = 1000  # The partition stands still, so the draws of parameters are independent.
        for name, law in laws.items():
            assert abs(row[name] - law.mean()) < 4.5 * law.std() / np.sqrt(draws)
            tails = law.cdf(row[f"{name}_lower"]), law.sf(row[f"{name}_upper"])
            np.testing.assert_allclose(tails, 0.025, atol=4.5 * np.sqrt(0.025 * 0.975 / draws))
        law = stats.invwishart(dof + 1, scale)
        assert abs(row[covariance] - law.mean()[0, 1]) < 4.5 * np.sqrt(law.var()[0, 1] / draws)


def test_k_posterior_has_the_exact_prior_and_errors_of_the_right_size():
    prior, base, moves, runs = PRIORS["pitman_yor"], fixed_base(1), MOVES["most_anchors"], 100
    exact = reference.enumerate_posterior(ROWS[:, :1], prior, base).k_pmf
    tables = [
        k_posterior(fit_rows(ROWS[:, :1], prior, base, moves, 1000, seed).posterior, converged=True)
        for seed in range(runs)
    ]
    np.testing.assert_allclose(tables[0]["prior"], reference.Exact(prior, 8, 0.0).k_pmf)
    for k in (2, 4):
        scores = [(t.loc[k, "posterior"] - exact[k - 1]) / t.loc[k, "mcse"] for t in tables]
        assert np.sqrt(np.mean(np.square(scores))) == pytest.approx(1, abs=4.5 / np.sqrt(2 * runs))


@pytest.mark.parametrize("rows", [None, [5, 0, 3], slice(2, 6), np.arange(8) % 2 == 0])
def test_similarity_is_the_share_of_draws_that_join_two_rows(rows):
    fit = fit_rows(ROWS, PRIORS["dirichlet"], fixed_base(3), draws=200)
    labels = fit.partition_draws.to_numpy()[..., slice(None) if rows is None else rows]
    np.testing.assert_allclose(fit.similarity(rows), reference.together(labels).mean(axis=(0, 1)))
