"""Read a CSV, TSV, Excel, Parquet or SPSS file as a DataFrame."""

import codecs
import csv
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gibbsmix.core.errors import DataWarning, InputError, check_count, warn
from gibbsmix.tables import limits
from gibbsmix.tables.hints import names_id
from gibbsmix.tables.names import with_clean_names
from gibbsmix.tables.read import extra_rows, numerals
from gibbsmix.tables.read.chunks import text_chunks
from gibbsmix.tables.read.delimited import open_text, text_rows, undecodable
from gibbsmix.tables.read.labels import SAMPLE_ROWS, as_text
from gibbsmix.tables.read.missing import blank_out
from gibbsmix.tables.read.numerals import Marks
from gibbsmix.tables.read.spss import read_spss
from gibbsmix.tables.read.workbooks import sheet_rows

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_SPSS = {".sav", ".zsav"}
_PARQUET = {".parquet", ".pq"}


@dataclass(frozen=True)
class _Options:
    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    skiprows: int | None = None
    sheet: str | int | None = None
    na_values: Any = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", got {self.decimal!r}')
        if self.thousands not in (None, *".,' _’") or self.thousands == (self.decimal or ""):
            raise InputError(
                f"thousands must be a mark other than the decimal one, got {self.thousands!r}"
            )
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"sep must be one character, got {self.sep!r}")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"encoding {self.encoding!r} is not known") from None
        if self.skiprows is not None:
            check_count("skiprows", self.skiprows, least=0)

    @property
    def separator(self) -> str | None:
        # A tab is hard to type in a shell.
        return "\t" if self.sep in ("\\t", "tab") else self.sep

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")


def read(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    skiprows: int | None = None,
    sheet: str | int | None = None,
    na_values: Any = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet or SPSS file, with numbers as numbers and ids as text.

    Args:
        path: The file. Its extension gives the format; any unknown one means delimited text.
        sep: The separator. Default: whichever of comma, semicolon, tab and pipe fits.
        decimal: `"."` or `","`. Default: the one that the numbers show.
        thousands: The mark between thousands. Default: any usual one.
        encoding: Default: UTF-8.
        skiprows: How many lines lie above the header. Default: those that look like a title.
        sheet: A workbook's sheet, by name or position from zero. Default: the first with a table.
        na_values: More values that mean missing, as in pandas: one, a list, or a mapping from a
            column to its own. A number matches however it is written.

    Returns:
        A row for each of the file's, without titles, totals and notes.

    Raises:
        InputError: The file cannot be read, or could be read in two ways.
    """
    file = Path(path).expanduser()
    if os.path.isfile(file) and (size := file.stat().st_size) > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{file} has {size:,} bytes and the limit is {limits.MAX_FILE_BYTES:,}",
            "Fit a sample of the rows, and score the whole file",
        )
    chunks, rows = [], 0
    for chunk in _chunks(
        file, _Options(sep, decimal, thousands, encoding, skiprows, sheet, na_values)
    ):
        chunks.append(chunk)
        rows += len(chunk)
        limits.check_size(rows, chunk.shape[1])
    return _join(chunks)


def read_chunks(path: str | os.PathLike[str], rows: int, **options: Any) -> Iterator[pd.DataFrame]:
    """The rows of `read(path, **options)`, at most `rows` at a time, under one running index."""
    check_count("rows", rows)
    for chunk in _chunks(Path(path).expanduser(), _Options(**options)):
        for start in range(0, len(chunk), rows):
            part = chunk.iloc[start : start + rows]
            part.attrs["numbered"] = True  # Its index is ours, and means nothing to the user.
            yield part


def _join(chunks: list[pd.DataFrame]) -> pd.DataFrame:
    """One frame, in which a column is text throughout if it is in any chunk."""
    for name in chunks[0].columns:
        if len({pd.api.types.is_string_dtype(chunk[name].dtype) for chunk in chunks}) > 1:
            for chunk in chunks:
                chunk[name] = as_text(chunk[name])
    return pd.concat(chunks, ignore_index=True)


def _chunks(path: Path, options: _Options) -> Iterator[pd.DataFrame]:
    """The file's rows in chunks, with each failure as an InputError that names the file."""
    if not os.path.exists(path) or path.is_dir():
        raise InputError(f"{path} is {'a folder' if os.path.isdir(path) else 'not found'}")
    try:
        if path.suffix.lower() in _PARQUET:
            yield from (blank_out(chunk, options.na_values) for chunk in _parquet_chunks(path))
        elif path.suffix.lower() in _SPSS:
            yield blank_out(read_spss(path, options.encoding), options.na_values)
        elif path.suffix.lower() in _WORKBOOKS:
            sheet = sheet_rows(path, options.sheet, options.decimal_mark or ".")
            yield from _parse(iter(sheet[options.skiprows :]), options, None)
        else:
            with open_text(path, options.encoding) as file:
                rows, sep = text_rows(file, options.separator, options.skiprows or 0)
                yield from _parse(rows, options, sep)
    except UnicodeError:
        raise undecodable(path, options.encoding) from None
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", *error.remedy) from None
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"{path}: {error}") from None


