"""A chain in blocks is exact, and its draws do not depend on the threads."""

import gc

import pytest

import gibbsmix as gm
from gibbsmix.sampler.chain import tuning
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.moves import blocks
from tests import reference
from tests.fits import assert_same_draws, customers, short_fit
from tests.harness import (
    LEVEL_MASS,
    PRIORS,
    ROWS,
    assert_matches,
    fit_cells,
    fit_rows,
    fixed_base,
    interval_cells,
)


@pytest.fixture
def in_blocks(monkeypatch):
    monkeypatch.setattr(tuning, "_BLOCKS_FROM", 1000)
    return lambda count: monkeypatch.setattr(blocks, "cores", lambda: count)


def test_the_sweep_in_blocks_is_exact(in_blocks):
    in_blocks(1)
    prior, base = PRIORS["pitman_yor"], fixed_base(2)
    fit = fit_rows(ROWS[:, :2], prior, base, Moves(1, 0.3, 0.0, 3), draws=8000)
    assert_matches(fit, reference.enumerate_posterior(ROWS[:, :2], prior, base))


def test_any_number_of_threads_gives_the_same_draws_also_after_saving(in_blocks, tmp_path):
    in_blocks(1)
    alone = short_fit(customers(3000))
    assert alone._run.chains[0].state.moves.blocks > 0
    alone.save(tmp_path / "fit.nc")
    in_blocks(3)
    assert_same_draws(short_fit(customers(3000)), alone)
    with pytest.warns(gm.ConvergenceWarning):
        assert_same_draws(gm.load(tmp_path / "fit.nc").extend(5), alone.extend(5))


def test_a_failure_in_a_thread_reaches_the_caller(in_blocks, monkeypatch):
    def fail(*_):
        raise MemoryError("no room")

    monkeypatch.setattr(blocks, "_work", fail)
    with pytest.raises(MemoryError, match="no room"):
        short_fit(customers(3000))


def test_a_batch_frees_its_arrays_without_the_garbage_collector(in_blocks):
    in_blocks(2)
    short_fit(customers(3000))  # Compiling leaves cycles of its own.
    gc.collect()
    gc.disable()
    try:
        short_fit(customers(3000))
        left = sum(type(each) is blocks.Blocks for each in gc.get_objects())
    finally:
        gc.enable()
    assert left == 0


def test_latent_cells_in_blocks_are_exact(in_blocks):
    in_blocks(1)
    cells, prior, base = interval_cells(), PRIORS["ngg"], fixed_base(2)
    fit = fit_cells(cells, prior, base, Moves(1, 0.4, 1.0, 2), draws=4000)
    assert_matches(fit, reference.enumerate_cells(cells, prior, base, LEVEL_MASS))
