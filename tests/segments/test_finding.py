"""Which segments are found, and how sure each customer is."""

import numpy as np
import pytest

import gibbsmix as gm
from benchmarks.workloads import six_gaussians
from gibbsmix.core.partitions import adjusted_rand, contingency, variation_of_information
from gibbsmix.segments import merging
from gibbsmix.segments.choice import agreement_of, weakest_match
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


def test_a_skewed_group_of_several_clusters_is_one_segment():
    rng = np.random.default_rng(0)
    x = np.vstack([rng.gamma(2, size=(800, 2)), rng.normal([-6, 8], size=(500, 2))])
    fit = short_fit(x, raw=True, draws=500)
    assert (np.bincount(fit.partition_draws[0, -1]) > 50).sum() > 2
    assert fit.segments().profiles["customers"].tolist() == [800, 500]


def test_a_group_too_small_to_act_on_is_folded_into_its_neighbour():
    x, truth = blobs([(0, 0), (30, 0), (40, 0)], [600, 390, 10])
    np.testing.assert_array_equal(
        short_fit(x, draws=200).segments().labels, np.minimum(truth, 1) + 1
    )


def test_more_than_eight_groups_are_merged_whole_and_the_user_is_told():
    x, truth = blobs([(15 * (i % 4) + i, 15 * (i // 4) + i % 3) for i in range(12)], 60)
    fit = short_fit(x, draws=200)
    segments = fit.segments()
    assert len(segments) == 8
    assert "at least 12 distinct groups" in segments.summary()
    assert ((contingency(truth, segments.labels.to_numpy()) > 0).sum(axis=1) == 1).all()
    assert adjusted_rand(fit.segments(12).labels.to_numpy(), truth) == 1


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


@pytest.mark.parametrize("n", [0, 2.5, 500])
def test_an_impossible_n_is_refused(fitted, n):
    with pytest.raises(gm.InputError, match=str(n)):
        fitted[2].segments(n)


def test_probabilities_are_calibrated():
    x, truth, _ = six_gaussians(6000, 4, seed=3, error=0.08)
    segments = short_fit(x, draws=300).segments()
    labels, confidence = segments.labels.to_numpy(), segments.probabilities.max(axis=1).to_numpy()
    right = contingency(truth, labels).argmax(axis=1)[truth] == labels
    bins = (confidence * 10).astype(int).clip(max=9)
    assert len(segments) >= 5
    assert right.mean() < 0.97
    assert np.abs(np.bincount(bins, right - confidence)).sum() / len(x) <= 0.03


def stuck(centres, each):
    """Two components for three groups, so that each chain joins a pair and stays with it."""
    x, truth = blobs(centres, each)
    base = gm.Gaussian([10, 5], 0.001, 1e6, 1e6, "shared")
    fit = short_fit(x, gm.FiniteMixture(2), base, raw=True, chains=24, draws=20, warmup=0)
    assert not fit.converged
    return fit.segments(), truth


def test_customers_whom_the_chains_place_differently_get_split_probabilities():
    segments, truth = stuck([(-40, 0), (60, 0), (10, 0)], [200, 200, 40])
    confidence = segments.probabilities.max(axis=1).groupby(truth).mean()
    assert len(segments) == 2
    assert confidence[2] < 0.9 < min(confidence[0], confidence[1])
    assert segments.profiles["stability"].min() < 0.97


def test_chains_that_agree_on_no_group_are_not_called_one_population():
    assert "one population" not in stuck([(0, 0), (20, 0), (10, 17.3)], 100)[0].summary()


def test_groups_are_found_though_the_first_settling_runs_into_one(fitted, monkeypatch):
    _, truth, fit = fitted
    settle, calls = merging.settle, []

    def run_away_once(atoms, weights, groups, least):
        calls.append(groups.max() + 1)
        return settle(atoms, weights, groups, least) * (len(calls) > 1)

    monkeypatch.setattr(merging, "settle", run_away_once)
    assert len(fit.segments()) > 1
    assert calls[0] >= truth.max() + 1


def test_one_odd_resample_does_not_set_the_repeatability():
    usual, odd = np.eye(2)[[0, 0, 1, 1]], np.eye(2)[[0, 1, 0, 1]]
    assert agreement_of([usual] * 11 + [odd]) == 1
    assert agreement_of([usual, odd] * 6) < 0


def test_a_small_group_that_moves_is_noticed_where_the_rand_index_is_high():
    a, b = np.repeat([0, 1, 2], [490, 490, 20]), np.repeat([2, 0, 1], [20, 470, 510])
    assert adjusted_rand(a, b) > 0.92
    assert weakest_match(a, b) == pytest.approx(20 / 510)
    assert weakest_match(a, 2 - a) == 1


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
