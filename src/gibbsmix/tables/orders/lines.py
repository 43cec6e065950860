"""Order lines from a table, a file or a folder, a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import match_name
from gibbsmix.tables.read.reader import read_chunks
from gibbsmix.tables.read.sources import as_frame, is_path

_BLOCK_ROWS = 1 << 18
_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx"}


@dataclass(frozen=True)
class Source:
    """Order lines that can be gone through more than once."""

    data: Any
    reading: dict[str, Any] = field(default_factory=dict)
    """Options of `gm.read`."""
    rows: int = field(default_factory=lambda: _BLOCK_ROWS)
    """In a block."""

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (block for _, block in self.by_file())

    def by_file(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each block, after the name of its file."""
        if not is_path(self.data):
            frame = as_frame(self.data)
            yield from (("", frame[i : i + self.rows]) for i in range(0, len(frame), self.rows))
            return
        names: list[str] = []
        for file in _files(Path(self.data).expanduser()):
            for block in read_chunks(file, self.rows, **self.reading):
                names = names or list(block.columns)
                own = [match_name(name, list(block.columns)) for name in names]
                if None in own:
                    lacking = names[own.index(None)]
                    raise InputError(f"{file} lacks the column {lacking!r} of the files before it")
                yield str(file), block[own].set_axis(names, axis=1)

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
