"""Which segments are found, and how sure each customer is."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.core.partitions import adjusted_rand, contingency, variation_of_information
from gibbsmix.segments.assembly import build_segments
from gibbsmix.segments.groups.search import NaturalGroups
from tests.fits import short_fit


def blobs(centres, each, seed=0):
    truth = np.repeat(np.arange(len(centres)), each)
    return np.array(centres)[truth] + np.random.default_rng(seed).normal(
        size=(len(truth), 2)
    ), truth


def test_plain_groups_are_found_and_numbered_by_size(fitted, segments):
    frame, truth, _ = fitted
    np.testing.assert_array_equal(segments.labels, truth + 1)
    assert list(segments.labels.index) == list(frame["customer_id"])
    np.testing.assert_allclose(segments.probabilities.sum(axis=1), 1)
    profiles = segments.profiles
    assert (profiles["share_lower"] < [0.5, 0.3, 0.2]).all()
    assert (profiles["share_upper"] > [0.5, 0.3, 0.2]).all()
    assert profiles["stability"].min() > 0.98
    assert segments.repeatability > 0.98


@pytest.mark.parametrize(("skewed", "parts"), [(800, 1), (1250, 5)])
def test_a_skewed_group_is_cut_into_tiers_only_if_it_holds_most_of_the_spread(skewed, parts):
    rng = np.random.default_rng(0)
    x = np.vstack([rng.gamma(2, size=(skewed, 2)), rng.normal([-6, 8], size=(1300 - skewed, 2))])
    segments = short_fit(x, raw=True, draws=300).segments()
    profiles = segments.profiles
    assert profiles.groupby("group")["customers"].agg(["count", "sum"]).to_numpy().tolist() == [
        [parts, skewed],
        [1, 1300 - skewed],
    ]
    assert profiles["tier"].sum() == parts * (parts > 1)
    assert segments.from_posterior
    assert (
        "by fuzzy c-means and not by the posterior" in segments.summary().replace("\n", " ")
    ) == (parts > 1)


def test_a_small_far_group_is_a_segment_beside_the_five_tiers():
    x = np.random.default_rng(0).random((1000, 2))
    x[:12] = 3 + x[:12] / 5
    profiles = short_fit(x, draws=200).segments().profiles
    assert list(profiles["tier"]) == [True] * 5 + [False]
    assert profiles["customers"].iloc[-1] == 12


@pytest.mark.parametrize(("each", "tiers"), [(12, 2), (120, 0)])
def test_slivers_do_not_take_the_places_that_a_dominant_group_needs(each, tiers):
    rng = np.random.default_rng(0)
    far = blobs([(60, 0), (0, 60)], each)[0]
    segments = short_fit(np.vstack([30 * rng.random((2000, 2)), far]), warmup=200).segments(3)
    assert segments.natural_groups == 3
    assert segments.profiles["tier"].sum() == tiers


def test_every_tier_has_five_rows_even_where_the_loss_would_give_it_fewer():
    x = np.random.default_rng(0).standard_t(2, size=(50, 2))
    assert short_fit(x, raw=True).segments(9).profiles["customers"].min() >= 5


def test_weights_count_as_repeated_rows_in_the_cuts_the_shares_and_the_profiles():
    x = np.random.default_rng(0).random(900)
    weights = np.where(x < 0.3, 12, 1)
    fit = short_fit(pd.DataFrame({"spend": x}), draws=100)
    segments = fit.segments(3, weights=weights)
    repeated = pd.Series(x.repeat(weights)).groupby(segments.labels.to_numpy().repeat(weights))
    np.testing.assert_allclose(segments.profiles["share"], repeated.size() / weights.sum())
    np.testing.assert_allclose(segments.profiles["spend median"], repeated.median(), atol=0.01)
    np.testing.assert_allclose(segments.profiles["spend share"], repeated.sum() / (x @ weights))
    np.testing.assert_allclose(segments.summarize(x)["mean"], repeated.mean())
    assert (repeated.median() < 0.3).sum() == 2
    assert (fit.segments(3).profiles["spend median"] < 0.3).sum() == 1
    with pytest.raises(gm.InputError, match="negative for 900"):
        fit.segments(weights=-weights)


@pytest.mark.parametrize(("count", "kept"), [(11, 11), (16, 12)])
def test_up_to_twelve_groups_are_kept_and_more_are_merged_whole(count, kept):
    x, truth = blobs([(15 * (i % 4) + i, 15 * (i // 4) + i % 3) for i in range(count)], 60)
    fit = short_fit(x, draws=200)
    segments = fit.segments()
    assert (len(segments), segments.natural_groups) == (kept, count)
    assert ("The nearest were merged" in " ".join(segments.verdict())) == (kept < count)
    assert adjusted_rand(fit.natural.of_rows(), truth) == 1
    assert ((contingency(truth, segments.labels.to_numpy()) > 0).sum(axis=1) == 1).all()
    assert adjusted_rand(fit.segments(count).labels.to_numpy(), truth) == 1


def test_a_heavily_weighted_customer_is_no_tier_of_their_own():
    x = np.random.default_rng(0).random((600, 2))
    segments = short_fit(x).segments(5, weights=np.where(np.arange(600), 1, 1000))
    assert segments.profiles["customers"].min() > 60


@pytest.mark.parametrize("n", [1, 2, 3, 5, 11])
def test_n_gives_n_and_only_extra_segments_are_tiers(fitted, n):
    frame, _, fit = fitted
    segments = fit.segments(n)
    assert sorted(set(segments.labels)) == list(range(1, n + 1))
    assert segments.profiles["customers"].is_monotonic_decreasing
    assert segments.profiles["tier"].any() == (n > 3)
    assert list(segments.profiles["name"].str.startswith("tier")) == list(segments.profiles["tier"])
    assert segments.profiles["name"].is_unique
    np.testing.assert_array_equal(segments.predict(frame)["segment"], segments.labels)


@pytest.mark.parametrize("n", [0, 2.5, 500, "all"])
def test_an_impossible_n_is_refused(fitted, n):
    with pytest.raises(gm.InputError, match=str(n)):
        fitted[2].segments(n)


def test_chains_that_place_customers_differently_lower_repeatability_and_stability():
    """Each chain's small group is given to one side or the other, as if it had stuck there."""
    x, truth = blobs([(-40, 0), (60, 0), (10, 0)], [200, 200, 40])
    base = gm.Gaussian([10, 0], 0.001, 1e6, 1e6, "shared")
    sides = []
    for shift in (-2, 12):
        nudged = x + np.outer(truth == 2, [shift, 0])
        sides.append(short_fit(nudged, gm.FiniteMixture(2), base, raw=True, seed=2).posterior)
    snapshots = [*sides[0].draws.snapshots, *sides[1].draws.snapshots]
    partitions = np.concatenate([side.draws.partitions for side in sides])
    draws = sides[0].draws._replace(snapshots=snapshots, partitions=partitions)
    segments = build_segments(NaturalGroups(replace(sides[0], draws=draws)), 2)
    assert segments.repeatability < 0.99
    assert segments.profiles["stability"].min() < 0.97


def test_one_chain_cannot_tell_how_repeatable_it_is(fitted):
    segments = short_fit(fitted[0], chains=1).segments()
    assert np.isnan(segments.repeatability)
    assert "not known" in segments.summary()


def test_the_credible_ball_holds_its_bounds():
    x, _ = blobs([(0, 0), (4, 0)], 150)
    segments = short_fit(x, draws=300).segments()
    ball, labels = segments.credible_ball, segments.labels.to_numpy()
    distances = [variation_of_information(labels, bound.to_numpy()) for bound in ball[1:]]
    assert ball.radius > 0
    assert distances[2] == pytest.approx(ball.radius)
    assert max(distances) <= ball.radius + 1e-12
    assert ball.upper.nunique() <= ball.lower.nunique()


@pytest.mark.parametrize("rows", [2, 4, 9])
def test_a_tiny_table_is_one_segment(rows):
    segments = short_fit(np.random.default_rng(0).normal(size=(rows, 2))).segments()
    assert list(segments.labels) == [1] * rows
    np.testing.assert_allclose(segments.probabilities, 1)
