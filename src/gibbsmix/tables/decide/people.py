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
    """The person behind each row.

    Attributes:
        of_row: Each row's person, numbered from zero in order of appearance.
        column: The id that tells them apart, or None if only whole rows were compared.
    """

    of_row: Ints
    column: str | None = None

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

    Args:
        frame: The table as it was read. A named index counts as a column.
        id: The column that the user gave as the id.

    Returns:
        Each row's person. A row with no id is a person of its own.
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
    keys, rows = np.full(len(frame), -1), np.arange(len(frame))
    names = sorted(frame.columns, key=lambda name: frame[name].dtype != np.float64)
    # Most tables have no two rows alike in their first floats, and a sort shows that soonest.
    floats = [frame[name].to_numpy() for name in names[:4] if frame[name].dtype == np.float64]
    hashes = sum(x.view(np.uint64) * np.uint64(2 * place + 1) for place, x in enumerate(floats))
    if floats and np.diff(np.sort(hashes)).all():
        return keys
    patterns = np.zeros(len(frame), np.int64)
    for name in names:
        patterns = pd.factorize(patterns * len(frame) + _codes(frame[name].iloc[rows]))[0]
        tied = np.bincount(patterns)[patterns] > 1
        rows, patterns = rows[tied], patterns[tied]
        if not len(rows):
            return keys
    sizes, single = np.bincount(patterns), len(frame) - len(rows)
    different = single + int((sizes > 1).sum())
    values = np.array([_codes(column).max() + 1 for _, column in frame.items()])
    # A design repeats every combination of its levels, and so does any single column.
    if not _were_copied(sizes[sizes > 1], single) or math.prod(values.tolist()) == different:
        by_chance = different * np.prod(1 - (values - 1) / different)
        is_copy = (sizes[patterns] < _PILE_ROWS) & (by_chance < _CHANCE)
        is_copy &= (frame.iloc[rows].select_dtypes("number").fillna(0) != 0).sum(
            axis=1
        ).to_numpy() >= 2
        rows, patterns = rows[is_copy], patterns[is_copy]
    keys[rows] = patterns
    return keys


def _codes(cells: pd.Series) -> Ints:
    return pd.factorize(
        cells.astype(str) if cells.dtype == object else cells, use_na_sentinel=False
    )[0]


def _were_copied(sizes: Ints, single: int) -> bool:
    """Whether too many rows occur just k times for them to be independent, under any law.

    Let f(k) different rows occur k times. Independent rows give a mixture of Poisson laws, for
    which k f(k)² ≤ (k + 1) f(k − 1) f(k + 1) in expectation. Each count gets three sd of slack.
    """
    f = np.bincount(sizes, minlength=sizes.max(initial=0) + 3).astype(float)
    f[1] = single
    k = np.arange(2, len(f) - 1)
    low, high = np.maximum(np.sqrt(f) - 1.5, 0) ** 2, (np.sqrt(f) + 1.5) ** 2
    return bool((k * low[k] ** 2 > (k + 1) * high[k - 1] * high[k + 1]).any())
