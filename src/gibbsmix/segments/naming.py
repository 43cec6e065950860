"""Names that can go on a slide: a few traits that tell a segment from every other."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats

PLAIN_FACT = 0.95
"""The share of a segment that must have a value for its name to state it."""
_MOST_TRAITS = 3
_TELLING = 0.1
"""A difference in mean percentile, or half a difference in shares, that is worth a word."""
_LEVELS = (0.15, 0.4, 0.6, 0.85)
"""The mean percentiles at which very low, low, mid, high and very high meet."""
_VOCABULARY = {
    r"recency( days)?|days since last (order|purchase)": ("recent", "fairly recent", "lapsed"),
    r"frequency": ("infrequent", "fairly frequent", "frequent"),
    r"tenure( days| months)?": ("new", "mid tenure", "long-standing"),
    r"age": ("younger", "mid age", "older"),
    r"year (of )?birth|birth year": ("older", "mid age", "younger"),
}
"""Columns whose low, middle and high values have words of their own."""
_EXTREMES = {"lapsed": "long lapsed", "younger": "youngest", "older": "oldest"}
_COUNT = re.compile(r"^(num|n|number of|number|count of) ")
_UNIT = re.compile(r"_(mm|cm|km|g|kg|usd|eur|gbp)$|\s+\(.*\)$")
_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905


class Traits(NamedTuple):
    """What one column says of each segment."""

    column: str
    labels: list[str]
    """Empty where it says nothing."""
    evidence: list[str]
    effects: Floats
    """How far each segment is from the whole table, from 0 to 0.5."""
    gaps: Floats
    """(segment, segment), on the same scale."""
    ranking: Floats
    """What orders the segments in this column."""
    priority: float = 1.0


def choose(traits: list[Traits], likeness: Floats) -> list[list[Traits]]:
    """For each segment, the columns that name it. `likeness` is the R² of two columns.

    Each next column is the one that tells the segment from most of those it could still be taken
    for. A second is added even where none is left, if it says something new.
    """
    count, chosen = len(traits[0].labels), []
    priorities = np.array([one.priority for one in traits])
    labels = np.array([one.labels for one in traits])
    gaps = np.array([one.gaps for one in traits])
    for segment in range(count):
        effects = np.array([one.effects[segment] for one in traits])
        tells = gaps[:, segment] * (labels != labels[:, [segment]]) * (gaps[:, segment] > _TELLING)
        rivals, picked = np.arange(count) != segment, list[int]()
        free = labels[:, segment] != ""
        while len(picked) < (_MOST_TRAITS if rivals.any() else 2):
            news = effects * (1 - likeness[picked].max(axis=0, initial=0.0))
            against = tells[:, rivals].mean(axis=1) if rivals.any() else np.zeros(len(traits))
            # "Mid" is worth saying only where it tells a segment from another, or is all there is.
            is_useful = (
                (against > 0) | (news > _TELLING) | (len(picked) == 1) & (news > _TELLING / 4)
            )
            worth = free * priorities * is_useful * (against + news)
            if not worth.any():
                break
            picked.append(best := int(worth.argmax()))
            free &= labels[:, segment] != labels[best, segment]
            rivals &= tells[best] == 0
        chosen.append([traits[column] for column in picked])
    return chosen


def names(chosen: list[list[Traits]], traits: list[Traits]) -> list[str]:
    """Segments with the same traits also get their rank in the column that parts them best."""
    if len(chosen) == 1:
        return ["everyone"]
    if len(traits) == 1 and len(set(traits[0].labels)) < len(chosen):
        ranks = np.argsort(np.argsort(-traits[0].ranking))
        return [f"{ranked(rank, len(ranks))} {words(traits[0].column)}" for rank in ranks]
    labels = [[one.labels[s] for one in own] or ["typical"] for s, own in enumerate(chosen)]
    result = [", ".join(own) for own in labels]
    for key in {frozenset(own) for own in labels}:
        alike = [segment for segment, own in enumerate(labels) if frozenset(own) == key]
        if len(alike) > 1:
            best = max(traits, key=lambda one: np.diff(np.sort(one.ranking[alike])).min())
            for rank, place in enumerate(np.argsort(-best.ranking[alike], kind="stable")):
                result[alike[place]] += f" ({ranked(rank, len(alike))} {words(best.column)})"
    return result


def ranked(rank: int, count: int) -> str:
    """Such as "highest" or "second highest", for a rank from zero."""
    if 1 < count <= 3:
        return ("higher", "middle", "lower")[rank * 2 // (count - 1)]
    end, steps = ("high", rank) if 2 * rank < count else ("low", count - 1 - rank)
    if not steps:
        return f"{end}est"
    if count <= 5:
        return end if steps == 1 else "middle"
    return f"{_ORDINALS[steps - 1] if steps <= len(_ORDINALS) else f'no. {steps + 1}'} {end}est"


def level_label(column: str, percentile: float, kind: str) -> str:
    """Such as "very high spend", "few calls" or "recent"."""
    spelled, level = words(column), int(np.searchsorted(_LEVELS, percentile))
    own = next((own for name, own in _VOCABULARY.items() if re.fullmatch(name, spelled)), None)
    counted = _COUNT.sub("", spelled)
    if kind == "count" and counted.endswith("s"):
        own = own or (f"few {counted}", f"some {counted}", f"many {counted}")
    low, high = ("early", "late") if kind == "date" else ("low", "high")
    label = (own or [f"{word} {spelled}" for word in (low, "mid", high)])[(0, 0, 1, 2, 2)[level]]
    return _EXTREMES.get(label, f"very {label}") if level in (0, 4) else label


def fact_label(column: str, value: float) -> str:
    """Such as "no cash advance" or "one order", and empty where the value has no such words."""
    spelled = _COUNT.sub("", words(column))
    if re.search("recency|since", spelled):
        return ""
    if value == 1 and re.fullmatch(r".*[^s]s", spelled):
        return f"one {re.sub('ies$', 'ys', spelled)[:-1]}"
    return f"no {spelled}" if value == 0 else ""


def category_label(column: str, level: object, share: float, levels: Iterable[object]) -> str:
    """Such as "contract monthly", "mostly no partner" or "often region north"."""
    spelled, value = words(column), str(level)
    label = words(value) if words(value).startswith(f"{spelled} ") else f"{spelled} {value}"
    is_flag = {str(each).casefold() for each in levels} <= _YES | _NO
    if is_flag or value.casefold() in ("yes", "no", "0"):
        label = spelled if value.casefold() in _YES else f"no {spelled}"
    return label if share >= PLAIN_FACT else f"{'mostly' if share > 0.5 else 'often'} {label}"


def words(name: str) -> str:
    """`AnnualIncome (k$)` as `annual income`, and `body_mass_g` as `body mass`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", _UNIT.sub("", name))
    return " ".join(spaced.lower().split()) or name
