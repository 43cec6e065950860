"""95% intervals for a mean and for a difference of means, which hold for rare and skewed outcomes.

A rate gets the exact interval of Clopper and Pearson, at the effective size of a weighted sample
(Korn and Graubard 1998). An amount gets the Bayesian bootstrap's, from three moments. Most samples
of a skewed amount lack their share of large values, so the end on the long side allows for one
more such customer, as the gamma interval of Fay and Feuer (1997) does.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, gammainc, gammaincinv, ndtr, ndtri, stdtrit

from gibbsmix.core.arrays import Floats
from gibbsmix.core.privacy import effective_size
from gibbsmix.posterior.posterior import CREDIBLE

TAIL = (1 - CREDIBLE) / 2
LEAST_CARRIERS = 7
"""A mean that rests on fewer customers' worth of departures from the median gets no interval."""
_LEAST_TAIL = 10
"""The fewest values to which a tail is fitted."""


class Estimate(NamedTuple):
    """A figure and its interval, whose ends are NaN where none can be given."""

    value: float
    lower: float = math.nan
    upper: float = math.nan

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate, by the method of Zou and Donner (2008)."""
        value = self.value - other.value
        below = math.hypot(self.value - self.lower, other.upper - other.value)
        above = math.hypot(self.upper - self.value, other.value - other.lower)
        return Estimate(value, value - below, value + above)


def rate(values: Floats, weights: Floats, least: float = 0) -> Estimate:
    """The mean of zeros and ones. It has an interval if at least so many are of each."""
    share, size = float(np.average(values, weights=weights)), rate_size(values, weights)
    yes, no = size * share, size * (1 - share)
    if min(yes, no) < least - 1e-9:
        return Estimate(share)

    def lowest(these: float, others: float) -> float:
        bound = float(betaincinv(these, others + 1, TAIL)) if these else 0.0
        return bound * _allowing_for_selection(these, least) if least else bound

    return Estimate(share, lowest(yes, no), 1 - lowest(no, yes))


def rate_size(values: Floats, weights: Floats) -> float:
    """How many equal rows would give the rate as surely. It is never more than Kish's size."""
    share = np.average(values, weights=weights)
    variance = np.sum((weights / weights.sum() * (values - share)) ** 2)
    size = effective_size(weights)
    return float(min(size, share * (1 - share) / variance)) if variance > 1e-24 else size


def amount(values: Floats, weights: Floats) -> Estimate:
    """The mean of any numbers. It has no interval where a few customers carry it."""
    shares, size = weights / weights.sum(), effective_size(weights)
    mean, usual = float(shares @ values), float(np.median(values))
    carriers = effective_size(shares * np.abs(values - usual))
    least = min(LEAST_CARRIERS, size / 5)  # Half of a bell's rows carry it, however few they are.
    if carriers < least or size < 2 or _has_wild_tail(values):
        return Estimate(mean)
    parts = shares * (values - mean)
    unit = np.abs(parts).max()  # Cubes of the values themselves could overflow.
    freedom = max(effective_size(shares**2) - 1, 1)  # Satterthwaite's.
    parts, t = parts / unit, float(stdtrit(freedom, 1 - TAIL))
    # The customer whom the sample lacks lies a multiple of skewness × sd from the mean. A small
    # sample understates the skewness most. The multiple was set on simulated log-normals.
    unseen = (2 + 10 / math.sqrt(size)) * np.sum(parts**3) / np.sum(parts**2)
    ends = []
    for side in (-1, 1):
        own = np.append(side * parts, max(side * unseen, 0))
        reach = own[-1] + _quantile(own, t) * math.sqrt(size / (size - 1))
        end = mean + side * reach * unit
        if side * (usual - end) > 0:
            end = usual + (end - usual) * _allowing_for_selection(carriers, least)
        ends.append(float(end))
    return Estimate(mean, *ends)


def _has_wild_tail(values: Floats) -> bool:
    """Whether the tail's shape says that a few carry the mean, even if the sample has missed them.

    A log-normal is fitted to the top third. Half of its mean comes from a share Φ(−σ) of the rows.
    """
    ordered = np.sort(values[values > 0])
    count, top = len(ordered), len(ordered) // 3
    if top < _LEAST_TAIL:
        return False
    scores = ndtri((np.arange(count - top, count) + 0.5) / count)
    sigma = np.polyfit(scores, np.log(ordered[-top:]), 1)[0]
    return bool(count * ndtr(-sigma) < LEAST_CARRIERS / 2)


def _quantile(parts: Floats, z: float) -> float:
    """Of Σ (E − 1) × part for standard exponentials E, by Wilson and Hilferty's cube."""
    sd = math.sqrt(parts @ parts)
    skew = 2 * float(np.sum(parts**3)) / sd**3
    a = skew * (z - skew / 6) / 6
    return sd * (z - skew / 6) * (1 + a + a * a / 3)


def _allowing_for_selection(count: float, least: float) -> float:
    """The factor by which a Poisson count's lower bound falls, given that it reached `least`.

    An interval that is shown only for enough buyers is shown mostly where chance gave too many.
    """
    plain = float(gammaincinv(count, TAIL))

    def excess(mean: float) -> float:
        return float(gammainc(count, mean) - TAIL * gammainc(least, mean))

    if excess(plain / 100) >= 0:
        return 0.0
    return 1.0 if excess(plain) <= 1e-9 else float(brentq(excess, plain / 100, plain)) / plain
