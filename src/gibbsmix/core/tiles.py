"""Rows laid out sixteen to a tile, as compiled code reads them."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import inlined
from gibbsmix.core.simd import LANES

Scalar = TypeVar("Scalar", bound=np.generic)


class Tiles(NamedTuple):
    """Row i is lane i % 16 of tile i // 16."""

    values: Floats
    """(tile, numeric column, lane): exact cells, and the current latent values of the others."""
    codes: Ints
    """(tile, categorical column, lane), int32: levels, or −1 where missing."""


def aligned(shape: tuple[int, ...], dtype: Any = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no load of sixteen lanes straddles one."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return np.ndarray(shape, dtype, buffer.data, start)


def to_tiles(table: NDArray[Scalar]) -> NDArray[Scalar]:
    """(row, column) to (tile, column, lane). The last tile is filled up with zeros."""
    rows, columns = table.shape
    whole, rest = divmod(rows, LANES)
    tiles = aligned((whole + (rest > 0), columns, LANES), table.dtype)
    tiles[:whole] = table[: rows - rest].reshape(whole, LANES, columns).transpose(0, 2, 1)
    tiles[whole:, :, :rest] = table[rows - rest :].T
    return tiles


def from_tiles(tiles: NDArray[Scalar], rows: int) -> NDArray[Scalar]:
    """(tile, column, lane) to (row, column)."""
    return tiles.transpose(0, 2, 1).reshape(len(tiles) * LANES, tiles.shape[1])[:rows]


@inlined
def copy_row(tiles: Tiles, row: int, tile: Tiles, lane: int) -> None:
    """Copy a row into a lane of a single tile."""
    for j in range(tiles.values.shape[1]):
        tile.values[0, j, lane] = tiles.values[row // LANES, j, row % LANES]
    for j in range(tiles.codes.shape[1]):
        tile.codes[0, j, lane] = tiles.codes[row // LANES, j, row % LANES]
