"""Numbers that are not quantities: codes for a missing answer, a label or a part of a date."""

import calendar
import re

import numpy as np
import pandas as pd

from gibbsmix.core.privacy import CROWD
from gibbsmix.tables import hints, names
from gibbsmix.tables.decide.tally import Tally

_CODES = {
    float(code)
    for more in range(1, 10)
    for code in (
        *("9" * more + end for end in ("9", "8", "7", "6")),
        "8" * more + "8",
        "7" * more + "7",
    )
} | {99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99}
"""96 to 99, 88, 77 and their longer forms, with either sign."""
_LOW_CODES, _HIGH_CODES = (-1, -2, -3, -7, -8, -9), (8, 9)
"""These are ordinary numbers too, so they are codes only if a crowd shares them."""
_LONE_CODE = 5
"""How many ranges outside the scale a code must lie if only one row holds it."""

_CYCLES = {
    "weekday|dow|wday|dayofweek|wochentag|day|tag": (0, 7),
    "day|dom|dayofmonth|tag": (1, 31),
    "doy|yday|dayofyear|day (of )?year": (1, 366),
    "week|wk|weekofyear|woche|kw": (1, 53),
    "month|mth|mnth|monat": (1, 12),
    "quarter|qtr|quartal": (1, 4),
    "hour|hr|stunde": (0, 24),
    "minute": (0, 59),
}
_YEAR = "year|yr|jahr"
_ONLY_CALENDAR = re.compile(rf"(({'|'.join(_CYCLES)}|{_YEAR}|of|the|in|no|number|name) ?)+")
_CALENDAR_LABELS = {
    name.casefold()[:length]
    for name in (*calendar.month_name[1:], *calendar.day_name)
    for length in (3, None)
}


def missing_codes(tally: Tally) -> tuple[float, ...]:
    """The values such as 99 or −999 that stand far outside the scale of all the others."""
    values = tally.values

    def outermost(places: range, short: tuple[int, ...]) -> list[int]:
        """The run of possible codes at one end."""
        run = []
        for place in places[:4]:
            value, is_shared = values[place], tally.counts[place] >= CROWD
            # A code is quoted and saved, and one so long could be somebody's real amount.
            is_long = abs(value) in _CODES and (is_shared or abs(value) < 10_000)
            if not (is_long or (value in short and is_shared)) or value * short[0] < 0:
                break
            run.append(place)
        return run

    lows = outermost(range(len(values)), _LOW_CODES)
    highs = outermost(range(len(values))[::-1], _HIGH_CODES)
    runs = [(lows[:a], highs[:b]) for a in range(len(lows) + 1) for b in range(len(highs) + 1)]
    for low, high in sorted(runs, key=lambda run: -len(run[0] + run[1]))[:-1]:
        rest = slice(len(low), len(values) - len(high))
        if len(values[rest]) >= 2 and all(_stands_out(tally, p, rest) for p in low + high):
            return tuple(np.sort(values[low + high]).tolist())
    return ()


def _stands_out(tally: Tally, place: int, rest: slice) -> bool:
    code, count, scale = tally.values[place], tally.counts[place], tally.values[rest]
    low, high = scale[[0, -1]]
    if code < 0 <= low:  # Any negative is outside a scale of amounts, but −1, 0, 1, 2 is a scale.
        is_apart = low - code > 1.5 and (count > 1 or code <= -99)
        return bool(is_apart or (len(scale) > 10 and count > tally.counts[rest][:3].max()))
    if code > 9 and len(scale) <= 20 and (np.floor(scale) % 10 == 9).mean() > 0.5:
        return False  # Prices such as 19, 49 and 99.
    return bool(max(code - high, low - code) >= (high - low) * (1 if count > 1 else _LONE_CODE))


def are_labels(name: str, tally: Tally) -> bool:
    """Whether numbers stand for labels: by their name, or because there are so few."""
    distinct = len(tally.values)
    is_grouping = hints.hints_grouping(name) and distinct <= min(60, tally.rows / 5)
    is_named = is_grouping or hints.hints_code(name) or hints.names_id(name)
    return (is_named and tally.is_whole) or (distinct <= 3 and tally.rows >= 3 * distinct)


def are_date_parts(name: str, tally: Tally) -> bool:
    """Whether numbers are a day, a month or another part of a date. A year of birth is an age."""
    spelled, (low, high) = names.words(name), tally.values[[0, -1]]
    if hints.hints_quantity(name) or not tally.is_whole or (low, high) == (0, 1):
        return False
    if re.search(rf"\b({_YEAR})\b", spelled) and 1900 <= low <= high <= 2100:
        return not hints.hints_birth(name)
    for word, (first, last) in _CYCLES.items():
        if first <= low <= high <= last and re.search(rf"\b({word})\b", spelled):
            # A count thins out towards its largest values, and a calendar does not.
            is_flat = tally.ordered[int(0.8 * tally.rows)] > last / 2
            if is_flat or _ONLY_CALENDAR.fullmatch(spelled):
                return True
    return False


def label_date_parts(name: str, levels: pd.Index) -> bool:
    """Whether labels are months, days of the week or other parts of a date."""
    is_named = re.search(r"day|week|month|quarter|year|hour", spelled := names.words(name))
    return bool(is_named and _ONLY_CALENDAR.fullmatch(spelled)) or (
        set(levels[:40].str.casefold()) <= _CALENDAR_LABELS
    )
