"""Which repeated clusters are groups without a valley. The draws are made by Bayes' rule."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from gibbsmix.segments.groups.bells import find_bells
from tests.segments.groups.test_valleys import as_points


def judged(x, log_odds, slide=0.0):
    """Each of 32 draws has its border moved by a normal error of this sd, in log odds."""
    rng = np.random.default_rng(1)
    drawn = rng.random((32, len(x))) < expit(log_odds + slide * rng.normal(size=(32, 1)))
    return find_bells(as_points(x), 1 * (log_odds > 0), 1 * drawn, np.arange(2)).any()


def shoulder(distance):
    """A Gaussian of 15% beside one of 85%, and the true log odds."""
    x = np.random.default_rng(0).normal(size=(3000, 2))
    x[:450, 0] += distance
    return x, distance * (x[:, 0] - distance / 2) + np.log(0.15 / 0.85)


def test_a_small_gaussian_on_the_shoulder_of_a_large_one_is_a_bell():
    assert judged(*shoulder(3))


def test_clusters_whose_border_slides_are_tiles():
    assert not judged(*shoulder(3), slide=1.5)


def test_gaussians_that_mostly_overlap_only_draw_a_skew():
    assert not judged(*shoulder(1.8))


@pytest.mark.parametrize("sharpness", [4, 1000])
def test_the_halves_of_a_flat_shape_are_no_bells_however_well_they_are_pinned(sharpness):
    rng = np.random.default_rng(0)
    x = np.outer(rng.uniform(-1.5, 1.5, 3000), [1, 0]) + 0.3 * rng.normal(size=(3000, 2))
    assert not judged(x, sharpness * x[:, 0])


def found_among(centres, sizes, own):
    """The bells of some of these unit Gaussians on a line."""
    rng, centres = np.random.default_rng(0), np.array(centres)
    x = rng.normal(size=(sum(sizes), 2)) + np.outer(centres.repeat(sizes), [1, 0])
    chances = softmax(np.log(sizes) - (x[:, :1] - centres) ** 2 / 2, axis=1)
    drawn = (rng.random((32, len(x), 1)) > chances.cumsum(axis=1)).sum(axis=2)
    return find_bells(as_points(x), chances.argmax(axis=1), drawn, np.array(own)).tolist()


def test_a_pair_that_mostly_overlaps_is_one_bell_beside_the_others():
    assert found_among([0, 1.8, -3.5], [2000, 800, 400], [0, 1, 2]) == [0, 0, 1]


def test_a_bell_is_judged_with_the_rows_that_it_shares_with_another_group():
    assert found_among([0, 3, 5], [2000, 400, 2000], [0, 1]) == [0, 1]


def test_equal_gaussians_are_bells_where_they_gain_more_than_a_flat_shape_would():
    """For each row of one, they gain 0.22 nats at 3.5 sds, and 0.06 at 2.5."""
    assert found_among([0, 3.5], [1500, 1500], [0, 1]) == [0, 1]
    assert found_among([0, 2.5], [1500, 1500], [0, 1]) == [0, 0]
