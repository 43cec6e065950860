"""`--errors`, from a file to estimates and scores."""

import pandas as pd

from tests.fits import ROOT

GEOS = ROOT / "tests/tables/inputs/one_true_lift.csv"


def test_errors_give_estimates_and_a_model_that_scores(run, tmp_path):
    assert run(f"fit {GEOS} --errors lift=lift_se --segments 2 --out out SHORT").status == 0
    estimates = pd.read_csv(tmp_path / "out/estimates.csv", index_col="geo")
    assert estimates["lift mean"].std() < pd.read_csv(GEOS)["lift"].std() / 2
    assert not pd.read_csv(tmp_path / "out/profiles.csv")["name"].str.contains("lift se").any()
    assert run(f"score out/model.nc {GEOS} --out scores.csv").status == 0
    scores, assigned = (pd.read_csv(tmp_path / n) for n in ("scores.csv", "out/assignments.csv"))
    assert scores["segment"].equals(assigned["segment"])


def test_errors_need_two_columns(run):
    assert "--errors lift=lift_se" in run(f"fit {GEOS} --errors lift SHORT", 1).err
