"""Several numbers of segments side by side, and how each splits into the next."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.explained import explained
from gibbsmix.core.subsets import spread_rows
from gibbsmix.outcomes.summary import evened
from gibbsmix.segments.allocation import Request
from gibbsmix.segments.finding import find, sketch
from gibbsmix.segments.groups.search import NaturalGroups
from gibbsmix.tables.table import Table

USUAL_NUMBERS = range(2, 11)
_MOST_ROWS = 10_000
"""They give the columns' share that is explained to about half a point."""


class Series(NamedTuple):
    """Segmentations of the same rows."""

    table: Table
    rows: Ints
    weights: Floats
    labels: dict[int, Ints]
    """By the number of segments, ascending. A number that the rows cannot make is left out."""
    replicability: dict[int, float] | None = None

    def figures(self, outcome: "pd.Series[float] | None" = None) -> pd.DataFrame:
        """See `Fit.compare_segments`. The outcome has a value for each of the table's rows."""
        some = spread_rows(len(self.rows), _MOST_ROWS)
        columns, weights = _columns(self.table, self.rows[some]), self.weights[some]
        outcome = None if outcome is None else evened(outcome)
        records = []
        for count, labels in self.labels.items():
            each = [explained(column, labels[some], weights).share for column in columns]
            record = {"explained": float(np.mean(each))}
            if self.replicability is not None:
                record["replicability"] = self.replicability[count]
            record["smallest"] = np.bincount(labels, self.weights).min() / self.weights.sum()
            if outcome is not None:
                record["outcome"] = explained(outcome.iloc[self.rows], labels, self.weights).share
            records.append(record)
        table = pd.DataFrame(records, pd.Index(list(self.labels), name="segments"))
        table.attrs = {} if outcome is None else {"of": outcome.name}
        return table

    def flows(self) -> list[Floats]:
        """From each number to the next: (segment, segment) shares. Those of a few are zero."""
        gate, found = self.table.gate[self.rows].weighted(self.weights), []
        for (few, above), (many, below) in pairwise(self.labels.items()):
            pairs = above * many + below
            shares = np.bincount(pairs, self.weights, few * many) / self.weights.sum()
            found.append((shares * gate.crowded(pairs, few * many)).reshape(few, many))
        return found


def made(natural: NaturalGroups, numbers: Any, request: Request) -> Series:
    """Exactly those of `fit.segments(n)`, with their replicability."""
    table, labels, replicability = natural.pool.posterior.table, {}, {}
    for count in (numbers := _checked(numbers)):
        with suppress(InputError):
            found = find(natural, request._replace(wanted=count))
            labels[count] = found.probabilities.argmax(axis=1)
            replicability[count] = found.replicability
    if not labels:
        raise InputError(f"the rows are too few or too alike to make {numbers[0]} segments")
    weights = np.ones(table.cells.rows) if request.weights is None else request.weights
    return Series(table, np.arange(len(weights)), weights, labels, replicability)


def sketched(natural: NaturalGroups, numbers: Any, request: Request) -> Series:
    """The same borders on the rows that they are cut from, for a twentieth of the work."""
    return Series(natural.pool.posterior.table, *sketch(natural, _checked(numbers), request))


def _checked(numbers: Any) -> list[int]:
    if not (given := list(numbers) if isinstance(numbers, Iterable) else []):
        raise InputError(f"numbers must be some numbers of segments, got {numbers!r}")
    return sorted({check_count("the number of segments", count) for count in given})


def _columns(table: Table, rows: Ints) -> list[pd.Series]:
    """The modelled ones, with numbers on the model's scale."""
    cells = table.cells.take(rows)
    values = np.where(np.isinf(cells.lower) & np.isinf(cells.upper), np.nan, cells.centres())
    categories = (table.frame[name].iloc[rows] for name in table.encoding.categorical)
    return [*map(pd.Series, values.T), *categories]
