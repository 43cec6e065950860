"""`gibbsmix fit` and `gibbsmix compare`."""

import json
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.api import fit as fitting
from gibbsmix.cli import outputs
from tests.fits import assert_same_draws, customers, interrupt_when, short_fit
from tests.report.tables import AWKWARD, awkward_table

FILES = {
    "assignments.csv",
    "profiles.csv",
    "rules.csv",
    "k_posterior.csv",
    "fit.nc",
    "model.nc",
    "report.html",
    "segments.xlsx",
    ".gibbsmix.json",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_fit_writes_what_python_gives(run):
    _, out, err = run(
        "fit customers.csv --out o SHORT --prior py(0.25,1) --covariance diagonal --width 0.3 "
        "--thin 2 --columns spend,orders=count --name 2=Regulars"
    )
    base = gm.Gaussian(covariance="diagonal", width=0.3)
    columns = {"orders": "count", "balance": "describe", "channel": "describe"}
    fit = short_fit("customers.csv", gm.PitmanYor(0.25, 1), base, thin=2, columns=columns)
    assert set(contents("o")) == FILES
    assert_same_draws(gm.load("o/fit.nc"), fit)
    assignments = pd.read_csv("o/assignments.csv", dtype={"customer_id": str}, index_col=0)
    assert list(assignments) == ["segment", "probability"]
    pd.testing.assert_series_equal(assignments["segment"], fit.segments().labels)
    assert gm.load("o/model.nc").names[2] == "Regulars"
    assert "Regulars" in out
    assert "--columns channel=" in " ".join(out.split())
    assert not err
    assert "Not converged" in out
    assert "fit.extend" not in out + err


def test_json_is_strict_and_alone_on_stdout(run):
    out = run("fit customers.csv --draws 2 --warmup 40 --seed 1 --json").out
    facts = json.loads(out, parse_constant=pytest.fail)
    assert sum(row["customers"] for row in facts["profiles"]) == facts["rows"] == 90
    assert facts["converged"] is facts["k"]["determined"] is False
    assert facts["k"]["mcse"] is facts["k"]["interval"] is None
    assert facts["diagnostics"][0]["r_hat"] is None


@pytest.mark.parametrize("command", ["fit", "compare"])
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out customers.csv", "is a file"),
        ("--out customers.csv/o", "customers.csv"),
        ("--checkpoint customers.csv", "never overwritten"),
        ("--out o --checkpoint o/fit.nc", "never overwritten"),
        ("--like customers.csv", "not a gibbsmix file"),
        ("--outcome nothing", "neither a column"),
        ("--outcome channel", "not a number"),
        ("--outcome customers.csv", "one other column"),
        ("--outcome spend --columns spend,orders", "is the outcome"),
        ("--columns spent", "did you mean 'spend'"),
        ("--segments 0", "--segments"),
        ("--segments some", "natural"),
        ("--weights spend", "weights are missing"),
        ("--weights nothing", "neither a column"),
        ("--name Regulars", "--name"),
        ("--prior py(2,1)", "discount"),
        ("--raw", "modelled without --raw"),
    ],
)
def test_bad_options_are_refused_before_sampling(refused, command, options, cause):
    assert cause in refused(f"{command} customers.csv {options}")


def test_results_are_replaced_only_when_told_and_inputs_never(run, refused):
    run("fit customers.csv --out o SHORT --outcome balance")
    Path("link.nc").symlink_to("o/model.nc")
    before = contents("o")
    assert "--force" in refused("fit customers.csv --out o")
    for given in ("o/profiles.csv", "o/fit.nc", "customers.csv --like link.nc"):
        assert "never overwritten" in refused(f"fit {given} --out o --force")
    assert contents("o") == before
    run("fit customers.csv --out o SHORT --force")
    assert set(contents("o")) == FILES


