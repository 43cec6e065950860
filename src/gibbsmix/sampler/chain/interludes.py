"""A batch as runs of the compiled loop, with moves in NumPy between them.

Only a wide table has such moves, so no other waits for them to compile. They come at fixed
iterations, and each leaves the posterior invariant.
"""

from dataclasses import replace

import numpy as np

from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import from_tiles, to_tiles
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.sampler.chain.iteration import LOG_POSTERIOR, Batch
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import Output, State, run_compiled, tracked

_FIRST_PERIOD = 4  # Before warm-up, whose stages are short.


def advance(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run a batch on the first `rows` rows."""
    if not model.measure.period:
        return run_compiled(model, state, batch, rows)
    start, outputs = batch.start, []
    while start < batch.end:
        period = _FIRST_PERIOD if start < 0 else model.measure.period
        if start % period == 0:
            state = _interlude(model, state)
        end = min(start - start % period + period, batch.end)
        run = batch._replace(start=start, end=end, placed=len(state.labels))
        state, output = _run_focused(model, state, run, rows)
        start = end
        outputs.append(output)
    return state, Output.join(outputs)


def _interlude(model: Model, state: State) -> State:
    """Choose the features again, and redraw the latent cells, which the loop does not see."""
    bits, streams, rows = np.random.PCG64(0), state.streams.copy(), len(state.labels)
    bits.state = state.generator  # type: ignore[assignment]
    rng, latents = np.random.Generator(bits), state.latents
    tiles = slice(-(-rows // LANES))
    x = from_tiles((model.tiles.values if latents is None else latents)[tiles], rows).copy()
    base = model.measure.reselect(state.base_values, x, state.labels, rng)
    if latents is not None:
        model.measure.focus(base).redraw(x, state.labels, model.intervals, rng, streams)
        latents = latents.copy()
        np.copyto(latents[tiles], to_tiles(x), where=to_tiles(np.ones((rows, 1), bool)))
    generator = dict(bits.state)
    return replace(state, base_values=base, latents=latents, generator=generator, streams=streams)


def _run_focused(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run the compiled loop on a table of the chosen features, whose cells are all exact."""
    focus, latents = model.measure.focus(state.base_values), state.latents
    x = from_tiles((model.tiles.values if latents is None else latents)[: -(-rows // LANES)], rows)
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
