"""While a first run compiles the sampler, a second process compiles the rest into the same cache.

numba compiles one function at a time in a process, so a thread would gain nothing.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numba.core import event

from gibbsmix.core.cells import Cells
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.core.threads import cores
from gibbsmix.kernels.base import Gaussian
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.measure import build_measure
from gibbsmix.kernels.predictive import draw_from_prior
from gibbsmix.posterior.point import minimise
from gibbsmix.priors.pitman_yor import PitmanYor
from gibbsmix.sampler.chain.iteration import iterate


class _Starter(event.Listener):  # type: ignore[misc]
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack

    def on_start(self, started: Any) -> None:
        sampler: Any = iterate
        if started.data["dispatcher"] is sampler and sampler.stats.cache_path and cores() > 1:
            # -P keeps the working folder, which may hold anybody's files, off the import path.
            command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            process = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
            self._stack.enter_context(process)
            self._stack.callback(process.kill)

    def on_end(self, ended: Any) -> None:
        """The second process ends by itself, or with the command."""


@contextmanager
def on_a_second_core() -> Iterator[None]:
    """Inside, compiling the sampler starts `compile_summaries` in another process."""
    with ExitStack() as stack, event.install_listener("numba:compile", _Starter(stack)):
        yield


def compile_summaries() -> None:
    """Call the routines that a wide fit and any fit's results need, on a small table."""
    rng, (rows, columns) = np.random.default_rng(0), (40, 6)
    x, labels = rng.normal(size=(rows, columns)), np.zeros(rows, np.int32)
    cells = Cells(x, x, np.zeros((rows, 0), np.int32), np.zeros(0, np.int32))
    base = Gaussian(covariance="factor")
    measure = build_measure(base, cells, np.zeros(columns), np.ones(columns))
    draw_from_prior(measure, np.ones(1), rng).score(cells)
    no_intervals = Intervals(np.zeros(0, np.int64), np.zeros((rows, 0, 2)))
    streams = seed_streams(np.random.SeedSequence(0))
    measure.focus(measure.start.values).redraw(x, labels, no_intervals, rng, streams)
    PitmanYor(0.5, 1).k_pmf(5000)
    minimise(labels[None], np.ones(1), "vi")


if __name__ == "__main__":
    compile_summaries()