def _parquet_chunks(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        if not file.metadata.num_rows:
            raise InputError("the table has a header but no rows")
        start = 0
        for batch in file.iter_batches(1 << 18):
            chunk = batch.to_pandas()
            chunk = chunk.reset_index(drop=chunk.index.names == [None])
            chunk = with_clean_names(chunk, chunk.columns)
            yield chunk.set_axis(pd.RangeIndex(start, start := start + len(chunk)))


def _find_marks(head: pd.DataFrame, options: _Options, sep: str | None) -> dict[str, Marks]:
    """How each column that is or may yet turn out numeric writes its numbers."""
    names = [
        str(name)
        for name, text in head.items()
        if numerals.holds_numbers(text)
        or (
            not names_id(str(name))
            and (options.thousands == "_" or not numerals.is_filled(text).any())
        )
    ]
    if options.decimal_mark:
        return dict.fromkeys(names, Marks(options.decimal_mark, options.thousands))
    found = numerals.find_marks([head[name] for name in names], sep)
    return {n: Marks(m.decimal, options.thousands) for n, m in zip(names, found, strict=True)}


def _with_numbers(text: pd.DataFrame, marks: dict[str, Marks]) -> pd.DataFrame:
    parsed = text.copy(deep=False)
    for name, column_marks in marks.items():
        numbers = numerals.to_numbers(text[name], column_marks)
        if numbers is None:
            continue
        whole = numbers == np.rint(numbers)
        if not ((whole | np.isnan(numbers)).all() and numerals.is_code(text[name])):
            small = whole.all() and (np.abs(numbers) < 2**53).all()
            parsed[name] = numbers.astype(np.int64) if small else numbers
            if text[name].str.endswith("%", na=False).any():  # 15% has become 15.
                parsed.attrs["percentages"] = [*parsed.attrs.get("percentages", []), name]
    return parsed


def _warn_left_out(rows: pd.DataFrame) -> None:
    first = ", ".join(rows.iloc[0].dropna().iloc[:4])[:60]
    cause = f"left out {len(rows)} row(s) of totals, notes or headers, such as {first!r}"
    warn(DataWarning(cause))


def _parse(rows: Iterator[list[str]], options: _Options, sep: str | None) -> Iterator[pd.DataFrame]:
    """Rows of text cells as chunks of customers."""
    chunks = (blank_out(text, options.na_values) for text in text_chunks(rows, options.skiprows))
    first: list[pd.DataFrame] = []
    while sum(map(len, first)) < SAMPLE_ROWS and (chunk := next(chunks, None)) is not None:
        first.append(chunk)
    if not first:
        raise InputError("the table has a header but no rows")
    head = pd.concat([chunk.iloc[:SAMPLE_ROWS] for chunk in first]).iloc[:SAMPLE_ROWS]
    padding = [name for name in head if str(name).startswith("Unnamed: ")]
    padding = [name for name in padding if head[name].isna().all()]
    marks = _find_marks(head.drop(columns=padding), options, sep)
    start, sums = 0, pd.Series(dtype=float)
    for text, following in pairwise(chain(first, chunks, [None])):
        assert text is not None
        extra = extra_rows.labelled_totals(text, head) | extra_rows.repeated_headers(text)
        if following is None:
            extra |= extra_rows.footnotes(text)
        if extra.any():
            _warn_left_out(text[extra])
            text = text[~extra]
        text = text.drop(columns=padding).set_axis(pd.RangeIndex(start, start + len(text)))
        parsed = _with_numbers(text, marks)
        if following is not None:
            sums = sums.add(parsed.select_dtypes("number").sum(), fill_value=0)
        elif extra_rows.ends_in_sums(parsed, sums):
            _warn_left_out(text.iloc[-1:])
            parsed = _with_numbers(text.iloc[:-1], marks)
        start += len(parsed)
        yield parsed
