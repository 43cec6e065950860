"""A few conditions for each segment, in the file's units, and their agreement with the model."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import Gate, roundest
from gibbsmix.core.subsets import spread_rows
from gibbsmix.handover.telling import most_telling
from gibbsmix.handover.tree import Leaf, Split, grow
from gibbsmix.tables.read.values import as_floats, from_days
from gibbsmix.tables.surveys.survey import Survey

_MOST_ROWS = 6000  # The tree is grown on these, and judged on all.
_BINS, _MOST_COLUMNS = 64, 64
_LEAST_WEIGHT = 0.04  # A smaller segment counts as this share of the rows, so that it gets a rule.


class _Column(NamedTuple):
    name: str
    bins: Ints
    """For each row. A gap is −1."""
    edges: list[str]
    """For each bin, its upper end or its level."""
    ordered: bool


def find_rules(
    frame: pd.DataFrame, labels: "pd.Series[int]", gate: Gate, survey: Survey | None = None
) -> pd.DataFrame:
    """A row per rule, indexed by segment. Every row of the frame meets just one of them."""
    positions, numbers = pd.factorize(labels.to_numpy(), sort=True)
    sizes = np.bincount(positions)
    masses = np.maximum(sizes / len(labels), _LEAST_WEIGHT)
    rows, weights = _some_rows(positions, masses / masses.sum())
    if frame.shape[1] > _MOST_COLUMNS:
        frame = frame[most_telling(frame.iloc[rows], positions[rows], _MOST_COLUMNS, weights)]
    columns = [_binned(column, rows, weights, gate) for _, column in frame.items()]
    columns = [_in_words(column, survey) for column in columns] if survey else columns
    bins = np.column_stack([column.bins for column in columns])
    ordered = np.array([column.ordered for column in columns])
    records = []
    for leaf in grow(bins[rows].astype(np.intp), ordered, positions[rows], weights, gate[rows]):
        inside = np.ones(len(labels), bool)
        for split, side in leaf.path:
            inside &= split.passes(bins) == side
        right = np.count_nonzero(positions[inside] == leaf.label)
        figures = inside.sum(), right / inside.sum(), right / sizes[leaf.label]
        records.append((numbers[leaf.label], _wording(leaf, columns), *figures))
    rules = pd.DataFrame(records, columns=["segment", "rule", "customers", "agreement", "coverage"])
    return rules.sort_values(["segment", "coverage"], ascending=[True, False]).set_index("segment")


def overall_agreement(rules: pd.DataFrame) -> float:
    """The share of customers whom the rules and the model put in the same segment."""
    return float(np.average(rules["agreement"], weights=rules["customers"]))


def _some_rows(labels: Ints, masses: Floats) -> tuple[Ints, Floats]:
    """Some rows of each segment, with weights that give the segments these masses."""
    members = [np.flatnonzero(labels == label) for label in range(len(masses))]
    shares = zip(members, np.ceil(_MOST_ROWS * masses).astype(int), strict=True)
    rows = np.concatenate([own[spread_rows(len(own), most)] for own, most in shares])
    return rows, (masses / np.bincount(labels[rows]))[labels[rows]]


def _binned(column: pd.Series, rows: Ints, weights: Floats, gate: Gate) -> _Column:
    name = str(column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, levels = column.cat.codes.to_numpy(), column.cat.categories
        people = gate.counts(codes, len(levels)) * gate.crowded(codes, len(levels))
        named = np.argsort(-people, kind="stable")[: min(np.count_nonzero(people), _BINS)]
        places = np.full(len(levels) + 1, -1, np.int8)  # A rare level is as good as a gap.
        places[named] = np.arange(len(named))
        return _Column(name, places[codes], [repr(str(level)) for level in levels[named]], False)
    values = as_floats(column)
    edges = _edges(values[rows], weights, gate[rows])
    bins = np.where(np.isnan(values), -1, edges.searchsorted(values)).astype(np.int8)
    if column.dtype.kind == "M":
        return _Column(
            name, bins, [str(d).removesuffix(" 00:00:00") for d in from_days(edges)], True
        )
    return _Column(name, bins, [f"{edge:,.12g}" for edge in edges], True)


def _in_words(column: _Column, survey: Survey) -> _Column:
    """A worded rating's borders as its answers, each with its point to show which way is up."""
    if column.name not in survey.words:
        return column
    edges = [f"{survey.word(column.name, float(edge))!r} ({edge})" for edge in column.edges]
    return column._replace(edges=edges)


def _edges(values: Floats, weights: Floats, gate: Gate) -> Floats:
    """A round number near each quantile. None is one person's value."""
    seen = ~np.isnan(values)
    if not seen.any():
        return np.zeros(0)
    levels = np.linspace(0, 1, _BINS + 1)
    ends = np.quantile(values[seen], levels, method="inverted_cdf", weights=weights[seen])
    cuts = {roundest(low, high) for low, high in pairwise(ends)}
    edges = np.array([gate.border(values, cut) for cut in cuts])
    is_whole = (values[seen] % 1 == 0).all()  # Then ≤ 2.5 is ≤ 2, and a day has no noon.
    return np.unique((np.floor(edges) if is_whole else edges)[~np.isnan(edges)])


def _wording(leaf: Leaf, columns: list[_Column]) -> str:
    tests: dict[int, list[tuple[Split, bool]]] = {}
    for split, side in leaf.path:
        tests.setdefault(split.column, []).append((split, side))
    return " and ".join(_condition(columns[j], own) for j, own in tests.items()) or "everyone"


def _condition(column: _Column, tests: list[tuple[Split, bool]]) -> str:
    """All that a path says of one column."""
    name, edges = column.name, column.edges
    passed, failed = ([split.bin for split, side in tests if side == s] for s in (True, False))
    if not column.ordered:
        rest = passed[:1] or [level for level in range(len(edges)) if level not in failed]
        is_listed = passed or (len(rest) <= len(failed) and (column.bins >= 0).all())
        levels = [edges[level] for level in (rest if is_listed else failed)]
        listing = f"one of ({', '.join(levels)})" if levels[1:] else levels[0]
        return f"{name} is {'' if is_listed else 'not '}{listing}"
    low, high = max(failed, default=-1), min(passed, default=len(edges))
    if low >= min(high, len(edges)):
        return f"{name} is missing"
    if low < 0:
        text = f"{name} ≤ {edges[high]}" if high < len(edges) else f"{name} is given"
    elif high < len(edges):
        text = f"{edges[low]} < {name} ≤ {edges[high]}"
    else:
        text = f"{name} > {edges[low]}"
    with_gaps = (column.bins < 0).any() and all(split.gaps_pass == side for split, side in tests)
    return f"({text} or missing)" if with_gaps else text
