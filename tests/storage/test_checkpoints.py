"""A run survives kills, interrupts and a full disk, and goes on to the draws of an unbroken one."""

import errno
import os
import signal
import time
from contextlib import suppress

import numpy as np
import pytest

import gibbsmix as gm
from gibbsmix.api import sampling
from gibbsmix.kernels.gaussian import defaults
from gibbsmix.sampler.runs import executors
from gibbsmix.storage import checkpoints
from tests.fits import (
    PATIENCE,
    assert_same_draws,
    customers,
    groups,
    interrupt_when,
    output_of,
    short_fit,
    start_python,
)

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.nc"


@pytest.mark.parametrize("iteration", [-100, 1, 41, 500])
def test_a_run_stopped_at_any_stage_resumes_to_the_unbroken_draws(path, iteration):
    options = {"draws": 300, "thin": 2, "prior": gm.NGG(gm.Beta(1, 3), gm.Gamma(1, 1))}
    stop = interrupt_when(lambda run: run.chains[0].state.iteration >= iteration)
    with stop, suppress(KeyboardInterrupt):
        assert not short_fit(customers(), checkpoint=path, **options).complete
    resumed = short_fit(customers(), checkpoint=path, **options)
    assert resumed.complete
    assert_same_draws(resumed, short_fit(customers(), **options))


def test_a_run_stopped_between_two_goals_resumes_to_the_unbroken_draws(path, monkeypatch):
    def go_on(model, run, settings, density_error):
        if run.goal.warmup > 40:
            return False
        run.aim(model, run.goal.draws + 80, 2, discard=64)
        if interrupts:
            raise interrupts.pop()
        return True

    interrupts = [KeyboardInterrupt]
    monkeypatch.setattr(sampling, "go_on", go_on)
    first = short_fit(customers(), draws=None, checkpoint=path)
    resumed = short_fit(customers(), draws=None, checkpoint=path)
    assert resumed.k.shape == (2, first.k.shape[1] + 16)
    assert_same_draws(resumed, short_fit(customers(), draws=None))


def test_a_call_with_no_seed_and_no_length_resumes_its_own_run(path):
    x = groups(30, 2)[0]
    with interrupt_when(lambda run: run.chains[0].draws):
        first = gm.fit(x, checkpoint=path)
    assert not first.complete
    assert_same_draws(gm.fit(x, checkpoint=path), gm.fit(x, seed=first.seed))


def test_a_finished_checkpoint_is_not_sampled_again(path, monkeypatch):
    first = short_fit(customers(), checkpoint=path)
    monkeypatch.delattr(executors, "run_batches")
    assert_same_draws(short_fit(customers(), checkpoint=path), first)


def test_other_data_or_settings_are_refused_and_the_checkpoint_is_kept(path, monkeypatch):
    x = groups()[0]
    short_fit(x, checkpoint=path)
    before = path.read_bytes()
    changes = [
        *[("data", other) for other in (x[1:], x[::-1], 2 * x, x[:, :2])],
        *[("prior", gm.DirichletProcess(1)), ("base", gm.Gaussian(width=0.2))],
        *[("seed", 2), ("chains", 3), ("draws", 41), ("warmup", 39), ("thin", 2)],
    ]
    for name, value in changes:
        with pytest.raises(gm.InputError, match=f"run.nc was made with other .*'{name}' differs"):
            short_fit(**{"data": x, "checkpoint": path, name: value})
    monkeypatch.setattr(defaults, "KAPPA_CAP", 0.123)
    with pytest.raises(gm.InputError, match="'default base' differs"):
        short_fit(x, checkpoint=path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_checkpoint_is_never_overwritten(path):
    customers().to_csv(path)
    before = path.read_bytes()
    with pytest.raises(gm.InputError, match=r"run\.nc .*not a gibbsmix file"):
        short_fit(customers(), checkpoint=path)
    assert path.read_bytes() == before


def test_an_unwritable_checkpoint_fails_before_sampling(path, monkeypatch):
    monkeypatch.delattr(executors, "run_batches")
    with pytest.raises(gm.InputError, match=r"cannot write .*its folder does not exist"):
        short_fit(customers(), checkpoint=path / "run.nc")


def test_a_full_disk_costs_the_checkpoint_and_not_the_run(path, monkeypatch, caplog):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    monkeypatch.setattr(checkpoints, "_FIRST_SECONDS", 0)
    assert short_fit(customers(), checkpoint=path).complete
    assert caplog.text.count("No space left on device") == 1
    assert not list(path.parent.iterdir())


# Writes after every task from warm-up on, since a chain is saved as not begun until then. Unless it
# is killed sooner, it dies halfway through a given write.
CHILD = """
import os, signal, sys
from gibbsmix.storage import checkpoints
from tests.fits import customers, short_fit

path, draws, writes = sys.argv[1], int(sys.argv[2]), iter(range(int(sys.argv[3]), -1, -1))

def fsync(file):
    if next(writes) == 0:
        os.ftruncate(file, os.fstat(file).st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)
    print("writing", flush=True)

def write_if_further(checkpoint, model, run, seen=set()):
    now = sum(max(chain.state.iteration, 0) for chain in run.chains)
    if seen and now not in seen:
        checkpoint.write(model, run)
    seen.add(now)

os.fsync, checkpoints.Checkpoint.write_if_due = fsync, write_if_further
for _ in range(100):
    short_fit(customers(3000), draws=draws, checkpoint=path)
"""


@pytest.mark.parametrize(
    ("kills", "draws"), [(2, 2000), pytest.param(20, 40_000, marks=pytest.mark.slow)]
)
def test_kills_at_random_moments_lose_no_draw_and_leave_no_litter(path, kills, draws):
    rng, versions = np.random.default_rng(0), set()
    for kill in range(kills):
        in_write = kill % 2
        with start_python(CHILD, path, draws, 1 if in_write else 3) as child:
            assert child.stdout.readline() == "writing\n", child.stderr.read()
            if not in_write:
                time.sleep(rng.uniform(0, 0.3))
                child.kill()
            assert child.wait(PATIENCE) == -signal.SIGKILL
        assert in_write <= len(list(path.parent.glob(".*.part"))) <= 1
        versions.add(path.exists() and hash(path.read_bytes()))
    assert len(versions) >= kills / 2
    resumed = short_fit(customers(3000), draws=draws, checkpoint=path)
    assert list(path.parent.iterdir()) == [path]
    assert_same_draws(resumed, short_fit(customers(3000), draws=draws))


def test_ctrl_c_ends_an_endless_run_and_keeps_its_draws(path):
    code = """
import signal, sys
from tests.fits import groups, short_fit
signal.signal(signal.SIGINT, signal.default_int_handler)
fit = short_fit(groups()[0], draws=100_000, thin=1000, checkpoint=sys.argv[1])
print(fit.complete, fit.converged, fit.k.size > 0, "Incomplete" in fit.summary())
"""
    child, deadline = start_python(code, path), time.monotonic() + PATIENCE
    while child.poll() is None and time.monotonic() < deadline and not _has_draws(path):
        time.sleep(0.2)
    child.send_signal(signal.SIGINT)
    assert output_of(child)[0].split() == ["False", "False", "True", "True"]


def _has_draws(path):
    with suppress(gm.InputError), checkpoints.netcdf.opened(path, "checkpoint") as (_, parts):
        return "partitions" in parts["run"].arrays
