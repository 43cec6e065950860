"""A column of any dtype as floats. Dates are days since 1970, and durations are days."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.hints import hints_duration
from gibbsmix.tables.names import name_cell
from gibbsmix.tables.read import numerals
from gibbsmix.tables.read.labels import as_text, sample

_EPOCH = np.datetime64(0, "us")
_DAY = np.timedelta64(1, "D")
_CLOCK = r"\d+:\d\d:\d\d(\.\d+)?"
_DURATION = rf"-?\d+ days?(,? \+?{_CLOCK})?|P\d+DT\d+H\d+M[\d.]+S"
"""As pandas and Python write them."""


def is_numeric(column: pd.Series) -> bool:
    """Whether the dtype is one of quantities. Durations are, in days."""
    return column.dtype.kind in "iufmc" or (
        types.is_numeric_dtype(column) and not types.is_bool_dtype(column)
    )


def is_dated(column: pd.Series) -> bool:
    """Whether the dtype is one of dates."""
    return column.dtype.kind == "M"


def holds_quantities(text: pd.Series, wanted: bool) -> bool:
    """Whether a column of text was meant as numbers or as durations."""
    cells = sample(text)
    is_length = hints_duration(str(text.name)) or cells.str.fullmatch(_DURATION).any()
    if is_length and cells.str.fullmatch(f"{_DURATION}|{_CLOCK}").mean() > 0.9:
        return True
    return numerals.holds_numbers(text, wanted)


def without_zone(dates: pd.Series) -> pd.Series:
    """Dates as NumPy has them, in UTC if they had a time zone."""
    dates = pd.to_datetime(dates)
    return dates.dt.tz_convert(None) if dates.dt.tz else dates


def as_numbers(column: pd.Series) -> Floats:
    """Finite floats with NaN for gaps. Anything else is refused."""
    if column.dtype.kind == "c":
        raise InputError(f"{name_cell(column, 0)}: complex data is not supported")
    if is_dated(column):
        numbers = as_floats(without_zone(column))
    elif column.dtype.kind == "m":
        numbers = np.asarray(column.to_numpy() / _DAY)
    elif column.dtype == np.float64:
        numbers = column.to_numpy()
    elif is_numeric(column) or types.is_bool_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        numbers = _from_text(as_text(column))
    if (infinite := np.isinf(numbers)).any():
        cell = name_cell(column, int(np.argmax(infinite)))
        raise InputError(f"{cell}: infinite values cannot be modelled")
    return numbers


def _from_text(text: pd.Series) -> Floats:
    if text.str.fullmatch(f"{_DURATION}|{_CLOCK}", na=False).any():
        return _from_durations(text)
    (marks,) = numerals.find_marks([sample(text)])
    numbers = numerals.to_numbers(text, marks)
    if numbers is not None:
        return numbers
    position = int(np.argmax(numerals.is_filled(text) & ~numerals.is_readable(text)))
    title = ", skip lines above the header with ", Option("skiprows", of="gm.read")
    raise InputError(
        f"{name_cell(text, position)}, which is not a number",
        "Correct or empty the cell",
        *(title if position == 0 else ()),
        ", or leave the column out with ",
        Option("columns", {text.name: "ignore"}),
    )


def _from_durations(text: pd.Series) -> Floats:
    is_duration = text.str.fullmatch(f"{_DURATION}|{_CLOCK}", na=False)
    durations = pd.to_timedelta(text.where(is_duration), errors="coerce")
    if (stray := numerals.is_filled(text) & durations.isna()).any():
        cause = f"{name_cell(text, int(np.argmax(stray)))}, which is not a duration"
        raise InputError(cause, "Correct or empty the cell")
    return np.asarray(durations.to_numpy() / _DAY)


def as_floats(values: Any) -> Floats:
    """Numbers or dates, in an array of any shape, as floats."""
    array = np.asarray(values)
    return np.asarray((array - _EPOCH) / _DAY if array.dtype.kind == "M" else array, np.float64)


def from_days(days: Floats) -> pd.Series:
    """Days since 1970 as dates."""
    seconds = np.rint(np.clip(days, -700_000, 2_900_000) * 86_400)
    return pd.Series(seconds.astype("datetime64[s]"))
