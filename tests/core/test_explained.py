"""The share explained is that of leaving each row out, and the test is the analysis of variance."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway

from gibbsmix.core.explained import explained

LABELS = np.append(np.arange(40) % 3, 7)


def left_out(x, weights):
    errors = np.zeros(2)
    for row, own in enumerate(x):
        others = np.arange(len(x)) != row
        peers = others & (LABELS[row] == LABELS)
        for place, rows in enumerate((peers if peers.any() else others, others)):
            mean = np.average(x[rows], axis=0, weights=weights[rows])
            errors[place] += weights[row] * np.sum((own - mean) ** 2)
    return 1 - errors[0] / errors[1]


def test_numbers_and_categories_agree_with_leaving_each_row_out():
    rng = np.random.default_rng(0)
    x, weights = LABELS + rng.normal(size=41), rng.lognormal(size=41)
    assert explained(x, LABELS, weights).share == pytest.approx(left_out(x, weights))
    levels = pd.Series(pd.cut(x, 4))
    expected = left_out(pd.get_dummies(levels).to_numpy(float), weights)
    assert explained(levels, LABELS, weights).share == pytest.approx(expected)
    groups = [x[label == LABELS] for label in np.unique(LABELS)]
    assert explained(x, LABELS).chance == pytest.approx(f_oneway(*groups).pvalue)


def test_gaps_are_left_out_and_a_constant_has_nothing_to_explain():
    x = np.random.default_rng(0).normal(size=41)
    assert explained(np.append(x, np.nan), np.append(LABELS, 1)) == explained(x, LABELS)
    for idle in (np.full(41, 0.1), np.full(41, np.nan)):
        assert explained(idle, LABELS) == (0, 1)
