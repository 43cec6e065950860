"""Tell ids from categories and from quantities."""

import numpy as np
import pandas as pd

from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.hints import (
    hints_id,
    hints_owner,
    names_id,
    names_part_of_name,
    names_row_number,
)
from gibbsmix.tables.read.dates import holds_dates
from gibbsmix.tables.read.labels import EMAIL, as_ids, sample

_MANY = 20
"""With fewer different values, a column that only may be an id is a category."""
_PHONE = r"\+\d[\d ().-]{7,}|(1[ -])?\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}|\(?0\d{1,4}\)?[ /-][\d -]{6,}"
_TOKEN = r"[A-Za-z]{1,8}[-_ ]?\d{3,}|[0-9a-fA-F-]{16,}"
_OWNERS = ("person", "account", "name", None)
"""Whose ids tell people apart, best first. None is an id whose name does not say."""


def identifies(column: pd.Series) -> bool:
    """Whether a column's values stand for people or their records, however often they repeat."""
    name = str(column.name)
    owner, is_number = hints_owner(name), column.dtype.kind in "iuf"
    if column.dtype.kind in "bmMc" or (is_number and not (owner or names_id(name))):
        return False
    cells = as_ids(sample(column)).dropna().drop_duplicates()
    if is_number:
        if not cells.str.isdecimal().all():
            return False
    elif holds_dates(cells) or cells.str.contains(r"^\d+ days?\b").all():
        return False  # Such as `last_login`.
    if owner == "name" or cells.str.fullmatch(f"{EMAIL}|{_PHONE}").mean() > 0.5:
        return True
    if names_id(name):
        return owner != "thing" and len(cells) >= (2 if owner else _MANY)
    # Counts such as `visit` or `email` are small numbers, and ids are not.
    if owner == "thing" or (is_number and cells.str.len().min() < 4):
        return False
    if owner == "person":  # `customer` may hold a few words for kinds, such as `new` and `loyal`.
        return len(cells) >= (CROWD if cells.str.contains(r"[\d ]").all() else 2 * CROWD)
    return len(cells) >= _MANY and bool(owner or cells.str.fullmatch(_TOKEN).all())


def person_columns(frame: pd.DataFrame, id: str | None) -> list[str]:
    """The id that best tells people apart, or else the parts of their names."""
    is_ours = id is None or hints_owner(id) == "event" or names_row_number(id)
    if id is not None and not is_ours and (hints_owner(id) or not frame[id].is_unique):
        return [id]
    owners = {str(name): hints_owner(str(name)) for name in frame}
    ids = [n for n in owners if owners[n] in _OWNERS and identifies(frame[n])]
    parts = [name for name in ids if names_part_of_name(name)]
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
