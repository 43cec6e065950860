"""Columns that did not shape the segments, and yet differ between them."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from gibbsmix.core.arrays import Ints
from gibbsmix.core.partitions import contingency
from gibbsmix.posterior.posterior import spaced
from gibbsmix.tables.read.values import as_floats
from gibbsmix.tables.table import Table

_STRONG = 0.25
"""The share of a column's variation between segments. Cohen calls 0.14 a large effect."""
_CHANCE = 1e-4
"""Low enough for a hundred idle columns to raise a false alarm in one table of a hundred."""
_MOST_ROWS = 50_000
"""More would not change a share in its second digit."""


def describing(table: Table) -> list[str]:
    """The columns that are kept but not modelled, except those that follow from modelled ones."""
    decisions = table.decisions.loc[table.frame.columns]
    return list(
        decisions.index[~decisions["used"] & ~decisions["kind"].isin(["duplicate", "error"])]
    )


def telling(table: Table, labels: Ints) -> dict[str, float]:
    """The describing columns that differ strongly, each with its share of variation explained.

    The variation is that of a number's ranks, or of a category's indicators. The share is Kelley's
    ε², which is zero on average where the segments tell nothing.
    """
    found = {}
    for name in describing(table):
        share, chance = separation(table.frame[name], labels)
        is_strong = share >= _STRONG and chance <= _CHANCE
        if is_strong and table.gate.admits(table.frame[name].notna().to_numpy()):
            found[name] = share
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def separation(column: pd.Series, labels: Ints) -> tuple[float, float]:
    """ε² and the p-value of the F test, which for more than two levels errs on the safe side."""
    rows = spaced(len(labels), _MOST_ROWS)
    rows = rows[column.iloc[rows].notna().to_numpy()]
    if not len(rows):
        return 0.0, 1.0
    column, groups = column.iloc[rows], pd.factorize(labels[rows])[0]
    sizes = np.bincount(groups)
    if isinstance(column.dtype, pd.CategoricalDtype):
        sums = contingency(groups, pd.factorize(column)[0]).astype(float)
        squares = float(len(column))
    else:
        ranks = pd.Series(as_floats(column)).rank().to_numpy() - (len(column) + 1) / 2
        sums, squares = np.bincount(groups, ranks)[:, None], float(ranks @ ranks)
    total = squares - (sums.sum(axis=0) ** 2).sum() / len(column)
    within = max(squares - (sums**2 / sizes[:, None]).sum(), 1e-12 * total)
    between, free = len(sizes) - 1, len(column) - len(sizes)
    if min(total, between, free) <= 0:
        return 0.0, 1.0
    ratio = (total - within) / between / (within / free)
    return 1 - within / free / (total / (len(column) - 1)), float(fdtrc(between, free, ratio))
