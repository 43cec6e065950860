"""Names that can go on a slide: a few traits that tell a segment from every other."""

import re
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats

_MOST_TRAITS = 3
_TELLING = 0.1
"""A difference in mean percentile, or half a difference in shares, that is worth a word."""
_SAID_BEFORE = 1.3
"""What two segments share is said of both in the same words, or they would seem to differ."""
UNIT = re.compile(r"_(mm|cm|km|g|kg|usd|eur|gbp)$|\s+\(.*\)$")
_ORDINALS = "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905


class Traits(NamedTuple):
    """What one column says of each segment."""

    column: str
    """In words."""
    labels: list[str]
    """Empty where it says nothing."""
    evidence: list[str]
    effects: Floats
    """How far each segment is from the whole table, from 0 to 0.5."""
    gaps: Floats
    """(segment, segment), on the same scale."""
    ranking: Floats
    """What orders the segments in this column."""
    force: Floats
    """What each label is worth: more for a plain fact, and less for a small difference."""
    priority: float = 1.0
    facts: Floats | None = None
    """The table's share of the level that each label states. Two columns with one such share and
    one effect pick out the same rows, as "no phone" and "lines: no phone" do."""

    def unless(self, other: "Traits") -> "Traits":
        """With no label for the segments of which the other speaks."""
        each = zip(self.labels, other.labels, strict=True)
        return self._replace(labels=["" if theirs else own for own, theirs in each])


def choose(traits: list[Traits], likeness: Floats) -> list[list[Traits]]:
    """For each segment, the columns that name it. `likeness` is the R² of two columns.

    Each next column is the one that tells the segment from most of those it could still be taken
    for. A second is added even where none is left, if it says something new.
    """
    count, chosen = len(traits[0].labels), []
    worths = np.array([one.priority * one.force for one in traits])
    labels = np.array([one.labels for one in traits])
    gaps = np.array([one.gaps for one in traits])
    facts = np.array([np.full(count, np.nan) if x.facts is None else x.facts for x in traits])
    for segment in range(count):
        effects = np.array([one.effects[segment] for one in traits])
        tells = gaps[:, segment] * (labels != labels[:, [segment]]) * (gaps[:, segment] > _TELLING)
        rivals, picked = np.arange(count) != segment, list[int]()
        free = labels[:, segment] != ""
        while len(picked) < (_MOST_TRAITS if rivals.any() else 2):
            news = effects * (1 - likeness[picked].max(axis=0, initial=0.0))
            against = tells[:, rivals].mean(axis=1) if rivals.any() else np.zeros(len(traits))
            # "Mid" is worth saying only where it tells a segment from another, or is all there is.
            is_useful = (against > 0) | (news > (_TELLING, _TELLING / 4, np.inf)[len(picked)])
            worth = free * worths[:, segment] * is_useful * (against + news)
            if not worth.any():
                break
            picked.append(best := int(worth.argmax()))
            free &= labels[:, segment] != labels[best, segment]
            free &= ~(
                np.isclose(facts[:, segment], facts[best, segment])
                & np.isclose(effects, effects[best])
            )
            rivals &= tells[best] == 0
        for column in picked:
            worths[column, labels[column] == labels[column, segment]] *= _SAID_BEFORE
        chosen.append([traits[column] for column in picked])
    return chosen


def names(chosen: list[list[Traits]], traits: list[Traits]) -> list[str]:
    """Segments with the same traits also get their rank in the column that parts them best."""
    if len(chosen) == 1:
        return ["everyone"]
    if len(traits) == 1 and len(set(traits[0].labels)) < len(chosen):
        ranks = np.argsort(np.argsort(-traits[0].ranking))
        return [f"{ranked(rank, len(ranks))} {traits[0].column}" for rank in ranks]
    labels = [[one.labels[s] for one in own] or ["typical"] for s, own in enumerate(chosen)]
    result = [", ".join(own) for own in labels]
    for key in {frozenset(own) for own in labels}:
        alike = [segment for segment, own in enumerate(labels) if frozenset(own) == key]
        if len(alike) > 1:
            best = max(traits, key=lambda one: _parting(one, alike))
            for rank, place in enumerate(np.argsort(-best.ranking[alike], kind="stable")):
                result[alike[place]] += f" ({ranked(rank, len(alike))} {best.column})"
    return result


def _parting(one: Traits, segments: list[int]) -> float:
    return float(np.diff(np.sort(one.ranking[segments])).min() * one.force[segments].mean())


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


def words(name: str) -> str:
    """`AnnualIncome (k$)` as `annual income`, and `body_mass_g` as `body mass`."""
    return spaced(UNIT.sub("", name)) or name


def spaced(name: str) -> str:
    """A code such as `Q12` keeps its capital."""
    parts = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).split()
    return " ".join(x if re.fullmatch(r"[A-Z]+\d+", x) else x.lower() for x in parts)
