"""A survey in words, from its file to the segments, the report and the query."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.core.partitions import adjusted_rand
from tests.fits import short_fit
from tests.warehouses import TABLE, run_query

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.DriftWarning")
WORDS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


@pytest.fixture(scope="module")
def answers():
    frame = pd.read_csv("tests/tables/inputs/likert_8_9.csv")
    frame = frame.replace(dict(enumerate(WORDS, 1)) | {8: "Don't know", 9: "Refused"})
    frame.attrs["questions"] = {"q1": "Price <b>matters</b> to me"}
    return frame


@pytest.fixture(scope="module")
def fit(answers):
    return short_fit(answers)


def test_the_planted_needs_are_found_and_scored_again_after_saving(fit, answers, tmp_path):
    segments = fit.segments()
    truth = pd.factorize(answers.respondent_id.str[0])[0]
    assert adjusted_rand(segments.labels.to_numpy(), truth) > 0.9
    segments.save(tmp_path / "model.nc")
    scored = gm.load(tmp_path / "model.nc").predict(answers)
    np.testing.assert_array_equal(scored["segment"], segments.predict(answers)["segment"])
    assert np.mean(scored["segment"].to_numpy() == segments.labels.to_numpy()) > 0.97


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_the_query_reads_the_words(fit, answers, dialect):
    segments = fit.segments()
    scored = run_query(segments.to_sql(TABLE, dialect), answers, dialect)
    assert np.mean(scored["segment"] == segments.labels.to_numpy()) > 0.93


def test_the_rules_and_the_report_give_the_words_and_the_question(fit, tmp_path):
    assert fit.segments().rules()["rule"].str.contains("gree' |Neutral' ").all()
    assert fit.columns["question"]["q1"] == "Price <b>matters</b> to me"
    fit.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "q1: Price &lt;b&gt;matters" in page
    assert "1 Strongly disagree, 2 Disagree" in page
