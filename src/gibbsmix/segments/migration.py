"""Who has moved since the earlier segments, who is new and who has gone."""

import pandas as pd

from gibbsmix.core.arrays import Ints

ABSENT = 0
"""The segment of a customer who was not there then, or is not there now."""


def migration(
    labels: "pd.Series[int]", earlier: "pd.Series[int] | None", predicted: Ints
) -> pd.DataFrame:
    """Customers by earlier segment and today's.

    Where the earlier customers are known by id, it is the segment that each was really given, so
    the rows sum to the earlier sizes. Otherwise it is what the earlier model makes of today's rows.
    """
    if earlier is not None and (moves := movements(labels, earlier)) is not None:
        return pd.crosstab(
            moves["earlier segment"].to_numpy(), moves["segment"].to_numpy()
        ).rename_axis(index="earlier segment", columns="segment")
    return pd.crosstab(
        predicted,
        labels.to_numpy(),
        rownames=["segment by the earlier model"],
        colnames=["segment"],
    )


def movements(labels: "pd.Series[int]", earlier: "pd.Series[int]") -> pd.DataFrame | None:
    """Everyone's `earlier segment` and `segment`, by id. None if no id is in both."""
    if labels.index.name is None or earlier.index.name is None:
        return None
    then, now = (_by_occurrence(each) for each in (earlier, labels))
    both = pd.concat({"earlier segment": then, "segment": now}, axis=1, sort=False)
    if len(both) == len(then) + len(now):
        return None
    return both.fillna(ABSENT).astype("int64").droplevel(1).rename_axis(str(labels.index.name))


def _by_occurrence(labels: "pd.Series[int]") -> "pd.Series[int]":
    """An id that repeats is matched in order: its first row with its first row, and so on."""
    ids = labels.index.astype("str")
    return labels.set_axis(pd.MultiIndex.from_arrays([ids, labels.groupby(ids).cumcount()]))
