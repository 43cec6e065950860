"""Cut delimited text into rows of cells."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import pyarrow as pa

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.read.ending import LAST_LINES, is_cut_off
from gibbsmix.tables.read.header import HEAD_ROWS, are_numerals

# On a tie the comma loses: it also occurs in numbers and in prose.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"


def open_text(path: Path, encoding: str | None) -> TextIO:
    """The file as text, unpacked if its name ends in .gz or .bz2."""
    return io.TextIOWrapper(pa.input_stream(str(path)), encoding or "utf-8-sig")


def undecodable(path: Path, encoding: str | None) -> InputError:
    """The error for bytes that are not text."""
    return InputError(
        f"{path} is a binary file, or text that is not {encoding or 'UTF-8'}",
        "If it is text, name its encoding, as in ",
        Option("encoding", "cp1252", of="gm.read"),
    )


def text_rows(file: TextIO, sep: str | None, skip: int) -> tuple[Iterator[list[str]], str]:
    """The rows below the first `skip` lines, and their separator."""
    head = list(islice(file, skip, skip + HEAD_ROWS))
    if "\0" in "".join(head[:1]):
        raise UnicodeError
    sep = sep or _find_separator([line for line in head if line.strip()])

    last = deque[str](maxlen=LAST_LINES)

    def lines() -> Iterator[str]:
        for text in chain(head, file):
            last.append(text)
            yield text

    def rows() -> Iterator[list[str]]:
        reader = csv.reader(lines(), delimiter=sep, skipinitialspace=True, strict=True)
        line = 0
        try:
            for row in reader:
                yield row
                line = reader.line_num
        except csv.Error as error:
            cause = f"line {skip + line + 1} has a quote that does not close at the end of its cell"
            raise InputError(f"{cause} ({error})") from None
        if is_cut_off(last, sep):
            raise InputError(
                f"the file is cut off in the middle of its last line, line {skip + line:,}",
                "Export or copy it again. If that line is whole, end it with a line break",
            )

    return rows(), sep


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    first, *rest = are_numerals(lines or [""])
    if not lines or ("," not in lines[0] and not first and sum(rest) > 0.9 * len(rest)):
        return _NO_SEPARATOR  # One column, whose commas are inside its numbers.

    def agreement(sep: str) -> int:
        widths = [len(row) for row in csv.reader(lines, delimiter=sep, skipinitialspace=True)]
        split = Counter(width for width in widths if width > 1)
        return max(split.values()) if 2 * split.total() >= len(widths) else 0

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else _NO_SEPARATOR
