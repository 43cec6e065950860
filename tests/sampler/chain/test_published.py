"""Results that other software and the literature give, and groups that are known to be there."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from benchmarks.workloads import fixed_base, six_gaussians
from examples import toy
from gibbsmix.api.fit import lay_out_model
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.sampler.runs.stopping import Settings, begin
from gibbsmix.tables.table import prepare
from tests.harness import ALL_MOVES, fit_rows
from tests.reference import batch_error, error_limit


@pytest.mark.parametrize("moves", [None, ALL_MOVES], ids=["own", "anchored"])
@pytest.mark.parametrize(
    ("name", "prior", "mean", "mean_error"),
    [
        ("dp_1", gm.DirichletProcess(1), 6.096, 0.011),
        ("py_0.25_1", gm.PitmanYor(0.25, 1), 9.143, 0.015),
    ],
)
def test_galaxies_match_bnpmix(name, prior, mean, mean_error, moves):
    x = pd.read_csv(toy.DATA / "galaxies.csv").to_numpy() / 1000
    theirs = pd.read_csv(toy.DATA / "reference" / "galaxies_k.csv", index_col="k")[name]
    k = fit_rows(x, prior, fixed_base(x), moves, draws=25_000).k
    ours, error, _ = batch_error(k)
    assert abs(ours - mean) < 4.5 * np.hypot(error, mean_error)
    # BNPmix's error in each probability follows from the effective size that its mean's implies.
    common = theirs[theirs > 0.005]
    their_errors = np.sqrt(common * (1 - common)) * mean_error / k.std()
    shares, errors, batches = batch_error(k[..., None] == common.index.to_numpy())
    limits = error_limit(len(common), batches) * np.hypot(errors, their_errors)
    np.testing.assert_array_less(np.abs(shares - common), limits)


def test_toy_sample_is_close_to_table_1():
    table = toy.tabulate(toy.fit_all(toy.DATA / "toy.csv", draws=20_000))
    assert (toy.total_variation(table) <= 0.12).all()
    assert (table.index.to_numpy() @ table).is_monotonic_decreasing


@pytest.mark.parametrize("clusters", [1, 50])
def test_six_groups_are_found_from_one_cluster_and_from_fifty(clusters):
    rng, (x, truth, bayes) = np.random.default_rng(6), six_gaussians(10_000, 5, seed=6)
    table, base = prepare(x, raw=True), fixed_base(x)
    model = lay_out_model(table, gm.DirichletProcess(1), base, seed=1)
    settings = Settings(chains=1, draws=100, warmup=1500)
    run = begin(model, settings, seed=1)
    labels = rng.integers(clusters, size=len(x), dtype=np.int32)
    run.chains[0].state = replace(run.chains[0].state, iteration=0, labels=labels)
    found = gm.Fit(
        table, base, model, *finish(table, model, run, settings, Surroundings())
    ).partition()
    assert (np.bincount(found) > 100).sum() == 6
    assert adjusted_rand(found, truth) > adjusted_rand(bayes, truth) - 0.03


@pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")
def test_the_default_model_finds_sixty_blobs():
    truth = np.arange(1800) % 60
    x = 12 * np.column_stack(divmod(truth, 10)) + np.random.default_rng(0).normal(size=(1800, 2))
    found = gm.fit(x, draws=200, seed=1, progress=False).partition()
    np.testing.assert_array_equal(found, truth)
