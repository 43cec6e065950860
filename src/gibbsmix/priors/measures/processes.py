"""Random probability measures: the Dirichlet and Pitman–Yor processes on a base distribution."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.special import exp1

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError, check_count, check_number
from gibbsmix.core.hyperpriors import Beta, Gamma
from gibbsmix.priors.measures import sticks
from gibbsmix.priors.pitman_yor import TwoParameterPrior
from gibbsmix.priors.prior import Seed


@dataclass(frozen=True, eq=False)
class DiscreteMeasure:
    """One draw of a random measure: Σ weights[i] · δ(atoms[i]), with weights that sum to one."""

    atoms: NDArray[Any]
    weights: Floats
    leftover: float
    """The weight of the last atom, which stands for all that were not drawn. It bounds the error
    in the measure of any set."""

    def mass(self, lower: float = -math.inf, upper: float = math.inf) -> float:
        """The measure of the interval (lower, upper]."""
        return self.mass_where(lambda atoms: (lower < atoms) & (atoms <= upper))

    def mass_where(self, contains: Callable[[NDArray[Any]], ArrayLike]) -> float:
        """The measure of any set, given a function that says which of the atoms lie in it."""
        inside = np.asarray(contains(self.atoms), dtype=bool)
        if inside.shape != self.weights.shape:
            raise InputError(
                f"a set must give one answer for each of {len(self.weights)} atoms, got shape "
                f"{inside.shape}; with several dimensions, use mass_where"
            )
        return float(self.weights[inside].sum())

    def sample(self, n: int, seed: Seed = None) -> NDArray[Any]:
        """n independent draws from this measure."""
        rng = np.random.default_rng(seed)
        return self.atoms[rng.choice(len(self.weights), check_count("n", n), p=self.weights)]


@dataclass(frozen=True, eq=False)
class RandomMeasure:
    """The law of a random measure G with weights from `prior` and atoms from `base`.

    >>> from scipy.stats import norm
    >>> from gibbsmix import DirichletProcess
    >>> process = RandomMeasure(DirichletProcess(2), norm()).posterior([0.3, 0.3, 1.2])
    >>> process.mean(0, 1) > 0.4
    True
    """

    prior: TwoParameterPrior
    """A `DirichletProcess` or `PitmanYor` with fixed parameters."""
    base: Any
    """G₀: a frozen SciPy distribution, in any number of dimensions."""
    observations: NDArray[Any] = field(default_factory=lambda: np.empty(0), kw_only=True)
    """The draws from G that the law is conditioned on."""
    tolerance: float = field(default=1e-10, kw_only=True)
    """Atoms are drawn until the leftover mass is below this..."""
    most_atoms: int = field(default=100_000, kw_only=True)
    """...or there are this many. Under a discount, j atoms leave a mass of order j^(1 − 1/σ)."""

    def __post_init__(self) -> None:
        self._parameters()
        check_number("tolerance", self.tolerance, above=0, below=1)
        check_count("most_atoms", self.most_atoms, least=2)
        if not hasattr(self.base, "rvs"):
            raise InputError(f"base must be a frozen SciPy distribution, got {self.base!r}")

    def posterior(self, observations: ArrayLike) -> "RandomMeasure":
        """The law of G given these further draws from it.

        A Dirichlet process becomes DP(α + N, (αG₀ + Σ δ) / (α + N)). In general the K distinct
        values and the rest have Dirichlet(n₁ − σ, ..., n_K − σ, θ + σK) weights.
        """
        if self._parameters()[0] > 0 and hasattr(self.base, "pmf"):
            raise InputError("the posterior of a PitmanYor process needs a continuous base")
        seen, point = np.asarray(observations), self._atoms(np.random.default_rng(0), 1).shape[1:]
        if seen.size == 0:
            return self
        if seen.dtype.kind not in "iuf" or not np.isfinite(seen).all() or seen.shape[1:] != point:
            raise InputError(
                f"observations must be finite, each of shape {point}; got {observations!r}"
            )
        return replace(self, observations=_join(self.observations, np.atleast_1d(seen)))

    def mean(self, lower: float = -math.inf, upper: float = math.inf) -> float:
        """E G((lower, upper]), for a base in one dimension: G₀ of it, before any observations."""
        discount, new, values, counts = self._state()
        fresh = max(float(self.base.cdf(upper) - self.base.cdf(lower)), 0.0)
        if not len(counts):
            return fresh
        inside = (counts - discount)[(lower < values) & (values <= upper)].sum()
        return float((new * fresh + inside) / (new + (counts - discount).sum()))

    def stick_breaking(self, seed: Seed = None) -> DiscreteMeasure:
        """A draw of G. Observed values come first, then new atoms in size-biased (GEM) order."""
        rng = np.random.default_rng(seed)
        discount, new, values, counts = self._state()
        shares = sticks.normalise(sticks.log_gamma_draws(rng, np.append(counts - discount, new)))
        pieces, left, drawn = [shares[:-1]], shares[-1], 0
        while left > self.tolerance and drawn < self.most_atoms - 1:
            count = min(drawn + 32, self.most_atoms - 1 - drawn)
            stick = left * sticks.break_stick(rng, discount, new + drawn * discount, count + 1)
            pieces.append(stick[:-1])
            left, drawn = stick[-1], drawn + count
        return self._measure(rng, values, np.concatenate([*pieces, [left]]))

    def gamma_process(self, seed: Seed = None) -> DiscreteMeasure:
        """A draw of a Dirichlet process as a normalised gamma process, new atoms largest first.

        Jump i solves α · E₁(s) = Γᵢ, the i-th point of a unit Poisson process (Ferguson and Klass
        1972). The jumps below the last, s, are replaced by their mean total, α(1 − e^(−s)).
        """
        rng = np.random.default_rng(seed)
        discount, concentration, values, counts = self._state()
        if discount > 0:
            raise InputError(f"the gamma process needs a discount of 0, got {discount!r}")
        observed, points = sticks.log_gamma_draws(rng, counts), np.zeros(1)
        while True:
            count = min(len(points) + 31, self.most_atoms - len(points))
            points = np.append(points, points[-1] + np.cumsum(rng.standard_exponential(count)))
            jumps = _log_inverse_exp1(points[1:] / concentration)
            rest = jumps[-1] if jumps[-1] < -37 else math.log(-math.expm1(-math.exp(jumps[-1])))
            rest += math.log(concentration)
            weights = sticks.normalise(np.concatenate([observed, jumps, [rest]]))
            if weights[-1] <= self.tolerance or len(points) == self.most_atoms:
                return self._measure(rng, values, weights)

    def urn(self, n: int, seed: Seed = None) -> NDArray[Any]:
        """n draws from G with G integrated out: the Blackwell–MacQueen urn, with no truncation."""
        rng = np.random.default_rng(seed)
        discount, new, values, counts = self._state()
        rows = check_count("n", n)
        opens = sticks.openings(
            rng, discount, new + discount * np.arange(rows, dtype=float), counts
        )
        labels = sticks.seat(rng, opens, discount, counts)
        atoms = _join(values, self._atoms(rng, max(int(labels.max()) + 1 - len(counts), 0)))
        return atoms[labels]

    def _parameters(self) -> tuple[float, float]:
        if isinstance(self.prior, TwoParameterPrior):
            discount, strength = self.prior.parameters
            if not isinstance(discount, Beta) and not isinstance(strength, Gamma):
                return discount, strength
        raise InputError(
            "a random measure needs a DirichletProcess or PitmanYor with fixed parameters, "
            f"got {self.prior!r}"
        )

    def _state(self) -> tuple[float, float, NDArray[Any], Floats]:
        """σ, θ + σK, and the K distinct observations with their counts."""
        discount, strength = self._parameters()
        values, counts = np.unique(self.observations, axis=0, return_counts=True)
        return discount, strength + discount * len(counts), values, counts.astype(float)

    def _atoms(self, rng: Generator, count: int) -> NDArray[Any]:
        # SciPy drops the first axis from a single multivariate draw.
        return np.asarray(self.base.rvs(size=max(count, 2), random_state=rng))[:count]

    def _measure(self, rng: Generator, values: NDArray[Any], weights: Floats) -> DiscreteMeasure:
        atoms = _join(values, self._atoms(rng, len(weights) - len(values)))
        return DiscreteMeasure(atoms, weights, float(weights[-1]))


def _join(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([first, second]) if len(first) else second


def _log_inverse_exp1(y: Floats) -> Floats:
    """log s, where E₁(s) = y. E₁ is convex in log s, so Newton's method climbs to it from below."""
    x = -np.euler_gamma - y
    moving = np.flatnonzero(x > -37)
    while len(moving):
        s = np.exp(x[moving])
        step = (exp1(s) - y[moving]) * np.exp(s)
        x[moving] += step
        moving = moving[step > 1e-10]
    return x
