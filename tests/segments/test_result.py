"""Profiles, outcomes, scoring, saving and matching."""

import warnings
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from tests.fits import short_fit

FIXTURES = Path(__file__).parent.parent / "fixtures"


def test_profiles_are_in_the_tables_units(fitted, segments):
    frame, truth, _ = fitted
    groups = frame.groupby(truth)
    np.testing.assert_allclose(
        segments.profiles["spend median"], groups["spend"].median(), rtol=0.01
    )
    upper = groups["orders"].quantile(0.75)
    np.testing.assert_allclose(segments.profiles["orders q75"], upper, rtol=0.01)
    north = groups["region"].agg(lambda region: (region == "north").mean())
    np.testing.assert_allclose(segments.profiles["region=north"], north)
    assert "lapsed" in segments.names[1]
    assert "high spend" in segments.names[3]


def test_a_new_name_survives_saving(segments, tmp_path):
    segments.rename({3: "VIP"}).save(tmp_path / "model.nc")
    assert gm.load(tmp_path / "model.nc").names == {**segments.names, 3: "VIP"}
    with pytest.raises(gm.InputError, match="no segment 9"):
        segments.rename({9: "nobody"})


def test_an_outcome_is_averaged_over_assigned_customers_however_it_is_given(
    fitted, segments, tmp_path
):
    frame, truth, _ = fitted
    values = 100.0 * truth + np.random.default_rng(0).normal(size=len(truth))
    by_id = pd.Series(values, pd.Index(frame["customer_id"]), name="later").sample(
        frac=1, random_state=0
    )
    by_id.to_csv(tmp_path / "outcome.csv")
    groups = pd.Series(values).groupby(truth)
    for outcome in (
        values,
        pd.Series(values),
        by_id,
        by_id.reset_index(),
        tmp_path / "outcome.csv",
    ):
        table = segments.summarize(outcome)
        np.testing.assert_allclose(table["mean"], groups.mean())
        np.testing.assert_allclose(table["upper"] - table["mean"], 1.97 * groups.sem(), rtol=0.1)
    assert "assigned customers" in str(table)
    assert segments.summarize(by_id[:100])["customers"].sum() == 100
    with pytest.raises(gm.InputError, match="5 values for 600"):
        segments.summarize(values[:5])


@pytest.mark.parametrize("n", [None, 5])
def test_a_rows_score_depends_on_that_row_and_the_saved_model_alone(fitted, tmp_path, n):
    frame, _, fit = fitted
    segments, rows = fit.segments(n), frame[::7].copy()
    rows.iloc[::3, 1] = rows.iloc[::5, 3] = np.nan
    rows.iloc[::4, 1] += 40
    segments.save(tmp_path / "model.nc")
    model, expected = gm.load(tmp_path / "model.nc"), segments.predict(rows)
    rows.to_csv(tmp_path / "rows.csv", index=False, float_format="%.17g")
    for scored in (
        model.predict(rows),
        model.predict(rows.iloc[::-1, ::-1])[::-1],
        model.predict(tmp_path / "rows.csv"),
        pd.concat(model.predict(rows[i : i + 1]) for i in range(len(rows))),
    ):
        pd.testing.assert_frame_equal(scored, expected, check_exact=True)


def test_a_row_with_no_cells_gets_the_segments_shares(fitted, segments):
    blank = fitted[0][:1].assign(recency=np.nan, orders=np.nan, spend=np.nan, region=None)
    np.testing.assert_allclose(segments.predict_proba(blank).iloc[0], [0.5, 0.3, 0.2], atol=0.01)
    assert not segments.predict(blank)["unusual"].any()


def test_an_unseen_category_counts_as_missing(fitted):
    segments = short_fit(fitted[0], columns=["recency", "region"]).segments()
    rows = pd.DataFrame({"recency": [80.0] * 3, "region": ["west", None, "north"]})
    unseen, missing, seen = segments.predict_proba(rows).to_numpy()
    np.testing.assert_array_equal(unseen, missing)
    assert np.abs(seen - missing).max() > 0.01


def test_a_missing_column_is_named(fitted, segments):
    with pytest.raises(gm.InputError, match="orders"):
        segments.predict(fitted[0].drop(columns="orders"))


def test_only_rows_that_fit_no_segment_are_unusual(make_shoppers, segments):
    rows = make_shoppers(2000, seed=5)[0]
    rows.loc[0, "recency"], rows.loc[1, ["recency", "spend"]] = 1e9, (40, 3000)
    unusual = segments.predict(rows)["unusual"].to_numpy()
    assert unusual[:2].all()
    assert unusual[2:].mean() < 0.005


def test_drift_warns_and_a_fresh_sample_does_not(make_shoppers, segments):
    rows = make_shoppers(1000, seed=6)[0]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        segments.predict(rows)
    with pytest.warns(gm.DriftWarning, match="'spend' is .* higher"):
        segments.predict(rows.assign(spend=rows["spend"] * 5))


@pytest.mark.parametrize("rows", [10, 25])
def test_drift_is_seen_in_a_small_file_and_chance_is_not(make_shoppers, segments, rows):
    frame = make_shoppers(40 * rows, seed=6)[0].sample(frac=1, random_state=0)
    with warnings.catch_warnings(action="error"):
        for start in range(0, len(frame), rows):
            segments.predict(frame[start : start + rows])
    with pytest.warns(gm.DriftWarning, match="'spend' is .* higher"):
        segments.predict(frame[:rows].assign(spend=frame["spend"] * 100))


