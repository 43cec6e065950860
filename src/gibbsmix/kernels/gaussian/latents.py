"""The latent values of interval cells, given their cluster's parameters."""

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import inlined
from gibbsmix.core.simd import fill, load, maximum, minimum, sqrt, store
from gibbsmix.core.simd_math import log, uniforms
from gibbsmix.kernels.gaussian.triangular import (
    first,
    row_start,
    stop,
    symmetric,
)
from gibbsmix.kernels.layout import MEAN, Kernel


@inlined
def redraw(
    kernel: Kernel, gaussian: Floats, x: Floats, bounds: Floats, columns: Ints, streams: Ints
) -> None:
    """Update a tile of one cluster's rows, a column at a time.

    `gaussian` holds a mean and a precision matrix, and `bounds` is (column, end, lane). A cell's
    conditional law is a truncated normal. A slice of it is an interval known in closed form (Damien
    and Walker 2001), so a slice update needs no rejection and treats every kind of cell alike.
    """
    for position in range(len(columns)):
        j = columns[position]
        pull = fill(0.0)
        for i in range(first(kernel, j), stop(kernel, j)):
            pull += symmetric(kernel, gaussian, j, i) * (load(x, i) - gaussian[MEAN + i])
        variance = 1.0 / gaussian[row_start(kernel, j) + j]
        offset = pull * variance
        centre = load(x, j) - offset
        radius = sqrt(offset * offset - (2.0 * variance) * log(1.0 - uniforms(streams)))
        lower, upper = load(bounds, 2 * position), load(bounds, 2 * position + 1)
        left, right = maximum(centre - radius, lower), minimum(centre + radius, upper)
        value = left + uniforms(streams) * (right - left)
        store(x, j, minimum(maximum(value, lower), upper))
