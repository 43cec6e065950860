"""Cut a text file into blocks of text cells."""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import clean_names
from gibbsmix.tables.read.header import (
    HEAD_LINES,
    Rows,
    find_header,
    find_separator,
    is_blank,
    text_frame,
)

_BLOCK_CHARACTERS = 1 << 24
_ENCODING_FIX = (
    'If it is text, name its encoding, as in encoding="cp1252" or "utf-16" in gm.read, '
    "or --encoding cp1252"
)


def open_text(path: Path, encoding: str | None) -> TextIO:
    """The file as text, unpacked if its name ends in .gz or .bz2."""
    try:
        return io.TextIOWrapper(pa.input_stream(str(path)), encoding or "utf-8-sig")
    except LookupError:
        raise InputError(f"encoding {encoding!r} is not known") from None


def undecodable(path: Path, encoding: str | None) -> InputError:
    """The error for bytes that are not text."""
    return InputError(
        f"{path} is a binary file, or text that is not {encoding or 'UTF-8'}. {_ENCODING_FIX}"
    )


class DelimitedText:
    """The cells of an open text file, below its header."""

    def __init__(self, file: TextIO, sep: str | None, skiprows: int | None) -> None:
        self._file = file
        skipped = sum(1 for _ in islice(file, skiprows or 0))
        lines = [line.lstrip("\ufeff") for line in islice(file, HEAD_LINES)]
        if any("\0" in line for line in lines):
            raise UnicodeError
        self.sep = sep or find_separator(lines)
        reader = csv.reader(lines, delimiter=self.sep, skipinitialspace=True)
        rows, ends = [], [0]
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
        if all(map(is_blank, rows)):
            raise InputError("the table is empty: it has no header and no rows")
        self._header, start = find_header(rows, below_title=skiprows is None)
        self._pending = "".join(lines[ends[start] :])
        self._lines_read = skipped + ends[start]

    def __iter__(self) -> Iterator[pd.DataFrame]:
        yield text_frame([], self._header)
        while block := self._next_block():
            yield self._cut(block)
            self._lines_read += block.count("\n")

    def _next_block(self) -> str:
        """Whole lines, not ending inside a quoted cell."""
        parts = [self._pending, self._file.read(_BLOCK_CHARACTERS), self._file.readline()]
        self._pending = ""
        quotes = sum(part.count('"') for part in parts if '"' in part)
        while quotes % 2 and (line := self._file.readline()):
            parts.append(line)
            quotes += line.count('"')
        return "".join(parts)

    def _cut(self, block: str) -> pd.DataFrame:
        quoted = '"' in block
        # Arrow is ten times faster, but takes only regular rows and cannot say where one is not.
        if not quoted or (block.count('"') % 2 == 0 and f'{self.sep} "' not in block):
            names = clean_names(self._header)
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(block.encode()),
                    pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
                    pyarrow.csv.ParseOptions(delimiter=self.sep, newlines_in_values=quoted),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.large_string())
                    ),
                )
                return pd.DataFrame(table.to_pandas())
        return text_frame(self._irregular_rows(block), self._header)

    def _irregular_rows(self, block: str) -> Rows:
        width = len(self._header)
        reader = csv.reader(
            io.StringIO(block), delimiter=self.sep, skipinitialspace=True, strict=True
        )
        rows, short, line = [], [], self._lines_read + 1
        try:
            for row in reader:
                if not is_blank(row[width:]):
                    raise InputError(
                        f"line {line} has {len(row)} cells and the header has {width}: "
                        f"{self.sep.join(row)[:80]!r}. Quote cells that hold the separator, or "
                        "set sep= or skiprows= in gm.read (--sep, --skiprows)"
                    )
                if len(row) < width and not is_blank(row):
                    short.append(line)
                rows.append(row[:width] + [""] * (width - len(row)))
                line = self._lines_read + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {line} has a quote that is not closed ({error})") from None
        if short:
            warnings.warn(
                f"{len(short)} lines, from line {short[0]}, have fewer cells than the header: "
                "their last cells are taken as missing",
                stacklevel=2,
            )
        return rows
