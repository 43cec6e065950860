"""`--treatment`: the arms stay out of the model, and their effects lead the results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import gibbsmix as gm
from tests.fits import customers


def test_effects_take_the_place_of_lift(run, refused):
    table, rng = customers(300), np.random.default_rng(0)
    is_best, is_sent = table.index % 3 == 2, rng.random(300) < 0.5
    bought = rng.random(300) < np.where(is_best, 0.8 - 0.5 * is_sent, 0.2 + 0.1 * is_sent)
    table.assign(arm=np.where(is_sent, "<b>", "A"), bought=bought).to_csv("test.csv", index=False)
    line = "fit test.csv --outcome bought --treatment arm"
    assert "Name it with --control" in refused(line)
    assert "needs an outcome" in refused("fit test.csv --treatment arm")
    facts = json.loads(run(f"{line} --control A --out o --json SHORT").out)
    assert facts["campaign"]["differs"]
    assert not gm.load("o/fit.nc").columns["used"]["arm"]
    labels = pd.read_csv("o/assignments.csv")["segment"]
    means = pd.Series(bought).groupby([labels, is_sent]).mean().unstack()
    np.testing.assert_allclose(pd.read_csv("o/effects.csv")["effect"], means[True] - means[False])

    page = Path("o/report.html").read_text("utf-8").partition("<body>")[2]
    assert page.index('id="effects"') < page.index('id="segments"')
    assert "<h3>&lt;b&gt;" in page
    for text in (page, " ".join(run(f"{line} --control A SHORT").out.split())):
        assert "effect on bought differs between segments" in text
        assert "only if its arms were assigned at random" in text
        assert " lift " not in text
