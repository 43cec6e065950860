"""The probability that a column differs between clusters."""

import numpy as np
from scipy.special import expit

from gibbsmix.kernels.relevance import relevance
from tests import reference
from tests.harness import ROWS, cells_of


def test_relevance_is_the_mean_posterior_probability_of_a_law_for_each_cluster():
    codes, labels = np.array([[0, 0, 1, -1, 2, 2]]).T, reference.all_partitions(6)[0]
    base = reference.Base(np.zeros(1), 0.2, 3.0, np.array([[0.9]]))
    evidence = np.hstack(
        [reference.log_likelihoods(ROWS[:6, :1], base), reference.log_categorical(codes, [3], 0.5)]
    )
    is_one = labels.max(axis=1) == 0
    expected = expit(evidence - evidence[is_one]) * ~is_one[:, None]
    found = relevance(cells_of(ROWS[:6, :1], codes=codes, levels=[3]), labels)
    np.testing.assert_allclose(found, expected.mean(axis=0))


def test_a_gap_says_nothing_of_a_columns_relevance():
    lower, upper, labels = ROWS[:, :1].copy(), ROWS[:, :1].copy(), np.arange(8)[None] // 4
    lower[0], upper[0] = -np.inf, np.inf
    without = relevance(cells_of(ROWS[1:, :1]), labels[:, 1:])
    np.testing.assert_allclose(relevance(cells_of(lower, upper), labels), without)
