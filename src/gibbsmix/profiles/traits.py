"""What one column says of each segment: a few words, and the figures that bear them out.

Ranks say on which side a segment lies. The column's own units say how strong a word that earns:
a tenure of 302 days may rank well below one of 322, and is not "new".
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.profiles import phrases
from gibbsmix.profiles.members import Members
from gibbsmix.profiles.naming import Traits
from gibbsmix.profiles.phrases import Size, spell
from gibbsmix.profiles.subjects import Subject
from gibbsmix.tables.read.values import as_floats, from_days

_LEVELS = (0.15, 0.4, 0.6, 0.85)
"""The mean percentiles at which very low, low, mid, high and very high meet."""
_TIMES, _OF_SCALE, _OF_SPREAD = (1.1, 1.25, 2.0), (0.06, 0.12, 0.25), (0.15, 0.3, 0.75)
"""Where a difference becomes modest, clear and large: as a ratio; as a share of a rating's scale;
and, where zero means nothing, as a share of the table's interquartile range."""
_FORCES, _MID = (0.25, 0.7, 1.0, 1.0), 0.7
"""What a word for a difference of each size is worth in a name, and what "mid" is."""
_SETS_THE_MEDIAN = 0.4
"""A segment with such a share of the table is compared with the rest, and not with the whole."""
_NARROW = 0.75
"""A segment is "mid" only if its middle half is this much narrower than the table's."""
_MOST_LEVELS, _TELLING_SHARE = 20, 0.15
"""Of a category's commonest levels, one names a segment where it is this much commoner."""


class _Contrast(NamedTuple):
    """A segment's typical value, and that of those it is compared with."""

    statistic: str
    own: float
    other: float
    others: str = "overall"


class _Ruler(NamedTuple):
    """Measures a difference in a column's own units."""

    subject: Subject
    least: float
    most: float
    spread: float
    """The table's interquartile range."""

    def size(self, one: float, other: float) -> Size:
        if np.isnan(difference := abs(one - other)):
            return Size.MODEST
        kind, (low, high) = self.subject.kind, sorted((one, other))
        if kind == "rating":
            steps = np.multiply(_OF_SCALE, self.most - self.least)
        elif kind == "date" or self.least < 0 or re.search(r"\byear\b", self.subject.words):
            steps = np.multiply(_OF_SPREAD, self.spread)
        elif other == 0 < high:  # Anything is many times nothing.
            return Size.CLEAR
        else:
            steps = np.subtract(_TIMES, 1) * low
        return Size(int(np.count_nonzero(difference >= steps)) if difference else 0)

    def word_size(self, contrast: _Contrast) -> Size:
        """Five of seven is lower than six, and is not low."""
        own, size = contrast.own, self.size(contrast.own, contrast.other)
        is_across = (own - contrast.other) * (own - (self.least + self.most) / 2) <= 0
        return min(size, Size.MODEST) if self.subject.kind == "rating" and is_across else size


def quantity_traits(
    subject: Subject, column: pd.Series, members: Members, quartiles: Floats
) -> Traits:
    """For numbers or dates, with their `Members.quartiles`."""
    values, (usual, lower, upper) = as_floats(column), quartiles[-1]
    ends: tuple[float, float] = (
        np.nanmin(values, initial=np.inf),
        np.nanmax(values, initial=-np.inf),
    )
    ends = subject.ends if subject.kind == "rating" else ends
    ruler, percentiles = _Ruler(subject, *ends, upper - lower), members.percentiles(values)
    levels = _levels(percentiles, has_pile=usual == lower)
    contrasts = _contrasts(subject, values, members, quartiles[:, 0], levels)
    labels, evidence, force = [], [], np.ones(members.count)
    for segment, (contrast, level) in enumerate(zip(contrasts, levels.tolist(), strict=True)):
        (median, low, high), size = quartiles[segment], ruler.word_size(contrast)
        label = phrases.level_label(subject, contrast.own, level, size)
        text = _in_figures(subject, contrast, percentiles[segment])
        if subject.answers:
            label = phrases.answer_label(subject, median, usual, level)
            text = _in_answers(subject, values, members, segment, level or 1)
        if level:
            holds, force[segment] = not (contrast.own - contrast.other) * level <= 0, _FORCES[size]
        else:
            holds, force[segment] = high - low <= _NARROW * ruler.spread and median > ends[0], _MID
        if low == high and (fact := phrases.fact_label(subject, median)):
            same, sizes = (members.sums(x * 1.0) for x in (values == median, ~np.isnan(values)))
            share, overall = same[segment] / sizes[segment], same.sum() / sizes.sum()
            label, holds = phrases.hedged(fact, share), share - overall > _TELLING_SHARE
            text = _in_shares(subject, spell(median), share, overall)
            force[segment] = _of_fact(share, overall)
        is_ranked = percentiles[segment] != 0.5 or lower <= median <= upper  # Else too few were.
        labels.append(label if holds and is_ranked else "")
        evidence.append(text)
    apart = [[_FORCES[ruler.size(a.own, b.own)] for b in contrasts] for a in contrasts]
    gaps = np.abs(percentiles - percentiles[:, None]) * apart
    effects = np.abs(percentiles - 0.5) * (np.searchsorted(_LEVELS, percentiles) != 2)
    return Traits(subject.words, labels, evidence, effects, gaps, percentiles, force)


