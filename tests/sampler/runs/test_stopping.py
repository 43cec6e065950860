"""A default run goes on while that can change its answer, and no longer."""

import arviz as az
import numpy as np
import pytest

import gibbsmix as gm
from examples import toy
from gibbsmix.api.fit import DEFAULT_PRIOR, lay_out_model
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.core.convergence import judge
from gibbsmix.sampler.chain.tuning import iteration_work
from gibbsmix.sampler.runs import stopping
from gibbsmix.sampler.runs.stopping import Settings, Summaries, begin, go_on
from gibbsmix.tables.table import prepare


def with_error(error):
    return Summaries(lambda run: error, lambda run: True)


@pytest.fixture(scope="module")
def cdnow():
    """A run at its first look, whose K will not converge."""
    table = prepare("data/cdnow_1997.csv")
    model = lay_out_model(table, DEFAULT_PRIOR, gm.Gaussian(), 1)
    run = begin(model, Settings(draws=400, warmup=200), 1)
    return model, finish(table, model, run, Settings(draws=400), Surroundings())[0]


def work(model, run):
    each = iteration_work(model, model.rows, run.traces(model)["k"].mean())
    return each * run.goal.iterations * len(run.chains)


def test_a_run_that_cannot_converge_goes_on_only_for_a_density_within_reach(cdnow):
    model, run = cdnow
    settings = Settings(budget=5 * work(model, run))
    assert not go_on(model, run.copy(), settings, with_error(0.0))
    assert go_on(model, run.copy(), settings, with_error(0.07))
    assert not go_on(model, run.copy(), settings, with_error(1.0))


def test_a_run_that_may_yet_converge_goes_on_unless_its_table_is_large(cdnow, monkeypatch):
    model, run = cdnow
    settings = Settings(budget=200 * work(model, run))
    assert go_on(model, run.copy(), settings, with_error(0.0))
    monkeypatch.setattr(stopping, "_LARGE_TABLE", model.rows)
    assert not go_on(model, run.copy(), settings, with_error(0.0))


def test_one_who_does_not_wait_for_k_goes_on_only_if_that_is_quick(cdnow, monkeypatch):
    model, run = cdnow
    monkeypatch.setattr(stopping, "_BUDGET", 200 * work(model, run))
    hasty = Settings(wait_for_k=False)
    assert go_on(model, run.copy(), Settings(), with_error(0.0))
    assert not go_on(model, run.copy(), hasty, with_error(0.0))
    assert go_on(model, run.copy(), hasty, with_error(0.06))
    monkeypatch.setattr(stopping, "_QUICK_TABLE", model.rows + 1)
    assert go_on(model, run.copy(), hasty, with_error(0.0))


def test_a_small_table_is_slower_to_give_up_on_k(cdnow, monkeypatch):
    model, run = cdnow
    needed = work(model, run) * judge(run.traces(model), run.partitions()).shortfall
    for name in ("_BUDGET", "_SMALL_BUDGET"):
        monkeypatch.setattr(stopping, name, needed / 5)
    assert not go_on(model, run.copy(), Settings(), with_error(0.0))
    monkeypatch.setattr(stopping, "_QUICK_TABLE", model.rows + 1)
    assert go_on(model, run.copy(), Settings(), with_error(0.0))


def test_no_run_outlasts_its_budget(cdnow):
    model, run = cdnow
    assert not go_on(model, run.copy(), Settings(budget=work(model, run)), with_error(0.06))


@pytest.mark.parametrize("seed", range(20))
def test_fresh_toy_samples_converge_by_our_figures_and_by_arviz(seed):
    """Nearly every draw is one partition, whose sums must not differ in their last bits."""
    rng = np.random.default_rng(seed)
    x = rng.normal(rng.choice(toy.MEANS, 50), toy.SD)
    base = gm.Gaussian(x.mean(), 0.01, 4, 2)
    fit = gm.fit(x, gm.DirichletProcess(0.3), base, raw=True, seed=seed)
    assert fit.converged
    for trace in fit.posterior.draws.traces.values():
        assert az.rhat(trace) <= 1.01
        assert np.diff(np.unique(trace)).min() > 1e-12
