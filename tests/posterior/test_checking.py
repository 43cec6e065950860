import numpy as np
import pandas as pd

import gibbsmix as gm
from gibbsmix.posterior.checking import predictive_check
from tests.fits import customers, short_fit


def test_a_model_that_is_right_passes_with_counts_gaps_and_categories():
    fit = short_fit(customers(300), columns=["spend", "balance", "orders", "channel"], warmup=200)
    check = predictive_check(fit.posterior)
    assert len(check.columns) == 4
    assert not any(gap.stands_out for gap in [check.pair[2], *(x.gap for x in check.columns)])


def test_one_bell_with_no_correlation_is_caught_in_the_column_and_the_pair_that_it_misses(tmp_path):
    rng = np.random.default_rng(0)
    a, noise, split = rng.normal(size=(3, 400))
    frame = pd.DataFrame({"a": a, "b": a + noise, "split": split + rng.choice([-4, 4], 400)})
    fit = short_fit(frame, gm.FiniteMixture(1), gm.Gaussian(covariance="diagonal"))
    check = predictive_check(fit.posterior)
    assert [x.name for x in check.columns if x.gap.stands_out] == ["split"]
    assert check.pair[:2] == ("a", "b")
    assert check.pair[2].stands_out
    fit.report(tmp_path / "report.html")
    assert "than all of them in split." in (tmp_path / "report.html").read_text("utf-8")


def test_no_share_of_a_handful_of_rows_is_given():
    check = predictive_check(short_fit(np.random.default_rng(0).normal(size=40)).posterior)
    counts = 40 * check.columns[0].observed
    assert np.isnan(counts).any()
    assert not ((counts > 0) & (counts < 4.5)).any()
