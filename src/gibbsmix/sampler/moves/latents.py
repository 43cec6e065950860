"""A pass over the rows, cluster by cluster, that redraws latent cells and recounts statistics."""

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels.cluster import Intervals, Kernel, add_rows, clear
from gibbsmix.sampler.moves.clusters import Clusters, Scratch

# Rows are grouped by cluster within runs that fit the processor's cache.
_RUN = 8192


@compiled
def recount(
    kernel: Kernel,
    tiles: Tiles,
    intervals: Intervals,
    clusters: Clusters,
    scratch: Scratch,
    span: tuple[int, int],
    statistics: Floats,
    streams: Ints,
    latent: bool,
) -> None:
    """Compute the statistics of a span of rows afresh, which also ends any drift from rounding.

    With `latent`, latent cells are first redrawn from the parameters that the components hold.
    """
    for slot in range(len(statistics)):
        clear(statistics[slot])
    for start in range(span[0], span[1], _RUN):
        _group(clusters, scratch, start, min(start + _RUN, span[1]))
        for slot in range(1, len(statistics)):
            members = scratch.members[scratch.starts[slot] : scratch.starts[slot + 1]]
            if len(members):
                own, drawn, work = statistics[slot], clusters.components[slot], scratch.work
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
