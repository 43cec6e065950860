"""The sweep over rows: collapsed, or anchored for speed on larger tables.

Given the others, a row is in cluster j with weight (n_j − σ) · p(x | the cluster's other rows), and
in a new one with the prior's weight times p(x). Lay these probabilities round a circle. The row
stands on its cluster's arc, at a uniform *phase* that it keeps from one visit to the next. A visit
turns the circle by min(p, 1 − p), where p is the longest arc. That does not depend on where the row
stands, so its place stays uniform on the circle, which is the Gibbs law.

A row with odds of four to one then spends every fifth visit in the lesser cluster, and not a random
fifth. With that noise gone, a cluster that is growing keeps on growing, as if it had momentum.

Sixteen rows are turned at once. Most stay where they are; when one moves, the rows after it are
turned again from the same phases. The result is that of a sweep that visits one row at a time.

An anchored sweep holds a random run of rows still. A cluster that contains one of these anchors
cannot empty, so its weight g ~ Gamma(n_j − σ) and its parameters may be drawn and held too, since
Γ(n_j − σ) = ∫ g^(n_j − σ − 1) e^(−g) dg gives each of its rows a factor g. Rows then move among
such clusters independently. The anchors are chosen without looking at the partition, so they need
no correction. Clusters with no anchor stay collapsed, and open and close as usual.
"""

import math

from numpy.random import Generator

from gibbsmix.core.arrays import Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import (
    LANES,
    Lanes,
    Mask,
    bits,
    count_from,
    fill,
    first_lane,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
    store_where,
    where,
)
from gibbsmix.core.simd_math import exp, uniforms
from gibbsmix.core.tiles import Tiles
from gibbsmix.core.variates import gamma
from gibbsmix.kernels.cluster import Kernel, add_row, clear, draw, is_drawn, log_density, size
from gibbsmix.priors.urn import Urn, join_weight, log_open_weight
from gibbsmix.sampler.moves.clusters import (
    EMPTY,
    Chain,
    Clusters,
    Scratch,
    close,
    free_slot,
    is_full,
    label,
    open_slot,
    refresh,
)

_ALL = -1
_JITTER = 0.1  # Turns fall short by a random share up to this, so that no chain runs in a cycle.


