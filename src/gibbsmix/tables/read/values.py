"""A column of any dtype as one of three things: floats, dates or labels."""

import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import name_cell
from gibbsmix.tables.read import numerals
from gibbsmix.tables.read.reader import as_text

_SAMPLE_ROWS = 5_000
_EPOCH = np.datetime64(0, "us")
_DAY = np.timedelta64(1, "D")
_SERIAL_EPOCH = 25_569
SERIAL_DAYS = (3_654, 73_050)
"""The years 1910 to 2099, as a spreadsheet counts days."""
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[- ][A-Za-z]{3,9}[- ,]+\d{2,4}"
    r"|[A-Za-z]{3,9} \d\d?,? \d{4})([T ,]+\d\d?:\d\d.*)?"
)
_OPEN_END = r"[<>≤≥]=? ?\d+|\d+ ?(\+|or more)"
_QUANTITY = r"[$€£]?-?\d[\d.,]* ?[A-Za-z°/²]{1,8}"


def is_numeric(column: pd.Series) -> bool:
    """Whether the dtype is one of quantities. Durations are, in days."""
    return column.dtype.kind in "iufmc" or (
        types.is_numeric_dtype(column) and not types.is_bool_dtype(column)
    )


def is_dated(column: pd.Series) -> bool:
    """Whether the dtype is one of dates."""
    return column.dtype.kind == "M"


def sample(column: pd.Series) -> pd.Series:
    """Enough of a column's filled cells to judge it by."""
    filled = column.dropna()
    return filled.iloc[:: 1 + len(filled) // _SAMPLE_ROWS]


def holds_numbers(text: pd.Series) -> bool:
    """Whether a column of text was meant as numbers, whatever stray cells it has."""
    cells = sample(text)
    cells = cells[numerals.is_filled(cells)]
    numeral = numerals.is_numeral(cells)
    if not numeral.any() or 2 * numeral.sum() < len(cells):
        # Numbers such as "12 kg" or "5k" are not labels, once there are many different ones.
        is_quantity = cells.str.fullmatch(_QUANTITY) & ~cells.str.fullmatch(r"(19|20)\d\d \w{3}")
        return bool(cells.nunique() > 20 and is_quantity.mean() > 0.9)
    if cells[numeral].nunique() > 10 or numeral.all():
        return True
    # In 0, 1, 2, "3+" the last is one more level and not a slip.
    return bool(numeral.mean() > 0.9 and not cells[~numeral].str.fullmatch(_OPEN_END).all())


def _parse_numbers(column: pd.Series) -> Floats:
    text = as_text(column)
    cells = sample(text)
    decimal = numerals.shown_decimal(cells) or numerals.assumed_decimal(cells)
    numbers = numerals.to_numbers(text, numerals.Marks(decimal))
    if numbers is not None:
        return numbers
    stray = numerals.is_filled(text) & ~numerals.is_readable(text)
    position = int(np.argmax(stray))
    title = ", skip lines above the header (skiprows=, --skiprows)" if position == 0 else ""
    raise InputError(
        f"{name_cell(text, position)}, which is not a number. Correct or empty the cell{title}, "
        f"or leave the column out with columns={{{column.name!r}: 'ignore'}}"
    )


def as_numbers(column: pd.Series) -> Floats:
    """Finite floats with NaN for gaps, and dates as days since 1970. Anything else is refused."""
    if column.dtype.kind == "c":
        raise InputError(f"{name_cell(column, 0)}: complex data is not supported")
    if is_dated(column):
        numbers = np.asarray((as_dates(column).to_numpy() - _EPOCH) / _DAY)
    elif column.dtype.kind == "m":
        numbers = np.asarray(column.to_numpy() / _DAY)
    elif column.dtype == np.float64:
        numbers = column.to_numpy()
    elif is_numeric(column) or types.is_bool_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        numbers = _parse_numbers(column)
    infinite = np.isinf(numbers)
    if infinite.any():
        raise InputError(
            f"{name_cell(column, int(np.argmax(infinite)))}: infinite values cannot be modelled"
        )
    return numbers


def as_floats(values: Any) -> Floats:
    """Numbers or dates, in an array of any shape, as floats."""
    array = np.asarray(values)
    return np.asarray((array - _EPOCH) / _DAY if array.dtype.kind == "M" else array, np.float64)


def from_days(days: Floats) -> pd.Series:
    """Days since 1970 as dates."""
    seconds = np.rint(np.clip(days, -700_000, 2_900_000) * 86_400)
    return pd.Series(seconds.astype("datetime64[s]"))


def holds_dates(text: pd.Series) -> bool:
    """Whether a column of text is written like dates."""
    return bool(sample(text).str.fullmatch(_DATE).mean() > 0.9)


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
        dates = pd.to_datetime(column)
        return dates.dt.tz_convert(None) if dates.dt.tz else dates
    if is_numeric(column) and column.dropna().between(*SERIAL_DAYS).all():
        days = from_days(as_numbers(column) - _SERIAL_EPOCH)
        return pd.Series(days.array, column.index, name=column.name)
    text = as_text(column)
    text = text.where(numerals.is_filled(text))
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True).dt.tz_convert(None)
    others = text[dates.isna() & text.str.fullmatch(_DATE, na=False)].unique()
    if len(others):
        parsed = pd.to_datetime(
            others, format="mixed", dayfirst=day_first, errors="coerce", utc=True
        ).tz_convert(None)
        dates = dates.where(
            dates.notna(), pd.Series(parsed, others).reindex(text).set_axis(text.index)
        )
    stray = dates.isna() & text.notna()
    if stray.any():
        raise InputError(f"{name_cell(text, int(np.argmax(stray)))}, which is not a date")
    return dates


def as_labels(column: pd.Series) -> pd.Series:
    """A categorical column whose levels are text, so that 2, 2.0 and "2" are one level."""
    with suppress(TypeError):  # Lists and the like cannot be hashed until they are text.
        return _label(column)
    return _label(as_text(column))


def label_key(label: str) -> str:
    """What two spellings of one label share. A lone letter keeps its case, as in a code."""
    label = unicodedata.normalize("NFKC", label)
    return label.casefold() if len(label) > 1 else label


def _label(column: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(column, sort=column.dtype != object)
    # Converting the distinct values alone is what makes a long column quick.
    spellings = as_text(pd.Series(np.asarray(distinct)))
    if len(spellings) <= _SAMPLE_ROWS and not is_numeric(column):
        counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:]
        commonest_first = spellings.iloc[np.argsort(-counts, kind="stable")]
        keys = commonest_first.map(label_key, na_action="ignore")
        spellings = commonest_first.groupby(keys).transform("first").sort_index()
    merged, levels = pd.factorize(spellings, sort=column.dtype == object)
    labels = pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(levels))
    return pd.Series(labels, index=column.index, name=column.name)
