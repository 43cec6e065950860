"""Find numeric columns that say nothing new: copies in any unit, and exact sums of others."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats

_SAMPLE_ROWS = 4_000
_TOLERANCE = 1e-3
"""The largest error, as a share of the interquartile range, in a column computed from others."""
_COVERED = 0.8
"""The share of a column's values that must follow from the others, where those have gaps."""


def _standardise(values: Floats) -> Floats:
    """Measured in interquartile ranges of the distinct values, which no outlier or tie spoils."""
    some = values[:: 1 + len(values) // _SAMPLE_ROWS]
    distinct = np.unique(some[~np.isnan(some)])
    if len(distinct) < 2:
        distinct = np.unique(values[~np.isnan(values)])
    low, middle, high = np.quantile(distinct, [0.25, 0.5, 0.75])
    with np.errstate(over="ignore"):
        return np.asarray(np.clip((values - middle) / (high - low), -1e100, 1e100))


def _follows_from(target: Floats, sources: list[Floats]) -> bool:
    """Whether an affine function of the sources gives the target, in most rows that have it."""
    design = np.column_stack([np.ones(len(target)), *map(_standardise, sources)])
    filled = ~np.isnan(target + design.sum(axis=1))
    design = design[filled]
    if len(design) < max(5 + design.shape[1], _COVERED * (~np.isnan(target)).sum()):
        return False
    wanted = _standardise(target)[filled]
    # Large values carry large rounding errors, so each row is judged beside its own size.
    size = np.maximum(np.abs(design).max(axis=1) / 100, 1)
    design, wanted = design / size[:, None], wanted / size
    coefficients = np.linalg.lstsq(design, wanted)[0]
    return bool(np.abs(design @ coefficients - wanted).max() < _TOLERANCE)


def unit_columns(sample: Floats) -> Floats:
    """Centred and of length one, so that their products are correlations."""
    centred = sample - sample.mean(axis=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300))


def find_duplicates(columns: dict[str, Floats]) -> dict[str, list[str]]:
    """For each column that can be left out, the columns that it follows from."""
    if len(columns) < 2:
        return {}
    names = list(columns)
    stride = 1 + len(columns[names[0]]) // _SAMPLE_ROWS
    sample = pd.DataFrame({name: values[::stride] for name, values in columns.items()})
    found: dict[str, list[str]] = {}
    ranks, filled = sample.rank().to_numpy(), sample.count()
    unit = unit_columns(np.where(np.isnan(ranks), (filled.to_numpy() + 1) / 2, ranks))
    for first, second in np.argwhere(np.triu(np.abs(unit.T @ unit) > 0.999, 1)):
        kept, copy = sorted((names[first], names[second]), key=lambda name: -filled[name])
        if not {kept, copy} & found.keys() and _follows_from(columns[copy], [columns[kept]]):
            found[copy] = [kept]
    complete = (
        sample.loc[:, 4 * filled > len(sample)].drop(columns=list(found), errors="ignore").dropna()
    )
    complete = complete.loc[:, complete.nunique() > 1]
    while len(complete) > 2 * complete.shape[1] + 5 and complete.shape[1] > 2:
        unit = unit_columns(np.column_stack([_standardise(c) for c in complete.to_numpy().T]))
        variances, directions = np.linalg.eigh(unit.T @ unit)
        if variances[0] > _TOLERANCE**2:
            break
        # In total = a + b, the total has the largest weight, whatever the columns' order.
        weights = pd.Series(np.abs(directions[:, 0]), complete.columns)
        total = str(weights.idxmax())
        members = filled[weights.index[weights > 1e-5]]
        # Where its parts have gaps the total is all that some rows have, and a part goes instead.
        if members[total] > members.min():
            total = str(members.iloc[::-1].idxmin())
        parts = [str(name) for name in members.index if name != total]
        if _follows_from(columns[total], [columns[name] for name in parts]):
            found[total] = parts
        complete = complete.drop(columns=total)
    return found
