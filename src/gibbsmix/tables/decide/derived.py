"""One test of whether a numeric column follows from others, whatever the formula.

It does if it only puts another in order, or if a smooth function of up to three others leaves next
to nothing of it unexplained. The function is a cubic in the values or in their logs, which takes in
sums, products, ratios and shares. Rows then lie near a curved surface, which Gaussians can only
tile. A loose relation that is straight does no harm, since a cluster's covariance holds it.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Floats
from gibbsmix.tables.decide.monotone import is_monotone
from gibbsmix.tables.decide.sums import unit_columns
from gibbsmix.tables.decide.tally import Tally, spread_rows
from gibbsmix.tables.hints import hints_ratio, hints_transform

_SAMPLE_ROWS = 1_000
_MOST_SOURCES = 3
_ROWS_PER_TERM = 5
_MOST_ROWS = 0.95
"""Errors and spreads are measured at this quantile, so that a relation may fail in a few rows."""
_EXACT, _NEAR = 0.01, 0.15
"""The error, as a share of the column's spread, of a rounded formula and of a near relation."""
_WORTH_TRYING = 0.5
"""The R² of a straight fit with gaps filled by means, below which no formula is looked for."""
_PATIENCE = 60
"""The best-predicted columns are tried first. After this many in vain, the rest are not."""
_NEIGHBOURS = 200, 5
"""A relation must also hold between each of so many rows and its fifth nearest neighbour."""


class Relation(NamedTuple):
    """What a column follows from."""

    sources: list[str]
    is_near: bool = False


class _Fit(NamedTuple):
    rows: Bools
    residuals: Floats
    error: float
    """As a share of the target's spread."""


def find_derived(columns: dict[str, Floats], kept: set[str]) -> dict[str, Relation]:
    """The columns that follow from the rest. Those in `kept` are only ever sources."""
    if len(columns) < 2 or not columns.keys() - kept:
        return {}
    rows = spread_rows(len(next(iter(columns.values()))), _SAMPLE_ROWS)
    sample = pd.DataFrame(np.array([x[rows] for x in columns.values()]).T, None, [*columns])
    found = _monotone(sample, kept)
    sample = sample.drop(columns=list(found))
    names, plain = list(sample.columns), sample.to_numpy()
    is_amount = (plain < 0).mean(axis=0) <= 0.02
    logged = np.where(is_amount, np.log(np.where(plain > 0, plain, np.nan)), plain)
    views, free = (plain, logged), np.ones(len(names), bool)
    near = []

    def drop_one(view: Floats, members: list[int], is_near: bool) -> None:
        unasked = [one for one in members if names[one] not in kept]
        last = max(unasked, key=lambda one: _lateness(names, plain, view, one, members))
        free[last] = False
        found[names[last]] = Relation([names[one] for one in members if one != last], is_near)

    for view in views[::-1] if is_amount.any() else views[:1]:
        correlations = _correlations(view)
        left = [_predictors(correlations, target, free)[1] for target in range(len(names))]
        failures = 0
        for target in np.argsort(left, kind="stable").tolist():
            if left[target] > 1 - _WORTH_TRYING or failures == _PATIENCE:
                break
            if free[target] and names[target] not in kept:
                sources, _ = _predictors(correlations, target, free)
                members, error = _formula(views, view, target, sources)
                if error < _EXACT:
                    drop_one(view, members, False)
                elif members:
                    near.append((error, members, view))
                failures += not members
    # An exact relation shows as near ones too, so those wait until it has lost a member.
    for _, members, view in sorted(near, key=lambda one: one[0]):
        if free[members].all():
            drop_one(view, members, True)
    return found


def _unit(values: Floats) -> Floats:
    """With gaps filled by the column's mean."""
    gaps = np.isnan(values)
    values = np.where(gaps, 0, values / np.fmax.reduce(np.abs(values), initial=1e-300))
    return unit_columns(np.where(gaps, values.sum(axis=0) / (~gaps).sum(axis=0).clip(1), values))


def _correlations(values: Floats) -> Floats:
    unit = _unit(values).astype(np.float32)
    return np.asarray(unit.T @ unit, float)


def _monotone(sample: pd.DataFrame, kept: set[str]) -> dict[str, Relation]:
    names, values, distinct = list(sample.columns), sample.to_numpy().T, sample.nunique().to_numpy()
    correlations = _correlations(sample.rank().to_numpy())
    np.fill_diagonal(correlations, 0)
    lateness = [(n not in kept, hints_transform(n), -distinct[i], i) for i, n in enumerate(names)]
    found: dict[str, Relation] = {}
    for target in sorted(range(len(names)), key=lateness.__getitem__, reverse=True):
        for source in np.argsort(-np.abs(correlations[target]))[:2]:
            slope = correlations[target, source]
            is_open = names[target] not in kept and lateness[source] < lateness[target]
            if is_open and abs(slope) > 0.5 and is_monotone(values[target], slope * values[source]):
                found[names[target]] = Relation([names[source]])
                break
    return found


def _predictors(correlations: Floats, target: int, free: Bools) -> tuple[list[int], float]:
    """The best linear predictors by forward selection, and the variance that they leave."""
    left, own = correlations[target], np.where(free, 1.0, 0.0)
    own[target] = 0.0
    chosen: list[int] = []
    directions = np.empty((0, len(free)))
    while len(chosen) < _MOST_SOURCES and own.max() > 1e-5:
        best = int(np.argmax(np.where(own > 1e-5, left**2 / own.clip(1e-5), -1)))
        direction = (correlations[best] - directions[:, best] @ directions) / np.sqrt(own[best])
        left, own = left - direction[target] * direction, own - direction**2
        own[best] = 0.0
        chosen, directions = [*chosen, best], np.vstack([directions, direction])
    return chosen, float(left[target]) if correlations[target, target] else 1.0


