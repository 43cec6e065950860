"""Who each segment is, in the table's own units and in words. Every figure passes the gate."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.profiles import naming
from gibbsmix.profiles.amounts import find_amounts, names_revenue
from gibbsmix.profiles.lifts import find_lifts
from gibbsmix.profiles.members import QUARTILES, Members
from gibbsmix.profiles.response_level import batteries, level_traits
from gibbsmix.profiles.subjects import Subject, subjects
from gibbsmix.profiles.traits import category_traits, quantity_traits
from gibbsmix.tables.read.values import as_floats, from_days
from gibbsmix.tables.table import Table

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
    ranks, traits, sample, spoken = {}, {}, {}, subjects(table)
    some = slice(None, None, math.ceil(len(labels) / _CORRELATED_ROWS))
    for key, column in table.frame.items():
        name, subject = str(key), spoken.get(str(key))
        if subject and isinstance(column.dtype, pd.CategoricalDtype):
            figures |= _level_shares(name, column, members)
            found, column = category_traits(subject, column, members), column.cat.codes
        else:
            quartiles = members.quartiles(as_floats(column))
            figures |= _quartiles(name, column, quartiles)
            if not subject or subject.kind == "share":
                continue
            found = quantity_traits(subject, column, members, quartiles)
            if name in modelled:
                ranks[name] = found.ranking
        traits[name] = found._replace(priority=_priority(subject, name in modelled))
        sample[name] = as_floats(column.iloc[some])
    for battery in (each := batteries(table, spoken)):
        name = "level" if len(each) == 1 else f"level of {battery.title}"
        figures[name], key = members.means(battery.levels)[:-1], battery.title
        level = level_traits(battery, members, is_whole_table=len(battery.items) == len(modelled))
        for item in battery.items:
            traits[item.name] = traits[item.name].unless(level)
        traits[key], sample[key] = level, battery.levels[some]
    for mix in table.encoding.mixes:
        lifts, key = find_lifts(mix, table.frame, members), mix.parts[0]
        figures, ranks = figures | lifts.figures, ranks | lifts.ranks
        traits[key], sample[key] = (
            lifts.traits,
            np.zeros(len(labels))[some],
        )  # No column says the same.
    likeness = pd.DataFrame(sample).rank().corr().fillna(0).to_numpy() ** 2
    chosen = naming.choose([*traits.values()], likeness)
    apart = ["; ".join(filter(None, (x.evidence[s] for x in own))) for s, own in enumerate(chosen)]
    index = pd.RangeIndex(count)
    frames = pd.DataFrame(figures, index), pd.DataFrame(ranks, index)
    return Description(*frames, naming.names(chosen, [*traits.values()]), apart, amounts)


def _priority(subject: Subject, is_modelled: bool) -> float:
    role = 1.0 if is_modelled else _DERIVED if subject.kind == "duplicate" else _DESCRIBING
    brevity = _PER_WORD ** naming.words(subject.name).count(" ")
    return role * brevity * (_REVENUE if names_revenue(subject.name) else 1.0)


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