@compiled
def sweep(
    chain: Chain, scratch: Scratch, piece: tuple[int, int], anchors: tuple[int, int], streams: Ints
) -> None:
    """Visit each row in a piece of the table, which is (start, end).

    The anchors stand still. They are (first row, count), cyclically, and may lie anywhere.
    `pin` comes before this, and `release` after.
    """
    kernel, urn, tiles, _, clusters = chain
    pace = _pace(streams)
    for tile in range(piece[0] // LANES, (piece[1] + LANES - 1) // LANES):
        waiting = _free_rows(clusters.rows, piece, anchors, tile)
        phases, source, target = load(clusters.phases, tile), _ALL, _ALL
        is_known = _recall_empty(clusters, scratch, tile)
        while bits(waiting):
            slots = clusters.slots[: clusters.used[0]]
            for rank in range(0 if is_known else -1, len(slots)):
                slot = slots[rank] if rank >= 0 else EMPTY
                if (target == _ALL) | (slot == source) | (slot == target):
                    _score(kernel, tiles, clusters, scratch, tile, slot)
            if len(clusters.empty_scores) and not is_known:
                store(clusters.empty_scores, tile, load(scratch.scores, EMPTY))
            labels = load(clusters.labels, tile)
            choices, turned = _turn(urn, clusters, slots, scratch, labels, phases, pace)
            store_where(clusters.phases, tile, waiting, turned)
            store(scratch.cumulative, 0, choices)
            movers, lane, changed = bits(waiting) & ~bits(choices == labels), 0, False
            while movers and not changed:
                lane = lowest_bit(movers)
                movers &= movers - 1
                row = tile * LANES + lane
                source, target = label(clusters, row), int(scratch.cumulative[0, lane])
                target = _new_cluster(clusters, streams) if target == EMPTY else target
                changed = _move(kernel, urn, tiles, clusters, row, source, target)
            if not changed:
                break
            if is_full(clusters):
                return
            waiting = waiting & (count_from(0) > lane)


@compiled
def sweep_pinned(
    chain: Chain,
    scratch: Scratch,
    piece: tuple[int, int],
    anchors: tuple[int, int],
    pinned: int,
    streams: Ints,
) -> None:
    """Move the pinned clusters' rows among those alone. It writes only what is a row's own."""
    kernel, urn, tiles, _, clusters = chain
    store(scratch.scores, EMPTY, -math.inf)
    slots, pace = clusters.pinned[:pinned], _pace(streams)
    for tile in range(piece[0] // LANES, (piece[1] + LANES - 1) // LANES):
        labels, free = load(clusters.labels, tile), fill(0.0) > 0.0
        for slot in slots:
            _score(kernel, tiles, clusters, scratch, tile, slot)
            free = free | (labels == slot)
        free = free & _free_rows(clusters.rows, piece, anchors, tile)
        phases = load(clusters.phases, tile)
        choices, turned = _turn(urn, clusters, slots, scratch, labels, phases, pace)
        store_where(clusters.phases, tile, free, turned)
        store(scratch.cumulative, 0, choices)
        movers = bits(free) & ~bits(choices == labels)
        while movers:
            lane = lowest_bit(movers)
            movers &= movers - 1
            clusters.labels[tile * LANES + lane] = int(scratch.cumulative[0, lane])


@inlined
def pin(
    kernel: Kernel, urn: Urn, clusters: Clusters, anchors: tuple[int, int], rng: Generator
) -> int:
    """Draw the weight and parameters of each cluster that holds an anchor. List and count those."""
    for row in range(anchors[0], anchors[0] + anchors[1]):
        slot = label(clusters, row if row < clusters.rows else row - clusters.rows)
        if not is_drawn(clusters.components[slot]):
            draw(kernel, clusters.statistics[slot], clusters.components[slot], rng)
            weight = gamma(rng, join_weight(urn, size(clusters.statistics[slot])))
            clusters.log_weights[slot, 0] = clusters.log_weights[slot, 1] = math.log(weight)
    pinned = 0
    for slot in clusters.slots[: clusters.used[0]]:
        clusters.pinned[pinned] = slot
        pinned += is_drawn(clusters.components[slot])
    return pinned


@inlined
def release(kernel: Kernel, urn: Urn, clusters: Clusters, pinned: int) -> None:
    """Integrate out again what `pin` drew."""
    for slot in clusters.pinned[:pinned]:
        refresh(kernel, urn, clusters, slot)


@inlined
def _free_rows(rows: int, piece: tuple[int, int], anchors: tuple[int, int], tile: int) -> Mask:
    """The rows of the tile that are in the piece and are not anchors."""
    row = count_from(tile * LANES)
    position = where(row < anchors[0], row + rows, row) - anchors[0]
    return (row >= piece[0]) & (row < piece[1]) & (position >= anchors[1])


@inlined
def _pace(streams: Ints) -> float:
    return float(1.0 - _JITTER * first_lane(uniforms(streams)))


@inlined
def _recall_empty(clusters: Clusters, scratch: Scratch, tile: int) -> bool:
    """Put a tile's scores in a new cluster where `_score` would, if they are known."""
    if not len(clusters.empty_scores) or math.isnan(clusters.empty_scores[tile * LANES]):
        return False
    store(scratch.scores, EMPTY, load(clusters.empty_scores, tile))
    return True


@inlined
def _score(
    kernel: Kernel, tiles: Tiles, clusters: Clusters, scratch: Scratch, tile: int, slot: int
) -> None:
    """Log weight plus log density of a tile's rows under one cluster."""
    own, component = fill(0.0) > 0.0, clusters.components[slot]
    weight = fill(clusters.log_weights[slot, 0])
    if not is_drawn(component):
        own = load(clusters.labels, tile) == slot
        weight = where(own, clusters.log_weights[slot, 1], weight)
    density = log_density(kernel, component, tiles.values[tile], tiles.codes[tile], own)
    store(scratch.scores, slot, weight + density)


@inlined
def _turn(
    urn: Urn,
    clusters: Clusters,
    slots: Ints,
    scratch: Scratch,
    labels: Lanes,
    phases: Lanes,
    pace: float,
) -> tuple[Lanes, Lanes]:
    """Each row's next slot, or EMPTY for a new cluster, and its phase there.

    The circle has the new cluster and then `slots`, in units of its longest arc. A row that is
    alone sees K − 1 other clusters, and its new cluster is the one that it has.
    """
    best, alone = fill(-math.inf), fill(0.0) > 0.0
    for slot in slots:
        best = maximum(load(scratch.scores, slot), best)
        if clusters.log_weights[slot, 1] == -math.inf:
            alone = alone | (labels == slot)
    new = where(alone, log_open_weight(urn, len(slots) - 1), log_open_weight(urn, len(slots)))
    new += load(scratch.scores, EMPTY)
    best = maximum(new, best)
    circle = exp(new - best)
    point = phases * circle
    for rank, slot in enumerate(slots):
        store(scratch.cumulative, rank, circle)
        odds = exp(load(scratch.scores, slot) - best)
        if clusters.log_weights[slot, 1] > -math.inf:
            point = where(labels == slot, circle + phases * odds, point)
        circle += odds
    point = where(labels < 0, phases * circle, point)
    point += pace * minimum(circle - 1.0, 1.0)
    point = where(point >= circle, point - circle, point)
    choices, low, high = where(alone, labels, EMPTY), fill(0.0), circle
    for rank, slot in enumerate(slots):
        edge = load(scratch.cumulative, rank)
        choices = where(point >= edge, slot, choices)
        low, high = where(point >= edge, edge, low), where(point >= edge, high, minimum(edge, high))
    return choices, (point - low) / (high - low)


@inlined
def _new_cluster(clusters: Clusters, streams: Ints) -> int:
    """Its place is random, or the circle's order would tell of the rows' past moves."""
    slot = free_slot(clusters, 0)
    clear(clusters.components[slot])
    open_slot(clusters, first_lane(uniforms(streams)))
    return slot


@inlined
def _move(
    kernel: Kernel, urn: Urn, tiles: Tiles, clusters: Clusters, row: int, source: int, target: int
) -> bool:
    """Move a row. Return whether the other rows' probabilities have changed."""
    clusters.labels[row] = target
    changed = False
    for side in range(1 + (source >= 0)):
        slot = source if side else target
        add_row(kernel, clusters.statistics[slot], tiles, row, 1.0 - 2.0 * side)
        if not is_drawn(clusters.components[slot]):
            changed = True
            if size(clusters.statistics[slot]):
                refresh(kernel, urn, clusters, slot)
            else:
                close(clusters, slot)
    return changed
