"""Tell ids from categories and from quantities."""

import numpy as np
import pandas as pd

from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.hints import hints_id, hints_owner, names_id, names_row_number
from gibbsmix.tables.names import words
from gibbsmix.tables.read.dates import holds_dates
from gibbsmix.tables.read.labels import as_ids, sample

_MANY = 20
"""With fewer different values, a column that only may be an id is a category."""
_EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
_TOKEN = r"[A-Za-z]{1,8}[-_ ]?\d{3,}|[0-9a-fA-F-]{16,}"
_OWNERS = ("person", "account", None, "name")
"""Whose ids tell people apart, best first. None is an id whose name does not say."""


def identifies(column: pd.Series) -> bool:
    """Whether a column's values stand for people or their records, however often they repeat."""
    name = str(column.name)
    owner, is_number = hints_owner(name), column.dtype.kind in "iuf"
    if column.dtype.kind in "bmMc" or (is_number and not (owner or names_id(name))):
        return False
    cells = as_ids(sample(column)).dropna().drop_duplicates()
    if cells.str.fullmatch(_EMAIL).mean() > 0.5:
        return True
    if owner == "thing" or (is_number and not cells.str.isdecimal().all()):
        return False
    if not is_number and (holds_dates(cells) or cells.str.contains(r"^\d+ days?\b").all()):
        return False  # Such as `last_login`.
    if names_id(name):
        return len(cells) >= (2 if owner else _MANY)
    if is_number:  # Counts such as `visit` or `email` are small, and these are not.
        return len(cells) >= _MANY and bool(cells.str.len().min() >= 4)
    return len(cells) >= _MANY and bool(owner or cells.str.fullmatch(_TOKEN).all())


def person_column(frame: pd.DataFrame, id: str | None) -> str | None:
    """The id that best tells people apart: a customer's before an account's, and not an order's."""
    if id is not None and hints_owner(id) != "event" and not names_row_number(id):
        return id
    owners = {
        str(name): hints_owner(str(name))
        for name, column in frame.items()
        if hints_owner(str(name)) in _OWNERS and identifies(column)
    }
    # Two people may share a name, so it counts only where it is whole and plainly repeats.
    owners = {
        name: owner
        for name, owner in owners.items()
        if owner != "name"
        or (words(name) in ("name", "full name") and 2 * frame[name].nunique() <= len(frame))
    }
    best = min(map(_OWNERS.index, owners.values()), default=0)
    names = [name for name, owner in owners.items() if owner == _OWNERS[best]]
    if len(names) > 1:
        names.sort(key=lambda name: (not names_id(name), -frame[name].nunique()))
    return names[0] if names else None


def choose_id(ids: pd.DataFrame, requests: dict[str, str]) -> str | None:
    """The id that names the rows: one that was asked for, or is unique and has no gaps."""

    def flaws(name: str) -> tuple[bool, ...]:
        is_sound = len(ids.columns) == 1 or as_ids(ids[name]).nunique() == len(ids)
        is_asked, is_ours = requests.get(name) == "id", names_row_number(name)
        return not is_asked, is_ours, not is_sound, not names_id(name), not hints_id(name)

    return min(ids.columns, key=flaws, default=None)


def _expected_ties(tally: Tally) -> float:
    """How many pairs of rows would tie, were these independent draws of whole numbers."""
    values, window = tally.values, 10
    step = np.gcd.reduce(np.diff(values).astype(np.int64))
    rows_per_value = window * step / (values[window:] - values[:-window])
    return float(rows_per_value.sum() / 2)


def _is_uniform(tally: Tally) -> bool:
    """Kolmogorov's test against the uniform law on the range, at about the 0.1% level."""
    shares = (tally.values - tally.values[0]) / (tally.values[-1] - tally.values[0])
    distance = np.abs(shares - np.linspace(0, 1, len(shares))).max()
    return bool(distance < 2 / np.sqrt(len(shares)))


def id_evidence(name: str, tally: Tally) -> str | None:
    """Why these whole numbers were handed out and not measured, if they were."""
    distinct = len(tally.values)
    low, high = tally.values[[0, -1]]
    if (
        (hints_id(name) or names_id(name))
        and distinct >= max(0.9 * tally.rows, 3)
        and tally.is_whole
    ):
        return "named like an id, with a different whole number in each row"
    if distinct < max(10, 0.98 * tally.rows) or low < 0 or not tally.is_whole:
        return None
    if high - low == distinct - 1:
        return "consecutive whole numbers, one to a row"
    if distinct < 30:
        return None
    if _expected_ties(tally) > 8 + 10 * (tally.rows - distinct):
        return "whole numbers too close together to be all different by chance"
    digits = len(str(int(high)))
    fills_its_digits = digits == len(str(int(low))) >= 5 and high - low > 0.8 * 10**digits
    if (fills_its_digits or high - low > 1e7) and _is_uniform(tally):
        return "long whole numbers, all different and evenly spread"
    return None
