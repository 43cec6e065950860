"""Clusters as plain parameters, for the summaries: drawing them, and leaving rows out.

A row of *parameters* has the layout of statistics, and holds a weight, a mean, a covariance and the
probabilities of levels.
"""

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import entry, inlined
from gibbsmix.core.simd import LANES, load, store
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels import cluster
from gibbsmix.kernels.gaussian import block as gaussian
from gibbsmix.kernels.gaussian.triangular import (
    first,
    row_start,
)
from gibbsmix.kernels.layout import COMPONENT_TAIL, Kernel


@entry
def draw_parameters(
    kernel: Kernel, statistics: Floats, bases: Floats, starts: Ints, rng: Generator
) -> None:
    """Replace statistics by drawn parameters. Draw s has its own base, and rows from starts[s]."""
    component = np.zeros(kernel.end + kernel.columns + COMPONENT_TAIL)
    for s in range(len(bases)):
        for i in range(len(kernel.values)):
            kernel.values[i] = bases[s, i]
        gaussian.forget_sizes(kernel)
        for k in range(starts[s], starts[s + 1]):
            row = statistics[k]
            cluster.predict(kernel, row, component)
            cluster.draw(kernel, row, component, rng)
            for i in range(1, kernel.end):
                row[i] = component[i]
            _covariance(kernel, component, row)
            for column in range(len(kernel.level_starts) - 1):
                start = kernel.level_starts[column]
                for i in range(start, kernel.level_starts[column + 1]):
                    row[i] = component[i] / component[start]


@inlined
def _covariance(kernel: Kernel, component: Floats, row: Floats) -> None:
    """Σ = (WᵀW)⁻¹, solved from WΣ = W⁻ᵀ, whose lower triangle is just the diagonal 1 / W."""
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        for i in range(first(kernel, j), j + 1):
            value = 1.0 / component[at + j] if i == j else 0.0
            for k in range(first(kernel, j), j):
                value -= component[at + k] * row[row_start(kernel, max(i, k)) + min(i, k)]
            row[at + i] = value / component[at + j]


@entry
def leave_one_out(kernel: Kernel, statistics: Floats, labels: Ints, tiles: Tiles) -> Floats:
    """(tile, cluster, lane): each row's log predictive density given a cluster's other rows."""
    component = np.zeros(kernel.end + kernel.columns + COMPONENT_TAIL)
    scores = np.zeros((len(tiles.values), len(statistics), LANES))
    for k in range(len(statistics)):
        cluster.predict(kernel, statistics[k], component)
        for t in range(len(scores)):
            own = load(labels, t) == k
            score = cluster.log_density(kernel, component, tiles.values[t], tiles.codes[t], own)
            store(scores, t * len(statistics) + k, score)
    return scores


@entry
def tally(kernel: Kernel, tiles: Tiles, labels: Ints, statistics: Floats) -> None:
    """Add each of the first rows to the statistics of its cluster."""
    for row in range(len(labels)):
        cluster.add_row(kernel, statistics[labels[row]], tiles, row, 1.0)
