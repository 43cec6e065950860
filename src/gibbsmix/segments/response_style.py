"""How much a respondent's overall level counts in the tiers of a battery.

Someone who agrees with everything moves all m answers at once, so their level would count as m
columns and drown what they need. It is shrunk to the spread of one answer about that level, or to
none. The rest counts only where answers vary together, so that one trait still gets its own tiers.
"""

from typing import Literal, get_args

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.tables.encode.encoding import Encoding

Level = Literal["one", "full", "none"]

_CLEAR = 0.15
"""A pattern of answers counts in full once this share of its variance is beyond chance."""
_LEAST_KEPT = 0.02
"""Of a pattern's variance, so that there is always something to cut."""


def check_level(level: str) -> Level:
    """The level, if it is one."""
    known: tuple[Level, ...] = get_args(Level)
    if level not in known:
        raise InputError(f"level must be 'one', 'full' or 'none', got {level!r}")
    return known[known.index(level)]


def agreeing(encoding: Encoding) -> tuple[Floats, ...]:
    """For each battery of a survey, the unit step in the features towards more agreement.

    A few flags among a customer's other columns are no questionnaire, and stay as they are.
    """
    modelled, steps = len(encoding.numeric) + len(encoding.levels), []
    is_survey = 2 * sum(map(len, encoding.batteries)) > modelled
    for battery in encoding.batteries if is_survey else []:
        step = [1.0 * (name in battery) for name in encoding.numeric]
        for name, labels in encoding.levels.items():
            tick = encoding.survey.ticks.get(name)
            step += [(name in battery) * (1.0 if label == tick else -1.0) for label in labels]
        steps.append(np.array(step) / np.linalg.norm(step))
    return tuple(steps)


def levelled(covariance: Floats, steps: tuple[Floats, ...], level: Level, rows: int) -> Floats:
    """The symmetric map that shrinks each battery's level, for features with this covariance."""
    shrink = np.eye(len(covariance))
    for step in steps:
        own = np.ix_(np.flatnonzero(step), np.flatnonzero(step))
        along = np.outer(step, step)[own]
        across = np.eye(len(along)) - along
        spreads, axes = np.linalg.eigh(across @ covariance[own] @ across)
        if not (varies := spreads > 1e-9).any():
            continue
        spreads, axes, answer = spreads[varies], axes[:, varies], np.median(spreads[varies])
        # The largest spread that independent answers show by chance (Marchenko and Pastur 1967).
        chance = answer * (1 + np.sqrt(len(spreads) / rows)) ** 2
        kept = ((1 - chance / spreads) / _CLEAR).clip(_LEAST_KEPT, 1)
        level_kept = (level == "one") * answer / max(step @ covariance @ step, answer)
        shrink[own] = (axes * np.sqrt(kept)) @ axes.T + along * np.sqrt(level_kept)
    return shrink
