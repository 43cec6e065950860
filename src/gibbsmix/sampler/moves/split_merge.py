"""Split–merge by sequential allocation (Dahl and Newcomb 2022).

Two rows are picked. If they share a cluster, each seeds one half of it and the other rows are dealt
to the halves by their predictive densities. If not, their clusters are merged, and the probability
of dealing them as they are enters the Hastings ratio. The densities are refreshed each time the
halves have grown by a quarter, which is still an exact proposal and lets rows be dealt in tiles.
"""

import math

from numpy.random import Generator

from gibbsmix.core.arrays import Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import LANES, bits, count_from, fill, load, maximum, store, total, where
from gibbsmix.core.simd_math import exp, log, uniforms
from gibbsmix.core.tiles import Tiles, copy_row
from gibbsmix.core.variates import below, log_uniform
from gibbsmix.kernels.cluster import Kernel, add_row, log_density, log_normaliser, pool, size
from gibbsmix.priors.urn import Urn, log_cluster_weight, log_open_weight
from gibbsmix.sampler.moves.clusters import (
    EMPTY,
    Clusters,
    Scratch,
    close,
    free_slot,
    label,
    refresh,
)


@compiled
def split_merge(
    kernel: Kernel,
    urn: Urn,
    tiles: Tiles,
    clusters: Clusters,
    scratch: Scratch,
    rng: Generator,
    streams: Ints,
) -> None:
    """Propose one split or merge, and accept it by Metropolis–Hastings."""
    first, second = below(rng, clusters.rows), below(rng, clusters.rows)
    if first == second:
        return
    a, b = label(clusters, first), label(clusters, second)
    splitting = a == b
    halves = free_slot(clusters, 0), free_slot(clusters, 1)
    threshold, floor = log_uniform(rng), -math.inf
    if not splitting:
        merged = free_slot(clusters, 2)
        pool(kernel, clusters.statistics[a], clusters.statistics[b], clusters.statistics[merged])
        refresh(kernel, urn, clusters, merged)
        # The probability of a deal is at most one, so most merges are refused without dealing.
        floor = threshold + _log_odds(kernel, urn, clusters, (a, b, merged), clusters.used[0] - 1)
        if floor > 0.0:
            return
    listed = _list_members(clusters, scratch, first, second, below(rng, clusters.rows))
    members = scratch.members[:listed]
    log_deal = _deal(kernel, urn, tiles, clusters, scratch, members, halves, floor, streams)
    if splitting:
        odds = _log_odds(kernel, urn, clusters, (halves[0], halves[1], a), clusters.used[0])
        if threshold < odds - log_deal:
            for member in members:
                clusters.labels[max(member, ~member)] = halves[0] if member >= 0 else halves[1]
            clusters.used[0] += 2
            close(clusters, a)
    elif log_deal > floor:
        for member in members:
            clusters.labels[max(member, ~member)] = a
        pool(kernel, clusters.statistics[a], clusters.statistics[b], clusters.statistics[a])
        refresh(kernel, urn, clusters, a)
        close(clusters, b)


@inlined
def _log_odds(
    kernel: Kernel, urn: Urn, clusters: Clusters, slots: tuple[int, int, int], count: int
) -> float:
    """Log posterior odds of two clusters against their union, which is one of `count` clusters."""
    odds = log_open_weight(urn, count)
    for term in range(4):
        slot, sign = slots[term] if term < 3 else EMPTY, 1.0 if term < 2 else -1.0
        prior = log_cluster_weight(urn, max(size(clusters.statistics[slot]), 1.0))
        odds += sign * (prior + log_normaliser(kernel, clusters.components[slot]))
    return odds


@inlined
def _list_members(clusters: Clusters, scratch: Scratch, first: int, second: int, start: int) -> int:
    """List and count the seeds, then the other rows of their clusters, cyclically from `start`."""
    a, b, members = clusters.labels[first], clusters.labels[second], scratch.members
    members[0], members[1], count = first, second, 2
    for position in range(start, start + clusters.rows):
        row = position if position < clusters.rows else position - clusters.rows
        members[count] = row
        slot = clusters.labels[row]
        count += ((slot == a) | (slot == b)) & (row != first) & (row != second)
    return count


@inlined
def _deal(
    kernel: Kernel,
    urn: Urn,
    tiles: Tiles,
    clusters: Clusters,
    scratch: Scratch,
    members: Ints,
    halves: tuple[int, int],
    floor: float,
    streams: Ints,
) -> float:
    """Deal the members into the halves, and return the log probability of that deal.

    Rows that go to the second half have their bits flipped in `members`. Two existing clusters are
    dealt as they are, stopping as soon as the log probability falls to `floor`.
    """
    a, b = clusters.labels[members[0]], clusters.labels[members[1]]
    tile, nobody = scratch.work.tile, fill(0.0) > 0.0
    log_deal, dealt, due, batch, to_second = 0.0, 0, 2, 2, 0b10
    while True:
        for lane in range(batch):
            side = (to_second >> lane) & 1
            add_row(kernel, clusters.statistics[halves[side]], tiles, members[dealt + lane], 1.0)
            members[dealt + lane] ^= -side
        dealt += batch
        if dealt == due:
            for half in halves:
                refresh(kernel, urn, clusters, half)
            due = min(dealt + max(1, dealt // 4), len(members))
        if dealt == len(members) or log_deal <= floor:
            return log_deal
        batch = min(due - dealt, LANES)
        for lane in range(batch):
            copy_row(tiles, members[dealt + lane], tile, lane)
        odds = fill(0.0)  # Ends as the log odds of the second half against the first.
        for half in halves:
            component = clusters.components[half]
            density = log_density(kernel, component, tile.values[0], tile.codes[0], nobody)
            odds = density + clusters.log_weights[half, 0] - odds
        margin = maximum(odds, 0.0 - odds)
        log_first = 0.0 - maximum(odds, 0.0) - log(1.0 + exp(0.0 - margin))
        if a == b:
            second = uniforms(streams) >= exp(log_first)
        else:
            store(scratch.scores, 0, 0.0)
            for lane in range(batch):
                scratch.scores[0, lane] = clusters.labels[members[dealt + lane]]
            second = load(scratch.scores, 0) == b
        to_second = bits(second)
        log_deal += total(where(count_from(0) < batch, log_first + where(second, odds, 0.0), 0.0))
