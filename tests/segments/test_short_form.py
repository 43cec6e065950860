"""A form of a few questions: what it picks, what it claims, and where it runs."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import gibbsmix as gm
from gibbsmix.handover.questions import Chooser
from gibbsmix.segments.short_form import Forms
from tests.fits import short_fit
from tests.warehouses import TABLE, run_query


def respondents(rows, seed):
    """Three traits, each behind three ratings, and a category that follows the first."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(rows, 3))
    answers = 3 + traits.repeat(3, axis=1) + 0.6 * rng.normal(size=(rows, 9))
    frame = pd.DataFrame(answers.round().clip(1, 5)).add_prefix("q")
    return frame.assign(side=np.where(traits[:, 0] + rng.normal(size=rows) > 0, "left", "right"))


@pytest.fixture(scope="module")
def segments():
    return short_fit(respondents(800, 0)).segments(4)


@pytest.fixture(scope="module")
def form(segments):
    return segments.short_form(4)


def test_new_respondents_bear_out_the_stated_agreement_and_the_probabilities(segments, form):
    """800 fitted rows give the stated figure an error of 1.5 points, and 4,000 new ones 0.7."""
    new = respondents(4000, 1)
    scored = form.predict(new[form.columns])
    agreement = (scored["segment"] == segments.predict(new)["segment"]).mean()
    assert len(set(form.columns)) == 4
    assert agreement > 0.6
    assert form.agreement == pytest.approx(agreement, abs=0.04)
    chances = segments.predict_proba(new).to_numpy()[np.arange(4000), scored["segment"] - 1]
    assert scored["probability"].mean() == pytest.approx(chances.mean(), abs=0.04)
    assert Forms(segments).by_length().loc[4].tolist() == [form.agreement, form.columns]


def test_columns_that_are_chosen_by_luck_earn_no_agreement(segments):
    """Of 200 columns of noise, the best ten fit the labels, and the form claims nothing."""
    forms, rng = Forms(segments), np.random.default_rng(0)
    forms._values, forms._owners = rng.normal(size=(200, 800)), np.arange(200)
    own = forms._whole.best(10).labels(forms._values) == forms._chances.argmax(axis=0)
    assert forms.agreement(10) < segments.profiles["share"].max() + 0.03 < own.mean()


def test_a_column_that_was_best_alone_is_exchanged_for_a_better_pair():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 1000))
    chances = np.array([a + b > 0, a + b <= 0], float)
    chooser = Chooser(np.array([a + b + 1.2 * noise, a, b]), np.arange(3), chances, np.ones(1000))
    assert chooser.best(1).columns == [0]
    assert set(chooser.best(2).columns) == {1, 2}


def test_a_column_that_orders_the_segments_beats_one_that_explains_more_squares():
    """Four segments along one column look flat to a line, beside a category that often errs."""
    rng, labels = np.random.default_rng(0), np.arange(1000) % 4
    along = labels + rng.normal(0, 0.1, 1000)
    flags = 1.0 * (
        np.where(rng.random(1000) < 0.7, labels, rng.integers(0, 4, 1000)) == np.arange(4)[:, None]
    )
    chooser = Chooser(
        np.vstack([along, flags]), np.sign(np.arange(5)), np.eye(4)[:, labels], np.ones(1000)
    )
    assert chooser.best(1).columns == [0]


def test_a_longer_form_loses_first_the_column_that_its_likelihood_misses_least():
    x = np.random.default_rng(0).normal(size=(4, 1000)) * [[1], [5], [1], [0.2]]
    chances = softmax(np.array([[0, 0, 0, 0], [0.5, 0, 2, 0], [0, 0, 0, 6]]) @ x, axis=0)
    chooser = Chooser(x, np.arange(4), chances, np.ones(1000))
    for count in (3, 2, 1):
        longer = chooser._shorten(count + 1, 4).columns
        each = (chooser._fit(list(own)) for own in combinations(longer, count))
        assert chooser._shorten(count, 4).columns == min(each, key=lambda one: one.loss).columns


def test_the_weights_say_whom_the_form_is_for():
    a, b = np.random.default_rng(0).normal(size=(2, 400))
    first = np.arange(400) < 200
    side = np.where(first, a, b) > 0
    for column, heavy in enumerate([first, ~first]):
        chooser = Chooser(
            np.array([a, b]), np.arange(2), 1.0 * np.array([side, ~side]), 1 + 9 * heavy
        )
        assert chooser.best(1).columns == [column]


@pytest.mark.filterwarnings("ignore::gibbsmix.DriftWarning")
@pytest.mark.parametrize("questions", [1, 4, 10])
def test_a_saved_form_an_array_and_the_query_score_alike(segments, questions, tmp_path):
    form, new = segments.short_form(questions), respondents(200, 2)
    new = new.mask(np.random.default_rng(0).random(new.shape) < 0.05)[form.columns]
    form.save(tmp_path / "form.nc")
    loaded, scored = gm.load(tmp_path / "form.nc"), form.predict(new)
    assert (loaded.columns, loaded.agreement) == (form.columns, form.agreement)
    pd.testing.assert_frame_equal(loaded.predict(new.to_numpy()), scored)
    for dialect in ("duckdb", "sqlite"):
        found = run_query(loaded.to_sql(TABLE, dialect), new, dialect)
        assert list(found["segment"]) == list(scored["segment"])


def test_answers_on_another_scale_raise_a_warning(form):
    with pytest.warns(gm.DriftWarning, match="other units"):
        form.predict(respondents(300, 3).drop(columns="side").mul(20).assign(side="left"))


@pytest.mark.parametrize(("questions", "cause"), [(0, "whole number"), (11, "10 columns")])
def test_an_impossible_length_is_refused(segments, questions, cause):
    with pytest.raises(gm.InputError, match=cause):
        segments.short_form(questions)
