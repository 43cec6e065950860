"""An outcome's intervals cover as they say, and none is given where a few carry the mean."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gibbsmix.core.privacy import Gate
from gibbsmix.outcomes.summary import summarize
from gibbsmix.report import segments_text


def summary(values, weights=None, gate=None):
    """Each row of the array is a segment."""
    labels = pd.Series(np.repeat(np.arange(len(values)), values.shape[1]))
    weights = None if weights is None else weights.ravel()
    return summarize(pd.Series(values.ravel(), name="y"), labels, gate or Gate(), weights)


def coverage(table, truth):
    return ((table["lower"] <= truth) & (truth <= table["upper"])).to_numpy()


def test_every_rate_is_covered_and_no_bound_is_impossible():
    counts = np.arange(201)
    table = summary((np.arange(200) < counts[:, None]) * 1.0)
    assert (table["lower"].min(), table["upper"].max()) == (0, 1)
    for rate in np.append(np.geomspace(1e-4, 0.5, 80), 0.995):
        assert stats.binom.pmf(counts, 200, rate) @ coverage(table, rate) >= 0.95


def test_a_yes_that_few_share_still_has_a_rate():
    table = summary((np.arange(600) == 0).reshape(3, 200) * 1.0)
    assert table["mean"].tolist() == [0.005, 0, 0]
    assert table["upper"][1] == pytest.approx(1 - 0.025 ** (1 / 200))


@pytest.mark.parametrize(("sigma", "weights_sigma"), [(0.5, 0), (1.5, 0), (1, 0.7)])
def test_skewed_spend_is_covered(sigma, weights_sigma):
    rng = np.random.default_rng(0)
    values, weights = (rng.lognormal(0, s, (800, 200)) for s in (sigma, weights_sigma))
    table = summary(values, weights if weights_sigma else None)
    assert coverage(table, np.exp(sigma**2 / 2)).mean() >= 0.92


def test_a_bell_gets_students_interval_within_a_few_percent():
    values = np.random.default_rng(0).normal(size=(50, 200))
    table = summary(values)
    ratios = (table["upper"] - table["lower"]) / (2 * 1.972 * stats.sem(values, axis=1))
    assert ratios.between(0.995, 1.06).all()


def test_where_a_few_carry_the_mean_the_table_says_so_and_gives_no_interval():
    values = np.random.default_rng(0).lognormal(3, 0.5, (3, 200))
    values[0, :3], values[1] = [4000, 5000, 6000], 0
    table = summary(values)
    np.testing.assert_allclose(table["mean"], values.mean(axis=1))
    assert table["lower"].isna().tolist() == [True, True, False]
    assert table["note"].str.contains("a few carry").tolist() == [True, True, False]
    assert "In segment 0, 1 a few carry" in segments_text.about_outcome(table)


def test_a_wild_tail_gets_no_interval_even_in_a_sample_that_missed_it():
    table = summary(np.random.default_rng(0).lognormal(0, 3, (200, 200)))
    assert table["lower"].notna().mean() < 0.05


def test_rows_of_one_person_make_no_interval_narrower():
    values = np.random.default_rng(0).normal(size=(1, 50))
    repeated = summary(np.repeat(values, 6, axis=1), gate=Gate(np.arange(300) // 6))
    np.testing.assert_allclose(repeated[["lower", "upper"]], summary(values)[["lower", "upper"]])
