"""Natural groups. `python -m benchmarks.segments groups` has more shapes, sizes and seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from benchmarks.shapes import SHAPES
from benchmarks.workloads import six_gaussians
from gibbsmix.core.partitions import adjusted_rand, contingency
from gibbsmix.segments.groups.search import NaturalGroups
from gibbsmix.segments.notes import about_number
from tests.fits import ROOT, groups, short_fit


def natural(data, **options):
    options = {"chains": 4, "warmup": 200, "draws": 16, "thin": 8} | options
    return short_fit(data, **options).segments("natural")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_has_its_own_number_of_natural_groups(shape):
    data, truth = SHAPES[shape](np.random.default_rng(0), 800)
    segments = natural(data)
    assert segments.natural_groups == len(segments) == truth.max() + 1
    assert adjusted_rand(segments.labels.to_numpy(), truth) > 0.7
    assert not segments.profiles["tier"].any()


@pytest.mark.parametrize(("name", "count"), [("toy", 2), ("faithful", 2), ("penguins", 3)])
def test_where_each_group_is_a_bell_the_segments_are_the_groups(name, count):
    segments = short_fit(ROOT / "data" / f"{name}.csv", chains=4, warmup=300, thin=8).segments()
    assert len(segments) == segments.natural_groups == count
    assert list(segments.profiles["group"]) == list(range(1, count + 1))


def test_the_seven_slowest_galaxies_are_a_group_of_their_own():
    velocities = pd.read_csv(ROOT / "data" / "galaxies.csv").iloc[:, -1]
    labels = natural(velocities).labels.to_numpy()[np.argsort(velocities)]
    assert np.flatnonzero(labels == labels[0]).tolist() == list(range(7))


def test_overlapping_gaussians_are_parted_as_by_bayes_rule_with_calibrated_probabilities():
    x, truth, bayes = six_gaussians(8000, 5, seed=201)
    segments = short_fit(x, chains=4, warmup=200, draws=16, thin=8).segments()
    labels, confidence = segments.labels.to_numpy(), segments.probabilities.max(axis=1).to_numpy()
    assert adjusted_rand(labels, truth) > adjusted_rand(bayes, truth) - 0.03
    right = contingency(labels, truth).argmax(axis=1)[labels] == truth
    bins = (confidence * 10).astype(int).clip(max=9)
    assert right.mean() < 0.97
    assert np.abs(np.bincount(bins, right - confidence)).sum() / len(x) <= 0.02


@pytest.mark.parametrize(
    ("name", "count", "least"), [("shopper_types", 4, 0.85), ("heavy_tails", 3, 0.8)]
)
def test_groups_that_are_no_bells_and_share_a_broad_cluster_are_the_segments(name, count, least):
    fit = short_fit(ROOT / f"tests/segments/inputs/{name}.csv", chains=4, warmup=200, thin=3)
    labels = fit.segments().labels
    assert labels.nunique() == count
    assert adjusted_rand(labels.to_numpy(), pd.factorize(labels.index.str[0])[0]) >= least
    assert fit.groups_posterior()[count] >= 0.9
    assert fit.k.min() > count


def test_columns_that_are_zero_together_leave_tiers_for_the_other_customers():
    rng = np.random.default_rng(0)
    is_active = rng.random(900) < 0.45
    spend = (10 + 90 * rng.random((900, 6))).round(2) * is_active[:, None]
    segments = short_fit(pd.DataFrame(spend).add_prefix("spend"), warmup=200).segments()
    assert segments.labels[~is_active].nunique() == 1
    assert segments.labels[is_active].nunique() >= 4


def test_the_law_of_the_number_is_in_the_summary_and_the_export():
    fit = short_fit(ROOT / "data/faithful.csv", chains=4, warmup=200, thin=4)
    law = fit.groups_posterior()
    assert law.to_dict() == {2: 1.0}
    assert law.attrs["chains_agree"]
    assert "Number of natural groups: 2 (100% of the draws)" in fit.summary()
    trace = fit.to_arviz().posterior_groups["groups"]
    assert trace.dims == ("chain", "draw")
    assert (trace == 2).all()


def test_chains_that_hold_different_numbers_of_groups_are_said_to_disagree():
    """Two chains of a mixture with two components, beside two of one with three."""
    x, _ = groups(300, 2)
    base = gm.Gaussian([10, 10], 0.001, 1e6, 1e6, "shared")
    two, three = (short_fit(x, gm.FiniteMixture(k), base, raw=True).posterior for k in (2, 3))
    snapshots = [*two.draws.snapshots, *three.draws.snapshots]
    partitions = np.concatenate([two.draws.partitions, three.draws.partitions])
    draws = two.draws._replace(snapshots=snapshots, partitions=partitions)
    natural = NaturalGroups(replace(two, draws=draws))
    assert natural.is_disputed
    assert not NaturalGroups(three).is_disputed
    assert "the chains disagree on it, and typically have 2 and 3" in about_number(natural)


def test_two_piles_of_identical_rows_are_two_groups():
    piles = pd.DataFrame({"spend": [10.5, 900.5] * 60, "visits": [3.0, 41.0] * 60})
    assert list(natural(piles).labels) in ([1, 2] * 60, [2, 1] * 60)


def test_a_few_stray_rows_join_the_nearest_group():
    truth = np.repeat([0, 1, 2], [300, 200, 6])
    x = np.random.default_rng(0).normal(size=(506, 2)) + np.outer([0, 30, 45], [1, 0])[truth]
    np.testing.assert_array_equal(natural(x).labels, np.minimum(truth, 1) + 1)


def test_chains_that_agree_on_no_group_are_not_called_one_population():
    """Two components for three groups, so that each chain joins a pair and stays with it."""
    truth = np.arange(300) % 3
    x = (
        np.random.default_rng(0).normal(size=(300, 2))
        + np.array([(0, 0), (20, 0), (10, 17.3)])[truth]
    )
    base = gm.Gaussian([10, 5], 0.001, 1e6, 1e6, "shared")
    fit = short_fit(x, gm.FiniteMixture(2), base, raw=True, chains=24, draws=20, warmup=0)
    assert "one population" not in fit.segments().summary()


def test_one_population_is_said_only_of_the_modelled_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("xyz"))
    segments = short_fit(frame, columns=["x", "y"]).segments()
    text = " ".join(segments.verdict())
    assert len(segments) == 1
    assert "In 'x' and 'y', the customers are one population" in text
    assert "says nothing of 'z'" in text
    assert "segments(4)" in text
