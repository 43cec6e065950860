"""Which columns are parts of one whole: those that were asked for, or that sum to 1 or 100."""

from contextlib import suppress

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.core.subsets import spread_rows
from gibbsmix.tables.read.labels import as_text
from gibbsmix.tables.read.numerals import holds_numbers
from gibbsmix.tables.read.values import as_numbers
from gibbsmix.tables.shares.mix import POOLED

_SAMPLED_ROWS = 1000
_LEAST_PARTS, _LEAST_ROWS = 3, 10
"""Two parts are one number and its complement, and a few rows may add up by chance."""
_ROUNDING = 0.01
"""Of the whole. Parts rounded to this miss it by under this times the root of their number."""
_MOST_ROWS_OFF = 0.05
_OF_CHANCE = 0.05
"""The most that the sum may vary, as a share of what a sum of unrelated columns would."""


def find_wholes(source: pd.DataFrame, requests: dict[str, str], raw: bool) -> list[list[str]]:
    """The parts of each whole. Those asked for are one, unless they add up to several."""
    asked = [name for name in source.columns if requests.get(name) == "share"]
    if raw and asked:
        raise InputError("the raw model takes no shares", "Drop ", Option("raw", True))
    if len(asked) == 1:
        remedy = "Name them all, as in ", Option("columns", {"cat_*": "share"})
        raise InputError(f"column {asked[0]!r} cannot be the only part of a whole", *remedy)
    if raw:
        return []
    sample = source.iloc[spread_rows(len(source), _SAMPLED_ROWS)]
    wholes = _adding_up(_numbers(sample, asked))
    if sum(map(len, wholes)) < len(asked):
        wholes = [asked]
    free = _numbers(
        sample, [name for name in source.columns if requests.get(name, "model") == "model"]
    )
    for pooled in [name for name in free.columns if name.endswith(POOLED)]:
        # A roll-up's parts go by their names, since some may be all zero or look like flags.
        parts = [name for name in free.columns if name.startswith(pooled.removesuffix("(other)"))]
        if len(parts) > 1 and _adds_up(free[parts].to_numpy()):
            wholes.append([*(name for name in parts if name != pooled), pooled])
            free = free.drop(columns=parts)
    return wholes + _adding_up(free)


def _numbers(sample: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The numeric ones of these columns. A pivot table leaves a blank where there is none."""
    numbers = {}
    for name in names:
        column = sample[name]
        is_text = column.dtype.kind == "O" and column.dtype != "category"
        if column.dtype.kind in "iuf" or (is_text and holds_numbers(as_text(column), False)):
            with suppress(InputError):  # The column's own decision will name the cell.
                numbers[name] = as_numbers(column)
    return pd.DataFrame(numbers).fillna(0)


def _adding_up(numbers: pd.DataFrame) -> list[list[str]]:
    wholes = []
    for unit in (1, 100):
        scaled = numbers / unit
        is_flag = numbers.isin([0, 1]).all() | numbers.isin([0, 100]).all()
        could_be = ((scaled >= 0) & (scaled <= 1 + _ROUNDING)).all() & (scaled.std() > 0)
        scaled = scaled.loc[:, could_be & ~is_flag]
        while len(parts := _one_whole(scaled)) > 1:
            wholes += [parts] if len(parts) >= _LEAST_PARTS else []
            scaled, numbers = scaled.drop(columns=parts), numbers.drop(columns=parts)
    return wholes


def _one_whole(numbers: pd.DataFrame) -> list[str]:
    """Regress one on the columns. Its parts get the largest weights, so they are a leading run."""
    x = numbers.to_numpy()
    x = x[x.any(axis=1)]
    if x.shape[1] < _LEAST_PARTS or len(x) < _LEAST_ROWS:
        return []
    has_parts = np.ones(len(x), bool)
    for _ in range(2):  # The second time, without rows that have other columns but no part.
        own = x[has_parts]
        gram = own.T @ own + 1e-9 * np.eye(x.shape[1])
        weights = 1 + np.linalg.solve(gram, own.T @ (1 - own.sum(axis=1)))
        has_parts = x @ weights >= np.median(x @ weights) - _ROUNDING
    order = np.argsort(-weights, kind="stable")
    sums = x[:, order].cumsum(axis=1)
    count = int(np.abs(sums[has_parts] - 1).mean(axis=0).argmin()) + 1
    chosen = np.sort(order[:count])
    return list(numbers.columns[chosen]) if _adds_up(x[:, chosen]) else []


def _adds_up(parts: Floats) -> bool:
    """Whether nearly every row with any part sums to one, and far more nearly than by chance."""
    parts = parts[parts.any(axis=1)]
    gaps = parts.sum(axis=1) - 1
    is_near = np.abs(gaps) <= _ROUNDING * np.sqrt(parts.shape[1])
    if is_near.sum() < max(_LEAST_ROWS, (1 - _MOST_ROWS_OFF) * len(parts)):
        return False
    return bool(np.mean(gaps[is_near] ** 2) < _OF_CHANCE * parts.var(axis=0).sum())
