"""Tiers as they are scored: in its parent, a row goes to the tier with the highest linear score.

A segment's *parent* is the natural group that it is cut from, or several that were merged. A parent
that is kept whole has one tier.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.cells import Cells

REACH = 0.75
"""In sds: how much further out than `Cells.centres` a floor lies. Nothing is unlike a little."""
_FARTHEST = 5.0
"""In sds from the parent's centre. A wild value counts as no more."""
_FILLINGS = 32
"""The values over which missing cells are averaged, which gives a probability to about 0.03."""
_LOGIT_PER_PROBIT = 1.7
"""Φ(x) is within 0.01 of the logistic function of this times x."""


class Tiers(NamedTuple):
    """A score is `slopes · (features − centre) + intercept`. See `features`."""

    parent: Ints
    """(segment,)."""
    slopes: Floats
    """(segment, feature)."""
    intercepts: Floats
    """(segment,)."""
    centres: Floats
    """(parent, feature)."""
    factors: Floats
    """(parent, feature, factor): with `noise`, the covariance from which gaps are filled."""
    noise: Floats
    """(parent, feature): the variance that is each feature's own."""
    softness: Floats
    """(parent,): probabilities go as exp(score / softness). At zero the borders are sharp."""
    reach: float = REACH

    @property
    def is_tier(self) -> Bools:
        """(segment,): whether it is only a part of its parent."""
        return np.asarray(np.bincount(self.parent)[self.parent] > 1)

    def take(self, order: Ints) -> "Tiers":
        """The segments in another order."""
        return self._replace(
            parent=self.parent[order], slopes=self.slopes[order], intercepts=self.intercepts[order]
        )

    def split(self, by_parent: Floats, values: Floats, doubts: Floats | None = None) -> Floats:
        """From (row, parent) probabilities to (row, segment), for rows with these features.

        `doubts` are the variances of the numeric features' true values about them.
        """
        by_segment = by_parent[:, self.parent]
        for parent in np.unique(self.parent[self.is_tier]):
            by_segment[:, self.parent == parent] *= self._chances(parent, values, doubts).T
        return by_segment

    def labels(self, parents: Ints, values: Floats) -> Ints:
        """The segment with the highest score, for rows in these parents."""
        labels = np.zeros(len(parents), np.int64)
        for parent in range(len(self.centres)):
            own, rows = np.flatnonzero(self.parent == parent), np.flatnonzero(parents == parent)
            best = self.scores(parent, values[rows]).argmax(axis=0) if len(own) > 1 else 0
            labels[rows] = own[best]
        return labels

    def scores(self, parent: int, values: Floats) -> Floats:
        """(tier of the parent, row), with each gap at its mean."""
        return self._linear(parent, self.filled(parent, values))

    def filled(self, parent: int, values: Floats) -> Floats:
        """The features less the parent's centre, with each gap at its mean."""
        return fill(offsets(values, self.centres[parent]), self.factors[parent], self.noise[parent])

    def _linear(self, parent: int, centred: Floats) -> Floats:
        """Summed in a fixed order, so that a row's score does not depend on the other rows."""
        own = self.parent == parent
        scores = np.repeat(self.intercepts[own, None], len(centred), axis=1)
        for column, slopes in zip(centred.T, self.slopes[own].T, strict=True):
            scores += slopes[:, None] * np.ascontiguousarray(column)
        return scores

    def _chances(self, parent: int, values: Floats, doubts: Floats | None) -> Floats:
        """(tier of the parent, row), with missing cells integrated out."""
        centred = offsets(values, self.centres[parent])
        missing, factors = np.isnan(centred), self.factors[parent]
        scores = self._linear(parent, np.where(missing, 0.0, centred))
        softness = self._softness(parent, scores, doubts)
        chances, rows = soften(scores, softness), np.flatnonzero(missing.any(axis=1))
        if len(rows) and factors.size:
            mean, root = _factor_law(centred[rows], factors, self.noise[parent])
            pull = (self.slopes[self.parent == parent] * missing[rows, None, :]) @ factors
            drawn = pull @ (mean + root @ _normals(factors.shape[1]))  # (row, tier, filling)
            each = soften(scores[:, rows, None] + drawn.swapaxes(0, 1), softness[:, rows, None])
            chances[:, rows] = np.ascontiguousarray(each).mean(axis=2)
        return chances

    def _softness(self, parent: int, scores: Floats, doubts: Floats | None) -> Floats:
        """(tier, row). A noisy row's lead over each tier is less sure, and its best tier stays."""
        if doubts is None:
            return np.broadcast_to(self.softness[parent], scores.shape)
        slopes = self.slopes[self.parent == parent, : doubts.shape[1]]
        best = slopes[scores.argmax(axis=0)]
        variances = np.array([((best - own) ** 2 * doubts).sum(axis=1) for own in slopes])
        return np.asarray(np.sqrt(self.softness[parent] ** 2 + variances / _LOGIT_PER_PROBIT**2))


def features(cells: Cells, reach: float = REACH) -> Floats:
    """(row, feature): each numeric cell, then an indicator for each level. NaN where missing."""
    numeric = cells.centres()
    if cells.upper is not cells.lower:
        below, above = np.isinf(cells.lower), np.isinf(cells.upper)
        numeric = np.where(below & above, np.nan, numeric + reach * (above * 1.0 - below))
    levels = [
        np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(count))
        for codes, count in zip(cells.codes.T, cells.levels, strict=True)
    ]
    return np.hstack([numeric, *levels]) if levels else numeric


def feature_columns(numeric: int, levels: Ints) -> Ints:
    """The column of each feature: the numeric ones, then the categories, in one run."""
    return np.repeat(np.arange(numeric + len(levels)), [1] * numeric + list(levels))


def offsets(values: Floats, centre: Floats) -> Floats:
    """The features as scores take them."""
    return np.asarray((values - centre).clip(-_FARTHEST, _FARTHEST))


def fill(centred: Floats, factors: Floats, noise: Floats) -> Floats:
    """Each NaN as its mean given the row's other features."""
    missing = np.isnan(centred)
    filled, rows = np.where(missing, 0.0, centred), np.flatnonzero(missing.any(axis=1))
    if len(rows) and factors.size:
        filled[rows] += (
            missing[rows] * (factors @ _factor_law(centred[rows], factors, noise)[0])[..., 0]
        )
    return filled


def soften(scores: Floats, softness: float | Floats) -> Floats:
    """Probabilities along the first axis."""
    behind = scores - scores.max(axis=0)
    odds = np.exp(behind / np.maximum(softness, 1e-100))
    return np.asarray(odds / sum(odds))


def _factor_law(centred: Floats, factors: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """The mean (row, factor, 1), and a root of the covariance, given the features that are seen."""
    seen = ~np.isnan(centred)
    weighted = (seen / noise)[:, None, :] * factors.T
    covariance = np.linalg.inv(weighted @ factors + np.eye(factors.shape[1]))
    mean = covariance @ (weighted @ np.where(seen, centred, 0.0)[:, :, None])
    return mean, np.linalg.cholesky(covariance)


def _normals(count: int) -> Floats:
    """(factor, filling): a rank-1 lattice, as standard normal points."""
    steps = np.resize([1, 7, 13, 5, 11, 3, 15, 9], count)[:, None] * np.arange(_FILLINGS)
    return np.asarray(ndtri((steps % _FILLINGS + 0.5) / _FILLINGS))
