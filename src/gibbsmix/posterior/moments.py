"""The moments of a Gaussian component's values as observed: transformed, rounded and clipped.

A column's value is an increasing function g of one standard normal Z. Replace g by a staircase
that has g's own values, and steps where g passes halfway between them. Every moment of a staircase
is a sum over its steps, and is exact where g itself has steps, as a count or a floor does. Where g
is smooth the error is of order h² in the spacing h, and a second staircase at 2h cancels that.

Covariances follow from Mehler's formula. With Hermite coefficients aₙ = E[g(Z) Heₙ(Z)] / √n!,

    Cov(g(X), f(Y)) = Σₙ ρⁿ aₙ bₙ,  for n ≥ 1 and Corr(X, Y) = ρ.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.special import eval_hermitenorm, gammaln, ndtr

from gibbsmix.core.arrays import Floats
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.tables.encode.scales import Scale

# In standard deviations. A log-normal's variance comes from around twice the sd of its log, so
# this reach serves up to an sd of 4. Relative errors are then below about 1e-3.
_REACH, _SPACING = 12.0, 0.125
# The terms left out of Mehler's series hold under 3% of a variance, times ρ to this power.
_TERMS = 128
_TAYLOR_TERMS = 5  # Enough to carry a step to the middle of its cell, at the last term's frequency.
_NEGLIGIBLE = 1e-5
_LARGEST = 1e150  # Its square is finite.
_PART = 256  # Components at a time, so that their steps stay in the cache.


class _Staircase(NamedTuple):
    """Both staircases of some components as one, with the weights that cancel their errors."""

    median: Floats
    """(component,): g(0)."""
    places: Floats
    """(component, step), in standard deviations."""
    rises: Floats
    """(component, step): how much g − g(0) grows there."""
    levels: Floats
    """(component, step): g − g(0) halfway up the step."""

    def expectation(self, rises: Floats) -> Floats:
        """Of the function that is zero at Z = 0, and has these rises at the steps."""
        beyond = np.copysign(ndtr(-np.abs(self.places)), self.places)
        return np.asarray(np.einsum("cs,cs->c", rises, beyond))


def observed_moments(
    mixtures: Mixtures, scales: list[Scale], pairs: tuple[np.ndarray, np.ndarray]
) -> tuple[Floats, Floats]:
    """Each component's means (component, column), and its covariances (component, pair)."""
    count, sds, (j, i) = len(mixtures.weights), np.sqrt(mixtures.variances), pairs
    means, covariances = np.empty(sds.shape), np.empty((count, len(j)))
    crossed = j != i
    terms = _TERMS if crossed.any() and not all(map(is_linear, scales)) else 1
    for part in (slice(start, start + _PART) for start in range(0, count, _PART)):
        sd = sds[part]
        variances, hermite = np.empty(sd.shape), np.zeros((terms, *sd.shape))
        for c, scale in enumerate(scales):
            means[part, c], variances[:, c], own = _moments(
                scale, mixtures.means[part, c], sd[:, c], terms
            )
            hermite[: len(own), :, c] = own
        covariances[part] = variances[:, j]
        if crossed.any():
            a, b = j[crossed], i[crossed]
            correlations = mixtures.covariances[part, a, b] / (sd[:, a] * sd[:, b])
            covariances[part, crossed] = _mehler(hermite, a, b, correlations.clip(-1, 1))
    return means, covariances


def observed_means(scale: Scale, means: Floats, sds: Floats, coarser: int = 1) -> Floats:
    """The mean of the value as observed, for each Gaussian law of its latent."""
    if is_linear(scale):
        return scale.from_latent(means)
    result = np.empty(len(means))
    for start in range(0, len(means), _PART * coarser):
        part = slice(start, start + _PART * coarser)
        stairs = _staircase(scale, means[part], sds[part], coarser * _SPACING)
        result[part] = stairs.median + stairs.expectation(stairs.rises)
    return result


