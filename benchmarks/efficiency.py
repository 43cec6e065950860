"""Effective samples per CPU-second, beside each of BNPmix's samplers.

Both sides run four chains with warm-up counted. Ours is timed around the whole of `gm.fit`. The
peer is timed by its own clock inside C++, and gets the better of its four chains together and its
median single chain. A constant trace is a stuck chain, and has no effective samples.

The peer's chains have to be long. A short chain has not met its slow directions, and so shows
several times the effective samples per second that it would go on to give.
"""

import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import gibbsmix as gm
from benchmarks.measuring import DATA, print_table, selected, timed
from benchmarks.workloads import fixed_base, six_gaussians

SAMPLERS = ("MAR", "ICS", "SLI")
CHAINS = 4
SEEDS = range(501, 504)
"""Of the simulated tables. The sampler was tuned on others."""
PEER_SECONDS, LEAST_ITERATIONS = 30, 500
"""A slow sampler's chains are cut to about this time, and it is left out if they get this short."""


def workloads():
    """The name, the table, and the iterations of a peer's chain and of ours."""

    def read(name):
        return np.loadtxt(DATA / name, delimiter=",", skiprows=1, ndmin=2)

    yield "toy, 50 × 1", read("toy.csv"), 50_000, 1_000_000
    yield "galaxies, 82 × 1", read("galaxies.csv") / 1000, 40_000, 200_000
    yield "Old Faithful, 272 × 2", read("faithful.csv"), 20_000, 100_000
    for rows, columns, theirs, ours in [
        (2000, 2, 10_000, 50_000),
        (10_000, 5, 4000, 15_000),
        (10_000, 20, 500, 4000),
        (100_000, 5, 1000, 8000),
    ]:
        for number, seed in enumerate(SEEDS, 1):
            name = f"{rows:,} × {columns}, table {number}"
            yield name, six_gaussians(rows, columns, seed).x, theirs, ours


def report(options):
    samplers = options.samplers
    found = shutil.which("Rscript") and _rscript("-e", "library(BNPmix)", check=False) is not None
    if samplers and not found:
        print("\nRscript with BNPmix was not found, so only gibbsmix is measured.")
        samplers = []
    header = ["workload", "K, ESS/s", "entropy, ESS/s", "R-hat"]
    if samplers:
        header += ["BNPmix's best: K", "entropy", "its iterations", "its R-hat"]
        header += ["ratio, K", "ratio, entropy"]
    cases = selected({workload[0]: workload for workload in workloads()}, options)
    rows = (_measure(*workload, samplers) for workload in cases.values())
    print_table("Effective samples per CPU-second", header, rows)


def _measure(name, x, theirs, ours, samplers):
    model = {"prior": gm.DirichletProcess(1), "base": fixed_base(x), "raw": True}
    seconds, fit = timed(
        lambda: gm.fit(x, **model, chains=CHAINS, draws=ours, seed=1, progress=False),
        time.process_time,
    )
    traces = [fit.posterior.draws.traces[quantity] for quantity in ("k", "entropy")]
    rates = [_ess(trace) / seconds for trace in traces]
    row = [name, *rates, f"{max(map(_rhat, traces)):.3f}"]
    if not samplers:
        return row
    peers = {sampler: _peer(x, sampler, theirs) for sampler in samplers}
    best = [max(samplers, key=lambda name: (peers[name][i], peers[name][2])) for i in range(2)]
    peak = [peers[sampler][i] for i, sampler in enumerate(best)]
    row += [
        f"{rate:,.{2 * (rate < 100)}f} ({sampler})"
        for rate, sampler in zip(peak, best, strict=True)
    ]
    ratios = [f"{a / b:.0f}×" if b else "peer stuck" for a, b in zip(rates, peak, strict=True)]
    *_, iterations, rhat = peers[best[0]]
    return [*row, f"{iterations:,}", f"{rhat:.2f}", *ratios]


def _peer(x, sampler, iterations):
    """Its rates for K and for the entropy, its iterations, and its R-hat of K."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
        table, script = Path(folder) / "x.csv", Path(__file__).with_name("bnpmix.R")
        np.savetxt(table, x, delimiter=",")
        pilot = max(5, 50_000 // len(x))
        each = float(_rscript(script, table, sampler, pilot, 1, 0).split()[0]) / pilot
        iterations = min(iterations, int(PEER_SECONDS / each))
        if iterations < LEAST_ITERATIONS:
            return [0.0, 0.0, 0, np.inf]
        warmup = min(iterations // 5, 1000)
        outputs = threads.map(
            lambda seed: _rscript(script, table, sampler, iterations, warmup, seed), range(CHAINS)
        )
        numbers = np.array([output.split() for output in outputs], dtype=float)
    seconds, traces = numbers[:, 0], [numbers[:, 1::2], numbers[:, 2::2]]
    rates = []
    for trace in traces:
        alone = np.median([_ess(chain[None]) / s for chain, s in zip(trace, seconds, strict=True)])
        rates.append(max(alone, _ess(trace) / seconds.sum()))
    return [*rates, iterations, _rhat(traces[0])]


def _rscript(*arguments, check=True):
    command = ["Rscript", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=check)
    return None if done.returncode else done.stdout


def _ess(trace):
    import arviz

    return float(arviz.ess(trace)) if np.ptp(trace, axis=1).all() else 0.0


def _rhat(trace):
    import arviz

    return float(arviz.rhat(trace)) if np.ptp(trace, axis=1).any() else np.inf
