"""One seed gives one result, wherever the chains run."""

import multiprocessing
import os
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pytest
from distributed import Client, LocalCluster

import gibbsmix as gm
from gibbsmix.sampler.runs import tasks
from tests.fits import PATIENCE, assert_same_draws, customers, short_fit


def long_fit(**options):
    """Long enough for each chain to take several tasks on any executor."""
    return short_fit(customers(2000), draws=1000, **options)


@pytest.fixture(autouse=True)
def short_tasks(monkeypatch):
    monkeypatch.setattr(tasks, "_BATCHES_PER_REMOTE_TASK", 2)


@pytest.fixture(scope="module")
def expected():
    return long_fit()


class Relay(Executor):
    """Passes tasks on, and tells `after` of each one's number and future."""

    def __init__(self, executor, after=lambda number, future: None):
        self.executor, self.after, self.arguments = executor, after, []

    def submit(self, function, *arguments):
        self.arguments.append(arguments)
        future = self.executor.submit(function, *arguments)
        self.after(len(self.arguments), future)
        return future

    @property
    def models_sent(self):
        return sum(model is not None for _, model, _ in self.arguments)


def test_one_thread_gives_the_same_draws(expected):
    with ThreadPoolExecutor(1) as executor:
        assert_same_draws(long_fit(executor=executor), expected)


def test_a_process_pool_gives_the_same_draws_and_is_sent_the_table_once_a_chain(expected):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        relay = Relay(pool)
        assert_same_draws(long_fit(executor=relay), expected)
    assert 0 < relay.models_sent <= 2
    assert len(relay.arguments) > 4


def test_a_worker_that_forgets_the_table_is_sent_it_again(monkeypatch):
    monkeypatch.setattr(tasks, "_KEPT_SECONDS", 0.0)
    with ThreadPoolExecutor(1) as threads:
        fit = short_fit(customers(), executor=Relay(threads))
    assert_same_draws(fit, short_fit(customers()))


def test_a_pool_that_breaks_leaves_a_checkpoint(tmp_path):
    def break_pool(number, future):
        raise BrokenProcessPool

    path = tmp_path / "run.nc"
    with ThreadPoolExecutor(1) as threads, pytest.raises(BrokenProcessPool):
        short_fit(customers(), executor=Relay(threads, break_pool), checkpoint=path)
    assert path.exists()
    assert_same_draws(short_fit(customers(), checkpoint=path), short_fit(customers()))


def test_a_dask_cluster_gives_the_same_draws_though_a_worker_is_killed(expected):
    def kill_a_busy_worker(number, future):
        while number >= 5 and not future.done() and not killed:
            for address, keys in client.processing().items():
                if keys and not killed:
                    killed.append(pids[address])
                    os.kill(pids[address], signal.SIGKILL)

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        client.wait_for_workers(2, PATIENCE)
        pids, killed = client.run(os.getpid), []
        with pytest.raises(gm.InputError, match="get_executor"):
            short_fit(customers(), executor=client)
        fit = long_fit(executor=Relay(client.get_executor(), kill_a_busy_worker))
    assert killed
    assert_same_draws(fit, expected)


def test_fits_and_saves_from_several_threads_at_once_do_not_disturb_each_other(tmp_path):
    def fit_and_save(seed):
        fit = gm.fit(customers(), chains=2, draws=40, warmup=40, seed=seed)
        fit.save(tmp_path / f"{seed}.nc")
        fit.save(tmp_path / "shared.nc")
        return gm.load(tmp_path / f"{seed}.nc")

    with pytest.warns(gm.ConvergenceWarning), ThreadPoolExecutor(4) as threads:
        fits = list(threads.map(fit_and_save, range(4)))
    for seed, fit in enumerate(fits):
        assert_same_draws(fit, short_fit(customers(), seed=seed))
    last = gm.load(tmp_path / "shared.nc")
    assert_same_draws(last, fits[last.seed])
