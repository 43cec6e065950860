"""A pass over the rows, cluster by cluster, that redraws latent cells and recounts statistics."""

from gibbsmix.core.arrays import Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels.cluster import Intervals, Kernel, add_rows, clear
from gibbsmix.sampler.moves.clusters import Clusters, Scratch

# Rows are grouped by cluster within blocks that fit the processor's cache.
_BLOCK = 8192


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
                own, drawn, work = (
                    clusters.statistics[slot],
                    clusters.components[slot],
                    scratch.work,
                )
                add_rows(kernel, own, drawn, tiles, intervals, members, work, streams, latent)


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
