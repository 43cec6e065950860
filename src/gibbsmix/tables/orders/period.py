"""The moment at which customers are described, and the held-out period after it."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError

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

    def bounds(self, last_line: pd.Timestamp) -> tuple[pd.Timestamp, pd.Timestamp]:
        """Where the held-out period starts and ends. Without one, both are `as_of`."""
        length = self.holdout or pd.DateOffset(days=0)
        if self.as_of is not None:
            return self.as_of, self.as_of + length
        end = day_after(last_line)
        return end - length, end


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
