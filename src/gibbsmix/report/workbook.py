"""The segments as an Excel workbook. It holds no customer, and no text in it is a formula."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
import xlsxwriter

from gibbsmix.core.files import PathLike, replacing
from gibbsmix.core.words import plural
from gibbsmix.report import crosstab_text, effects_text, palette, segments_text
from gibbsmix.segments.crosstab import YEAR, Crosstab
from gibbsmix.segments.record import Segmentation

_COUNT, _SHARE, _RATE, _TIMES = "#,##0", "0%", "0.0%", '0.00"×"'
_LINE = 15.0
"""The height of a line of text, in points."""
_HEAD = {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"}

_Column = tuple[str, Any, int, str]
"""A heading, a value for each row, a width in characters, and the format of numbers."""


def write_workbook(
    path: PathLike,
    segments: Segmentation,
    table: Crosstab,
    means: pd.DataFrame | None = None,
    effects: pd.DataFrame | None = None,
) -> None:
    """Write the file, whole or not at all. Effects take the place of means, as in the report."""
    with xlsxwriter.Workbook(image := io.BytesIO(), {"in_memory": True}) as book:
        _overview(_Sheet(book, "Overview", segments))
        _crosstab(_Sheet(book, "Crosstab", segments), table)
        _rules(_Sheet(book, "Rules", segments))
        if effects is not None:
            _effects(_Sheet(book, "Effects", segments), effects)
        elif means is not None:
            _outcome(_Sheet(book, "Outcome", segments), means)
    with replacing(path) as temporary:
        temporary.write_bytes(image.getvalue())


class _Sheet:
    """A worksheet that prints on the width of one page."""

    def __init__(self, book: Any, name: str, segments: Segmentation) -> None:
        self.segments, self.page, self._book = segments, book.add_worksheet(name), book
        self.names, self.nouns = segments_text.full_names(segments), plural(segments.noun)
        self._formats: dict[tuple[Any, ...], Any] = {}
        self._widths, self._lines = list[int](), dict[int, int]()
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)

    def _format(self, style: dict[str, Any]) -> Any:
        if (key := tuple(style.items())) not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "top"} | style)
        return self._formats[key]

    def columns(self, widths: list[int]) -> None:
        """In characters."""
        self._widths = widths
        for place, width in enumerate(widths):
            self.page.set_column(place, place, width)

    def put(self, row: int, column: int, value: Any, span: Any = 1, /, **style: Any) -> None:
        """Text or a number. One that is withheld leaves the cell empty."""
        if span > 1:
            self.page.merge_range(row, column, row, column + span - 1, "", self._format(style))
        if isinstance(value, str):
            if style.get("text_wrap"):  # Not every spreadsheet fits a row to its text.
                lines = textwrap.wrap(value, sum(self._widths[column : column + span]) * 9 // 10)
                self._lines[row] = max(len(lines), self._lines.get(row, 1))
                self.page.set_row(row, _LINE * self._lines[row])
            # XlsxWriter 3.2 would take text from <r> to </r> for its own markup.
            text = f"{value} " if value.endswith("</r>") else value
            self.page.write_string(row, column, text, self._format(style))
        elif math.isfinite(value):
            self.page.write_number(row, column, float(value), self._format(style))
        else:
            self.page.write_blank(row, column, None, self._format(style))

    def title(self, text: str) -> None:
        """In the first cell."""
        self.put(0, 0, text, bold=True, font_size=14)
        self.page.set_row(0, 24)

    def notes(self, row: int, sentences: Sequence[str], span: int) -> None:
        """One below the other, each across so many columns."""
        for line, text in enumerate(filter(None, sentences), row):
            self.put(line, 0, text, span, text_wrap=True, font_color=palette.MUTED)

    def listing(self, numbers: Any, columns: list[_Column], notes: Sequence[str]) -> None:
        """A row for each of these segments under the title, and then the notes."""
        columns = [
            ("segment", numbers, 9, "0"),
            ("name", map(self.names.get, numbers), 40, "@"),
            *columns,
        ]
        self.columns([width for _, _, width, _ in columns])
        for place, (heading, values, _, number_format) in enumerate(columns):
            style = {"align": "left", "indent": 1} if number_format == "@" else {"align": "right"}
            self.put(2, place, heading, **_HEAD | style)
            style |= {"text_wrap": True, "bottom": 1, "bottom_color": palette.FAINT}
            for row, value in enumerate(values, 3):
                badge = {} if place else _badge(value)
                self.put(row, place, value, **style | badge, num_format=number_format)
        self.notes(len(numbers) + 4, notes, len(columns))


def _badge(number: int) -> dict[str, Any]:
    fill = palette.colour(number)
    return {"bg_color": fill, "font_color": palette.ink_on(fill), "bold": True, "align": "center"}


def _number_format(values: Any) -> str:
    if (places := crosstab_text.decimals(values)) is None:
        return "0.00E+00"
    is_long = any(abs(value) >= crosstab_text.GROUPED for value in values)
    return _COUNT if is_long else f"0.{'0' * places}".rstrip(".")


def _overview(sheet: _Sheet) -> None:
    segments, profiles = sheet.segments, sheet.segments.profiles
    amounts = segments.amounts[:3]
    columns: list[_Column] = [
        (sheet.nouns, profiles["customers"], 12, _COUNT),
        (
            "weighted " * segments_text.is_weighted(segments) + "share",
            profiles["share"],
            10,
            _SHARE,
        ),
        *((f"share of {name}", profiles[f"{name} share"], 18, _SHARE) for name in amounts),
        ("what sets it apart", profiles["apart"], 64, "@"),
    ]
    sheet.title(segments_text.heading(segments))
    sheet.listing(segments.numbers, columns, segments.verdict())


def _crosstab(sheet: _Sheet, table: Crosstab) -> None:
    """The values, and to their right the indices. A mark is part of its number's format."""
    profiles, count = sheet.segments.profiles, len(sheet.segments)
    span, indices = count + 3, count + 4
    sheet.columns([32, 36, 10, *[16] * count, 3, *[7] * count])
    sheet.title("Crosstab")
    sheet.put(0, indices, "Index: the total is 100", bold=True, valign="bottom")
    sheet.put(2, 2, "total", **_HEAD, align="center")
    for place, (number, name) in enumerate(sheet.names.items()):
        sheet.put(1, 3 + place, number, **_badge(number))
        sheet.put(1, indices + place, number, **_badge(number))
        sheet.put(2, 3 + place, name, **_HEAD | {"valign": "top"}, align="center", font_size=10)
    sheet.page.freeze_panes(3, 2)
    sheet.page.repeat_rows(1, 2)
    for row, name, figure in (3, "customers", _COUNT), (4, "share", _SHARE):
        sheet.put(row, 0, name.replace("customers", sheet.nouns))
        for place, value in enumerate([profiles[name].sum(), *profiles[name]], 2):
            sheet.put(row, place, value, num_format=figure, align="center")

    row = 5
    for part in crosstab_text.parts(table, sheet.segments.noun):
        sheet.put(row + 1, 0, part.heading, bold=True)
        sheet.notes(row + 2, [part.note], span)
        row += 3
        for line in part.lines:
            rule = {"top": 1, "top_color": palette.FAINT} if line.title else {}
            sheet.put(row, 0, line.title, **rule, text_wrap=True)
            sheet.put(row, 1, line.label, **rule, font_color=palette.MUTED, text_wrap=True)
            figure = _SHARE if line.is_share else _number_format(line.values)
            figure = "0.0" if line.label == YEAR and not line.is_share else figure
            sheet.put(row, 2, line.values[0], **rule, num_format=figure, align="center")
            for place, (value, index, mark, fill) in enumerate(line.cells):
                style = rule | {"align": "center"} | ({"bg_color": fill} if fill else {})
                marked = f'{figure}" {mark}"' if mark else figure
                sheet.put(row, 3 + place, value, **style, num_format=marked, bold=bool(mark))
                sheet.put(row, indices + place, index, **style, num_format="0")
            row += 1
    sheet.notes(row + 1, crosstab_text.key(table, "An empty cell"), span)


