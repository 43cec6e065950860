"""The columns of a wide table that the rules and the scorecard are made from."""

import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.explained import explained


def most_telling(
    frame: pd.DataFrame, labels: Ints, most: int, weights: Floats | None = None
) -> list[str]:
    """The columns that differ most between segments, best first. Gaps rank as a value."""

    def share(name: str) -> float:
        column = frame[name]
        values = column if column.dtype == "category" else column.rank(na_option="bottom")
        return explained(values, labels, weights).share

    return sorted(frame.columns, key=share, reverse=True)[:most]
