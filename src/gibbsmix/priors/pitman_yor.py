"""The Pitman–Yor process: a new cluster has weight θ + σK."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.hyperpriors import Beta, Gamma
from gibbsmix.core.jit import compiled
from gibbsmix.core.variates import slice_sampler
from gibbsmix.priors.k_law.calibration import solve_discount, solve_mass
from gibbsmix.priors.k_law.quadrature import log_average, tolerance
from gibbsmix.priors.measures import sticks
from gibbsmix.priors.parameters import centre, draw
from gibbsmix.priors.prior import Prior
from gibbsmix.priors.special import log_rising
from gibbsmix.priors.urn import (
    DISCOUNT,
    DISCOUNT_A,
    FIXED,
    LOG_MASS,
    MASS_SHAPE,
    Updates,
    Urn,
    log_discount_prior,
    log_mass_prior,
    log_rising_one,
    log_sizes,
    logit_discount,
    set_logit_discount,
)


@compiled
def _log_given_k(urn: Urn, k: int, rows: int) -> float:
    """The hyperpriors and log V(n, K)."""
    discount, log_mass = urn.values[DISCOUNT], urn.values[LOG_MASS]
    mass = math.exp(log_mass)
    total = log_discount_prior(urn) + log_mass_prior(urn)
    total -= log_rising_one(mass + (1.0 - discount), rows - 1.0)
    if discount == 0 or k < 3:
        return float(total + (k - 1) * log_mass)
    total += log_mass + (k - 2) * math.log(discount)
    return float(total + log_rising_one(mass / discount + 1.0, k - 2.0))


@compiled
def _log_density(urn: Urn, sizes: Floats, rows: int) -> float:
    return _log_given_k(urn, len(sizes), rows) + log_sizes(urn, sizes)


@compiled
def _conditional(x: float, given: tuple[Urn, Floats, int, bool]) -> float:
    """Set logit σ or the log mass to x, and return the log density there."""
    urn, sizes, rows, of_discount = given
    if not of_discount:
        urn.values[LOG_MASS] = x
        return _log_given_k(urn, len(sizes), rows)
    if not set_logit_discount(urn, x):
        return -math.inf
    if urn.hyper[MASS_SHAPE] == 0:
        urn.values[LOG_MASS] = math.log(urn.hyper[FIXED] + urn.values[DISCOUNT])
    return _log_density(urn, sizes, rows)


_slice = slice_sampler(_conditional)


@compiled
def _update(urn: Urn, sizes: Floats, rows: int, rng: Generator) -> None:
    for step in range(2):
        if urn.hyper[DISCOUNT_A if step else MASS_SHAPE] > 0:
            x = logit_discount(urn) if step else urn.values[LOG_MASS]
            _slice(rng, x, (urn, sizes, rows, step == 1))
            discount, log_mass = urn.values[DISCOUNT], urn.values[LOG_MASS]
            mass = math.exp(log_mass)
            for k in range(len(urn.log_new)):
                grown = k > 1 and discount > 0
                urn.log_new[k] = math.log(mass + (k - 1) * discount) if grown else log_mass


class TwoParameterPrior(Prior):
    """V(n, k) = Π_{0<j<k} (θ + jσ) / (θ + 1)_(n−1), worked with as the mass θ + σ > 0."""

    updates = Updates(_update, _log_density)

    def _mass(self, discount: float, strength: float) -> float:
        """θ + σ, from a fixed strength or a value of its hyperprior."""
        return strength if isinstance(self.parameters[1], Gamma) else strength + discount

    def _start(self, rows: int) -> Floats:
        discount, strength = map(centre, self.parameters)
        return np.array([discount, math.log(self._mass(discount, strength))])

    def _fixed(self) -> float:
        return centre(self.parameters[1])

    def _log_new(self, rows: int, values: Floats, k: Floats) -> Floats:
        log_new = np.full(len(k), values[LOG_MASS])
        if values[DISCOUNT] > 0:
            log_new[2:] = np.log(math.exp(values[LOG_MASS]) + (k[2:] - 1) * values[DISCOUNT])
        return log_new

    def _log_v(self, rows: int, k: Ints, discount: Floats) -> Floats:
        def given(which: Ints, log_mass: Floats) -> Floats:
            mass, step, factors = np.exp(log_mass), discount[which], k[which] - 1
            product = factors * log_mass
            if (some := (factors > 1) & (step > 1e-30 * mass)).any():
                later, spacing = factors[some] - 1, step[some]
                product[some] = log_mass[some] + later * np.log(spacing)
                product[some] += log_rising(mass[some] / spacing + 1, later)
            return product - log_rising(mass + (1 - step), rows - 1)

        strength = self.parameters[1]
        if isinstance(strength, Gamma):
            return log_average(strength, given, len(k), tolerance(rows))
        return given(np.arange(len(k)), np.log(strength + discount))

    def _openings(self, rows: int, rng: Generator) -> tuple[Bools, float]:
        discount, strength = (draw(parameter, rng) for parameter in self.parameters)
        new = self._mass(discount, strength) + discount * np.arange(-1.0, rows - 1)
        return sticks.openings(rng, discount, new), discount

    def _expected_new(self, sizes: Floats, values: Floats, more: int) -> float:
        return sticks.expected_new(sizes, values[DISCOUNT], _new(sizes, values), more)

    def _weights(
        self, sizes: Floats, values: Floats, rng: Generator, atoms: int
    ) -> tuple[Floats, Floats]:
        return sticks.posterior_weights(rng, sizes, values[DISCOUNT], _new(sizes, values), atoms)


@dataclass(frozen=True)
class PitmanYor(TwoParameterPrior):
    """V(n, k) = Π_{0<j<k} (θ + jσ) / (θ + 1)_(n−1). Among n rows, K grows as n^σ."""

    discount: float | Beta
    """0 ≤ σ < 1, or a Beta hyperprior on it."""
    strength: float | Gamma
    """θ > −σ, or a Gamma hyperprior on θ + σ."""

    symbol = "py"

    def __post_init__(self) -> None:
        self._check("discount", Beta, above=-math.inf)
        if isinstance(self.discount, Beta):
            self._check("strength", Gamma, above=-math.inf)
            if not isinstance(self.strength, Gamma) and self.strength < 0:
                raise InputError(
                    "PitmanYor strength must be at least 0 when the discount is sampled, "
                    f"got {self.strength!r}"
                )
        elif 0 <= self.discount < 1:
            self._check("strength", Gamma, above=0.0 - self.discount)
        else:
            raise InputError(
                f"PitmanYor discount must be at least 0 and below 1, got {self.discount!r}"
            )

    @property
    def parameters(self) -> tuple[float | Beta, float | Gamma]:
        return self.discount, self.strength

    def traces(self, values: Floats) -> dict[str, Floats]:
        traces = super().traces(values)
        if "strength" in traces:
            traces["strength"] -= values[..., DISCOUNT]
        return traces

    def log_hyperpriors(self, traces: dict[str, Floats]) -> dict[str, Floats]:
        mass = traces.get("strength", np.zeros(1)) + traces.get("discount", centre(self.discount))
        return super().log_hyperpriors(traces | {"strength": mass})

    @classmethod
    def _with_mass(cls, discount: float, mass: float) -> Self:
        return cls(discount, max(mass - discount, math.nextafter(-discount, 1)))

    @classmethod
    def _calibrate(cls, rows: int, mean: float, discount: float | None, sd: float | None) -> Self:
        if discount is not None:
            return cls._with_mass(discount, solve_mass(cls._moments(rows), discount, mean))
        if sd is None:
            raise InputError("to calibrate a PitmanYor, give its discount or the sd of K")
        discounts = (0.0, 0.25, 0.5, 0.75, 0.9, 0.99)
        return cls._with_mass(*solve_discount(cls._moments(rows), discounts, mean, sd))


def _new(sizes: Floats, values: Floats) -> float:
    return math.exp(values[LOG_MASS]) + (len(sizes) - 1) * float(values[DISCOUNT])
