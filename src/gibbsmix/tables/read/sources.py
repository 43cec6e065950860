"""Whatever the user passes as data, as a DataFrame with text for column names."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import with_clean_names
from gibbsmix.tables.read.labels import as_ids
from gibbsmix.tables.read.reader import read


def is_path(data: object) -> bool:
    """Whether the data is a file to be read."""
    return isinstance(data, str | os.PathLike)


def is_unnamed(data: object) -> bool:
    """Whether the data's columns have positions only, like an array's."""
    if isinstance(data, pd.Series):
        return data.name is None
    return not (is_path(data) or isinstance(data, Mapping) or hasattr(data, "columns"))


def _from_array(data: Any) -> pd.DataFrame:
    if hasattr(data, "toarray"):
        raise InputError("sparse data is not supported", "Convert it with .toarray()")
    try:
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError as error:
        raise InputError(f"the data is not a table: {error}") from None
    if array.ndim not in (1, 2):
        raise InputError(
            "data must be a path, a DataFrame, or an array of one or two dimensions, "
            f"got {type(data).__name__} of shape {array.shape}"
        )
    frame = pd.DataFrame(array, copy=False)
    return frame if array.dtype.names else frame.add_prefix("x")


def as_frame(data: Any) -> pd.DataFrame:
    """The data as a table of at least one row and one column, without copying it."""
    if is_path(data):
        frame = read(data)
    elif isinstance(data, pd.DataFrame):
        frame = data
    elif isinstance(data, pd.Series):
        frame = data.to_frame("x0" if data.name is None else data.name)
    elif is_unnamed(data):
        frame = _from_array(data)
    else:
        try:
            frame = data.to_pandas() if hasattr(data, "to_pandas") else pd.DataFrame(data)
        except ValueError as error:
            raise InputError(f"the data is not a table: {error}") from None
    if frame.empty:
        raise InputError(f"the table is empty: {len(frame)} rows and {frame.shape[1]} columns")
    return with_clean_names(frame, frame.columns)


def row_ids(frame: pd.DataFrame, id: str | None) -> pd.Index:
    """The id column as text, or else the table's own index."""
    return frame.index if id is None else pd.Index(as_ids(frame[id]).fillna(""), name=id)
