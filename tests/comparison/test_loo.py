import warnings

import numpy as np
import pytest

import gibbsmix as gm
from gibbsmix.comparison.loo import Loo, leave_one_out, loo_table
from gibbsmix.posterior.likelihood import log_likelihood


def test_uneven_weights_are_smoothed_and_heavy_tails_reported_without_a_warning():
    rng = np.random.default_rng(0)
    normal, pareto = rng.standard_normal((4, 1000)), rng.exponential(size=(4, 1000))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        loo = leave_one_out(np.stack([0.1 * normal, normal, -1.5 * pareto], axis=2))
    assert loo.unreliable.tolist() == [False, False, True]
    # For log likelihoods N(0, s²) the answer is −s²/2, and weights have variance e^(s²) − 1.
    for row, s in enumerate([0.1, 1.0]):
        assert loo.pointwise[row] == pytest.approx(
            -(s**2) / 2, abs=4.5 * (np.expm1(s**2) / 4000) ** 0.5
        )


def test_constant_and_tied_rows_have_their_plain_estimate():
    tied = np.where(np.arange(4000) % 5, 0.0, -5.0).reshape(4, 1000)
    tied += np.random.default_rng(0).uniform(-1e-9, 1e-9, tied.shape)
    loo = leave_one_out(np.stack([np.full((4, 1000), -2.0), tied], axis=2))
    np.testing.assert_allclose(loo.pointwise, [-2, -np.log(0.8 + 0.2 * np.exp(5))])
    assert not loo.unreliable.any()


def test_a_subsample_is_scaled_to_the_table_and_differences_are_paired():
    pointwise, flags = np.random.default_rng(0).standard_normal(100), np.zeros(100, bool)
    table = loo_table({"a": Loo(pointwise - 1, flags, 0), "b": Loo(pointwise, flags, 0)}, 1000)
    np.testing.assert_allclose(table["elpd_diff"], [-1000, 0])
    np.testing.assert_allclose(table["elpd_diff_se"], 0, atol=1e-9)
    np.testing.assert_allclose(table["elpd_loo_se"], 100 * pointwise.std())


@pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")
def test_some_rows_have_the_likelihoods_that_they_have_among_all():
    posterior = gm.fit(np.random.default_rng(0).normal(size=(60, 2)), draws=10, seed=0).posterior
    snapshots, rows = posterior.snapshots(8), np.array([3, 17, 18, 59])
    whole = log_likelihood(posterior, snapshots)
    np.testing.assert_allclose(log_likelihood(posterior, snapshots, rows), whole[:, rows])
