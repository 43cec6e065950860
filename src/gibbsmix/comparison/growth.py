"""How K changes with the number of rows: whether a fixed number of Gaussians draws the table."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.words import counted
from gibbsmix.posterior.traces import k_interval

LEAST_ROWS = 100
"""On fewer rows than this, K says more of the prior than of the table."""
LEVELS_OFF, KEEPS_GROWING, CANNOT_TELL = "levels off", "keeps growing", "cannot tell"

# Over two doublings. Gaussian groups gain only a stray cluster or so, and real customer tables
# gain a half or more.
_MOST_RISE = 1.25
# The ratio of the ends of K's interval. Beyond it, most of K is clusters that no row needs.
_MOST_WIDTH = 3


class KDraws(NamedTuple):
    """What one fit drew for K."""

    k: Floats
    """(chain, draw)."""
    converged: bool


class Growth(NamedTuple):
    """K by the number of rows, and what follows from it."""

    table: pd.DataFrame
    """See `Fit.k_growth`."""
    finding: str
    """`LEVELS_OFF`, `KEEPS_GROWING` or `CANNOT_TELL`."""
    verdict: str


def doubling_sizes(rows: int) -> list[int]:
    """Sizes that double up to half the table: from `LEAST_ROWS`, or else from a quarter of it."""
    least = max(min(LEAST_ROWS, rows // 4), 2)
    return [size for j in range(rows.bit_length(), 0, -1) if (size := rows >> j) >= least]


def growth(fits: Mapping[int, Sequence[KDraws]]) -> Growth:
    """From the fits of each size, smallest first, which end with the whole table's."""
    rows, intervals = {}, {}
    for size, own in fits.items():
        # Every subsample counts the same, however long its chains were.
        levels = (np.arange(1000) + 0.5) / 1000
        pooled = np.array([np.quantile(fit.k, levels, method="inverted_cdf") for fit in own])
        converged, intervals[size] = all(fit.converged for fit in own), k_interval(pooled)
        ends = intervals[size] if converged else (math.nan, math.nan)
        rows[size] = np.mean([fit.k.mean() for fit in own]), *map(float, ends), converged
    columns = ["mean", "lower", "upper", "converged"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("rows")
    if table.index[-1] < LEAST_ROWS:
        why = f"Whether K levels off cannot be told from fewer than {LEAST_ROWS} rows."
        return Growth(table, CANNOT_TELL, why)
    means = [fit.k.mean() for fit in fits[table.index[-3]]]
    error = np.std(means, ddof=1) / math.sqrt(len(means))
    return Growth(table, *_judge(table.iloc[[-3, -1]], error, intervals[table.index[-1]]))


def _judge(ends: pd.DataFrame, error: float, interval: tuple[int, int]) -> tuple[str, str]:
    """From a quarter of the table, whose mean has this standard error, and the whole of it."""
    (few, many), (before, after), (least, most) = ends.index, ends["mean"], interval
    figures = f"its mean is {before:.1f} on {few:,} rows and {after:.1f} on all {many:,}"
    if most > _MOST_WIDTH * least:
        finding = CANNOT_TELL
        text = (
            f"K is too uncertain to be a count of anything: {figures}, where it may be anything "
            f"from {least} to {most}. The rows need only {counted(least, 'Gaussian')}, and "
            "cannot rule out more that overlap."
        )
    elif after / _MOST_RISE <= before - error:
        finding = LEVELS_OFF
        text = (
            f"K levels off: {figures}. So a fixed number of Gaussians draws this table, and it "
            f"needs at least {least}. K also counts stray rows and clusters that overlap, so it "
            "is not the number of natural groups."
        )
    elif after / _MOST_RISE > before + error:
        finding = KEEPS_GROWING
        text = (
            f"K keeps growing: {figures}. So it is no count of groups. It counts the Gaussians "
            "that this many rows can tell apart, and a shape that is not Gaussian takes ever more."
        )
    else:
        finding = CANNOT_TELL
        text = (
            f"These fits cannot tell whether K levels off: {figures}, which is a rise of about a "
            "quarter, to within what subsamples differ by."
        )
    if unconverged := [f"{size:,}" for size in ends.index[~ends["converged"]]]:
        text += f" This is tentative, since K has not converged on {' or '.join(unconverged)} rows."
    return finding, text
