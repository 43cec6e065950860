"""How a cluster is held in memory: as rows of numbers that share one layout.

    | size | mean | matrix | categories | ...

*Statistics* hold a cluster's size, mean, scatter about the mean and counts of levels. The *base*
holds its pseudo-observations in the same places: mean precision κ₀, mean m₀, scale Ψ₀ and the
Dirichlet's parameters. So a posterior is the base pooled with statistics.

A *component* is a cluster made ready to score rows, by its predictive density or by drawn
parameters. Its matrix is the whitener W, lower triangular, with WᵀW = Ψ⁻¹ or Σ⁻¹. Its product with
the mean follows the categories, and the constants named below come last.

A matrix is its lower triangle row by row, or its diagonal alone.
"""

import functools
from typing import NamedTuple, Protocol

import numpy as np

from gibbsmix.core.arrays import Floats, Ints

FULL, DIAGONAL, SHARED = range(3)

SIZE = 0
MEAN = 1

# The last entries of the base. A shared covariance's precision and whitener come before them.
DOF = -1
SHARED_LOG_DET = -2
BASE_TAIL = 2

# The last entries of a component. With q = |W(x − mean)|², its log density is
# constant + power · log(1 + gain · q), or constant + gain · q with a shared covariance, or
# constant − q / 2 once it is drawn.
# The OWN_ entries apply to the cluster's own rows, and leave the row out.
CONSTANT, POWER, GAIN = -1, -2, -3
OWN_CONSTANT, OWN_POWER, OWN_GAIN = -4, -5, -6
DRAWN = -7
LOG_MARGINAL = -8
LEVELS_MARGINAL = -9  # The categories' part of that, which is NaN until it is asked for.
COMPONENT_TAIL = 9

MEMO_SIZES = 512


class Kernel(NamedTuple):
    """The base measure in its current state, and the shape of a cluster."""

    structure: int
    """FULL, DIAGONAL or SHARED."""
    columns: int
    """How many are numeric."""
    matrix: int
    """Where the matrix starts."""
    categories: int
    """Where the categories start."""
    end: int
    """Where the categories end: the length of a row of statistics."""
    level_starts: Ints
    """Where each categorical column starts, and then `end`. Each has its total, then its levels."""
    values: Floats
    """The base."""
    memo: Floats
    """Sizes and then their terms, which spare calls to log Γ. Cleared when the base changes."""
    switches: int = 0
    """Where the base says which categorical columns are on. Zero if they always are."""
    least_on: int = 0
    """How many of them have to be."""


class Costs(NamedTuple):
    """The work of a block's operations, or of the whole kernel's, in rough nanoseconds."""

    refresh: float
    """Of one cluster's predictive density, from its statistics."""
    density: float
    """Of one row under one cluster."""
    visit: float = 0.0
    """Of one row in a sweep, its densities aside."""
    move: float = 0.0
    """Of adding one row to a cluster."""
    recount: float = 0.0
    """Of one row in the pass that redraws latent cells, the draws aside."""
    observed: float = 0.0
    """Of the probability of one row's interval cells under one component."""
    iteration: float = 0.0
    """Of whatever else an iteration needs, however few the rows."""


class Block(Protocol):
    """What Python asks of each factor of the kernel."""

    def statistics(self, kernel: Kernel) -> dict[str, Ints]:
        """The name of each of its statistics, and where that lies in a row."""

    def base(self, kernel: Kernel) -> dict[str, Ints]:
        """The same for its part of the base."""

    def positive(self, kernel: Kernel) -> Ints:
        """The places in the base that have to be above zero."""

    def costs(self, kernel: Kernel) -> Costs:
        """Its share of the work."""


def lay_out(structure: int, columns: int, levels: Ints, extra: int = 0) -> Kernel:
    """A kernel of this shape, with a base of zeros that has `extra` places for the covariance."""
    pairs = columns if structure == DIAGONAL else columns * (columns + 1) // 2
    starts = MEAN + columns + pairs + np.concatenate([[0], np.cumsum(levels + 1)]).astype(np.int64)
    offsets = MEAN + columns, int(starts[0]), int(starts[-1])
    values = np.zeros(starts[-1] + extra + BASE_TAIL)
    return Kernel(structure, columns, *offsets, starts, values, np.full(2 * MEMO_SIZES, -1.0))


def matrix_entries(kernel: Kernel) -> tuple[Ints, Ints]:
    """The row and the column of each number in a matrix."""
    return _entries(kernel.columns, kernel.structure == DIAGONAL)


@functools.cache
def _entries(columns: int, diagonal: bool) -> tuple[Ints, Ints]:
    j, i = np.diag_indices(columns) if diagonal else np.tril_indices(columns)
    return j, i


def diagonal_places(kernel: Kernel) -> Ints:
    """Where a matrix's diagonal lies in a row."""
    return kernel.matrix + np.flatnonzero(np.equal(*matrix_entries(kernel)))
