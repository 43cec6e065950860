"""The workbook, a short form and numbers side by side, from the command line."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import gibbsmix as gm
from tests.fits import customers
from tests.warehouses import TABLE, run_query


def test_a_run_writes_a_form_that_score_and_sql_take(run):
    line = "fit customers.csv SHORT --columns spend,balance,channel --outcome orders --out o"
    facts = json.loads(run(f"{line} --short-form 1 --compare-segments --json").out)
    form, numbers = gm.load("o/short_form.nc"), pd.read_csv("o/numbers.csv", index_col=0)
    assert facts["short_form"] == {"columns": form.columns, "agreement": form.agreement}
    assert list(numbers) == ["explained", "replicability", "smallest", "outcome"]
    assert "<th>Replicability</th>" in Path("o/report.html").read_text("utf-8")
    assert "Outcome" in pd.read_excel("o/segments.xlsx", None, engine="calamine")

    new = customers()[["customer_id", *form.columns]]
    new.to_csv("new.csv", index=False)
    run("score o/short_form.nc new.csv --out scores.csv")
    expected = list(form.predict(new)["segment"])
    assert list(pd.read_csv("scores.csv")["segment"]) == expected
    query = run(f"sql o/short_form.nc --table '{TABLE}'").out
    assert list(run_query(query, new, "duckdb")["segment"]) == expected
    assert "is a short form" in run("fit customers.csv --like o/short_form.nc", 1).err


def test_the_level_is_passed_on_and_checked(run, refused):
    rng = np.random.default_rng(0)
    style, need = rng.normal(size=(2, 200, 1))
    answers = 3 + style + 0.5 * need * [1, 1, 1, -1, -1, -1] + rng.normal(0, 0.5, (200, 6))
    pd.DataFrame(answers.round().clip(1, 5)).add_prefix("q").to_csv("s.csv", index=False)
    line = "fit s.csv SHORT --segments 2 --level"
    assert "to most" in run(f"{line} full").out
    assert "to most" not in run(f"{line} none").out
    assert "'one', 'full' or 'none'" in refused(f"{line} half")


def test_a_form_that_is_too_long_costs_no_draws(run, refused):
    assert "whole number" in refused("fit customers.csv --short-form 0")
    assert "The draws are kept" in run("fit customers.csv SHORT --short-form 9 --out o", 1).err
