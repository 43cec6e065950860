"""Whether a text file was cut off, as by a broken download or a full disk."""

import csv
import re
from collections.abc import Sequence

LAST_LINES = 300
"""How many lines show what the last one should look like."""
_ENOUGH_ROWS, _FEW_FORMS = 50, 20
"""A last cell is judged only in a column that so many rows write in so few ways."""


def is_cut_off(lines: Sequence[str], sep: str) -> bool:
    """Whether the last of these lines has no line end, and is less than a line like the others.

    A cut between the digits of a whole number in the last cell leaves no trace.
    """
    if not lines or lines[-1].endswith("\n") or not lines[-1].strip():
        return False
    *above, last = filter(None, csv.reader(lines, delimiter=sep, skipinitialspace=True))
    above = above[1:] or above  # The first may be a header, or the rest of a cell of several lines.
    width = max(map(len, above), default=0)
    whole = [row for row in above if len(row) == width]
    if len(whole) < 0.9 * len(above):  # Some programs leave empty last cells off.
        return False
    if len(last) < width:
        first_cells = "".join(row[0] for row in whole)
        is_note = any(mark in last[0] and mark not in first_cells for mark in " :#*(")
        return not is_note
    forms, own = {_form(row[-1]) for row in whole}, _form(last[-1])
    can_tell = len(whole) >= _ENOUGH_ROWS and len(forms) <= _FEW_FORMS
    return can_tell and own not in forms and any(form.startswith(own) for form in forms)


def _form(cell: str) -> str:
    """How a cell is written: `0.9` for any number with decimals, and `0` for any without."""
    return re.sub(r"(?<=0[.,])0", "9", re.sub(r"\d+", "0", cell.strip()))
