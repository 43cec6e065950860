"""Dates that arrive as text, or as the numbers that programs write for them."""

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import hints_date, name_cell, names_id
from gibbsmix.tables.read.labels import as_text, sample
from gibbsmix.tables.read.numerals import is_filled
from gibbsmix.tables.read.values import as_numbers, from_days, is_dated, is_numeric, without_zone

_SERIAL_EPOCH = 25_569
_SERIAL_DAYS = (3_654, 73_050)
"""The years 1910 to 2099, as a spreadsheet counts days."""
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3,9}[- ,]+\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([T ,]+\d\d?:\d\d.*)?"
)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column holds dates: by its dtype, as text, as 20240131, or as serial numbers."""
    if column.dtype.kind not in "iuf":
        return is_dated(column) or bool(as_text(sample(column)).str.fullmatch(_DATE).mean() > 0.9)
    name, numbers = str(column.name), column.to_numpy(float, na_value=np.nan)
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if _SERIAL_DAYS[0] <= low <= high <= _SERIAL_DAYS[1]:
        return hints_date(name)
    if not 19000101 <= low <= high <= 21001231 or names_id(name):
        return False
    month, day = np.divmod(column.dropna().unique() % 10_000, 100)
    return len(day) >= 5 and bool((np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))).all())


def is_day_first(column: pd.Series) -> bool | None:
    """Whether dates such as 04/09/2012 put the day first, or None if none of them tells."""
    if is_dated(column):
        return False
    text = as_text(column).drop_duplicates()
    parts = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)
    day_first, month_first = (parts > 12).any()
    return None if len(parts) and day_first == month_first else bool(day_first)


def as_dates(column: pd.Series, day_first: bool = False) -> pd.Series:
    """Dates without a time zone. A cell that is no date is refused."""
    if is_dated(column):
        return without_zone(column)
    if is_numeric(column) and column.dropna().between(*_SERIAL_DAYS).all():
        days = from_days(as_numbers(column) - _SERIAL_EPOCH)
        return pd.Series(days.array, column.index, name=column.name)
    text = as_text(column)
    text = text.where(is_filled(text))
    dates = without_zone(pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True))
    others = text[dates.isna() & text.str.fullmatch(_DATE, na=False)].unique()
    if len(others):
        parsed = pd.to_datetime(
            others, format="mixed", dayfirst=day_first, errors="coerce", utc=True
        ).tz_convert(None)
        dates = dates.where(
            dates.notna(), pd.Series(parsed, others).reindex(text).set_axis(text.index)
        )
    if (stray := dates.isna() & text.notna()).any():
        raise InputError(f"{name_cell(text, int(np.argmax(stray)))}, which is not a date")
    return dates
