"""The arms of a campaign: who was in which, and whether that looks like chance."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.explained import explained
from gibbsmix.core.messages import Option
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.core.subsets import spread_rows
from gibbsmix.outcomes.alignment import align, same_columns
from gibbsmix.outcomes.summary import FLAGS
from gibbsmix.tables.names import words
from gibbsmix.tables.read.labels import as_labels, label_key

_CONTROL = re.compile(
    r"(.* )?(control|ctrl|hold ?out|placebo|untreated|baseline)( .*)?|(no|not|none|without)( .*)?|0"
)
_MOST_ARMS = 20
_FALSE_ALARMS = 0.01
"""The share of random assignments that the check of balance may question."""
_CHECKED_ROWS = 100_000


class Arms(NamedTuple):
    """Who got what."""

    labels: list[Any]
    """The control first."""
    of_row: Ints
    """A place among the labels, or −1 for a row in no arm."""


def read_arms(
    given: Any, control: Any, ids: pd.Index, frame: pd.DataFrame, gate: Gate, modelled: list[str]
) -> Arms:
    """A treatment in any form that `align` takes. It may be none of the `modelled` columns."""
    values = align(given, ids, frame, "the treatment")
    for name in same_columns(values, frame, modelled):
        raise InputError(
            f"the treatment {name!r} shaped the segments, so its arms cannot be compared in them",
            *("Fit again with ", Option("columns", {name: "ignore"})),
        )
    texts = as_labels(values).cat
    codes, names = texts.codes.to_numpy(np.int64), list(texts.categories)
    kept = np.flatnonzero(gate.crowded(codes, len(names)))
    if not 2 <= len(kept) <= _MOST_ARMS:
        raise InputError(
            f"a treatment needs from 2 to {_MOST_ARMS} arms of {CROWD} or more customers, and "
            f"this has {len(kept):,}",
            "Give each customer the label of their arm, those of the control too",
        )
    first = _find_control([names[code] for code in kept], control)
    kept = np.append(kept[first], np.delete(kept, first))
    of_row = pd.Index(kept).get_indexer(pd.Index(codes))
    if values.dtype.kind in "biuf":
        return Arms([values[codes == code].iloc[:1].item() for code in kept], of_row)
    return Arms([names[code] for code in kept], of_row)


def _find_control(names: list[str], control: Any) -> int:
    def key(label: str) -> str:
        return FLAGS.get(label.casefold(), label_key(label))

    if control is None:
        found = [name for name in names if _CONTROL.fullmatch(words(key(name)))]
    else:
        wanted = key(str(as_labels(pd.Series([control])).iloc[0]))
        found = [name for name in names if key(name) == wanted]
    if len(found) != 1:
        cause = "it is not plain which arm is the control"
        cause = cause if control is None else f"there is no arm {control!r}"
        listing = ", ".join(map(repr, names))
        raise InputError(f"{cause}: the arms are {listing}", "Name it with ", Option("control"))
    return names.index(found[0])


def imbalance(arms: Arms, labels: Ints, columns: pd.DataFrame) -> list[str]:
    """What differs between the arms by more than chance, within segments or in their sizes."""
    rows = np.flatnonzero(arms.of_row >= 0)
    rows = rows[spread_rows(len(rows), _CHECKED_ROWS)]
    of_row, labels = arms.of_row[rows], labels[rows]
    chances = {"the mix of segments": explained(pd.Categorical(labels), of_row).chance}
    for name, column in columns.iloc[rows].items():
        if column.dtype != "category":
            ranks = column.groupby(labels).rank()
            column = (ranks - 0.5) / ranks.groupby(labels).transform("count")
        chances[repr(name)] = explained(column, of_row).chance
    return [what for what, chance in chances.items() if chance < _FALSE_ALARMS / len(chances)]
