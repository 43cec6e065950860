"""Which numeric columns shape the segments, where there are more than a covariance can hold.

The choice looks at no partition. Groups that differ much in a few columns make those unlike a bell,
and groups that differ a little in many make those correlate. So the two rankings take turns.
"""

import numpy as np

from gibbsmix.core.subsets import least_like_a_bell, spread_rows, standardised
from gibbsmix.kernels.base import MOST_FACTOR_COLUMNS
from gibbsmix.tables.decide.decision import Decision, modelled
from gibbsmix.tables.read.values import as_numbers

_SAMPLE_ROWS = 4_000


def screen(decisions: dict[str, Decision], asked: set[str]) -> dict[str, Decision]:
    """New decisions for the numeric columns that there is no room for."""
    numbers = modelled(decisions, "fM")
    names = [name for name in numbers if name not in asked]
    room = MOST_FACTOR_COLUMNS - len(numbers.keys() & asked)
    if not 0 <= room < len(names):
        return {}
    rows = spread_rows(len(numbers[names[0]]), _SAMPLE_ROWS)
    x = np.column_stack([as_numbers(numbers[name].iloc[rows]) for name in names])
    z = standardised(x)
    most_related = np.argsort(-((z.T @ z) ** 2).sum(axis=0))
    in_turns = dict.fromkeys(np.column_stack([least_like_a_bell(x), most_related]).flat)
    cause = f"not among the {MOST_FACTOR_COLUMNS} numeric columns that show most structure"
    return {names[one]: decisions[names[one]].describing(cause) for one in list(in_turns)[room:]}