def test_an_outcome_is_averaged_and_never_fitted_on(run):
    table = customers().assign(renewed=np.tile(["yes", "no", "no"], 30))
    table.to_csv("customers.csv", index=False)
    table[["customer_id", "balance"]][::-1].to_csv("later.csv", index=False)
    run("fit customers.csv --out column SHORT --outcome balance")
    run("fit column/fit.nc --out file --outcome later.csv")
    assert "balance" not in gm.load("column/model.nc").encoding.numeric
    labels = pd.read_csv("column/assignments.csv")["segment"]
    for folder in ("column", "file"):
        means = pd.read_csv(f"{folder}/outcome.csv")["mean"]
        np.testing.assert_allclose(means, table["balance"].groupby(labels).mean())
    facts = json.loads(run("fit customers.csv SHORT --outcome renewed --json").out)
    assert sorted(row["mean"] for row in facts["outcome"]) == [0, 0, 1]
    assert "100.0%" in run("fit customers.csv SHORT --outcome renewed").out


def test_like_keeps_names_and_gives_the_migration(run, refused):
    run("fit customers.csv --out may SHORT --name 3=Gold")
    run("fit customers.csv --out june SHORT --seed 2 --like may/model.nc")
    assert gm.load("june/model.nc").names[3] == "Gold"
    moves = pd.read_csv("june/migration.csv", index_col=0).to_numpy()
    assert np.trace(moves) == moves.sum() == 90
    assert "--like" in refused("fit customers.csv --like may/model.nc --columns spend=ignore")


def test_an_interrupt_keeps_the_draws_and_they_can_be_extended(run, refused):
    with interrupt_when(lambda run: all(chain.draws for chain in run.chains)):
        err = run("fit customers.csv --out o SHORT --draws 200000", status=130).err
    assert "--extend" in err
    assert "interrupted" in Path("o/report.html").read_text("utf-8")
    facts = json.loads(run("fit o/fit.nc --extend 10 --json").out)
    assert facts["complete"]
    assert facts["draws"] == gm.load("o/fit.nc").k.shape[1] + 10
    assert "already fitted" in refused("fit o/fit.nc --seed 3")


def test_compare_reports_each_prior(run):
    out = run("compare customers.csv --out o SHORT --prior dp(1) --prior py(0.25,1)").out
    assert "2 priors on 90 rows" in out
    assert list(pd.read_csv("o/comparison.csv")["prior"]) == ["dp(1)", "py(0.25,1)"]
    assert "Survives every prior" in Path("o/report.html").read_text("utf-8")


def test_reading_options_reach_the_reader_and_rows_stand_in_for_ids(run):
    text = (
        customers()[["spend", "balance"]].add_suffix(" é").to_csv(sep="|", decimal=",", index=False)
    )
    Path("odd.txt").write_text(f"1|2\n{text}", "cp1252")
    run("fit odd.txt --out o SHORT --sep | --decimal , --encoding cp1252 --skiprows 1")
    assert gm.load("o/model.nc").encoding.numeric == ["spend é", "balance é"]
    assert list(pd.read_csv("o/assignments.csv")["row"]) == list(range(1, 91))


def test_awkward_text_stays_text_and_never_becomes_a_formula(run):
    awkward_table().to_csv("awkward.csv", index=False)
    columns = "--columns '=1+1,$x^$,<script>,[red]=category'"
    out = run(f"fit awkward.csv --out o SHORT {columns} --name '1==1+1' --name '2=\x1b[2J'").out
    run("score o/model.nc awkward.csv --out o/scores.csv")
    assert all(text in out for text in AWKWARD)
    assert "\x1b" not in out
    for name in ("assignments", "profiles", "scores"):
        cells = pd.read_csv(f"o/{name}.csv", header=None, dtype=str).stack().dropna()
        assert not cells.str.startswith("=").any()
        assert cells.str.startswith("'=1+1").any()


def test_a_run_that_fails_while_writing_changes_no_file(run, monkeypatch):
    run("fit customers.csv --out o SHORT")
    before = contents("o")
    monkeypatch.setattr(outputs, "write_table", mock.Mock(side_effect=KeyboardInterrupt))
    run("fit customers.csv --out o SHORT --seed 2 --force", status=130)
    assert contents("o") == before


def test_a_file_of_the_users_stays_though_it_has_a_results_name(run):
    Path("o").mkdir()
    Path("o/outcome.csv").write_text(mine := "customer_id,spend\n")
    run("fit customers.csv --out o SHORT --force")
    assert Path("o/outcome.csv").read_text() == mine


