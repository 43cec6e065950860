"""Check a run that comes from a file. Compiled code trusts every shape and index in it."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsmix.core.arrays import Ints
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.kernels.fields import statistics_fields
from gibbsmix.priors.urn import DISCOUNT
from gibbsmix.sampler.chain.iteration import K, Moves
from gibbsmix.sampler.chain.limits import most_clusters
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import State
from gibbsmix.sampler.chain.tuning import Goal
from gibbsmix.sampler.runs.run import Chain, Run

_MOST_BLOCKS = 1024  # Each has its own statistics, so more would only exhaust memory.


def check_positions(positions: Ints, rows: int) -> None:
    """Raise a ValueError unless these can be `Model.positions`."""
    _check_array("positions", positions, np.int32, (rows,))
    _require("positions", np.array_equal(np.sort(positions), np.arange(rows)))


def check_floats(name: str, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Raise a ValueError unless every array holds doubles."""
    _require(name, all(array.dtype == np.float64 for array in arrays.values()))


def check_run(model: Model, run: Run) -> None:
    """Raise a ValueError, naming the part at fault, unless this can be a run of the model."""
    goal = run.goal
    _require("cells", np.isfinite(model.tiles.values).all())
    _require("cells", (model.intervals.bounds[..., 0] <= model.intervals.bounds[..., 1]).all())
    _require("seed", _are_whole([run.seed], 0))
    strides = goal.partition_stride, goal.snapshot_stride
    _require("goal", _are_whole([goal.warmup], 0) and _are_whole([goal.draws, goal.thin], 1))
    _require("strides", _are_whole(strides, 1) and strides[1] % strides[0] == 0)
    _require("chains", len(run.chains) > 0)
    for chain in run.chains:
        if chain.state.iteration > 0:
            _check_state(model, chain.state, goal)
            _check_draws(model, chain, goal)


def _check_state(model: Model, state: State, goal: Goal) -> None:
    _require("iteration", _are_whole([state.iteration], 1))
    _check_array("labels", state.labels, np.int32, (model.rows,))
    _cluster_sizes(state.labels, int(state.labels.max()) + 1, model)
    for moves in (state.moves, goal.moves or state.moves):
        _check_moves(moves)
    _require("latents", (state.latents is not None) == model.has_latents)
    if state.latents is not None:
        _check_array("latents", state.latents, np.float64, model.tiles.values.shape)
    _require("discount", state.prior_values[DISCOUNT] < 1)
    _check_array("streams", state.streams, np.uint64, seed_streams(np.random.SeedSequence(0)).shape)
    np.random.PCG64(0).state = state.generator  # type: ignore[assignment]


def _check_moves(moves: Moves) -> None:
    _require("moves", all(0 <= value < math.inf for value in moves))
    _require("moves", _are_whole([moves.pieces, moves.blocks], 0) and moves.anchored <= 1)
    _require("moves", _are_whole([moves.base_steps], 1))
    _require("moves", moves.blocks <= _MOST_BLOCKS)


def _check_draws(model: Model, chain: Chain, goal: Goal) -> None:
    draws = max(chain.state.iteration - goal.warmup, 0) // goal.thin
    _require("number of draws", chain.draws == draws and bool(chain.outputs) == bool(draws))
    if not draws:
        return
    trace, partitions, statistics, bases = chain.output()
    kept, snapshots = trace[:: goal.partition_stride, K], trace[:: goal.snapshot_stride, K]
    _check_array("partitions", partitions, np.unsignedinteger, (len(kept), model.rows))
    _require("trace", ((trace[:, K] >= 1) & (trace[:, K] <= model.rows)).all())
    _require("partitions", np.array_equal(partitions.max(axis=1) + 1.0, kept))
    _require("base", len(bases) == len(snapshots))
    sizes = statistics_fields(model.measure).places["size"]
    described = partitions[:: goal.snapshot_stride // goal.partition_stride]
    for labels, part, count in zip(described, statistics, snapshots.astype(int), strict=True):
        _require("statistics", np.array_equal(part[:, sizes], _cluster_sizes(labels, count, model)))


def _cluster_sizes(labels: Ints, count: int, model: Model) -> Ints:
    """The labels have to be 0 to `count` − 1, each in use."""
    most = min(len(labels), model.prior.most_clusters, most_clusters(model))
    _require("labels", labels.min() == 0 and count <= most)
    sizes = np.bincount(labels)
    _require("labels", sizes.all())
    return sizes


def _check_array(name: str, array: NDArray[Any], dtype: Any, shape: tuple[int, ...]) -> None:
    _require(name, np.issubdtype(array.dtype, dtype) and array.dtype.isnative)
    _require(name, array.shape == shape and np.isfinite(array).all())


def _are_whole(values: Iterable[object], least: int) -> bool:
    return all(isinstance(value, int) and value >= least for value in values)


def _require(name: str, holds: object) -> None:
    if not holds:
        raise ValueError(f"inconsistent {name}")
