"""Draws from the base's hyperpriors follow the densities that are exported."""

import numpy as np
import pytest
from scipy import stats

import gibbsmix as gm
from gibbsmix.api.fit import lay_out_base
from gibbsmix.kernels.gaussian.hyperlaws import draw_hyperpriors, log_hyperpriors
from gibbsmix.kernels.predictive import draw_from_prior
from tests import harness
from tests.priors.reference import assert_mean

TABLE = harness.table_of(harness.cells_of(harness.ROWS[:, :2]))
KAPPA, VARIANCE = (
    stats.gamma(law.shape, scale=1 / law.rate) for law in (harness.KAPPA, harness.VARIANCE)
)


def test_draws_follow_the_stated_laws_with_their_cap_and_floor():
    measure = harness.with_hyperpriors(lay_out_base(TABLE, gm.Gaussian()), harness.LEARNABLE)
    drawn = draw_hyperpriors(measure, 4000, np.random.default_rng(0))
    excess, mean = harness.LOG_DOF_EXCESS, harness.MEAN
    uniforms = [
        KAPPA.cdf(drawn["mean_precision"]) / KAPPA.cdf(harness.KAPPA_CAP),
        VARIANCE.sf(drawn["scale"][:, 1] / drawn["dof"]) / VARIANCE.sf(harness.VARIANCE_FLOOR),
        stats.norm(excess.mean, excess.sd).cdf(np.log(drawn["dof"] - harness.DOF_FLOOR)),
        stats.norm(mean.mean, mean.sd).cdf(drawn["mean"][:, 0]),
    ]
    assert min(stats.kstest(each, "uniform").pvalue for each in uniforms) > 1e-4


def test_the_log_densities_are_those_of_the_stated_laws():
    measure = harness.with_hyperpriors(lay_out_base(TABLE, gm.Gaussian()), harness.LEARNABLE)
    drawn = draw_hyperpriors(measure, 5, np.random.default_rng(0))
    logs, excess, mean = log_hyperpriors(measure, drawn), harness.LOG_DOF_EXCESS, harness.MEAN
    expected = {
        "mean_precision": KAPPA.logpdf(drawn["mean_precision"]),
        "scale": VARIANCE.logpdf(drawn["scale"] / drawn["dof"][:, None]),
        "dof": stats.lognorm.logpdf(
            drawn["dof"], excess.sd, harness.DOF_FLOOR, np.exp(excess.mean)
        ),
        "mean": stats.norm.logpdf(drawn["mean"], mean.mean, mean.sd),
    }
    assert logs.keys() == measure.sampled.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(logs[name], values)


@pytest.mark.parametrize("covariance", harness.COVARIANCES)
def test_clusters_from_the_prior_have_the_inverse_wisharts_mean(covariance):
    base, rng = harness.fixed_base(2, covariance)._replace(dof=12.0), np.random.default_rng(0)
    measure = lay_out_base(TABLE, gm.Gaussian(*base))
    drawn = np.array([draw_from_prior(measure, np.ones(2), rng).matrices for _ in range(1000)])
    assert (drawn[:, 0] == drawn[:, 1]).all() == (covariance == "shared")
    expected = base.scale / (10 if covariance == "diagonal" else 9)
    assert_mean(drawn[:, 0][:, expected != 0], expected[expected != 0])
