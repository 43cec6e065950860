"""The Gibbs sweep over rows: collapsed, or anchored for speed on larger tables.

A row joins cluster j with weight (n_j − σ) · p(x | the cluster's other rows), and opens a new one
with the prior's weight times p(x). The draw is Metropolised (Liu 1996), so a row in doubt moves
more often than by a plain Gibbs step. Sixteen rows are drawn at once. Most stay where they are;
when one moves, the rows after it are drawn again from the same uniforms. The result is that of a
sweep that visits one row at a time.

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
    bits,
    count_from,
    fill,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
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
    refresh,
    set_rank,
)

_ALL = -1


@compiled
def sweep(
    chain: Chain, scratch: Scratch, piece: tuple[int, int], anchors: tuple[int, int], streams: Ints
) -> None:
    """Redraw the cluster of each row in a piece of the table, which is (start, end).

    The anchors stand still. They are (first row, count), cyclically, and may lie anywhere.
    `pin` comes before this, and `release` after.
    """
    kernel, urn, tiles, _, clusters = chain
    for tile in range(piece[0] // LANES, (piece[1] + LANES - 1) // LANES):
        waiting = _free_rows(clusters.rows, piece, anchors, tile)
        if not waiting:
            continue
        u = uniforms(streams)
        source = target = _ALL
        while waiting:
            for rank in range(-1, clusters.used[0]):
                slot = clusters.slots[rank] if rank >= 0 else EMPTY
                if (target == _ALL) | (slot == source) | (slot == target):
                    _score(kernel, tiles, clusters, scratch, tile, slot)
            labels = load(clusters.labels, tile)
            choices = _choose(urn, clusters, clusters.used[0], scratch, labels, u)
            store(scratch.cumulative, 0, choices)
            movers = waiting & ~bits(choices == labels)
            unvisited, waiting = waiting, 0
            while movers:
                lane = lowest_bit(movers)
                movers &= movers - 1
                row = tile * LANES + lane
                source, target = label(clusters, row), int(scratch.cumulative[0, lane])
                target, changed = _move(kernel, urn, tiles, clusters, row, source, target)
                if changed:
                    waiting = unvisited & -(2 << lane)
                    break
            if is_full(clusters):
                return


@compiled
def sweep_pinned(
    chain: Chain,
    scratch: Scratch,
    piece: tuple[int, int],
    anchors: tuple[int, int],
    pinned: int,
    streams: Ints,
) -> None:
    """Move the rows of the pinned clusters among those alone. This writes nothing but labels."""
    kernel, urn, tiles, _, clusters = chain
    store(scratch.scores, EMPTY, -math.inf)
    for tile in range(piece[0] // LANES, (piece[1] + LANES - 1) // LANES):
        labels, movers = load(clusters.labels, tile), 0
        for slot in clusters.slots[:pinned]:
            _score(kernel, tiles, clusters, scratch, tile, slot)
            movers |= bits(labels == slot)
        choices = _choose(urn, clusters, pinned, scratch, labels, uniforms(streams))
        store(scratch.cumulative, 0, choices)
        movers &= _free_rows(clusters.rows, piece, anchors, tile) & ~bits(choices == labels)
        while movers:
            lane = lowest_bit(movers)
            movers &= movers - 1
            clusters.labels[tile * LANES + lane] = int(scratch.cumulative[0, lane])


@inlined
def pin(
    kernel: Kernel, urn: Urn, clusters: Clusters, anchors: tuple[int, int], rng: Generator
) -> int:
    """Draw the weight and parameters of each cluster that holds an anchor.

    Those clusters go to the front of the slots, where they stay. Return their number.
    """
    pinned = 0
    for row in range(anchors[0], anchors[0] + anchors[1]):
        slot = label(clusters, row if row < clusters.rows else row - clusters.rows)
        if not is_drawn(clusters.components[slot]):
            draw(kernel, clusters.statistics[slot], clusters.components[slot], rng)
            weight = gamma(rng, join_weight(urn, size(clusters.statistics[slot])))
            clusters.log_weights[slot, 0] = clusters.log_weights[slot, 1] = math.log(weight)
            set_rank(clusters, slot, pinned)
            pinned += 1
    return pinned


@inlined
def release(kernel: Kernel, urn: Urn, clusters: Clusters, pinned: int) -> None:
    """Integrate out again what `pin` drew."""
    for slot in clusters.slots[:pinned]:
        refresh(kernel, urn, clusters, slot)


@inlined
def _free_rows(rows: int, piece: tuple[int, int], anchors: tuple[int, int], tile: int) -> int:
    """A bit for each row of the tile that is in the piece and is not an anchor."""
    row = count_from(tile * LANES)
    position = where(row < anchors[0], row + rows, row) - anchors[0]
    return int(bits((row >= piece[0]) & (row < piece[1]) & (position >= anchors[1])))


@inlined
def _score(
    kernel: Kernel, tiles: Tiles, clusters: Clusters, scratch: Scratch, tile: int, slot: int
) -> None:
    """Log weight plus log density of a tile's rows under one cluster."""
    own, component = load(clusters.labels, tile) == slot, clusters.components[slot]
    weight = where(own, clusters.log_weights[slot, 1], clusters.log_weights[slot, 0])
    density = log_density(kernel, component, tiles.values[tile], tiles.codes[tile], own)
    store(scratch.scores, slot, weight + density)


@inlined
def _choose(
    urn: Urn, clusters: Clusters, count: int, scratch: Scratch, labels: Lanes, u: Lanes
) -> Lanes:
    """Each row's slot among the first `count`, or EMPTY for a new cluster.

    Another place j is proposed with probability p_j / (1 − p_own), and accepted with probability
    (1 − p_own) / (1 − p_j). Where the uniform falls within j's interval is a second uniform.
    A row that is alone sees K − 1 other clusters, and its new cluster is the one that it has.
    """
    best, alone = fill(-math.inf), fill(0.0) > 0.0
    for rank in range(count):
        slot = clusters.slots[rank]
        best = maximum(load(scratch.scores, slot), best)
        if clusters.log_weights[slot, 1] == -math.inf:
            alone = alone | (labels == slot)
    new = where(alone, log_open_weight(urn, count - 1), log_open_weight(urn, count))
    new += load(scratch.scores, EMPTY)
    best = maximum(new, best)
    new = exp(new - best)
    own, others = where(alone, new, 0.0), where(alone, 0.0, new)
    for rank in range(count):
        slot = clusters.slots[rank]
        store(scratch.cumulative, rank, others)
        odds = exp(load(scratch.scores, slot) - best)
        own = where(labels == slot, own + odds, own)
        others = where(labels == slot, others, others + odds)
    point, proposals, low, high = u * others, fill(EMPTY), fill(0.0), others
    for rank in range(count):
        edge = load(scratch.cumulative, rank)
        proposals = where(point >= edge, clusters.slots[rank], proposals)
        low, high = where(point >= edge, edge, low), where(point >= edge, high, minimum(edge, high))
    accepted = (point - low) * (others - (high - low) + own) < (high - low) * others
    return where(accepted | (labels < 0), proposals, labels)


@inlined
def _move(
    kernel: Kernel, urn: Urn, tiles: Tiles, clusters: Clusters, row: int, source: int, target: int
) -> tuple[int, bool]:
    """Move a row. Return its slot, and whether the other rows' probabilities have changed."""
    if target == EMPTY:
        target = free_slot(clusters, 0)
        clear(clusters.components[target])
        clusters.used[0] += 1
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
    return target, changed
