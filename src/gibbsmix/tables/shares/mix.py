"""The fitted map from a row's parts of one whole to a few numeric columns, its *axes*.

A row with shares p has a weight w = n / (n + a), where n is its size, such as its number of trips.
Its taste is estimated as q = w p + (1 − w) g, with g the usual mix. Square roots put all the
parts on one scale, on which chance moves a large part about as much as a small one. An axis is

    y = v · (√q − √g) / w − centre, with a standard error of √(signal · (1 − w) / w).

Dividing by w undoes the shrinkage to first order, so the model gets an unbiased value with its
error, and w y is the best guess of the true value. With no size, w = 1 and there is no error.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.read.values import as_numbers

POOLED = ": (other)"
"""How the name of a roll-up's last part ends."""
_CHUNK_CELLS = 1 << 20


class Size(NamedTuple):
    """What tells how much a row's shares rest on."""

    column: str | None
    """None for the total of the parts."""
    half: float
    """a: a row of this size has half the weight of an endless one."""
    least: float
    """A smaller or missing value counts as this."""


class Axis(NamedTuple):
    """One direction in which mixes differ."""

    name: str
    loadings: list[float]
    """v, for each part."""
    centre: float


@dataclass(frozen=True)
class Mix:
    """It holds no value of any one row."""

    parts: list[str]
    usual: list[float]
    """g. Zero for a part that too few people have, which only adds to the total."""
    size: Size | None
    axes: list[Axis]
    signal: float
    """The variance of true values along an axis at which w is the right weight."""

    @property
    def error(self) -> str:
        """The name of the column of standard errors."""
        return f"error of {self.axes[0].name}"

    @property
    def sources(self) -> list[str]:
        """The table's columns that are read."""
        return [*self.parts, *filter(None, [self.size and self.size.column])]

    def read(self, frame: pd.DataFrame) -> dict[str, Floats]:
        """The sources of new data, and what is made of them. It may have axes in their place."""
        names = list(frame.columns)
        if self.axes[0].name in names and match_name(self.parts[0], names) is None:
            return {self.error: as_numbers(frame[self.error])} if self.error in names else {}
        if self.parts[-1].endswith(POOLED) and self.parts[-1] in names:
            frame = self._pooled_as_fitted(frame)
            names = list(frame.columns)
        read = {name: as_numbers(frame[find_name(name, names)]) for name in self.sources}
        return read | self.derive(pd.DataFrame(read, copy=False))

    def _pooled_as_fitted(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Another roll-up may have other levels. A new one is pooled, and a lacking one is none."""
        *levels, pooled = self.parts
        own = [name for name in frame.columns if name.startswith(pooled.removesuffix("(other)"))]
        rest = sum(np.nan_to_num(as_numbers(frame[name])) for name in own if name not in levels)
        frame = frame.reindex(columns=frame.columns.union(levels, sort=False), fill_value=0.0)
        return pd.concat(
            [frame.drop(columns=pooled), pd.Series(rest, frame.index, name=pooled)], axis=1
        )

    def derive(self, frame: pd.DataFrame, shrunk: bool = False) -> dict[str, Floats]:
        """Each y and their error, or each w y. A row's depend on that row alone."""
        step, usual = _CHUNK_CELLS // len(self.parts), np.array(self.usual)
        loadings, made = np.array([axis.loadings for axis in self.axes]), []
        for start in range(0, max(len(frame), 1), step):
            rows = frame.iloc[start : start + step]
            shares, totals = as_shares(rows[self.parts])
            odds = noise_odds(self.size, rows, totals)
            # Unlike a matrix product, this sums each row in the same order whatever the others.
            axes = np.einsum("ip,ap->ai", roots(shares, usual, odds), loadings)
            axes -= [[axis.centre] for axis in self.axes]
            made.append(axes / (1 + odds) if shrunk else [*axes, np.sqrt(self.signal * odds)])
        names = *(axis.name for axis in self.axes), self.error
        return dict(zip(names, np.hstack(made), strict=False))

    def as_observed(self, guesses: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
        """From best guesses w y to y and its error, for a row of the median size among `like`."""
        odds = np.median(noise_odds(self.size, like, as_shares(like[self.parts])[1]))
        axes = {axis.name: guesses[axis.name] * (1 + odds) for axis in self.axes}
        return guesses.assign(**axes, **{self.error: np.sqrt(self.signal * odds)})

    def tastes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The shares that true values of the axes stand for."""
        root = np.sqrt(self.usual) + sum(
            np.outer(frame[axis.name] + axis.centre, axis.loadings) for axis in self.axes
        )
        return pd.DataFrame(as_shares(root.clip(0) ** 2)[0], frame.index, self.parts)

    def readable(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The sources as rules may test them. Amounts become shares, and say so in their names."""
        shares, totals = as_shares(frame[self.parts])
        if not varies(totals[totals > 0]):
            return frame[self.sources].fillna(dict.fromkeys(self.parts, 0.0))
        own = pd.DataFrame(shares, frame.index, [f"share of {part}" for part in self.parts])
        return own.join(frame[self.sources[len(self.parts) :]])

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Mix":
        """The inverse of `dataclasses.asdict`."""
        size, axes = saved["size"] and Size(*saved["size"]), [Axis(*x) for x in saved["axes"]]
        return cls(saved["parts"], saved["usual"], size, axes, saved["signal"])


def as_shares(parts: pd.DataFrame | Floats) -> tuple[Floats, Floats]:
    """Each row's shares, and its total. A blank or a refund is none. With no total they are NaN."""
    values = np.fmax(np.ascontiguousarray(parts, np.float64), 0.0)
    totals = values.sum(axis=1)
    values /= np.where(totals > 0, totals, np.nan)[:, None]
    return values, totals


def varies(sizes: Floats) -> bool:
    """Whether positive sizes differ by more than rounding, or a few odd rows, could explain."""
    low, high = np.quantile(sizes, [0.05, 0.95])
    return bool(high > 1.25 * low)


def noise_odds(size: Size | None, frame: pd.DataFrame, totals: Floats) -> Floats:
    """(1 − w) / w for each row."""
    if size is None:
        return np.zeros(len(frame))
    sizes = totals if size.column is None else frame[size.column].to_numpy()
    return np.asarray(size.half / np.fmax(sizes, size.least))


def roots(shares: Floats, usual: Floats, odds: Floats) -> Floats:
    """(√q − √g) / w."""
    weights = 1 / (1 + odds[:, None])
    return np.asarray((np.sqrt(usual + weights * (shares - usual)) - np.sqrt(usual)) / weights)


def labels(parts: list[str]) -> list[str]:
    """What people call the parts: `baby` for `spend_baby`. But `cat_a` stays as it is."""
    if parts[-1].endswith(POOLED):
        return [part.removeprefix(parts[-1].removesuffix("(other)")) for part in parts]
    start, end = _shared_words(parts), _shared_words([part[::-1] for part in parts])
    short = [part[start : len(part) - end] for part in parts]
    is_plain = all(len(label) > 1 and not label.isdigit() for label in short)
    return [label.replace("_", " ") for label in short] if is_plain else parts


def _shared_words(names: list[str]) -> int:
    """The length of the whole words with which all the names start."""
    ends = [place + 1 for place, mark in enumerate(names[0]) if mark in "_ .:-"]
    return max((end for end in ends if len({name[:end] for name in names}) == 1), default=0)
