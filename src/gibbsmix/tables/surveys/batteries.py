"""Batteries: ratings that share one scale, and runs of yes/no columns."""

from collections import Counter, defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gibbsmix.tables.decide.decision import Decision
from gibbsmix.tables.decide.kinds import is_rating
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.read.labels import BLANK
from gibbsmix.tables.surveys.survey import SEVERAL

_MOST_CODES, _MOST_CODED, _LARGEST_CODE = 4, 0.35, 999
"""Values off a scale are codes if there are so few, in so small a share of the rows, and short."""


class Battery(NamedTuple):
    """Ratings that are written as numbers."""

    names: list[str]
    low: int
    high: int
    codes: tuple[float, ...]
    """The values outside the scale."""


def numeric_batteries(tallies: dict[str, Tally]) -> list[Battery]:
    """Columns whose scales end at the same point, if most look like ratings by themselves."""
    scales = {name: scale for name, tally in tallies.items() if (scale := _on_scale(tally))}
    by_top, order = defaultdict(list), list(tallies)
    for name, scale in scales.items():
        by_top[int(scale.values[-1])].append(name)
    batteries, taken = [], set[str]()
    for high, names in sorted(by_top.items(), key=lambda item: -len(item[1])):
        ratings = [name for name in names if name not in taken and is_rating(name, scales[name])]
        if len(ratings) < SEVERAL or 2 * len(ratings) < len(names):
            continue
        # Many questions never get the lowest answer, but one count that starts at 0 has no say.
        lows = Counter(int(scales[name].values[0]) for name in ratings)
        low = min(low for low, count in lows.items() if 4 * count >= max(lows.values()))
        # A question in the midst of the others belongs to them, though few or none gave the top.
        places = [order.index(name) for name in ratings]
        midst = [name for name in order[min(places) : max(places) + 1] if name in scales]
        members = [
            name
            for name in order
            if (name in names or name in midst) and name not in taken
            if low <= scales[name].values[0] and scales[name].values[-1] <= high
        ]
        values = np.unique(np.concatenate([tallies[name].values for name in members]))
        codes = values[(values < low) | (values > high)]
        batteries.append(Battery(members, low, high, tuple(codes.tolist())))
        taken |= {*members}
    return batteries


def _on_scale(tally: Tally) -> Tally | None:
    """The whole numbers from 0 up to the first gap above their median, if the rest may be codes."""
    values = tally.values
    if not 3 <= len(values) <= 11 + _MOST_CODES or not tally.is_whole:
        return None
    is_last = (np.diff(values, append=np.inf) > 1) & (values >= tally.ordered[tally.rows // 2])
    high = 10 if 10 in values else values[np.argmax(is_last)]
    inside = (values >= 0) & (values <= high)
    is_apart = values[inside].min(initial=1) >= 1 or -1 not in values
    are_codes = (~inside).sum() <= _MOST_CODES and np.abs(values).max() <= _LARGEST_CODE
    if not (is_apart and are_codes and tally.counts[~inside].sum() < _MOST_CODED * tally.rows):
        return None
    return Tally.of(np.repeat(values[inside], tally.counts[inside])) if inside.sum() >= 3 else None


def flag_batteries(decisions: dict[str, Decision]) -> list[dict[str, str]]:
    """Neighbouring flags that are written alike, each with its label for yes."""

    def spelling(name: str) -> frozenset[str]:
        one = decisions[name]
        if one.kind != "flag" or one.family or len(one.levels) != 2:
            return frozenset()
        return frozenset([BLANK] if BLANK in one.levels else map(str.casefold, one.levels))

    runs = (list(run) for labels, run in groupby(decisions, spelling) if labels)
    return [
        {name: decisions[name].yes or ({*decisions[name].levels} - {BLANK}).pop() for name in run}
        for run in runs
        if len(run) >= SEVERAL
    ]
