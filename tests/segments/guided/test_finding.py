"""Segments for an outcome."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from tests.fits import short_fit


def subscribers(seed, rows=2000):
    """One Gaussian, a plan that only describes, and churn in two corners that no line finds."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "y", "z"])
    frame["plan"], frame["colour"] = rng.choice(["a", "b"], rows), rng.choice(["r", "g"], rows)
    chance = 0.05 + 0.6 * (frame["x"] * frame["y"] > 0.3) + 0.3 * (frame["plan"] == "b")
    return frame.assign(churn=np.where(rng.random(rows) < chance, "yes", "no")), chance


@pytest.fixture(scope="module")
def fit():
    return short_fit(subscribers(0)[0], columns=["x", "y", "z"])


@pytest.fixture(scope="module")
def guided(fit):
    return fit.segments(outcome="churn")


def explained(values, labels):
    values = pd.Series(np.asarray(values, float))
    return values.groupby(np.asarray(labels)).transform("mean").var() / values.var()


def test_the_stated_gain_holds_among_new_customers_and_is_near_the_best_possible(guided):
    frame, chance = subscribers(1, 20_000)
    churn = frame.pop("churn") == "yes"
    gain = explained(churn, guided.predict(frame)["segment"])
    assert gain > 0.8 * chance.var() / churn.var()
    assert guided.guide.explained == pytest.approx(gain, abs=0.05)
    assert guided.summarize("churn").attrs["explained"] == guided.guide.explained


def test_only_the_describing_columns_that_help_are_needed_to_score(guided):
    assert guided.encoding.categorical == ["plan"]
    assert "also uses 'plan'" in " ".join(guided.verdict())
    best = guided.summarize("churn")["mean"].idxmax()
    assert guided.names[best].startswith("tier: highest predicted churn")


def test_a_shuffled_outcome_gains_nothing_though_the_fitted_labels_flatter_it():
    rng = np.random.default_rng(0)
    fit = short_fit(rng.normal(size=(200, 12)), draws=10)
    outcomes = rng.normal(size=(6, 200))
    found = [fit.segments(outcome=outcome) for outcome in outcomes]
    assert np.mean([one.guide.explained for one in found]) < 0.01
    assert (
        np.mean([explained(y, one.labels) for y, one in zip(outcomes, found, strict=True)]) > 0.04
    )
    assert "explain none" in " ".join(min(found, key=lambda one: one.guide.explained).verdict())


def test_a_saved_model_scores_each_row_alone_as_it_was_fitted(guided, tmp_path):
    frame = subscribers(0)[0].drop(columns=["churn", "colour"])
    guided.save(tmp_path / "model.nc")
    model = gm.load(tmp_path / "model.nc")
    np.testing.assert_array_equal(model.predict(frame)["segment"], guided.labels)
    rows = frame[:20].mask(np.eye(20, 4, dtype=bool))
    singly = pd.concat(model.predict(rows[i : i + 1]) for i in range(20))
    pd.testing.assert_frame_equal(singly, guided.predict(rows), check_exact=True)
    assert (model.guide, model.verdict()) == (guided.guide, guided.verdict())
    leading = model.explain(frame)["columns"].str[0].value_counts()
    assert leading.index[-1] == "z"


def test_a_skewed_amount_that_most_rows_lack_guides_on_its_log(fit):
    frame = subscribers(0)[0]
    spend = np.exp(3 + 1.5 * frame["z"]).where(frame.index % 4 == 0).rename("spend")
    segments = fit.segments(3, outcome=spend)
    assert (len(segments), segments.guide.scale) == (3, "log spend")
    assert segments.guide.explained > 0.75
    assert segments.summarize(spend)["customers"].sum() == 500


@pytest.mark.parametrize(
    ("n", "outcome", "cause"),
    [
        (None, "x", "'x' was modelled"),
        (None, np.ones(2000), "has 1 value among 2,000"),
        (None, np.where(np.arange(2000) < 9, np.arange(2000), np.nan), "9 values among 9"),
        ("natural", "churn", "owe nothing to an outcome"),
    ],
)
def test_an_outcome_that_cannot_guide_is_refused(fit, n, outcome, cause):
    with pytest.raises(gm.InputError, match=cause):
        fit.segments(n, outcome=outcome)
