"""What the default choice of columns means for a whole fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from tests.fits import short_fit

INPUTS = "tests/tables/inputs"
RANDOM = np.random.default_rng(0)
GROUP = np.arange(300) % 2
CUSTOMERS = pd.DataFrame(
    {
        "spend": 50 + 40 * GROUP + RANDOM.normal(0, 6, 300),
        "visits": 10 + 8 * GROUP + RANDOM.normal(0, 2, 300),
        "churn": np.where(RANDOM.random(300) < 0.1 + 0.5 * GROUP, "yes", "no"),
    }
)


@pytest.fixture(scope="module")
def segments():
    return short_fit(CUSTOMERS).segments()


def test_a_modelled_category_that_new_data_lacks_is_integrated_out(segments):
    with pytest.warns(gm.DataWarning, match="no column 'churn'"):
        absent = segments.predict_proba(CUSTOMERS.drop(columns="churn"))
    pd.testing.assert_frame_equal(absent, segments.predict_proba(CUSTOMERS.assign(churn=None)))


@pytest.mark.parametrize("outcome", ["churn", CUSTOMERS.churn, (CUSTOMERS.churn == "yes").values])
def test_an_outcome_that_was_modelled_is_refused_with_the_remedy(segments, outcome):
    with pytest.raises(gm.InputError, match=r"columns=\{'churn': 'describe'\}"):
        segments.summarize(outcome)


def test_the_remedy_gives_the_outcome():
    fit = short_fit(CUSTOMERS, columns={"churn": "describe"})
    assert sorted(fit.segments().summarize("churn")["mean"]) == pytest.approx([0.1, 0.6], abs=0.1)


def test_two_far_piles_of_identical_rows_are_two_clusters():
    labels = short_fit(np.repeat([[0, 0], [10, 10]], 50, axis=0)).partition()
    assert adjusted_rand_score(np.arange(100) // 50, labels) == 1


def test_a_stated_base_keeps_a_missing_code_as_a_value():
    path, base = f"{INPUTS}/code_99.csv", gm.Gaussian(width=0.4)
    assert "99 taken as missing" in short_fit(path).columns.reason["q1"]
    assert "a ceiling at 99" in short_fit(path, base=base).columns.reason["q1"]


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("classes_in_flags", lambda row: row % 3),
        ("code_99", lambda row: row % 2),
        ("codes_and_days", lambda row: row % 10 < 3),
    ],
)
def test_the_classes_of_a_table_with_flags_or_codes_are_its_segments(name, truth):
    labels = short_fit(f"{INPUTS}/{name}.csv", warmup=300).segments().labels
    assert adjusted_rand_score(truth(np.arange(len(labels))), labels) > 0.9


def test_a_lone_label_describes_and_has_little_relevance():
    columns = short_fit(CUSTOMERS.assign(sex=list("ffmm") * 75)).columns
    assert not columns.used["sex"]
    assert columns.relevance["sex"] < 0.3 < 0.9 < columns.relevance["churn"]
