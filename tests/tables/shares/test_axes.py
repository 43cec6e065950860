import json

import numpy as np
import pandas as pd
import pytest

from gibbsmix.core.errors import InputError
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.shares.mix import labels
from gibbsmix.tables.table import prepare
from tests import baskets

COUNTS, TYPES = baskets.counts(2000)
ASKED = {"n_*": "share"}


@pytest.fixture(scope="module")
def table():
    return prepare(COUNTS, columns=ASKED)


def test_every_part_is_used_and_the_rest_describes():
    data = baskets.shares(COUNTS).assign(spend=3.0 * COUNTS.sum(axis=1), age=20 + TYPES * 9.5)
    decisions = prepare(data).decisions
    assert list(decisions.index) == list(data)
    assert (
        list(decisions["used"]) == list(decisions["kind"] == "share") == [True] * 12 + [False] * 2
    )
    assert prepare(data, columns={"age": "model"}).decisions["used"]["age"]


def test_a_few_shares_do_not_take_over_a_wider_table():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(np.hstack([rng.dirichlet([2, 2, 2], 200), rng.normal(size=(200, 5))]))
    assert prepare(data).decisions["used"].all()


def test_four_types_take_three_axes_and_twelve_take_the_most(table):
    assert len(table.encoding.numeric) == 3
    rng, tastes = np.random.default_rng(0), (1 + 20 * np.eye(12)) / 32
    twelve = pd.DataFrame(rng.multinomial(40, tastes[np.arange(600) % 12]) / 40)
    assert len(prepare(twelve).encoding.numeric) == 8


def test_a_small_part_that_tells_two_kinds_apart_is_on_an_axis():
    rng, kinds = np.random.default_rng(0), np.arange(400) % 2
    small = (0.001 + 0.003 * kinds) * rng.lognormal(0, 0.1, 400)
    parts = np.column_stack([rng.dirichlet([3] * 4, 400) * (1 - small[:, None]), small])
    axes = prepare(pd.DataFrame(parts)).cells.centres()
    assert np.abs(np.corrcoef(axes.T, kinds)[-1, :-1]).max() > 0.9


@pytest.mark.parametrize("items", [(2, 8), (9, 25), (26, 10_000)])
def test_the_stated_error_is_the_scatter_within_a_type(table, items):
    """All shoppers of a type have one taste, so what parts them is chance alone."""
    rows = COUNTS.sum(axis=1).between(*items).to_numpy()
    values = pd.DataFrame(table.cells.lower[rows])
    z = (values - values.groupby(TYPES[rows]).transform("mean")) / table.cells.errors[rows]
    assert 0.8 < z.to_numpy().std() < 1.3


def test_a_mix_does_not_depend_on_the_unit_or_on_other_rows(table):
    cents = prepare(100 * COUNTS, columns=ASKED)
    np.testing.assert_allclose(cents.cells.centres(), table.cells.centres(), atol=1e-9)
    alone = table.encoding.encode(table.encoding.select(COUNTS.iloc[[7]])[0])
    np.testing.assert_array_equal(alone.lower, table.cells.lower[[7]])


def test_trips_are_the_size_where_they_tell_and_not_otherwise():
    shares, items = baskets.shares(COUNTS), COUNTS.sum(axis=1)
    sizes = [
        prepare(shares.assign(**more)).encoding.mixes[0].size
        for more in (
            {"trips": items, "spend": items * np.pi},
            {"trips": items[::-1].to_numpy()},
            {},
        )
    ]
    assert [size and size.column for size in sizes] == ["trips", None, None]


def test_a_refund_is_none_and_an_empty_basket_is_missing(table):
    rows = COUNTS.iloc[[0, 0, 0]].astype(float)
    rows.iloc[0, 0], rows.iloc[1, 0], rows.iloc[2] = 0, -3, np.nan
    cells = table.encoding.encode(table.encoding.select(rows)[0])
    np.testing.assert_array_equal(cells.lower[0], cells.lower[1])
    assert np.isinf(cells.lower[2]).all()


def test_a_part_that_few_have_is_not_saved():
    data = COUNTS.head(200).assign(n_rare=np.arange(200) == 3).astype(int)
    encoding = prepare(data, columns=ASKED).encoding
    (mix,) = encoding.mixes
    assert mix.usual[-1] == 0
    assert not any(axis.loadings[-1] for axis in mix.axes)
    assert Encoding.from_dict(json.loads(json.dumps(encoding.to_dict()))) == encoding


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (COUNTS.head(50).astype(object).replace(3, "three"), "not a number"),
        (COUNTS.head(50) * 0, "cannot be modelled"),
        (COUNTS.head(50) * 0 + 1, "cannot be modelled"),
    ],
)
def test_parts_that_make_no_mix_are_refused(data, message):
    with pytest.raises(InputError, match=message):
        prepare(data, columns=ASKED)


@pytest.mark.parametrize(
    ("parts", "called"),
    [
        (["spend_baby", "spend_pet_food"], ["baby", "pet food"]),
        (["baby_pct", "wine_pct"], ["baby", "wine"]),
        (["cat_a", "cat_b"], ["cat_a", "cat_b"]),
        (["sku: 85123A", "sku: (other)"], ["85123A", "(other)"]),
    ],
)
def test_parts_are_called_by_what_tells_them_apart(parts, called):
    assert labels(parts) == called
