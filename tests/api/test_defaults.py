"""The default model on tables as they come: it invents no groups, and loses none."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gibbsmix as gm
from benchmarks.workloads import six_gaussians
from gibbsmix.core.partitions import adjusted_rand
from tests.fits import short_fit

ROWS = 800


def correlated(rng, columns=3):
    return (rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, columns))) / np.sqrt(2)


POPULATIONS = {
    "gaussian": correlated,
    "beside a count": lambda rng: np.column_stack([rng.normal(size=ROWS), rng.poisson(2, ROWS)]),
    "log-normal": lambda rng: np.exp(3 + correlated(rng)).round(2),
    "rounded": lambda rng: np.round(2 * correlated(rng)) / 2,
    "ratings": lambda rng: np.round(3.3 + 1.1 * correlated(rng, 6)).clip(1, 5),
    "clipped": lambda rng: np.maximum(correlated(rng) + 0.3, 0),
    "wide": lambda rng: rng.normal(size=(200, 256)),
}


@pytest.mark.parametrize("name", POPULATIONS)
def test_one_population_is_one_cluster_and_one_segment(name):
    x = POPULATIONS[name](np.random.default_rng(11))
    fit = short_fit(x, draws=300 if name == "wide" else 2000, warmup=None)
    assert (np.bincount(fit.partition())[1:] < 0.02 * len(x)).all()
    assert "one population" in fit.segments().summary()


def found(x, **options):
    return short_fit(x, draws=500, warmup=None, **options).partition()


def unequal(seed):
    truth = np.repeat([0, 1, 2], [1380, 90, 30])
    noise = np.random.default_rng(seed).normal(size=(len(truth), 3))
    return np.array([[5, 5, 5], [11, 9, 5], [18, 5, 14]])[truth] + noise, truth


@pytest.mark.parametrize("case", ["plain", "positive", "unequal"])
def test_defaults_recover_a_mixture_as_well_as_raw(case):
    x, truth = unequal(12) if case == "unequal" else six_gaussians(1500, 4, seed=12)[:2]
    x = x - x.min(axis=0) + 0.1 if case == "positive" else x
    raw = adjusted_rand(found(x, raw=True), truth)
    assert raw > 0.8
    assert adjusted_rand(found(x), truth) > raw - 0.02


def test_a_fifth_of_cells_missing_costs_little_more_than_it_costs_the_true_model():
    rng = np.random.default_rng(13)
    means, truth = rng.normal(0, 2, (4, 5)), rng.integers(4, size=1500)
    x = np.where(rng.random((1500, 5)) < 0.2, np.nan, rng.normal(means[truth]))
    bayes = np.nansum(stats.norm.logpdf(x[:, None], means), axis=2).argmax(axis=1)
    assert adjusted_rand(found(x), truth) > adjusted_rand(bayes, truth) - 0.06


CHANGES = {
    "unit": lambda frame: frame.assign(body_mass_g=frame["body_mass_g"] / 453.6),
    "offset": lambda frame: frame.assign(bill_length_mm=frame["bill_length_mm"] + 1e9),
    "rows": lambda frame: frame.sample(frac=1, random_state=0),
    "columns": lambda frame: frame.iloc[:, ::-1],
    "float32": lambda frame: frame.astype(np.float32),
    "constant": lambda frame: frame.assign(one=1.0),
    "duplicate": lambda frame: frame.assign(again=frame["bill_depth_mm"]),
}


@pytest.fixture(scope="module")
def penguins():
    frame = pd.read_csv("data/penguins.csv").loc[:, "bill_length_mm":"body_mass_g"].dropna()
    return frame, short_fit(frame, draws=3000, warmup=None).partition()


@pytest.mark.parametrize("change", CHANGES)
def test_the_point_partition_ignores_how_the_table_is_written(penguins, change):
    frame, expected = penguins
    changed = CHANGES[change](frame)
    labels = short_fit(changed, draws=3000, warmup=None).partition()
    # Three of these 342 rows have about even odds between two species.
    assert adjusted_rand(labels[np.argsort(changed.index)], expected) > 0.96


def test_a_default_run_stops_when_it_has_converged_and_keeps_few_draws():
    fit = gm.fit("data/faithful.csv", seed=1, progress=False)
    table = fit.diagnostics()
    assert table["r_hat"].max() <= 1.01
    assert table[["ess", "ess_tail"]].min(axis=None) >= 400
    assert fit.k.size < 40_000


def test_a_large_table_stops_on_its_density_and_does_not_claim_to_know_k():
    with pytest.warns(gm.ConvergenceWarning, match="density.* has settled.* fit.extend"):
        fit = gm.fit(six_gaussians(100_000, 3, seed=14, error=0.01).x, seed=1, progress=False)
    assert not fit.converged
    assert fit.k_estimate.mcse is fit.k_estimate.interval is None
    assert fit.k_posterior()["mcse"].isna().all()
    assert fit.diagnostics()["mcse"].isna().all()
    assert "not determined" in fit.summary()
    assert "±" not in fit.summary()


def test_a_prior_may_be_given_in_its_notation():
    assert short_fit("data/toy.csv", "py(0.25,1)").prior == gm.PitmanYor(0.25, 1)
