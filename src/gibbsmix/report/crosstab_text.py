"""The crosstab as the report and the workbook lay it out."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from gibbsmix.core.words import plural
from gibbsmix.profiles.marks import LEVEL
from gibbsmix.report.palette import colour, tint
from gibbsmix.report.segments_text import figure
from gibbsmix.segments.crosstab import YEAR, Crosstab

GROUPED = 10_000
"""From here numbers have a thousands separator, so a year has none."""
_MARKS = {1: "▲", -1: "▼"}
_ABOVE, _BELOW = colour(1), colour(2)
_STRENGTHS = 0.12, 0.26, 0.44


class Cell(NamedTuple):
    """One segment's."""

    value: float
    of_total: float
    """The index."""
    mark: str
    fill: str
    """A colour, or empty."""


class Line(NamedTuple):
    """One row."""

    title: str
    """Of its column, on that one's first line alone."""
    label: str
    is_share: bool
    values: list[float]
    """The total's, and each segment's."""
    cells: list[Cell]


class Part(NamedTuple):
    """The columns that made the segments, or the others."""

    heading: str
    note: str
    lines: list[Line]
    left_out: int
    """How many columns had no room."""


def parts(table: Crosstab, noun: str, most: int | None = None) -> list[Part]:
    """Where a part has over `most` lines, it keeps the columns in which segments differ most."""
    wording = {
        True: (
            "Columns that made the segments",
            "They differ by construction, so their differences are not tested.",
        ),
        False: (
            "Other columns",
            f"▲ and ▼ show a segment that lies above or below the other {plural(noun)} beyond "
            f"chance. The risk that any one of them is false is {LEVEL:.0%} at most.",
        ),
    }
    found = []
    for made, (heading, note) in wording.items():
        shades = table.shades[table.rows["made"] == made].abs().sum(axis=1)
        columns = shades.groupby("column", sort=False).agg(["max", "size"])
        room = columns.sort_values("max", ascending=False, kind="stable")["size"].cumsum()
        kept = room.index[room <= (most or np.inf)]
        if rows := np.flatnonzero(table.rows.index.isin(kept, "column")).tolist():
            found.append(Part(heading, note, _lines(table, rows), len(columns) - len(kept)))
    return found


def _lines(table: Crosstab, rows: list[int]) -> list[Line]:
    values, indices, marks, shades = (frame.to_numpy() for frame in table[:4])
    keys, facts = table.rows.index.tolist(), table.rows[["title", "is_share"]].to_numpy()
    lines = []
    for row in rows:
        (name, label), (title, is_share) = keys[row], facts[row]
        each = zip(values[row, 1:], indices[row, 1:], marks[row], shades[row], strict=True)
        cells = [Cell(x, index, _MARKS.get(mark, ""), _fill(by)) for x, index, mark, by in each]
        is_first = not row or keys[row - 1][0] != name
        lines.append(Line(title * is_first, label, is_share, values[row].tolist(), cells))
    return lines


def _fill(shade: int) -> str:
    return tint(_ABOVE if shade > 0 else _BELOW, _STRENGTHS[abs(shade) - 1]) if shade else ""


def key(table: Crosstab, blank: str) -> list[str]:
    """What the colours mean, and what a `blank` does if there is one."""
    withheld = f"{blank} would give away the values of a few, so the total leaves its segment out."
    return [
        "Blue is above the total and orange below, from 0.2 standard deviations, and darker from "
        "0.5 and 0.8. Gaps are left out.",
        withheld * bool(table.values.isna().any(axis=None)),
    ]


def decimals(values: Iterable[float]) -> int | None:
    """As many as give the largest three digits, or None for one that needs an exponent."""
    size = max((abs(value) for value in values if math.isfinite(value)), default=0) or 1
    return max(2 - math.floor(math.log10(size)), 0) if 1e-4 <= size < 1e12 else None


def speller(line: Line) -> Callable[[float], str]:
    """For a line of means, all to the same decimal."""
    if (places := decimals(line.values)) is None:
        return figure
    is_long = any(abs(value) >= GROUPED for value in line.values)
    pattern = ".1f" if line.label == YEAR else f"{',' * is_long}.{places}f"
    return lambda value: format(value, pattern) if math.isfinite(value) else "–"
