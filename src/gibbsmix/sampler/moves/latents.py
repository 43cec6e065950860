"""A pass over the rows, cluster by cluster, that redraws latent cells and recounts statistics."""

from typing import NamedTuple

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import LANES, count_from
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels.latents import redraw
from gibbsmix.kernels.layout import MEAN, Kernel
from gibbsmix.kernels.statistics import add_tile, clear, collect, count_levels, pool
from gibbsmix.kernels.triangular import add_precision
from gibbsmix.sampler.moves.clusters import Clusters, Scratch, copy_row

# Rows are grouped by cluster within blocks that fit the processor's cache.
_BLOCK = 8192


class Intervals(NamedTuple):
    """The cells of the columns in which some cell is not exact."""

    columns: Ints
    bounds: Floats
    """(row, one of those columns, lower or upper)."""


@compiled
def recount(
    kernel: Kernel,
    tiles: Tiles,
    intervals: Intervals,
    clusters: Clusters,
    scratch: Scratch,
    streams: Ints,
    latent: bool,
) -> None:
    """Compute every cluster's statistics afresh, which also ends any drift from rounding.

    With `latent`, latent cells are first redrawn from the parameters that the components hold.
    """
    for slot in clusters.slots[: clusters.used[0]]:
        clear(clusters.statistics[slot])
    for block in range(0, clusters.rows, _BLOCK):
        _group(clusters, scratch, block, min(block + _BLOCK, clusters.rows))
        for slot in clusters.slots[: clusters.used[0]]:
            members = scratch.members[scratch.starts[slot] : scratch.starts[slot + 1]]
            if len(members):
                _visit(kernel, tiles, intervals, clusters, scratch, streams, latent, slot, members)


@inlined
def _group(clusters: Clusters, scratch: Scratch, start: int, end: int) -> None:
    """Counting sort: the rows of slot s become members[starts[s]:starts[s + 1]]."""
    starts = scratch.starts
    for slot in range(len(starts)):
        starts[slot] = 0
    for row in range(start, end):
        starts[max(clusters.labels[row], 0)] += 1
    for slot in range(1, len(starts)):
        starts[slot] += starts[slot - 1]
    for row in range(end - 1, start - 1, -1):
        slot = max(clusters.labels[row], 0)
        starts[slot] -= 1
        scratch.members[starts[slot]] = row


@inlined
def _visit(
    kernel: Kernel,
    tiles: Tiles,
    intervals: Intervals,
    clusters: Clusters,
    scratch: Scratch,
    streams: Ints,
    latent: bool,
    slot: int,
    members: Ints,
) -> None:
    x, part, gaussian = scratch.tiles.values[0], scratch.statistics[0], scratch.statistics[1]
    clear(part)
    clear(gaussian)
    for j in range(kernel.columns):
        part[MEAN + j] = tiles.values[members[0] // LANES, j, members[0] % LANES]
        gaussian[MEAN + j] = clusters.components[slot, MEAN + j]
    if latent:
        add_precision(kernel, clusters.components[slot], gaussian)
    for start in range(0, len(members), LANES):
        rows = members[start : start + LANES]
        for lane, row in enumerate(rows):
            copy_row(tiles, row, scratch.tiles, lane)
            count_levels(kernel, part, tiles, row, 1.0)
        if latent:
            for lane, row in enumerate(rows):
                for position in range(len(intervals.columns)):
                    scratch.bounds[position, 0, lane] = intervals.bounds[row, position, 0]
                    scratch.bounds[position, 1, lane] = intervals.bounds[row, position, 1]
            redraw(kernel, gaussian, x, scratch.bounds, intervals.columns, streams)
            for lane, row in enumerate(rows):
                for j in range(kernel.columns):
                    tiles.values[row // LANES, j, row % LANES] = x[j, lane]
        add_tile(kernel, scratch.sums, x, part, count_from(0) < len(rows))
    collect(kernel, scratch.sums, len(members), part)
    pool(kernel, clusters.statistics[slot], part, clusters.statistics[slot])
