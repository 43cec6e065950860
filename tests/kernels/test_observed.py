"""The probability of interval cells under a Gaussian, against SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from gibbsmix.kernels.mixtures import Mixtures
from tests.harness import ROWS, cells_of, fixed_base

MEAN, COVARIANCE = fixed_base(3).mean, fixed_base(3).scale


def ours(lower, upper, mean, covariance, structure="full"):
    covariance = np.diag(covariance) if structure == "diagonal" else covariance
    mixtures = Mixtures(np.ones(1), mean[None], covariance[None], (), np.array([0, 1]))
    return mixtures.score(cells_of(lower, upper))[0][:, 0]


def scipys(lower, upper, mean, covariance):
    """The density of one row's exact cells, times the conditional probability of its intervals."""
    exact, value = lower == upper, 0.0
    boxed = ~exact & (np.isfinite(lower) | np.isfinite(upper))
    known, links = covariance[np.ix_(exact, exact)], covariance[np.ix_(exact, boxed)]
    if exact.any():
        value += stats.multivariate_normal.logpdf(lower[exact], mean[exact], known)
    if boxed.any():
        slopes = np.linalg.solve(known, links).T
        centre = mean[boxed] + slopes @ (lower - mean)[exact]
        law = stats.multivariate_normal(
            centre, covariance[np.ix_(boxed, boxed)] - slopes @ links, seed=0
        )
        value += np.log(law.cdf(upper[boxed], lower_limit=lower[boxed]))
    return value


def errors(lower, upper, mean, covariance, structure="full"):
    expected = [scipys(a, b, mean, covariance) for a, b in zip(lower, upper, strict=True)]
    return np.abs(ours(lower, upper, mean, covariance, structure) - expected)


def test_exact_and_missing_cells_with_one_half_line_are_exact():
    kinds = np.indices((4, 4, 4)).reshape(3, -1).T  # exact, missing, floor, ceiling
    kinds = kinds[(kinds >= 2).sum(axis=1) <= 1]
    x = np.resize(ROWS, kinds.shape)
    lower, upper = np.where(np.isin(kinds, (1, 2)), -np.inf, x), np.where(kinds % 2, np.inf, x)
    assert errors(lower, upper, MEAN, COVARIANCE).max() < 1e-8


def test_any_cells_are_exact_under_a_diagonal_covariance():
    rng, variances = np.random.default_rng(0), np.diag(COVARIANCE)
    x = rng.normal(size=(100, 3))
    lower, upper = (
        x - rng.choice([1e-6, 0.5, np.inf], x.shape),
        x + rng.choice([0, 2, np.inf], x.shape),
    )
    law = stats.norm(MEAN, np.sqrt(variances))
    expected = np.log(law.cdf(upper) - law.cdf(lower)).sum(axis=1)
    found = ours(lower, upper, MEAN, np.diag(variances), "diagonal")
    np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("side", [-1, 1])
def test_cells_far_in_a_tail_keep_their_accuracy(side):
    near = np.repeat([5.0, 40.0, 1000.0], 3)[:, None]
    far = near + np.tile([1e-3, 1, np.inf], 3)[:, None]
    tail = special.log_ndtr(-near)
    expected = tail + np.log(-np.expm1(special.log_ndtr(-far) - tail))
    lower, upper = np.sort([side * near, side * far], axis=0)
    np.testing.assert_allclose(
        ours(lower, upper, np.zeros(1), np.eye(1)), expected[:, 0], atol=1e-6
    )


def approximation_errors(kind, correlation, rows=40):
    """For rows of four equally correlated columns, rounded to one sd or clipped at the mean."""
    covariance = correlation + (1 - correlation) * np.eye(4)
    x = np.random.default_rng(0).multivariate_normal(np.zeros(4), covariance, rows)
    if kind == "rounded":
        return errors(np.floor(x), np.floor(x) + 1, np.zeros(4), covariance)
    return errors(np.where(x < 0, -np.inf, x), x.clip(0), np.zeros(4), covariance)


@pytest.mark.parametrize(
    ("kind", "correlation", "bound"),
    [("rounded", 0.5, 0.01), ("rounded", 0.9, 0.1), ("clipped", 0.5, 0.02), ("clipped", 0.9, 0.02)],
)
def test_several_correlated_intervals_are_close(kind, correlation, bound):
    assert approximation_errors(kind, correlation).max() < bound
