"""Whether new data still looks like the data that segments were fitted to."""

from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.tables.encode.encoding import Encoding

# A change is reported when it passes one of these by more than four standard errors.
_SHIFT, _SHARE, _UNUSUAL, _MISSING = 0.25, 0.1, 0.02, 0.2
_ERRORS = 4.0


class Differences(NamedTuple):
    """What differs between two `totals` by more than chance."""

    changes: list[str]
    """In words."""
    emptied: list[str]
    """The columns that had values, and now have none."""


def totals(cells: Cells, labels: Ints, unusual: Bools, segments: int) -> Floats:
    """Sums that add up over blocks: rows, unusual rows, each segment's, and each column's."""
    values, missing = cells.centres().clip(-4, 4), np.zeros(cells.lower.shape[1])
    if cells.upper is not cells.lower:
        gaps = np.isinf(cells.lower) & np.isinf(cells.upper)
        values, missing = np.where(gaps, 0.0, values), gaps.sum(axis=0)
    sums, counts = np.ones(cells.rows) @ values, np.bincount(labels, minlength=segments)
    return np.concatenate(
        [[cells.rows, unusual.sum()], counts, sums, missing, (cells.codes < 0).sum(0)]
    )


def compare(old: Floats, new: Floats, numbers: Ints, encoding: Encoding) -> Differences:
    """The totals of the fitted rows, against those of at least one new row."""
    numeric, names = encoding.numeric, [*encoding.numeric, *encoding.categorical]
    rows = 1 / (1 / old[0] + 1 / new[0])
    noise = _ERRORS / np.sqrt(rows)
    ends = np.cumsum([1, 1, len(numbers), len(numeric)])
    (_, unusual, shares, sums, missing) = np.split(
        np.array([old / old[0], new / new[0]]), ends, axis=1
    )

    def moved(pair: Floats, limit: float) -> bool:
        """A binomial likelihood ratio, which holds for a few rows as well as for many."""
        was, now = pair
        allowed = np.clip(now, was - limit, was + limit)
        deviance = 2 * rows * (rel_entr(now, allowed) + rel_entr(1 - now, 1 - allowed))
        return bool(deviance > _ERRORS**2)

    # Once a flag of a family is set, the later ones count as gaps.
    silenced = {name for family in encoding.exclusive for name, _ in family[1:]}
    found, emptied = [], []
    if unusual[1, 0] > unusual[0, 0] and moved(unusual[:, 0], _UNUSUAL):
        found.append(f"{unusual[1, 0]:.0%} of rows are unusual (was {unusual[0, 0]:.0%})")
    means = sums / (1 - missing[:, : len(numeric)]).clip(1e-9)
    for name, shift, gaps in zip(numeric, means[1] - means[0], missing[1], strict=False):
        if abs(shift) > _SHIFT + noise / np.sqrt(max(1 - gaps, 1e-9)):
            found.append(f"{name!r} is {abs(shift):.1f} sd {'higher' if shift > 0 else 'lower'}")
    for name, pair in zip(names, missing.T, strict=True):
        is_empty = pair[1] == 1 and name not in silenced
        if is_empty and (moved(pair, _MISSING) or missing[1].min() == 1):
            emptied.append(name)
        elif moved(pair, _MISSING):
            found.append(
                f"{name!r} is missing or unknown in {pair[1]:.0%} of rows (was {pair[0]:.0%})"
            )
    for number, pair in zip(numbers, shares.T, strict=True):
        if moved(pair, _SHARE):
            found.append(f"segment {number} holds {pair[1]:.0%} of rows (was {pair[0]:.0%})")
    return Differences(found, emptied)
