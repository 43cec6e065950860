"""The one gate before every output that is said to hold no customer.

It counts people, not rows. A label passes if `CROWD` people share it, and a figure if it rests on
`CROWD` people and is no one person's own value. What does not pass comes out as NaN or False.

A weighted figure rests on as many people as their weights are worth: (Σw)² / Σw², Kish's effective
size. So 200 people, one of whom has the weight of a thousand, count as fewer than two.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Floats, Ints

CROWD = 5
"""The fewest people behind anything that is shown: the usual least cell of official statistics."""
MOST_DOMINANCE = 0.9
"""A sum of which one person makes up more than this share is that person's value, near enough."""


@dataclass(frozen=True, eq=False)
class Gate:
    """What may be shown of some rows. Every array that it is given has one entry for each row.

    Attributes:
        people: Whose each row is, as numbers from zero. None where each row is another person.
        weights: Of each row, where the figures are weighted.
    """

    people: Ints | None = None
    weights: Floats | None = None

    def weighted(self, weights: Floats | None) -> "Gate":
        """The gate for figures that take these weights."""
        return Gate(self.people, weights)

    def __getitem__(self, rows: Any) -> "Gate":
        """The gate of some of the rows: a mask, a slice or positions."""
        people = None if self.people is None else self.people[rows]
        return Gate(people, None if self.weights is None else self.weights[rows])

    def count(self, rows: Bools) -> int:
        """How many people these rows belong to."""
        return int(rows.sum()) if self.people is None else len(pd.unique(self.people[rows]))

    def one_row_each(self, rows: int, rng: np.random.Generator) -> Ints:
        """The position of a random row of each person: to count these is to count people."""
        if self.people is None:
            return np.arange(rows)
        order = rng.permutation(rows)
        return order[np.unique(self.people[order], return_index=True)[1]]

    def admits(self, rows: Bools) -> bool:
        """Whether these rows may be spoken of as a set: a segment, a cluster, a rule's leaf."""
        if self.weights is None:
            return self.count(rows) >= CROWD
        return bool(effective_size(self[rows]._by_person(self.weights[rows])) >= CROWD)

    def counts(self, groups: Ints, size: int) -> Ints:
        """The people in each of `size` groups. A row in a negative group is in none."""
        inside = groups >= 0
        groups = groups[inside].astype(np.int64)
        if self.people is not None and len(groups):
            groups = pd.unique(self.people[inside].astype(np.int64) * size + groups) % size
        return np.bincount(groups, minlength=size)

    def crowded(self, groups: Ints, size: int) -> Bools:
        """`admits`, for each of `size` groups: a category's levels, segments or clusters."""
        passes = self.counts(groups, size) >= CROWD
        if self.weights is not None:
            passes[passes] = [self.admits(groups == group) for group in np.flatnonzero(passes)]
        return passes

    def shared(self, values: Any) -> Bools:
        """For each row, whether a crowd has that very value, so that it may be quoted."""
        codes, distinct = pd.factorize(values)
        return np.asarray(np.append(self.counts(codes, len(distinct)) >= CROWD, False)[codes])

    def quantiles(self, values: Floats, levels: Sequence[float]) -> Floats:
        """Quantiles of the values that are not NaN, none of which is one person's value.

        A plain quantile is somebody's cell, so it passes only if a crowd shares it. Otherwise the
        mean of the crowd nearest in rank stands for it. That crowd must leave out the least and
        the greatest value, so a median takes 7 people and a quartile 13.

        A weighted quantile that falls on someone with over a crowd's share of the weight is NaN.
        """
        seen = np.flatnonzero(~np.isnan(values) & (self.weights is None or self.weights > 0))
        if self.people is None and self.weights is None:
            ordered, gate = np.sort(values[seen]), self
        else:
            order = seen[np.argsort(values[seen], kind="stable")]
            ordered, gate = values[order], self[order]
        if gate.weights is None:
            return np.array([gate._quantile(ordered, level) for level in levels])
        return gate._weighted_quantiles(ordered, gate.weights, np.array(levels))

    def _weighted_quantiles(self, ordered: Floats, weights: Floats, levels: Floats) -> Floats:
        if not self.admits(weights > 0):
            return levels * np.nan
        middles, last, plain = np.cumsum(weights) - weights / 2, len(ordered) - 1, Gate(self.people)
        targets = middles[0] + levels * (middles[-1] - middles[0])
        places = np.interp(targets, middles, np.arange(last + 1))
        masses = weights if self.people is None else np.bincount(self.people, weights)[self.people]
        exposed = masses > weights.sum() / CROWD
        if exposed.any():
            exposed &= ~self.shared(ordered)
        hidden = exposed[np.floor(places).astype(int)] | exposed[np.ceil(places).astype(int)]
        return np.where(hidden, np.nan, [plain._quantile(ordered, x / last) for x in places])

    def _quantile(self, ordered: Floats, level: float) -> float:
        if not len(ordered):
            return math.nan
        place = level * (len(ordered) - 1)
        below, above = (self._around(ordered, rank(place)) for rank in (math.floor, math.ceil))
        return below + (place % 1) * (above - below)

    def _around(self, ordered: Floats, rank: int) -> float:
        """The value at this rank if it is shared, or else the mean of the people around it."""
        ties = slice(
            ordered.searchsorted(ordered[rank]), ordered.searchsorted(ordered[rank], "right")
        )
        if self[ties].admits(np.ones(ties.stop - ties.start, bool)):
            return float(ordered[rank])
        reach = CROWD // 2
        while reach < rank < len(ordered) - 1 - reach:
            near = slice(rank - reach, rank + reach + 1)
            sums, rows = (self[near]._by_person(x) for x in (ordered[near], np.ones(2 * reach + 1)))
            if len(sums) >= CROWD:
                return float(np.mean(sums / rows))
            reach += 1 + reach // 8
        return math.nan

    def summable(self, values: Floats, groups: Ints, size: int) -> Bools:
        """For each of `size` groups, whether the sum or the mean of its values may be shown.

        It takes a crowd with values. Sixty zeros and one claim would still give the claim away, so
        a crowd must also depart from the group's usual value, with no one person dominant. Values
        that a crowd shares, such as yes and no, give nobody away.

        A figure of the whole table gives a withheld group's away by subtraction, so it is to be
        taken over the groups that pass.
        """
        groups = np.where(np.isnan(values), -1, groups)
        passes, shared = self.crowded(groups, size), self.shared(values)
        for group in np.flatnonzero(passes):
            rows = np.flatnonzero(groups == group)
            own, quotable = values[rows], shared[rows]
            if not quotable.all():
                usual = float(np.median(own))
                usual = usual if quotable[own == usual].any() else 0.0
                weights = 1.0 if self.weights is None else self.weights[rows]
                parts = self[rows]._by_person(weights * np.abs(own - usual))
                is_spread = np.count_nonzero(parts) >= CROWD
                passes[group] = is_spread and parts.max() <= MOST_DOMINANCE * parts.sum()
        return passes

    def border(self, values: Floats, cut: float) -> float:
        """A threshold for `value <= threshold` near `cut` that is no one person's value.

        It is the roundest number that parts the rows as `cut` does. NaN unless there is a crowd on
        each side.
        """
        below, above = values <= cut, values > cut
        if not (self.admits(below) and self.admits(above)):
            return math.nan
        low, high = float(values[below].max()), float(values[above].min())
        may_quote = self.admits(values == low)
        return roundest(low if may_quote else math.nextafter(low, high), math.nextafter(high, low))

    def capped(self, parts: int) -> "Gate":
        """With the heaviest people's weights cut, until each of so many equal parts is a crowd.

        A centre that is fitted with these weights is nobody's own place.
        """
        if self.weights is None:
            return self
        people = np.arange(len(self.weights)) if self.people is None else self.people
        masses = np.bincount(people, self.weights)
        ordered = np.sort(masses[masses > 0])[::-1]
        rest, places = np.cumsum(ordered[::-1])[::-1], min(CROWD * parts, len(ordered))
        # With the k heaviest at the cap, the cap is the others' weight over the places left.
        cap = (rest[:places] / (places - np.arange(places))).min()
        return self.weighted(self.weights * (cap / masses[people].clip(cap)))

    def per_person(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean value and the whole weight of each person who has any weight."""
        weights = np.ones(len(values)) if self.weights is None else self.weights
        masses = self._by_person(weights)
        has_weight = masses > 0
        if self.people is not None:
            values = self._by_person(weights * values) / masses.clip(1e-300)
        return values[has_weight], masses[has_weight]

    def _by_person(self, values: Floats) -> Floats:
        if self.people is None:
            return values
        return np.bincount(pd.factorize(self.people)[0], values).astype(np.float64)


def effective_size(weights: Floats) -> float:
    """Kish's: how many equal weights these are worth."""
    if not weights.any():
        return 0.0
    scaled = weights / weights.max()
    return float(scaled.sum() ** 2 / (scaled @ scaled))


def roundest(low: float, high: float) -> float:
    """The number from `low` to `high` that takes fewest digits to say."""
    top = math.ceil(math.log10(max(abs(low), abs(high), 1e-300)))
    for digits in range(-top, 17 - top):
        for step in (10.0**-digits, 10.0**-digits / 2):
            nearest = round((low + high) / 2 / step) if step else 0
            for multiple in (nearest, nearest - 1, nearest + 1):
                if low <= (value := round(multiple * step, digits + 1)) <= high:
                    return value
    return low
