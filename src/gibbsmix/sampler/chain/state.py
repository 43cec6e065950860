"""One chain, advanced a batch at a time by a pure function.

A batch takes a small state and gives a new one. So it can run on any executor, be saved and
resumed, or be run again with more room when K outgrows its arrays, always with the same draws.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import Tiles, aligned
from gibbsmix.sampler.chain.iteration import PRIOR_VALUES, Batch, K, Moves, Record, iterate
from gibbsmix.sampler.chain.limits import more_slots, most_slots
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.moves.blocks import open_blocks
from gibbsmix.sampler.moves.clusters import Clusters, Scratch


@dataclass(frozen=True)
class State:
    """All that the rest of a chain depends on."""

    iteration: int
    labels: Ints
    """From 0 to K − 1. While starting on a subsample, for the first rows only."""
    latents: Floats | None
    """`Tiles.values`, unless every cell is exact."""
    prior_values: Floats
    base_values: Floats
    generator: dict[str, Any]
    """The state of numpy's PCG64."""
    streams: Ints
    moves: Moves


class Output(NamedTuple):
    """The draws of a batch, as `Record` describes them."""

    trace: Floats
    partitions: Ints
    statistics: list[Floats]
    bases: Floats

    @classmethod
    def join(cls, outputs: list["Output"]) -> "Output":
        """Those of several batches as one."""
        trace, partitions, statistics, bases = zip(*outputs, strict=True)
        joined = [part for batch in statistics for part in batch]
        return cls(np.concatenate(trace), np.concatenate(partitions), joined, np.concatenate(bases))


def tracked(model: Model) -> Ints:
    """The positions in the base that a trace follows."""
    return np.concatenate([np.zeros(0, np.int64), *map(np.ravel, model.measure.sampled.values())])


def run_compiled(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run the compiled loop through a batch, on the first `rows` rows."""
    capacity = min(2 * int(state.labels.max()) + 64, most_slots(model))
    while (result := _attempt(model, state, batch, rows, capacity)) is None:
        capacity = more_slots(model, capacity)
    return result


def _attempt(
    model: Model, state: State, batch: Batch, rows: int, capacity: int
) -> tuple[State, Output] | None:
    measure, tile_count = model.measure, -(-rows // LANES)
    kernel = measure.kernel(state.base_values)
    urn = model.prior.urn(rows, capacity, state.prior_values)
    latents = None
    if state.latents is not None:
        latents = aligned(state.latents.shape)
        latents[:] = state.latents
    values = model.tiles.values if latents is None else latents
    tiles = Tiles(values[:tile_count], model.tiles.codes[:tile_count])
    labels = aligned((tile_count * LANES,), np.int32)
    labels[:] = -1
    labels[: batch.placed] = state.labels + 1
    statistics, components = measure.room(capacity)
    empty_scores = aligned((len(labels) if measure.is_fixed and latents is None else 0,))
    empty_scores[:] = np.nan
    bits, streams = np.random.PCG64(0), state.streams.copy()
    bits.state = state.generator  # type: ignore[assignment]
    rng = np.random.Generator(bits)
    clusters = Clusters(
        rows=rows,
        labels=labels,
        phases=rng.random(out=aligned(labels.shape)),  # Independent of all else, so not kept.
        used=np.array([state.labels.max() + 1], np.int64),
        slots=np.arange(1, capacity),
        pinned=np.zeros(capacity, np.int64),
        statistics=statistics,
        components=components,
        log_weights=np.zeros((capacity, 2)),
        empty_scores=empty_scores,
    )

    def room() -> Scratch:
        return Scratch(
            work=measure.workspace(tiles, len(model.intervals.columns)),
            scores=aligned((capacity, LANES)),
            cumulative=aligned((capacity, LANES)),
            members=np.empty(rows + 1, np.int32),
            sides=np.empty((2, rows), np.int32),
            starts=np.zeros(capacity + 1, np.int64),
        )

    first, end = (max(i - batch.warmup, 0) // batch.thin for i in (batch.start, batch.end))
    partitions, snapshots = (
        len(range(first + -first % stride, end, stride))
        for stride in (batch.partition_stride, batch.snapshot_stride)
    )
    follow = tracked(model)
    record = Record(
        trace=np.empty((end - first, PRIOR_VALUES + len(urn.values) + len(follow))),
        tracked=follow,
        partitions=np.empty((partitions, rows), np.int32),
        statistics=np.zeros((snapshots, *statistics.shape)),
        bases=np.empty((snapshots, len(kernel.values))),
        sizes=np.zeros(capacity),
    )
    chain = kernel, urn, tiles, model.intervals, clusters
    with open_blocks(chain, state.moves.blocks, room, rng) as blocks:
        fitted = iterate(
            chain, measure.laws, room(), blocks, state.moves, batch, record, rng, streams
        )
    if not fitted:
        return None
    state = replace(
        state,
        iteration=batch.end,
        labels=labels[:rows],
        latents=latents,
        prior_values=urn.values,
        base_values=kernel.values,
        generator=dict(bits.state),
        streams=streams,
    )
    most = int(record.trace[:, K].max(initial=1))
    counts = record.trace[-first % batch.snapshot_stride :: batch.snapshot_stride, K].astype(int)
    kept = [part[:count].copy() for part, count in zip(record.statistics, counts, strict=True)]
    compact = record.partitions.astype(np.min_scalar_type(most - 1))
    return state, Output(record.trace, compact, kept, record.bases)
