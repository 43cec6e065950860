"""One chain on several threads.

Given the parameters and weights of the anchored clusters, rows that stay among those clusters are
independent, and so are latent cells. So the rows are cut into a fixed number of blocks, each with
its own random streams and its own sums, which are pooled in order. The draws are then the same
however many threads share the blocks.

In a sweep, one block is picked at random to have the whole sweep, in which rows may open clusters,
and join and leave those with no anchor. The rows of the others move only among anchored clusters.

numba's own threads cannot serve several chains at once on every platform. So the compiled loop
calls back into Python, which hands the blocks to threads and waits for them.
"""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, entry
from gibbsmix.core.simd import LANES, operation
from gibbsmix.core.threads import cores
from gibbsmix.kernels.cluster import Kernel, clear, pool, size
from gibbsmix.sampler.moves.clusters import Chain, Clusters, Scratch
from gibbsmix.sampler.moves.latents import recount
from gibbsmix.sampler.moves.sweep import sweep, sweep_pinned

COUNT, REDRAW, SWEEP = range(3)
"""What a block may be told to do. Each ends with counting its rows' statistics."""


class Blocks(NamedTuple):
    """What the compiled loop shares with the threads. With no blocks, it works alone."""

    statistics: Floats
    """(block, slot, statistic)."""
    streams: Ints
    """(block, word, lane)."""
    order: Ints
    """The task. For a sweep: the block that has it whole, `pin`'s count, and the anchors."""
    callback: int
    """The address of a function that has the order carried out, and says whether it was."""


@operation(types.int64, types.int64)
def _call(builder: Any, address: Any) -> Any:
    kind = ir.FunctionType(ir.IntType(64), [])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), [])


@compiled
def share(
    kernel: Kernel, clusters: Clusters, blocks: Blocks, order: tuple[int, int, int, int, int]
) -> bool:
    """Have every block do a task, and pool their statistics. Return False if the threads failed."""
    for i in range(len(order)):
        blocks.order[i] = order[i]
    if not _call(blocks.callback):
        return False
    for slot in clusters.slots[: clusters.used[0]]:
        whole = clusters.statistics[slot]
        clear(whole)
        for block in range(len(blocks.statistics)):
            if size(blocks.statistics[block, slot]):
                pool(kernel, whole, blocks.statistics[block, slot], whole)
    return True


@entry
def _work(chain: Chain, blocks: Blocks, scratch: Scratch, thread: int, threads: int) -> None:
    """Carry out the order on one thread's blocks."""
    kernel, _, tiles, intervals, clusters = chain
    count, order = len(blocks.statistics), blocks.order
    task, whole, pinned, anchors = order[0], order[1], order[2], (order[3], order[4])
    for block in range(thread, count, threads):
        span = block * clusters.rows // count, (block + 1) * clusters.rows // count
        streams, sums = blocks.streams[block], blocks.statistics[block]
        if task == SWEEP and block == whole:
            sweep(chain, scratch, span, anchors, streams)
        elif task == SWEEP:
            sweep_pinned(chain, scratch, span, anchors, pinned, streams)
        recount(kernel, tiles, intervals, clusters, scratch, span, sums, streams, task == REDRAW)


@contextlib.contextmanager
def open_blocks(
    chain: Chain, count: int, room: Callable[[], Scratch], rng: Generator
) -> Iterator[Blocks]:
    """`count` blocks, whose streams come from `rng`. `room` makes a thread's scratch."""
    scratches, errors = [room() for _ in range(min(cores(), count))], []

    # The threads last for the batch, and this one works too: new ones are slow to find a free core.
    threads, others = len(scratches), ThreadPoolExecutor(cores(), "gibbsmix")

    def work(thread: int) -> None:
        _work(chain, blocks, scratches[thread], thread, threads)

    def carry_out() -> bool:
        try:
            rest = others.map(work, range(1, threads))
            work(0)
            list(rest)
        except BaseException as error:  # It cannot pass through compiled code.
            errors.append(error)
        return not errors

    callback = ctypes.CFUNCTYPE(ctypes.c_int64)(carry_out)
    blocks = Blocks(
        statistics=np.zeros((count, *chain[-1].statistics.shape)),
        streams=rng.integers(2**64, size=(count, 4, LANES), dtype=np.uint64),
        order=np.zeros(5, np.int64),
        # `ctypes.cast` would make a reference cycle, which keeps the batch's arrays alive.
        callback=ctypes.c_void_p.from_buffer(callback).value or 0,
    )
    with others:
        yield blocks
    if errors:
        raise errors[0]
