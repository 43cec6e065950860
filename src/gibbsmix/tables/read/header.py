"""Find the header among the first rows of a file, below any title."""

from collections import Counter
from itertools import pairwise

import pandas as pd

from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.tables.limits import check_size
from gibbsmix.tables.names import clean_names
from gibbsmix.tables.read.numerals import is_numeral

Rows = list[list[str]]

HEAD_ROWS = 200
"""How far into a file its header is looked for."""


def is_blank(row: list[str]) -> bool:
    """Whether a row has nothing in any cell."""
    return not "".join(row).strip()


def are_numerals(cells: list[str]) -> list[bool]:
    """Which cells look like numbers."""
    return list(is_numeral(pd.Series(cells, dtype="str").str.strip()))


def _header_position(rows: Rows) -> int:
    """The first row that spans the table: a title fills a cell or two, and a header nearly all."""
    filled = [{place for place, cell in enumerate(row) if cell.strip()} for row in rows]
    uses = Counter(place for places in filled for place in places)
    used = {place for place, count in uses.items() if 2 * count >= max(uses.values())}
    width = Counter(len(row) for row in rows if not is_blank(row)).most_common(1)[0][0]
    for position, places in enumerate(filled):
        # pandas and R leave the header of their row labels empty.
        unnamed = used - places - {0}
        wide = len(rows[position]) >= min(width, max(used) + 1) or len(places) >= max(3, width - 1)
        if places and wide and 3 * len(unnamed) < len(used):
            return position
    return next(position for position, places in enumerate(filled) if places)


def _is_data(row: list[str], below: Rows) -> bool:
    """Whether a would-be header has its numbers just where the rows below it have theirs."""
    numerals = are_numerals(row)
    numbers = [cell.strip() for cell, numeral in zip(row, numerals, strict=True) if numeral]
    if not numbers or (numbers == ["0"] and len(row) == 1):
        return False
    if len(numbers) > 1 and all(number.isdecimal() for number in numbers):
        gaps = {int(second) - int(first) for first, second in pairwise(numbers)}
        if gaps == {1}:
            return False  # Years, or the positions that pandas writes.
    return not any(
        numeral and not named and cell.strip()
        for other in below[:5]
        for numeral, named, cell in zip(are_numerals(other), numerals, row, strict=False)
    )


def find_header(rows: Rows, *, below_title: bool) -> tuple[list[str], int]:
    """The columns' names, and how many of the first rows of a file come before its data."""
    if all(map(is_blank, rows)):
        raise InputError("the table is empty: it has no header and no rows")
    first = next(position for position, row in enumerate(rows) if not is_blank(row))
    position = _header_position(rows) if below_title else first
    header = rows[position]
    check_size(0, len(header))
    if not _is_data(header, rows[position + 1 :]):
        return clean_names(header), position + 1
    if position > first:
        # What looked like a title is the only header there is.
        position = max(above for above in range(position) if not is_blank(rows[above]))
        return clean_names(rows[position]), position + 1
    cause = "the file has no header, so its columns are named x0, x1, ..."
    warn(DataWarning(cause))
    return [f"x{place}" for place in range(len(header))], position
