"""How high a respondent answers a whole battery, and the segments that differ mainly in that.

Those who tick every box are not named for the two boxes in which they happen to lead most.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.profiles.members import Members
from gibbsmix.profiles.naming import Traits
from gibbsmix.profiles.subjects import Subject
from gibbsmix.tables.read.values import as_floats
from gibbsmix.tables.table import Table

_MAINLY = 2 / 3
"""Of a segment's squared distance from the rest, what its level must make up to name it."""
_LEAST_SHIFT = 0.06
"""As a share of the scale: a quarter of a point, from 1 to 5."""
_LEAST_QUESTIONS = 4
"""Fewer are best named one by one."""
_NEARLY_ALL = 0.9
_FORCE = 3.0
"""Where it speaks, the level leads the name."""


class Battery(NamedTuple):
    """Modelled columns that share a scale."""

    items: list[Subject]
    answers: Floats
    """(row, item): points, or one for a tick."""

    @property
    def title(self) -> str:
        """Such as `Q1 to Q12`."""
        return f"{self.items[0].name} to {self.items[-1].name}"

    @property
    def is_ticked(self) -> bool:
        """Whether the answers are yes and no."""
        return self.items[0].yes is not None

    @property
    def levels(self) -> Floats:
        """Each row's mean answer."""
        return self.mean(self.answers)

    def mean(self, values: Floats) -> Floats:
        """Of (row, item) values, over the items that each row answered."""
        return np.asarray(pd.DataFrame(values).mask(np.isnan(self.answers)).mean(axis=1))


def batteries(table: Table, subjects: dict[str, Subject]) -> list[Battery]:
    """The table's."""

    def points(item: Subject) -> Floats:
        column = table.frame[item.name]
        return as_floats(column if item.yes is None else (column == item.yes).mask(column.isna()))

    each = ([subjects[name] for name in names] for names in table.encoding.batteries)
    return [Battery(items, np.column_stack([*map(points, items)])) for items in each]


def level_traits(battery: Battery, members: Members, is_whole_table: bool) -> Traits:
    """Its labels are empty for the segments that differ in the pattern of their answers."""
    low, high = (0, 1) if battery.is_ticked else battery.items[0].ends
    levels, shifts = battery.levels, np.array([_shifts(x, members) for x in battery.answers.T])
    shift, distance = (
        shifts.mean(axis=0) / (high - low),
        (shifts**2).mean(axis=0) / (high - low) ** 2,
    )
    sides = np.sign(shift) * (np.abs(shift) >= _LEAST_SHIFT) * (shift**2 >= _MAINLY * distance)
    sides *= len(battery.items) >= _LEAST_QUESTIONS
    is_between = (distance < (2 * _LEAST_SHIFT) ** 2) & (sides.min() < 0 < sides.max())
    which = "" if is_whole_table else f" from {battery.title}"
    labels, evidence = [""] * members.count, [""] * members.count
    for segment in np.flatnonzero((sides != 0) | is_between).tolist():
        label, evidence[segment] = _in_words(battery, members, segment, int(sides[segment]))
        labels[segment] = label + which
    percentiles = members.percentiles(levels)
    effects = np.abs(percentiles - 0.5).clip(0.2)  # Even the middle's level is worth saying.
    gaps, force = np.abs(percentiles - percentiles[:, None]), np.full(members.count, _FORCE)
    return Traits(f"level{which}", labels, evidence, effects, gaps, percentiles, force)


def _shifts(values: Floats, members: Members) -> Floats:
    """Each segment's mean, less that of the rest."""
    sums, sizes = members.sums(np.nan_to_num(values)), members.sums(~np.isnan(values) * 1.0)
    with np.errstate(invalid="ignore", divide="ignore"):
        shifts = sums / sizes - (sums.sum() - sums) / (sizes.sum() - sizes)
    return np.asarray(np.nan_to_num(shifts))


def _in_words(battery: Battery, members: Members, segment: int, side: int) -> tuple[str, str]:
    """A label and its evidence. "Most" takes over half of the segment's answers."""
    scale, answers = battery.items[0], battery.answers

    def shares(points: list[float]) -> Floats:
        return members.rates(battery.mean(np.isin(answers, points).astype(float)))[[segment, -1]]

    if battery.is_ticked:
        points, said = ([1.0], "yes") if side >= 0 else ([0.0], "no")
        verb, comparative = f"{said} to", f"yes to {'more' if side > 0 else 'fewer'}"
    else:
        box = scale.box(side or 1)
        said = scale.either(points := box[-1:] if shares(box[-1:])[0] > 0.5 else box)
        lean = (
            f"towards {scale.answer(box[-1])}" if scale.answers else ("lower", "higher")[side > 0]
        )
        verb, comparative = _verb(said) or f"answers {said} to", f"answers {lean} throughout"
    own, overall = shares(points)
    label = f"{verb} {'nearly all' if own >= _NEARLY_ALL else 'most'}" if own > 0.5 else comparative
    figures = f"{said} is {own:.0%} of answers in {battery.title}, against {overall:.0%} overall"
    middle = "yes to some" if battery.is_ticked else "answers at a mid level"
    return label if side else middle, figures * bool(np.isfinite(own))


def _verb(said: str) -> str:
    """`agrees with` for `“Agree” or “Strongly agree”`, and empty on another kind of scale."""
    answers = said.casefold().split("” or “")
    for verb in ("agree", "disagree"):
        if all(
            re.search(rf"\b{verb}\b", x) and not re.search(r"\b(not|nor)\b|n.t\b", x)
            for x in answers
        ):
            return "strongly " * all("strongly" in x for x in answers) + f"{verb}s with"
    return ""
