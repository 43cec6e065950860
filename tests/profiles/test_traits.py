"""A name's words against the figures, for segments that are given and not fitted."""

import numpy as np
import pandas as pd
import pytest

from gibbsmix.profiles import phrases
from gibbsmix.profiles.description import describe
from gibbsmix.profiles.phrases import Size
from gibbsmix.profiles.subjects import Subject
from gibbsmix.tables.table import prepare


def described(labels, weights=None, kinds=None, **columns):
    table = prepare(pd.DataFrame(columns), columns=kinds or list(columns))
    return describe(table, labels, labels.max() + 1, weights)


def around(medians, noise=0.01, rows=100):
    labels = np.repeat(np.arange(len(medians)), rows)
    wobble = np.random.default_rng(len(medians)).lognormal(0, noise, len(labels))
    return labels, np.array(medians)[labels] * wobble


@pytest.mark.parametrize(
    ("column", "medians", "first"),
    [
        ("tenure_days", (302, 322, 340), "slightly shorter tenure"),
        ("tenure_days", (220, 322, 400), "shorter tenure"),
        ("tenure_days", (40, 322, 400), "new"),
        ("recency_days", (300, 322, 340), "slightly more recent"),
        ("recency_days", (30, 322, 340), "recent"),
        ("price", (2.2, 2.09, 2.0), "slightly higher price"),
        ("price", (2.4, 2.09, 2.0), "higher price"),
        ("price", (3.0, 2.09, 2.0), "high price"),
        ("balance", (-40, 10, 20), "low balance"),
    ],
)
def test_a_stronger_word_takes_a_larger_difference_in_the_columns_units(column, medians, first):
    labels, values = around(medians)
    assert described(labels, **{column: values}).names[0] == first


def test_a_difference_that_matters_is_named_before_a_sharper_one_that_does_not():
    (labels, tenure), spend = around((302, 322, 340)), around((20, 60, 200), 0.6)[1]
    names = described(labels, tenure_days=tenure, balance=spend).names
    assert [name.split(",")[0] for name in names] == ["low balance", "mid balance", "high balance"]


def test_a_majority_is_compared_with_the_rest():
    labels, days = around((300, 300, 300, 30))
    found = described(labels // 3, recency_days=days)
    assert found.names[0] == "lapsed"
    assert found.apart[0].endswith("for the rest")


def test_a_rating_above_the_middle_of_its_scale_is_not_called_low():
    labels = np.repeat([0, 1, 2], 60)
    ratings = np.array([5, 6, 7])[labels]
    ratings[::30] = 1
    assert described(labels, kinds={"trust": "rating"}, trust=ratings).names[0] == "lower trust"


def test_what_two_segments_share_is_said_of_both_in_the_same_words():
    labels, charges = around((20, 20.5, 60, 75, 90), 0.05)
    internet = np.where(labels < 2, "No", np.where(np.arange(len(labels)) % 2, "DSL", "Fibre"))
    tenure = around((9, 56, 5, 28, 65), 0.3)[1]
    names = described(labels, charges=charges, internet=internet, tenure=tenure).names
    first, second = ({*name.split(", ")} for name in names[:2])
    assert first & second
    assert first ^ second <= {"new", "very new", "long-standing", "longer tenure"}


def test_one_fact_is_not_stated_twice():
    labels, charges = around((20, 60, 90))
    phone, lines = np.where(labels, "Yes", "No"), np.array(["No phone", "one", "two"])[labels]
    assert described(labels, phone=phone, lines=lines, charges=charges).names[0].count("phone") == 1


def test_names_follow_the_weights():
    labels, values = around((10, 30, 100))
    heavy = np.where(labels == 2, 3.0, 1.0)
    assert described(labels, balance=values).names[1] == "mid balance"
    assert described(labels, heavy, balance=values).names[1] == "low balance"


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (phrases.fact_label(Subject("", "cash advance", "amount"), 0), "no cash advance"),
        (phrases.fact_label(Subject("", "num deliveries", "count"), 1), "one delivery"),
        (phrases.fact_label(Subject("", "recency days", "count"), 0), ""),
        (phrases.level_label(Subject("", "n calls", "count"), 9, 2, Size.LARGE), "very many calls"),
        (phrases.level_label(Subject("", "cars", "count"), 2, 2, Size.LARGE), "more cars"),
        (phrases.category_label(Subject("", "partner", ""), "No", ["No", "Yes"]), "no partner"),
        (phrases.category_label(Subject("", "axis", ""), "y", ["x", "y"]), "axis y"),
        (phrases.hedged("one order", 0.8), "mostly one order"),
    ],
)
def test_a_trait_reads_as_plain_words(label, expected):
    assert label == expected
