"""Fit a scale to each modelled numeric column, and say what it does to the column."""

from dataclasses import replace
from functools import partial

import numpy as np

from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.subsets import spread_rows
from gibbsmix.tables.decide.decision import Decision, modelled
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.numeric import coarse_scale, fit_scale, raw_scale
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.encode.skew import find_strata
from gibbsmix.tables.limits import MAX_LEVELS
from gibbsmix.tables.people import People
from gibbsmix.tables.read.values import as_numbers

_SAMPLE_ROWS = 3_000


def fit_encoding(
    decisions: dict[str, Decision], people: People, raw: bool, errors: dict[str, str]
) -> tuple[Encoding, dict[str, Decision]]:
    """The encoding, and the decisions with each quantity's kind and treatment filled in."""
    numbers = {name: as_numbers(column) for name, column in modelled(decisions, "fM").items()}
    rows = spread_rows(len(people.of_row), _SAMPLE_ROWS)
    sample = np.array([values[rows] for values in numbers.values()]).T
    scales, told = {}, dict(decisions)
    for place, (name, values) in enumerate(numbers.items()):
        one, tally = decisions[name], people.tally(values)
        if raw and one.kind != "date":
            scales[name] = raw_scale(name, values)
            continue
        if people.are_few(values, tally):
            scale = coarse_scale(tally)
        else:
            scale = fit_scale(tally, one.kind or None, partial(find_strata, sample, place))
        if name in errors:  # They explain more than any rounding or floor would.
            scale = Scale(scale.centre, scale.spread)
            one = one.noting(f"its standard errors are {errors[name]!r}")
        scales[name] = replace(scale, codes=one.codes)
        one = one.noting(_treatment(scale, int(np.isnan(values).sum())))
        told[name] = replace(one, kind=one.kind or _kind(scale))
    levels = {name: _levels(name, decisions[name].levels) for name in modelled(decisions, "O")}
    dates = {name: one.calendar for name, one in told.items() if one.calendar and name in scales}
    families: dict[str, list[list[str]]] = {}
    for name in levels:
        if (family := decisions[name].family) and (yes := decisions[name].yes):
            families.setdefault(family, []).append([name, yes])
    return Encoding(
        scales, levels, None, raw, dates, [*decisions], [*families.values()], errors
    ), told


def _levels(name: str, levels: tuple[str, ...]) -> list[str]:
    if len(levels) > MAX_LEVELS:
        cause = f"column {name!r} has {len(levels):,} categories and the limit is {MAX_LEVELS:,}"
        raise InputError(cause, "Group them, or leave the column out")
    if not levels:
        raise InputError(f"column {name!r} has no category with {CROWD} customers or more to model")
    return list(levels)


def _kind(scale: Scale) -> str:
    if scale.ceiling is None and not scale.transform.is_identity:
        return "amount"
    return "measurement" if scale.floor is None and scale.ceiling is None else "bounded"


def _treatment(scale: Scale, missing: int) -> str:
    notes = []
    if not scale.transform.is_identity:
        notes.append(f"skewed, so on a {scale.transform.name} scale")
    if scale.rounded:
        notes.append("whole numbers" if scale.step == 1 else f"in steps of {scale.step:.4g}")
    for end, value in (("floor", scale.floor), ("ceiling", scale.ceiling)):
        if value is not None:
            notes.append(f"a {end} at {value:.12g}")
    if scale.piles:
        notes.append("pile-ups at " + ", ".join(f"{value:.12g}" for value, _ in scale.piles[:3]))
    if missing:
        notes.append(f"{missing:,} missing")
    return "; ".join(notes) or "modelled as it is"
