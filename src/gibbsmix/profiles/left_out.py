"""Columns that did not shape the segments, and yet differ between them."""

import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.explained import Explained, explained
from gibbsmix.core.subsets import spread_rows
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
    """The describing columns that differ strongly, each with its share of variation explained."""
    found = {}
    for name in describing(table):
        share, chance = separation(table.frame[name], labels)
        is_strong = share >= _STRONG and chance <= _CHANCE
        if is_strong and table.gate.admits(table.frame[name].notna().to_numpy()):
            found[name] = share
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def separation(column: pd.Series, labels: Ints) -> Explained:
    """What segments explain of a category, or of a number's ranks."""
    rows = spread_rows(len(labels), _MOST_ROWS)
    column = column.iloc[rows]
    return explained(column if column.dtype == "category" else column.rank(), labels[rows])
