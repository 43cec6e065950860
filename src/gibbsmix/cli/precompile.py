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
from gibbsmix.core.tiles import Tiles, to_tiles
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.gaussian.intervals import redraw_rows
from gibbsmix.kernels.layout import FULL, lay_out
from gibbsmix.kernels.mixtures import draw_given_labels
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
    """Call the routines that a fit's results need, on a table of two rows."""
    x, codes, labels = np.eye(2, 1), np.zeros((2, 0), np.int32), np.zeros(2, np.int32)
    kernel = lay_out(FULL, 1, np.zeros(0, int))
    kernel.values[:] = 1.0
    tiles, rng = Tiles(to_tiles(x), to_tiles(codes)), np.random.default_rng(0)
    draw_given_labels(kernel, tiles, labels, rng).score(Cells(x, x, codes, codes[0]))
    unbounded = Intervals(np.zeros(0, np.int64), np.zeros((2, 0, 2)))
    redraw_rows(x, x[0], np.eye(1), unbounded, seed_streams(np.random.SeedSequence(0)))
    PitmanYor(0.5, 1).k_pmf(5000)
    minimise(labels[None], np.ones(1), "vi")


if __name__ == "__main__":
    compile_summaries()
