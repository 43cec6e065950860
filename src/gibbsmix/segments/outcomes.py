"""An outcome in each segment: its mean, its lift, and how much of it the segments explain."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import Gate
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.segments.alignment import align, refuse_modelled
from gibbsmix.tables.read.labels import as_text
from gibbsmix.tables.read.values import as_floats, as_numbers

_FLAGS = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")
_SKEWED = 2.0
"""An exponential's skewness. Beyond it, a few rows hold most of an amount's variance."""


def as_values(given: Any, ids: pd.Index, frame: pd.DataFrame, what: str) -> "pd.Series[float]":
    """A number for each fitted row. Yes is one, and no is zero."""
    values = align(given, ids, frame, what)
    if not pd.api.types.is_numeric_dtype(values):
        text = as_text(values)
        values = text.mask(text.str.casefold().isin(_FLAGS), text.str.casefold().map(_FLAGS))
    return pd.Series(as_numbers(values), name=values.name)


def read_outcome(
    given: Any, ids: pd.Index, frame: pd.DataFrame, refused: list[str]
) -> "pd.Series[float]":
    """`as_values`, named, with some value, and none of the `refused` modelled columns."""
    refuse_modelled(given, ids, frame, refused)
    values = as_values(given, ids, frame, "the outcome")
    if values.isna().all():
        raise InputError("the outcome has no value for any of the fitted customers")
    return values.rename(str(values.name or "outcome"))


def evened(outcome: "pd.Series[float]") -> "pd.Series[float]":
    """The scale on which variance is explained: log(1 + y) for a skewed amount, else as it is."""
    if (
        outcome.nunique() > 2
        and np.asarray(outcome.skew()) > _SKEWED
        and (outcome < 0).mean() < 0.05
    ):
        logs = np.log1p(outcome.clip(0).to_numpy())
        return pd.Series(logs, name=f"log {outcome.name}")
    return outcome


def summarize(
    outcome: "pd.Series[float]", labels: "pd.Series[int]", gate: Gate, weights: Floats | None
) -> pd.DataFrame:
    """Among assigned customers: weighting by probabilities would mix in other segments' values."""
    numbers, places = np.unique(labels, return_inverse=True)
    seen, count = outcome.notna().to_numpy(), len(numbers)
    y, places, gate = as_floats(outcome)[seen], places[seen], gate[seen]
    w = np.ones(len(y)) if weights is None else weights[seen]
    rows, shown = np.bincount(places, minlength=count), gate.summable(y, places, count)
    with np.errstate(divide="ignore", invalid="ignore"):
        mass = np.where(shown, np.bincount(places, w, count), np.nan)
        mean = np.bincount(places, w * y, count) / mass
        squares = np.bincount(places, (w * (y - mean[places])) ** 2, count) * rows / (rows - 1)
        margin = np.sqrt(squares) / mass * stdtrit(rows - 1, (1 + CREDIBLE) / 2)
        total = np.nansum(mean * mass) if np.nansum(mean * mass) > 0 else np.nan
    table = pd.DataFrame(
        {
            "customers": rows,
            "mean": mean,
            "lower": mean - margin,
            "upper": mean + margin,
            "lift": mean * np.nansum(mass) / total,
            "share": mean * mass / total,
        },
        pd.Index(numbers, name="segment"),
    )
    scaled = evened(outcome)
    table.attrs = {
        "explained": explained(as_floats(scaled)[seen], places, w),
        "of": scaled.name,
    }
    table.attrs["is_rate"] = bool(np.isin(y, (0, 1)).all())
    return table.rename_axis(columns=f"mean {outcome.name} of assigned customers")


def explained(values: Floats, labels: Ints, weights: Floats) -> float:
    """The share of variance that the segments' means explain, each without the row it predicts."""
    mass, sums = (np.bincount(labels, x)[labels] - x for x in (weights, weights * values))
    overall = ((weights * values).sum() - weights * values) / (weights.sum() - weights).clip(1e-300)
    predicted = np.where(mass > 0, sums / mass.clip(1e-300), overall)
    whole = weights @ (values - overall) ** 2
    return float(1 - weights @ (values - predicted) ** 2 / whole) if whole > 0 else 0.0
