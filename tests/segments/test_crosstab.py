"""The crosstab against pandas, and its marks against chance."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gibbsmix as gm
from gibbsmix.core.privacy import Gate
from gibbsmix.profiles import marks
from gibbsmix.profiles.members import Members
from tests.fits import groups, short_fit


@pytest.fixture(scope="module")
def survey():
    (x, truth), rng = groups(300, 2), np.random.default_rng(0)
    frame = pd.DataFrame(x, columns=["x", "y"]).assign(
        log_x=np.log(x[:, 0] + 5),
        rating=np.where(rng.random(300) < 0.1, np.nan, rng.integers(1, 4, 300) + truth),
        idle=rng.normal(50, 5, 300),
        region=np.where(rng.random(300) < 0.2 + 0.3 * truth, "north", "south"),
        claim=np.where(truth > 0, rng.lognormal(3, 0.3, 300), 4321.0 * (np.arange(300) == 0)),
    )
    describing = dict.fromkeys(["rating", "idle", "region", "claim"], "describe")
    return frame, short_fit(frame, columns=describing)


@pytest.mark.parametrize("weighted", [False, True])
def test_means_shares_boxes_and_indices_are_those_of_pandas(survey, weighted):
    frame, fit = survey
    weights = pd.Series(1 + weighted * np.random.default_rng(1).random(300))
    segments = fit.segments(3, weights=weights if weighted else None)
    table, labels = segments.crosstab(), segments.labels.to_numpy()
    assert list(table.columns) == ["total", 1, 2, 3]
    expected = {
        ("x", "mean"): frame["x"],
        ("rating", "mean"): frame["rating"],
        ("rating", "top two (4 or 5)"): (frame["rating"] >= 4).where(frame["rating"].notna()),
        ("region", "north"): frame["region"] == "north",
    }
    for row, values in expected.items():
        sums, sizes = ((weights * x).groupby(labels).sum() for x in (1.0 * values, values.notna()))
        means = np.array([sums.sum() / sizes.sum(), *(sums / sizes)], float)
        np.testing.assert_allclose(table.loc[row], means)
    indices = segments.crosstab("reg*", show="index")
    np.testing.assert_allclose(indices.loc[row], 100 * means / means[0])
    assert len(indices) == 2


def test_only_real_differences_of_columns_that_made_no_segment_are_marked(survey):
    segments = survey[1].segments(3)
    marked, north = segments.crosstab(show="mark"), segments.crosstab().loc["region", "north"][1:]
    assert marked.loc[["x", "y", "log_x"]].isna().all(axis=None)
    assert not marked.loc["idle"].any(axis=None)
    assert list(marked.loc["region", "north"][north.sort_values().index]) == [-1, 0, 1]


def test_a_mean_that_one_customer_makes_is_withheld_and_stays_out_of_the_total(survey):
    frame, fit = survey
    segments = fit.segments(3)
    own, claims = segments.labels.iloc[0], segments.crosstab(["claim"]).iloc[0]
    assert list(claims.index[claims.isna()]) == [own]
    assert claims["total"] == pytest.approx(
        frame["claim"][segments.labels.to_numpy() != own].mean()
    )
    assert np.isnan(segments.crosstab(["claim"], show="mark").iloc[0][own])


@pytest.mark.parametrize(("asked", "cause"), [({"columns": ["z"]}, "'z'"), ({"show": 1}, "show")])
def test_what_is_not_there_is_refused(survey, asked, cause):
    with pytest.raises(gm.InputError, match=cause):
        survey[1].segments(3).crosstab(**asked)


def test_a_share_has_the_one_sided_chance_of_fishers_test_twice():
    labels, yes = np.repeat([0, 1], [20, 80]), (np.arange(100) < 6) | (np.arange(100) > 95)
    tester = marks.Tester(Members(labels, 2, None, Gate()), np.ones(100, bool))
    exact = stats.fisher_exact([[6, 14], [4, 76]], "greater").pvalue
    np.testing.assert_allclose(stats.norm.sf(tester.scores(1.0 * yes) * [1, -1]), exact)


@pytest.mark.parametrize("design", ["plain", "weighted", "repeated"])
def test_a_table_of_idle_columns_seldom_has_a_mark(design):
    """Skewed and rare amounts, with one small segment. Of 150 tables, 5% would be 7.5 ± 2.7."""
    rng, false = np.random.default_rng(0), 0
    people = np.arange(400) // (4 if design == "repeated" else 1)
    for _ in range(150):
        labels = rng.choice(3, 400, p=[0.7, 0.2, 0.1])[people]
        weights = rng.lognormal(0, 0.7, 400) if design == "weighted" else None
        tester = marks.Tester(Members(labels, 3, weights, Gate(people)), np.ones(400, bool))
        amounts = rng.lognormal(0, 2, (4, 400)) * (rng.random((4, 400)) < [[1], [1], [0.1], [0.1]])
        false += marks.real(np.array([tester.scores(x[people]) for x in amounts])).any()
    assert false <= 13
