"""Distributions that stand in place of a number, so that the parameter is sampled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, gammaln, xlog1py, xlogy

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import check_number


@dataclass(frozen=True)
class Gamma:
    """Density proportional to x^(shape − 1) · exp(−rate · x), with mean shape / rate."""

    shape: float
    rate: float

    def __post_init__(self) -> None:
        check_number("Gamma shape", self.shape, above=0)
        check_number("Gamma rate", self.rate, above=0)


@dataclass(frozen=True)
class Beta:
    """Density proportional to x^(a − 1) · (1 − x)^(b − 1), with mean a / (a + b)."""

    a: float
    b: float

    def __post_init__(self) -> None:
        check_number("Beta a", self.a, above=0)
        check_number("Beta b", self.b, above=0)


@dataclass(frozen=True)
class Normal:
    """The normal distribution with this mean and standard deviation."""

    mean: float
    sd: float

    def __post_init__(self) -> None:
        check_number("Normal mean", self.mean)
        check_number("Normal sd", self.sd, above=0)


def log_gamma(x: Floats, shape: float | Floats, rate: float | Floats) -> Floats:
    """The log density of `Gamma`. `scipy.stats` has all three, but is slow to import."""
    return np.asarray(xlogy(shape, rate) + xlogy(shape - 1, x) - rate * x - gammaln(shape))


def log_beta(x: Floats, a: float, b: float) -> Floats:
    """The log density of `Beta`."""
    return np.asarray(xlogy(a - 1, x) + xlog1py(b - 1, -x) - betaln(a, b))


def log_normal(x: Floats, mean: float | Floats, sd: float | Floats) -> Floats:
    """The log density of `Normal`."""
    return np.asarray(-0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - 0.5 * np.log(2 * np.pi))
