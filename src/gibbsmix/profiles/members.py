"""The rows of each segment, and statistics of them that pass the gate."""

import math

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate

QUARTILES = {"median": 0.5, "q25": 0.25, "q75": 0.75}
_MOST_WITHHELD = 0.01  # Of a total. Without more than this, the shares of the rest would be false.
_RANKED_ROWS = 50_000
"""Enough for a mean percentile."""


class Members:
    """The rows of each segment, and statistics of them.

    A segment in which a few hold the weight shows no figure. It still needs a name, and for that
    its rows count alike.
    """

    def __init__(self, labels: Ints, count: int, weights: Floats | None, gate: Gate) -> None:
        self.labels, self.count, self.gate = labels, count, gate.weighted(weights)
        self.rows = [np.flatnonzero(labels == segment) for segment in range(count)]
        self.weights = None if weights is None else weights.copy()
        if self.weights is not None:
            for segment in np.flatnonzero(~self.gate.crowded(labels, count)):
                own = self.weights[self.rows[segment]]
                self.weights[self.rows[segment]] = np.median(own) if len(own) else 0
        self.naming_gate = gate.weighted(self.weights)

    def sums(self, values: Floats, rows: slice = slice(None)) -> Floats:
        """Of one value for each of these rows."""
        weighted = values if self.weights is None else values * self.weights[rows]
        return np.bincount(self.labels[rows], weighted, self.count).astype(np.float64)

    def shares(self, values: Floats) -> Floats:
        """Of the sum over the segments whose own sum may be shown. None, if that would mislead."""
        seen, weights = ~np.isnan(values), 1.0 if self.gate.weights is None else self.gate.weights
        sums = np.bincount(self.labels, weights * np.nan_to_num(values), self.count)
        shown = self.gate.summable(values, self.labels, self.count)
        shown |= np.bincount(self.labels[seen], minlength=self.count) == 0
        total = sums[shown].sum()
        if total <= 0 or np.abs(sums[~shown]).sum() > _MOST_WITHHELD * total:
            return np.full(self.count, np.nan)
        return np.asarray(np.where(shown, sums / total, np.nan), np.float64)

    def means(self, values: Floats) -> Floats:
        """Each segment's, and last that of all the segments whose own may be shown."""
        return self._means(values, self.gate.summable(values, self.labels, self.count))

    def rates(self, values: Floats) -> Floats:
        """`means` of zeros and ones, which are nobody's own values."""
        answering = np.where(np.isnan(values), -1, self.labels)
        return self._means(values, self.gate.crowded(answering, self.count))

    def _means(self, values: Floats, shown: Bools) -> Floats:
        seen = ~np.isnan(values)
        sums, sizes = (
            np.where(shown, self.sums(x), np.nan) for x in (np.nan_to_num(values), 1.0 * seen)
        )
        return np.append(sums / sizes, np.nansum(sums) / (np.nansum(sizes) or np.nan))

    def sd(self, values: Floats) -> float:
        """Over all rows. It is for judging differences, and is not to be shown."""
        seen = ~np.isnan(values)
        weights = np.ones(seen.sum()) if self.weights is None else self.weights[seen]
        if not (weights.any() and (unit := np.abs(values[seen]).max())):
            return 0.0
        scaled = values[seen] / unit  # Squares of the values themselves could overflow.
        centred = scaled - np.average(scaled, weights=weights)
        return float(unit * np.sqrt(np.average(centred**2, weights=weights)))

    def percentiles(self, values: Floats) -> Floats:
        """The mean of each segment's, from 0 to 1."""
        rows = slice(None, None, math.ceil(len(values) / _RANKED_ROWS))
        seen = ~np.isnan(values[rows])
        places = np.unique(values[rows], return_inverse=True)[1]
        mass = np.bincount(places, seen * (1.0 if self.weights is None else self.weights[rows]))
        ranks = ((np.cumsum(mass) - mass / 2) / max(mass.sum(), 1e-300))[places]
        totals = self.sums(seen * 1.0, rows)
        means = self.sums(ranks * seen, rows) / totals.clip(1e-300)
        return np.where(
            self.naming_gate[rows][seen].crowded(self.labels[rows][seen], self.count), means, 0.5
        )

    def quartiles(self, values: Floats) -> Floats:
        """(segment and then the table, quartile), rounded to 1/100,000 of the column's spread."""
        sets: list[Ints | slice] = [*self.rows, slice(None)]
        levels = list(QUARTILES.values())
        result = np.array([self.gate[rows].quantiles(values[rows], levels) for rows in sets])
        spread = np.nanmax(result, initial=-np.inf) - np.nanmin(result, initial=np.inf)
        digits = 5 - math.floor(math.log10(spread)) if spread > 0 else 12
        return np.array([[round(float(value), digits) for value in row] for row in result])

    def answering(self, column: pd.Series) -> Ints:
        """The labels, with −1 where the column has a gap."""
        return np.where(column.isna(), -1, self.labels)

    def level_counts(self, column: pd.Series, most: int) -> tuple[Floats, list[int]]:
        """A category's (segment, level) weights, and its commonest levels that a crowd shares."""
        codes, size = column.cat.codes.to_numpy(np.int64), len(column.cat.categories)
        places = self.labels * (size + 1) + codes + 1
        sums = np.bincount(places, self.weights, self.count * (size + 1))
        counts = sums.reshape(self.count, -1)[:, 1:].astype(np.float64)
        crowded = self.gate.counts(codes, size) >= CROWD
        commonest = np.argsort(-counts.sum(axis=0), kind="stable")
        return counts, commonest[crowded[commonest]][:most].tolist()
