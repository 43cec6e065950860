"""Which numeric columns shape the segments, where there are more than a covariance can hold.

The choice looks at no partition. Groups that differ much in a few columns make those unlike a bell,
and groups that differ a little in many make those correlate. So the two rankings take turns.
"""

from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.kernels.base import MOST_FACTOR_COLUMNS
from gibbsmix.tables.decide.decision import Decision, modelled, unless
from gibbsmix.tables.decide.tally import spread_rows
from gibbsmix.tables.read.values import as_numbers

_SAMPLE_ROWS = 4_000


def screen(decisions: dict[str, Decision], asked: set[str]) -> dict[str, Decision]:
    """New decisions for the numeric columns that there is no room for."""
    numbers = modelled(decisions, "f") | modelled(decisions, "M")
    names = [name for name in numbers if name not in asked]
    room = MOST_FACTOR_COLUMNS - len(numbers.keys() & asked)
    if not 0 <= room < len(names):
        return {}
    rows = spread_rows(len(numbers[names[0]]), _SAMPLE_ROWS)
    x = np.column_stack([as_numbers(numbers[name].iloc[rows]) for name in names])
    cause = (
        f"not among the {MOST_FACTOR_COLUMNS} numeric columns that show most structure; "
        "describes segments"
    )
    return {
        name: replace(
            decisions[name],
            kind=decisions[name].kind or "measurement",
            role="describe",
            reason=unless(cause, "To shape them too", name, "model"),
        )
        for name in (names[place] for place in _by_promise(x)[room:])
    }


def _by_promise(x: Floats) -> Ints:
    """Pearson's kurtosis − skewness² is 3 for a bell, more with a tail, and 1 for two piles."""
    seen = ~np.isnan(x)
    counts = seen.sum(axis=0).clip(1)
    z = np.where(seen, x - np.nansum(x, axis=0) / counts, 0.0)
    z /= np.sqrt((z**2).sum(axis=0) / counts).clip(1e-300)
    pearson = (z**4).sum(axis=0) / counts - ((z**3).sum(axis=0) / counts) ** 2
    related = ((z.T @ z / len(z)) ** 2).sum(axis=0)
    ranks = np.argsort(np.argsort([pearson, -related], kind="stable"), kind="stable")
    return np.argsort(ranks.min(axis=0), kind="stable")
