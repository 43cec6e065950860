"""The table's columns, as names and the crosstab speak of them."""

import re
import textwrap
from collections import Counter
from typing import NamedTuple

import pandas as pd

from gibbsmix.profiles.naming import UNIT, spaced, words
from gibbsmix.tables.surveys.survey import Survey, Words
from gibbsmix.tables.table import Table

_LONGEST_QUESTION = 48
_LEAST_POINTS = 4
"""Of a scale that has two boxes on each side of its middle."""


class Subject(NamedTuple):
    """One column."""

    name: str
    words: str
    """What a segment's name calls it."""
    kind: str
    question: str = ""
    ends: tuple[float, float] = (0, 0)
    """Of a rating's scale."""
    answers: Words | None = None
    """Of a rating in words. Which end of those is the top may be a guess."""
    yes: str | None = None
    """The label of a tick."""

    def box(self, side: int) -> list[float]:
        """The last two points on the high or the low side, or the last one of a short scale."""
        low, high = self.ends
        end = high if side > 0 else low
        return [end - side, end] if high - low + 1 >= _LEAST_POINTS else [end]

    def answer(self, point: float) -> str:
        """The nearest, in the scale's own words."""
        if not (answers := self.answers):
            return f"{point:g}"
        return f"“{min(answers, key=lambda word: abs(answers[word] - point))}”"

    def either(self, points: list[float]) -> str:
        """Such as `4 or 5`."""
        return " or ".join(
            dict.fromkeys(map(self.answer, points if self.answers else sorted(points)))
        )


def subjects(table: Table) -> dict[str, Subject]:
    """For each of the frame's columns but standard errors, which say nothing of who a row is."""
    survey, kinds, found = table.encoding.survey, table.decisions["kind"], {}
    names = [str(name) for name in table.frame if kinds[str(name)] != "error"]
    for name, spelled in _distinct(in_words(names) | _questions(survey, names)).items():
        column, kind = table.frame[name], str(kinds[name])
        ends = survey.ends.get(name) or (
            (column.min(), column.max()) if kind == "rating" else (0, 0)
        )
        found[name] = Subject(
            name,
            spelled,
            "date" if pd.api.types.is_datetime64_any_dtype(column) else kind,
            survey.questions.get(name, ""),
            (ends[0], ends[1]),
            survey.words.get(name),
            survey.ticks.get(name),
        )
    return found


def in_words(names: list[str]) -> dict[str, str]:
    """Without their units. `cat_g` beside `cat_a` has none."""
    stems = Counter(re.sub(r"_[^_]{1,3}$|\s+\(.*\)$", "", name) for name in names)
    return _distinct({x: spaced(x) if stems[UNIT.sub("", x)] > 1 else words(x) for x in names})


def _distinct(spelled: dict[str, str]) -> dict[str, str]:
    uses = Counter(spelled.values())
    return {name: own if uses[own] == 1 else name for name, own in spelled.items()}


def _questions(survey: Survey, names: list[str]) -> dict[str, str]:
    """Shortened, and without the lead-in that a battery's share, such as "How important is: "."""
    texts = {name: survey.questions[name] for name in names if survey.questions.get(name)}
    for battery in survey.batteries_among(set(names)):
        asked = {name: texts.get(name, name) for name in battery}  # A header may be the question.
        first = asked[battery[0]]
        leads = (first[: stop.end()] for stop in re.finditer(r"[:?.…\-–]\s", first))
        if shared := [x for x in leads if all(text.startswith(x) for text in asked.values())]:
            texts |= {name: text.removeprefix(shared[-1]) for name, text in asked.items()}
    short = (textwrap.shorten(x, _LONGEST_QUESTION, placeholder="…") for x in texts.values())
    return {name: f"“{text.rstrip('.')}”" for name, text in zip(texts, short, strict=True)}
