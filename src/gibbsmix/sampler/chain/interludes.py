"""A batch as runs of the compiled loop, with moves in NumPy between them.

Only a wide table or one with known errors has such moves, so no other waits for them to compile.
They come at fixed iterations, and each leaves the posterior invariant.
"""

from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import from_tiles, to_tiles
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.noise import move_noisy
from gibbsmix.priors.urn import DISCOUNT
from gibbsmix.sampler.chain.iteration import LOG_POSTERIOR, Batch
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import Output, State, run_compiled, tracked

_FIRST_PERIOD = 4  # Before warm-up, whose stages are short.
_ERRORS_PERIOD = 8  # More iterations on the same true values would tell little more.
_ERRORS_WORK, _ERRORS_WORK_PER_DENSITY = 8e5, 300.0  # In the nanoseconds of `Costs`.


def advance(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run a batch on the first `rows` rows."""
    if not (model.noisy or model.measure.period):
        return run_compiled(model, state, batch, rows)
    start, outputs, run = batch.start, [], _run_noisy if model.noisy else _run_focused
    while start < batch.end:
        period = _FIRST_PERIOD if start < 0 else model.measure.period or _ERRORS_PERIOD
        if start % period == 0:
            state = _interlude(model, state)
        end = min(start - start % period + period, batch.end)
        part = batch._replace(start=start, end=end, placed=len(state.labels))
        (state, output), start = run(model, state, part, rows), end
        outputs.append(output)
    return state, Output.join(outputs)


def interlude_work(model: Model, rows: int, clusters: float) -> float:
    """What these moves add to an iteration."""
    work = _ERRORS_WORK + rows * clusters * _ERRORS_WORK_PER_DENSITY
    return work / _ERRORS_PERIOD if model.noisy else model.measure.costs.iteration


def _values(model: Model, state: State, rows: int) -> Floats:
    """(row, column): the first rows' latent values."""
    tiles = model.tiles.values if state.latents is None else state.latents
    return from_tiles(tiles[: -(-rows // LANES)], rows)


def _interlude(model: Model, state: State) -> State:
    """Move what the compiled loop holds still, among the rows that have a cluster."""
    bits, streams, labels = np.random.PCG64(0), state.streams.copy(), state.labels
    bits.state = state.generator  # type: ignore[assignment]
    rng, measure, latents = np.random.Generator(bits), model.measure, state.latents
    x, tiles = _values(model, state, len(labels)).copy(), slice(-(-len(labels) // LANES))
    if model.noisy:
        cells = Cells(x, x, from_tiles(model.tiles.codes[tiles], len(x)), measure.levels)
        weights = rng.gamma(np.bincount(labels) - state.prior_values[DISCOUNT]).clip(1e-300)
        base, labels = move_noisy(
            measure, state.base_values, model.noisy, cells, labels, weights, rng
        )
    else:
        base = measure.reselect(state.base_values, x, labels, rng)
        if latents is not None:
            measure.focus(base).redraw(x, labels, model.intervals, rng, streams)
    if latents is not None:
        latents = latents.copy()
        np.copyto(latents[tiles], to_tiles(x), where=to_tiles(np.ones((len(x), 1), bool)))
    state = replace(state, labels=labels, latents=latents, base_values=base)
    return replace(state, generator=dict(bits.state), streams=streams)


def _run_noisy(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run the compiled loop, to which true values are data, and add the errors' density."""
    assert model.noisy
    state, output = run_compiled(model, state, batch, rows)
    output.trace[:, LOG_POSTERIOR] += model.noisy.log_density(_values(model, state, rows))
    return state, output


def _run_focused(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run the compiled loop on a table of the chosen features, whose cells are all exact."""
    focus, latents = model.measure.focus(state.base_values), state.latents
    x = _values(model, state, rows)
    y = focus.project(x)
    narrow = replace(
        model,
        measure=replace(model.measure, start=focus.kernel, laws=focus.laws),
        tiles=model.tiles._replace(values=to_tiles(y)),
        intervals=Intervals(np.zeros(0, np.int64), np.zeros((0, 0, 2))),
    )
    state = replace(state, base_values=focus.kernel.values, latents=None)
    state, output = run_compiled(narrow, state, batch, rows)
    if len(output.trace):
        follow = tracked(model)
        output.trace[:, output.trace.shape[1] - len(follow) :] += focus.shifts[follow]
        output.trace[:, LOG_POSTERIOR] += focus.log_prior - focus.log_features(y).sum()
        output.trace[:, LOG_POSTERIOR] += 0.0 if latents is None else focus.log_rows(x).sum()
    state = replace(state, base_values=focus.restore(state.base_values), latents=latents)
    return state, output._replace(bases=focus.restore(output.bases))
