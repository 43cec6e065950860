"""All that a move asks of the kernel. Each function is the product of what the blocks do.

A move holds a `Kernel`, its `Hyperpriors`, and rows of statistics and of components. It passes
them to these functions, and never looks inside.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import LANES, Lanes, Mask, count_from
from gibbsmix.core.tiles import Tiles, copy_row
from gibbsmix.kernels import categorical
from gibbsmix.kernels.gaussian import block as gaussian
from gibbsmix.kernels.gaussian import statistics as moments
from gibbsmix.kernels.gaussian.hyperparameters import Hyperpriors as Hyperpriors
from gibbsmix.kernels.gaussian.hyperparameters import log_hyperprior
from gibbsmix.kernels.gaussian.hyperparameters import update_base as update_base
from gibbsmix.kernels.gaussian.latents import redraw
from gibbsmix.kernels.gaussian.statistics import clear as clear
from gibbsmix.kernels.gaussian.triangular import add_precision
from gibbsmix.kernels.layout import DRAWN, LEVELS_MARGINAL, LOG_MARGINAL, MEAN, SIZE
from gibbsmix.kernels.layout import Kernel as Kernel


class Intervals(NamedTuple):
    """The cells of the columns in which some cell is not exact."""

    columns: Ints
    bounds: Floats
    """(row, one of those columns, lower or upper)."""


class Workspace(NamedTuple):
    """Room for the kernel to work in. Nothing here outlives a call."""

    tile: Tiles
    """One tile, which a move may use too."""
    bounds: Floats
    """(column, end, lane)."""
    sums: Floats
    """(statistic, lane), kept at zero."""
    rows: Floats
    """Two rows of statistics."""


@inlined
def size(statistics: Floats) -> float:
    """How many rows a cluster holds."""
    return float(statistics[SIZE])


@inlined
def add_row(kernel: Kernel, statistics: Floats, tiles: Tiles, row: int, sign: float) -> None:
    """Add a row to a cluster (sign 1), or remove it (sign −1)."""
    if statistics[SIZE] + sign == 0.0:
        clear(statistics)
        return
    moments.add_row(kernel, statistics, tiles, row, sign)
    categorical.add_row(kernel, statistics, tiles, row, sign)


@inlined
def pool(kernel: Kernel, a: Floats, b: Floats, pooled: Floats) -> None:
    """The statistics of two clusters as one. `pooled` may be `a`."""
    moments.pool(kernel, a, b, pooled)
    categorical.pool(kernel, a, b, pooled)


@compiled
def predict(kernel: Kernel, statistics: Floats, component: Floats) -> None:
    """Make `component` the predictive density of a cluster, with its parameters integrated out."""
    pool(kernel, kernel.values, statistics, component)
    gaussian.predict(kernel, component, statistics[SIZE])
    categorical.predict(kernel, component)
    component[DRAWN], component[LEVELS_MARGINAL] = 0.0, math.nan


@compiled
def draw(kernel: Kernel, statistics: Floats, component: Floats, rng: Generator) -> None:
    """Replace a cluster's predictive density by parameters drawn from their posterior."""
    gaussian.draw(kernel, component, statistics[SIZE], rng)
    categorical.draw(kernel, component, rng)
    component[DRAWN] = 1.0


@compiled
def draw_numeric(kernel: Kernel, statistics: Floats, component: Floats, rng: Generator) -> None:
    """Draw a cluster's mean and covariance alone, for `update_base` and for latent cells."""
    moments.pool(kernel, kernel.values, statistics, component)
    gaussian.factorise(kernel, component)
    gaussian.draw(kernel, component, statistics[SIZE], rng)


@inlined
def is_drawn(component: Floats) -> bool:
    """Whether a component holds drawn parameters, and not a predictive density."""
    return bool(component[DRAWN])


@inlined
def log_density(kernel: Kernel, component: Floats, x: Floats, codes: Ints, own: Mask) -> Lanes:
    """The log density of a tile of rows. Each row marked `own` is first left out of the cluster."""
    value = gaussian.log_density(kernel, component, x, own)
    if len(codes):
        value += categorical.log_probability(kernel.level_starts, component, codes, own)
    return value


@compiled
def log_normaliser(kernel: Kernel, component: Floats) -> float:
    """A cluster's log marginal likelihood is this for its predictive, less this for no rows."""
    if math.isnan(component[LEVELS_MARGINAL]):
        component[LEVELS_MARGINAL] = categorical.log_marginal(kernel, component)
    return float(component[LOG_MARGINAL] + component[LEVELS_MARGINAL])


@compiled
def draw_common(
    kernel: Kernel, statistics: Floats, slots: Ints, work: Workspace, rng: Generator
) -> bool:
    """Draw what the clusters in `slots` have in common, with their own parameters integrated out.

    Return whether their predictive densities have changed.
    """
    if kernel.switches:
        categorical.draw_switches(kernel, statistics, slots, rng)
    return gaussian.draw_common(kernel, statistics, slots, work.rows, rng) or kernel.switches > 0


@compiled
def log_base_prior(kernel: Kernel, laws: Hyperpriors, work: Workspace) -> float:
    """The log density of what is sampled in the base, up to a constant."""
    value = log_hyperprior(kernel, laws) if laws.active else 0.0
    return (
        value + gaussian.log_common_prior(kernel, work.rows[0]) + categorical.log_switches(kernel)
    )


@compiled
def add_rows(
    kernel: Kernel,
    statistics: Floats,
    component: Floats,
    tiles: Tiles,
    intervals: Intervals,
    members: Ints,
    work: Workspace,
    streams: Ints,
    latent: bool,
) -> None:
    """Add many rows. With `latent`, first redraw their latent cells from the drawn `component`."""
    x, part, law = work.tile.values[0], work.rows[0], work.rows[1]
    clear(part)
    clear(law)
    for j in range(kernel.columns):
        part[MEAN + j] = tiles.values[members[0] // LANES, j, members[0] % LANES]
        law[MEAN + j] = component[MEAN + j]
    if latent:
        add_precision(kernel, component, law)
    for start in range(0, len(members), LANES):
        rows = members[start : start + LANES]
        for lane, row in enumerate(rows):
            copy_row(tiles, row, work.tile, lane)
            categorical.add_row(kernel, part, tiles, int(np.intp(row)), 1.0)
        if latent:
            for lane, row in enumerate(rows):
                for position in range(len(intervals.columns)):
                    work.bounds[position, 0, lane] = intervals.bounds[row, position, 0]
                    work.bounds[position, 1, lane] = intervals.bounds[row, position, 1]
            redraw(kernel, law, x, work.bounds, intervals.columns, streams)
            for lane, row in enumerate(rows):
                for j in range(kernel.columns):
                    tiles.values[row // LANES, j, row % LANES] = x[j, lane]
        moments.add_tile(kernel, work.sums, x, part, count_from(0) < len(rows))
    moments.collect(kernel, work.sums, len(members), part)
    pool(kernel, statistics, part, statistics)
