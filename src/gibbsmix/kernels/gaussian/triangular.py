"""Linear algebra on the matrix of a row, in place."""

import math

from numpy.random import Generator

from gibbsmix.core.arrays import Floats
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import Lanes, fill, load
from gibbsmix.core.variates import gamma, normal
from gibbsmix.kernels.layout import DIAGONAL, Kernel


@inlined
def first(kernel: Kernel, j: int) -> int:
    """The first column of row j that a matrix holds."""
    return j if kernel.structure == DIAGONAL else 0


@inlined
def stop(kernel: Kernel, j: int) -> int:
    """One past the last row of column j that a matrix holds."""
    return j + 1 if kernel.structure == DIAGONAL else kernel.columns


@inlined
def row_start(kernel: Kernel, j: int) -> int:
    """Entry (j, i) of the matrix is at `row_start(kernel, j) + i`."""
    return kernel.matrix + (0 if kernel.structure == DIAGONAL else (j * (j + 1)) >> 1)


@inlined
def whiten(kernel: Kernel, row: Floats) -> float:
    """Replace Ψ by its inverse Cholesky factor W, a row at a time. Return log |W|."""
    log_det, det = 0.0, 1.0
    for j in range(kernel.columns):
        at, low = row_start(kernel, j), first(kernel, j)
        pivot = row[at + j]
        # The true pivot is positive, but rounding can cancel all of it.
        least = 1e-15 * abs(pivot) + 1e-300
        for i in range(j - 1, low - 1, -1):
            above = row_start(kernel, i)
            factor = 0.0
            for k in range(i + 1):
                factor += row[above + k] * row[at + k]
            row[at + i] = factor
            pivot -= factor * factor
        inverse = 1.0 / math.sqrt(max(pivot, least))
        for i in range(low, j):
            above = row_start(kernel, i)
            factor = -inverse * row[at + i]
            for k in range(i):
                row[at + k] += factor * row[above + k]
            row[at + i] = factor * row[above + i]
        row[at + j] = inverse
        det *= inverse
        if not 1e-100 < det < 1e100:
            log_det, det = log_det + math.log(det), 1.0
    return log_det + math.log(det)


@compiled
def log_determinant(kernel: Kernel, row: Floats) -> float:
    """log |W|."""
    log_det = 0.0
    for j in range(kernel.columns):
        log_det += math.log(row[row_start(kernel, j) + j])
    return log_det


@compiled
def draw_whitener(kernel: Kernel, row: Floats, dof: float, rng: Generator) -> None:
    """Replace the whitener of Ψ by that of Σ ~ InvWishart(dof, Ψ), by Bartlett's decomposition."""
    for j in range(kernel.columns - 1, -1, -1):
        at, low = row_start(kernel, j), first(kernel, j)
        chi = math.sqrt(2.0 * gamma(rng, 0.5 * (dof - (stop(kernel, j) - 1 - j))))
        for k in range(low, j + 1):
            row[at + k] *= chi
        for i in range(low, j):
            above = row_start(kernel, i)
            factor = normal(rng)
            for k in range(i + 1):
                row[at + k] += factor * row[above + k]


@compiled
def add_precision(kernel: Kernel, component: Floats, target: Floats) -> None:
    """Add WᵀW to the matrix of `target`."""
    for i in range(kernel.columns):
        source, low = row_start(kernel, i), first(kernel, i)
        for j in range(low, i + 1):
            at = row_start(kernel, j)
            factor = component[source + j]
            for k in range(low, j + 1):
                target[at + k] += factor * component[source + k]


@inlined
def symmetric(kernel: Kernel, row: Floats, j: int, i: int) -> float:
    """Entry (j, i) of a symmetric matrix."""
    return float(row[row_start(kernel, max(i, j)) + min(i, j)])


@inlined
def squared_distance(kernel: Kernel, component: Floats, x: Floats) -> Lanes:
    """|W(x − mean)|² for a tile, from a component's W and its product with the mean."""
    distance, shift = fill(0.0), kernel.end
    single = kernel.columns if kernel.structure == DIAGONAL else kernel.columns & 1
    for j in range(single):
        y = component[row_start(kernel, j) + j] * load(x, j) - component[shift + j]
        distance += y * y
    # Two rows of W at a time, so that a column is loaded once for both. More overflow the
    # registers of AVX2.
    for j in range(single, kernel.columns, 2):
        a = kernel.matrix + (j * (j + 1) >> 1)
        b = a + j + 1
        y0 = fill(-component[shift + j])
        y1 = component[b + j + 1] * load(x, j + 1) - component[shift + j + 1]
        for i in range(j + 1):
            column = load(x, i)
            y0 += component[a + i] * column
            y1 += component[b + i] * column
        distance += y0 * y0 + y1 * y1
    return distance
