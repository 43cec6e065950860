"""The compiled loop: the moves of one iteration in order, and the record of each draw."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, entry, inlined
from gibbsmix.core.variates import below
from gibbsmix.kernels.cluster import (
    Hyperpriors,
    Kernel,
    draw_common,
    draw_numeric,
    log_base_prior,
    log_normaliser,
    size,
    update_base,
)
from gibbsmix.priors.families import log_prior, update_urn
from gibbsmix.priors.urn import Urn, join_weight
from gibbsmix.sampler.moves.blocks import COUNT, REDRAW, SWEEP, Blocks, share
from gibbsmix.sampler.moves.clusters import EMPTY, Chain, Clusters, Scratch, is_full, refresh_all
from gibbsmix.sampler.moves.latents import recount
from gibbsmix.sampler.moves.split_merge import split_merge
from gibbsmix.sampler.moves.sweep import pin, release, sweep

K, ENTROPY, LOG_POSTERIOR, PRIOR_VALUES = range(4)
"""The columns of a trace. The prior's values are followed by the base's sampled ones."""


class Moves(NamedTuple):
    """What one iteration does. Latents and the prior's parameters are always updated."""

    pieces: int
    """How many pieces the sweep is made in, each with fresh anchors. Zero gives no sweep."""
    anchored: float
    """The share of rows that each piece holds as anchors. Zero gives the collapsed sweep."""
    split_merges: float
    """Pairs of rows that are picked for one per iteration, on average."""
    blocks: int = 0
    """How many blocks the rows are cut into for threads, in a sweep of one piece. Or none."""
    base_steps: int = 1
    """How often the clusters' parameters and the base take turns."""


class Batch(NamedTuple):
    """A run of iterations, numbered from the start of warm-up."""

    start: int
    end: int
    placed: int
    """How many rows have a cluster. The first sweep places the others."""
    warmup: int
    thin: int
    partition_stride: int
    snapshot_stride: int


class Record(NamedTuple):
    """Where a batch writes its draws."""

    trace: Floats
    """(draw, quantity)."""
    tracked: Ints
    """The positions in the base that the trace follows."""
    partitions: Ints
    """(kept draw, row), with clusters numbered from zero."""
    statistics: Floats
    """(snapshot, cluster, statistic)."""
    bases: Floats
    """(snapshot, entry)."""
    sizes: Floats
    """Room for a size per cluster."""


@entry
def iterate(
    chain: Chain,
    laws: Hyperpriors,
    scratch: Scratch,
    blocks: Blocks,
    moves: Moves,
    batch: Batch,
    record: Record,
    rng: Generator,
    streams: Ints,
) -> bool:
    """Run a batch in place. Return False if it ran out of slots and has to be run again."""
    kernel, urn, _, intervals, clusters = chain
    rows, latent = clusters.rows, len(intervals.columns) > 0
    # numba would compile a second copy for a literal False.
    if not _recount(chain, scratch, blocks, streams, bool(np.False_)):
        return False
    refresh_all(kernel, urn, clusters)
    placed, draws = batch.placed, int(np.intp(0))  # And for a literal zero.
    partitions = snapshots = draws
    for iteration in range(batch.start, batch.end):
        for i in range(moves.pieces):
            piece = i * rows // moves.pieces, (i + 1) * rows // moves.pieces
            anchors = _pick_anchors(moves, piece, rows, rng) if placed == rows else (0, placed)
            pinned = pin(kernel, urn, clusters, anchors, rng)
            if moves.blocks and placed == rows:
                order = SWEEP, below(rng, moves.blocks), pinned, anchors[0], anchors[1]
                if not share(kernel, clusters, blocks, order):
                    return False
            else:
                sweep(chain, scratch, piece, anchors, streams)
            if is_full(clusters):
                return False
            release(kernel, urn, clusters, pinned)
        placed = rows

        rate = moves.split_merges
        for _ in range(int((iteration + 1) * rate) - int(iteration * rate)):
            split_merge(chain, scratch, rng, streams)
            if is_full(clusters):
                return False

        slots, weight = clusters.slots[: clusters.used[0]], join_weight(urn, 1.0)
        sizes = record.sizes[: len(slots)]
        for rank in range(len(slots)):
            sizes[rank] = size(clusters.statistics[slots[rank]])
        update_urn(urn, sizes, rows, rng)
        changed = draw_common(kernel, clusters.statistics, slots, scratch.work, rng)
        for step in range(moves.base_steps if laws.active else int(latent)):
            for slot in slots:
                draw_numeric(kernel, clusters.statistics[slot], clusters.components[slot], rng)
            if latent and not step and not _recount(chain, scratch, blocks, streams, latent):
                return False
            if laws.active:
                update_base(kernel, laws, clusters.components, slots, scratch.work.rows, rng)
        if changed or latent or laws.active or join_weight(urn, 1.0) != weight:
            refresh_all(kernel, urn, clusters)

        index, skipped = divmod(iteration - batch.warmup, batch.thin)
        if index < 0 or skipped != batch.thin - 1:
            continue
        _trace(kernel, laws, urn, clusters, scratch, record, draws)
        draws += 1
        if index % batch.partition_stride == 0:
            _number_clusters(clusters, scratch, record.partitions[partitions])
            partitions += 1
        if index % batch.snapshot_stride == 0:
            _snapshot(kernel, clusters, record, snapshots)
            snapshots += 1
    _number_clusters(clusters, scratch, clusters.labels)
    return True


