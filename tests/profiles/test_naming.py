"""Names, shares of amounts, and outcomes."""

import re

import numpy as np
import pandas as pd
import pytest

from gibbsmix.profiles.subjects import in_words
from tests.fits import ROOT, short_fit


@pytest.fixture(scope="module")
def cdnow():
    frame = pd.read_csv(ROOT / "data" / "cdnow_1997.csv")
    return frame, short_fit(frame, warmup=100)


@pytest.mark.parametrize("n", [None, 8, 14])
def test_no_two_names_differ_only_by_a_number_or_by_their_order(cdnow, n):
    names = cdnow[1].segments(n).names.values()
    traits = [frozenset(re.sub(r"\d|tier: ", "", name).split(", ")) for name in names]
    assert len(set(traits)) == len(traits) == (n or 5)


def test_a_fact_in_a_name_holds_and_the_top_spenders_have_a_tier(cdnow):
    frame, fit = cdnow
    segments = fit.segments()
    profiles, groups = segments.profiles, frame.groupby(segments.labels.to_numpy())
    stated = profiles["name"].str.contains(r"(?<!mostly )one order")
    assert stated.any()
    assert (groups["orders"].agg(lambda orders: (orders == 1).mean())[stated] >= 0.95).all()
    assert segments.amounts == ["spend", "cds", "orders"]
    np.testing.assert_allclose(
        profiles["spend share"], groups["spend"].sum() / frame["spend"].sum()
    )
    top = profiles.loc[profiles["spend share"].idxmax()]
    assert "very high spend" in top["name"]
    assert top["share"] < 0.15


def test_lift_and_the_variance_explained_are_those_of_the_assigned_customers(cdnow):
    segments = cdnow[1].segments()
    later = pd.read_csv(ROOT / "data" / "cdnow_1997_outcome.csv").iloc[:, 1]
    table, labels = segments.summarize(later), segments.labels.to_numpy()
    np.testing.assert_allclose(table["lift"], later.groupby(labels).mean() / later.mean())
    np.testing.assert_allclose(table["share"], later.groupby(labels).sum() / later.sum())
    logs = np.log1p(later)
    in_sample = logs.groupby(labels).transform("mean").var() / logs.var()
    assert table.attrs["of"] == "log spend_next_half_year"
    assert in_sample - 0.01 < table.attrs["explained"] < in_sample


def test_columns_keep_the_words_that_tell_them_apart():
    columns = ["cat_a", "cat_g", "body_mass_g", "Spend (2023)", "Spend (2024)", "Q12", "a_b", "A b"]
    assert list(in_words(columns).values()) == [
        *("cat a", "cat g", "body mass", "spend (2023)", "spend (2024)", "Q12", "a_b", "A b")
    ]
