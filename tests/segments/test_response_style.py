"""A respondent's overall level is not a need."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from benchmarks.surveys import k_means, planted_needs
from gibbsmix.core.explained import explained
from gibbsmix.core.partitions import adjusted_rand
from tests.fits import short_fit


def share_of_level(answers, segments):
    return explained(answers.mean(axis=1), segments.labels.to_numpy()).share


def test_needs_are_found_under_yea_saying_unless_the_level_counts_in_full():
    answers, truth = planted_needs(np.random.default_rng(0), 3, 12, 700)
    fit = short_fit(answers)
    one, none, full = (fit.segments(3, level=level) for level in ("one", "none", "full"))
    # An index of 700 rows has a standard error of about 0.03, and the two share their rows.
    least = adjusted_rand(k_means(answers, 3), truth) - 0.03
    assert adjusted_rand(one.labels.to_numpy(), truth) > least
    assert adjusted_rand(none.labels.to_numpy(), truth) > least
    assert share_of_level(answers, one) < 0.1 < 0.7 < share_of_level(answers, full)
    np.testing.assert_array_equal(one.predict(answers)["segment"], one.labels)
    with pytest.raises(gm.InputError, match="'one', 'full' or 'none', got 'half'"):
        fit.segments(level="half")


def test_the_number_of_boxes_ticked_does_not_make_the_tiers():
    rng = np.random.default_rng(0)
    liked = 1.5 * (np.arange(12) % 3 == np.arange(600)[:, None] % 3)
    ticks = pd.DataFrame(liked + rng.normal(size=(600, 1)) + rng.normal(size=(600, 12)) > 0.5)
    fit = short_fit(ticks.replace({True: "yes", False: "no"}).add_prefix("motive_"))
    assert share_of_level(ticks, fit.segments(3)) < 0.2
    assert share_of_level(ticks, fit.segments(3, level="full")) > 0.5


def test_ratings_of_one_trait_still_give_tiers_of_that_trait():
    rng = np.random.default_rng(0)
    felt = 0.7 * rng.normal(size=(600, 1)) + 0.7 * rng.normal(size=(600, 10))
    answers = pd.DataFrame(1 + np.digitize(felt, [-1.5, -0.5, 0.5, 1.5])).add_prefix("q")
    assert share_of_level(answers, short_fit(answers).segments()) > 0.8
