"""The normalised generalised gamma process.

Its updates work on log v, with v = (1 + u)^σ − 1. The spread of log u grows as 1 / σ, while that
of log v stays near one, which suits a slice sampler.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy.optimize import brentq

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.hyperpriors import Beta, Gamma
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.variates import gamma, slice_sampler, uniform
from gibbsmix.priors.k_law.calibration import solve_discount, solve_mass
from gibbsmix.priors.k_law.quadrature import log_average, log_integral, tolerance
from gibbsmix.priors.measures.sticks import log_gamma_draws, normalise
from gibbsmix.priors.measures.tilted_stable import LEAST_TILT, log_tilted_stable
from gibbsmix.priors.parameters import centre, draw
from gibbsmix.priors.prior import Prior
from gibbsmix.priors.special import log_rising, softplus
from gibbsmix.priors.urn import (
    DISCOUNT,
    DISCOUNT_A,
    LOG_MASS,
    MASS_RATE,
    MASS_SHAPE,
    Updates,
    Urn,
    log_discount_prior,
    log_mass_prior,
    log_sizes,
    logit_discount,
    set_logit_discount,
)

LOG_U = 2
"""The place in `Urn.values` of the auxiliary variable."""

_AUXILIARY, _DISCOUNT_AT_U, _DISCOUNT_AT_V = range(3)  # What a slice step moves.


@compiled
def _softplus(x: float) -> float:
    """log(1 + e^x)."""
    return x if x > 37.0 else math.log1p(math.exp(x))


@compiled
def _log_expm1(x: float) -> float:
    """log(e^x − 1), the inverse of `_softplus`."""
    return x if x > 37.0 else math.log(math.expm1(x))


@inlined
def _log_growth(urn: Urn) -> float:
    """log(1 + v)."""
    return float(urn.values[DISCOUNT] * _softplus(urn.values[LOG_U]))


@inlined
def _log_rate(urn: Urn) -> float:
    """Of a sampled β's Gamma conditional: the log of its prior's rate plus v."""
    prior = math.log(urn.hyper[MASS_RATE])
    return prior + _softplus(_log_expm1(_log_growth(urn)) - prior)


@compiled
def _log_given_k(urn: Urn, k: int, rows: int, without_beta: bool) -> float:
    """The hyperpriors and (σ(1 + v))^(K−1) · (u / (1 + u))^(n−1) · v · β^K · exp(−βv)."""
    log_beta, log_v = urn.values[LOG_MASS], _log_expm1(_log_growth(urn))
    total = log_discount_prior(urn) + (k - 1) * (math.log(urn.values[DISCOUNT]) + _log_growth(urn))
    total += log_v - (rows - 1.0) * _softplus(-urn.values[LOG_U])
    if without_beta:
        return float(total - (urn.hyper[MASS_SHAPE] + k) * _log_rate(urn))
    return float(total + k * log_beta - math.exp(log_beta + log_v) + log_mass_prior(urn))


@compiled
def _log_density(urn: Urn, sizes: Floats, rows: int) -> float:
    return _log_given_k(urn, len(sizes), rows, False) + log_sizes(urn, sizes)


@compiled
def _conditional(x: float, given: tuple[Urn, Floats, int, int, float]) -> float:
    """Set log v or logit σ to x, and return the log density there."""
    urn, sizes, rows, move, log_v = given
    if move != _AUXILIARY and not set_logit_discount(urn, x):
        return -math.inf
    discount, total = urn.values[DISCOUNT], 0.0 if move == _AUXILIARY else log_sizes(urn, sizes)
    if move == _DISCOUNT_AT_U:
        # The Jacobian d log v / d log u is σ / (1 − (1 + u)^−σ) times a constant.
        total += math.log(discount / -math.expm1(-_log_growth(urn)))
    else:
        urn.values[LOG_U] = _log_expm1(_softplus(x if move == _AUXILIARY else log_v) / discount)
    return total + _log_given_k(urn, len(sizes), rows, urn.hyper[MASS_SHAPE] > 0)


_slice = slice_sampler(_conditional)


@compiled
def _update(urn: Urn, sizes: Floats, rows: int, rng: Generator) -> None:
    """u and σ move with a sampled β integrated out, and β is then drawn from its conditional.

    Where β is large the sizes pin u, and where it is small they pin v, so σ moves with one or the
    other held, at random.
    """
    for step in range(1 + (urn.hyper[DISCOUNT_A] > 0)):
        log_v = _log_expm1(_log_growth(urn))
        move = (_DISCOUNT_AT_V if uniform(rng) < 0.5 else _DISCOUNT_AT_U) if step else _AUXILIARY
        _slice(rng, logit_discount(urn) if step else log_v, (urn, sizes, rows, move, log_v))
    if urn.hyper[MASS_SHAPE] > 0:
        shape = urn.hyper[MASS_SHAPE] + len(sizes)
        urn.values[LOG_MASS] = math.log(gamma(rng, shape)) - _log_rate(urn)
    log_new = urn.values[LOG_MASS] + (math.log(urn.values[DISCOUNT]) + _log_growth(urn))
    for k in range(len(urn.log_new)):
        urn.log_new[k] = log_new


@dataclass(frozen=True)
class NGG(Prior):
    """The normalised generalised gamma process, as in De Blasi et al. (2015).

    V(n, k) = (σβ)^k / Γ(n) · ∫ u^(n−1) (1 + u)^(kσ−n) exp(−β((1 + u)^σ − 1)) du.
    """

    discount: float | Beta
    """0 < σ < 1, or a Beta hyperprior on it."""
    beta: float | Gamma
    """β > 0, or a Gamma hyperprior on it."""

    symbol = "ngg"
    updates = Updates(_update, _log_density)
    value_names = (*Prior.value_names, "log_u")

    def __post_init__(self) -> None:
        self._check("discount", Beta, below=1)
        self._check("beta", Gamma)

    @property
    def parameters(self) -> tuple[float | Beta, float | Gamma]:
        return self.discount, self.beta

    def _start(self, rows: int) -> Floats:
        discount, beta = centre(self.discount), centre(self.beta)
        # u is at least about n / (1 + σβ), and large enough that β((1 + u)^σ − 1) reaches one.
        log_u = max(math.log(rows / (1 + discount * beta)), math.log1p(1 / beta) / discount - 1)
        return np.array([discount, math.log(beta), log_u])

    def _log_new(self, rows: int, values: Floats, k: Floats) -> Floats:
        return np.full(len(k), math.log(values[DISCOUNT]) + _log_tilt(values))

    def _log_v(self, rows: int, k: Ints, discount: Floats) -> Floats:
        """In v = (1 + u)^σ − 1, where a Gamma on β integrates in closed form,

        V = σ^(k−1) / Γ(n) · ∫ (1 + v)^(k−1) (u / (1 + u))^(n−1) β^k exp(−βv) dv.
        """
        beta = self.beta

        def log_integrand(which: Ints, log_v: Floats) -> Floats:
            log_growth, clusters = softplus(log_v), k[which]
            # log(u / (1 + u)), in the form that is accurate on each side of u = 1.
            log_inverse = -log_growth / discount[which]
            log_share = np.where(
                log_inverse < -0.7, np.log1p(-np.exp(log_inverse)), np.log(-np.expm1(log_inverse))
            )
            heights = (clusters - 1) * log_growth + (rows - 1) * log_share + log_v
            if isinstance(beta, Gamma):
                heights -= (beta.shape + clusters) * softplus(log_v - math.log(beta.rate))
            else:
                heights -= np.exp(log_v + math.log(beta))
            return np.asarray(heights)

        if isinstance(beta, Gamma):
            log_factor = log_rising(beta.shape, k) - k * math.log(beta.rate)
        else:
            log_factor = k * math.log(beta)
        log_factor += (k - 1) * np.log(discount) - math.lgamma(rows)
        return log_factor + log_integral(log_integrand, len(k), tolerance(rows))

    def _openings(self, rows: int, rng: Generator) -> tuple[Bools, float]:
        """The urn in continuous time s = log(1 + u).

        Rows join clusters at the rate n − Kσ, and open them at the rate σb, where b = β·exp(σs).
        """
        discount = draw(self.discount, rng)
        tilt = draw(self.beta, rng) + rng.standard_exponential()
        opens, k, wait = np.zeros(rows, bool), 1, None
        opens[0] = True
        for n, clock in enumerate(rng.standard_exponential(rows - 1).tolist(), start=1):
            if wait is None:
                gap = rng.standard_exponential()
                wait = math.log1p(gap / tilt) / discount
                tilt += gap
            wait -= clock / (n - k * discount)
            if wait < 0:
                opens[n], k, wait = True, k + 1, None
        return opens, discount

    def _expected_new(self, sizes: Floats, values: Floats, more: int) -> float:
        """σb ∫ L(z) · E[(1 − (1 + zB)^(−m)) / (zB)] dz, with B ~ Beta(1 − σ, σ).

        L(z) = (1 + z)^(Kσ−n) exp(−b((1 + z)^σ − 1)) is the Laplace transform of the total mass.
        """
        discount, log_tilt = float(values[DISCOUNT]), _log_tilt(values)
        occupied = float((sizes - discount).sum())
        share = Beta(max(1 - discount, 1e-11), max(discount, 1e-11))

        def log_integrand(_: Ints, log_z: Floats) -> Floats:
            def log_visits(which: Ints, part: Floats) -> Floats:
                y = np.exp(np.clip(log_z[which] + np.log(part), -600, 600))
                return np.asarray(np.log(-np.expm1(-more * np.log1p(y)) / y))

            growth = softplus(log_z)
            log_laplace = -occupied * growth - math.exp(log_tilt) * np.expm1(discount * growth)
            return log_z + log_laplace + log_average(share, log_visits, len(log_z), 1e-7)

        return discount * math.exp(log_tilt + log_integral(log_integrand, 1, 1e-6)[0])

    def _weights(
        self, sizes: Floats, values: Floats, rng: Generator, atoms: int
    ) -> tuple[Floats, Floats]:
        """Normalise Gamma(n_j − σ) jumps together with a generalised gamma process of tilt b.

        In size-biased order, its jump i is Gamma(1 − σ) · (b / b_i)^(1/σ), where b_i − b is the
        i-th point of a unit Poisson process. What follows is the same process, of tilt b_i.
        """
        discount, tilt = float(values[DISCOUNT]), max(math.exp(_log_tilt(values)), 1e-300)
        points = np.cumsum(rng.standard_exponential(atoms)).tolist()
        while tilt + points[-1] < LEAST_TILT:
            points.append(points[-1] + rng.standard_exponential())
        log_scales = -np.log1p(np.array(points) / tilt) / discount
        jumps = log_gamma_draws(rng, np.append(sizes, np.ones(len(points))) - discount)
        jumps[len(sizes) :] += log_scales
        rest = log_scales[-1] + log_tilted_stable(rng, discount, tilt + points[-1])
        weights, last = normalise(np.append(jumps, rest)), len(sizes) + atoms - 1
        weights[last] = weights[last:].sum()
        return weights[: len(sizes)], weights[len(sizes) : last + 1]

    @classmethod
    def _with_mass(cls, discount: float, mass: float) -> Self:
        """The mass is σβ, which tends to the Dirichlet process's α as σ falls."""
        return cls(discount, mass / discount)

    @classmethod
    def _calibrate(cls, rows: int, mean: float, discount: float | None, sd: float | None) -> Self:
        def log_excess(at: float) -> float:
            """As β falls to zero, the mean of K falls to (1 + σ)_(n−1) / (n − 1)!."""
            return float(log_rising(rows, at)) - math.lgamma(1 + at) - math.log(mean)

        most = float(brentq(log_excess, 0, 1))
        if discount is not None:
            if not 0 < discount < most:
                raise InputError(
                    f"for a mean of {mean:g} among {rows} rows, an NGG's discount must be above 0 "
                    f"and below {most:.4g}, got {discount!r}"
                )
            return cls._with_mass(discount, solve_mass(cls._moments(rows), discount, mean))
        if sd is None:
            raise InputError("to calibrate an NGG, give its discount or the sd of K")
        discounts = [most * share for share in (1e-6, 0.5, 0.9, 1 - 1e-5)]
        return cls._with_mass(*solve_discount(cls._moments(rows), discounts, mean, sd))


def _log_tilt(values: Floats) -> float:
    """log b, where b = β(1 + u)^σ."""
    return float(values[LOG_MASS] + values[DISCOUNT] * softplus(values[LOG_U]))
