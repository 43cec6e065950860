"""Extending, interrupting and limiting a run."""

import tracemalloc

import numpy as np
import pytest

import gibbsmix as gm
from gibbsmix.sampler.chain import limits
from gibbsmix.sampler.runs.run import Chain
from tests.fits import assert_same_draws, customers, groups, interrupt_when, short_fit

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")


def test_extending_keeps_the_draws_and_renews_the_summaries():
    fit = short_fit(customers())
    before, summary = fit.posterior.draws.traces["log_posterior"], fit.summary()
    assert fit.extend(25) is fit
    after = fit.posterior.draws.traces["log_posterior"]
    assert after.shape == (2, 65)
    np.testing.assert_array_equal(after[:, :40], before)
    assert len(np.unique(after)) == after.size
    assert fit.summary() != summary


def test_extending_past_the_memory_budget_thins_as_one_long_run_does():
    x = groups(12, 1)[0]
    extended, long = short_fit(x).extend(4960), short_fit(x, draws=5000)
    steps = [[each.draw for each in fit.posterior.draws.snapshots] for fit in (extended, long)]
    assert steps[0] == steps[1]
    assert len(steps[0]) < 5000


def test_an_interrupted_fit_warns_is_saved_as_incomplete_and_can_be_extended(tmp_path):
    with (
        interrupt_when(lambda run: run.chains[0].draws),
        pytest.warns(gm.ConvergenceWarning, match="interrupted"),
    ):
        fit = gm.fit(customers(), chains=3, warmup=20, draws=100_000, thin=20, seed=1)
    draws = fit.k.shape[1]
    assert fit.k.shape == (1, draws)
    fit.save(tmp_path / "fit.nc")
    loaded = gm.load(tmp_path / "fit.nc")
    assert not loaded.complete
    assert loaded.extend(5).complete
    assert loaded.k.shape == (3, draws + 5)
    assert_same_draws(loaded, fit.extend(5))


def test_a_chain_that_has_just_begun_does_not_hide_the_draws_of_the_others():
    run = short_fit(customers())._run
    late = short_fit(customers(), draws=3)._run.chains[0]
    run.chains += [late, Chain(late.state)]
    assert (len(run.drawing), run.draws) == (2, 40)


def test_an_interrupt_before_any_draw_is_raised():
    with interrupt_when(lambda run: True), pytest.raises(KeyboardInterrupt):
        short_fit(customers())


def test_an_interrupted_extension_loses_nothing():
    fit = short_fit(customers(), thin=10)
    before = fit.k
    with interrupt_when(lambda run: all(chain.draws > 40 for chain in run.chains)):
        fit.extend(100_000)
    assert not fit.complete
    assert fit.k.shape[1] > 40
    np.testing.assert_array_equal(fit.k[:, :40], before)


@pytest.mark.parametrize(("chains", "draws"), [(4, 10), (1, 1), (2, 3)])
def test_a_short_run_warns_and_can_still_be_summarised(chains, draws):
    with pytest.warns(gm.ConvergenceWarning):
        fit = gm.fit(groups()[0], chains=chains, draws=draws, warmup=20, seed=1)
    assert not fit.converged
    assert "Not converged" in fit.summary()


def test_chains_stuck_in_different_modes_warn():
    """Columns that split the rows in unrelated ways, under a prior that allows one split."""
    rng = np.random.default_rng(0)
    x = 100.0 * rng.integers(2, size=(1500, 4)) + rng.normal(size=(1500, 4))
    base = gm.Gaussian(covariance="diagonal")
    with pytest.warns(gm.ConvergenceWarning, match="The chains differ on the density too"):
        gm.fit(x, gm.FiniteMixture(2), base, raw=True, draws=400, warmup=50, seed=1)


@pytest.mark.parametrize(
    ("columns", "options", "size"),
    [
        (3, {"chains": 10**6}, "1,000,000"),
        (3, {"draws": 10**9}, "1,000,000,000 draws need .* GB"),
        (3, {"thin": 10**30}, "thin is 40,000,"),
        (3, {"warmup": 10**13}, "10,000,000,000,040"),
        (520, {"base": gm.Gaussian(covariance="full"), "raw": True}, "520 columns"),
    ],
)
def test_a_run_past_a_limit_is_refused_with_its_size_before_it_allocates(columns, options, size):
    short_fit(groups(20)[0])
    tracemalloc.start()
    try:
        with pytest.raises(gm.InputError, match=size):
            short_fit(groups(20, columns)[0], **options)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_chains_that_would_not_fit_in_memory_are_refused():
    with pytest.raises(gm.InputError, match=r"1000 chains on 500,000 rows need \d+\.\d GB"):
        short_fit(groups(500_000, 1)[0], raw=True, chains=1000)


def test_a_refused_extension_leaves_the_fit_as_it_was():
    fit = short_fit(customers())
    for draws, cause in ((0, "got 0"), (10**9, "1,000,000,040 draws")):
        with pytest.raises(gm.InputError, match=cause):
            fit.extend(draws)
    assert_same_draws(fit.extend(5), short_fit(customers()).extend(5))


def test_a_prior_that_forces_thousands_of_clusters_is_refused():
    with pytest.raises(gm.InputError, match="more than 2,000 clusters among 4,000 rows"):
        short_fit(groups(4000)[0], gm.DirichletProcess(1e6))


def test_the_limit_on_clusters_changes_no_draw_below_it(monkeypatch):
    x, prior = groups(60)[0], gm.DirichletProcess(1e6)
    free = short_fit(x, prior)
    assert free.k.max() == 60
    monkeypatch.setattr(limits, "MAX_CLUSTERS", 60)
    assert_same_draws(short_fit(x, prior), free)
