"""The map shows where segments are, and never one customer."""

import numpy as np
import pandas as pd
import pytest

from gibbsmix.report.customer_map import customer_map
from gibbsmix.report.map_axes import choose_axes
from gibbsmix.tables.table import prepare
from tests.fits import short_fit


def value_at(axis, place):
    slope, start = np.polyfit(list(axis.ticks.values()), list(map(float, axis.ticks)), 1)
    return start + slope * place


def test_each_number_stands_at_its_segment_on_the_columns_that_part_them(segments):
    found = customer_map(segments)
    assert (found.x.title, found.y.title) == ("$x^$", "<script>")
    for number, centre in found.centres.items():
        for axis, place in zip((found.x, found.y), centre, strict=True):
            median = segments.profiles.loc[number, f"{axis.title} median"]
            assert value_at(axis, place) == pytest.approx(median, abs=1)


def test_a_lone_customer_leaves_no_mark():
    def marks_in_the_corner(customers):
        x = np.random.default_rng(0).normal(size=(200, 2)) + np.tile([[0], [20]], (100, 1))
        x[:customers] = x[:customers] % 0.2 + [0, 20]
        dots = customer_map(short_fit(x, raw=True).segments()).dots
        return ((dots["x"] < 0.4) & (dots["y"] > 0.6)).sum()

    assert marks_in_the_corner(4) == 0
    assert marks_in_the_corner(8) > 0


@pytest.mark.filterwarnings("ignore::gibbsmix.DataWarning")
def test_nor_does_one_with_many_rows():
    x = np.random.default_rng(0).normal(size=(200, 2)) + np.tile([[0], [20]], (100, 1))
    x[:12] = x[:12] % 0.2 + [0, 20]
    table = pd.DataFrame(x).assign(customer_id=[f"c{max(i, 11)}" for i in range(200)])
    dots = customer_map(short_fit(table, id="customer_id").segments()).dots
    assert not ((dots["x"] < 0.4) & (dots["y"] > 0.6)).any()


@pytest.mark.filterwarnings("ignore::gibbsmix.DataWarning")
def test_the_map_shows_every_month_of_a_table_that_is_sorted_by_month():
    month = np.arange(600) // 300
    x = np.random.default_rng(0).normal(size=(600, 2)) + 20 * month[:, None]
    table = pd.DataFrame(x).assign(customer_id=[f"c{i % 300}" for i in range(600)])
    dots = customer_map(short_fit(table, id="customer_id").segments()).dots
    assert set(dots["segment"]) == {1, 2}


def test_a_blend_along_which_no_row_differs_is_no_axis():
    rng = np.random.default_rng(0)
    table = prepare(pd.DataFrame({"kind": rng.choice([*"abcd"], 200)}), columns=["kind"])
    shown = table.frame[table.frame["kind"].isin(["a", "b"])]
    (axis,) = choose_axes(shown, table.encoding, np.asarray(shown["kind"] == "a", int))
    assert axis.places.round(9)[shown["kind"] == "a"].std() == pytest.approx(0)
    assert np.ptp(axis.places) > 0.5


def test_columns_are_blended_where_no_pair_parts_the_segments():
    rng, labels = np.random.default_rng(0), np.arange(600) % 3
    table = prepare(pd.DataFrame(rng.normal(size=(600, 21)) + 1.2 * np.tile(np.eye(3), 7)[labels]))
    axes = choose_axes(table.frame, table.encoding, labels)
    assert all(axis.title.startswith("blend") for axis in axes)
    places = np.column_stack([axis.places for axis in axes])
    centres = np.array([places[labels == label].mean(axis=0) for label in range(3)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == labels).mean() > 0.9


@pytest.mark.parametrize("classes", [2, 3])
def test_a_table_of_categories_has_a_map_that_parts_its_segments(classes):
    rng, labels = np.random.default_rng(0), np.arange(600) % classes
    ticked = rng.random((600, 12)) < 0.1 + 0.8 * (np.arange(12) % classes == labels[:, None])
    table = prepare(pd.DataFrame(np.where(ticked, "yes", "no")).add_prefix("q"))
    axes = choose_axes(table.frame, table.encoding, labels)
    assert "= yes" in axes[0].title
    places = np.column_stack([axis.places for axis in axes])
    centres = np.array([places[labels == label].mean(axis=0) for label in range(classes)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == labels).mean() > 0.9
