"""The categorical block: Dirichlet probabilities, independent across columns.

A missing cell is left out of its column's counts, which integrates it out.

A column may have a switch. While that is off, all clusters share one set of probabilities from the
same Dirichlet law, so the column says nothing about the partition and the moves skip it. Given the
partition, both cases have a closed form, and so the switch has a Gibbs step. The number of columns
that are on is uniform a priori.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import LANES, Lanes, Mask, fill, gather, load, maximum, where
from gibbsmix.core.simd_math import log
from gibbsmix.core.tiles import Tiles
from gibbsmix.core.variates import gamma, uniform
from gibbsmix.kernels.layout import BASE_TAIL, DRAWN, Costs, Kernel

_MOST_MASS = 2.0  # Of a column's Dirichlet, so that many levels do not outweigh a few rows.
_LEAST_ON = 2  # With no numeric column. One category alone cannot tell any partition from another.
_CERTAIN = 1e12  # A Dirichlet of this mass is its mean, whatever counts are added to it.


def level_mass(levels: int) -> float:
    """The sum of a column's Dirichlet parameters, which are equal and at most a half."""
    return min(_MOST_MASS, levels / 2)


@dataclass(frozen=True)
class Categorical:
    """This block as a `layout.Block`."""

    switched: bool
    """Whether the base has a switch for each column, and then the log density that they add."""

    def lay_out(self, kernel: Kernel) -> Kernel:
        """The kernel with this block's part of the base filled in. Every switch starts on."""
        for start, end in zip(kernel.level_starts, kernel.level_starts[1:], strict=False):
            mass = level_mass(end - start - 1)
            kernel.values[start], kernel.values[start + 1 : end] = mass, mass / (end - start - 1)
        columns, switches = len(kernel.level_starts) - 1, len(kernel.values) - BASE_TAIL
        if not (self.switched and columns):
            return kernel
        values = np.insert(kernel.values, switches, [1.0] * columns + [0.0])
        least = 0 if kernel.columns else min(columns, _LEAST_ON)
        return kernel._replace(values=values, switches=switches, least_on=least)

    def statistics(self, kernel: Kernel) -> dict[str, Ints]:
        """How many rows have a level in each column, and how many have each level."""
        totals = kernel.level_starts[:-1]
        return {"level_totals": totals, "level_counts": np.setdiff1d(self.positive(kernel), totals)}

    def base(self, kernel: Kernel) -> dict[str, Ints]:
        """The Dirichlet's parameters lie where the counts do."""
        totals, levels = self.statistics(kernel).values()
        places = {"level_totals": totals, "level_masses": levels}
        if kernel.switches:
            places["switches"] = kernel.switches + np.arange(len(totals))
            places["switches_log_density"] = np.array(kernel.switches + len(totals))
        return places

    def positive(self, kernel: Kernel) -> Ints:
        """The Dirichlet's parameters."""
        return np.arange(kernel.categories, kernel.end)

    def costs(self, kernel: Kernel) -> Costs:
        """A look-up and a log for each column."""
        return Costs(2 * (kernel.end - kernel.categories), len(kernel.level_starts) - 1)


def fix_idle(kernel: Kernel, statistics: Floats, rng: Generator) -> None:
    """Draw the shared probabilities of each column that is off, and write them into the base.

    The column is then on again, under a Dirichlet so narrow that every cluster draws just those.
    """
    switches = kernel.values[kernel.switches :][: len(kernel.level_starts) - 1]
    for column in np.flatnonzero(switches == 0) if kernel.switches else ():
        start, end = kernel.level_starts[column : column + 2]
        masses = kernel.values[start + 1 : end] + statistics[:, start + 1 : end].sum(axis=0)
        kernel.values[start + 1 : end] = _CERTAIN * rng.dirichlet(masses)
        kernel.values[start], switches[column] = _CERTAIN, 1.0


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
def predict(kernel: Kernel, component: Floats) -> None:
    """Mark each column that is off by a total of zero."""
    for column in range(len(kernel.level_starts) - 1 if kernel.switches else 0):
        component[kernel.level_starts[column]] *= kernel.values[kernel.switches + column]


@inlined
def draw(kernel: Kernel, component: Floats, rng: Generator) -> None:
    """Replace the Dirichlet's parameters by masses in proportion to a draw from it."""
    for column in range(len(kernel.level_starts) - 1):
        start = kernel.level_starts[column]
        if component[start]:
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
        if component[start]:
            share = (gather(component, code + (start + 1)) - itself) / (component[start] - itself)
            value += where(code < 0.0, 0.0, log(maximum(share, 1e-300)))
    return value


@inlined
def log_marginal(kernel: Kernel, component: Floats) -> float:
    """The log normalising constant of the Dirichlet."""
    value = 0.0
    for column in range(len(kernel.level_starts) - 1):
        start = kernel.level_starts[column]
        if component[start]:
            value -= math.lgamma(component[start])
            for level in range(start + 1, kernel.level_starts[column + 1]):
                value += math.lgamma(component[level])
    return value


@compiled
def draw_switches(kernel: Kernel, statistics: Floats, slots: Ints, rng: Generator) -> None:
    """Draw each switch in turn, given the partition and the other switches."""
    base, columns = kernel.values, len(kernel.level_starts) - 1
    others = idle = 0.0
    for column in range(columns):
        others += base[kernel.switches + column]
    for column in range(columns):
        start, apart, together = kernel.level_starts[column], 0.0, 0.0
        for i in range(start, kernel.level_starts[column + 1]):
            sign, pooled, empty = -1.0 if i == start else 1.0, base[i], math.lgamma(base[i])
            for slot in slots:
                pooled += statistics[slot, i]
                apart += sign * (math.lgamma(base[i] + statistics[slot, i]) - empty)
            together += sign * (math.lgamma(pooled) - empty)
        others -= base[kernel.switches + column]
        odds_off = math.exp(together - apart) * (columns - others) / (others + 1.0)
        on = others < kernel.least_on or uniform(rng) * (1.0 + odds_off) < 1.0
        base[kernel.switches + column] = on
        others += on
        idle += 0.0 if on else together
    prior = math.lgamma(others + 1.0) + math.lgamma(columns - others + 1.0)
    base[kernel.switches + columns] = idle + prior


@inlined
def log_switches(kernel: Kernel) -> float:
    """The log prior of the switches, plus the log evidence of the columns that are off."""
    at = kernel.switches + len(kernel.level_starts) - 1
    return float(kernel.values[at]) if kernel.switches else 0.0
