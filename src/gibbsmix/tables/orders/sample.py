"""The first lines of a file, and the questions that are put to their values."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.tables.orders.vocabulary import is_called, mentions
from gibbsmix.tables.read.labels import as_text
from gibbsmix.tables.read.numerals import holds_numbers
from gibbsmix.tables.read.values import as_numbers, is_dated, is_numeric

_LEAST_CASES = 3


class Sample:
    """Each answer is worked out when it is first asked for."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.names: list[str] = list(frame.columns)
        self._codes: dict[str, tuple[Ints, pd.Series]] = {}
        self._numbers: dict[str, Floats] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def _factorized(self, name: str) -> tuple[Ints, pd.Series]:
        if name not in self._codes:
            column = self.frame[name]
            codes, distinct = pd.factorize(column.astype(str) if column.dtype == object else column)
            texts = as_text(pd.Series(distinct, name=name))
            merged, labels = pd.factorize(texts)
            codes = np.where(column.isna(), -1, np.append(merged, -1)[codes])
            self._codes[name] = codes, pd.Series(labels, name=name, dtype=texts.dtype)
        return self._codes[name]

    def codes(self, name: str) -> Ints:
        """Each line's place among the column's `labels`, or −1 for a gap."""
        return self._factorized(name)[0]

    def labels(self, name: str) -> pd.Series:
        """A column's different values, as text."""
        return self._factorized(name)[1]

    def filled(self, name: str) -> Bools:
        """Which lines have a value."""
        return self.codes(name) >= 0

    def holds_numbers(self, name: str) -> bool:
        """Whether a column has numbers, in any spelling."""
        column = self.frame[name]
        if is_dated(column) or not self.filled(name).any():
            return False
        return is_numeric(column) or holds_numbers(self.labels(name).rename("value"))

    def is_percentage(self, name: str) -> bool:
        """Whether a column's cells were written as in `15%`."""
        were_read = name in self.frame.attrs.get("percentages", [])
        return were_read or bool(self.labels(name).str.endswith("%").any())

    def numbers(self, *names: str) -> Floats:
        """The product of some columns. A gap is zero.

        A bad cell is refused only if its column gets a role, so here its digits stand for it.
        """
        for name in set(names) - set(self._numbers):
            try:
                numbers = as_numbers(self.frame[name])
            except InputError:
                digits = as_text(self.frame[name]).str.extract(r"(-?[0-9]+\.?[0-9]*)")[0]
                numbers = digits.to_numpy(float, na_value=np.nan)
            self._numbers[name] = np.nan_to_num(numbers)
        return np.asarray(np.prod([self._numbers[name] for name in names], axis=0))

    def called(self, patterns: Iterable[str], unless: str = "$^") -> list[list[str]]:
        """The columns that are not empty, by the first pattern that their name matches."""
        left, tiers = [name for name in self.names if not mentions(name, unless)], []
        for pattern in patterns:
            tiers.append([n for n in left if is_called(n, pattern) and self.filled(n).any()])
            left = [name for name in left if name not in tiers[-1]]
        return [tier for tier in tiers if tier]

    def groups(self, *names: str) -> Ints:
        """A number for each combination of these columns' values."""
        keys = np.zeros(len(self), np.int64)
        for name in names:
            keys = pd.factorize(keys * (len(self) + 1) + self.codes(name) + 1)[0]
        return keys

    @cached_property
    def copies(self) -> Bools:
        """Which lines repeat an earlier one in every column."""
        return pd.Series(self.groups(*self.names)).duplicated().to_numpy()

    def variety(self, name: str, within: str) -> pd.Series:
        """For each value of `within`, by its code, how many values of a column go with it."""
        both = self.filled(name) & self.filled(within)
        return pd.Series(self.codes(name)[both]).groupby(self.codes(within)[both]).nunique()

    def belongs_to(self, name: str, owner: str | None, occasions: Ints) -> bool:
        """Whether a column keeps its value for an owner, such as a customer, across occasions.

        A column that is nearly always the same would seem to, so only owners who ever have another
        value than the usual one are asked.
        """
        if owner is None:
            return False
        codes = self.codes(name)
        lines = pd.DataFrame({"value": codes, "occasion": occasions})
        lines["unusual"] = codes != np.bincount(codes[codes >= 0], minlength=1).argmax()
        both = self.filled(name) & self.filled(owner)
        owners = lines[both].groupby(self.codes(owner)[both])
        asked = owners["unusual"].any() & (owners["occasion"].nunique() > 1)
        steady = owners["value"].nunique()[asked] == 1
        return len(steady) >= _LEAST_CASES and bool(steady.mean() >= 0.9)


def are_close(one: Floats, other: Floats) -> bool:
    """Whether two sums of money agree, but for rounding and a few slips."""
    return len(one) > 0 and bool(np.isclose(one, other, rtol=1e-3, atol=0.021).mean() >= 0.95)


def first_tier(tiers: Iterable[Iterable[str]]) -> list[str]:
    """The first group of names that is not empty."""
    return next(filter(None, map(list, tiers)), [])
