"""Latent cells redrawn from Python, for Gaussians that the compiled sampler does not hold."""

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import entry
from gibbsmix.core.tiles import from_tiles, to_tiles
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.gaussian.latents import redraw
from gibbsmix.kernels.layout import FULL, Kernel, lay_out


def redraw_rows(
    x: Floats, mean: Floats, precision: Floats, intervals: Intervals, streams: Ints
) -> Floats:
    """One update of each latent cell of these rows, which all have this Gaussian law."""
    kernel = lay_out(FULL, len(mean), np.zeros(0, int))
    gaussian = np.concatenate([[0.0], mean, precision[np.tri(len(mean), dtype=bool)]])
    tiles, bounds = to_tiles(x), to_tiles(intervals.bounds.reshape(len(x), -1))
    _redraw_tiles(kernel, gaussian, tiles, bounds, intervals.columns, streams)
    return from_tiles(tiles, len(x))


@entry
def _redraw_tiles(
    kernel: Kernel, gaussian: Floats, tiles: Floats, bounds: Floats, columns: Ints, streams: Ints
) -> None:
    for t in range(len(tiles)):
        redraw(kernel, gaussian, tiles[t], bounds[t], columns, streams)
