"""The categorical block: Dirichlet probabilities, independent across columns.

A missing cell is left out of its column's counts, which integrates it out.
"""

import math

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import LANES, Lanes, Mask, fill, gather, load, maximum, where
from gibbsmix.core.simd_math import log
from gibbsmix.core.tiles import Tiles
from gibbsmix.core.variates import gamma
from gibbsmix.kernels.layout import DRAWN, Costs, Kernel

LEVEL_MASS = 2.0
"""The sum of a column's Dirichlet parameters, so that many levels do not outweigh a few rows."""


class Categorical:
    """This block as a `layout.Block`."""

    def start(self, kernel: Kernel) -> None:
        """Fill in the base: equal parameters, of a half at most."""
        for start, end in zip(kernel.level_starts, kernel.level_starts[1:], strict=False):
            levels = end - start - 1
            mass = min(LEVEL_MASS, levels / 2)
            kernel.values[start], kernel.values[start + 1 : end] = mass, mass / levels

    def statistics(self, kernel: Kernel) -> dict[str, Ints]:
        """How many rows have a level in each column, and how many have each level."""
        totals = kernel.level_starts[:-1]
        return {"level_totals": totals, "level_counts": np.setdiff1d(self.positive(kernel), totals)}

    def base(self, kernel: Kernel) -> dict[str, Ints]:
        """The Dirichlet's parameters lie where the counts do."""
        totals, levels = self.statistics(kernel).values()
        return {"level_totals": totals, "level_masses": levels}

    def positive(self, kernel: Kernel) -> Ints:
        """All of them."""
        return np.arange(kernel.categories, kernel.end)

    def costs(self, kernel: Kernel) -> Costs:
        """A look-up and a log for each column."""
        return Costs(2 * (kernel.end - kernel.categories), len(kernel.level_starts) - 1)


@inlined
def add_row(kernel: Kernel, statistics: Floats, tiles: Tiles, row: int, sign: float) -> None:
    """Count a row's levels (sign 1), or take them off (sign −1)."""
    for column in range(tiles.codes.shape[1]):
        code = tiles.codes[row // LANES, column, row % LANES]
        if code >= 0:
            statistics[kernel.level_starts[column]] += sign
            statistics[kernel.level_starts[column] + 1 + code] += sign


@inlined
def pool(kernel: Kernel, a: Floats, b: Floats, pooled: Floats) -> None:
    """The counts of two clusters as one."""
    for i in range(kernel.categories, kernel.end):
        pooled[i] = a[i] + b[i]


@inlined
def draw(kernel: Kernel, component: Floats, rng: Generator) -> None:
    """Replace the Dirichlet's parameters by masses in proportion to a draw from it."""
    for column in range(len(kernel.level_starts) - 1):
        start = kernel.level_starts[column]
        component[start] = 0.0
        for level in range(start + 1, kernel.level_starts[column + 1]):
            component[level] = gamma(rng, component[level])
            component[start] += component[level]


@compiled
def log_probability(level_starts: Ints, component: Floats, codes: Ints, own: Mask) -> Lanes:
    """The log probability of a tile's levels. Each row marked `own` is first left out."""
    itself = where(own, 1.0 - component[DRAWN], 0.0)
    value = fill(0.0)
    for column in range(len(codes)):
        start, code = level_starts[column], load(codes, column)
        share = (gather(component, code + (start + 1)) - itself) / (component[start] - itself)
        value += where(code < 0.0, 0.0, log(maximum(share, 1e-300)))
    return value


@inlined
def log_marginal(kernel: Kernel, component: Floats) -> float:
    """The log normalising constant of the Dirichlet."""
    value = 0.0
    for column in range(len(kernel.level_starts) - 1):
        start = kernel.level_starts[column]
        value -= math.lgamma(component[start])
        for level in range(start + 1, kernel.level_starts[column + 1]):
            value += math.lgamma(component[level])
    return value
