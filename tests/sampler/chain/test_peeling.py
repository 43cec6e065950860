"""Starts that lose no group."""

from dataclasses import replace

import numpy as np
import pytest

import gibbsmix as gm
from benchmarks.workloads import fixed_base, six_gaussians
from gibbsmix.api.fit import lay_out_model
from gibbsmix.sampler.chain.peeling import peel
from gibbsmix.sampler.chain.start import start
from gibbsmix.tables.table import prepare


def peeled(x, prior):
    """The labels, in the table's order, after peeling one cluster of all the rows."""
    model = lay_out_model(prepare(x, raw=True), prior, gm.Gaussian(), 1)
    state = replace(start(model, 1, 0), labels=np.zeros(len(x), np.int32))
    return peel(model, state).labels[model.positions]


def test_the_peeled_rows_are_the_furthest_by_mahalanobis_distance():
    round_ = np.random.default_rng(1).standard_normal((300, 6))
    round_[:20] *= 10 / np.linalg.norm(round_[:20], axis=1, keepdims=True)
    labels = peeled(round_ @ np.triu(np.full((6, 6), 3.0)), gm.DirichletProcess(1))
    assert labels[:20].all()
    assert np.bincount(labels).tolist() == [240, 60]


def test_nothing_is_peeled_past_the_clusters_that_the_prior_allows():
    x = np.random.default_rng(1).standard_normal((300, 2))
    assert not peeled(x, gm.FiniteMixture(1, 1.0)).any()


@pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")
@pytest.mark.parametrize("seed", [21, 22, 23])
def test_every_chain_finds_a_small_group_among_many_columns(seed):
    x = six_gaussians(10_000, 20, seed).x
    model = {"prior": gm.DirichletProcess(1), "base": fixed_base(x), "raw": True}
    fit = gm.fit(x, **model, warmup=30, draws=4, seed=1, progress=False)
    last = fit.posterior.draws.partitions[:, -1]
    assert [(np.bincount(labels) > 100).sum() for labels in last] == [6] * 4
