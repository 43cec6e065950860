"""The state of a chain inside compiled code, and the bookkeeping that every move shares."""

import math
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels.cluster import Intervals, Kernel, Workspace, clear, predict, size
from gibbsmix.priors.urn import Urn, log_join_weight

SPARE_SLOTS = 3
"""Free slots that are always there for a move to build its proposal in."""

EMPTY = 0
"""The slot of the cluster with no rows, whose predictive density is the prior's."""


class Clusters(NamedTuple):
    """The partition. A cluster keeps its slot for life, so closing one relabels no rows."""

    rows: int
    labels: Ints
    """Each row's slot, in whole tiles. −1 for a row that has no cluster yet."""
    phases: Floats
    """Each row's place on its cluster's arc, from 0 to 1: see `sweep`."""
    used: Ints
    """K, in an array so that it can change."""
    slots: Ints
    """The K slots in use, then the free ones. Given the partition, their order is uniform."""
    pinned: Ints
    """Room to list the slots whose parameters a sweep has drawn."""
    statistics: Floats
    """(slot, statistic)."""
    components: Floats
    """(slot, entry): each cluster's predictive density, except within a move that draws it."""
    log_weights: Floats
    """(slot, 2): the log prior weight of a cluster for other rows, and for its own."""
    empty_scores: Floats
    """Each row's log density in a new cluster, or NaN until a sweep needs it. It has no entries
    unless both the base and the rows are fixed."""


Chain = tuple[Kernel, Urn, Tiles, Intervals, Clusters]
"""What every move works on."""


class Scratch(NamedTuple):
    """Room for the moves to work in. Nothing here outlives a move."""

    work: Workspace
    scores: Floats
    """(slot, lane)."""
    cumulative: Floats
    """(slot, lane)."""
    members: Ints
    """A place for each row."""
    sides: Ints
    """Two lists, each with a place for each row."""
    starts: Ints
    """A place for each slot."""


@inlined
def refresh(kernel: Kernel, urn: Urn, clusters: Clusters, slot: int) -> None:
    """Bring a cluster's predictive density and weights up to date with its statistics."""
    predict(kernel, clusters.statistics[slot], clusters.components[slot])
    rows = size(clusters.statistics[slot])
    clusters.log_weights[slot, 0] = log_join_weight(urn, rows)
    clusters.log_weights[slot, 1] = log_join_weight(urn, rows - 1.0) if rows > 1.0 else -math.inf


@compiled
def refresh_all(kernel: Kernel, urn: Urn, clusters: Clusters) -> None:
    """Refresh every cluster, and the prior predictive."""
    predict(kernel, clusters.statistics[EMPTY], clusters.components[EMPTY])
    for rank in range(clusters.used[0]):
        refresh(kernel, urn, clusters, clusters.slots[rank])


@inlined
def label(clusters: Clusters, row: int) -> int:
    """A row's slot as a 64-bit integer, so that callees are compiled for that type alone."""
    return np.int64(clusters.labels[row])  # type: ignore[return-value]


@inlined
def is_full(clusters: Clusters) -> bool:
    """Whether the chain needs more slots before it can go on."""
    return bool(clusters.used[0] + SPARE_SLOTS > len(clusters.slots))


@inlined
def free_slot(clusters: Clusters, which: int) -> int:
    """An emptied free slot. Number 0 is the one that `open_slot` brings into use."""
    slot = clusters.slots[clusters.used[0] + which]
    clear(clusters.statistics[slot])
    return int(slot)


@inlined
def open_slot(clusters: Clusters, uniform: float) -> None:
    """Bring the first free slot into use, at the place in the list that a uniform draw picks."""
    slots, used = clusters.slots, clusters.used[0]
    for rank in range(used, int(uniform * (used + 1)), -1):
        slots[rank], slots[rank - 1] = slots[rank - 1], slots[rank]
    clusters.used[0] += 1


@inlined
def close(clusters: Clusters, slot: int) -> None:
    """Free the slot of a cluster that has no rows left. The others keep their order."""
    slots = clusters.slots
    clusters.used[0] -= 1
    for rank in range(clusters.used[0]):
        if slots[rank] == slot:
            slots[rank], slots[rank + 1] = slots[rank + 1], slot
