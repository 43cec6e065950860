"""Order lines from a table, a file or a folder, a block at a time, in the types of their roles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import match_name
from gibbsmix.tables.orders.roles import Roles
from gibbsmix.tables.read.dates import as_dates, is_day_first
from gibbsmix.tables.read.labels import as_ids, as_text
from gibbsmix.tables.read.reader import read_chunks
from gibbsmix.tables.read.sources import as_frame, is_path
from gibbsmix.tables.read.values import as_numbers, is_dated, is_numeric

_BLOCK_ROWS = 1 << 18
_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx"}
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Source:
    """Order lines that can be gone through more than once."""

    data: Any
    reading: dict[str, Any] = field(default_factory=dict)
    """Options of `gm.read`."""
    rows: int = field(default_factory=lambda: _BLOCK_ROWS)
    """In a block."""

    def __iter__(self) -> Iterator[pd.DataFrame]:
        if not is_path(self.data):
            frame = as_frame(self.data)
            yield from (frame[i : i + self.rows] for i in range(0, len(frame), self.rows))
            return
        names: list[str] = []
        for file in _files(Path(self.data).expanduser()):
            for block in read_chunks(file, self.rows, **self.reading):
                names = names or list(block.columns)
                own = [match_name(name, list(block.columns)) for name in names]
                if None in own:
                    lacking = names[own.index(None)]
                    raise InputError(f"{file} lacks the column {lacking!r} of the files before it")
                yield block[own].set_axis(names, axis=1)

    def head(self) -> pd.DataFrame:
        """The first block."""
        return next(iter(self))


def _files(path: Path) -> list[Path]:
    """A folder's tables, without the hidden and `_` files that exporting programs leave."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and _SUFFIXES & {suffix.lower() for suffix in file.suffixes}
        and not any(part.startswith((".", "_", "~")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise InputError(f"the folder {path} holds no CSV, Parquet or Excel file")
    return files


def find_day_first(source: Source, name: str) -> bool:
    """How dates such as 04/09/2012 are meant. A long file may tell only after many lines."""
    for block in source:
        if (day_first := is_day_first(block[name])) is not None:
            return day_first
    raise InputError(
        f"the dates in column {name!r} could have the day or the month first",
        "Write them as year-month-day",
    )


def typed(block: pd.DataFrame, roles: Roles, day_first: bool) -> dict[str, Any]:
    """The `customer`, `moment`, `amount`, `number` and `product` of each line, as Arrow arrays."""
    amount = np.prod([as_numbers(block[name]) for name in roles.amount], axis=0)
    nothing = pa.nulls(len(block), pa.large_string())
    return {
        "customer": as_arrow_text(block[roles.customer]),
        "moment": _by_distinct(block[roles.date], lambda dates: _local_times(dates, day_first)),
        "amount": pa.array(amount, from_pandas=True),
        "number": as_arrow_text(block[roles.order]) if roles.order else nothing,
        "product": as_arrow_text(block[roles.product]) if roles.product else nothing,
    }


def as_arrow_text(column: pd.Series) -> Any:
    """A column as text, so that 7, 7.0 and "7.0" are one value in every block."""
    return _by_distinct(column, as_ids).cast(pa.large_string())


def _by_distinct(column: pd.Series, convert: Callable[[pd.Series], pd.Series]) -> Any:
    """Order lines repeat their values, so each is converted once, at the first line that has it."""
    codes, _ = pd.factorize(column)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    converted = pa.array(convert(column.iloc[firsts]), from_pandas=True)
    return converted.take(pa.array(codes, mask=codes < 0))


def _local_times(dates: pd.Series, day_first: bool) -> pd.Series:
    """Times as they are written. In UTC, an evening's order could fall on another day."""
    if is_dated(dates):
        dates = pd.to_datetime(dates).dt.tz_localize(None)
    elif not is_numeric(dates):
        dates = as_text(dates).str.replace(_ZONE, r"\1", regex=True)
    return as_dates(dates, day_first).astype("datetime64[us]")
