"""The moments of observed values, against closed forms and direct sums."""

import numpy as np
import pytest
from scipy import stats

from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.moments import observed_means, observed_moments
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.encode.transforms import Transform

ACCURACY = 1e-3
LOG = Scale(30.0, 1.0, Transform(0.0, 0.0, np.exp(-30.0)))
"""Observes exp(z), to within e⁻³⁰."""


def moments(scales, means, sds, correlation):
    covariance = np.outer(sds, sds) * np.array([[1, correlation], [correlation, 1]])
    one = Mixtures(np.ones(1), np.array([means], float), covariance[None], (), np.arange(2))
    mean, (first, crossed, second) = (
        part[0] for part in observed_moments(one, scales, np.tril_indices(2))
    )
    return mean, np.array([first, second]), crossed


@pytest.mark.parametrize("sd", [0.01, 0.5, 1.5, 2.5])
@pytest.mark.parametrize("correlation", [-0.7, 0.3, 0.95])
def test_log_normal_columns_have_their_closed_forms(sd, correlation):
    centres, sds = np.array([0.4, -1.0]), np.array([sd, 0.8])
    mean, variance, covariance = moments([LOG, LOG], centres, sds, correlation)
    exact = np.exp(centres + sds**2 / 2)
    np.testing.assert_allclose(mean, exact, rtol=ACCURACY)
    np.testing.assert_allclose(variance, exact**2 * np.expm1(sds**2), rtol=ACCURACY)
    expected = exact.prod() * np.expm1(correlation * sds.prod())
    assert covariance == pytest.approx(expected, abs=ACCURACY * np.sqrt(variance.prod()))


@pytest.mark.parametrize("sd", [0.05, 0.4, 3.0, 9.0, 40.0])
def test_a_count_with_a_floor_and_a_ceiling_has_the_moments_of_its_sums(sd):
    scale = Scale(0.0, 1.0, step=1.0, rounded=True, floor=1.0, ceiling=60.0)
    values = np.arange(1.0, 61)
    edges = np.concatenate([[-np.inf], values[:-1] + 0.5, [np.inf]])
    shares = np.diff(stats.norm.cdf(edges, 1.45, sd))
    exact = shares @ values
    mean, variance, covariance = moments([scale, Scale(5.0, 2.0)], [1.45, 0], [sd, 1], 0.6)
    assert mean[0] == pytest.approx(exact, abs=ACCURACY * np.sqrt(variance[0]))
    assert variance[0] == pytest.approx(shares @ (values - exact) ** 2, rel=ACCURACY)
    # Stein's lemma: the covariance with a Gaussian is the mean slope times that of the latents.
    slope = stats.norm.pdf(edges, 1.45, sd).sum()
    assert covariance == pytest.approx(slope * 0.6 * sd * 2, rel=ACCURACY)
    assert (mean[1], variance[1]) == (5, 4)
    assert observed_means(scale, np.array([1.45]), np.array([sd])) == pytest.approx(mean[0])


@pytest.mark.parametrize("correlation", [-0.9, 0.5, 0.97])
def test_two_flags_have_the_covariance_of_their_orthant(correlation):
    flag = Scale(0.5, 1.0, step=1.0, rounded=True, floor=0.0, ceiling=1.0)
    _, _, covariance = moments([flag, flag], [0, 0], [1, 0.3], correlation)
    assert covariance == pytest.approx(np.arcsin(correlation) / 2 / np.pi, abs=ACCURACY / 4)


def test_a_value_with_a_floor_is_a_rectified_normal():
    floored = Scale(0.0, 1.0, floor=0.0)
    mean, variance, covariance = moments([floored, floored], [0, 0], [1, 1], 0.5)
    np.testing.assert_allclose(mean, (2 * np.pi) ** -0.5, rtol=ACCURACY)
    np.testing.assert_allclose(variance, (1 - 1 / np.pi) / 2, rtol=ACCURACY)
    product = (0.75**0.5 + 0.5 * (np.pi - np.arccos(0.5))) / 2 / np.pi
    assert covariance == pytest.approx(product - mean.prod(), rel=ACCURACY)
