"""Find the header among the first rows of a file, below any title."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbsmix.core.arrays import Bools
from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.tables.limits import check_size
from gibbsmix.tables.read.labels import EMAIL, MISSING
from gibbsmix.tables.read.numerals import is_filled, is_numeral

Rows = list[list[str]]
Grid = NDArray[np.object_]

HEAD_ROWS = 200
"""How far into a file its header is looked for."""
_VALUE = re.compile(r"\S{0,4}\d\S*( \S+)?")
_RESPONSE = ("Response", "Open-Ended Response")
"""What SurveyMonkey writes below a question that has one column."""
_COMPARED_ROWS = 30
"""How many rows show how each column is written."""
_MOST_ROWS = 3
"""The rows of a header, not counting the one in which pandas names its index."""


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


def _grid(rows: Rows, width: int) -> Grid:
    """The cells without padding, with each row cut or filled to this width."""
    return np.array(
        [[cell.strip() for cell in (row + [""] * width)[:width]] for row in rows], object
    )


def _is_data(row: list[str], below: Rows) -> bool:
    """Whether a would-be header is written like the rows below it. Its gaps tell nothing."""
    if any(re.fullmatch(EMAIL, cell.strip()) for cell in row):
        return True
    numbers = [cell for cell, numeral in zip(row, are_numerals(row), strict=True) if numeral]
    if numbers and all(number.strip().isdecimal() for number in numbers):
        gaps = {int(second) - int(first) for first, second in pairwise(numbers)}
        if gaps == {1} or row == ["0"]:
            return False  # Years, or the positions that pandas writes.
    others = [other for other in below[:_COMPARED_ROWS] if other != row]
    cells = _grid([row, *others], len(row))
    flat = pd.Series(cells.ravel(), dtype="str")
    filled = (is_filled(flat) & ~flat.isin(MISSING).to_numpy()).reshape(cells.shape)
    numeral = is_numeral(flat).reshape(cells.shape)
    is_numeric = 2 * numeral[1:].sum(axis=0) > filled[1:].sum(axis=0)
    if (filled[0] & ~numeral[0] & is_numeric).any():
        return False  # A word above numbers is their name.
    if is_numeric[1:].any() and not any(cells[0, is_numeric]):
        return True  # A header leaves at most the row numbers without a name.
    # C0017 is written like C0018, and one date like another.
    nines = flat.str.replace(r"\d+", "9", regex=True)
    forms = nines.to_numpy(object, na_value="").reshape(cells.shape)
    recurs = (forms[1:] == forms[0]).any(axis=0)
    return bool(numbers) or 2 * recurs[filled[0]].sum() > filled[0].sum()


def find_header(rows: Rows, *, below_title: bool) -> tuple[list[str], int]:
    """The columns' names, and how many of the first rows of a file come before its data."""
    if all(map(is_blank, rows)):
        raise InputError("the table is empty: it has no header and no rows")
    first = next(position for position, row in enumerate(rows) if not is_blank(row))
    position = _header_position(rows) if below_title else first
    check_size(0, len(rows[position]))
    if stacked := _stacked_header(rows, position, first):
        return stacked
    # Above a row of data, what looked like a title is the header, or else a row with many gaps.
    for above in range(position, first - 1, -1):
        if not is_blank(rows[above]) and not _is_data(rows[above], rows[above + 1 :]):
            return rows[above], above + 1
    warn(DataWarning("the file has no header, so its columns are named x0, x1, ..."))
    return [f"x{place}" for place in range(len(rows[position]))], first


def find_questions(names: list[str], header: Rows) -> dict[str, str]:
    """The texts that a survey tool writes in the row below the columns' short names."""
    rows = [[cell.strip() for cell in row] for row in header]
    below = rows[rows.index(names) + 1 :][:1] if names in rows else []
    texts = (pair for row in below for pair in zip(names, row, strict=False))
    # A unit is one word.
    return {" ".join(name.split()): " ".join(text.split()) for name, text in texts if " " in text}


