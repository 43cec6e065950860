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
