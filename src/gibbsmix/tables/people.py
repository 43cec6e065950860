"""Whose each row is, and which id names it. Ids may repeat, and so may whole rows."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.tables.decide.ids import identifies
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.hints import hints_id, hints_owner, names_id, names_name_part, names_row_number
from gibbsmix.tables.read.labels import as_ids

_OWNERS = ("person", "account", "name", None)
"""Whose ids tell people apart, best first. None is an id whose name does not say."""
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
    if names := _person_columns(frame, id):
        ids = frame[names].apply(lambda x: x if x.dtype.kind in "iuf" else as_ids(x))
        keys = ids.groupby(names, sort=False).ngroup().fillna(-1).to_numpy(int, copy=True)
    else:
        keys = _copies(frame[[str(n) for n in frame if not names_row_number(str(n))]])
    alone = keys < 0
    keys[alone] = len(keys) + np.arange(alone.sum())
    of_row = np.arange(len(keys)) if alone.all() else pd.factorize(keys)[0]
    return People(of_row, " ".join(names) or None)


def _person_columns(frame: pd.DataFrame, id: str | None) -> list[str]:
    """The id that best tells people apart, or else the parts of their names."""
    is_ours = id is None or hints_owner(id) == "event" or names_row_number(id)
    if id is not None and not is_ours and (hints_owner(id) or not frame[id].is_unique):
        return [id]
    owners = {str(name): hints_owner(str(name)) for name in frame}
    ids = [n for n in owners if owners[n] in _OWNERS and identifies(frame[n])]
    parts = [name for name in ids if names_name_part(name)]
    candidates = [[name] for name in ids if name not in parts] + [parts] * (len(parts) > 1)

    def rank(names: list[str]) -> tuple[int, bool, bool, int]:
        owner, distinct = owners[names[0]], len(frame[names].drop_duplicates())
        # Two people may share a name, so it counts only where it plainly repeats.
        is_doubtful = owner == "name" and not CROWD <= distinct <= len(frame) / 2
        place = len(_OWNERS) if is_doubtful else _OWNERS.index(owner)
        return place, names != [id], not names_id(names[0]), -distinct

    candidates += [] if id is None or is_ours else [[id]]
    best = min(candidates, key=rank, default=[])
    return best if best and rank(best)[0] < len(_OWNERS) else []


def choose_id(ids: pd.DataFrame, requests: dict[str, str]) -> str | None:
    """The id that names the rows: one that was asked for, or is unique and has no gaps."""

    def flaws(name: str) -> tuple[bool, ...]:
        is_sound = len(ids.columns) == 1 or as_ids(ids[name]).nunique() == len(ids)
        is_asked, is_ours = requests.get(name) == "id", names_row_number(name)
        return not is_asked, is_ours, not is_sound, not names_id(name), not hints_id(name)

    return min(ids.columns, key=flaws, default=None)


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
