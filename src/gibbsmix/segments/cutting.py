"""Cutting a parent into compact tiers, by one loss.

With C the covariance of the parent's features and λ its largest eigenvalue, a row x is at a squared
distance d_k = (x − c_k)ᵀ C (x − c_k) / λ from tier k's centre. So what several columns share counts
for more than what one has to itself. The loss is the mean of (Σ_k d_k⁻²)^(−1/2): the distance to
the nearest centre, with the corners rounded. That is fuzzy c-means (Bezdek 1981) with m = 1.5. It
has far fewer near-equal optima than k-means' loss, so other samples give more nearly the same cut.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.segments.response_style import Level, levelled
from gibbsmix.segments.tiers import fill, offsets

DIRECTIONS = 4
"""The leading ones are kept. Five centres span no more, and in many more all centres would meet."""
_RARE = 0.1
"""A category counts as much as a numeric column, or less if its variance is below this."""
_SUPPORTED = 0.05
"""The R² with another column at which a category counts half. A lone label counts for little."""
_OWN_VARIANCE = 0.02
"""The least share of a feature's variance that the others do not tell, when a gap is filled."""
_MOST_STEPS, _STILL = 300, 1e-3
"""The search ends when no centre moves by this share of the parent's spread."""


class Cut(NamedTuple):
    """One way to cut a parent."""

    slopes: Floats
    """(tier, feature)."""
    intercepts: Floats
    loss: float
    """Summed over the rows. Infinite if some tier cannot be given a crowd."""


class Layout(NamedTuple):
    """What the features are."""

    columns: Ints
    """Of each feature: the numeric columns, then the categories."""
    numeric: int
    importance: Floats
    """(column,): how much each counts, up to one."""
    batteries: tuple[Floats, ...] = ()
    """From `agreeing`."""
    level: Level = "one"


class Cloud:
    """The rows of a parent, as (direction, row) `points` whose distances are those of the loss."""

    def __init__(self, values: Floats, layout: Layout, weights: Floats, gate: Gate) -> None:
        self._weights, self._gate = weights, gate
        shares, seen = weights / weights.sum(), ~np.isnan(values)
        present = (shares @ seen).clip(1e-9)
        self.centre = shares @ np.where(seen, values, 0.0) / present
        centred = offsets(values, self.centre)
        known = np.where(seen, centred, 0.0)
        covariance = (known.T * shares) @ known / np.sqrt(np.outer(present, present))
        scales = _scales(covariance, layout)
        scaled = covariance * np.outer(scales, scales)
        batteries = () if layout.level == "full" else layout.batteries
        shrink = levelled(scaled, batteries, layout.level, len(values))
        spreads, axes = np.linalg.eigh(shrink @ scaled @ shrink)
        # A battery's noise is already gone, so its further patterns can be kept.
        kept = DIRECTIONS * (2 if batteries else 1)
        padding = (0, max(kept - len(spreads), 0))
        spreads = np.pad(spreads[::-1][:kept].clip(0), padding)
        axes = np.pad(shrink @ axes[:, ::-1][:, :kept], ((0, 0), padding)) * scales[:, None]
        axes *= np.where(axes.sum(axis=0) < 0, -1, 1) * (spreads > 1e-9 * spreads[0])
        self.factors = covariance @ axes / np.sqrt(spreads.clip(1e-300))
        variances = covariance.diagonal()
        self.noise = np.maximum(variances - (self.factors**2).sum(1), _OWN_VARIANCE * variances)
        self.noise += 1e-9
        self._axes = axes * np.sqrt(spreads / max(spreads[0], 1e-300))
        self.points = (fill(centred, self.factors, self.noise) @ self._axes).T.copy()
        self._spread = math.sqrt(spreads[0])

    def cut(self, count: int, start: Ints | None = None) -> Cut:
        """From these tiers, or from equal slices along the leading direction. Nothing is random."""
        points, weights = self.points, self._weights
        if count == 1:
            loss = float((points**2).sum(axis=0) @ weights)
            return Cut(np.zeros((1, len(self.centre))), np.zeros(1), loss)
        start = _slices(points[0], count) if start is None else start
        members = (start == np.arange(count)[:, None]) * weights
        centres = members @ points.T / members.sum(axis=1, keepdims=True).clip(1e-300)
        centres, loss = _descend(points, weights, centres, self._spread)
        scores = centres @ points - (centres**2).sum(axis=1, keepdims=True) / 2
        raised = self._to_crowds(scores)
        intercepts = (0.0 if raised is None else raised) - (centres**2).sum(axis=1) / 2
        return Cut(centres @ self._axes.T, intercepts, math.inf if raised is None else loss)

    def _to_crowds(self, scores: Floats) -> Floats | None:
        """What to add to each tier's score so that none is under a crowd, if anything will do."""
        count = len(scores)
        raised = np.zeros(count)
        for _ in range(20 * count):
            current = scores + raised[:, None]
            people = self._gate.counts(current.argmax(axis=0), count)
            if people[tier := int(people.argmin())] >= CROWD:
                return raised
            behind = np.unique((current.max(axis=0) - current[tier]).round(9))
            behind = behind[behind > 0]
            if len(behind) < 2:
                break
            raised[tier] += behind[:2].mean()
        return None


def _slices(positions: Floats, count: int) -> Ints:
    """As near to equal as they can be if equal rows stay together, so that no two start alike."""
    _, places, ties = np.unique(positions.round(9), return_inverse=True, return_counts=True)
    steps = np.arange(1, count)
    firsts = np.searchsorted(np.cumsum(ties) - ties / 2, steps * len(positions) / count)
    firsts = np.maximum.accumulate((firsts - steps).clip(0, max(len(ties) - count, 0))) + steps
    return np.searchsorted(firsts, places, "right")


def _scales(covariance: Floats, layout: Layout) -> Floats:
    """One for a numeric column that matters. A category counts as far as others bear it out."""
    columns, numeric, variances = layout.columns, layout.numeric, covariance.diagonal()
    scales = layout.importance[columns]
    if numeric == len(columns):
        return scales
    totals = np.bincount(columns, variances)[columns]
    shared = covariance**2 / np.outer(variances, variances).clip(1e-12)
    support = (shared * (columns != columns[:, None])).max(axis=1)
    support = (np.bincount(columns, support * variances)[columns] + 1e-6) / totals.clip(1e-6)
    typical = variances[:numeric].mean() if variances[:numeric].any() else 1.0
    squares = typical / totals.clip(_RARE) * support / (support + _SUPPORTED)
    scales[numeric:] *= np.sqrt(squares[numeric:])
    return scales


def _descend(
    points: Floats, weights: Floats, centres: Floats, spread: float
) -> tuple[Floats, float]:
    """Move each centre to the mean of the rows, weighted by the loss's slope, until it is still."""
    unit = max(spread, 1e-12)
    x, w = (points / unit).astype(np.float32), (weights / weights.mean()).astype(np.float32)
    lengths, c = (x * x).sum(axis=0), (centres / unit).astype(np.float32)
    for _ in range(_MOST_STEPS):
        squares = (-2 * c) @ x
        squares += lengths
        squares += (c * c).sum(axis=1, keepdims=True)
        inverse = 1 / np.maximum(squares, np.float32(1e-5), out=squares)
        pull = inverse * inverse
        losses = 1 / np.sqrt(pull.sum(axis=0))
        pull *= inverse
        pull *= w * losses * losses * losses
        c, before = pull @ x.T / pull.sum(axis=1, keepdims=True), c
        if np.abs(c - before).max() < _STILL:
            break
    return c.astype(np.float64) * unit, float(losses @ weights) * unit**2
