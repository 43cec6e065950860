"""Who each segment is, in the table's own units and in words. Every figure passes the gate."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.segments import naming
from gibbsmix.segments.amounts import find_amounts, names_revenue
from gibbsmix.segments.naming import Traits
from gibbsmix.tables.read.values import as_floats, from_days
from gibbsmix.tables.table import Table

QUARTILES = {"median": 0.5, "q25": 0.25, "q75": 0.75}
_MOST_LEVELS = 8
_TELLING_SHARE = 0.15
"""How much commoner than in the table a level must be to name a segment."""
_MOST_WITHHELD = 0.01  # Of a total. Without more than this, the shares of the rest would be false.
_RANKED_ROWS, _CORRELATED_ROWS = 50_000, 2000
"""Enough for a mean percentile, and to see that two columns say the same."""
_DESCRIBING, _REVENUE = 0.6, 1.25
"""In a name, what only describes comes after what shaped the segments, and revenue before."""
_PER_WORD = 0.94
"""Of two columns that say the same, the one with the shorter name is used."""


class Description(NamedTuple):
    """Each frame has a row per segment."""

    figures: pd.DataFrame
    """Shares of amounts, quartiles, and the shares of categories."""
    ranks: pd.DataFrame
    """For each modelled numeric column, a segment's mean percentile, from 0 to 1."""
    names: list[str]
    apart: list[str]
    amounts: list[str]
    """The columns whose shares are among the figures."""


def describe(table: Table, labels: Ints, count: int, weights: Floats | None) -> Description:
    """Describe the customers assigned to each segment."""
    members = _Members(labels, count, weights, table.gate)
    modelled, amounts = {*table.encoding.numeric, *table.encoding.categorical}, find_amounts(table)
    figures = {
        f"{name} share": shares
        for name in amounts
        if not np.isnan(shares := members.shares(as_floats(table.frame[name]))).all()
    }
    amounts = [name for name in amounts if f"{name} share" in figures]
    ranks, traits, sample = {}, [], {}
    for key, column in table.frame.items():
        kind = str(table.decisions["kind"][str(key)])
        name, some = str(key), column[:: math.ceil(len(column) / _CORRELATED_ROWS)]
        if isinstance(column.dtype, pd.CategoricalDtype):
            found, sample[name] = (
                _category(name, column, members, figures),
                as_floats(some.cat.codes),
            )
        else:
            found, sample[name] = _quantity(name, column, members, figures, kind), as_floats(some)
            if name in modelled:
                ranks[name] = found.ranking
        if kind == "error":  # It says how well a row is known, which names no segment.
            del sample[name]
            continue
        priority, spelled = _REVENUE if names_revenue(name) else 1.0, naming.words(name)
        priority = (priority if name in modelled else _DESCRIBING) * _PER_WORD ** spelled.count(" ")
        traits.append(found._replace(priority=priority))
    likeness = pd.DataFrame(sample).rank().corr().fillna(0).to_numpy() ** 2
    chosen = naming.choose(traits, likeness)
    apart = ["; ".join(one.evidence[s] for one in own) for s, own in enumerate(chosen)]
    index = pd.RangeIndex(count)
    frames = pd.DataFrame(figures, index), pd.DataFrame(ranks, index)
    return Description(*frames, naming.names(chosen, traits), apart, amounts)


class _Members:
    """The rows of each segment, and statistics of them.

    A segment in which a few hold the weight shows no figure. It still needs a name, and for that
    its rows count alike.
    """

    def __init__(self, labels: Ints, count: int, weights: Floats | None, gate: Gate) -> None:
        self.labels, self.count, self.gate = labels, count, gate.weighted(weights)
        self.rows = [np.flatnonzero(labels == segment) for segment in range(count)]
        self.weights = None if weights is None else weights.copy()
        if self.weights is not None:
            for segment in np.flatnonzero(~self.gate.crowded(labels, count)):
                own = self.weights[self.rows[segment]]
                self.weights[self.rows[segment]] = np.median(own) if len(own) else 0
        self.naming_gate = gate.weighted(self.weights)

    def sums(self, values: Floats, rows: slice = slice(None)) -> Floats:
        """Of one value for each of these rows."""
        weighted = values if self.weights is None else values * self.weights[rows]
        return np.bincount(self.labels[rows], weighted, self.count).astype(np.float64)

    def shares(self, values: Floats) -> Floats:
        """Of the sum over the segments whose own sum may be shown. None, if that would mislead."""
        seen, weights = ~np.isnan(values), 1.0 if self.gate.weights is None else self.gate.weights
        sums = np.bincount(self.labels, weights * np.nan_to_num(values), self.count)
        shown = self.gate.summable(values, self.labels, self.count)
        shown |= np.bincount(self.labels[seen], minlength=self.count) == 0
        total = sums[shown].sum()
        if total <= 0 or np.abs(sums[~shown]).sum() > _MOST_WITHHELD * total:
            return sums * np.nan
        return np.asarray(np.where(shown, sums / total, np.nan), np.float64)

    def percentiles(self, values: Floats) -> Floats:
        """The mean of each segment's, from 0 to 1."""
        rows = slice(None, None, math.ceil(len(values) / _RANKED_ROWS))
        seen = ~np.isnan(values[rows])
        places = np.unique(values[rows], return_inverse=True)[1]
        mass = np.bincount(places, seen * (1.0 if self.weights is None else self.weights[rows]))
        ranks = ((np.cumsum(mass) - mass / 2) / max(mass.sum(), 1e-300))[places]
        totals = self.sums(seen * 1.0, rows)
        means = self.sums(ranks * seen, rows) / totals.clip(1e-300)
        return np.where(
            self.naming_gate[rows][seen].crowded(self.labels[rows][seen], self.count), means, 0.5
        )

    def quartiles(self, values: Floats) -> Floats:
        """(segment and then the table, quartile), rounded to 1/100,000 of the column's spread."""
        sets: list[Ints | slice] = [*self.rows, slice(None)]
        levels = list(QUARTILES.values())
        result = np.array([self.gate[rows].quantiles(values[rows], levels) for rows in sets])
        spread = np.nanmax(result, initial=-np.inf) - np.nanmin(result, initial=np.inf)
        digits = 5 - math.floor(math.log10(spread)) if spread > 0 else 12
        return np.array([[round(float(value), digits) for value in row] for row in result])


