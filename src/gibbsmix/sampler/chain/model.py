"""What all the chains of a fit share: the prior, the base and the rows, laid out for speed."""

from dataclasses import dataclass

import numpy as np

from gibbsmix.core.arrays import Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.tiles import Tiles, to_tiles
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.measure import Measure
from gibbsmix.kernels.noise import Noisy
from gibbsmix.priors.prior import Prior


@dataclass(frozen=True)
class Model:
    """The rows are shuffled once, so that any run of them is a random sample."""

    prior: Prior
    measure: Measure
    tiles: Tiles
    """A cell that is not exact holds a central value in its interval."""
    intervals: Intervals
    positions: Ints
    """Where each row of the table lies in the shuffled order."""
    noisy: Noisy | None = None
    """The cells with known errors. The compiled loop takes their latents for exact cells."""

    @property
    def has_latents(self) -> bool:
        """Whether a chain needs values of its own for some cells."""
        return len(self.intervals.columns) > 0 or self.noisy is not None

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.positions)


def shuffle(rows: int, seed: int) -> Ints:
    """`Model.positions`."""
    return np.random.default_rng(seed).permutation(rows).astype(np.int32)


def build_model(cells: Cells, prior: Prior, measure: Measure, positions: Ints) -> Model:
    """Lay out the cells, with each row at its position."""
    order = np.empty_like(positions)
    order[positions] = np.arange(cells.rows)
    shuffled = cells.take(order)
    columns = np.flatnonzero((shuffled.lower != shuffled.upper).any(axis=0))
    if noisy := Noisy.of(shuffled):
        columns = np.setdiff1d(columns, noisy.columns)
    bounds = np.stack([shuffled.lower[:, columns], shuffled.upper[:, columns]], axis=2)
    tiles = Tiles(to_tiles(shuffled.centres()), to_tiles(shuffled.codes))
    intervals = Intervals(columns, np.ascontiguousarray(bounds))
    return Model(prior, measure, tiles, intervals, positions, noisy)
