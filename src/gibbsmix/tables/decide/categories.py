"""Which categories shape the segments: those that others bear out, with each fact counted once.

Within a cluster the model takes categories as independent. So a fact that six columns repeat would
weigh six times, and a label that no other column knows of would be free to become the clusters.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.messages import Message
from gibbsmix.tables.decide.association import associate, binned
from gibbsmix.tables.decide.decision import Decision, derived, modelled, unless
from gibbsmix.tables.decide.monotone import SLIPS, are_bands
from gibbsmix.tables.decide.tally import spread_rows

UNRELATED = "unrelated to every other modelled column; describes segments"
"""The reason of a category that stands alone."""
_SAMPLE_ROWS, _SAMPLE_CELLS = 4_000, 2_000_000
_CHANCE = 0.01
"""The chance that a category which is independent of every column is modelled even so."""
_LEAST_EXCESS = 0.05
"""The χ² per row beyond chance, summed over the other columns, that is worth modelling."""
_REPEATS = 0.9
"""The χ² per row from which two categories may share a level. Sharing one gives at least 1."""
_BAND_SOURCES = 3
"""How many numeric columns, the most associated first, a category may be the bands of."""


def review_categories(decisions: dict[str, Decision], asked: set[str]) -> dict[str, Decision]:
    """The decisions, with categories that repeat others or stand alone made to describe."""
    labels, numbers = modelled(decisions, "O"), modelled(decisions, "f")
    if not labels.keys() - asked:
        return decisions
    rows = spread_rows(
        len(next(iter(labels.values()))), min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(decisions))
    )
    # Of two that say the same the first is kept, so those that the user named go first.
    names = sorted(labels, key=lambda name: name not in asked)
    codes = {name: _codes(labels[name].iloc[rows], decisions[name].levels) for name in names}
    values = {name: column.to_numpy()[rows] for name, column in numbers.items()}
    bins = [binned(column) for column in values.values()]
    strength = associate(list(codes.values()), bins).strength
    decisions = dict(decisions)
    for name, row in zip(names, strength[:, len(names) :], strict=True):
        if name not in asked and (source := _banded(codes[name], values, row)):
            decisions[name] = derived(decisions[name], [source])
            del codes[name]
    for first, second in np.argwhere(np.triu(strength[:, : len(names)] > _REPEATS)):
        pair = names[first], names[second]
        if pair[1] not in asked and all(name in codes for name in pair):
            _count_once(*pair, codes, decisions, asked)
    _join_flags(codes, decisions, asked)
    alone = _unrelated(codes, bins) - asked
    if numbers or alone != codes.keys():
        for name in alone:
            reason = unless(UNRELATED, "To shape them too", name, "category")
            reason = Message(UNRELATED, *(decisions[name].reason.remedy or reason.remedy))
            decisions[name] = replace(decisions[name], role="describe", reason=reason)
    return decisions


def _unrelated(codes: dict[str, Ints], bins: list[Ints]) -> set[str]:
    if not codes:
        return set()
    _, excess, chance = associate(list(codes.values()), bins)
    is_related = chance.min(axis=1) * max(chance.shape[1] - 1, 1) < _CHANCE
    is_related &= np.where(chance < 0.05, excess, 0).sum(axis=1) > _LEAST_EXCESS
    return {name for name, related in zip(codes, is_related, strict=True) if not related}


def _codes(labels: pd.Series, levels: tuple[str, ...]) -> Ints:
    places = np.append(pd.Index(levels).get_indexer(labels.cat.categories), -1)
    return np.asarray(places[labels.cat.codes.to_numpy()])


def _banded(codes: Ints, numbers: dict[str, Floats], strength: Floats) -> str | None:
    names = list(numbers)
    likeliest = (names[place] for place in np.argsort(-strength)[:_BAND_SOURCES])
    return next((name for name in likeliest if are_bands(codes, numbers[name])), None)


def _count_once(
    first: str, second: str, codes: dict[str, Ints], decisions: dict[str, Decision], asked: set[str]
) -> None:
    """Drop a column that the other determines, or else the second's levels that the first has."""
    a, b = codes[first], codes[second]
    shape = len(decisions[first].levels), len(decisions[second].levels)
    both = (a >= 0) & (b >= 0)
    table = np.bincount(a[both] * shape[1] + b[both], minlength=np.prod(shape)).reshape(shape)
    for source, target, counts in ((first, second, table), (second, first, table.T)):
        is_covered = both.sum() >= 0.9 * (codes[target] >= 0).sum()
        slips, informative = both.sum() - (counts.max(axis=1).sum(), counts.sum(axis=0).max())
        if target not in asked and is_covered and slips < SLIPS * informative:
            decisions[target] = derived(decisions[target], [source])
            del codes[target]
            return
    either = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    repeated = np.flatnonzero((table > (1 - SLIPS) * either).any(axis=0))
    one = decisions[second]
    levels = tuple(level for place, level in enumerate(one.levels) if place not in repeated)
    if len(repeated) and len(levels) >= 2:
        listing = ", ".join(repr(one.levels[place]) for place in repeated)
        reason = Message(f"{one.reason.cause}; {listing} repeats {first!r}, and is counted once")
        decisions[second] = replace(one, levels=levels, reason=reason)
        b[np.isin(b, repeated)] = -1
        b[b >= 0] -= np.searchsorted(repeated, b[b >= 0])


def _join_flags(codes: dict[str, Ints], decisions: dict[str, Decision], asked: set[str]) -> None:
    """Neighbouring flags that exclude each other are one category, as `get_dummies` writes it.

    P(level) = Π P(flag | no earlier one is set), so a flag counts only where no earlier one is set.
    """
    runs: list[dict[str, Bools]] = []
    taken = None
    for name in [name for name in codes if name not in asked]:
        if (yes := decisions[name].yes) is None:
            taken = None
            continue
        is_set = codes[name] == decisions[name].levels.index(yes)
        if taken is None or (taken & is_set).any():
            runs.append({})
            taken = np.zeros_like(is_set)
        runs[-1][name], taken = taken, taken | is_set
    for run in runs:
        if len(run) > 2 or (len(run) == 2 and len({name[:3] for name in run}) == 1):
            for place, (name, is_told) in enumerate(run.items()):
                codes[name][is_told] = -1
                one = decisions[name]
                reason = Message(f"{one.reason.cause}; one of {len(run)} that exclude each other")
                decisions[name] = replace(one, family=next(iter(run)), reason=reason)
                if place and len(np.unique(codes[name][codes[name] >= 0])) < 2:
                    decisions[name] = derived(one, list(run)[:place])
                    del codes[name]
