"""`gibbsmix fit --scheduler` on a folder of Parquet files, and how long the command waits."""

import json
from pathlib import Path
from unittest import mock

import pandas as pd
from distributed import LocalCluster

import gibbsmix as gm
from gibbsmix.api import fit as fitting
from gibbsmix.api import large
from tests.fits import customers


def test_a_sample_is_fitted_and_every_row_is_assigned_and_counted(run, monkeypatch):
    monkeypatch.setattr(large, "SAMPLE_ROWS", 120)
    monkeypatch.setattr(large, "_PARTS_AT_ONCE", 2)
    table = customers(600)
    for folder, columns in (("named", table), ("plain", table.drop(columns="customer_id"))):
        Path(folder).mkdir()
        for number in range(5):
            columns[120 * number :][:120].to_parquet(f"{folder}/{number}.parquet", index=False)
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        remote = f"--scheduler {cluster.scheduler_address} SHORT"
        facts = json.loads(run(f"fit named --out o --json {remote}").out)
        out = run(f"fit plain --out p --like o {remote}").out
        assert cluster.scheduler.n_tasks > 20
    assert (facts["rows"], facts["sampled"]) == (600, 120)
    assert out.startswith("600 customers in")
    assert "a random sample of 120 of the 600 rows" in " ".join(out.split())
    assert list(pd.read_csv("p/assignments.csv")["row"]) == list(range(1, 601))
    model = gm.load("o")  # It checks the assignments against the sizes.
    pd.testing.assert_series_equal(
        model.assigned, model.predict(table)["segment"], check_index_type=False
    )


def test_the_command_waits_for_k_only_if_asked(run, monkeypatch):
    monkeypatch.setattr(fitting, "fit_table", spy := mock.Mock(side_effect=gm.InputError("enough")))
    for option in ("", "--wait-for-k"):
        run(f"fit customers.csv {option}", status=1)
        assert spy.call_args.args[3].wait_for_k == bool(option)
