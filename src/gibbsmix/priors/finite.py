"""Finite mixtures, with a fixed or a random number of components."""

import functools
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy
from numpy.random import Generator

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.hyperpriors import Gamma
from gibbsmix.core.jit import compiled
from gibbsmix.core.variates import slice_sampler
from gibbsmix.priors.components import (
    MOST_COMPONENTS,
    NOTATION,
    Series,
    check_distribution,
    spell_distribution,
    table,
)
from gibbsmix.priors.k_law.calibration import SD_ROUNDING, solve_mass
from gibbsmix.priors.k_law.interpolation import FEW_ROWS
from gibbsmix.priors.k_law.quadrature import LogIntegrand, log_average, tolerance
from gibbsmix.priors.measures import sticks
from gibbsmix.priors.parameters import centre, draw, spell_call
from gibbsmix.priors.prior import Prior
from gibbsmix.priors.special import log_rising
from gibbsmix.priors.urn import (
    DISCOUNT,
    FIXED,
    LOG_MASS,
    MASS_SHAPE,
    Updates,
    Urn,
    log_mass_prior,
    log_rising_one,
    log_sizes,
)

_LONGEST_TAIL = 4096  # Of K beyond twice M's median. Each further term is a series of its own.


@compiled
def _conditional(log_concentration: float, given: tuple[Urn, Floats, int]) -> float:
    """Set log γ, and return the log density there. V(n, K) ∝ γ^(K−1) / (Mγ + 1)_(n−1)."""
    (urn, sizes, rows), concentration = given, math.exp(log_concentration)
    urn.values[LOG_MASS], urn.values[DISCOUNT] = log_concentration, -concentration
    total = (len(sizes) - 1) * log_concentration + log_mass_prior(urn) + log_sizes(urn, sizes)
    return total - log_rising_one(urn.hyper[FIXED] * concentration + 1.0, rows - 1.0)


_slice = slice_sampler(_conditional)


@compiled
def _update(urn: Urn, sizes: Floats, rows: int, rng: Generator) -> None:
    if urn.hyper[MASS_SHAPE] > 0:
        log_concentration = _slice(rng, urn.values[LOG_MASS], (urn, sizes, rows))
        for k in range(min(len(urn.log_new), int(urn.hyper[FIXED]))):
            urn.log_new[k] = log_concentration + math.log(urn.hyper[FIXED] - k)


@compiled
def _log_density(urn: Urn, sizes: Floats, rows: int) -> float:
    total = log_sizes(urn, sizes) + log_mass_prior(urn)
    for k in range(1, len(sizes)):
        total += urn.log_new[k]
    return total - log_rising_one(1.0 - urn.hyper[FIXED] * urn.values[DISCOUNT], rows - 1.0)


