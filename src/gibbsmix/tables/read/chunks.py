"""From the rows of a text file or a sheet to chunks of text columns, named by the header."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.core.messages import Option
from gibbsmix.tables.names import with_clean_names
from gibbsmix.tables.read.header import HEAD_ROWS, Rows, find_header, find_questions, is_blank
from gibbsmix.tables.read.labels import MISSING

_CHUNK_CELLS = 1 << 20
_BATCH_ROWS = 256
"""The rows held as Python lists at a time. More would wake the garbage collector."""


def text_chunks(rows: Iterator[list[str]], skiprows: int | None) -> Iterator[pd.DataFrame]:
    """The rows below the header, without padding or blank rows, and with gaps as gaps."""
    head = list(islice(rows, HEAD_ROWS))
    names, start = find_header(head, below_title=skiprows is None)
    names, positions = [name.strip() for name in names], list(map(str, range(len(names))))
    questions = find_questions(names, head[:start])
    batches = _batches(chain(head[start:], rows), len(names), (skiprows or 0) + start)
    while parts := list(islice(batches, 1 + _CHUNK_CELLS // (_BATCH_ROWS * len(names)))):
        cells = pc.utf8_trim_whitespace(pa.concat_arrays(parts))
        # A row of nothing but dashes is a rule, or says that there are no units.
        lengths = pc.binary_length(pc.ascii_ltrim(cells, "-") if len(names) > 1 else cells)
        filled = lengths.to_numpy().reshape(-1, len(names)).any(axis=1)
        gaps = pc.is_in(cells, pa.array(MISSING)).to_numpy(zero_copy_only=False)
        if len(starts := np.flatnonzero(filled) * len(names)):
            places = (starts + column for column in range(len(names)))
            columns = [cells.take(pa.array(place, mask=gaps[place])) for place in places]
            chunk = with_clean_names(pa.table(columns, positions).to_pandas(), names)
            chunk.attrs |= {"questions": questions} if questions else {}
            yield chunk


def _batches(rows: Iterator[list[str]], width: int, done: int) -> Iterator[pa.Array]:
    """The cells row by row, with every row as wide as the header."""
    short = []
    while batch := list(islice(rows, _BATCH_ROWS)):
        if set(map(len, batch)) != {width}:
            short += _even_out(batch, width, done + 1)
        done += len(batch)
        yield pa.array(batch, pa.list_(pa.large_string())).values
    if short:
        cause = f"{len(short)} lines, from line {short[0]}, have fewer cells than the header"
        warn(DataWarning(cause, "Their last cells are taken as missing"))


def _even_out(rows: Rows, width: int, first: int) -> list[int]:
    """Pad the short rows, and return their numbers. A long row is refused."""
    short = []
    for line, row in enumerate(rows, first):
        if not is_blank(row[width:]):
            raise InputError(
                f"line {line} has {len(row)} cells and the header has {width}: {str(row)[:90]}",
                "Quote cells that hold the separator, or set ",
                Option("sep"),
                " or ",
                Option("skiprows", of="gm.read"),
            )
        if len(row) < width and not is_blank(row):
            short.append(line)
        row[:] = row[:width] + [""] * (width - len(row))
    return short
