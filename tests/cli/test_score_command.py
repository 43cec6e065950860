"""`gibbsmix score`, and the commands on a Dask cluster."""

import json
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

import gibbsmix as gm
from gibbsmix.cli import score_command
from tests.fits import assert_same_draws, customers, short_fit


@pytest.fixture(scope="module")
def fit():
    return short_fit(customers())


@pytest.fixture(autouse=True)
def _model(run, fit, monkeypatch):
    fit.segments().save("model.nc")
    monkeypatch.setattr(score_command, "CHUNK_ROWS", 7)


def test_streamed_scores_are_those_of_predict(run, fit):
    fit.save("fit.nc")
    facts = json.loads(run("score model.nc customers.csv --out s.csv --json").out)
    scores = pd.read_csv("s.csv", dtype={"customer_id": str}, index_col=0)
    expected = fit.segments().predict("customers.csv")
    pd.testing.assert_frame_equal(scores, expected, check_dtype=False, atol=1e-4)
    assert [row["customers"] for row in facts["segments"]] == [30, 30, 30]
    assert run("score fit.nc customers.csv").out == Path("s.csv").read_text()


def test_rows_are_counted_across_chunks_and_drift_is_a_warning(run):
    customers().drop(columns="customer_id").assign(balance=99.0).to_csv("new.csv", index=False)
    assert "warning: The new data has drifted" in run("score model.nc new.csv --out s.csv").err
    assert list(pd.read_csv("s.csv")["row"]) == list(range(1, 91))
    facts = json.loads(run("score model.nc new.csv --out t.csv --json").out)
    assert any("'balance' is" in change for change in facts["drift"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"balance": lambda table: 100 * table["balance"]}, "'balance' seems to be in other units"),
        ({"balance": None}, "'balance' is empty"),
    ],
)
def test_other_units_and_empty_columns_are_refused_before_writing(run, refused, change, cause):
    customers().assign(**change).to_csv("new.csv", index=False)
    for out in ("", "--out s.csv"):
        assert cause in refused(f"score model.nc new.csv {out}")
    assert not Path("s.csv").exists()
    _, out, err = run("score model.nc new.csv --allow-drift")
    assert (out.count("\n"), cause in err) == (91, True)


def test_a_file_cut_off_is_refused_and_one_with_no_last_line_end_is_not(run, refused):
    text = Path("customers.csv").read_text().rstrip()
    for end in (-2, -5, -9, -30):
        Path("new.csv").write_text(text[:end])
        assert "cut off" in refused("score model.nc new.csv --allow-drift")
    Path("new.csv").write_text(text)
    assert run("score model.nc new.csv") == run("score model.nc customers.csv")


def test_a_failure_leaves_earlier_scores_and_inputs_whole(run, refused):
    table = customers().astype({"balance": object})
    table.loc[80, "balance"] = "lots"
    table.to_csv("bad.csv", index=False)
    Path("s.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "row 81" in refused("score model.nc bad.csv --out s.csv --force")
    assert "--force" in refused("score model.nc customers.csv --out s.csv")
    for name in ("model.nc", "./customers.csv"):
        assert "never overwritten" in refused(f"score model.nc customers.csv --out {name} --force")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_cluster_does_the_work_and_gives_the_same_results(run):
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, **options) as cluster:
        remote, tasks = f"--scheduler {cluster.scheduler_address}", [0]
        for line in (
            "fit customers.csv --out o SHORT",
            "compare customers.csv SHORT --prior dp(1) --prior dp(2)",
            "score model.nc customers.csv --out s.csv",
        ):
            run(f"{line} {remote}")
            tasks.append(cluster.scheduler.n_tasks)
            assert tasks[-1] > tasks[-2]
        customers().drop(columns="customer_id").to_csv("new.csv", index=False)
        assert "no column 'customer_id'" in run(f"score model.nc new.csv {remote}").err
    assert_same_draws(gm.load("o/fit.nc"), short_fit("customers.csv"))
    assert run("score model.nc customers.csv").out == Path("s.csv").read_text()


def test_row_numbers_never_stand_in_for_ids_in_silence(run, refused):
    customers().rename(columns={"customer_id": "who"}).to_csv("new.csv", index=False)
    assert "no column 'customer_id'" in run("score model.nc new.csv").err
    _, out, err = run("score model.nc new.csv --id who")
    assert out == run("score model.nc customers.csv").out.replace("customer_id", "who")
    assert not err
    assert "did you mean 'who'" in refused("score model.nc new.csv --id whom")


def test_a_runs_fit_scores_by_the_segments_that_the_run_made(run):
    run("fit customers.csv --out o SHORT --segments 5")
    assert run("score o/fit.nc customers.csv") == run("score o/model.nc customers.csv")
