"""Dates that arrive as text, or as the numbers that programs write for them."""

import calendar
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.tables.hints import hints_birth, hints_date, names_id
from gibbsmix.tables.names import name_cell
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
_SERIAL = r"\d{4,5}([.,]\d+)?"
_SHORT_YEAR = r"^(\d\d?[-/.]\d\d?[-/.]|\d\d?[- ][A-Za-z]{3,9}[- ,]+)(\d\d)($|[T ,].*)"
_YEARS_AHEAD = 10
"""How far in the future the middle of a column of dates may lie, as those of expiry do."""
_CALENDAR_WORDS = {
    name.casefold()[:length]
    for name in (*calendar.month_name[1:], *calendar.day_name)
    for length in (3, None)
}
AMBIGUOUS = "do not tell whether the day or the month comes first"


class AmbiguousDatesError(InputError):
    """Every date of a column is like 04/09/2012."""


class Calendar(NamedTuple):
    """How a column writes its dates."""

    day_first: bool = False
    latest_year: int | None = None
    """The last year that two digits can mean. None for 49 years from now."""

    def read(self, column: pd.Series) -> pd.Series:
        """New dates, in the order of day and month that they show, or else in this one."""
        shown = is_day_first(column)
        return as_dates(column, self.day_first if shown is None else shown, self.latest_year)


def find_calendar(column: pd.Series) -> Calendar:
    """How this column writes its dates, which its cells must show."""
    if (day_first := is_day_first(column)) is None:
        cause = f"the dates in column {column.name!r} {AMBIGUOUS}"
        raise AmbiguousDatesError(cause, "Write them as year-month-day")
    return Calendar(day_first, latest_year(column))


def are_calendar_words(labels: pd.Index) -> bool:
    """Whether these labels are months or days of the week."""
    return all(label.casefold() in _CALENDAR_WORDS for label in labels)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column holds dates: by its dtype, as text, as 20240131, or as serial numbers."""
    if column.dtype.kind not in "iuf":
        if is_dated(column):
            return True
        text = as_text(sample(column))
        is_date = text.str.fullmatch(_DATE, na=False)
        # A workbook's cell that has lost its format shows the serial number.
        is_either = is_date | _serial_days(text).notna() | ~is_filled(text)
        return bool(2 * is_date.sum() > is_filled(text).sum() and is_either.mean() > 0.9)
    name, numbers = str(column.name), column.to_numpy(float, na_value=np.nan)
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if _SERIAL_DAYS[0] <= low <= high <= _SERIAL_DAYS[1]:
        return hints_date(name)
    if not 19000101 <= low <= high <= 21001231 or names_id(name):
        return False
    month, day = np.divmod(column.dropna().unique() % 10_000, 100)
    return len(day) >= 5 and bool((np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))).all())


def _serial_days(text: pd.Series) -> pd.Series:
    days = text.where(text.str.fullmatch(_SERIAL, na=False)).str.replace(",", ".").astype(float)
    return days.where(days.between(*_SERIAL_DAYS)) - _SERIAL_EPOCH


def latest_year(column: pd.Series) -> int | None:
    """The last year that a column's two-digit years can mean, if it has any.

    Births are in the past. Other dates are one stretch of time, so a century turns in their
    widest gap.
    """
    if is_dated(column):
        return None
    short = as_text(column).drop_duplicates().str.extract(_SHORT_YEAR)[1].dropna()
    years, now = np.unique(short.astype(int)), date.today().year
    if not len(years) or hints_birth(str(column.name)):
        return now if len(years) else None
    gaps = np.diff(years, append=years[0] + 100)
    last, gap = int(years[np.argmax(gaps)]), int(gaps.max())
    middle = now + _YEARS_AHEAD - (now + _YEARS_AHEAD - last + (100 - gap) // 2) % 100
    return middle + (100 - gap) // 2 + gap // 2


def is_day_first(column: pd.Series) -> bool | None:
    """Whether dates such as 04/09/2012 put the day first, or None if none of them tells."""
    if is_dated(column):
        return False
    text = as_text(column).drop_duplicates()
    parts = text.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").dropna().astype(int)
    day_first, month_first = (parts > 12).any()
    return None if len(parts) and day_first == month_first else bool(day_first)


def as_dates(
    column: pd.Series, day_first: bool = False, latest_year: int | None = None
) -> pd.Series:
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
        spelled = pd.Series(others)
        if latest_year is not None:
            before, year, after = (part for _, part in spelled.str.extract(_SHORT_YEAR).items())
            full = latest_year - (latest_year - year.astype(float)) % 100
            spelled = spelled.mask(year.notna(), before + as_text(full) + after)
        parsed = pd.to_datetime(
            spelled.to_numpy(), format="mixed", dayfirst=day_first, errors="coerce", utc=True
        ).tz_convert(None)
        dates = dates.where(
            dates.notna(), pd.Series(parsed, others).reindex(text).set_axis(text.index)
        )
    if (lost := dates.isna() & text.notna()).any():
        dates = dates.copy()
        dates[lost] = from_days(_serial_days(text[lost]).to_numpy()).array
    if (stray := dates.isna() & text.notna()).any():
        raise InputError(f"{name_cell(text, int(np.argmax(stray)))}, which is not a date")
    return dates
