"""The query from order lines is the roll-up itself, in every warehouse."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
import sqlglot

import gibbsmix as gm
from gibbsmix.tables.orders.query import outputs, roll_up_steps
from gibbsmix.tables.orders.recipe import Recipe
from gibbsmix.tables.orders.warehouse import DIALECTS, Warehouse
from tests.fits import ROOT, short_fit
from tests.tables.orders.shops import german_invoices, plain, shop
from tests.warehouses import ENGINES, FAILURES, TABLE, run_query

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.DriftWarning")
AS_OF = "2024-12-01"


def knotty(s):
    """Guests, Unix times, currencies, an order's total and refund, and a status on first lines."""
    export = plain(
        s,
        customer_id=s["customer"].mask(s["order"] % 4 == 0, 0),
        date=(s["moment"] - pd.Timestamp(0)) // pd.Timedelta(seconds=1),
        email=s["email"].mask(s["order"] % 2 == 0, s["email"].str.upper()),
        total=s["total"],
        refunded_amount=(s["order"] % 7 == 0) * 2.5,
        quantity=s["quantity"],
        price=s["price"],
        status=s["fate"].where(s["first"]),
        is_test=s["order"] % 23 == 0,
        currency=np.where(s["order"] % 3, "USD", "EUR"),
        store=s["order"] % 5,
        department=s["department"],
        country=np.array(["UK", "España"])[s["customer"] % 2],
    )
    options = {"rates": {"EUR": 1.08}, "keep": {"store": [0, 1, 2, 3]}, "basket": "department"}
    return export.drop(columns="amount"), options


def invoices(s):
    export = pd.DataFrame(german_invoices(s)[0])
    return export.assign(Belegdatum=pd.to_datetime(export["Belegdatum"], dayfirst=True)), {}


def names_alone(s):
    names = np.array(["Firm ", " Firm\u00a0", "Guest"])[s["order"] % 3]
    names = (names + s["customer"].astype(str)).mask(s["order"] % 3 == 2, "Guest")
    days = s["moment"].dt.strftime("%Y%m%d").astype(int)
    return plain(s, customer_id=names, date=days).drop(columns=["order_id", "product"]), {}


def roll_up_there(recipe, export, dialect):
    steps = roll_up_steps(recipe, Warehouse(dialect), TABLE, pd.Timestamp(AS_OF))
    listed = ", ".join(f"{name} AS ({step})" for name, step in steps.items())
    return run_query(f"WITH {listed} SELECT * FROM gm_customers", export, dialect)


@pytest.fixture(scope="module", params=[knotty, invoices, names_alone])
def rolled(request):
    export, options = request.param(shop())
    return export, gm.customers(export, as_of=AS_OF, **options)


@pytest.fixture(scope="module")
def segments():
    export, options = knotty(shop(people=200))
    table = gm.customers(export, **options)
    columns = ["recency_days", "orders", "spend", "country", "department: Wine"]
    return short_fit(table, columns=columns).segments(3).rename({1: "Bob's"})


@pytest.mark.parametrize("dialect", ENGINES)
def test_the_warehouse_makes_the_same_table(rolled, dialect):
    export, table = rolled
    recipe = Recipe.from_json(table.attrs["recipe"])
    found = roll_up_there(recipe, export, dialect)
    found = found.set_index(found["customer"].astype(str).rename(table.index.name))
    found = found.rename(columns={alias: name for name, alias in outputs(recipe).items()})
    compared = table.drop(columns="email", errors="ignore").sort_index()
    pd.testing.assert_frame_equal(found[compared.columns].sort_index(), compared, check_dtype=False)


@pytest.mark.parametrize("dialect", ENGINES)
def test_next_months_lines_get_the_segments_that_scoring_gives(segments, dialect):
    export, _ = knotty(shop(seed=1, people=200))
    export["department"] = export["department"].replace("Tools", "Never seen")
    expected = segments.predict(gm.customers(export, as_of=AS_OF, like=segments))["segment"]
    query = segments.to_sql(TABLE, dialect, orders=True, as_of=AS_OF, rename={"total": "sum"})
    found = run_query(query, export.rename(columns={"total": "sum"}), dialect)
    assert list(found.columns) == ["customer_id", "segment", "segment_name"]
    found = found.set_index(found["customer_id"].astype(str))
    assert set(found.index) == set(expected.index)
    assert (found["segment"][expected.index] == expected).mean() >= 0.96
    assert found["segment"].map(segments.names).tolist() == found["segment_name"].tolist()


@pytest.mark.parametrize("dialect", ENGINES)
def test_an_unseen_status_or_currency_stops_the_query(segments, dialect):
    query = segments.to_sql(TABLE, dialect, orders=True, as_of=AS_OF)
    for name in ("status", "currency"):
        with pytest.raises(FAILURES, match=f"has not seen this {name}: XXX"):
            run_query(query, knotty(shop())[0].assign(**{name: "XXX"}), dialect)


@pytest.mark.parametrize("dialect", ENGINES)
def test_without_a_date_the_query_takes_today(segments, dialect):
    export, _ = knotty(shop())
    today = pd.Timestamp(date.today()).timestamp()
    export["date"] = np.where(export["order_id"] % 2, today - 2 * 86400, today + 3 * 86400).astype(
        int
    )
    found = run_query(segments.to_sql(TABLE, dialect, orders=True), export, dialect)
    assert len(found) == len(gm.customers(export, as_of=date.today(), like=segments))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_saved_model_gives_one_statement_in_each_dialect(segments, dialect, tmp_path):
    segments.save(tmp_path / "model.nc")
    query = gm.load(tmp_path / "model.nc").to_sql("crm.lines", dialect, orders=True)
    assert query == segments.to_sql("crm.lines", dialect, orders=True)
    (tree,) = sqlglot.parse(query, dialect)
    assert [name.lower() for name in tree.named_selects] == [
        "customer_id",
        "segment",
        "segment_name",
    ]
    assert "@example.com" not in query


def test_a_model_without_a_recipe_or_with_other_columns_is_refused(segments):
    with pytest.raises(gm.InputError, match="does not know how its customers were made"):
        gm.load(ROOT / "tests/fixtures/segments_format_2.nc").to_sql("t", orders=True)
    recipe = replace(Recipe.from_json(segments.encoding.recipe), traits=())
    other = replace(segments, encoding=replace(segments.encoding, recipe=recipe.to_json()))
    with pytest.raises(gm.InputError, match="'country', which no roll-up gives"):
        other.to_sql("t", orders=True)


@pytest.mark.parametrize("dialect", ENGINES)
def test_a_line_that_leans_on_the_one_above_stops_the_query(dialect):
    filled = plain(sold := shop())
    export = filled.assign(**filled[["order_id", "customer_id", "date"]].where(sold["first"]))
    recipe = Recipe.from_json(gm.customers(export).attrs["recipe"])
    assert roll_up_there(recipe, filled, dialect)["spend"].sum() == pytest.approx(
        sold["net"][sold["moment"] < AS_OF].sum()
    )
    with pytest.raises(FAILURES, match="no line above"):
        roll_up_there(recipe, export, dialect)
