"""Order lines give the customers that pandas gives, whatever the file and whatever came later."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.tables.orders import lines as blocks
from gibbsmix.tables.orders.roles import are_order_lines
from gibbsmix.tables.table import prepare
from tests.fits import ROOT, order_lines

AS_OF = pd.Timestamp("2024-09-01")


def by_pandas(lines, as_of):
    past = lines[(lines["InvoiceDate"] < as_of) & lines["CustomerID"].notna()]
    past = past.assign(amount=past["Quantity"] * past["UnitPrice"])
    past = past.assign(CustomerID=past["CustomerID"].astype(int).astype(str))
    orders = past.groupby(["CustomerID", "InvoiceNo"]).agg({"amount": "sum", "InvoiceDate": "min"})
    days = (as_of - orders["InvoiceDate"][orders["amount"] > 0].dt.normalize()).dt.days
    table = days.groupby("CustomerID").agg(recency_days="min", tenure_days="max", orders="size")
    bought = past[past["amount"] > 0].groupby("CustomerID")
    table["spend"] = past.groupby("CustomerID")["amount"].sum()
    table["products"] = bought["StockCode"].nunique()
    table["returned_share"] = (1 - table["spend"] / bought["amount"].sum()).clip(upper=1)
    table["Country"] = past.groupby("CustomerID")["Country"].first()
    return table


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table.sort_index(), expected.sort_index(), check_dtype=False)


def test_the_table_equals_one_made_with_pandas():
    lines = order_lines()
    table = gm.customers(lines)
    next_day = lines["InvoiceDate"].max().normalize() + pd.Timedelta(days=1)
    assert_same(table, by_pandas(lines, next_day))
    assert table["returned_share"].any()
    notes, known = " ".join(table.attrs["notes"]), lines.dropna(subset="CustomerID")
    assert "'Quantity' × 'UnitPrice'" in notes
    assert f"Left out: {len(lines) - len(known)} lines with no customer" in notes
    assert f"Kept: {known.duplicated().sum()} lines identical" in notes


def test_lines_from_as_of_on_change_nothing_but_the_outcome():
    lines = order_lines()
    later = lines["InvoiceDate"] >= AS_OF
    changed = lines.copy()
    changed.loc[later, ["Quantity", "Country", "StockCode"]] = [-7, "Elsewhere", "new"]
    tables = [gm.customers(each, as_of=AS_OF) for each in (lines, changed, lines[~later])]
    for table in tables:
        pd.testing.assert_frame_equal(table, tables[0], check_exact=True)
        assert table.attrs["recipe"] == tables[0].attrs["recipe"]
    assert_same(tables[0], by_pandas(lines, AS_OF))


def test_a_holdout_moves_the_default_back_and_sums_the_spend_in_it():
    lines = order_lines()
    table, outcome = gm.customers(lines, holdout="90d")
    as_of = lines["InvoiceDate"].max().normalize() - pd.Timedelta(days=89)
    assert_same(table, by_pandas(lines, as_of))
    total = gm.customers(lines)["spend"][table.index]
    np.testing.assert_allclose(outcome, total - table["spend"], atol=1e-9)
    assert outcome.index.equals(table.index)
    assert 0 < (outcome == 0).mean() < 1


def test_a_share_returned_that_is_mostly_zero_only_describes_unless_asked():
    table = gm.customers(order_lines())
    assert table["returned_share"].median() == 0
    assert "returned_share" not in prepare(table).encoding.numeric
    assert "returned_share" in prepare(table).frame
    assert "returned_share" in prepare(table, columns={"returned_share": "model"}).encoding.numeric


def test_a_holdout_past_the_last_line_is_refused_unless_by_a_usual_lull():
    with pytest.raises(gm.InputError, match="end on 2024-12-30, so they do not cover"):
        gm.customers(order_lines(), as_of="2024-12-01", holdout="3m")
    assert gm.customers(order_lines(), as_of="2024-10-01", holdout="3m")[1].any()


def test_a_european_file_a_folder_and_small_blocks_give_the_same_table(tmp_path, monkeypatch):
    lines = order_lines()
    expected = gm.customers(lines)
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 37)  # The first has no day past the twelfth.
    lines.to_csv(
        tmp_path / "a.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"
    )
    assert_same(gm.customers(tmp_path / "a.csv"), expected)
    monkeypatch.undo()
    folder = tmp_path / "parts"
    (folder / "2024").mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    lines[::2].to_parquet(folder / "2024" / "one.parquet", index=False)
    lines[1::2].iloc[:, ::-1].to_csv(folder / "two.csv.gz", index=False)
    assert_same(gm.customers(folder), expected)


def test_a_return_that_cancels_an_order_exactly_leaves_no_order():
    lines = pd.DataFrame(
        {
            "customer": ["007", "007", "007", "8", "8"],
            "order_id": [1, 1, 1, 2, 3],
            "date": "2024-01-31T23:30:00-08:00",
            "amount": [0.1, 0.2, -0.3, 5, 6],
        }
    )
    table = gm.customers(lines, as_of="2024-02-01")
    assert table.to_dict("index") == {
        "8": {"recency_days": 1, "tenure_days": 1, "orders": 2, "spend": 11}
    }
    assert "1 customer with no order" in table.attrs["notes"][-1]
    assert gm.customers(lines.drop(columns="order_id").assign(sku="a"))["orders"].tolist() == [1]


def test_the_cdnow_purchases_give_the_table_that_is_shipped():
    table = gm.customers(ROOT / "data/cdnow_orders.csv", as_of="1998-01-01")
    shipped = gm.read(ROOT / "data/cdnow_1997.csv").set_index("customer_id").query("spend > 0")
    shipped["recency_days"] += 1  # It counts from 31 December.
    names = ["recency_days", "orders", "spend"]
    assert_same(table[names], shipped[names])


@pytest.mark.parametrize(
    "names",
    [
        ["order_id", "sku", "qty", "order_date", "unit_price", "customer_id", "country"],
        ["Invoice", "Item", "Units", "Timestamp", "Price", "Client No.", 'x"; --'],
        ["Transaction ID", "Product", "Quantity Ordered", "when", "Price Each", "user", "order by"],
    ],
)
def test_columns_are_found_under_other_names(names):
    lines = order_lines()
    table = gm.customers(lines.set_axis(names, axis=1))
    np.testing.assert_array_equal(table, gm.customers(lines))
    assert (table.index.name, table.columns[-1]) == (names[5], names[6])


def test_doubt_about_a_column_names_the_candidates():
    lines = order_lines()
    lines["client_id"] = lines["CustomerID"] // 3
    with pytest.raises(gm.InputError, match=r"any of .*'CustomerID', 'client_id'.*id="):
        gm.customers(lines)
    stated = gm.customers(lines, id="CustomerID", amount=("Quantity", "UnitPrice"))
    assert_same(stated.drop(columns="client_id"), gm.customers(order_lines()))


def test_a_total_on_every_line_of_an_order_is_not_added_up():
    lines = order_lines()
    totals = (lines["Quantity"] * lines["UnitPrice"]).groupby(lines["InvoiceNo"]).transform("sum")
    lines["Total"] = totals
    assert_same(gm.customers(lines), gm.customers(order_lines()))
    for stated in (None, "Total"):
        assert_same(
            gm.customers(lines.drop(columns="UnitPrice"), amount=stated), gm.customers(lines)
        )


def test_dates_that_could_be_read_in_two_ways_are_refused():
    lines = pd.DataFrame({"customer": [1, 1], "date": ["01/02/2024", "03/04/2024"], "amount": 5})
    with pytest.raises(gm.InputError, match="day or the month first"):
        gm.customers(lines)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"as_of": "01/02/2024"}, "as_of must be a date"),
        ({"as_of": "1999-01-01"}, "no customer has an order"),
        ({"holdout": "-3d"}, "holdout must be a period"),
        ({"date": "Datum"}, "no column 'Datum'"),
    ],
)
def test_a_bad_argument_is_named(options, cause):
    with pytest.raises(gm.InputError, match=cause):
        gm.customers(order_lines(), **options)


def test_only_plain_order_lines_are_taken_for_them():
    lines = order_lines()
    assert are_order_lines(lines)
    assert are_order_lines(lines.drop(columns="InvoiceNo"))
    assert not are_order_lines(lines.drop_duplicates("CustomerID"))
    assert not are_order_lines(lines.drop(columns="InvoiceDate"))
    assert not are_order_lines(
        lines.drop(columns="UnitPrice").rename(columns={"InvoiceNo": "orders"})
    )


def test_purchases_are_order_lines_and_snapshots_of_accounts_are_not():
    assert are_order_lines(gm.read(ROOT / "data/cdnow_orders.csv"))
    assert not are_order_lines(gm.read(ROOT / "data/cdnow_1997.csv"))
    rng = np.random.default_rng(0)
    people = order_lines()[["InvoiceDate"]].assign(customer_id=lambda x: x.index, amount=1.5)
    assert not are_order_lines(people.assign(account_id=people.index % 300))
    assert not are_order_lines(people.assign(customer_id=people.index % 300, InvoiceDate="Lunch"))
    for frequency, share in (("ME", 1), ("ME", 0.6), ("D", 1)):
        days = pd.date_range("2024-01-01", periods=12, freq=frequency)
        rows = pd.MultiIndex.from_product([range(50), days], names=["account_id", "date"])
        rows = rows.to_frame(index=False).assign(amount=rng.gamma(2, 30, 600))
        assert not are_order_lines(rows.sample(frac=share, random_state=0))


@pytest.mark.parametrize("second", [slice(None), slice(900, None)])
def test_an_export_twice_in_a_folder_and_exports_that_overlap_are_refused(tmp_path, second):
    order_lines()[:1000].to_csv(tmp_path / "a.csv", index=False)
    order_lines()[second].to_parquet(tmp_path / "b.parquet")
    with pytest.raises(gm.InputError, match=r"b.parquet repeats \d+ lines of .*a.csv"):
        gm.customers(tmp_path)


def test_an_export_twice_in_one_table_is_refused():
    with pytest.raises(gm.InputError, match="is there twice"):
        gm.customers(pd.concat([order_lines()] * 2))
