"""From a file of order lines to a report, next month's migration and a query."""

import json
import re
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import gibbsmix as gm
from tests.fits import order_lines
from tests.tables.orders.shops import plain, shop


@pytest.fixture
def lines(run):
    order_lines().to_csv("lines.csv", index=False)
    return order_lines()


def test_customers_writes_the_table_and_keeps_the_outcome_out_of_it(run, refused, lines):
    assert "The customer is" in run("customers lines.csv --out c.csv --holdout 60d").out
    table, outcome = gm.customers(lines, holdout="60d")
    for name, expected in (("c.csv", table), ("c_outcome.csv", outcome.to_frame())):
        written = gm.read(name).set_index("CustomerID")
        pd.testing.assert_frame_equal(written, expected, check_dtype=False)
    assert "already exists" in refused("customers lines.csv --out c.csv")
    assert run("customers lines.csv").out.startswith("CustomerID,recency_days,")
    lines.assign(client_id=lines["CustomerID"] // 3).to_csv("two.csv", index=False)
    assert "'CustomerID', 'client_id'. Name it with --id" in refused("customers two.csv")


def test_fit_and_score_roll_lines_up_and_say_so(run, lines):
    ended = run("fit lines.csv --out a --holdout 60d --by Country --segments 3 --json SHORT")
    facts, (table, outcome) = json.loads(ended.out), gm.customers(lines, holdout="60d")
    assert ended.err.startswith("Rolled up")
    assert facts["rows"] == len(table)
    total = sum(row["mean"] * row["customers"] for row in facts["outcome"])
    assert total == pytest.approx(outcome.sum())
    page = Path("a/report.html").read_text()
    assert all(text in page for text in ('id="rules"', "Segments by Country", "France"))
    assert set(pd.read_csv("a/rules.csv")["segment"]) == {1, 2, 3}
    assert run("score a lines.csv --out scored.csv").err.startswith("Rolled up")
    assert gm.read("scored.csv")["CustomerID"].tolist() == gm.customers(lines).index.tolist()


def test_an_id_keeps_the_lines_as_they_are(run, lines):
    facts = json.loads(run("fit lines.csv --id CustomerID --out a --json SHORT").out)
    assert facts["rows"] == len(lines)
    assert run("score a/model.nc lines.csv").out.count("\n") == len(lines) + 1


def test_the_printed_query_runs(run, refused, lines):
    run("fit lines.csv --out a --segments 3 SHORT")
    database = duckdb.connect().register("buyers", gm.customers(lines).reset_index())
    scored = database.sql(run("sql a/model.nc --table buyers").out).df()
    assert (scored["segment"] == pd.read_csv("a/assignments.csv")["segment"]).mean() >= 0.95
    query = run("sql a --orders lines --as-of 2025-01-01").out
    scored = database.register("lines", lines).sql(query).df().set_index("CustomerID").sort_index()
    assert (scored["segment"].array == pd.read_csv("a/assignments.csv")["segment"]).mean() >= 0.95
    assert "dialect must be" in refused("sql a --table t --dialect oracle")


def test_a_column_that_is_not_there_costs_no_run(refused):
    assert "no column 'store'" in refused("fit customers.csv --by store")


def test_next_months_lines_are_read_by_the_saved_recipe(run, refused):
    for seed, name in enumerate(("june", "july")):
        sold = shop(seed, people=150)
        state = sold["fate"].map({"paid": "A", "cancelled": "B", "refunded": "C"})
        money = {
            "takings": sold["gross"],
            "currency": (sold["order"] % 2).map({0: "USD", 1: "EUR"}),
        }
        plain(sold, status=state, **money).to_csv(f"{name}.csv", index=False)
    assert "--keep status=A" in refused("fit june.csv")
    options = "--amount takings --keep status=A,C --rates EUR=2"
    spend = (sold["gross"] * (1 + sold["order"] % 2))[state != "B"].sum()
    printed = run(f"fit june.csv {options} --out june --segments 3 SHORT").err
    assert f"{spend:,.2f}" in run("score june july.csv").err
    assert f"{spend:,.2f}" in run("fit july.csv --like june SHORT").err
    totals = re.findall(r"[\d,]+\.\d\d\b", printed)
    assert len(totals) == 3
    assert all(total in Path("june/report.html").read_text() for total in totals)
