"""Rows under finite mixtures whose parameters are given."""

import math
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import entry, inlined
from gibbsmix.core.simd import LANES, Lanes, bits, fill, load, maximum, minimum, store, where
from gibbsmix.core.simd_math import exp, log
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels import categorical
from gibbsmix.kernels.gaussian import block as gaussian
from gibbsmix.kernels.gaussian import observed
from gibbsmix.kernels.gaussian.triangular import whiten
from gibbsmix.kernels.layout import COMPONENT_TAIL, DRAWN, SIZE, Kernel

# For a row with interval cells, a component is passed over when its `observed.remoteness` exceeds
# the nearest one's by this much. That is a factor of e^18 in one column alone.
_HOPELESS = 36.0
_NEVER = -1e300


class _Model(NamedTuple):
    parameters: Floats
    components: Floats
    starts: Ints
    votes: Floats
    exact: bool


class _Tile(NamedTuple):
    lower: Floats
    upper: Floats
    errors: Floats
    codes: Ints
    log_densities: Floats
    tallies: Floats


class _Scratch(NamedTuple):
    scores: Floats
    ordered: observed.Ordered
    work: Floats


@entry
def score_mixtures(
    kernel: Kernel,
    parameters: Floats,
    starts: Ints,
    votes: Floats,
    tiles: Tiles,
    upper: Floats,
    errors: Floats,
    exact: bool,
    ordered: observed.Ordered,
    work: Floats,
) -> tuple[Floats, Floats]:
    """Each row's log probability under each mixture, and the mean vote of its components.

    A component's votes count by the probability that the row came from it. `tiles` holds the cells'
    lower ends. The results are (tile, mixture, lane) and (tile, vote, lane).
    """
    components = np.zeros((len(parameters), kernel.end + kernel.columns + COMPONENT_TAIL))
    for k in range(len(parameters)):
        for i in range(kernel.end):
            components[k, i] = parameters[k, i]
        gaussian.fix(kernel, components[k], whiten(kernel, components[k]))
        components[k, SIZE], components[k, DRAWN] = math.log(parameters[k, SIZE]), 1.0
    model = _Model(parameters, components, starts, votes, exact)
    scratch = _Scratch(np.zeros((len(parameters), LANES)), ordered, work)
    log_densities = np.zeros((len(upper), len(starts) - 1, LANES))
    tallies = np.zeros((len(upper), votes.shape[1], LANES))
    for t in range(len(upper)):
        tile = _Tile(
            tiles.values[t], upper[t], errors[t], tiles.codes[t], log_densities[t], tallies[t]
        )
        _score_tile(kernel, model, tile, scratch)
    return log_densities, tallies


@inlined
def _score_tile(kernel: Kernel, model: _Model, tile: _Tile, scratch: _Scratch) -> None:
    scores, mixtures = scratch.scores, len(model.starts) - 1
    steps = 0
    if not model.exact:
        steps = observed.put_in_order(kernel, tile.lower, tile.upper, tile.errors, scratch.ordered)
    for s in range(mixtures):
        start, count = model.starts[s], model.starts[s + 1] - model.starts[s]
        best, mass = _score_components(kernel, model, tile, scratch, steps, s), fill(0.0)
        for k in range(count):
            store(scores, k, exp(load(scores, k) - best))
            mass += load(scores, k)
        store(tile.log_densities, s, best + log(mass))
        share = 1.0 / (mass * mixtures)
        for option in range(model.votes.shape[1]):
            tally = fill(0.0)
            for k in range(count):
                tally += load(scores, k) * model.votes[start + k, option]
            store(tile.tallies, option, load(tile.tallies, option) + tally * share)


@inlined
def _score_components(
    kernel: Kernel, model: _Model, tile: _Tile, scratch: _Scratch, steps: int, s: int
) -> Lanes:
    """Store log weight + log probability for each component of mixture s. Return the largest."""
    start, count = model.starts[s], model.starts[s + 1] - model.starts[s]
    best, nearest, nobody = fill(_NEVER), fill(math.inf), fill(0.0) > 0.0
    reach = math.inf if len(tile.errors) else _HOPELESS  # Errors bring far clusters back in.
    for k in range(0 if model.exact else count):
        distance = observed.remoteness(kernel, model.parameters[start + k], tile.lower, tile.upper)
        store(scratch.scores, k, distance)
        nearest = minimum(distance, nearest)
    for k in range(count):
        component, score = model.components[start + k], fill(_NEVER)
        hopeful = load(scratch.scores, k) <= nearest + reach
        if model.exact:
            score = gaussian.log_density(kernel, component, tile.lower, nobody)
        elif bits(hopeful):
            value = observed.log_probability(
                kernel, model.parameters[start + k], scratch.ordered, steps, scratch.work
            )
            score = where(hopeful, value, _NEVER)
        if len(tile.codes):
            score += categorical.log_probability(kernel.level_starts, component, tile.codes, nobody)
        score = maximum(score + component[SIZE], _NEVER)
        store(scratch.scores, k, score)
        best = maximum(score, best)
    return best
