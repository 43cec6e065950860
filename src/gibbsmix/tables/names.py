"""Column names: cleaning them, matching them, and naming a cell."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeVar

import pandas as pd

from gibbsmix.core.errors import InputError

_Value = TypeVar("_Value")


@lru_cache(4096)
def words(name: str) -> str:
    """`CustomerID` and `customer_id` both as `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def with_clean_names(frame: pd.DataFrame, header: Iterable[object]) -> pd.DataFrame:
    """The frame under these names, as text without padding. Two columns of one name are refused.

    `attrs["headers"]` maps each name that changed to the name as it was written.
    """
    written = list(map(str, header))
    names = [
        " ".join(name.lstrip("\ufeff").split()) or f"Unnamed: {position}"
        for position, name in enumerate(written)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}", "Give each its own name")
    frame = frame.set_axis(names, axis=1)
    if changed := {
        new: old for new, old in zip(names, written, strict=True) if old not in (new, "")
    }:
        frame.attrs["headers"] = frame.attrs.get("headers", {}) | changed
    return frame


def match_name(wanted: object, names: list[str]) -> str | None:
    """The one name that is `wanted`, forgiving padding, case and punctuation."""
    text = str(wanted)
    if text in names:
        return text
    for ignored in (r"\s", r"[\s_.-]"):
        key = re.sub(ignored, "", text.casefold())
        matches = [name for name in names if re.sub(ignored, "", name.casefold()) == key]
        if len(matches) == 1:
            return matches[0]
    return None


def find_name(wanted: object, names: list[str]) -> str:
    """As `match_name`, but a column that is not there is an error."""
    found = match_name(wanted, names)
    if found is not None:
        return found
    close = get_close_matches(str(wanted), names, n=1)
    listing = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    hint = f"did you mean {close[0]!r}?" if close else f"its columns are {listing}"
    raise InputError(f"the table has no column {wanted!r}: {hint}")


def find_column(wanted: object, names: list[str]) -> str:
    """A column by its name, or failing that by its position."""
    is_position = isinstance(wanted, Integral) and -len(names) <= int(wanted) < len(names)
    if is_position and match_name(wanted, names) is None:
        return names[int(str(wanted))]
    return find_name(wanted, names)


def expand(
    wishes: Mapping[Any, _Value], names: list[str], but: Container[str] = ()
) -> dict[str, _Value]:
    """The same mapping by the table's own names, where `*` in a key stands for any text.

    A name beats a pattern, and a later pattern an earlier one. No pattern takes the names in `but`.
    """
    matched, named = dict[str, _Value](), dict[str, _Value]()
    for wanted, value in wishes.items():
        if "*" not in str(wanted) or match_name(wanted, names):
            named[find_column(wanted, names)] = value
            continue
        pattern = ".*".join(map(re.escape, str(wanted).strip().split("*")))
        matches = [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]
        if not matches:
            find_name(wanted, names)  # It raises the error, which lists the columns.
        matched |= {name: value for name in matches if name not in but}
    return matched | named


def name_cell(column: pd.Series, position: int) -> str:
    """The start of a message about one cell: its column, row and value."""
    label, value = column.index[position], column.iloc[position]
    # The chunks of a file carry on one RangeIndex, so its labels count from the top of the file.
    row = label + 1 if isinstance(column.index, pd.RangeIndex) else position + 1
    shown = repr(value[:60]) if isinstance(value, str) else value
    return f"column {column.name!r}, row {row} (index {label}), holds {shown}"
