"""Which person each row belongs to: ids may repeat, and so may whole rows."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.tables.decide.ids import person_columns
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.hints import names_row_number
from gibbsmix.tables.read.labels import as_ids

_PILE_ROWS = 10
"""This many identical rows among unrepeated ones are a default or a state, and not one person."""
_CHANCE = 0.1
"""Rows are copies if fewer than this many would tie in every column, were those independent."""


@dataclass(frozen=True, eq=False)
class People:
    """The person behind each row."""

    of_row: Ints
    """Numbered from zero in order of appearance."""
    column: str | None = None
    """The id that tells them apart, or None if only whole rows were compared."""

    @property
    def count(self) -> int:
        """How many people there are."""
        return int(self.of_row.max()) + 1

    @property
    def repeat(self) -> bool:
        """Whether anyone has several rows."""
        return bool(self.of_row[-1] < len(self.of_row) - 1)

    @property
    def note(self) -> str:
        """A clause that says what repeats, or nothing where each row is one person."""
        if not self.repeat:
            return ""
        rows = len(self.of_row)
        if self.column is None:
            copies = f"{rows - self.count:,} of the {rows:,} rows repeat an earlier row exactly"
            return f"{copies}, which leaves {self.count:,} customers"
        return f"{self.column!r} repeats: the {rows:,} rows belong to {self.count:,} customers"

    @property
    def gate(self) -> Gate:
        """What may be shown of these people."""
        return Gate(self.of_row if self.repeat else None)

    def tally(self, numbers: Floats) -> Tally:
        """A column's tally, in which a person counts once at each of their values."""
        if self.repeat:
            numbers = numbers[~pd.DataFrame({0: self.of_row, 1: numbers}).duplicated().to_numpy()]
        return Tally.of(numbers)

    def are_few(self, numbers: Floats, tally: Tally) -> bool:
        """Whether a column's mean would give away the few people who are off its usual value."""
        if (len(tally.values) > CROWD and not self.repeat) or self.count < 2 * CROWD:
            return False
        usual = tally.values[np.argmax(tally.counts)] if tally.counts.max() >= CROWD else np.inf
        return not self.gate.admits((numbers != usual) & ~np.isnan(numbers))


def find_people(frame: pd.DataFrame, id: str | None = None) -> People:
    """Tell people apart by an id or, failing that, by rows that are copies.

    A named index counts as a column, and a row with no id is a person of its own.
    """
    if isinstance(frame.index.name, str) and frame.index.name not in frame:
        frame = frame.reset_index()
    if names := person_columns(frame, id):
        ids = frame[names].apply(lambda x: x if x.dtype.kind in "iuf" else as_ids(x))
        keys = ids.groupby(names, sort=False).ngroup().fillna(-1).to_numpy(int, copy=True)
    else:
        keys = _copies(frame[[str(n) for n in frame if not names_row_number(str(n))]])
    alone = keys < 0
    keys[alone] = len(keys) + np.arange(alone.sum())
    of_row = np.arange(len(keys)) if alone.all() else pd.factorize(keys)[0]
    return People(of_row, " ".join(names) or None)


def _copies(frame: pd.DataFrame) -> Ints:
    """A key that the copies of one row share, and −1 for rows that are equal at most by chance."""
    floats = frame.select_dtypes(np.float64).iloc[:, :1].to_numpy().ravel()
    if frame.empty or (len(floats) and (np.diff(np.sort(floats)) > 0).all()):  # A quick way out.
        return np.full(len(frame), -1)
    patterns = pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]
    sizes = np.bincount(patterns)
    is_copy = sizes[patterns] > 1
    values = frame.nunique(dropna=False).to_numpy() if is_copy.any() else np.ones(1)
    # A design repeats every combination of its levels, and so does any single column.
    if not _were_copied(sizes) or math.prod(values.tolist()) == len(sizes):
        by_chance = len(sizes) * np.prod(1 - (values - 1) / len(sizes))
        numbers = frame.select_dtypes("number").fillna(0).to_numpy() != 0
        is_copy &= (sizes[patterns] < _PILE_ROWS) & (by_chance < _CHANCE) & (numbers.sum(1) >= 2)
    return np.where(is_copy, patterns, -1)


def _were_copied(sizes: Ints) -> bool:
    """Whether too many rows occur just k times for them to be independent, under any law.

    Let f(k) different rows occur k times. Independent rows give a mixture of Poisson laws, for
    which k f(k)² ≤ (k + 1) f(k − 1) f(k + 1) in expectation. Each count gets three sd of slack.
    """
    f = np.bincount(sizes, minlength=sizes.max(initial=0) + 3).astype(float)
    k = np.arange(2, len(f) - 1)
    low, high = np.maximum(np.sqrt(f) - 1.5, 0) ** 2, (np.sqrt(f) + 1.5) ** 2
    return bool((k * low[k] ** 2 > (k + 1) * high[k - 1] * high[k + 1]).any())
