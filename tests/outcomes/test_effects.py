"""An effect is a difference of means, whose interval covers and whose test keeps its level."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.core.privacy import Gate
from gibbsmix.outcomes.arms import Arms
from gibbsmix.outcomes.effects import effects


@pytest.fixture
def campaign(fitted):
    rng, truth = np.random.default_rng(0), fitted[1]
    arm = rng.choice(["coupon", "No e-mail", "letter"], len(truth))
    later = rng.normal(10 * truth + 3 * (truth == 1) * (arm == "coupon"))
    return pd.DataFrame({"arm": arm, "later": later})


def test_an_effect_is_the_difference_of_weighted_means(fitted, campaign):
    weights = np.random.default_rng(1).uniform(1, 3, len(campaign))
    segments = fitted[2].segments(weights=weights)
    table = segments.effects(campaign["later"], campaign["arm"])
    by = [segments.labels.to_numpy(), campaign["arm"]]
    means = (campaign["later"] * weights).groupby(by).sum() / pd.Series(weights).groupby(by).sum()
    expected = [means[number, arm] - means[number, "No e-mail"] for number, arm in table.index]
    np.testing.assert_allclose(table["effect"], expected)
    assert table.index.names == ["segment", "arm"]
    assert table["lower"].idxmax() == (2, "coupon")
    assert (table.attrs["differs"], table.attrs["imbalance"]) == (True, [])


def test_the_control_is_the_one_named_or_plainly_called_so(segments, campaign):
    later, arm = campaign["later"], campaign["arm"]
    assert segments.effects(later, arm, "LETTER").attrs["control"] == "letter"
    for flags in (arm == "coupon", (arm == "coupon") * 1):
        assert segments.effects(later, flags).index.unique("arm").tolist() == [1]
        assert segments.effects(later, flags, control=1).index.unique("arm").tolist() == [0]
    with pytest.raises(gm.InputError, match=r"the arms are 'N', 'c', 'l'"):
        segments.effects(later, arm.str[0], "x")
    with pytest.raises(gm.InputError, match="which arm is the control"):
        segments.effects(later, arm.str[-2:])


def test_a_treatment_or_an_outcome_that_was_modelled_is_refused(fitted, segments, campaign):
    with pytest.raises(gm.InputError, match="treatment 'orders' shaped the segments"):
        segments.effects(campaign["later"], fitted[0]["orders"].rename("x"))
    with pytest.raises(gm.InputError, match="'spend' was modelled"):
        segments.effects("spend", campaign["arm"])


def test_arms_that_differ_within_segments_are_pointed_out(fitted, segments, campaign):
    frame, truth, _ = fitted
    targeted = frame["spend"] > frame["spend"].groupby(truth).transform("median")
    with pytest.warns(gm.DataWarning, match="The arms differ in 'spend'"):
        assert segments.effects(campaign["later"], targeted).attrs["imbalance"] == ["'spend'"]


def test_segments_that_the_outcome_guided_are_judged_by_cross_fitted_labels(fitted, campaign):
    noise = pd.Series(np.random.default_rng(2).normal(size=len(campaign)), name="noise")
    guided = fitted[2].segments(3, outcome=noise)
    table = guided.effects(noise, campaign["arm"] != "No e-mail")
    assert table.attrs["crossed"]
    sizes = table["customers"] + table["control_customers"]
    assert sizes.tolist() == guided.summarize(noise)["customers"].tolist()
    assert sizes.tolist() != guided.profiles["customers"].tolist()


def simulate(rng, rows, rates, effect, sigma):
    """Four segments, one effect for all, and a control group of a tenth."""
    labels, treated = rng.integers(4, size=rows), (rng.random(rows) > 0.1) * 1
    y = 1.0 * (rng.random(rows) < np.array(rates)[labels] + effect * treated)
    y *= rng.lognormal(-(sigma**2) / 2, sigma, rows)
    return effects(pd.Series(y), Arms([0, 1], treated), labels, np.arange(4), Gate())


@pytest.mark.parametrize(
    ("rows", "rates", "sigma"),
    [(8000, [0.01, 0.02, 0.04, 0.03], 0), (4000, [0.2, 0.9, 0.5, 0.3], 1)],
)
def test_with_one_effect_for_all_intervals_cover_and_no_difference_is_claimed(rows, rates, sigma):
    rng = np.random.default_rng(0)
    tables = [simulate(rng, rows, rates, 0.01, sigma) for _ in range(100)]
    shown = pd.concat(tables).dropna()
    assert len(shown) > 150
    assert ((shown["lower"] <= 0.01) & (shown["upper"] >= 0.01)).mean() >= 0.93
    assert np.mean([table.attrs["differs"] for table in tables]) <= 0.07


def test_an_arm_with_too_few_buyers_has_an_effect_and_no_interval():
    rows = np.arange(2000)
    bought = pd.Series(1.0 * ((rows < 4) | (rows >= 1950)))
    table = effects(bought, Arms([0, 1], rows // 1000), 0 * rows, np.arange(1), Gate())
    assert table["effect"].item() == pytest.approx(0.046)
    assert table[["lower", "upper"]].isna().all(axis=None)
    assert "too few" in table["note"].item()
    assert np.isnan(table.attrs["p_value"])


def test_no_mean_is_shown_from_which_a_few_buyers_spend_would_follow():
    rows = np.arange(600)
    spend = pd.Series(np.where(rows < 402, 10 + rows / 7, 0))
    table = effects(spend, Arms([0, 1, 2], rows // 200), 0 * rows, np.arange(1), Gate())
    assert table["effect"].notna().tolist() == [True, False]
    assert table[["mean", "control_mean"]].isna().all(axis=None)
    assert not table.attrs["overall"]
