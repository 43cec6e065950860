"""A cluster's size, mean and scatter. That is centred, so large offsets cancel nothing."""

from gibbsmix.core.arrays import Floats
from gibbsmix.core.jit import inlined
from gibbsmix.core.simd import LANES, Mask, load, store, total, where
from gibbsmix.core.tiles import Tiles
from gibbsmix.kernels.gaussian.triangular import (
    first,
    row_start,
)
from gibbsmix.kernels.layout import MEAN, SIZE, Kernel


@inlined
def clear(row: Floats) -> None:
    """Empty a cluster."""
    for i in range(len(row)):
        row[i] = 0.0


@inlined
def add_row(kernel: Kernel, statistics: Floats, tiles: Tiles, row: int, sign: float) -> None:
    """Add a row (sign 1) or remove it (sign −1), by Welford's update."""
    tile, lane = row // LANES, row % LANES
    x = tiles.values[tile]
    size = statistics[SIZE] + sign
    step = sign / size
    for j in range(kernel.columns - 1, -1, -1):
        at = row_start(kernel, j)
        move = (x[j, lane] - statistics[MEAN + j]) * step
        factor = move * statistics[SIZE]
        for i in range(first(kernel, j), j + 1):
            statistics[at + i] += factor * (x[i, lane] - statistics[MEAN + i])
        statistics[MEAN + j] += move
    statistics[SIZE] = size


@inlined
def pool(kernel: Kernel, a: Floats, b: Floats, pooled: Floats) -> None:
    """The statistics of two clusters as one. `pooled` may be `a`."""
    size = a[SIZE] + b[SIZE]
    share = b[SIZE] / size
    for j in range(kernel.columns - 1, -1, -1):
        at = row_start(kernel, j)
        move = (b[MEAN + j] - a[MEAN + j]) * share
        factor = move * a[SIZE]
        for i in range(first(kernel, j), j + 1):
            pooled[at + i] = a[at + i] + b[at + i] + factor * (b[MEAN + i] - a[MEAN + i])
        pooled[MEAN + j] = a[MEAN + j] + move
    pooled[SIZE] = size


@inlined
def add_tile(kernel: Kernel, sums: Floats, x: Floats, origin: Floats, present: Mask) -> None:
    """Add the moments of a tile about `origin` to per-lane sums. Overwrites the tile."""
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        centred = where(present, load(x, j) - origin[MEAN + j], 0.0)
        store(x, j, centred)
        store(sums, MEAN + j, load(sums, MEAN + j) + centred)
        for i in range(first(kernel, j), j + 1):
            store(sums, at + i, load(sums, at + i) + centred * load(x, i))


@inlined
def collect(kernel: Kernel, sums: Floats, size: int, statistics: Floats) -> None:
    """Finish `statistics`, whose mean was the origin of `add_tile`, and reset the sums."""
    statistics[SIZE] = size
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        offset = total(load(sums, MEAN + j))
        store(sums, MEAN + j, 0.0)
        sums[MEAN + j, 0] = offset
        for i in range(first(kernel, j), j + 1):
            statistics[at + i] = total(load(sums, at + i)) - offset * sums[MEAN + i, 0] / size
            store(sums, at + i, 0.0)
    for j in range(kernel.columns):
        statistics[MEAN + j] += sums[MEAN + j, 0] / size
        sums[MEAN + j, 0] = 0.0
