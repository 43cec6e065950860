"""An outcome in each segment: its mean, its lift, and how much of it the segments explain."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.explained import explained
from gibbsmix.core.privacy import Gate
from gibbsmix.outcomes import intervals
from gibbsmix.outcomes.alignment import align, refuse_modelled
from gibbsmix.outcomes.intervals import Estimate
from gibbsmix.tables.read.labels import as_text
from gibbsmix.tables.read.values import as_floats, as_numbers

FEW_CARRY = "no interval: a few carry the mean, or none differs"
WITHHELD = "withheld: it would give away the values of a few"

FLAGS = dict.fromkeys(("true", "yes", "y"), "1") | dict.fromkeys(("false", "no", "n"), "0")
_ALIKE = 0.5
"""An outcome with this R² in ranks with the guide, such as its log, is flattered as well."""
_SKEWED = 2.0
"""An exponential's skewness. Beyond it, a few rows hold most of an amount's variance."""


def as_values(given: Any, ids: pd.Index, frame: pd.DataFrame, what: str) -> "pd.Series[float]":
    """A number for each fitted row. Yes is one, and no is zero."""
    values = align(given, ids, frame, what)
    if not pd.api.types.is_numeric_dtype(values):
        text = as_text(values)
        values = text.mask(text.str.casefold().isin(FLAGS), text.str.casefold().map(FLAGS))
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


def fair_labels(
    outcome: "pd.Series[float]", labels: "pd.Series[int]", crossed: pd.DataFrame | None
) -> "pd.Series[int]":
    """The labels by which to judge an outcome: the cross-fitted ones, if it guided the segments."""
    if crossed is not None and outcome.rank().corr(crossed["outcome"].rank()) ** 2 > _ALIKE:
        return crossed["segment"]
    return labels


def is_rate(values: Floats) -> bool:
    """Whether every value is a yes or a no."""
    return bool(np.isin(values, (0, 1)).all())


def group_means(
    values: Floats, groups: Ints, size: int, gate: Gate, least: int = 0
) -> list[Estimate]:
    """Each group's mean with its interval, as far as the gate shows it. No value is missing.

    A rate has an interval only with `least` who say yes, and as many who say no.
    """
    is_flag, floor = is_rate(values), 0.0 if values.min(initial=0) >= 0 else -math.inf
    shown = gate.crowded(groups, size) if is_flag else gate.summable(values, groups, size)
    means = [Estimate(math.nan)] * size
    for group in np.flatnonzero(shown):
        rows = groups == group
        own = gate[rows].per_person(values[rows])
        mean = intervals.rate(*own, least) if is_flag else intervals.amount(*own)
        means[group] = mean._replace(lower=floor) if mean.lower < floor else mean
    return means


def summarize(
    outcome: "pd.Series[float]", labels: "pd.Series[int]", gate: Gate, weights: Floats | None
) -> pd.DataFrame:
    """Among assigned customers: weighting by probabilities would mix in other segments' values."""
    numbers, places = np.unique(labels, return_inverse=True)
    seen, count = outcome.notna().to_numpy(), len(numbers)
    y, places, gate = as_floats(outcome)[seen], places[seen], gate.weighted(weights)[seen]
    mean, lower, upper = np.transpose(group_means(y, places, count, gate))
    rows = np.bincount(places, minlength=count)
    mass = np.where(np.isnan(mean), np.nan, np.bincount(places, gate.weights, count))
    total = np.nansum(mean * mass) if np.nansum(mean * mass) > 0 else np.nan
    lacks = [rows == 0, np.isnan(mean), np.isnan(lower)]
    table = pd.DataFrame(
        {
            "customers": rows,
            "mean": mean,
            "lower": lower,
            "upper": upper,
            "lift": mean * np.nansum(mass) / total,
            "share": mean * mass / total,
            "note": np.select(lacks, ["no values", WITHHELD, FEW_CARRY], ""),
        },
        pd.Index(numbers, name="segment"),
    )
    scaled = evened(outcome)
    share = explained(as_floats(scaled)[seen], places, gate.weights).share
    table.attrs = {"explained": share, "of": scaled.name, "is_rate": is_rate(y)}
    return table.rename_axis(columns=f"mean {outcome.name} of assigned customers")
