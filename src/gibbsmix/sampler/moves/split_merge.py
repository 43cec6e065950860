"""Split–merge by sequential allocation (Dahl and Newcomb 2022).

Two rows are picked. If they share a cluster, each seeds one half of it and the other rows are dealt
to the halves by their predictive densities. If not, their clusters are merged, and the probability
of dealing them as they are enters the Hastings ratio. The densities are refreshed each time the
halves have nearly doubled, which is still an exact proposal and lets rows be dealt in tiles.

Most merges are refused from the statistics alone, while every split needs a deal. So most splits
are passed over, which the Hastings ratio makes up for by accepting more of the rest.
"""

import math

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import (
    LANES,
    bits,
    count_from,
    fill,
    load,
    lowest_bit,
    maximum,
    total,
    where,
)
from gibbsmix.core.simd_math import exp, log, uniforms
from gibbsmix.core.tiles import copy_row
from gibbsmix.core.variates import below, log_uniform, uniform
from gibbsmix.kernels.cluster import (
    Kernel,
    add_row,
    add_rows,
    log_density,
    log_normaliser,
    pool,
    predict,
    size,
)
from gibbsmix.priors.urn import Urn, log_cluster_weight, log_open_weight
from gibbsmix.sampler.moves.clusters import (
    EMPTY,
    Chain,
    Clusters,
    Scratch,
    close,
    free_slot,
    label,
    open_slot,
    refresh,
)

SPLIT_CHANCE = 1 / 3
"""That a split is tried. From a half to a quarter, real tables mix about equally well."""

_GROWTH = 1.75  # Between refreshes. At 1.25 a deal takes twice as long, and is hardly better.
_FEW = 8  # Fewer rows than this are added to a half faster one by one than as a tile.


@compiled
def split_merge(chain: Chain, scratch: Scratch, rng: Generator, streams: Ints) -> None:
    """Propose one split or merge, and accept it by Metropolis–Hastings."""
    kernel, urn, _, _, clusters = chain
    first, second = below(rng, clusters.rows), below(rng, clusters.rows)
    a, b = label(clusters, first), label(clusters, second)
    if first == second or (a == b and uniform(rng) >= SPLIT_CHANCE):
        return
    threshold, floor = log_uniform(rng), -math.inf
    if a != b:
        merged = clusters.slots[clusters.used[0]]
        pool(kernel, clusters.statistics[a], clusters.statistics[b], clusters.statistics[merged])
        predict(kernel, clusters.statistics[merged], clusters.components[merged])
        # The probability of a deal is at most one, so most merges are refused without dealing.
        floor = threshold + _log_odds(kernel, urn, clusters, (a, b, merged), clusters.used[0] - 1)
        if floor > 0.0:
            return
    halves = free_slot(clusters, 0), free_slot(clusters, 1)
    listed = _list_members(
        clusters, scratch, first, second, below(rng, len(clusters.labels) // LANES)
    )
    members = scratch.members[:listed]
    log_deal = _deal(chain, scratch, members, halves, floor, streams)
    if a == b:
        odds = _log_odds(kernel, urn, clusters, (halves[0], halves[1], a), clusters.used[0])
        if threshold < odds - log_deal:
            for side, half in enumerate(halves):
                for row in scratch.sides[side, : int(size(clusters.statistics[half]))]:
                    clusters.labels[row] = half
                open_slot(clusters, uniform(rng))
            close(clusters, a)
    elif log_deal > floor:
        for row in members:
            clusters.labels[row] = a
        pool(kernel, clusters.statistics[a], clusters.statistics[b], clusters.statistics[a])
        refresh(kernel, urn, clusters, a)
        close(clusters, b)


@inlined
def _log_odds(
    kernel: Kernel, urn: Urn, clusters: Clusters, slots: tuple[int, int, int], count: int
) -> float:
    """Log odds of two clusters against their union, which is one of `count`, but for the deal."""
    odds = log_open_weight(urn, count) - math.log(SPLIT_CHANCE)
    for term in range(4):
        slot, sign = slots[term] if term < 3 else EMPTY, 1.0 if term < 2 else -1.0
        prior = log_cluster_weight(urn, max(size(clusters.statistics[slot]), 1.0))
        odds += sign * (prior + log_normaliser(kernel, clusters.components[slot]))
    return odds


@inlined
def _list_members(clusters: Clusters, scratch: Scratch, first: int, second: int, start: int) -> int:
    """List and count the seeds, then the other rows of their clusters, cyclically from a tile."""
    a, b, members = clusters.labels[first], clusters.labels[second], scratch.members
    members[0], members[1], count = first, second, 2
    tiles = len(clusters.labels) // LANES
    for position in range(start, start + tiles):
        tile = position if position < tiles else position - tiles
        labels = load(clusters.labels, tile)
        found = bits((labels == a) | (labels == b))
        while found:
            members[count] = row = tile * LANES + lowest_bit(found)
            found &= found - 1
            count += (row != first) & (row != second)
    return count


@inlined
def _deal(
    chain: Chain,
    scratch: Scratch,
    members: Ints,
    halves: tuple[int, int],
    floor: float,
    streams: Ints,
) -> float:
    """Deal the members into the halves, and return the log probability of that deal.

    `scratch.sides` lists each half's rows. Two existing clusters are dealt as they are, stopping as
    soon as the log probability falls to `floor`.
    """
    kernel, urn, tiles, intervals, clusters = chain
    a, b = clusters.labels[members[0]], clusters.labels[members[1]]
    tile, sides, nobody = scratch.work.tile, scratch.sides, fill(0.0) > 0.0
    sides[0, 0], sides[1, 0] = members[0], members[1]
    log_deal, dealt, seconds = 0.0, 2, 1
    while a == b or dealt < len(members):
        for side, half in enumerate(halves):
            own, component = clusters.statistics[half], clusters.components[half]
            rows = sides[side, int(size(own)) : seconds if side else dealt - seconds]
            if len(rows) >= _FEW:
                work, latent = scratch.work, bool(np.False_)
                add_rows(kernel, own, component, tiles, intervals, rows, work, streams, latent)
            else:
                for row in rows:
                    add_row(kernel, own, tiles, int(np.intp(row)), 1.0)
            if len(rows):
                refresh(kernel, urn, clusters, half)
        if dealt == len(members):
            break
        due = min(int(dealt * _GROWTH), len(members))
        while dealt < due:
            batch = min(due - dealt, LANES)
            for lane in range(batch):
                copy_row(tiles, members[dealt + lane], tile, lane)
                scratch.scores[0, lane] = clusters.labels[members[dealt + lane]]
            odds = fill(0.0)  # Ends as the log odds of the second half against the first.
            for half in halves:
                component = clusters.components[half]
                density = log_density(kernel, component, tile.values[0], tile.codes[0], nobody)
                odds = density + clusters.log_weights[half, 0] - odds
            lesser = exp(0.0 - maximum(odds, 0.0 - odds))  # The likelier half has odds of one.
            second = load(scratch.scores, 0) == b
            if a == b:
                second = uniforms(streams) * (1.0 + lesser) >= where(odds > 0.0, lesser, 1.0)
            chances = where(second, odds, 0.0) - maximum(odds, 0.0) - log(1.0 + lesser)
            log_deal += total(where(count_from(0) < batch, chances, 0.0))
            if a != b and log_deal <= floor:
                return float(log_deal)
            for lane in range(batch):
                sides[0, dealt - seconds] = sides[1, seconds] = members[dealt]
                dealt, seconds = dealt + 1, seconds + ((bits(second) >> lane) & 1)
    return log_deal
