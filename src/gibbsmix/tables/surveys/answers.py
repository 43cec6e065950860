"""Which columns of labels are ratings in words, and each word's point."""

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.core.subsets import spread_rows
from gibbsmix.tables.decide.ids import identifies
from gibbsmix.tables.read.dates import are_calendar_words
from gibbsmix.tables.read.labels import (
    NO,
    YES,
    as_labels,
    as_text,
    is_no_answer,
    label_key,
    level_codes,
)
from gibbsmix.tables.surveys import wording
from gibbsmix.tables.surveys.order import find_order
from gibbsmix.tables.surveys.survey import SEVERAL, Words

_MOST_POINTS = 11
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 4_000, 60

Found = dict[str, tuple[Words, str]]
"""For each column, its words and how their order is known."""


def stated_words(column: pd.Series, order: list[str]) -> tuple[Words, str]:
    """An order from `columns=`. A label that it lacks would be lost, so that is an error."""
    keys, labels = {*map(label_key, order)}, as_labels(column).value_counts()
    if len(keys) < max(len(order), 2):
        raise InputError(f"the order of {column.name!r} needs two or more different answers")
    for label in labels.index[labels >= min(CROWD, labels.max())]:
        if label_key(label) not in keys and not is_no_answer(label):
            cause = f"column {column.name!r} holds {label!r}, which is not in its order"
            raise InputError(cause, "Add it, or make it missing with na_values")
    if not (words := _ranks(order)):
        cause = f"the order of {column.name!r} has numbers that do not count up in ones"
        raise InputError(cause, "Recode the column as the points of its scale")
    return words, "as stated"


def find_words(columns: dict[str, pd.Series], gate: Gate) -> Found:
    """By a column's own order, the numbers in its labels, their meaning, or else the answers."""
    found: Found = {}
    sets: list[dict[str, pd.Series]] = []
    labelled = {name: as_labels(column) for name, column in columns.items()}
    for name in sorted(labelled, key=lambda name: -len(labelled[name].cat.categories)):
        column, own = columns[name], _labels({name: labelled[name]}, gate)
        if (
            not 2 <= len(own) <= _MOST_POINTS
            or are_calendar_words(pd.Index(own))
            or identifies(column)
        ):
            continue
        if column.dtype == "category" and column.cat.ordered:
            levels = as_text(column.cat.categories.to_series()).dropna()
            words = _ranks([level for level in levels if not is_no_answer(level)])
            if SEVERAL <= len(words) <= _MOST_POINTS:
                found[name] = words, "in their own order"
                continue
        keys = {*map(label_key, own)}
        fitting = (one for one in sets if _are_alike(keys, next(iter(one.values()))))
        if (members := next(fitting, None)) is None:
            sets.append(members := {})
        members[name] = labelled[name]
    for members in sets:
        if (result := _shared_words(members, gate)) and result[0]:
            found |= dict.fromkeys(members, result)
    return found


def _are_alike(keys: set[str], column: pd.Series) -> bool:
    """Whether these are a column's labels, but for some that one or the other never got."""
    others = {label_key(label) for label in column.cat.categories if not is_no_answer(label)}
    return 2 * len(keys & others) > len(keys | others) or keys <= others


def _labels(members: dict[str, pd.Series], gate: Gate) -> list[str]:
    """The answers that a crowd gave to some of these questions, since they are saved."""
    labels: dict[str, str] = {}
    for column in members.values():
        crowded = gate.crowded(column.cat.codes.to_numpy(), len(column.cat.categories))
        labels = {label_key(label): label for label in column.cat.categories[crowded]} | labels
    return [labels[key] for key in sorted(labels) if not is_no_answer(key)]


def _shared_words(members: dict[str, pd.Series], gate: Gate) -> tuple[Words, str] | None:
    labels = _labels(members, gate)
    keys = {*map(label_key, labels)}
    if not SEVERAL <= len(labels) <= _MOST_POINTS or (
        keys & {*YES} - {"1"} and keys & {*NO} - {"0"}
    ):
        return None
    # An answer that few gave is kept too, if it is plainly a point of the same scale.
    every = {label_key(one): one for column in members.values() for one in column.cat.categories}
    rare = [label for key, label in every.items() if key not in keys and not is_no_answer(key)]
    for read, how in ((wording.numbered, "by their numbers"), (wording.in_english, "by meaning")):
        if words := read(labels + rare) or read(labels):
            return words, how
    if len(members) < SEVERAL:
        return None
    some = list(members.values())[:_SAMPLE_COLUMNS]
    rows = spread_rows(len(some[0]), _SAMPLE_ROWS)
    codes = np.column_stack([level_codes(column.iloc[rows], labels) for column in some])
    if (order := find_order(codes, len(labels), wording.look_ordered(labels))) is None:
        return None
    return _ranks(
        wording.tidied([labels[one] for one in order])
    ), "in the order that the data shows"


def _ranks(order: list[str]) -> Words:
    """Points that count up in ones. None, if a label that is a number would get another's point."""
    numbers = {word: int(word) for word in order if word.isdecimal()}
    first = next((number - order.index(word) for word, number in numbers.items()), 1)
    words = {word: point for point, word in enumerate(order, first)}
    return words if numbers.items() <= words.items() else {}
