"""The tables that speed is measured on, and the model that both sides fit to them."""

from typing import NamedTuple

import numpy as np
from scipy import stats

import gibbsmix as gm

WEIGHTS = np.array([0.35, 0.25, 0.2, 0.1, 0.07, 0.03])


class Simulated(NamedTuple):
    x: np.ndarray
    truth: np.ndarray
    bayes: np.ndarray
    """The labels that Bayes' rule gives with the true parameters."""


def fixed_base(x):
    variances = x.var(axis=0, ddof=1)
    if x.shape[1] == 1:
        return gm.Gaussian(x.mean(axis=0), 0.05, 4, variances / 2)
    return gm.Gaussian(x.mean(axis=0), 0.05, x.shape[1] + 2, variances / 4)


def six_gaussians(rows, columns, seed, error=0.05):
    """Wishart covariances, and means spaced so that Bayes' rule mislabels this share of rows."""
    rng, dof = np.random.default_rng(seed), 2 * columns + 4
    covariances = stats.wishart(dof, np.eye(columns) / dof).rvs(6, rng)
    directions = rng.standard_normal((6, columns))

    def draw(count, spacing, rng):
        laws = list(map(stats.multivariate_normal, spacing * directions, covariances))
        truth, x = rng.choice(6, count, p=WEIGHTS), np.empty((count, columns))
        for k, law in enumerate(laws):
            x[truth == k] = law.rvs(np.count_nonzero(truth == k), rng)
        scores = np.array([law.logpdf(x) for law in laws]).T + np.log(WEIGHTS)
        return Simulated(x, truth, scores.argmax(axis=1))

    low, high = 0.0, 64.0
    for _ in range(14):
        trial = draw(20_000, (low + high) / 2, np.random.default_rng(0))
        if np.mean(trial.bayes != trial.truth) > error:
            low = (low + high) / 2
        else:
            high = (low + high) / 2
    return draw(rows, high, rng)


def as_counts(x, seed):
    """The same groups as whole numbers, with about a sixth zeros and a twentieth gaps."""
    counts = np.maximum(np.round(4 * (x - np.quantile(x, 0.15, axis=0))), 0)
    return np.where(np.random.default_rng(seed).random(x.shape) < 0.05, np.nan, counts)


def ratings(rows, questions, seed):
    """Answers from 1 to 5 by four kinds of respondent, who also differ in their level."""
    rng = np.random.default_rng(seed)
    needs = 0.6 * rng.normal(size=(4, questions))[rng.integers(4, size=rows)]
    felt = needs + 0.5 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, questions))
    return np.digitize(felt, [-1.5, -0.5, 0.5, 1.5]) + 1
