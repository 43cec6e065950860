"""The user's own spellings of a missing value: `na_values`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.tables.names import find_name
from gibbsmix.tables.read.labels import as_text


def blank_out(chunk: pd.DataFrame, na_values: Any) -> pd.DataFrame:
    """The chunk with gaps in place of one value, a list of them, or each column's own."""
    if na_values is None:
        return chunk
    names = list(chunk.columns)
    by_column = na_values if isinstance(na_values, Mapping) else dict.fromkeys(names, na_values)
    chunk = chunk.copy(deep=False)
    for wanted, given in by_column.items():
        name = find_name(wanted, names)
        if values := [given] if np.isscalar(given) else list(given):
            is_gap = as_text(chunk[name]).str.fullmatch(_pattern(values), na=False)
            chunk[name] = chunk[name].mask(is_gap)
    return chunk


def _pattern(values: list[Any]) -> str:
    """99 also matches 99.0 and 99,00, and 9999 matches 9,999."""
    patterns = []
    for text in (str(value).strip() for value in values):
        number = re.fullmatch(r"(-?\d+)(?:\.(\d*?)0*)?", text)
        if number is None:
            patterns.append(re.escape(text))
            continue
        whole = f"{int(number[1]):,}".replace(",", "[.,' ]?") if number[1] != "-0" else "-0"
        # Three zeros after a mark may be thousands: 99,000 is not 99.
        decimals = f"[.,]{number[2]}0*" if number[2] else "([.,](0|00|0000+))?"
        patterns += [re.escape(text), whole + decimals]
    return f"(?:{'|'.join(patterns)})"
