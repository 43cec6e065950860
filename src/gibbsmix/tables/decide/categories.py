"""Which categories shape the segments: those that others bear out, with each fact counted once.

Within a cluster the model takes categories as independent. So a fact that six columns repeat would
weigh six times, and a label that no other column knows of would be free to become the clusters.
"""

from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.messages import Message
from gibbsmix.core.partitions import contingency
from gibbsmix.core.subsets import spread_rows
from gibbsmix.tables.decide.association import associate, binned
from gibbsmix.tables.decide.decision import Decision, modelled
from gibbsmix.tables.decide.derived import EXACT, MOST_SOURCES, error, in_order
from gibbsmix.tables.read.labels import level_codes

UNRELATED = "unrelated to every other modelled column"
"""The reason of a category that stands alone."""
_SAMPLE_ROWS, _SAMPLE_CELLS = 4_000, 2_000_000
_CHANCE = 0.01
"""The chance that a category which is independent of every column is modelled even so."""
_LEAST_EXCESS = 0.05
"""The χ² per row beyond chance, summed over the other columns, that is worth modelling."""
_REPEATS = 0.9
"""The χ² per row from which two categories may share a level. Sharing one gives at least 1."""


def review_categories(decisions: dict[str, Decision], asked: set[str]) -> dict[str, Decision]:
    """The decisions, with categories that repeat others or stand alone made to describe."""
    labels, numbers = modelled(decisions, "O"), modelled(decisions, "f")
    if not labels.keys() - asked:
        return decisions
    most_rows = min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(decisions))
    rows = spread_rows(len(next(iter(labels.values()))), most_rows)
    # Of two that say the same the first is kept, so those that the user named go first.
    names = sorted(labels, key=lambda name: name not in asked)
    codes = {name: level_codes(labels[name].iloc[rows], decisions[name].levels) for name in names}
    values = [(name, column.to_numpy()[rows]) for name, column in numbers.items()]
    bins = [binned(column) for _, column in values]
    strength = associate(list(codes.values()), bins).strength
    decisions = dict(decisions)

    def drop(name: str, source: str) -> None:
        decisions[name] = decisions[name].describing(f"follows from {source!r}", "duplicate")
        del codes[name]

    for name, row in zip(names, strength[:, len(names) :], strict=True):
        for source, column in (values[place] for place in np.argsort(-row)[:MOST_SOURCES]):
            if name in codes and name not in asked and _are_bands(codes[name], column):
                drop(name, source)
    for pair in np.argwhere(np.triu(strength[:, : len(names)] > _REPEATS)):
        first, second = (names[place] for place in pair)
        if second in asked or first not in codes or second not in codes:
            continue
        if _is_determined(codes[second], codes[first]):
            drop(second, first)
        elif first not in asked and _is_determined(codes[first], codes[second]):
            drop(first, second)
        else:
            decisions[second] = _without_repeats(
                decisions[second], codes[second], codes[first], first
            )
            codes[second] = level_codes(labels[second].iloc[rows], decisions[second].levels)
    _join_flags(codes, decisions, asked)
    alone = _unrelated(codes, bins) - asked
    for name in alone if numbers or alone != codes.keys() else ():
        before, after = decisions[name].reason, decisions[name].describing(UNRELATED)
        reason = Message(after.reason.cause, *(before.remedy or after.reason.remedy))
        decisions[name] = replace(after, reason=reason, family=decisions[name].family)
    return decisions


def _unrelated(codes: dict[str, Ints], bins: list[Ints]) -> set[str]:
    if not codes:
        return set()
    _, excess, chance = associate(list(codes.values()), bins)
    is_related = chance.min(axis=1) * max(chance.shape[1] - 1, 1) < _CHANCE
    is_related &= np.where(chance < 0.05, excess, 0).sum(axis=1) > _LEAST_EXCESS
    return {name for name, related in zip(codes, is_related, strict=True) if not related}


def _are_bands(codes: Ints, numbers: Floats) -> bool:
    """Whether a category's levels are ranges of a number."""
    both = (codes >= 0) & ~np.isnan(numbers)
    means = np.bincount(codes[both], numbers[both]) / np.bincount(codes[both]).clip(1)
    order = np.argsort(np.argsort(means))[codes[both]].astype(float)
    return (
        2 * both.sum() > (codes >= 0).sum() and error(order, in_order(order, numbers[both])) < EXACT
    )


def _is_determined(target: Ints, source: Ints) -> bool:
    """Whether each level of the source goes with one level of the target."""
    likeliest, seen = contingency(source + 1, target + 1)[:, 1:].argmax(axis=1), target >= 0
    return error(target[seen].astype(float), likeliest[source[seen] + 1].astype(float)) < EXACT


def _without_repeats(decision: Decision, codes: Ints, other: Ints, name: str) -> Decision:
    """A level that falls in the same rows as one of another column's counts as missing."""
    table = contingency(other + 1, codes + 1)[1:, 1:]
    either = table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table
    places = np.flatnonzero((table > (1 - EXACT) * either).any(axis=0))
    repeated = [decision.levels[place] for place in places]
    levels = tuple(level for level in decision.levels if level not in repeated)
    if not repeated or len(levels) < 2:
        return decision
    note = f"{', '.join(map(repr, repeated))} repeats {name!r}, and is counted once"
    return replace(decision.noting(note), levels=levels)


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
                one = decisions[name].noting(f"one of {len(run)} that exclude each other")
                decisions[name] = replace(one, family=next(iter(run)))
                if place and len(np.unique(codes[name][codes[name] >= 0])) < 2:
                    cause = f"follows from {', '.join(map(repr, list(run)[:place]))}"
                    decisions[name] = one.describing(cause, "duplicate")
                    del codes[name]
