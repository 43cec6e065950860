"""The gate counts people, and lets no one person's value through."""

import numpy as np
import pytest

from gibbsmix.core.privacy import Gate, roundest

QUARTILES = [0.25, 0.5, 0.75]


def amounts(count, seed=0):
    return np.random.default_rng(seed).lognormal(8, 1, count).round(2)


def test_rows_of_one_person_count_once():
    gate, groups = Gate(np.arange(30) // 3), np.repeat([0, 1, -1], [15, 12, 3])
    assert list(gate.counts(groups, 3)) == [5, 4, 0]
    assert list(gate.crowded(groups, 3)) == [True, False, False]
    assert list(Gate().crowded(groups, 3)) == [True, True, False]
    labels = np.array(["a", "b", None], object)[groups]
    assert list(gate.shared(labels)) == list(groups == 0)
    assert not gate[15:].admits(groups[15:] == 1)


@pytest.mark.parametrize("count", [*range(16), 21, 101, 1001])
@pytest.mark.parametrize("rows_each", [1, 6])
def test_no_quantile_is_one_persons_value(count, rows_each):
    values = np.repeat(amounts(count), rows_each)
    gate = Gate(None if rows_each == 1 else np.repeat(np.arange(count), rows_each))
    found = gate.quantiles(values, [0, *QUARTILES, 1])
    assert not np.isclose(found[:, None], values, rtol=0, atol=0.005).any()
    assert np.isnan(found[[0, -1]]).all()
    if rows_each == 1:
        assert list(np.isfinite(found[1:4])) == [count >= 13, count >= 7, count >= 13]
    if count < 5:
        assert np.isnan(found).all()


def test_a_quantile_is_within_two_ranks_and_exact_where_it_is_shared():
    values = np.append(amounts(1001), np.nan)
    ranks = np.sort(values).searchsorted(Gate().quantiles(values, QUARTILES))
    np.testing.assert_allclose(ranks, [250, 500, 750], atol=2)
    counts = np.random.default_rng(0).poisson(3, 200).astype(float)
    np.testing.assert_array_equal(
        Gate().quantiles(counts, QUARTILES), np.quantile(counts, QUARTILES)
    )


@pytest.mark.parametrize(
    ("values", "passes"),
    [
        (amounts(5), True),
        ([*amounts(4), np.nan], False),
        ([0] * 60 + [48213.77], False),
        ([100] * 60 + [137.5, 12.25, 99.5], False),
        ([0] * 60 + [*amounts(5)], True),
        ([*amounts(20), 1e8], False),
        ([0] * 60 + [1], True),
        ([0] * 60, True),
    ],
)
def test_a_sum_passes_only_if_it_gives_no_value_away(values, passes):
    others = [0.0, 1.0] * 10
    groups = np.repeat([0, 1], [len(values), len(others)])
    assert list(Gate().summable(np.array([*values, *others]), groups, 2)) == [passes, True]


def test_many_rows_of_a_few_people_make_no_sum():
    assert not Gate(np.arange(40) % 4).summable(amounts(40), np.zeros(40, int), 1)[0]


def test_a_border_parts_the_rows_alike_and_quotes_only_what_is_shared():
    values = np.sort(amounts(40))
    for rank, cut in enumerate(values):
        border = Gate().border(values, cut)
        assert values[rank] < border < values[rank + 1] if 4 <= rank < 35 else np.isnan(border)
    assert Gate().border(np.repeat([1.0, 2.0], 5), 1.5) == 1


@pytest.mark.parametrize(
    ("low", "high", "number"),
    [(0.27, 0.34, 0.3), (-3, 8, 0), (1234, 1261, 1250), (7.25, 7.25, 7.25)],
)
def test_the_roundest_number(low, high, number):
    assert roundest(low, high) == number


def test_people_count_by_their_weight():
    groups, weights = np.repeat([0, 1, 2], 100), np.ones(300)
    weights[0], weights[104:200] = 1000, 0
    gate = Gate(weights=weights)
    assert list(gate.crowded(groups, 3)) == [False, False, True]
    assert list(gate.summable(amounts(300), groups, 3)) == [False, False, True]
    assert np.isnan(gate[:100].quantiles(amounts(100), QUARTILES)).all()


def test_no_weighted_quantile_falls_on_a_heavy_person():
    values, weights = np.sort(amounts(101)), np.ones(101)
    equal = Gate(weights=3 * weights).quantiles(values, QUARTILES)
    np.testing.assert_allclose(equal, Gate().quantiles(values, QUARTILES))
    weights[45] = 40
    assert list(np.isnan(Gate(weights=weights).quantiles(values, QUARTILES))) == [0, 1, 0]


def test_a_cap_cuts_only_the_weights_that_are_too_heavy():
    weights = np.append([1000, 300], np.random.default_rng(0).uniform(1, 2, 600))
    capped = Gate(weights=weights).capped(5).weights
    np.testing.assert_allclose(capped[:2] / capped.sum(), 1 / 25)
    np.testing.assert_array_equal(capped[2:], weights[2:])
