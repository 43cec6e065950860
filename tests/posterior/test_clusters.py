"""Clusters are described by their values as observed."""

import numpy as np
import pandas as pd
import pytest

from tests.fits import ROOT, customers, short_fit


def test_a_log_normal_column_has_one_variance_under_every_seed():
    logs = np.random.default_rng(0).normal(0, 1.5, 2000)
    plug_in = np.expm1(logs.var()) * np.exp(2 * logs.mean() + logs.var())
    frame = pd.DataFrame({"spend": 100 * np.exp(logs)})
    rows = [short_fit(frame, draws=200, seed=seed).clusters().iloc[0] for seed in range(3)]
    variance, lower, upper = (
        np.array([row[f"covariance[spend,spend]{end}"] for row in rows]) / 100**2
        for end in ("", "_lower", "_upper")
    )
    assert ((lower < plug_in) & (plug_in < upper)).all()
    assert np.ptp(variance) < (upper - lower).min() / 4


def test_no_cluster_has_a_mean_below_its_columns_floor():
    frame = pd.read_csv(ROOT / "data/cdnow_1997.csv").head(600)
    fit = short_fit(frame, warmup=100)
    table = fit.clusters()
    assert table["mean[orders]_lower"].min() >= frame["orders"].min() == 1
    whole = table["weight"] @ table["mean[orders]"]
    assert whole == pytest.approx(frame["orders"].mean(), abs=3 * frame["orders"].sem())


def test_the_table_summarises_the_draws():
    frame = customers()
    fit = short_fit(frame, columns=["spend", "balance", "channel"])
    table, draws = fit.clusters(), fit.cluster_draws()
    assert draws.sizes["chain"] == 2
    means = draws.mean(["chain", "draw"])
    np.testing.assert_allclose(means["weight"], table["weight"])
    np.testing.assert_allclose(
        means["variance"].sel(column="spend"), table["covariance[spend,spend]"]
    )
    crossed = draws["covariance"].sel(column="balance", other_column="spend")
    ends = crossed.quantile(0.025, ["chain", "draw"])
    np.testing.assert_allclose(ends, table["covariance[spend,balance]_lower"])
    commonest = frame["channel"].groupby(fit.partition()).agg(lambda x: x.mode()[0])
    assert means["share"].idxmax("level").to_numpy().tolist() == list("channel=" + commonest)
