"""How often each value of a numeric column occurs."""

from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints


class Tally(NamedTuple):
    """A column's filled cells, in an order that does not depend on the rows'."""

    ordered: Floats
    """Every value, ascending."""
    values: Floats
    """The distinct values, ascending."""
    counts: Ints
    """The rows at each distinct value."""

    @classmethod
    def of(cls, numbers: Floats) -> "Tally":
        """Tally the numbers that are not NaN."""
        ordered = np.sort(numbers)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        is_new = np.ones(len(ordered), dtype=bool)
        is_new[1:] = ordered[1:] != ordered[:-1]
        if is_new.all():
            return cls(ordered, ordered, np.broadcast_to(1, len(ordered)))
        starts = np.flatnonzero(is_new)
        return cls(ordered, ordered[starts], np.diff(starts, append=len(ordered)))

    @property
    def rows(self) -> int:
        """The number of filled cells."""
        return len(self.ordered)

    @property
    def is_whole(self) -> bool:
        """Whether every value is a whole number. Past 2^53 every float is, so none counts."""
        return all(
            ((part == np.rint(part)) & (np.abs(part) < 2**53)).all()
            for part in (self.values[:100], self.values)
        )

    @property
    def is_count(self) -> bool:
        """Whether these are small whole numbers that start near zero."""
        median, high = self.ordered[[self.rows // 2, int(0.9 * self.rows)]]
        return bool(0 <= self.values[0] <= 2 and median <= 20 and high <= 60) and self.is_whole

    @property
    def decimal_step(self) -> float:
        """The last decimal place that the values use, if they stop well short of a float's."""
        values = self.values[:: 1 + len(self.values) // 500]
        size = float(np.median(np.abs(values)))
        if not 1e-20 < size < 1e20:
            return 0.0
        first = int(np.log10(size))
        for place in range(first if len(values) > 10 else min(first, 0), first - 11, -1):
            steps = values / 10.0**place
            if (np.abs(steps - np.rint(steps)) <= 1e-14 * np.abs(steps)).all():
                return float(f"1e{place}")
        return 0.0
