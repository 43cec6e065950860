"""Fit the encoding to the columns that were decided, and say what it does to each."""

from dataclasses import replace

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Message
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.kinds import LABEL_KINDS, Decision
from gibbsmix.tables.decide.people import People
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.numeric import coarse_scale, fit_scale, raw_scale
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.limits import MAX_LEVELS
from gibbsmix.tables.read.values import as_numbers

POOLED = "(other)"
"""The level that stands for a modelled category's rare ones."""


def fit_encoding(
    decisions: dict[str, Decision], people: People, id: str | None, raw: bool
) -> tuple[Encoding, dict[str, Decision]]:
    """The encoding, and the decisions with each quantity's kind and treatment filled in."""
    scales, levels, dates, told = {}, {}, {}, dict(decisions)
    for name, one in decisions.items():
        if one.role != "model" or one.column is None:
            continue
        if one.kind in LABEL_KINDS:
            pooled = _pool_rare_levels(one.column, people)
            levels[name], told[name] = list(pooled.cat.categories), replace(one, column=pooled)
            continue
        numbers = as_numbers(one.column)
        if one.kind == "date":
            scales[name], dates[name] = (
                fit_scale(people.tally(numbers), "measurement"),
                one.day_first,
            )
        elif raw:
            scales[name] = raw_scale(name, numbers)
        else:
            tally = people.tally(numbers)
            is_private = people.are_few(numbers, tally)
            scale = coarse_scale(tally) if is_private else fit_scale(tally, one.kind or None)
            reason = Message(_treatment(scale, one.column.isna().sum()), *one.reason.remedy)
            scales[name] = scale
            told[name] = replace(one, kind=one.kind or _kind(tally, scale), reason=reason)
    return Encoding(scales, levels, id, raw, dates, list(decisions)), told


def _pool_rare_levels(labels: pd.Series, people: People) -> pd.Series:
    levels = labels.cat.categories
    crowded = people.gate.crowded(labels.cat.codes.to_numpy(), len(levels))
    common = [level for level in levels[crowded] if level != POOLED]
    if len(common) > MAX_LEVELS:
        raise InputError(
            f"column {labels.name!r} has {len(common):,} categories, of {MAX_LEVELS:,} allowed",
            "Group them, or leave the column out",
        )
    if not common:
        raise InputError(
            f"column {labels.name!r} has no category with {CROWD} customers or more, "
            "so it cannot be modelled as one"
        )
    if len(common) == len(levels):
        return labels
    pooled = labels.cat.set_categories([*common, POOLED])
    return pooled.mask(labels.notna() & pooled.isna(), POOLED)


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
