"""A table comes back from a file with its ids, its types and its cells."""

import numpy as np
import pandas as pd
import pytest

from gibbsmix.storage.tables import pack_table, unpack_table
from gibbsmix.tables.table import prepare
from tests.fits import customers

ROWS = 30
DAYS = pd.date_range("2020-01-01", periods=ROWS, freq="37D")


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5, 5 + ROWS, name=3),
        pd.Index([f"00{i // 2}" for i in range(ROWS)], name="who"),
        pd.Index([*range(ROWS - 1), np.nan]),
        pd.Index(range(ROWS), dtype=object),
        DAYS.tz_localize("Asia/Tokyo"),
        DAYS.to_period("D"),
        pd.CategoricalIndex(["a", "b"] * (ROWS // 2)),
        pd.interval_range(0, ROWS),
        pd.MultiIndex.from_arrays([DAYS, ["a"] * ROWS], names=["when", None]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_ids_types_and_cells_survive(index):
    frame = customers(ROWS).drop(columns="customer_id").assign(joined=DAYS, member=DAYS.day > 15)
    table = prepare(frame.set_axis(index), columns={"joined": "model", "channel": "model"})
    loaded = unpack_table(pack_table(table))
    assert loaded.ids.equals(table.ids)
    assert loaded.ids.names == table.ids.names
    assert loaded.encoding == table.encoding
    pd.testing.assert_frame_equal(loaded.frame, table.frame)
    np.testing.assert_equal(loaded.cells, table.cells)


def test_ids_of_mixed_types_come_back_as_text():
    frame = customers(ROWS).drop(columns="customer_id").set_axis(["a", *range(1, ROWS)])
    assert list(unpack_table(pack_table(prepare(frame))).ids[:2]) == ["a", "1"]


def test_a_reason_keeps_its_remedy_as_data():
    table = prepare("data/penguins.csv")
    remedy = unpack_table(pack_table(table)).reasons["year"].remedy
    assert remedy == table.reasons["year"].remedy
    assert remedy[-1].value == {"year": "category"}
