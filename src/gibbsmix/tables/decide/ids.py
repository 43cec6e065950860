"""Tell ids from categories and from quantities."""

import numpy as np
import pandas as pd

from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.hints import hints_id, hints_owner, names_id
from gibbsmix.tables.read.dates import holds_dates
from gibbsmix.tables.read.labels import EMAIL, as_ids, sample

NEARLY_ALL = 0.98
"""The share of rows that must differ for a column to be an id by its values alone."""
_MANY = 20
"""With fewer different values, a column that only may be an id is a category."""
_PHONE = r"\+\d[\d ().-]{7,}|(1[ -])?\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}|\(?0\d{1,4}\)?[ /-][\d -]{6,}"
_TOKEN = r"[A-Za-z]{1,8}[-_ ]?\d{3,}|[0-9a-fA-F-]{16,}"


def identifies(column: pd.Series) -> bool:
    """Whether a column's values stand for people or their records, however often they repeat."""
    name = str(column.name)
    owner, is_number = hints_owner(name), column.dtype.kind in "iuf"
    if column.dtype.kind in "bmMc" or (is_number and not (owner or names_id(name))):
        return False
    cells = as_ids(sample(column)).dropna().drop_duplicates()
    if is_number and not cells.str.isdecimal().all():
        return False
    # Counts such as `visit` or `email` are small numbers, and ids are not.
    may_be = owner != "thing" and not (is_number and cells.str.len().min() < 4)
    signs = (  # Each with the fewest different values that make it an id.
        (owner == "name" or cells.str.fullmatch(f"{EMAIL}|{_PHONE}").mean() > 0.5, 1),
        (names_id(name) and owner != "thing", 2 if owner else _MANY),
        # `customer` may hold a few words for kinds, such as `new` and `loyal`.
        (may_be and owner == "person", CROWD if cells.str.contains(r"[\d ]").all() else 2 * CROWD),
        (may_be and (owner or cells.str.fullmatch(_TOKEN).all()), _MANY),
    )
    if not any(sign and len(cells) >= fewest for sign, fewest in signs):
        return False
    # A column such as `last_login` holds dates or durations.
    return is_number or not (holds_dates(cells) or cells.str.contains(r"^\d+ days?\b").all())


def are_handed_out(name: str, tally: Tally) -> bool:
    """Whether whole numbers that differ from row to row were handed out, and not measured."""
    values, repeats = tally.values, tally.rows - len(tally.values)
    if len(values) < max(NEARLY_ALL * tally.rows, 3) or values[0] < 0 or not tally.is_whole:
        return False
    low, span = values[0], values[-1] - values[0]
    if hints_id(name) or len(values) == span + 1 >= _MANY / 2:
        return True
    if len(values) < _MANY:
        return False
    # Independent draws that lay so close together would tie in about this many pairs of rows.
    step = np.gcd.reduce(np.diff(values).astype(np.int64))
    expected_ties = (10 * step / (values[10:] - values[:-10])).sum() / 2
    # Random ids are long, and pass Kolmogorov's test of a uniform law at about the 0.1% level.
    digits = len(str(int(values[-1])))
    is_long = span > 1e7 or (len(str(int(low))) == digits >= 5 and span > 0.8 * 10**digits)
    distance = np.abs((values - low) / span - np.linspace(0, 1, len(values))).max()
    return bool(expected_ties > 8 + 10 * repeats or (is_long and distance**2 * len(values) < 4))
