"""Where results go: checked before the work, and then written whole or not at all."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from gibbsmix.cli.console import say
from gibbsmix.core.errors import InputError
from gibbsmix.core.files import check_writable, replacing
from gibbsmix.tables.writing import write_csv


def is_among(path: Path, others: Iterable[Path | None]) -> bool:
    """Whether this is one of those files, under any name or link."""
    return any(
        path.resolve() == other.resolve()
        or (path.exists() and other.exists() and path.samefile(other))
        for other in others
        if other is not None
    )


def claim(path: Path, inputs: Iterable[Path | None], force: bool) -> None:
    """Fail unless this file may be written."""
    if is_among(path, inputs):
        raise InputError(f"{path} is an input, and is never overwritten: write somewhere else")
    check_writable(path)
    if path.exists() and not force:
        raise InputError(f"{path} already exists: add --force to replace earlier results")


@contextmanager
def text_file(path: Path, force: bool = False) -> Iterator[TextIO]:
    """A UTF-8 file that appears once it is complete."""
    with (
        replacing(path, force) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


def write_table(table: pd.DataFrame, path: Path) -> None:
    """A CSV file whose first column is the index."""
    with text_file(path) as file:
        write_csv(table.reset_index(allow_duplicates=True), file)


def by_customer(table: pd.DataFrame) -> pd.DataFrame:
    """Rows without an id are named by their `row`, counted from one."""
    if table.index.name is not None:
        return table
    return table.set_axis(pd.Index(table.index + 1, name="row"))


def say_json(facts: dict[str, Any]) -> None:
    """Print strict JSON: a table is a list of records, and a missing number is null."""

    def plain(value: Any) -> Any:
        if not isinstance(value, pd.DataFrame):
            return value.item()
        records = value.reset_index(allow_duplicates=True).rename(columns=str)
        return json.loads(records.to_json(orient="records", date_format="iso", double_precision=15))

    loose = json.dumps(facts, default=plain)
    say(json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2))
