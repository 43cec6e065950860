"""From a mean of K, and a discount or a standard deviation, to parameters."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import brentq

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError

Moments = Callable[[float, float], tuple[float, float]]
"""The mean and sd of K, given a discount and a mass."""

SD_ROUNDING = 1e-3
"""An sd this close to the end of its range is taken to be that end, rounded."""


def moments(pmf: Floats) -> tuple[float, float]:
    """The mean and sd of a distribution on 1, 2, 3, ..."""
    places = np.flatnonzero(pmf)
    k, weights = places + 1.0, pmf[places] / pmf.sum()
    mean = float((k * weights).sum())
    return mean, math.sqrt(((k - mean) ** 2 * weights).sum())


def solve_mass(
    of: Moments, discount: float, mean: float, start: float = 1.0, most: float = 1e30
) -> float:
    """The mass that gives this mean, which rises with it."""

    @functools.cache
    def miss(log_mass: float) -> float:
        return math.log(of(discount, math.exp(log_mass))[0] / mean)

    near = math.log(start)
    step = -math.copysign(min(0.01 + 2 * abs(miss(near)), 2.0), miss(near))
    while miss(far := min(max(near + step, math.log(1e-30)), math.log(most))) * miss(near) > 0:
        if far == near:
            side = "below" if step > 0 else "above"
            raise InputError(
                f"at a discount of {discount:g} the mean of K must be {side} "
                f"{mean * math.exp(miss(far)):.6g}, got {mean!r}"
            )
        near, step = far, 2 * step
    return math.exp(brentq(miss, near, far, xtol=1e-7))


def solve_discount(
    of: Moments, discounts: Sequence[float], mean: float, sd: float
) -> tuple[float, float]:
    """The discount, within those listed, and the mass that give this mean and sd.

    At a fixed mean, the sd rises with the discount.
    """
    masses: dict[float, float] = {}

    @functools.cache
    def sd_at(discount: float) -> float:
        nearest = min(masses, key=lambda other: abs(other - discount), default=None)
        start = 1.0 if nearest is None else masses[nearest]
        masses[discount] = solve_mass(of, discount, mean, start)
        return of(discount, masses[discount])[1]

    low = discounts[0]
    for high in discounts[1:] if sd > sd_at(low) else ():
        if sd <= sd_at(high):
            discount = float(brentq(lambda at: math.log(sd_at(at) / sd), low, high, xtol=1e-7))
            sd_at(discount)
            return discount, masses[discount]
        low = high
    if math.isclose(sd, sd_at(low), rel_tol=SD_ROUNDING):
        return low, masses[low]
    raise InputError(
        f"with a mean of {mean:g}, this family can give K an sd from {sd_at(discounts[0]):.4g} "
        f"to {sd_at(discounts[-1]):.4g}, got {sd!r}"
    )