def _rules(sheet: _Sheet) -> None:
    rules = sheet.segments.rules()
    columns: list[_Column] = [
        ("if", rules["rule"], 70, "@"),
        (sheet.nouns, rules["customers"], 12, _COUNT),
        ("in the segment", rules["agreement"], 10, _SHARE),
        ("of the segment", rules["coverage"], 10, _SHARE),
    ]
    share = segments_text.percent(rules.attrs["agreement"])
    sheet.title("Rules")
    note = f"These conditions give the model's segment for {share} of the {sheet.nouns}."
    sheet.listing(rules.index, columns, [note])


def _with_interval(table: pd.DataFrame, name: str) -> list[_Column]:
    figure = _RATE if table.attrs["is_rate"] else _number_format(table[name])
    headings = {name: name, "lower": "lower 95%", "upper": "upper 95%"}
    return [(heading, table[column], 12, figure) for column, heading in headings.items()]


def _outcome(sheet: _Sheet, means: pd.DataFrame) -> None:
    columns: list[_Column] = [
        (sheet.nouns, means["customers"], 12, _COUNT),
        *_with_interval(means, "mean"),
        ("lift", means["lift"], 10, _TIMES),
        ("share of total", means["share"], 10, _SHARE),
    ]
    sheet.title(f"The {means.columns.name}")
    sheet.listing(means.index, columns, [segments_text.about_outcome(means)])


def _effects(sheet: _Sheet, effects: pd.DataFrame) -> None:
    figure = _RATE if effects.attrs["is_rate"] else _number_format(effects["mean"])
    columns: list[_Column] = [
        ("arm", effects.index.get_level_values("arm").astype(str), 20, "@"),
        *_with_interval(effects, "effect"),
        ("mean", effects["mean"], 10, figure),
        ("control's mean", effects["control_mean"], 10, figure),
        (sheet.nouns, effects["customers"], 12, _COUNT),
        ("in the control", effects["control_customers"], 10, _COUNT),
    ]
    sheet.title(effects_text.title(effects))
    notes = [effects_text.finding(effects), effects_text.caveats(effects)]
    sheet.listing(effects.index.get_level_values("segment"), columns, notes)
