"""Who each segment is, in the table's own units and in words. Every figure passes the gate."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.segments import naming
from gibbsmix.segments.amounts import find_amounts, names_revenue
from gibbsmix.segments.lifts import find_lifts
from gibbsmix.segments.members import QUARTILES, Members
from gibbsmix.segments.phrases import Subject
from gibbsmix.segments.phrases import spell as spell
from gibbsmix.segments.traits import category_traits, quantity_traits
from gibbsmix.tables.read.values import as_floats, from_days
from gibbsmix.tables.table import Table

WORKING_KINDS = "error", "axis"
"""The kinds of column that serve the model, and say nothing of who a customer is."""
_MOST_LEVELS = 8
_CORRELATED_ROWS = 2000
"""Enough to see that two columns say the same."""
_REVENUE, _DERIVED, _DESCRIBING = 1.25, 0.8, 0.6
"""In a name, revenue comes before other modelled columns, and what follows from those after."""
_PER_WORD = 0.94
"""Of two columns that say the same, the one with the shorter name is used."""


class Description(NamedTuple):
    """Each frame has a row per segment."""

    figures: pd.DataFrame
    """Shares of amounts, quartiles, and the shares of categories."""
    ranks: pd.DataFrame
    """For each modelled numeric column, a segment's mean percentile, from 0 to 1."""
    names: list[str]
    apart: list[str]
    amounts: list[str]
    """The columns whose shares are among the figures."""


def describe(table: Table, labels: Ints, count: int, weights: Floats | None) -> Description:
    """Describe the customers assigned to each segment."""
    members = Members(labels, count, weights, table.gate)
    modelled, amounts = set(table.encoding.modelled), find_amounts(table)
    figures = {
        f"{name} share": shares
        for name in amounts
        if not np.isnan(shares := members.shares(as_floats(table.frame[name]))).all()
    }
    amounts = [name for name in amounts if f"{name} share" in figures]
    ranks, traits, sample = {}, [], {}
    subjects, kinds = naming.subjects([*map(str, table.frame)]), table.decisions["kind"]
    for key, column in table.frame.items():
        name, some = str(key), column[:: math.ceil(len(column) / _CORRELATED_ROWS)]
        dated = pd.api.types.is_datetime64_any_dtype(column)
        subject = Subject(name, subjects[name], "date" if dated else str(kinds[name]))
        if isinstance(column.dtype, pd.CategoricalDtype):
            figures |= _level_shares(name, column, members)
            found, some = category_traits(subject, column, members), some.cat.codes
        else:
            quartiles = members.quartiles(as_floats(column))
            figures |= _quartiles(name, column, quartiles)
            if subject.kind == "share":
                continue
            found = quantity_traits(subject, column, members, quartiles)
            if name in modelled:
                ranks[name] = found.ranking
        if subject.kind not in WORKING_KINDS:
            priority = _REVENUE if names_revenue(name) else 1.0
            if name not in modelled:
                priority *= _DERIVED if subject.kind == "duplicate" else _DESCRIBING
            traits.append(found._replace(priority=priority * _PER_WORD ** subject.words.count(" ")))
            sample[name] = as_floats(some)
    for mix in table.encoding.mixes:
        lifts = find_lifts(mix, table.frame, members)
        figures, ranks = figures | lifts.figures, ranks | lifts.ranks
        traits.append(lifts.traits)
        sample[mix.parts[0]] = np.zeros(len(some))  # No other column says the same.
    likeness = pd.DataFrame(sample).rank().corr().fillna(0).to_numpy() ** 2
    chosen = naming.choose(traits, likeness)
    apart = ["; ".join(one.evidence[s] for one in own) for s, own in enumerate(chosen)]
    index = pd.RangeIndex(count)
    frames = pd.DataFrame(figures, index), pd.DataFrame(ranks, index)
    return Description(*frames, naming.names(chosen, traits), apart, amounts)


def _quartiles(name: str, column: pd.Series, quartiles: Floats) -> dict[str, Any]:
    dated = pd.api.types.is_datetime64_any_dtype(column)
    each = zip(QUARTILES, quartiles[:-1].T, strict=True)
    return {f"{name} {label}": from_days(own).array if dated else own for label, own in each}


def _level_shares(name: str, column: pd.Series, members: Members) -> dict[str, Floats]:
    """Of the commonest levels that a crowd shares, and of the rest together."""
    counts, shown = members.level_counts(column, _MOST_LEVELS)
    answered = members.gate.crowded(members.answering(column), members.count)
    shares = counts / np.where(answered, counts.sum(axis=1).clip(1e-300), np.nan)[:, None]
    figures = {f"{name}={column.cat.categories[level]}": shares[:, level] for level in shown}
    if np.delete(counts, shown, axis=1).any():
        figures[f"{name}=(rest)"] = np.delete(shares, shown, axis=1).sum(axis=1)
    return figures