def _quantity(
    name: str, column: pd.Series, members: _Members, figures: dict[str, Any], kind: str
) -> Traits:
    dated, values = pd.api.types.is_datetime64_any_dtype(column), as_floats(column)
    quartiles, percentiles = members.quartiles(values), members.percentiles(values)
    for label, own in zip(QUARTILES, quartiles[:-1].T, strict=True):
        figures[f"{name} {label}"] = from_days(own).array if dated else own
    medians = [spell(m) for m in (from_days(quartiles[:, 0]) if dated else quartiles[:, 0])]
    labels, evidence = [], []
    for segment, (median, low, high) in enumerate(quartiles[:-1]):
        # Over a pile at a floor, the next value up has a high percentile without being high.
        lower, higher = (
            np.count_nonzero(side * (percentiles - percentiles[segment]) > 0) for side in (-1, 1)
        )
        is_middle = lower == higher and abs(percentiles[segment] - 0.5) < 0.25
        label = naming.level_label(
            name, 0.5 if is_middle else percentiles[segment], "date" if dated else kind
        )
        text = f"median {name} {medians[segment]} against {medians[-1]} overall"
        if medians[segment] in (medians[-1], "nan") or medians[-1] == "nan":
            text = f"{name} at percentile {100 * percentiles[segment]:.0f} on average"
        if low == high and not dated and (fact := naming.fact_label(name, median)):
            same = members.sums((values == median) * 1.0)
            sizes = members.sums(~np.isnan(values) * 1.0)
            share, overall = same[segment] / sizes[segment], same.sum() / sizes.sum()
            label = fact if share >= naming.PLAIN_FACT else f"mostly {fact}"
            text = f"{name} is {spell(median)} for {share:.0%} against {overall:.0%} overall"
        labels.append("" if percentiles[segment] == 0.5 else label)
        evidence.append(text)
    gaps = np.abs(percentiles - percentiles[:, None])
    return Traits(name, labels, evidence, np.abs(percentiles - 0.5), gaps, percentiles)


def _category(name: str, column: pd.Series, members: _Members, figures: dict[str, Any]) -> Traits:
    codes, levels, count = column.cat.codes.to_numpy(np.int64), column.cat.categories, members.count
    places = members.labels * (len(levels) + 1) + codes + 1
    counts = np.bincount(places, members.weights, count * (len(levels) + 1))
    counts = counts.reshape(count, -1)[:, 1:]
    totals, crowded = counts.sum(axis=0), members.gate.counts(codes, len(levels)) >= CROWD
    shown = [level for level in np.argsort(-totals, kind="stable") if crowded[level]][:_MOST_LEVELS]
    answering = np.where(codes < 0, -1, members.labels)
    answered = members.naming_gate.crowded(answering, count)
    shares = counts / np.where(answered, counts.sum(axis=1).clip(1e-300), np.nan)[:, None]
    public = np.where(members.gate.crowded(answering, count)[:, None], shares, np.nan)
    for level in shown:
        figures[f"{name}={levels[level]}"] = public[:, level]
    if np.delete(totals, shown).any():
        figures[f"{name}=(rest)"] = np.delete(public, shown, axis=1).sum(axis=1)
    nothing = np.zeros(count)
    if not shown:
        return Traits(name, [""] * count, [""] * count, nothing, np.diag(nothing), nothing)
    overall = totals[shown] / max(totals.sum(), 1e-300)
    shares = np.where(answered[:, None], shares[:, shown], overall)
    labels, evidence = [], []
    for own in shares:
        best = int((own - overall).argmax())
        value, share = levels[shown[best]], own[best]
        label = naming.category_label(name, value, share, levels)
        labels.append(label if share - overall[best] > _TELLING_SHARE else "")
        evidence.append(f"{name} is {value} for {share:.0%} against {overall[best]:.0%} overall")
    gaps = np.abs(shares - shares[:, None]).sum(axis=2) / 4
    return Traits(name, labels, evidence, (shares - overall).max(axis=1) / 2, gaps, shares[:, 0])


def spell(value: Any) -> str:
    """A figure as a person would write it."""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if pd.isna(value):
        return "nan"
    if 100 <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.3g}"
