"""A workbook's sheet as text, so that titles, totals and typed-in numbers read as in a CSV."""

from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.read.header import HEAD_ROWS, Rows, is_blank


def _spell(cell: object, decimal: str) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell)
    # A fourth decimal keeps 1.125 from being taken for a thousand and more.
    return (text + "0" if text[-4:-3] == "." else text).replace(".", decimal)


def _cells(book: pd.ExcelFile, sheet: str | int, rows: int | None = None) -> pd.DataFrame:
    return pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)


def _choose(book: pd.ExcelFile, sheet: str | int | None) -> str | int:
    names = book.sheet_names
    if sheet is None:
        for name in names[:-1]:  # A cover or a page of notes has few numbers.
            cells = _cells(book, name, HEAD_ROWS)
            if cells.astype(str).map(lambda cell: cell[-1:].isdigit()).any(axis=1).sum() >= 5:
                return name
        return max(names, key=lambda name: _cells(book, name, HEAD_ROWS).size) if names[1:] else 0
    if sheet in names:
        return sheet
    if not str(sheet).isdecimal() or int(sheet) >= len(names):
        raise InputError(f"there is no sheet {sheet!r}, only {names}")
    return int(sheet)


def sheet_rows(path: Path, sheet: str | int | None, decimal: str) -> Rows:
    """Every cell of a sheet, with numbers written under this decimal mark."""
    try:
        with pd.ExcelFile(path, engine="calamine") as book:
            cells = _cells(book, _choose(book, sheet))
    except CalamineError as error:
        raise InputError(f"not a workbook that can be read ({error})") from None
    rows = [[_spell(cell, decimal) for cell in row] for row in cells.to_numpy()]
    if all(map(is_blank, rows)):
        raise InputError(
            "the sheet is empty", "Choose another with ", Option("sheet", of="gm.read")
        )
    return rows
