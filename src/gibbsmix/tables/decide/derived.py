"""One test of whether a column follows from others, whatever the formula.

Rows that obey a formula lie on a surface, which Gaussians can only tile. So the column is predicted
from the others, and it follows from them if the `error` of that prediction is next to nothing. The
predictors are a straight line, the order of one other column, and a cubic in up to three others or
in their logs, which takes in products, ratios and shares. A loose relation that is straight does no
harm, since a cluster's covariance holds it.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from gibbsmix.core.arrays import Floats
from gibbsmix.core.subsets import spread_rows, standardised
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.hints import hints_computed

EXACT, _NEAR = 0.01, 0.15
"""The error of a rounded formula, and of a near relation."""
_SLIPS = 0.05
"""The share of rows in which a formula may fail."""
_SPARE_ROWS = 10
"""How many more rows than terms it takes to bear a formula out."""
_SAMPLE_ROWS, MOST_SOURCES, _MOST_TRIED = 1_000, 3, 60


class Formula(NamedTuple):
    """A way to predict a column from others."""

    view: str
    """The scale that it works on: "plain", "logs" or "ranks"."""
    degree: int
    """Of the polynomial. Zero is any function that keeps or reverses the order."""
    tolerance: float = EXACT
    slips: float = _SLIPS


STRAIGHT: tuple[Formula, ...] = (Formula("plain", 1, slips=0),)
"""Copies in any unit, and exact sums."""
CURVED = (
    Formula("ranks", 0, slips=_SLIPS / 5),
    *(Formula(view, 3, tolerance) for tolerance in (EXACT, _NEAR) for view in ("logs", "plain")),
)


def error(target: Floats, predicted: Floats, slips: float = _SLIPS / 5) -> float:
    """The largest miss but for some slips, as a share of the target's spread.

    Only rows off the target's commonest value count, since a column of zeros obeys any formula.
    """
    if (telling := _telling(target)) < _SPARE_ROWS:
        return np.inf
    misses, spreads = (np.sort(np.abs(target - x)) for x in (predicted, np.median(target)))
    return float(misses[-1 - int(slips * telling)] / spreads[-1 - int(_SLIPS * telling)])


def in_order(target: Floats, source: Floats) -> Floats:
    """The target's values, dealt out in the source's order.

    Ties may be split, as ranks do. But that explains nothing, so the source must part most rows.
    """
    splitter = target if 2 * _telling(source) >= _telling(target) else -target
    return np.sort(target)[np.argsort(np.lexsort((splitter, source)))]


def _telling(values: Floats) -> int:
    return len(values) - int(Tally.of(values).counts.max(initial=0))


def find_derived(
    columns: dict[str, pd.Series], kept: set[str], formulas: tuple[Formula, ...]
) -> dict[str, tuple[list[str], Formula]]:
    """What each derived column follows from, and how. Those in `kept` are only ever sources."""
    if len(columns) < 2 or columns.keys() <= kept:
        return {}
    names, rows = list(columns), spread_rows(len(next(iter(columns.values()))), _SAMPLE_ROWS)
    plain = np.column_stack([column.to_numpy()[rows] for column in columns.values()])
    is_amount = (plain < 0).mean(axis=0) <= 0.02
    logs = np.where(is_amount, np.log(np.where(plain > 0, plain, np.nan)), plain)
    views = {"plain": plain, "logs": logs, "ranks": pd.DataFrame(plain).rank().to_numpy()}
    found, free = {}, list(range(len(names)))
    for formula in formulas:
        for members in _suspects(views[formula.view], free, formula):
            unasked = [one for one in members if names[one] not in kept]
            # Of a pair, only the one that looks computed is tried as the target.
            if not unasked or (members[2:] and not _holds(views, members, formula)):
                continue
            signs = {one: _signs(names[one], views, one, members, formula) for one in unasked}
            last = max(unasked, key=lambda one: (*signs[one], one))
            sources = sorted({*members} - {last})
            if members[2:] or _holds(views, [last, *sources], formula):
                found[names[last]] = [names[one] for one in sources], formula
                free.remove(last)
    return found


def _suspects(view: Floats, free: list[int], formula: Formula) -> Iterator[list[int]]:
    """Lists of a target and its likeliest sources, among the columns that are still `free`."""
    z = standardised(standardised(view)).astype(np.float32)  # The first call fills the gaps.
    correlations = np.asarray(z.T @ z / len(z), float)
    most = MOST_SOURCES if formula.degree == 3 else 1
    left = {target: _predictors(correlations, target, free, most)[1] for target in free}
    patience = _MOST_TRIED + len(free)
    for tried, target in enumerate(sorted(left, key=left.__getitem__)):
        if left[target] > 0.5 or tried + len(free) > patience:
            break
        sources = _predictors(correlations, target, free, most)[0]
        for size in range(1, len(sources) + 1):
            if {target, *sources[:size]} <= {*free}:
                yield [target, *sources[:size]]
    if formula.degree == 1:
        yield from _long_sums(view, free)


def _long_sums(view: Floats, free: list[int]) -> Iterator[list[int]]:
    """An exact sum of any length is a direction in which the complete rows do not vary."""
    columns = [one for one in free if np.isnan(view[:, one]).mean() < 0.5]
    complete = view[~np.isnan(view[:, columns]).any(axis=1)]
    while 2 < len(columns) < len(complete) / 2:
        z = standardised(complete[:, columns])
        variances, directions = np.linalg.eigh(z.T @ z / len(z))
        if variances[0] > EXACT**2:
            break
        weights = np.abs(directions[:, 0])
        members = [columns[one] for one in np.argsort(-weights) if weights[one] > EXACT**2]
        if len(members) > 1:
            yield members
        columns.remove(next((one for one in members if one not in free), members[0]))


def _predictors(
    correlations: Floats, target: int, free: list[int], most: int
) -> tuple[list[int], float]:
    """The best linear predictors by forward selection, and the variance that they leave."""
    left, own = correlations[target], np.zeros(len(correlations))
    own[free], own[target] = 1.0, 0.0
    chosen: list[int] = []
    directions = np.empty((0, len(own)))
    while len(chosen) < most and own.max() > 1e-5:
        best = int(np.argmax(np.where(own > 1e-5, left**2 / own.clip(1e-5), -1)))
        direction = (correlations[best] - directions[:, best] @ directions) / np.sqrt(own[best])
        left, own = left - direction[target] * direction, own - direction**2
        own[best] = 0.0
        chosen, directions = [*chosen, best], np.vstack([directions, direction])
    return chosen, float(left[target])


def _predict(cells: Floats, degree: int) -> Floats:
    """The first column from the others. A polynomial is refitted without its worst rows."""
    target, z = cells[:, 0], standardised(cells)
    if degree == 0:
        return in_order(target, cells[:, 1] * (z[:, 0] @ z[:, 1]))
    design = np.column_stack([np.ones(len(z)), z[:, 1:]])
    terms = list(combinations_with_replacement(range(cells.shape[1]), degree))
    if len(pd.unique(z.sum(axis=1))) >= 5 * len(terms):
        design = design[:, terms].prod(axis=2)
    suited = np.ones(len(z), bool)
    for _ in range(3):
        predicted = design @ np.linalg.lstsq(design[suited], target[suited])[0]
        suited = (misses := np.abs(target - predicted)) <= np.quantile(misses, 1 - _SLIPS)
    return np.asarray(predicted)


def _try(view: Floats, members: list[int], formula: Formula) -> tuple[float, Floats, Floats]:
    """The error in the first member, and the complete rows with their predictions."""
    cells = view[:, members]
    filled, cells = np.count_nonzero(~np.isnan(cells[:, 0])), cells[~np.isnan(cells).any(axis=1)]
    if len(cells) < max(filled / 2, len(members) + _SPARE_ROWS):
        return np.inf, cells, cells[:, 0]
    predicted = _predict(cells, formula.degree)
    return error(cells[:, 0], predicted, formula.slips), cells, predicted


def _holds(views: dict[str, Floats], members: list[int], formula: Formula) -> bool:
    """Whether the first member follows from the others."""
    view = views[formula.view]
    missed, cells, predicted = _try(view, members, formula)
    if missed < EXACT or not missed < formula.tolerance:
        return missed < EXACT and _holds_locally(cells, predicted)
    # A near relation must need each source, and be curved. A sum is, once its parts are logged.
    is_skewed = (standardised(views["plain"][:, members]) ** 3).mean(axis=0).max() > 1
    scales = ["plain", "logs"] if is_skewed else ["plain"]
    straight = max(_try(views[one], members, Formula(one, 1))[0] for one in scales)
    fewer = _try(view, members[:-1], formula)[0] if len(members) > 2 else 0
    return 2 * missed < min(straight, fewer) and _holds_locally(cells, predicted)


def _holds_locally(cells: Floats, predicted: Floats) -> bool:
    """Whether the prediction explains the steps between neighbouring rows too.

    Among far-apart groups any column predicts the others, but only by telling the group.
    """
    points, rows = np.unique(standardised(cells), axis=0, return_index=True)
    near = rows[KDTree(points).query(points, [min(2 + len(rows) // 40, len(rows))])[1][:, 0]]
    misses, steps = (np.abs(x[rows] - x[near]) for x in (cells[:, 0] - predicted, cells[:, 0]))
    return bool(np.quantile(misses, 0.75) <= 0.7 * np.quantile(steps, 0.75))


def _signs(
    name: str, views: dict[str, Floats], column: int, members: list[int], formula: Formula
) -> tuple[Any, ...]:
    """The signs, strongest first, that this member of a relation is the one that was computed."""
    plain, members = views["plain"], [column, *(one for one in members if one != column)]
    if len(members) == 2:  # A function has no more different values than its argument.
        return hints_computed(name), -len(Tally.of(plain[:, column]).values)
    missed, cells, predicted = _try(views[formula.view], members, formula._replace(slips=_SLIPS))
    if missed > _NEAR:
        return False, -missed
    is_logged = not np.array_equal(views[formula.view][:, column], plain[:, column], equal_nan=True)
    misses = np.abs(cells[:, 0] - predicted) * (np.exp(cells[:, 0]) if is_logged else 1)
    step, *steps = (Tally.of(plain[:, one]).decimal_step for one in members)
    # Only the computed column is off by just its own rounding, which is up to half a step.
    is_rounded = 0.3 * step < np.quantile(misses, 1 - _SLIPS) < 0.7 * step if step else all(steps)
    # A total rises with each of the others, and a gap in any of them is a gap in it.
    slopes = np.linalg.lstsq(standardised(cells[:, 1:]), standardised(cells[:, :1]))[0]
    gaps, is_total = np.isnan(plain[:, column]).sum(), (slopes > 0).all()
    return True, hints_computed(name), is_rounded, gaps, is_total, -round(missed, 6)
