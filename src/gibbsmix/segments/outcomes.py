"""The mean of a per-customer value in each segment."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gibbsmix.core.errors import InputError
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.read.sources import as_frame, is_path, row_ids
from gibbsmix.tables.read.values import as_numbers

_FLAGS = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")


def summarize(outcome: Any, labels: "pd.Series[int]", frame: pd.DataFrame) -> pd.DataFrame:
    """Among assigned customers: weighting by probabilities would mix in other segments' values."""
    values = _aligned(outcome, labels.index, frame)
    if values.isna().all():
        raise InputError("the outcome has no value for any of the fitted customers")
    grouped = values.groupby(labels.to_numpy()).agg(["count", "mean", "sem"])
    margin = grouped["sem"] * stdtrit(grouped["count"] - 1, (1 + CREDIBLE) / 2)
    mean = grouped["mean"]
    columns = {
        "customers": grouped["count"],
        "mean": mean,
        "lower": mean - margin,
        "upper": mean + margin,
    }
    title = f"mean {values.name or 'outcome'} of assigned customers"
    return pd.DataFrame(columns).rename_axis(index="segment", columns=title)


def _aligned(outcome: Any, ids: pd.Index, frame: pd.DataFrame) -> "pd.Series[float]":
    """A number for each fitted row: by id where the outcome has ids, else by position."""
    if isinstance(outcome, str) and (
        match_name(outcome, list(frame.columns)) or "." not in outcome
    ):
        outcome = frame[find_name(outcome, list(frame.columns))]
    elif is_path(outcome) or isinstance(outcome, pd.DataFrame):
        outcome = _only_column(as_frame(outcome), ids)
    elif not isinstance(outcome, pd.Series):
        if np.ndim(outcome) != 1:
            raise InputError(
                f"the outcome must have one value per customer, got shape {np.shape(outcome)}"
            )
        outcome = pd.Series(outcome)
    if not pd.api.types.is_numeric_dtype(outcome):
        text = outcome.astype("str")
        outcome = text.str.casefold().map(_FLAGS).astype("str").fillna(text)
    values = pd.Series(as_numbers(outcome), outcome.index, name=outcome.name)
    keys, wanted = values.index, ids
    is_plain = keys.name is None and keys.equals(pd.RangeIndex(len(keys)))
    if not (keys.equals(ids) or is_plain):
        keys, wanted = keys.astype("str"), ids.astype("str")
        if values.index.name is not None or keys.isin(wanted).all():
            if not keys.is_unique:
                raise InputError(
                    f"the outcome has several values for {keys[keys.duplicated()][0]!r}"
                )
            return values.set_axis(keys).reindex(wanted).reset_index(drop=True)
    if len(values) != len(ids):
        raise InputError(
            f"the outcome has {len(values):,} values for {len(ids):,} customers. "
            "Give one for each, or a Series indexed by id"
        )
    return values.reset_index(drop=True)


def _only_column(table: pd.DataFrame, ids: pd.Index) -> pd.Series:
    key = None if ids.name is None else match_name(ids.name, list(table.columns))
    others = [name for name in table if name != key]
    if len(others) != 1:
        raise InputError(f"an outcome table needs the id and one other column, got {list(table)}")
    return table[others[0]].set_axis(row_ids(table, key))
