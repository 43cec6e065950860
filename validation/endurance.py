"""A million sweeps leave the cached statistics right and the memory as it was."""

import resource
import sys
from dataclasses import replace

import numpy as np

import gibbsmix as gm
from gibbsmix.api.fit import lay_out_model
from gibbsmix.sampler.chain.interludes import advance
from gibbsmix.sampler.chain.iteration import Batch, Moves
from gibbsmix.sampler.chain.start import start
from tests import harness
from validation.outcome import Outcome

SWEEPS, BATCHES, ROWS = 1_000_000, 4000, 48


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _resident_megabytes() -> float:
    """The peak stands in where the system does not say what is resident now."""
    try:
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize() / 2**20
    except OSError:
        return _peak_megabytes()


def million_sweeps():
    """A batch begins by recounting, so all the sweeps go in one: far more than in a fit."""
    x = np.random.default_rng(0).normal(size=(ROWS, 3))
    table, base = harness.table_of(harness.cells_of(x)), gm.Gaussian(*harness.fixed_base(3))
    model = lay_out_model(table, gm.DirichletProcess(1), base, seed=0)
    x = x[np.argsort(model.positions)]

    def run(state, sweeps):
        return advance(model, state, Batch(0, sweeps, ROWS, sweeps - 1, 1, 1, 1), ROWS)

    state, _ = run(replace(start(model, 0, 0), moves=Moves(2, 0.125, 0.2)), 1000)
    before = _resident_megabytes()
    state, output = run(state, SWEEPS)
    sizes, worst = [_resident_megabytes()], 0.0
    for _ in range(5):
        for _ in range(BATCHES):
            state, _ = run(state, 1)
        sizes.append(_resident_megabytes())
    for label, cached in enumerate(output.statistics[0]):
        rows = x[output.partitions[0] == label]
        gaps = rows - rows.mean(axis=0)
        fresh = [len(rows), *rows.mean(axis=0), *(gaps.T @ gaps)[np.tril_indices(3)]]
        worst = max(worst, np.abs(cached - fresh).max())
    yield Outcome("statistics", worst < 1e-8, f"off by {worst:.1e} after {SWEEPS:,} sweeps")
    # A leak takes at least a word each time. The median passes over the allocator's one-off steps.
    for name, count, growth in (
        ("sweeps", SWEEPS, sizes[0] - before),
        ("batches", BATCHES, np.median(np.diff(sizes))),
    ):
        detail = f"grew by {growth:.2f} MB over {count:,}"
        yield Outcome(f"memory over {name}", growth * 2**20 < 8 * count, detail)
