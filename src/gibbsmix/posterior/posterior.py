"""What every summary starts from."""

from dataclasses import dataclass

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.draws import Draws, Snapshot
from gibbsmix.core.subsets import spread_rows
from gibbsmix.kernels.measure import Measure
from gibbsmix.kernels.relevance import relevance
from gibbsmix.priors.prior import Prior
from gibbsmix.tables.table import Table

CREDIBLE = 0.95
"""The mass of every credible interval, unless a caller gives another."""

# Enough to tell a probability to about 0.05, and to see any difference that could matter.
_RELEVANCE_DRAWS, _RELEVANCE_ROWS = 64, 20_000


@dataclass(frozen=True)
class Posterior:
    """A model, its table and its draws."""

    table: Table
    prior: Prior
    measure: Measure
    draws: Draws
    seed: int

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self.table.cells.rows

    @property
    def chains(self) -> int:
        """The number of chains."""
        return len(self.draws.partitions)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for one summary, so that it is the same whatever was asked for before it."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def snapshots(self, most: int) -> list[Snapshot]:
        """About this many, evenly spaced, and as many from each chain."""
        each = len(self.draws.snapshots) // self.chains
        picks = spaced(each, most // self.chains)
        return [self.draws.snapshots[c * each + i] for c in range(self.chains) for i in picks]

    def steps(self, snapshots: list[Snapshot]) -> dict[str, list[int]]:
        """The `chain` and `draw` coordinates of what `snapshots` gave."""
        draws = [snapshot.draw for snapshot in snapshots[: len(snapshots) // self.chains]]
        return {"chain": list(range(self.chains)), "draw": draws}

    def relevance(self, cells: Cells | None = None) -> Floats:
        """The probability that each column differs between clusters: numeric, then categorical.

        The columns are the modelled ones, or those of other `cells` of the same rows.
        """
        cells = self.table.cells if cells is None else cells
        rows = spread_rows(self.rows, _RELEVANCE_ROWS)
        return relevance(cells.take(rows), self.partitions(_RELEVANCE_DRAWS, rows))

    def partitions(self, most: int, rows: Ints | slice = slice(None)) -> Ints:
        """(draw, row): about this many, evenly spaced, chain after chain."""
        picks = spaced(self.draws.partitions.shape[1], most // self.chains)
        return np.concatenate([chain[:, rows][picks] for chain in self.draws.partitions])


def spaced(count: int, most: int) -> Ints:
    """At most `most` evenly spaced positions out of `count`, and at least the last."""
    return np.linspace(count - 1, 0, min(count, max(most, 1))).round().astype(int)[::-1]


def interval(draws: Floats, mass: float = CREDIBLE) -> Floats:
    """The ends of the central interval along the first axis."""
    return np.quantile(draws, [(1 - mass) / 2, (1 + mass) / 2], axis=0)