def test_saved_segments_reveal_no_customer(make_shoppers, tmp_path):
    frame = make_shoppers()[0]
    frame.loc[:2, "recency"] = 1234.56789, 1234.6, 1234.7
    fit = short_fit(frame)
    fit.segments().save(tmp_path / "model.nc")
    model, saved = gm.load(tmp_path / "model.nc"), (tmp_path / "model.nc").read_bytes()
    assert not any(np.float64(value).tobytes() in saved for value in frame["recency"])
    assert not any(repr(value).encode() in saved for value in frame["recency"])
    labels = fit.partition()
    assert np.flatnonzero(labels == labels[0]).tolist() == [0, 1, 2]
    # Their cluster's mean would lie where they do. Every saved one is nearer to the other rows.
    others, outliers = model.encoding.to_latent("recency", [frame["recency"][3:].max(), 1234.6])
    assert model.scorer.mixtures.means[:, 0].max() < (others + outliers) / 2
    with h5py.File(tmp_path / "model.nc") as file:
        assert all(
            len(frame) not in array.shape for group in file.values() for array in group.values()
        )
    with pytest.raises(gm.InputError, match="hold no customers"):
        _ = model.labels


def test_segments_saved_in_format_1_still_score():
    model = gm.load(FIXTURES / "segments_format_1.nc")
    rows = pd.DataFrame(
        {"recency": [200, 40, 120], "orders": [2, 12, 30], "spend": [20, 150, None]}
    )
    assert model.predict(rows)["segment"].tolist() == [1, 2, 3]
    assert model.profiles["customers"].tolist() == [300, 180, 120]
    assert model.names[3] == "VIP"


def test_tiers_saved_in_format_1_score_as_release_0_1_0_scored_them():
    model = gm.load(FIXTURES / "tiers_format_1.nc")
    rows = pd.read_csv(FIXTURES / "tiers_format_1.csv")
    scored = model.predict(rows).reset_index(drop=True)
    pd.testing.assert_frame_equal(scored, rows[list(scored)], rtol=1e-12)
    assert model.profiles.groupby("group").size().sum() == model.profiles["tier"].sum() == 8
    assert model.natural_groups is None
    assert "eplicability" not in model.summary()


def test_a_refit_keeps_numbers_and_names_when_sizes_change(make_shoppers, segments):
    frame, truth = make_shoppers(seed=1, shares=(0.2, 0.3, 0.5))
    later = short_fit(frame, draws=200).segments(like=segments.rename({3: "VIP"}))
    np.testing.assert_array_equal(later.labels, truth + 1)
    assert later.names == segments.names
    assert (later.new, later.vanished) == ([], {})
    moves = pd.crosstab(segments.labels.reindex(later.labels.index), later.labels)
    np.testing.assert_array_equal(later.migration, moves)


def test_a_refit_reports_new_and_vanished_segments(make_shoppers, segments, tmp_path):
    frame, truth = make_shoppers(seed=2, shares=(0.4, 0, 0.4, 0.2))
    segments.save(tmp_path / "model.nc")
    later = short_fit(frame, draws=200).segments(like=gm.load(tmp_path / "model.nc"))
    np.testing.assert_array_equal(later.labels, truth + 1)
    assert (later.new, list(later.vanished)) == ([4], [2])
    assert later.migration.to_numpy().sum() == len(frame)
    np.testing.assert_array_equal(later.predict(frame)["segment"], later.labels)


def test_a_refit_cuts_the_same_groups_into_tiers(make_shoppers, fitted):
    earlier, (frame, _) = fitted[2].segments(4), make_shoppers(seed=3, shares=(0.35, 0.45, 0.2))
    later = short_fit(frame, draws=200).segments(like=earlier)
    assert later.profiles["tier"].equals(earlier.profiles["tier"])
    assert (later.new, later.vanished) == ([], {})


def test_a_mix_takes_the_segments_weights(fitted):
    frame, truth, fit = fitted
    segments = fit.segments(weights=1.0 + 4 * (truth == 2))
    masses = pd.crosstab(
        frame["region"], segments.labels.to_numpy(), 1.0 + 4 * (truth == 2), aggfunc="sum"
    )
    expected = masses.div(masses.sum(axis=1), axis=0).stack()
    np.testing.assert_allclose(segments.mix("region")["share"].sort_index(), expected, atol=0.02)


def test_a_segment_whose_weight_is_one_customers_shows_no_figure_and_the_others_do(fitted):
    frame, truth, fit = fitted
    segments = fit.segments(3, weights=np.where(np.arange(600) == 0, 1000.0, 1.0))
    own = segments.labels.iloc[0]
    figures = segments.profiles.filter(regex="median|q25|q75|=")
    assert figures.loc[own].isna().all()
    assert figures.drop(index=own).notna().all(axis=None)
    assert "less recent" in segments.names[own]
    assert "nan" not in " ".join(segments.profiles["apart"])
    assert not segments.amounts
    for outcome in (frame["spend"] + truth, frame["orders"] > 2):
        means = segments.summarize(outcome.rename("later"))["mean"]
        assert means.index[means.isna()].tolist() == [own]
    hidden = segments.mix("region")["share"].isna().groupby("region").all()
    assert hidden.index[hidden].tolist() == [frame["region"][0]]
