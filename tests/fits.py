"""Small tables and short fits, for tests of what surrounds the sampler."""

import os
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pandas as pd

import gibbsmix as gm
from gibbsmix.api import sampling
from gibbsmix.sampler.runs import executors

ROOT = Path(__file__).parent.parent
PATIENCE = 300
"""Seconds after which a test takes a wait for a hang."""


def groups(rows=150, columns=3):
    """Three groups that lie far apart in every column, and each row's group."""
    truth = np.arange(rows) % 3
    return np.random.default_rng(0).normal(size=(rows, columns)) + 10 * truth[:, None], truth


def customers(rows=90):
    """A table with exact cells, counts, gaps and a category."""
    x, truth = groups(rows, 2)
    return pd.DataFrame(
        {
            "customer_id": [f"{i:04}" for i in range(rows)],
            "spend": np.where(np.arange(rows) % 11 == 0, np.nan, x[:, 0]),
            "balance": x[:, 1],
            "orders": np.random.default_rng(1).poisson(1 + 4 * truth),
            "channel": np.array(["web", "shop", "phone"])[truth],
        }
    )


def order_lines(people=150, seed=0):
    """A year of invoice lines, with returns, repeated lines, and lines that have no customer."""
    rng = np.random.default_rng(seed)
    buyer = np.repeat(np.arange(people), 1 + rng.poisson(np.where(np.arange(people) % 3, 1, 9)))
    minutes = pd.to_timedelta(rng.integers(0, 365 * 24 * 60, len(buyer)), "min")
    order = np.repeat(np.arange(len(buyer)), rng.integers(1, 5, len(buyer)))
    returned, anonymous = rng.random((2, len(buyer)))[:, order] < 0.06
    lines = pd.DataFrame(
        {
            "InvoiceNo": np.char.add(np.where(returned, "C", ""), (5000 + order).astype(str)),
            "StockCode": np.char.add("S", rng.integers(0, 60, len(order)).astype(str)),
            "Quantity": np.where(returned, -1, rng.integers(1, 9, len(order))),
            "InvoiceDate": pd.Timestamp("2024-01-01") + minutes[order],
            "UnitPrice": rng.lognormal(1, 0.7, len(order)).round(2),
            "CustomerID": np.where(anonymous, np.nan, 100 + buyer[order]),
            "Country": np.array(["UK", "UK", "France", "Spain"])[buyer[order] % 4],
        }
    )
    lines = pd.concat([lines, lines[::50]])
    return lines.sort_values("InvoiceDate", kind="stable", ignore_index=True)


def short_fit(data, *arguments, **options):
    """A seeded fit of a few draws, without the warning that it is short."""
    with warnings.catch_warnings(action="ignore", category=gm.ConvergenceWarning):
        defaults = {"chains": 2, "draws": 40, "warmup": 40, "seed": 1}
        return gm.fit(data, *arguments, **defaults | options)


def assert_same_draws(one, other):
    """Every trace, partition and snapshot is equal, to the last bit."""
    one, other = one.posterior.draws, other.posterior.draws
    np.testing.assert_equal(one.traces, other.traces)
    np.testing.assert_array_equal(one.partitions, other.partitions)
    np.testing.assert_equal(one.snapshots, other.snapshots)


@contextmanager
def interrupt_when(condition):
    """Ctrl-C, as soon as a condition holds of the run. Tasks end one by one, in a fixed order."""

    def reach_goal(model, run, executor, watch):
        def watch_and_interrupt(run):
            if condition(run):
                raise KeyboardInterrupt
            watch(run)

        executors.reach_goal(model, run, executor, watch_and_interrupt)

    def wait_for_oldest(pending, *_):
        return SimpleNamespace(done=[next(iter(pending))])

    with (
        mock.patch.object(sampling, "reach_goal", reach_goal),
        mock.patch.object(executors, "wait", wait_for_oldest),
    ):
        yield


def start_python(code, *arguments, env=None, **options):
    """A Python process that runs this code and can import `tests`."""
    path = os.pathsep.join([str(Path(gm.__file__).parent.parent), str(ROOT)])
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path} | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def output_of(process):
    """What a process printed to stdout and to stderr, once it has ended well."""
    try:
        out, errors = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return out, errors