@dataclass(frozen=True, eq=False, repr=False)
class FiniteMixture(Prior):
    """M components with Dirichlet(γ, ..., γ) weights, so σ = −γ.

    V(n, k) = γ^k · E[M! / (M − k)! / (γM)_n], as in Miller and Harrison (2018).

    Beyond 256 rows, `k_pmf` stops once its terms are below 1e-25 and sum to one. Where M is
    unbounded it also stops at c = 4096 + twice M's median, which neglects at most P(M > c).
    """

    components: Any
    """M, or a frozen SciPy distribution on 1, 2, 3, ..."""
    concentration: float | Gamma = 1.0
    """γ > 0 or, when M is fixed, a Gamma hyperprior on it."""

    symbol = "finite"
    vocabulary = NOTATION
    updates = Updates(_update, _log_density)

    def __post_init__(self) -> None:
        self._check("concentration", Gamma)
        if isinstance(self.components, Real):
            components = check_count("FiniteMixture components", self.components)
        else:
            components = check_distribution(self.components)
            if isinstance(self.concentration, Gamma):
                raise InputError(
                    "FiniteMixture concentration must be a number when the components have a "
                    f"distribution, got {self.concentration!r}"
                )
        object.__setattr__(self, "components", components)

    def __str__(self) -> str:
        return self._notation

    @functools.cached_property
    def _notation(self) -> str:
        unusual = [] if self.concentration == 1 else [self.concentration]
        components = self._fixed() or spell_distribution(self.components)
        return spell_call(self.symbol, components, *unusual)

    def __repr__(self) -> str:
        return type(self).__name__ + str(self).removeprefix(self.symbol)

    # SciPy compares distributions by identity, so compare their notation.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, FiniteMixture) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    @functools.cached_property
    def most_clusters(self) -> float:
        if isinstance(self.components, int):
            return self.components
        bounded = self.components.support()[1] < math.inf
        return int(table(self.components)[0][-1]) if bounded else math.inf

    def components_posterior(
        self, rows: int, k_posterior: "pd.Series[float]"
    ) -> "pd.Series[float]":
        """P(M = m | data) = Σ_k P(M = m | K = k) · P(K = k | data), indexed by m from one.

        Given K, M does not depend on the data. Less than 1e-12 of the far tail is left out.
        """
        rows = check_count("the number of rows", rows)
        posterior = np.zeros(0)
        for k, chance in k_posterior[k_posterior > 0].items():
            clusters = check_count("K", k)
            if clusters > min(rows, self.most_clusters):
                raise InputError(f"{self} cannot give {k} clusters among {rows} rows")
            components, weights = self._components_given(rows, clusters)
            posterior = np.pad(posterior, (0, max(components[-1] - len(posterior), 0)))
            posterior[components - 1] += chance * weights
        index = pd.RangeIndex(1, len(posterior) + 1, name="components")
        return pd.Series(posterior, index=index, name="posterior")

    @property
    def parameters(self) -> tuple[float, float | Gamma]:
        return -centre(self.concentration), self.concentration

    def _fixed(self) -> float:
        return self.components if isinstance(self.components, int) else 0

    def _start(self, rows: int) -> Floats:
        concentration = centre(self.concentration)
        return np.array([-concentration, math.log(concentration)])

    def _log_new(self, rows: int, values: Floats, k: Floats) -> Floats:
        log_new = np.full(len(k), -np.inf)
        if isinstance(self.components, int):
            free = [math.log(count) for count in self.components - k[: self.components]]
            log_new[: self.components] = values[LOG_MASS] + np.array(free)
        else:
            series, top = _series(self, rows), int(min(len(k), rows, self.most_clusters))
            log_new[0] = 0.0
            log_new[1:top] = np.diff([series.log_v(j) for j in range(1, top + 1)])
        return log_new

    def _components_given(self, rows: int, k: int) -> tuple[Ints, Floats]:
        """The values and probabilities of M given K = k."""
        if isinstance(self.components, int):
            return np.array([self.components]), np.ones(1)
        weights = sticks.normalise(_series(self, rows).log_terms(k))
        kept = np.flatnonzero(weights > 1e-18)
        return k + kept, weights[kept]

    def _log_v(self, rows: int, k: Ints, discount: Floats) -> Floats:
        possible = k <= self.most_clusters
        log_v, k, concentration = np.full(len(k), -np.inf), k[possible], -discount[possible]
        if isinstance(self.components, int):
            log_v[possible] = k * np.log(concentration) + log_rising(self.components - k + 1, k)
            log_v[possible] -= log_rising(self.components * concentration, rows)
        else:
            log_v[possible] = list(map(_series(self, rows).log_v, k.tolist()))
        return log_v

    def _over_discount(self, function: LogIntegrand, count: int, accuracy: float) -> Floats:
        if not isinstance(self.concentration, Gamma):
            return super()._over_discount(function, count, accuracy)

        def given(which: Ints, log_concentration: Floats) -> Floats:
            return function(which, -np.exp(np.clip(log_concentration, -460, 460)))

        return log_average(self.concentration, given, count, accuracy)

    def _k_pmf(self, rows: int, least: float) -> Floats:
        most = self.most_clusters
        top = int(
            min(rows, most if most < math.inf else _LONGEST_TAIL + 2 * self.components.median())
        )
        pmf, done = np.zeros(rows), 0
        while done < top:
            end = top if rows <= FEW_ROWS else min(max(2 * done, 64), top)
            pmf[done:end] = np.exp(self._log_k_pmf(rows, np.arange(done + 1, end + 1)))
            done = end
            if pmf[end - 1] < 1e-25 and pmf[:end].sum() > 1 - 10 * tolerance(rows):
                break
        return pmf

    def _openings(self, rows: int, rng: Generator) -> tuple[Bools, float]:
        fixed = isinstance(self.components, int)
        components = self.components if fixed else self.components.rvs(random_state=rng)
        concentration = draw(self.concentration, rng)
        new = concentration * (components - np.arange(rows, dtype=float))
        return sticks.openings(rng, -concentration, new), -concentration

    def _expected_new(self, sizes: Floats, values: Floats, more: int) -> float:
        discount = min(float(values[DISCOUNT]), -1e-300)
        components, weights = self._components_given(int(sizes.sum()), len(sizes))
        free = components - len(sizes)
        return float(
            weights @ [sticks.expected_new(sizes, discount, -discount * m, more) for m in free]
        )

    def _weights(
        self, sizes: Floats, values: Floats, rng: Generator, atoms: int
    ) -> tuple[Floats, Floats]:
        discount = float(values[DISCOUNT])
        components, weights = self._components_given(int(sizes.sum()), len(sizes))
        free = int(components[np.searchsorted(np.cumsum(weights[:-1]), rng.random())]) - len(sizes)
        return sticks.posterior_weights(rng, sizes, discount, -discount * free, min(atoms, free))

    @classmethod
    def _with_mass(cls, discount: float, mass: float) -> Self:
        return cls(scipy.stats.poisson(mass, loc=1), -discount)

    @classmethod
    def _calibrate(cls, rows: int, mean: float, discount: float | None, sd: float | None) -> Self:
        if discount is not None and discount >= 0:
            raise InputError(f"a FiniteMixture's discount is −γ, so below 0; got {discount!r}")
        discount = -1.0 if discount is None else discount
        mass = solve_mass(cls._moments(rows), discount, mean, mean - 1, MOST_COMPONENTS / 16)
        if sd is not None and not math.isclose(
            sd, only := cls._moments(rows)(discount, mass)[1], rel_tol=SD_ROUNDING
        ):
            raise InputError(
                f"with a mean of {mean:g}, a FiniteMixture gives K an sd of {only:.6g}, got {sd!r}"
            )
        return cls._with_mass(discount, mass)


@functools.lru_cache(maxsize=8)
def _series(prior: FiniteMixture, rows: int) -> Series:
    return Series(prior.components, centre(prior.concentration), rows)
