"""When lines were sold, the moment at which customers are described, and the period after it."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.read.dates import as_dates
from gibbsmix.tables.read.labels import as_text
from gibbsmix.tables.read.values import is_dated, is_numeric

CLOCKS = {
    "s": (1.0, 0),
    "ms": (1e-3, 0),
    "us": (1e-6, 0),
    "ns": (1e-9, 0),
    "days": (86400.0, 25569),
}
"""The seconds in each unit, and the count at the start of 1970. Spreadsheets count the days."""
_USUAL_SECONDS = 3e8, 4e9  # From 1979 to 2096.
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[A-Z]{1,3}T|UTC|[-+]\d\d(?::?\d\d)?)$"
_NO_DATE = r"(0|-1|0+[-/.]\d+[-/.]\d+|(0001|9999)-\d\d-\d\d|\d\d?[/.]\d\d?[/.](0001|9999))([ T].*)?"
_MOST_STRAY = 0.02  # Of the days, roughly, at each end.
_EARLY_GAP, _LATE_GAP = 366, 60  # Days. A shop may start slowly, but an export ends at once.

_UNITS = {"d": "days", "w": "weeks", "m": "months", "y": "years"}
_LENGTH = re.compile(r"([1-9]\d{0,3}) ?(d|days?|w|weeks?|m|mo|months?|y|years?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    """What the user asked for. Either part may be absent."""

    as_of: pd.Timestamp | None = None
    holdout: pd.DateOffset | None = None

    @classmethod
    def parse(cls, as_of: object, holdout: object) -> Self:
        """From the arguments of `gm.customers`."""
        return cls(
            None if as_of is None else _moment(as_of), None if holdout is None else _length(holdout)
        )

    def check_covered(self, span: "Span") -> None:
        """Refuse a holdout whose last days the lines lack, unless such a lull is usual for them."""
        end = self.bounds(span.last)[1]
        if self.holdout and (end - day_after(span.last)).days >= span.longest_gap:
            raise InputError(
                f"the lines end on {span.last:%Y-%m-%d}, so they do not cover the held-out period, "
                f"which runs until {show(end)}",
                "Give a shorter ",
                Option("holdout"),
                " or an earlier ",
                Option("as_of"),
            )

    def bounds(self, last_line: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp]:
        """Where the held-out period starts and ends. Without one, both are `as_of`."""
        length = self.holdout or pd.DateOffset(days=0)
        if self.as_of is not None:
            return self.as_of, self.as_of + length
        end = day_after(last_line)
        return end - length, end


class Span(NamedTuple):
    """The stretch of time in which the shop traded."""

    earliest: pd.Timestamp
    """A first of January that is after every stray date before the stretch."""
    last: pd.Timestamp
    longest_gap: int
    """In days, between the dates of all but the outermost lines."""


def find_span(lines: "pd.Series[int]", earliest: pd.Timestamp) -> Span:
    """From the lines on each day. A few that lie beyond a gap unlike any other are slips."""
    days = pd.DatetimeIndex(lines.index)
    gaps = np.diff(days).astype("timedelta64[D]").astype(int)
    # Many lines on one day, such as the last of 2099, are one slip.
    total = lines.clip(upper=lines.median()).cumsum().to_numpy()
    few = max(_MOST_STRAY * total[-1], lines.median() * (len(days) >= 10))
    first, last = total.searchsorted(few, "right"), total.searchsorted(total[-1] - few)
    longest = int(gaps[first:last].max(initial=1))
    if len(early := np.flatnonzero(gaps[:first] > max(_EARLY_GAP, 3 * longest))):
        earliest = pd.Timestamp(days[early[-1]].year + 1, 1, 1)
    late = np.flatnonzero(gaps[last:] > max(_LATE_GAP, 3 * longest))
    return Span(earliest, days[last + late[0]] if len(late) else days[-1], longest)


def find_clock(dates: pd.Series) -> str | None:
    """How a column's numbers count time, if they can: see `Recipe.clock`."""
    if is_dated(dates):
        return None
    numbers = pd.to_numeric(dates.dropna().iloc[:1000], errors="coerce").astype(float)
    usual = numbers[numbers > 0].median() if numbers.notna().mean() > 0.9 else np.nan
    for name, (seconds, start) in CLOCKS.items():
        if _USUAL_SECONDS[0] < (usual - start) * seconds < _USUAL_SECONDS[1]:
            return name
    return "digits" if 19790101 < usual < 21000101 else None


def without_placeholders(dates: pd.Series) -> pd.Series:
    """Gaps in place of what programs write for no date, such as 0000-00-00."""
    if is_dated(dates):
        return dates
    if is_numeric(dates):
        return dates.where(dates > 0)
    text = as_text(dates)
    return text.mask(text.str.fullmatch(_NO_DATE, na=False))


def local_times(dates: pd.Series, day_first: bool) -> pd.Series:
    """Times as they are written. In UTC, an evening's order could fall on another day."""
    dates = without_placeholders(dates)
    if is_dated(dates):
        dates = pd.to_datetime(dates).dt.tz_localize(None)
    elif (clock := find_clock(dates)) in ("s", "ms", "us", "ns"):
        seconds = pd.to_numeric(dates, errors="coerce").astype(float) * CLOCKS[clock][0]
        dates = pd.to_datetime(seconds.clip(upper=2 * _USUAL_SECONDS[1]) // 1, unit="s")
    elif not is_numeric(dates):
        dates = dates.str.replace(_ZONE, r"\1", regex=True)
        dates = dates.str.replace(
            r"^(\d{4})[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1/\2/\3", regex=True
        )
    return as_dates(dates, day_first).astype("datetime64[us]")


def show(moment: pd.Timestamp) -> str:
    """A moment, or only its day if it is midnight."""
    return str(moment).removesuffix(" 00:00:00")


def day_after(moment: pd.Timestamp) -> pd.Timestamp:
    """The next midnight."""
    return moment.normalize() + pd.Timedelta(days=1)


def _moment(as_of: object) -> pd.Timestamp:
    moment: object = None
    if isinstance(as_of, str):
        moment = pd.to_datetime(as_of, format="ISO8601", errors="coerce")
    elif isinstance(as_of, date | np.datetime64):
        moment = pd.Timestamp(as_of)
    if not isinstance(moment, pd.Timestamp):
        raise InputError(f"as_of must be a date such as '2024-12-31', got {as_of!r}")
    return moment.tz_localize(None)


def _length(holdout: object) -> pd.DateOffset:
    text = f"{holdout / timedelta(days=1):g}" if isinstance(holdout, timedelta) else str(holdout)
    if not (found := _LENGTH.fullmatch(text.strip())):
        raise InputError(f"holdout must be a period such as '90d', '8w' or '3m', got {holdout!r}")
    return pd.DateOffset(**{_UNITS[(found[2] or "d")[0].lower()]: int(found[1])})  # type: ignore[arg-type]