def _formula(
    views: tuple[Floats, Floats], view: Floats, target: int, sources: list[int]
) -> tuple[list[int], float]:
    """The fewest columns that are tied to the target, itself included, and the error."""
    while sources and (rough := _fit(view, target, sources, 1, rounds=1).error) == np.inf:
        sources = sources[:-1]  # The last may be idle, and spoil the fit by its gaps.
    if not sources or rough > 4 * _NEAR:
        return [], np.inf
    before = np.inf
    near: tuple[list[int], float] = [], np.inf
    for size in range(1, len(sources) + 1):
        fit, members = _fit(view, target, sources[:size], 3), sorted([target, *sources[:size]])
        is_tight = fit.error < (_EXACT if size == 1 else min(_NEAR, before / 2))
        if is_tight and _holds_locally(view[:, members][fit.rows], view[fit.rows, target], fit):
            if fit.error < _EXACT:
                # The first to be chosen may only have stood in for the others.
                fewer = _fit(view, target, sources[1:size], 3).error if size > 2 else np.inf
                return [one for one in members if fewer >= _EXACT or one != sources[0]], fit.error
            # A sum is straight too, but not once its skewed parts are transformed.
            scales = 2 if (_unit(views[0][:, members]) ** 3).sum(0).max() > len(view) ** -0.5 else 1
            straight = [_fit(one, target, sources[:size], 1).error for one in views[:scales]]
            near = (members, fit.error) if max(straight) > 2 * fit.error else near
        before = fit.error
    return near


def _fit(view: Floats, target: int, sources: list[int], degree: int, rounds: int = 3) -> _Fit:
    """A polynomial, refitted without the rows that it suits worst."""
    cells = view[:, [target, *sources]]
    rows = np.asarray(~np.isnan(cells).any(axis=1))
    is_covered = 2 * rows.sum() >= (~np.isnan(cells[:, 0])).sum()
    # Rows that are all zeros satisfy any formula, so equal rows count once.
    keys = np.arcsinh(cells[rows]) @ np.sqrt([2, 3, 5, 7][: cells.shape[1]])
    rows[rows] = ~pd.Index(keys).duplicated()
    if not is_covered or rows.sum() < _ROWS_PER_TERM * (_MOST_SOURCES + 1):
        return _Fit(rows, np.empty(0), np.inf)
    cells = cells[rows] - np.median(cells[rows], axis=0)
    spreads = _high(cells)
    if not spreads.all():
        return _Fit(rows, np.empty(0), np.inf)
    with np.errstate(over="ignore"):
        cells = (cells / spreads).clip(-1e6, 1e6)
    wanted, design = cells[:, 0], np.column_stack([np.ones(len(cells)), cells[:, 1:]])
    terms = list(combinations_with_replacement(range(len(sources) + 1), degree))
    if len(cells) >= _ROWS_PER_TERM * len(terms):
        design = design[:, terms].prod(axis=2)
    suited = np.ones(len(cells), bool)
    for _ in range(rounds):
        residuals = wanted - design @ np.linalg.lstsq(design[suited], wanted[suited])[0]
        suited = np.abs(residuals) <= _high(residuals)
    return _Fit(rows, residuals * spreads[0], float(_high(residuals)))


def _high(values: Floats) -> Floats:
    place = int(_MOST_ROWS * (len(values) - 1))
    return np.asarray(np.partition(np.abs(values), place, axis=0)[place])


def _holds_locally(cells: Floats, target: Floats, fit: _Fit) -> bool:
    """Whether the formula explains small steps too.

    Among far-apart groups any column predicts the others, but only by telling the group.
    """
    rows, rank = _NEIGHBOURS
    some = spread_rows(len(cells), rows)
    points = _unit(cells[some])
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    near = some[np.argsort(distances, axis=1)[:, min(rank, len(some) // 10)]]
    left, steps = (np.median(np.abs(x[some] - x[near])) for x in (fit.residuals, target))
    return bool(left <= 0.7 * steps)


def _lateness(
    names: list[str], plain: Floats, view: Floats, column: int, members: list[int]
) -> tuple[bool, bool, bool, float]:
    """How likely a column is the one that was computed: by its name, its rounding or its fit."""
    values, fit = plain[:, column], _fit(view, column, [i for i in members if i != column], 3)
    if fit.error > _NEAR:
        return False, False, False, -fit.error
    is_logged = not np.array_equal(view[:, column], values, equal_nan=True)
    errors = fit.residuals * (values[fit.rows] if is_logged else 1)
    steps = [Tally.of(plain[:, one]).decimal_step for one in members]
    step, is_finest = steps[members.index(column)], steps.count(0) == 1 or fit.error < 1e-9
    # Only the computed column is off by just its own rounding, which is up to half a step.
    is_computed = bool(0.3 * step < _high(errors) < 0.7 * step if step else is_finest)
    if is_computed:
        return True, hints_ratio(names[column]), True, column
    # Else a total, which rises with each of the others, or the best determined, which loses least.
    precisions = np.linalg.pinv(
        _correlations(view[fit.rows][:, members]) + 1e-4 * np.eye(len(members))
    )
    is_total = (precisions[members.index(column)] < 0).sum() == len(members) - 1
    return True, hints_ratio(names[column]), False, float(is_total) - fit.error
