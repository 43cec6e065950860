"""Large tables, beside scikit-learn's variational mixture."""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture

import gibbsmix as gm
from benchmarks.measuring import print_table, python, selected, timed
from benchmarks.workloads import as_counts, six_gaussians

PEAK = """
import sys, numpy, gibbsmix
gibbsmix.fit(numpy.load(sys.argv[1]), seed=1, progress=False).segments()
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
SIZES = {"100,000": 100_000, "1,000,000": 1_000_000}


def report(options):
    tables = {rows: six_gaussians(rows, 5, seed=201) for rows in SIZES.values()}
    gm.fit(tables[1_000_000].x[:300_000], chains=1, draws=1, warmup=0)  # Compiles the blocks.
    header = ["rows × 5", "fit and segments, s", "scikit-learn, s", "ratio", "converged"]
    header += ["adjusted Rand index: segments", "partition", "with Binder's loss"]
    header += ["scikit-learn's", "Bayes' rule's"]
    header += ["predict 1,000,000, s", "predict_proba, s", "peak GB"]
    sizes = selected(SIZES, options).values()
    rows = (_against_sklearn(tables[size], tables[1_000_000].x) for size in sizes)
    print_table("Default fits", header, rows)


def scaling(options):
    tables = (six_gaussians(rows, 5, seed=201) for rows in SIZES.values())
    print_table("Scaling", ["what", "first", "second", "ratio"], _scaling(*tables))


def one_chain(options):
    """600 iterations of one chain on 500,000 rows, held to one core and then given two."""
    if not hasattr(os, "sched_setaffinity"):
        print("\nThis system cannot hold a process to one core.")
        return
    x, allowed = six_gaussians(500_000, 5, seed=201).x, sorted(os.sched_getaffinity(0))

    def run(table, cores):
        os.sched_setaffinity(0, allowed[:cores])
        try:
            fit = gm.fit(table, chains=1, draws=4, warmup=4, seed=1, progress=False)
            return timed(lambda: fit.extend(600, progress=False).posterior.draws)
        finally:
            os.sched_setaffinity(0, allowed)

    def row(name, table):
        (one, alone), (two, shared) = run(table, 1), run(table, 2)
        same = np.array_equal(alone.partitions, shared.partitions) and all(
            np.array_equal(trace, shared.traces[name]) for name, trace in alone.traces.items()
        )
        return name, one, two, one / two, "yes" if same else "no"

    tables = selected({"exact cells": x, "counts with zeros and gaps": as_counts(x, 1)}, options)
    header = ["500,000 × 5", "one core, s", "two cores, s", "ratio", "same draws"]
    print_table("One chain", header, (row(*each) for each in tables.items()))


def _against_sklearn(table, million):
    def ours():
        fit = gm.fit(table.x, seed=1, progress=False)
        return fit, fit.segments()

    seconds, (fit, segments) = timed(ours)
    peer_seconds, peer = timed(
        lambda: BayesianGaussianMixture(n_components=20, random_state=1).fit(table.x)
    )
    labels = [segments.labels, fit.partition(), fit.partition("binder")]
    labels += [peer.predict(table.x), table.bayes]
    return [
        f"{len(table.x):,}",
        *(seconds, peer_seconds, seconds / peer_seconds),
        f"{'yes' if fit.converged else 'no'}; scikit-learn {'yes' if peer.converged_ else 'no'}",
        *(adjusted_rand_score(table.truth, found) for found in labels),
        timed(lambda: segments.predict(million))[0],
        timed(lambda: peer.predict_proba(million))[0],
        _peak(table.x) if Path("/proc/self/status").exists() else "",
    ]


def _scaling(small, large):
    def pair(what, first, second):
        return what, first, second, second / first

    sweep = _sweep(small.x)
    yield pair("ms per iteration: 100,000 rows, 1,000,000", sweep, _sweep(large.x))
    yield pair(
        "ms per iteration: continuous, counts with zeros and gaps",
        sweep,
        _sweep(as_counts(small.x, 1)),
    )
    yield pair("s for four chains: two threads, one", _threads(small.x, 2), _threads(small.x, 1))


def _sweep(x):
    """With six clusters, so that K is the same on every table."""
    fit = gm.fit(x, gm.FiniteMixture(6), chains=1, draws=4, warmup=20, seed=1, progress=False)
    draws = 200_000_000 // len(x)
    return 1000 * timed(lambda: fit.extend(draws, progress=False), time.process_time)[0] / draws


def _threads(x, count):
    with ThreadPoolExecutor(count) as executor:
        return timed(lambda: gm.fit(x, draws=1000, seed=1, progress=False, executor=executor))[0]


def _peak(x):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "x.npy", x)
        return int(python("-c", PEAK, path)[1]) * 1024 / 1e9