def is_linear(scale: Scale) -> bool:
    """Whether a Gaussian latent is observed as a Gaussian value."""
    clipped = scale.floor is not None or scale.ceiling is not None or scale.never_negative
    return scale.transform.is_identity and not (scale.rounded or clipped)


def _moments(scale: Scale, means: Floats, sds: Floats, terms: int) -> tuple[Floats, Floats, Floats]:
    """Means, variances, and the first Hermite coefficients as (term, component)."""
    if is_linear(scale):
        sds = np.minimum(sds * scale.spread, _LARGEST)
        return scale.from_latent(means), sds**2, sds[None]
    stairs = _staircase(scale, means, sds, _SPACING)
    shift = stairs.expectation(stairs.rises)
    variances = stairs.expectation(2 * stairs.levels * stairs.rises) - shift**2
    middles, functions = _hermite_functions()
    hermite, part = np.zeros((terms, len(means))), stairs.rises
    for power in range(_TAYLOR_TERMS):
        hermite += functions[power, :terms] @ part.T
        part = part * (middles - stairs.places) / (power + 1)
    return stairs.median + shift, variances.clip(0), hermite


def _staircase(scale: Scale, means: Floats, sds: Floats, spacing: float) -> _Staircase:
    grid, means, sds = _grid(spacing), means[:, None], sds[:, None]
    values = scale.observe(means + sds * grid)
    median = values[:, len(grid) // 2]
    left, right, weights = _cells(len(grid))
    halfway = scale.to_latent(values[:, left] / 2 + values[:, right] / 2)
    # A step stays strictly inside its cell, so that the sign of its place tells its side.
    places = ((halfway - means) / sds).clip(grid[left] + 1e-12, grid[right] - 1e-12)
    values = (values - median[:, None]).clip(-_LARGEST, _LARGEST)
    low, high = values[:, left], values[:, right]
    return _Staircase(median, places, weights * (high - low), (low + high) / 2)


def _grid(spacing: float) -> Floats:
    return np.linspace(-_REACH, _REACH, round(2 * _REACH / spacing) + 1)


def _cells(points: int) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The ends of the fine cells and then of the coarse ones, with Richardson's weights."""
    fine, coarse = np.arange(points - 1), np.arange(0, points - 1, 2)
    weights = np.repeat([4 / 3, -1 / 3], [len(fine), len(coarse)])
    return np.concatenate([fine, coarse]), np.concatenate([fine + 1, coarse + 2]), weights


@functools.cache
def _hermite_functions() -> tuple[Floats, Floats]:
    """The middles t of the cells, and φ(t) Heₙ₋₁₊ₚ(t) / √n! as (p, n − 1, cell).

    A unit step at t has aₙ = φ(t) Heₙ₋₁(t) / √n!, and each derivative raises the order by one.
    """
    grid = _grid(_SPACING)
    left, right, _ = _cells(len(grid))
    t, n = (grid[left] + grid[right]) / 2, np.arange(1, _TERMS + 1)[:, None]
    orders = n - 1 + np.arange(_TAYLOR_TERMS)[:, None, None]
    factor = np.exp(-(t**2 + gammaln(n + 1) + math.log(2 * math.pi)) / 2)
    return t, factor * eval_hermitenorm(orders, t)


def _mehler(hermite: Floats, a: np.ndarray, b: np.ndarray, correlations: Floats) -> Floats:
    """(component, pair), from (term, component, column). A pair's series ends when it is spent."""
    total, power = np.zeros(correlations.shape), np.ones(correlations.shape)
    energy = np.cumsum(hermite[::-1] ** 2, axis=0)[::-1]
    left = np.sqrt(energy / energy[0].clip(1e-300))
    going = np.arange(len(a))
    for term, rest in zip(hermite, left, strict=True):
        j, i = a[going], b[going]
        power = power * correlations[:, going]
        total[:, going] += power * term[:, j] * term[:, i]
        alive = (np.abs(power) * rest[:, j] * rest[:, i]).max(axis=0) > _NEGLIGIBLE
        going, power = going[alive], power[:, alive]
        if not len(going):
            break
    return total
