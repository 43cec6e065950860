"""Who has moved since the earlier segments, who is new and who has gone."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.tables.writing import unescape

ABSENT = 0
"""The segment of a customer who was not there then, or is not there now."""
BY_MODEL = "segment by the earlier model"


def migration(
    labels: "pd.Series[int]", earlier: "pd.Series[int] | None", predicted: Ints
) -> pd.DataFrame:
    """Customers by earlier segment and today's. `predicted` is the earlier model's, for today.

    Where the earlier customers are known by id, a row is the segment that each was really given.
    Those who are in segment k only because a border moved are counted apart, in column −k. Without
    ids, a row is what the earlier model makes of today's customers.
    """
    if earlier is None or (moves := movements(labels, earlier, predicted)) is None:
        return pd.crosstab(predicted, labels.to_numpy(), rownames=[BY_MODEL], colnames=["segment"])
    then, now = moves["earlier segment"].to_numpy(), moves["segment"].to_numpy()
    columns = np.where(moves["change"] == "redrawn", -now, now)
    table = pd.crosstab(then, columns, rownames=["earlier segment"], colnames=["segment"])
    return table[sorted(np.unique(columns), key=lambda number: (number < 0, abs(number)))]


def apart(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A migration's counts without the redrawn, and the redrawn, under the same segments."""
    numbers = pd.Index(np.unique(np.abs(table.columns)), name="segment")
    own, redrawn = (table.reindex(columns=side * numbers, fill_value=0) for side in (1, -1))
    return own, redrawn.set_axis(numbers, axis=1) * (numbers != ABSENT)


def movements(
    labels: "pd.Series[int]", earlier: "pd.Series[int]", predicted: Ints
) -> pd.DataFrame | None:
    """Everyone's segment then and now, and what the `change` was. None if no id is in both."""
    if labels.index.name is None or earlier.index.name is None:
        return None
    before, today = _by_occurrence(earlier), _by_occurrence(labels)
    each = {
        "earlier segment": before,
        "segment": today,
        BY_MODEL: pd.Series(predicted, today.index),
    }
    moves = pd.concat(each, axis=1, sort=False).fillna(ABSENT).astype("int64")
    if len(moves) == len(before) + len(today):
        return None
    then, now, by_model = moves.to_numpy().T
    cases = [then == ABSENT, now == ABSENT, now == then, by_model == then]
    moves["change"] = np.select(cases, ["new", "gone", "stayed", "redrawn"], "moved")
    return moves.droplevel(1).rename_axis(str(labels.index.name))


def _by_occurrence(labels: "pd.Series[int]") -> "pd.Series[int]":
    """An id that repeats is matched in order: its first row with its first row, and so on."""
    ids = unescape(labels.index)
    return labels.set_axis(pd.MultiIndex.from_arrays([ids, labels.groupby(ids).cumcount()]))
