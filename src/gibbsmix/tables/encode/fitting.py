"""Fit the encoding to the columns that were decided, and say what it does to each."""

from dataclasses import replace

import numpy as np

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Message
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.decision import Decision
from gibbsmix.tables.decide.people import People
from gibbsmix.tables.decide.requests import LABEL_KINDS
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.numeric import coarse_scale, fit_scale, raw_scale
from gibbsmix.tables.encode.overlap import false_skews
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.limits import MAX_LEVELS
from gibbsmix.tables.read.values import as_numbers


def fit_encoding(
    decisions: dict[str, Decision],
    people: People,
    id: str | None,
    raw: bool,
    errors: dict[str, str],
) -> tuple[Encoding, dict[str, Decision]]:
    """The encoding, and the decisions with each quantity's kind and treatment filled in."""
    used = {name: one for name, one in decisions.items() if one.role == "model"}
    levels, numbers = {}, {}
    families: dict[str, dict[str, str]] = {}
    for name, one in used.items():
        assert one.column is not None
        if one.kind not in LABEL_KINDS:
            numbers[name] = as_numbers(one.column)
            continue
        levels[name] = _levels(name, one.levels)
        if one.family and one.yes:
            families.setdefault(one.family, {})[name] = one.yes
    scales: dict[str, Scale] = {}
    told = dict(decisions)

    def fit(name: str, kind: str) -> None:
        one, values = used[name], numbers[name]
        if raw and one.kind != "date":
            scales[name] = raw_scale(name, values)
            return
        tally = people.tally(values)
        scale = (
            coarse_scale(tally) if people.are_few(values, tally) else fit_scale(tally, kind or None)
        )
        if name in errors:  # They explain more than any rounding or floor would.
            scale = Scale(scale.centre, scale.spread)
        scales[name] = replace(scale, codes=one.codes)
        if one.kind != "date":
            notes = [one.reason.cause, _treatment(scale, int(np.isnan(values).sum()))]
            notes += [f"its standard errors are {errors[name]!r}"] if name in errors else []
            reason = Message("; ".join(filter(None, notes)), *one.reason.remedy)
            told[name] = replace(one, kind=one.kind or _kind(tally, scale), reason=reason)

    for name in numbers:
        fit(name, "measurement" if used[name].kind == "date" else used[name].kind)
    bent = [
        name
        for name, scale in scales.items()
        if used[name].kind in ("", "count")
        and not (scale.transform.is_identity)
        and scale.floor is None
    ]
    for name in false_skews(numbers, scales, bent):
        fit(name, "measurement")
    dates = {name: one.calendar for name, one in used.items() if one.calendar}
    exclusive = [list(family.items()) for family in families.values()]
    return Encoding(scales, levels, id, raw, dates, list(decisions), exclusive, errors), told


def _levels(name: str, levels: tuple[str, ...]) -> list[str]:
    if len(levels) > MAX_LEVELS:
        cause = f"column {name!r} has {len(levels):,} categories and the limit is {MAX_LEVELS:,}"
        raise InputError(cause, "Group them, or leave the column out")
    if not levels:
        raise InputError(
            f"column {name!r} has no category with {CROWD} customers or more, "
            "so it cannot be modelled as one"
        )
    return list(levels)


def _kind(tally: Tally, scale: Scale) -> str:
    if tally.is_count:
        return "count"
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
