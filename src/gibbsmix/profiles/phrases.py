"""The words for one trait of a segment. A stronger word takes a larger difference."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

import pandas as pd

from gibbsmix.profiles.subjects import Subject

PLAIN_FACT = 0.95
"""The share of a segment that must have a value for its name to state it."""
_COUNT = re.compile(r"^(num|n|number of|number|count of) ")
_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}
_MANY = 4
"""Two children are more than one, and are not many."""


class Size(IntEnum):
    """Of a difference, in the column's own units."""

    SLIGHT = 0
    MODEST = 1
    CLEAR = 2
    LARGE = 3


class _Words(NamedTuple):
    """For the low side and the high side."""

    comparative: tuple[str, str]
    plain: tuple[str, str]
    extreme: tuple[str, str]
    middle: str
    needs: Size = Size.LARGE
    """For the plain word. "New" claims more than "low" does."""


_AGE = "younger", "older"
# fmt: off
_VOCABULARY = {
    r"recency( days)?|days since last (order|purchase)": _Words(
        ("more recent", "less recent"), ("recent", "lapsed"), ("very recent", "long lapsed"),
        "mid recency"),
    r"frequency": _Words(
        ("less frequent", "more frequent"), ("infrequent", "frequent"),
        ("very infrequent", "very frequent"), "mid frequency"),
    r"tenure( days| months)?": _Words(
        ("shorter tenure", "longer tenure"), ("new", "long-standing"),
        ("very new", "long-standing"), "mid tenure"),
    r"age": _Words(_AGE, _AGE, ("much younger", "much older"), "mid age"),
    r"year (of )?birth|birth year": _Words(_AGE[::-1], _AGE[::-1], _AGE[::-1], "mid age"),
}
"""Columns whose low and high values have words of their own."""
# fmt: on


def _words(subject: Subject, value: float) -> _Words:
    for name, own in _VOCABULARY.items():
        if re.fullmatch(name, subject.words):
            return own
    counted = _COUNT.sub("", subject.words)

    def before(what: str, low: str, high: str) -> tuple[str, str]:
        return f"{low} {what}", f"{high} {what}"

    if subject.kind == "count" and counted.endswith("s"):
        comparative = before(counted, "fewer", "more")
        plain, extreme = before(counted, "few", "many"), before(counted, "very few", "very many")
        if value < _MANY:
            plain, extreme = (plain[0], comparative[1]), (extreme[0], comparative[1])
        return _Words(comparative, plain, extreme, f"some {counted}" * bool(value > 0))
    what, (low, high) = counted, ("low", "high")
    comparative = before(what, "lower", "higher")
    if subject.kind == "date":
        comparative, (low, high) = before(what, "earlier", "later"), ("early", "late")
    extreme = before(what, f"very {low}", f"very {high}")
    return _Words(comparative, before(what, low, high), extreme, f"mid {what}", Size.CLEAR)


def level_label(subject: Subject, value: float, level: int, size: Size) -> str:
    """Such as "very high spend", "fewer calls" or "recent". `level` is from −2 to 2, by rank."""
    own, side = _words(subject, value), int(level > 0)
    if level == 0:
        return own.middle
    if size < own.needs:
        return "slightly " * (size == Size.SLIGHT) + own.comparative[side]
    return (own.extreme if abs(level) == 2 and size == Size.LARGE else own.plain)[side]


def fact_label(subject: Subject, value: float) -> str:
    """Such as "no cash advance" or "one order", and empty where the value has no such words."""
    spelled = _COUNT.sub("", subject.words)
    if subject.kind in ("date", "rating") or re.search("recency|since", spelled):
        return ""
    if value == 1 and subject.kind == "count" and re.fullmatch(r".*[^s]s", spelled):
        return f"one {re.sub('ies$', 'ys', spelled)[:-1]}"
    if value == 0:
        return f"{'zero' if re.search('frequency|rate|score', spelled) else 'no'} {spelled}"
    return ""


def answer_label(subject: Subject, median: float, usual: float, level: int) -> str:
    """For a rating in words: the median answer, or where the table has the same, its lean."""
    own = subject.answer(median)
    if level and not (own != subject.answer(usual) and (median - usual) * level > 0):
        own = f"towards {subject.answer(subject.ends[level > 0])}"
    return f"{subject.words}: {own.replace('“', '').replace('”', '')}"


def yes_among(subject: Subject, levels: Iterable[object]) -> int:
    """The position of yes among a flag's levels, or −1 if they are not those of a flag."""
    if subject.yes in (levels := list(levels)):
        return levels.index(subject.yes)
    plain = [str(level).casefold() for level in levels]
    yes = (place for place, level in enumerate(plain) if level in _YES)
    return next(yes, -1) if {*plain} <= _YES | _NO else -1


def category_label(subject: Subject, level: object, levels: Iterable[object]) -> str:
    """Such as "contract monthly" or "no partner"."""
    spelled, value = subject.words, str(level)
    if yes_among(subject, levels) >= 0 or value.casefold() in ("yes", "no"):
        return spelled if value == subject.yes or value.casefold() in _YES else f"no {spelled}"
    plain = value.replace("_", " ").lower()
    return plain if plain.startswith(f"{spelled} ") else f"{spelled} {value}"


def hedged(label: str, share: float) -> str:
    """A fact, with "mostly" or "often" unless it holds for nearly all."""
    return label if share >= PLAIN_FACT else f"{'mostly' if share > 0.5 else 'often'} {label}"


def spell(value: Any) -> str:
    """A figure as a person would write it."""
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if pd.isna(value):
        return "nan"
    if 100 <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.3g}"