def _levels(percentiles: Floats, has_pile: bool) -> Ints:
    """From −2 to 2. Over a pile at a floor, the next value up ranks high without being high."""
    sides = np.sign(percentiles - percentiles[:, None]).sum(axis=1)
    is_between = has_pile & (sides == 0) & (np.abs(percentiles - 0.5) < 0.25)
    return np.where(is_between, 0, np.searchsorted(_LEVELS, percentiles) - 2)


def _contrasts(
    subject: Subject, values: Floats, members: Members, medians: Floats, levels: Ints
) -> list[_Contrast]:
    """Medians. Means stand in for a rating's, and for those that are withheld or hide a side."""
    found = [_Contrast("median", own, medians[-1]) for own in medians[:-1]]
    sizes = members.sums(~np.isnan(values) * 1.0)
    for segment in np.flatnonzero((sizes >= _SETS_THE_MEDIAN * sizes.sum()) & (levels != 0)):
        rest = members.labels != segment
        if not np.isnan(other := members.gate[rest].quantiles(values[rest], [0.5])[0]):
            found[segment] = _Contrast("median", medians[segment], other, "for the rest")
    hides = ~np.array([abs(one.own - one.other) > 0 for one in found]) & (levels != 0)
    if (by_mean := np.flatnonzero(hides | (subject.kind == "rating"))).size:
        means = members.means(values)
        for segment in by_mean:
            found[segment] = _Contrast("mean", means[segment], means[-1])
    return found


def _in_figures(subject: Subject, contrast: _Contrast, percentile: float) -> str:
    pair = np.array([contrast.own, contrast.other])
    own, other = map(spell, from_days(pair) if subject.kind == "date" else pair)
    if np.isnan(pair).any():
        return f"{subject.name} at percentile {100 * percentile:.0f} on average"
    return f"{contrast.statistic} {subject.name} {own} against {other} {contrast.others}"


def _in_answers(subject: Subject, values: Floats, members: Members, segment: int, side: int) -> str:
    box = subject.box(int(np.sign(side)))
    shares = members.rates(np.where(np.isnan(values), np.nan, np.isin(values, box)))[[segment, -1]]
    return _in_shares(subject, subject.either(box), *shares) * bool(np.isfinite(shares).all())


def _in_shares(subject: Subject, value: object, share: float, overall: float) -> str:
    return f"{subject.name} is {value} for {share:.0%} against {overall:.0%} overall"


def _of_fact(share: float, overall: float) -> float:
    """A plain fact is worth more than an adjective, as far as it is rare in the table."""
    return 1 + (share >= phrases.PLAIN_FACT) * (share - overall) / 2


def category_traits(subject: Subject, column: pd.Series, members: Members) -> Traits:
    """Each segment's level is the one of which it has most beyond the table's share."""
    (counts, shown), count = members.level_counts(column, _MOST_LEVELS), members.count
    if not shown:
        blank, nothing = [""] * count, np.zeros(count)
        return Traits(subject.words, blank, blank, nothing, np.diag(nothing), nothing, nothing)
    answered = members.naming_gate.crowded(members.answering(column), count)
    overall = counts.sum(axis=0)[shown] / max(counts.sum(), 1e-300)
    shares = counts[:, shown] / counts.sum(axis=1, keepdims=True).clip(1e-300)
    shares = np.where(answered[:, None], shares, overall)
    labels, evidence, force, levels = [], [], [], column.cat.categories
    for own in shares:
        best = int((own - overall).argmax())
        value, share = levels[shown[best]], own[best]
        label = phrases.hedged(phrases.category_label(subject, value, levels), share)
        labels.append(label if share - overall[best] > _TELLING_SHARE else "")
        evidence.append(_in_shares(subject, value, share, overall[best]))
        force.append(_of_fact(share, overall[best]))
    effects, gaps = (shares - overall).max(axis=1) / 2, np.abs(shares - shares[:, None]).sum(2) / 4
    found = Traits(subject.words, labels, evidence, effects, gaps, shares[:, 0], np.array(force))
    return found._replace(facts=overall[(shares - overall).argmax(axis=1)])
