"""The valley test, on points and clusters that are given."""

import numpy as np
import pytest
from scipy import stats

from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.core.privacy import Gate
from gibbsmix.segments.groups.clusters import Clusters
from gibbsmix.segments.groups.points import Points
from gibbsmix.segments.groups.valleys import DIP, dip, linked, log_odds


def as_points(x, answers=None):
    """`answers` is (row, category), of yes and no."""
    answers = np.zeros((len(x), 0), bool) if answers is None else answers
    flags = np.stack([answers, ~answers], axis=2).reshape(len(x), -1) * 1.0
    return Points(x, flags, np.arange(flags.shape[1]) // 2, np.ones(len(x)), Gate(), 10)


def regular_normals(rows):
    return stats.norm.ppf((np.arange(rows) + 0.5) / rows)


@pytest.mark.parametrize("distance", [2.5, 3, 4])
def test_the_dip_between_two_gaussians_is_that_of_their_density(distance):
    """With 200,000 rows each, the smoothing adds under 1% to the variance."""
    z = regular_normals(200_000)
    places, is_first = np.append(z + distance, z), np.arange(2 * len(z)) < len(z)
    grid = np.linspace(0, distance, 1001)
    density = stats.norm.pdf(grid) + stats.norm.pdf(grid, distance)
    found = dip(places, is_first, np.ones(len(places)))
    assert found == pytest.approx(density[500] / density.max(), abs=0.02)


@pytest.mark.parametrize("law", [stats.norm, stats.uniform, stats.expon, stats.t(2)])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_no_cut_through_one_hump_has_a_dip(law, share):
    levels = (np.arange(2000) + 0.5) / 2000
    assert dip(law.ppf(levels), levels > share, np.ones(2000)) == 1


def test_fewer_rows_need_a_deeper_valley():
    def between(rows):
        z = regular_normals(rows)
        return dip(np.append(z + 3.2, z), np.arange(2 * rows) < rows, np.ones(2 * rows))

    assert between(2000) < DIP < between(15)


def test_for_two_clusters_the_line_is_fishers():
    rng = np.random.default_rng(0)
    is_second = np.arange(400) >= 150
    x = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 3)) + np.outer(is_second, [3, 0, 1])
    points = as_points(x)
    places, _ = log_odds(
        points, Clusters.of(points, np.eye(2)[1 * is_second]), *np.eye(2, dtype=bool)
    )
    first, second = x[~is_second], x[is_second]
    within = np.cov(first.T, bias=True) + np.cov(second.T, bias=True)
    line = x @ np.linalg.solve(within, first.mean(axis=0) - second.mean(axis=0))
    assert np.corrcoef(places, line)[0, 1] > 0.9999


def test_the_tiles_of_a_curve_are_linked_and_those_of_two_curves_are_not():
    rng = np.random.default_rng(0)
    along, which = rng.random(2000), np.arange(2000) % 2
    arc = np.column_stack([np.cos(np.pi * along), np.sin(np.pi * along)])
    x = np.where(which[:, None], [1, 0.5] - arc, arc) + 0.07 * rng.normal(size=(2000, 2))
    tiles = (6 * along).astype(int) + 6 * which
    assert adjusted_rand(linked(as_points(x), tiles), which) > 0.99


def test_a_broad_cluster_that_touches_two_groups_does_not_link_them():
    rng = np.random.default_rng(0)
    drawn = np.repeat([0, 1, 2], [500, 500, 100])
    x = rng.normal(size=(1100, 2)) * np.array([1, 1, 5])[drawn, None]
    x[:, 0] += np.array([-3, 3, 0])[drawn]
    assert adjusted_rand(linked(as_points(x), drawn)[:1000], drawn[:1000]) > 0.9


@pytest.mark.parametrize(("labels", "count"), [(1, 1), (4, 2)])
def test_a_lone_label_parts_nothing_but_several_that_agree_do(labels, count):
    rng = np.random.default_rng(0)
    drawn = np.arange(600) % 2
    answers = np.repeat(drawn[:, None] == 1, labels, axis=1)
    assert linked(as_points(rng.normal(size=(600, 2)), answers), drawn).max() + 1 == count


def test_the_steps_of_a_few_flags_are_no_valleys():
    rng = np.random.default_rng(0)
    trait = rng.normal(size=3000)
    answers = trait[:, None] + rng.normal(size=(3000, 5)) > 0
    assert linked(as_points(np.zeros((3000, 0)), answers), 1 * (trait > 0)).max() == 0
