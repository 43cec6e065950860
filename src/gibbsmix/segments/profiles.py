"""Who each segment is, in the table's own units and in words."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import contingency
from gibbsmix.tables.limits import SHARED_ROWS
from gibbsmix.tables.read.values import as_floats, from_days
from gibbsmix.tables.table import Table

QUARTILES = {"median": 0.5, "q25": 0.25, "q75": 0.75}
_MOST_LEVELS = 8
_RANKED_ROWS = 50_000
_LEAST_EFFECT, _STRONG_EFFECT = 0.1, 0.35
_TRAITS_IN_NAME = 3

# Columns whose low and high ends have words of their own.
_VOCABULARY = {
    r"recency( days)?|days since last (order|purchase)": ("recent", "lapsed"),
    r"frequency|(num |n |number of )?(orders|transactions)": ("infrequent", "frequent"),
    r"age": ("younger", "older"),
}


class Trait(NamedTuple):
    """One way in which a segment differs from the table."""

    strength: float
    label: str
    evidence: str


class Description(NamedTuple):
    """Each frame has a row per segment."""

    figures: pd.DataFrame
    """Quartiles and the shares of categories."""
    ranks: pd.DataFrame
    """For each modelled numeric column, a segment's mean percentile, from 0 to 1."""
    names: list[str]
    apart: list[str]


def describe(table: Table, labels: Ints, count: int) -> Description:
    """Describe the customers assigned to each segment."""
    members: list[Ints] = [np.flatnonzero(labels == segment) for segment in range(count)]
    modelled = {*table.encoding.numeric, *table.encoding.categorical}
    figures: dict[str, Any] = {}
    ranks = {}
    traits: list[list[Trait]] = [[] for _ in members]
    for key, column in table.frame.items():
        name = str(key)
        if isinstance(column.dtype, pd.CategoricalDtype):
            found = _category(name, column, labels, count, figures)
        else:
            percentiles = _percentiles(as_floats(column), labels, count)
            found = _quantity(name, column, members, percentiles, figures)
            if name in modelled:
                ranks[name] = percentiles
        for own, trait in zip(traits, found, strict=True):
            # What only describes the segments comes after what shaped them.
            own.append(trait._replace(strength=trait.strength * (1.0 if name in modelled else 0.6)))
    ranked = [
        sorted((t for t in own if t.strength >= _LEAST_EFFECT), reverse=True) for own in traits
    ]
    apart = ["; ".join(trait.evidence for trait in own[:_TRAITS_IN_NAME]) for own in ranked]
    index = pd.RangeIndex(count)
    return Description(
        pd.DataFrame(figures, index), pd.DataFrame(ranks, index), _names(ranked), apart
    )


def _percentiles(values: Floats, labels: Ints, count: int) -> Floats:
    step = math.ceil(len(values) / _RANKED_ROWS)
    column = pd.Series(values[::step])
    ranks = (column.rank() - 0.5) / column.count()
    return np.asarray(ranks.groupby(labels[::step]).mean().reindex(range(count)).fillna(0.5))


def _quartiles(values: Floats, rows: list[Ints]) -> Floats:
    """(set of rows, quartile), rounded to a hundred-thousandth of the column's spread."""
    result = np.full((len(rows), len(QUARTILES)), np.nan)
    for quartiles, own in zip(result, rows, strict=True):
        seen = values[own][~np.isnan(values[own])]
        if len(seen) >= SHARED_ROWS:
            quartiles[:] = np.quantile(seen, list(QUARTILES.values()))
    spread = np.nanmax(result, initial=-np.inf) - np.nanmin(result, initial=np.inf)
    digits = 5 - math.floor(math.log10(spread)) if spread > 0 else 12
    return np.array([[round(float(value), digits) for value in row] for row in result])


def _quantity(
    name: str, column: pd.Series, members: list[Ints], percentiles: Floats, figures: dict[str, Any]
) -> list[Trait]:
    dated = pd.api.types.is_datetime64_any_dtype(column)
    quartiles = _quartiles(as_floats(column), [*members, np.arange(len(column))])
    for label, values in zip(QUARTILES, quartiles[:-1].T, strict=True):
        figures[f"{name} {label}"] = from_days(values).array if dated else values
    medians = [spell(m) for m in (from_days(quartiles[:, 0]) if dated else quartiles[:, 0])]
    words = _words(name)
    own = next(
        (pair for pattern, pair in _VOCABULARY.items() if re.fullmatch(pattern, words)), None
    )
    ends = own or (
        (f"early {words}", f"late {words}") if dated else (f"low {words}", f"high {words}")
    )
    traits = []
    for effect, (_, low, high), median in zip(percentiles - 0.5, quartiles, medians, strict=False):
        label = ("very " if abs(effect) > _STRONG_EFFECT and words != "age" else "") + ends[
            int(effect > 0)
        ]
        if low == high == 0 and effect < 0 and not own:
            label = f"no {words}"
        evidence = f"median {name} {median} against {medians[-1]} overall"
        if median == medians[-1]:
            evidence = f"{name} at percentile {50 + 100 * effect:.0f} on average"
        traits.append(Trait(abs(effect) * (median != "nan"), label, evidence))
    return traits


def _category(
    name: str, column: pd.Series, labels: Ints, count: int, figures: dict[str, Any]
) -> list[Trait]:
    counts = contingency(labels, column.cat.codes.to_numpy(np.int64) + 1)[:, 1:]
    totals = counts.sum(axis=0)
    shown = [
        i for i in np.argsort(-totals, kind="stable")[:_MOST_LEVELS] if totals[i] >= SHARED_ROWS
    ]
    shares, overall = (
        counts / counts.sum(axis=1, keepdims=True).clip(1),
        totals / max(totals.sum(), 1),
    )
    for level in shown:
        figures[f"{name}={column.cat.categories[level]}"] = shares[:, level]
    if np.delete(totals, shown).any():
        figures[f"{name}=(rest)"] = np.delete(shares, shown, axis=1).sum(axis=1)
    if not shown:
        return [Trait(0.0, "", "")] * count
    traits = []
    for own in shares:
        level = shown[int((own - overall)[shown].argmax())]
        value = column.cat.categories[level]
        evidence = f"{name} is {value} for {own[level]:.0%} against {overall[level]:.0%} overall"
        traits.append(Trait((own - overall)[level] / 2, f"{_words(name)} {value}", evidence))
    return traits


def _names(ranked: list[list[Trait]]) -> list[str]:
    if len(ranked) == 1:
        return ["everyone"]
    labels = [[trait.label for trait in traits] or ["typical"] for traits in ranked]
    names: list[str] = []
    for position, own in enumerate(labels):
        # The same traits in another order are no different a name.
        others = [set(other[:_TRAITS_IN_NAME]) for other in labels[:position]]
        is_taken = set(own[:_TRAITS_IN_NAME]) in others
        name = ", ".join(own[: _TRAITS_IN_NAME + is_taken])
        if is_taken and (len(own) <= _TRAITS_IN_NAME or name in names):
            name += f" ({position + 1})"
        names.append(name)
    return names


def _words(name: str) -> str:
    """`AnnualIncome (k$)` as `annual income`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", re.sub(r"\s+\(.*\)$", "", name))
    return " ".join(spaced.lower().split()) or name


def spell(value: Any) -> str:
    """A figure as a person would write it."""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if pd.isna(value):
        return "nan"
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.3g}" if abs(value) < 100 else f"{value:.4g}"