def test_of_two_runs_into_one_folder_the_second_is_refused(run, monkeypatch):
    def fit_while_another_starts(*arguments, **options):
        monkeypatch.setattr(fitting, "fit", fit)
        assert "another run" in run("fit customers.csv --out o SHORT --seed 2", status=1).err
        return fit(*arguments, **options)

    fit = fitting.fit
    monkeypatch.setattr(fitting, "fit", fit_while_another_starts)
    run("fit customers.csv --out o SHORT")
    assert gm.load("o/fit.nc").seed == 1


def test_na_values_are_missing_and_a_flag_that_is_the_outcome_is_not_fitted(run):
    table = pd.read_csv("customers.csv")
    table["churn"] = (table.orders > 4) ^ (table.index % 10 == 0)
    table["balance"] = table.balance.astype(object).mask(table.index < 3, "refused")
    table.to_csv("gaps.csv", index=False)
    run("fit gaps.csv --out o SHORT --na-values refused,-5 --outcome churn")
    columns = gm.load("o/fit.nc").columns
    assert "3 missing" in columns.reason["balance"]
    assert not columns.used["churn"]


def test_weights_set_the_shares_and_are_not_modelled(run):
    table = customers().assign(
        people=np.tile([100, 200, 700], 30) + np.random.default_rng(0).integers(60, size=90)
    )
    table.to_csv("customers.csv", index=False)
    table[["customer_id", "people"]][::-1].to_csv("people.csv", index=False)
    out = run("fit customers.csv --out o SHORT --weights people --segments natural --noun geo").out
    assert "people" not in gm.load("o/model.nc").encoding.numeric
    labels = pd.read_csv("o/assignments.csv")["segment"]
    expected = table["people"].groupby(labels).sum() / table["people"].sum()
    for weights in ("people", "people.csv"):
        facts = json.loads(run(f"fit o/fit.nc --weights {weights} --segments natural --json").out)
        np.testing.assert_allclose([row["share"] for row in facts["profiles"]], expected)
    assert out.startswith("90 geos in 3 segments")
    for text in (out, Path("o/report.html").read_text("utf-8")):
        assert "customer" not in re.sub(r"customers\.csv|customer_id", "", text).lower()


def test_the_segments_come_before_k_and_a_renamed_tier_is_still_called_one(run):
    out = run("fit customers.csv --out o SHORT --segments 4 --name 4=Regulars").out
    page = Path("o/report.html").read_text("utf-8")
    for text in (out.lower(), page.partition("<body>")[2].lower()):
        places = [text.index(x) for x in ("replicability", "for the statistician", "k counts")]
        assert places == sorted(places)
        assert "cluster" not in text[: places[1]]
    assert "tier: Regulars" in out
    assert page.count("Regulars") == page.count('Regulars <span class="tag">tier') + page.count(
        "4=Regulars"
    )


def test_a_left_out_column_that_differs_is_pointed_out(run):
    out = run("fit customers.csv --out o SHORT --columns spend,balance").out
    assert "--columns channel=model" in " ".join(out.split())
    assert "--columns channel=model" in Path("o/report.html").read_text("utf-8")
    columns = gm.load("o/fit.nc").columns
    assert columns["differs"]["channel"] == pytest.approx(1)
    assert "differs strongly" in columns["reason"]["channel"]
    assert columns["differs"][["spend", "customer_id"]].isna().all()


def test_guide_cuts_the_segments_for_the_outcome_and_scores_without_it(run, refused):
    table = customers(300)
    table.assign(later=table["orders"] * 10.0 + table.index % 7).to_csv("with.csv", index=False)
    table.to_csv("without.csv", index=False)
    out = run("fit with.csv --out o SHORT --outcome later --guide --segments 4").out
    assert "highest predicted later" in out
    assert gm.load("o/model.nc").guide.explained > 0.8
    run("score o/model.nc without.csv --out scored.csv")
    scored, fitted = (pd.read_csv(name)["segment"] for name in ("scored.csv", "o/assignments.csv"))
    pd.testing.assert_series_equal(scored, fitted)
    assert "--guide needs an outcome" in refused("fit with.csv --guide")