def _stacked_header(rows: Rows, position: int, earliest: int) -> tuple[list[str], int] | None:
    """`find_header`'s result, if the header has several rows in or next to this one."""
    cells = _grid(rows[: position + _COMPARED_ROWS], max(map(len, rows)))
    filled = cells != ""
    numeral = np.array(are_numerals(cells.ravel().tolist())).reshape(cells.shape)
    used = filled[position:].any(axis=0)
    for top in reversed(range(max(earliest, position - _MOST_ROWS + 1), position + 1)):
        ends = range(max(top + 2, position + 1), min(top + _MOST_ROWS + 2, len(cells) - 1))
        for end in reversed(ends):
            is_numeric = 2 * numeral[end:].sum(axis=0) > filled[end:].sum(axis=0)
            is_survey = np.isin(cells[top + 1 : end], _RESPONSE).any()
            if not filled[top:end].any(axis=1).all() or not (is_numeric.any() or is_survey):
                continue
            names = _joined(cells[top:end], numeral[top:end], is_numeric, used, position - top)
            if names:
                return names[: max(map(len, rows[top:end]))], end
    return None


def _joined(cells: Grid, numeral: Bools, is_numeric: Bools, used: Bools, own: int) -> list[str]:
    """The names that these rows give together, or none if they are not one header.

    Row `own` is the one that spans the table, and `is_numeric` marks the columns of numbers.
    """
    filled = cells != ""
    labels = int(np.argmin(filled[-1]))
    # pandas ends with a row that holds only the names of its index.
    has_index = (
        len(cells) > 2 and labels and not filled[-1, labels:].any() and not numeral[-1].any()
    )
    if has_index and filled[-2, labels:][used[labels:]].all():
        levels = cells[:-1, labels:]
        names = [*cells[-1, :labels], *_join(levels)]
        if len(set(levels[0])) < len(levels[0]) or not filled[:-1, :labels].any():
            return names if _tell_apart(np.array(names)[used]) else []
    if numeral[:, is_numeric].any() or len(cells) > _MOST_ROWS:
        return []
    # A title fills one cell. A row with more, of which one names a column that has no name, is not.
    names_first = own == len(cells) - 1 == 1 and filled[0, 0] > filled[1, 0] and filled[0].sum() > 1
    if names_first or not _tell_apart(cells[own][used]):
        # Each row must be needed, or it is a title above or the data below.
        is_needed = names_first or not any(
            _tell_apart(np.array(_join(part))[used]) for part in (cells[1:], cells[:-1])
        )
        names = _join(cells)
        return names if is_needed and _tell_apart(np.array(names)[used]) else []
    if own == 0 and all(_describes(row, cells[0], is_numeric) for row in cells[1:]):
        cause = f"left out {len(cells) - 1} row(s) of units or descriptions below the header"
        warn(DataWarning(cause))
        return list(cells[0])
    return []


def _describes(row: Grid, names: Grid, is_numeric: Bools) -> bool:
    """Whether a row below the names holds units, or a survey's questions or codes.

    A customer with words for numbers still has an id or a date, or says `unknown` beside a name.
    """
    if any(_VALUE.fullmatch(cell) for cell in row if cell not in names):
        return False
    is_wordy = ~np.isin(row, MISSING)
    if is_wordy[~is_numeric].any():
        is_wordy &= is_filled(pd.Series(row, dtype="str"))
    return bool(is_wordy[is_numeric].mean() > 0.5)


def _join(levels: Grid) -> list[str]:
    """Each column's parts from the top down. A merged cell stands for the blank ones after it."""
    parts = levels.copy()
    for place in range(1, parts.shape[1]):
        for level in range(len(parts) - 1):
            if levels[: level + 1, place].any() or not levels[level:, place].any():
                break
            parts[level, place] = parts[level, place - 1]
    return [
        " ".join(dict.fromkeys(part for part in column if part and part not in _RESPONSE))
        for column in parts.T
    ]


def _tell_apart(names: Grid) -> bool:
    """Whether each column has a name of its own. pandas and R leave the first one blank."""
    return len(set(names)) == len(names) and all(names[1:])
