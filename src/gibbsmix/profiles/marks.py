"""Which differences between a segment and the rest are more than chance.

A share gets Fisher's exact test. A mean must pass Welch's test of the values and also a test of
their ranks, since a skewed amount misleads the first on its low side and a rare one the second on
its high side. Sizes are effective numbers of people, so weights and repeated rows earn nothing.
"""

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from gibbsmix.core.arrays import Bools, Floats
from gibbsmix.core.privacy import CROWD
from gibbsmix.outcomes.summary import is_rate
from gibbsmix.profiles.members import Members

LEVEL = 0.05
"""The most chance that a table has any false mark."""


class Tester:
    """For the rows that have a value in one column. Its arrays are (own or rest, segment)."""

    def __init__(self, members: Members, seen: Bools) -> None:
        self._seen, self._labels, self._count = seen, members.labels[seen], members.count
        gate, ones = members.gate[seen], np.ones(len(self._labels))
        self._weights = ones if gate.weights is None else gate.weights
        each = (self._labels == segment for segment in range(self._count))
        squares = np.array([np.sum(gate[rows].per_person(ones[rows])[1] ** 2) for rows in each])
        self._masses = self._sums(ones).clip(1e-300)
        self._sizes = self._masses**2 / np.array([squares, squares.sum() - squares]).clip(1e-300)

    def scores(self, values: Floats) -> Floats:
        """Each segment's two-sided p-value, as a signed normal score. NaN where a side is few."""
        scores, can = np.full(self._count, np.nan), self._sizes.min(axis=0) >= CROWD
        if can.any():
            values = values[self._seen]
            with np.errstate(all="ignore"):
                signs, chances = (
                    self._of_share(values) if is_rate(values) else self._of_mean(values)
                )
            scores[can] = (-signs * ndtri(np.nan_to_num(chances, nan=1).clip(1e-300, 1) / 2))[can]
        return scores

    def _sums(self, values: Floats) -> Floats:
        own = np.bincount(self._labels, self._weights * values, self._count)
        return np.array([own, own.sum() - own])

    def _means(self, values: Floats) -> Floats:
        return np.asarray(self._sums(values) / self._masses)

    def _of_share(self, values: Floats) -> tuple[Floats, Floats]:
        from scipy.stats import hypergeom

        shares, sizes = self._means(values), np.rint(self._sizes)
        yes = np.rint(shares * sizes)
        urn = sizes.sum(axis=0), yes.sum(axis=0), sizes[0]
        tail = np.minimum(hypergeom.cdf(yes[0], *urn), hypergeom.sf(yes[0] - 1, *urn))
        return np.sign(shares[0] - shares[1]), 2 * tail

    def _of_mean(self, values: Floats) -> tuple[Floats, Floats]:
        places = np.unique(values, return_inverse=True)[1]
        mass = np.bincount(places, self._weights)
        ranks = ((np.cumsum(mass) - mass / 2) / mass.sum() - 0.5)[places]
        spread = np.average(ranks**2, weights=self._weights) * (1 / self._sizes).sum(axis=0)
        by_rank = np.subtract(*self._means(ranks)) / np.sqrt(spread)

        values = (values - np.median(values)) / np.ptp(values)
        means = self._means(values)
        errors = (self._means(values**2) - means**2).clip(1e-24) / (self._sizes - 1)
        freedom = errors.sum(axis=0) ** 2 / (errors**2 / (self._sizes - 1)).sum(axis=0)
        t = (means[0] - means[1]) / np.sqrt(errors.sum(axis=0))
        return np.sign(t), 2 * np.maximum(stdtr(freedom, -np.abs(t)), ndtr(-np.sign(t) * by_rank))


def real(scores: Floats) -> Floats:
    """The signs of the scores that pass Holm's correction for their number, and 0 for the rest."""
    tested = np.flatnonzero(~np.isnan(scores))
    order = tested[np.argsort(-np.abs(scores.flat[tested]))]
    passes = 2 * ndtr(-np.abs(scores.flat[order])) * np.arange(len(order), 0, -1) <= LEVEL
    marks = np.sign(scores)
    marks.flat[order[~np.logical_and.accumulate(passes)]] = 0
    return np.asarray(marks)
