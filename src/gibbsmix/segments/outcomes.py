"""The mean of a per-customer value in each segment."""

from typing import Any

import pandas as pd
from scipy.special import stdtrit

from gibbsmix.core.errors import InputError
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.segments.alignment import align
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
    """A number for each fitted row. Yes is one, and no is zero."""
    values = align(outcome, ids, frame, "the outcome")
    if not pd.api.types.is_numeric_dtype(values):
        text = values.astype("str")
        values = text.str.casefold().map(_FLAGS).astype("str").fillna(text)
    return pd.Series(as_numbers(values), name=values.name)
