"""A posterior predictive check: does the table look like those that the fit simulates?

Each column is cut into bins that the simulated tables fill about evenly, or into its levels. Only
shares of rows come out, so the result holds no value of any row.
"""

from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.subsets import spread_rows
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.posterior.replicated import posterior_tables
from gibbsmix.tables.read.values import as_floats

_TABLES = 100  # A table beyond all of these is as rare as one in a hundred.
_BINS = 12  # Enough to show a second peak or a missing tail, with rows to spare in each.
# The rows that are checked: as many as fit this many simulated cells, within these limits.
_CELLS, _LEAST_ROWS, _MOST_ROWS = 2**21, 200, 3000


class Gap(NamedTuple):
    """A distance from the mean of the simulated tables."""

    observed: float
    simulated: float
    """The largest that any of those tables has."""

    @property
    def stands_out(self) -> bool:
        """Whether the observed table is further than all of them."""
        return self.observed > self.simulated


class ColumnCheck(NamedTuple):
    """One column's shares of rows, by bin."""

    name: str
    observed: Floats
    """NaN for a bin that too few people fill."""
    simulated: Floats
    gap: Gap
    """The share of rows that would have to change bin."""


class PredictiveCheck(NamedTuple):
    """Every modelled column, the worst first, and the worst pair of numeric ones."""

    tables: int
    rows: int
    columns: list[ColumnCheck]
    pair: tuple[str, str, Gap] | None
    """Its gap is in the correlation between the columns' bins."""


def predictive_check(posterior: Posterior) -> PredictiveCheck:
    """Compare the table with simulated ones that have the same gaps."""
    table, encoding = posterior.table, posterior.table.encoding
    names = [*encoding.numeric, *encoding.categorical]
    count = int(np.clip(_CELLS / _TABLES / len(names), _LEAST_ROWS, _MOST_ROWS))
    rows = spread_rows(posterior.rows, count)
    # A short run lends each draw to several tables.
    snapshots = (posterior.snapshots(_TABLES) * _TABLES)[:_TABLES]
    values, codes = posterior_tables(posterior, snapshots, rows)
    # Each array of bins is (table, row), the observed table first, with −1 for a gap.
    bins = []
    for j, name in enumerate(encoding.numeric):
        scale, own = encoding.scales[name], as_floats(table.with_axes[name].iloc[rows])
        edges = np.unique(
            np.quantile(values[:10, :, j], np.arange(1, _BINS) / _BINS, method="lower")
        )
        places = np.searchsorted(edges + scale.step / 2, np.vstack([own, values[..., j]]))
        bins.append(np.where(np.isnan(own), -1, places))
    for j, own in enumerate(table.cells.codes[rows].T):
        bins.append(np.where(own < 0, -1, np.vstack([own, codes[..., j]])))
    checks = []
    for name, own in zip(names, bins, strict=True):
        size = max(own.max() + 1, 1)
        counts = np.array([np.bincount(each + 1, minlength=size + 1)[1:] for each in own])
        shares = counts / max(counts[0].sum(), 1)
        expected = shares[1:].mean(axis=0)
        gaps = np.abs(shares - expected).sum(axis=1) / 2
        shown = table.gate[rows].crowded(own[0], size) | (counts[0] == 0)
        gap = Gap(gaps[0], gaps[1:].max())
        checks.append(ColumnCheck(name, np.where(shown, shares[0], np.nan), expected, gap))
    checks.sort(key=lambda check: check.gap.simulated - check.gap.observed)
    pair = _worst_pair(encoding.numeric, bins[: len(encoding.numeric)])
    return PredictiveCheck(_TABLES, len(rows), checks, pair)


def _worst_pair(names: list[str], bins: list[Ints]) -> tuple[str, str, Gap] | None:
    if len(names) < 2:
        return None
    places = np.stack(bins, axis=2).astype(np.float32)
    seen = places[0] >= 0
    centred = seen * (
        places - (places * seen).sum(axis=1, keepdims=True) / seen.sum(axis=0).clip(1)
    )
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
    correlations = centred.transpose(0, 2, 1) @ centred
    j, i = np.triu_indices(len(names), 1)
    gaps = np.abs(correlations - correlations[1:].mean(axis=0))[:, j, i]
    worst = gaps[0].argmax()
    return names[j[worst]], names[i[worst]], Gap(float(gaps[0, worst]), float(gaps[1:].max()))
