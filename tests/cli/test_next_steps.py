"""Every command that is printed runs as printed, and does what it was printed for."""

import html
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.api import subsamples
from gibbsmix.report import run_text
from gibbsmix.sampler.runs.stopping import Settings
from tests.fits import ROOT, customers


def commands(*texts):
    return sorted({line for text in texts for line in re.findall("`gibbsmix ([^`\n]*)`", text)})


def sooner(line):
    """The same command with a number of draws that a test can afford."""
    return re.sub(r"--(extend|draws) \d+", r"--\1 50", line)


@pytest.mark.parametrize(
    ("options", "way"),
    [
        ("--out 'my results' --segments 2 --name \"1=Ann's  best\"", "--extend"),
        ("--out .", "--extend"),
        ("--out=-o --outcome later.csv", "--extend"),
        ("--out o --outcome balance --checkpoint run.nc", "--draws"),
        ("--columns spend,orders --prior py(0.25,1) --thin 2", "--draws"),
    ],
)
def test_the_advice_to_run_longer_gives_the_same_results_from_more_draws(run, options, way):
    customers()[["customer_id", "orders"]].to_csv("later.csv", index=False)
    _, out, err = run(f"fit customers.csv SHORT {options}")
    (line,) = commands(out, err)
    assert way in line
    before = json.loads(run(f"fit customers.csv SHORT {options} --json --force").out)
    after = json.loads(run(f"{sooner(line)} --json").out)
    assert after["draws"] > before["draws"]
    for key in ("seed", "prior", "segments", "chains"):
        assert after[key] == before[key]
    assert [Path(x).name for x in after["files"]] == [Path(x).name for x in before["files"]]
    assert (after["profiles"][0]["name"] == "Ann's  best") == ("--name" in options)


def test_the_commands_in_a_report_and_after_a_saved_fit_run(run):
    customers()[:45].to_csv("few.csv", index=False)
    run("fit few.csv --out o SHORT --columns balance")
    page = Path("o/report.html").read_text("utf-8")
    compare, extend = commands(html.unescape(re.sub("</?code>", "`", page)))
    run(extend)
    assert gm.load("o-longer/fit.nc").k.shape[1] == 40 + int(re.search(r"extend (\d+)", extend)[1])
    (again,) = [x for x in commands(run("fit o/fit.nc --extend 5").out) if "extend" in x]
    run(sooner(again))
    run(compare)
    assert len(pd.read_csv("o/comparison.csv")) == 7


def test_draws_that_were_kept_can_be_taken_up(run):
    (line,) = commands(run("fit customers.csv --out o SHORT --segments 80", status=1).err)
    assert "segments" in run(line).out


def test_repeated_rows_are_blamed_and_not_the_chains(run):
    pd.concat([customers()] * 2).to_csv("twice.csv", index=False)
    _, out, err = run("fit twice.csv SHORT")
    assert not any(line.startswith("fit") for line in commands(out, err))
    for text in (out, err):
        assert "180 rows belong to 90 customers" in " ".join(text.split())
        assert "Keep one row for each" in " ".join(text.split())


def test_a_run_that_is_far_from_converging_is_promised_no_length(run):
    out = " ".join(run(f"fit {ROOT / 'data' / 'cdnow_1997.csv'} SHORT").out.split())
    assert "cannot tell how long K would take" in out
    assert not re.search("times as many|--extend|--draws 5", out)


@pytest.mark.parametrize("options", ["", "--out o"])
def test_the_advice_to_see_k_on_fewer_rows_runs(run, monkeypatch, options):
    monkeypatch.setattr(run_text, "_QUICK", 0)
    monkeypatch.setattr(subsamples, "_HOPEFUL", Settings(draws=10, warmup=0))
    monkeypatch.setattr(subsamples, "_FOR_A_MEAN", Settings(draws=10, warmup=0))
    (line,) = commands(run(f"fit customers.csv SHORT {options}").out)
    assert "fewer than 100 rows" in " ".join(run(line).out.split())
    facts = json.loads(run(f"{line} --json --out again").out)
    assert facts["growth"]["finding"] == "cannot tell"
    assert pd.read_csv("again/k_growth.csv")["rows"].tolist() == [22, 45, 90]
