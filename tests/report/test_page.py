"""What the report says, and what it keeps to itself."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.report.records import FitRecord
from tests.fits import customers, groups, short_fit


@pytest.fixture
def words(tmp_path):
    """The text of a report."""

    def words(result, *arguments, **options):
        result.report(tmp_path / "r.html", *arguments, **options)
        body = (tmp_path / "r.html").read_text("utf-8").partition("<body>")[2]
        assert not re.search(r"\bnan\b|\bNaT\b|<NA>", body)
        return " ".join(re.sub("<[^>]*>", " ", body).split())

    return words


def test_the_answer_comes_first_and_the_method_last(full_report):
    assert "<h1>150 customers fall into 3 segments</h1>" in full_report
    order = "segments trust value outcome migration profiles map crosstab rules short-form how-many"
    found = re.findall('<section id="(.*?)"', full_report)
    assert found[:11] == order.split()
    assert found[-1] == "columns"


def test_no_id_and_no_markup_of_the_data_gets_in(full_report, fit, segments, comparison):
    for page in (full_report, *(x._repr_html_() for x in (fit, segments, comparison))):
        assert "&lt;script&gt;" in page
        assert "<script" not in page
        assert not re.search(r"person\d", page)


def test_the_outcome_of_a_few_customers_is_withheld(words, fit, segments):
    outcome = pd.Series(777.0, segments.labels.index).where(segments.labels != 1)
    outcome.iloc[np.argmax(segments.labels == 1)] = 4321.0
    text = words(fit, segments, outcome)
    assert "777" in text
    assert "4321" not in text


def test_doubts_come_before_the_segments(words, fit, segments):
    def opening(**figures):
        sure = replace(segments, repeatability=1.0, replicability=1.0)
        return words(fit, replace(sure, **figures)).partition("50 customers 2")[0]

    assert "Read with care" not in opening()
    assert "Repeatability is low" in opening(repeatability=0.6)
    assert "Replicability 0.40 Other customers should give rather different" in opening(
        replicability=0.4
    )


def test_without_a_comparison_it_says_how_to_get_one(words, fit, comparison):
    assert "gm.compare(" in words(fit)
    assert "gm.compare(" not in words(comparison)


def test_a_comparison_is_not_passed_off_as_one_of_other_segments(words, fit, comparison):
    text = words(comparison, fit.segments(2))
    assert "gives by default" in text
    assert "Survives every prior" not in text


def test_segments_of_another_table_are_refused(words, fit):
    with pytest.raises(gm.InputError, match="another table"):
        words(fit, short_fit(customers()).segments())


def dated():
    days = pd.to_timedelta((20 * groups(90, 1)[0][:, 0]).round(), "D")
    return customers().assign(joined=pd.Timestamp("2020-01-01") + days)


@pytest.mark.parametrize(
    ("data", "columns", "expected"),
    [
        (groups(90, 1)[0], None, "Taller stacks"),
        (np.random.default_rng(0).normal(size=(90, 2)), None, "form one population"),
        (np.array([1.5, 2.25, 7.1]), None, "3 customers"),
        (groups(90, 2)[0] * [1e150, 1e-150], None, "e+151"),
        (dated(), ["joined", "spend"], "2020-07-"),
        (customers(), ["channel"], "phone"),
    ],
    ids=["one column", "one population", "three rows", "extreme units", "dates", "no numbers"],
)
def test_unusual_tables_have_a_report(words, data, columns, expected):
    assert expected in words(short_fit(data, columns=columns))


def test_an_undetermined_k_has_no_error_and_no_interval(words, fit, monkeypatch):
    def about_k():
        return words(fit).partition("K:")[2][:100], fit.summary().partition("K:")[2][:100]

    assert all("not determined" in text and "±" not in text for text in about_k())
    monkeypatch.setattr(FitRecord, "converged", True)
    assert all("±" in text for text in about_k())


@pytest.mark.parametrize(("secret", "is_shown"), [(1e7, False), (0.5, True)])
def test_a_withheld_amount_never_inflates_the_shares_of_the_others(words, secret, is_shown):
    x, truth = groups(90, 2)
    revenue = np.where(truth, np.random.default_rng(1).lognormal(4, 1, 90), 0)
    revenue[0] = secret
    fit = short_fit(pd.DataFrame(x).assign(revenue=revenue), columns=[0, 1])
    segments = fit.segments()
    assert ("of revenue" in words(fit, segments)) == ("of revenue" in str(segments)) == is_shown
    if is_shown:
        true = pd.Series(revenue).groupby(segments.labels).sum() / revenue.sum()
        assert (segments.profiles["revenue share"] - true).abs().max() < 0.01
        assert segments.profiles["revenue share"].isna().sum() == 1


@pytest.mark.parametrize("rows", [8, 40])
def test_tiers_are_offered_only_where_they_can_be_made(rows):
    fit = short_fit(np.random.default_rng(0).normal(size=(rows, 2)))
    assert ("fit.segments(4)" in str(fit.segments())) == (rows == 40)
    assert rows == 8 or len(fit.segments(4)) == 4
