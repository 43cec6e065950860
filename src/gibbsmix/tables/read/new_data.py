"""Match data that is to be scored to the columns and the id of the table that was fitted."""

import pandas as pd

from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.tables.hints import hints_owner, names_id
from gibbsmix.tables.names import match_name
from gibbsmix.tables.read.sources import row_ids

_ABSENT = "(absent)"
"""Fills a category that new data lacks. No model lists it, so it is integrated out."""


def with_names(array: pd.DataFrame, inputs: list[str], needed: list[str]) -> pd.DataFrame:
    """An array has either all the columns of the fitted table or the needed ones, in its order."""
    header = inputs if array.shape[1] == len(inputs) else needed
    if array.shape[1] != len(header):
        cause = f"the array has {array.shape[1]} columns and the model needs {len(header)}"
        raise InputError(f"{cause}: {', '.join(header)}")
    return array.set_axis(header, axis=1)


def with_absent(frame: pd.DataFrame, categories: list[str], needed: int) -> pd.DataFrame:
    """The frame with any of these categories that it lacks, unless it lacks all that is needed."""
    absent = [name for name in categories if match_name(name, list(frame.columns)) is None]
    if not 0 < len(absent) < needed:
        return frame
    cause = f"the data has no column {', '.join(map(repr, absent))}"
    warn(DataWarning(cause, "Rows are scored by their other columns, which is less sure"))
    return frame.assign(**dict.fromkeys(absent, _ABSENT))


def find_ids(
    frame: pd.DataFrame, id: str | None, is_file: bool, inputs: list[str], modelled: list[str]
) -> pd.Index:
    """The fitted id column. A file that lacks it may have an id under another name."""
    names = list(frame.columns)
    if id is not None and (name := match_name(id, names)):
        return row_ids(frame, name).rename(id)
    if id is None or not is_file:
        return frame.index
    known = {match_name(name, names) for name in modelled}
    others = [name for name in names if name not in known and hints_owner(name) != "thing"]
    others = [name for name in others if names_id(name) or hints_owner(name)]
    other = min(others, key=lambda name: (name in inputs, not names_id(name)), default=None)
    if frame.index[0] == 0:  # Once for a file, however many chunks it has.
        instead = f"named by {other!r}" if other else "numbered from the top"
        cause = f"the file has no column {id!r}, so its rows are {instead}"
        warn(DataWarning(cause, f"If another column holds the ids, rename it {id!r}"))
    return row_ids(frame, other)
