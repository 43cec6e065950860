"""A table's ratings as points, before its columns are decided, and its `Survey` afterwards."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gibbsmix.core.subsets import spread_rows
from gibbsmix.tables import hints
from gibbsmix.tables.decide.decision import Decision
from gibbsmix.tables.people import People
from gibbsmix.tables.read.labels import as_labels, as_text
from gibbsmix.tables.read.values import as_numbers, is_numeric
from gibbsmix.tables.surveys.answers import find_words, stated_words
from gibbsmix.tables.surveys.batteries import flag_batteries, numeric_batteries
from gibbsmix.tables.surveys.survey import SEVERAL, Survey, Words, as_points

_OPEN = (None, "model", "describe", "rating")
"""The requests that leave it to the table whether a column is a rating."""
_SAMPLE_ROWS, _MOST_VALUES = 300, 30
"""A column with more different values in a sample of its rows is not worth a closer look."""


@dataclass(frozen=True)
class Rating:
    """A column that is known to be a rating, by its words or by the columns beside it."""

    points: pd.Series
    ends: tuple[int, int]
    reason: str
    words: Words | None = None
    codes: tuple[float, ...] = ()


def find_ratings(
    source: pd.DataFrame,
    requests: dict[str, str],
    orders: dict[str, list[str]],
    people: People,
    finds_codes: bool,
) -> dict[str, Rating]:
    """Ratings in words, and in batteries of numbers. Without `finds_codes`, none loses a value."""
    texts, tallies, rows = {}, {}, spread_rows(len(source), _SAMPLE_ROWS)
    for name in (str(name) for name in source if name not in orders):
        column = source[name]
        if requests.get(name) not in _OPEN or column.dtype.kind not in "iufO":
            continue
        some = column.iloc[rows]
        if (some if is_numeric(some) else as_text(some)).nunique() > _MOST_VALUES:
            continue
        if not is_numeric(column):
            texts[name] = column
        elif not (hints.hints_grouping(name) or hints.hints_code(name)):
            tallies[name] = people.tally(as_numbers(column))
    worded = {
        n: stated_words(source[n], one) for n, one in orders.items() if requests[n] == "rating"
    }
    ratings = {}
    for name, (words, how) in (worded | find_words(texts, people.gate)).items():
        listing = " < ".join(sorted(words, key=words.__getitem__))
        points = pd.Series(as_points(source[name], words), name=name)
        labels = as_labels(source[name])
        lost = labels[people.gate.shared(labels) & points.isna().to_numpy()].unique()
        quoted = ", ".join(map(repr, sorted(lost)))
        note = f"; {quoted} taken as missing" if quoted else ""
        ends = min(words.values()), max(words.values())
        ratings[name] = Rating(points, ends, f"answers {how}: {listing}{note}", words)
    for names, low, high, codes in numeric_batteries(tallies):
        reason = f"one of {len(names)} ratings from {low} to {high}"
        for name in names if finds_codes or not codes else ():
            numbers = as_numbers(source[name])
            points = pd.Series(np.where(np.isin(numbers, codes), np.nan, numbers), name=name)
            own = ", ".join(f"{code:g}" for code in codes if code in tallies[name].values)
            note = f"; {own} taken as missing, outside the scale" if own else ""
            ratings[name] = Rating(points, (low, high), reason + note, codes=codes)
    return ratings


def with_codes(decisions: dict[str, Decision], ratings: dict[str, Rating]) -> dict[str, Decision]:
    """The decisions of the ratings whose battery has codes, so that new data loses those too."""
    return {name: replace(decisions[name], codes=r.codes) for name, r in ratings.items() if r.codes}


def describe_survey(
    decisions: dict[str, Decision], ratings: dict[str, Rating], questions: dict[str, str]
) -> Survey:
    """What the model keeps, for the columns that are modelled or describe."""
    kept = [name for name, one in decisions.items() if one.column is not None]
    ratings = {name: ratings[name] for name in kept if name in ratings}
    by_scale = defaultdict(list)
    for name, one in ratings.items():
        by_scale[one.ends, frozenset((one.words or {}).items())].append(name)
    flags = flag_batteries(decisions)
    return Survey(
        [*(names for names in by_scale.values() if len(names) >= SEVERAL), *map(list, flags)],
        {name: list(one.ends) for name, one in ratings.items()},
        {name: one.words for name, one in ratings.items() if one.words},
        {name: yes for battery in flags for name, yes in battery.items()},
        {name: questions[name] for name in kept if name in questions},
    )
