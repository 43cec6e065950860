"""Values that a user gives for the fitted customers, such as an outcome, put in their order."""

from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.read.sources import as_frame, is_path, row_ids
from gibbsmix.tables.writing import unescape


def align(given: Any, ids: pd.Index, frame: pd.DataFrame, what: str) -> pd.Series:
    """A value for each fitted row: by id where the values have ids, else by position.

    `given` is a column of `frame` by name, a Series, one value per row, or a file or DataFrame
    with the id and one other column. Errors call it `what`.
    """
    if isinstance(given, str) and (match_name(given, list(frame.columns)) or "." not in given):
        return frame[find_name(given, list(frame.columns))].reset_index(drop=True)
    if is_path(given) or isinstance(given, pd.DataFrame):
        given = _only_column(as_frame(given), ids, what)
    elif np.ndim(given) != 1:
        raise InputError(f"{what} must have one value per customer, got shape {np.shape(given)}")
    values: pd.Series = pd.Series(given)
    keys, wanted = values.index, ids
    is_plain = keys.name is None and keys.equals(pd.RangeIndex(len(keys)))
    if not (keys.equals(ids) or is_plain):
        keys, wanted = unescape(keys), unescape(ids)
        if values.index.name is not None or keys.isin(wanted).all():
            if not keys.is_unique:
                raise InputError(f"{what} has several values for {keys[keys.duplicated()][0]!r}")
            return values.set_axis(keys).reindex(wanted).reset_index(drop=True)
    if len(values) != len(ids):
        raise InputError(
            f"{what} has {len(values):,} values for {len(ids):,} customers",
            "Give one for each, or a Series indexed by id",
        )
    return values.reset_index(drop=True)


def refuse_modelled(outcome: Any, ids: pd.Index, frame: pd.DataFrame, modelled: list[str]) -> None:
    """Refuse an outcome that is one of these modelled columns, under any name or spelling.

    Segments that were fitted to a value differ in it, whether or not anything else predicts it.
    """
    for name in same_columns(align(outcome, ids, frame, "the outcome"), frame, modelled):
        raise InputError(
            f"column {name!r} was modelled, so the segments would flatter it as an outcome",
            "Fit again with ",
            Option("columns", {name: "describe"}),
        )


def same_columns(values: pd.Series, frame: pd.DataFrame, names: list[str]) -> list[str]:
    """Those of these columns that hold the values, in the rows that have one."""
    seen, same = values.notna().to_numpy(), []
    pattern = pd.factorize(values[seen])[0]
    for name in names if seen.any() else []:
        column = frame[name][seen]
        if column.dtype == "category":
            is_same = pattern.any() and np.array_equal(pd.factorize(column)[0], pattern)
        else:
            is_same = values.dtype.kind in "iuf" and np.array_equal(
                column, values[seen].astype(float)
            )
        same += [name] * bool(is_same)
    return same


def _only_column(table: pd.DataFrame, ids: pd.Index, what: str) -> pd.Series:
    key = None if ids.name is None else match_name(ids.name, list(table.columns))
    others = [name for name in table if name != key]
    if len(others) != 1:
        raise InputError(f"a table of {what} needs the id and one other column, got {list(table)}")
    return table[others[0]].set_axis(row_ids(table, key))
