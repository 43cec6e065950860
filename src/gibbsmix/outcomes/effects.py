"""What a campaign did in each segment: an arm's mean outcome, less that of the control."""

import math
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import chdtrc, ndtri

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.outcomes.arms import Arms
from gibbsmix.outcomes.intervals import TAIL
from gibbsmix.outcomes.summary import WITHHELD, group_means, is_rate
from gibbsmix.tables.read.values import as_floats

TOO_FEW = "no interval: too few carry an arm's mean"
_LEVEL = 0.05


def effects(
    outcome: "pd.Series[float]", arms: Arms, labels: Ints, numbers: Ints, gate: Gate
) -> pd.DataFrame:
    """See `Segments.effects`. The labels are among the `numbers`, and the gate has the weights."""
    seen = outcome.notna().to_numpy() & (arms.of_row >= 0)
    y, gate, of_row, width = (
        as_floats(outcome)[seen],
        gate[seen],
        arms.of_row[seen],
        len(arms.labels),
    )
    cells, size = numbers.searchsorted(labels[seen]) * width + of_row, len(numbers) * width
    means, rows = group_means(y, cells, size, gate, CROWD), np.bincount(cells, minlength=size)
    records = []
    for control, arm in product(range(0, size, width), range(1, width)):
        pair = control + arm, control
        effect = means[pair[0]].minus(means[control])
        note = WITHHELD if math.isnan(effect.value) else TOO_FEW * math.isnan(effect.lower)
        note = note if rows[list(pair)].all() else "an arm is empty"
        records.append((*effect, *(means[x].value for x in pair), *rows[list(pair)], note))
    columns = ["effect", "lower", "upper", "mean", "control_mean", "customers", "control_customers"]
    index = pd.MultiIndex.from_product([numbers, arms.labels[1:]], names=["segment", "arm"])
    table = pd.DataFrame(records, index, [*columns, "note"])
    # Beside a segment's own mean, those of its other arms would give a withheld one away.
    is_exposed = (table["note"] == WITHHELD).groupby(level="segment").transform("any")
    table.loc[is_exposed, ["mean", "control_mean"]] = math.nan

    # The test can use a rate however rare: only what is shown had to have enough buyers.
    chance = _chance_of_one_effect(np.array(group_means(y, cells, size, gate)), width)
    table.attrs = {"differs": bool(chance < _LEVEL), "p_value": chance, "overall": {}}
    table.attrs |= {"control": arms.labels[0], "of": outcome.name, "is_rate": is_rate(y)}
    if not is_exposed.any():
        base, *treated = group_means(y, of_row, width, gate, CROWD)
        each = zip(arms.labels[1:], treated, strict=True)
        table.attrs["overall"] = {label: tuple(mean.minus(base)) for label, mean in each}
    return table


def _chance_of_one_effect(cells: Floats, arms: int) -> float:
    """The p-value of mean = segment's level + arm's effect, from (cell, mean and its two ends).

    This is Cochran's Q, with each mean's error read from its interval on the side where the fitted
    value lies. A sample's own variance would be too small just where it has missed large values.
    NaN if too few cells have an interval.
    """
    usable = np.flatnonzero(np.isfinite(cells).all(axis=1))
    design = np.hstack([np.eye(len(cells) // arms)[usable // arms], np.eye(arms)[usable % arms]])
    if not len(usable) or not (freedom := len(usable) - np.linalg.matrix_rank(design)):
        return math.nan
    mean, lower, upper = cells[usable].T / np.ptp(cells[usable])
    below, above = np.maximum([mean - lower, upper - mean], 1e-3 * (upper - lower))

    def errors(parameters: Floats) -> Floats:
        gaps = design @ parameters - mean
        return np.asarray(-ndtri(TAIL) * gaps / np.where(gaps > 0, above, below))

    start = np.linalg.lstsq(design, mean, rcond=None)[0]
    return float(chdtrc(freedom, 2 * least_squares(errors, start).cost))
