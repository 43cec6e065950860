"""Numbers that are not quantities: codes for a missing answer, or for a label."""

import numpy as np

from gibbsmix.core.arrays import Bools
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables import hints
from gibbsmix.tables.decide.tally import Tally

_LONG_CODES = [
    *(int(digit * length) for digit in "789" for length in range(2, 11)),
    *(int("9" * length + last) for last in "678" for length in range(1, 10)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99),
]
"""96 to 99, 88, 77 and their longer forms, with either sign."""
_SHORT_CODES = [-9, -8, -7, -3, -2, -1, 8, 9]
"""These are ordinary numbers too, so they are codes only if a crowd shares them."""
_LONE_CODE = 5
"""How many ranges outside the scale a code must lie if only one row holds it."""


def missing_codes(tally: Tally) -> tuple[float, ...]:
    """The values such as 99 or −999 that stand far outside the scale of all the others."""
    values, is_shared = tally.values, tally.counts >= CROWD
    # A code is quoted and saved, and a long one that is not shared could be somebody's real amount.
    is_code = np.isin(np.abs(values), _LONG_CODES) & (is_shared | (np.abs(values) < 10_000))
    is_code |= np.isin(values, _SHORT_CODES) & is_shared
    while is_code.any() and (~is_code).sum() >= 2:
        if (stands_out := _outside(tally, ~is_code))[is_code].all():
            return tuple(values[is_code].tolist())
        is_code &= stands_out
    return ()


def _outside(tally: Tally, in_scale: Bools) -> Bools:
    """Which of the distinct values lie too far from these to be on one scale with them."""
    values, counts, scale = tally.values, tally.counts, tally.values[in_scale]
    low, high = scale[[0, -1]]
    is_far = np.maximum(values - high, low - values) >= (high - low) * np.where(
        counts > 1, 1, _LONE_CODE
    )
    if len(scale) <= 20 and (np.floor(scale) % 10 == 9).mean() > 0.5:
        is_far &= values < 0  # Prices such as 19, 49 and 99.
    if low < 0:
        return np.asarray(is_far)
    # Any negative is outside a scale of amounts, but −1, 0, 1, 2 is a scale.
    is_apart = (low - values >= 2) & ((counts > 1) | (values <= -99))
    is_pile = (len(scale) > 10) & (counts > counts[in_scale][:3].max())
    return np.asarray(np.where(values < 0, is_apart | is_pile, is_far))


def are_labels(name: str, tally: Tally) -> bool:
    """Whether numbers stand for labels: by their name, or because there are so few."""
    distinct = len(tally.values)
    if distinct < 2:
        return 1 in tally.values  # A box that is ticked or left blank.
    is_grouping = hints.hints_grouping(name) and distinct <= min(60, tally.rows / CROWD)
    is_named = is_grouping or hints.hints_code(name) or hints.names_id(name)
    is_named = is_named or hints.hints_date_part(name, tally.ordered)
    return (is_named and tally.is_whole) or (distinct <= 3 and tally.rows >= 3 * distinct)