@inlined
def _pick_anchors(
    moves: Moves, piece: tuple[int, int], rows: int, rng: Generator
) -> tuple[int, int]:
    """(first row, count). Where there is room they lie outside the piece, so all of that moves."""
    count = int(moves.anchored * rows)
    room = rows - (piece[1] - piece[0]) - count
    return (piece[1] + below(rng, room + 1 if room >= 0 else rows)) % rows, count


@compiled
def _recount(chain: Chain, scratch: Scratch, blocks: Blocks, streams: Ints, latent: bool) -> bool:
    kernel, _, tiles, intervals, clusters = chain
    if len(blocks.statistics):
        return share(kernel, clusters, blocks, (REDRAW if latent else COUNT, 0, 0, 0, 0))
    span, statistics = (0, clusters.rows), clusters.statistics
    recount(kernel, tiles, intervals, clusters, scratch, span, statistics, streams, latent)
    return True


@inlined
def _trace(
    kernel: Kernel,
    laws: Hyperpriors,
    urn: Urn,
    clusters: Clusters,
    scratch: Scratch,
    record: Record,
    index: int,
) -> None:
    count, trace = clusters.used[0], record.trace[index]
    log_posterior = log_prior(urn, record.sizes[:count], clusters.rows)
    log_posterior -= count * log_normaliser(kernel, clusters.components[EMPTY])
    log_posterior += log_base_prior(kernel, laws, scratch.work)
    entropy = 0.0
    for rank in range(count):
        log_posterior += log_normaliser(kernel, clusters.components[clusters.slots[rank]])
        share = record.sizes[rank] / clusters.rows
        entropy -= share * math.log(share)
    trace[K], trace[ENTROPY], trace[LOG_POSTERIOR] = count, entropy * (count > 1), log_posterior
    for i in range(len(urn.values)):
        trace[PRIOR_VALUES + i] = urn.values[i]
    for i in range(len(record.tracked)):
        trace[PRIOR_VALUES + len(urn.values) + i] = kernel.values[record.tracked[i]]


@inlined
def _number_clusters(clusters: Clusters, scratch: Scratch, numbers: Ints) -> None:
    for rank in range(clusters.used[0]):
        scratch.starts[clusters.slots[rank]] = rank
    for row in range(clusters.rows):
        numbers[row] = scratch.starts[clusters.labels[row]]


@inlined
def _snapshot(kernel: Kernel, clusters: Clusters, record: Record, index: int) -> None:
    for rank in range(clusters.used[0]):
        for i in range(record.statistics.shape[2]):
            record.statistics[index, rank, i] = clusters.statistics[clusters.slots[rank], i]
    for i in range(len(kernel.values)):
        record.bases[index, i] = kernel.values[i]
