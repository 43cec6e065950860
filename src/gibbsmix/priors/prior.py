"""What every law on partitions offers."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import astuple, fields
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.errors import InputError, check_count, check_number
from gibbsmix.core.hyperpriors import Beta, Gamma, log_beta, log_gamma
from gibbsmix.priors.k_law.calibration import Moments, moments
from gibbsmix.priors.k_law.interpolation import tabulate
from gibbsmix.priors.k_law.quadrature import LogIntegrand, log_average, tolerance
from gibbsmix.priors.k_law.stirling import log_stirling
from gibbsmix.priors.measures.sticks import seat
from gibbsmix.priors.parameters import draw, spell_call
from gibbsmix.priors.special import log_rising
from gibbsmix.priors.urn import DISCOUNT, LOG_MASS, MEMO_PLACES, Updates, Urn, family_code

Seed: TypeAlias = int | Generator | None

_QUANTILES = (0.025, 0.25, 0.5, 0.75, 0.975)


class Prior(ABC):
    """A Gibbs-type prior: sizes n₁..n_K have probability V(n, K) · Π (1 − σ)_(n_j − 1).

    `str(prior)` is the notation that `parse_prior` reads back.
    """

    symbol: ClassVar[str]
    """The family's name in that notation."""
    vocabulary: ClassVar[dict[str, Callable[..., Any]]] = {}
    """Further names that its arguments may be written with."""
    updates: ClassVar[Updates]
    value_names: ClassVar[tuple[str, ...]] = ("discount", "log_mass")
    """The entries of `Urn.values`, as files name them."""

    def __str__(self) -> str:
        return spell_call(self.symbol, *self._fields().values())

    @property
    @abstractmethod
    def parameters(self) -> tuple[float | Beta, float | Gamma]:
        """The discount σ, and the parameter that may have a Gamma hyperprior."""

    @property
    def most_clusters(self) -> float:
        """The largest K that the prior allows."""
        return math.inf

    def k_pmf(self, n: int) -> "pd.Series[float]":
        """P(K = k) among n rows for k = 1..n, with any sampled parameters integrated out.

        The relative error is below 1e-8 up to 256 rows. Beyond that, log P is interpolated between
        exact values, to about 1e-8 + 1e-11 · n. Tails in which every probability is below 1e-300
        are returned as zeros; `FiniteMixture` states its own limit.
        """
        rows = check_count("the number of rows", n)
        pmf = _remembered_pmf(self, rows).copy()
        return pd.Series(pmf, index=pd.RangeIndex(1, rows + 1, name="k"), name="prior")

    def k_summary(self, n: int) -> "pd.Series[float]":
        """The `mean`, `sd`, `mode` and quantiles (`2.5%` to `97.5%`) of K among n rows."""
        pmf = np.asarray(self.k_pmf(n), dtype=np.float64)
        quantiles = np.searchsorted(np.cumsum(pmf / pmf.sum()), np.array(_QUANTILES) - 1e-12) + 1
        names = ["mean", "sd", "mode", *(f"{100 * level:g}%" for level in _QUANTILES)]
        figures = np.array([*moments(pmf), pmf.argmax() + 1, *quantiles], dtype=np.float64)
        return pd.Series(figures, index=names, name=str(self))

    @classmethod
    def calibrate(
        cls, n: int, mean: float, discount: float | None = None, sd: float | None = None
    ) -> Self:
        """The prior of this family under which K has this mean among n rows.

        `PitmanYor` and `NGG` also need either the `discount` or the `sd` of K. `FiniteMixture`
        gives 1 + Poisson components, with γ = −`discount`, or one by default.
        """
        rows = check_count("the number of rows", n, least=2)
        mean = check_number(f"the mean of K among {rows} rows", mean, above=1, below=rows)
        if discount is not None and sd is not None:
            raise InputError(f"give a discount or an sd, not both; got {discount!r} and {sd!r}")
        return cls._calibrate(
            rows,
            mean,
            None if discount is None else check_number("the discount", discount, below=1),
            None if sd is None else check_number("the sd of K", sd, above=0),
        )

    def log_probability(self, sizes_list: Sequence[ArrayLike]) -> Floats:
        """The log probability of each partition of the same rows, given as its cluster sizes.

        The NGG's u and all sampled parameters are integrated out.
        """
        if len(sizes_list) == 0:
            return np.empty(0)
        partitions = [np.atleast_1d(sizes) for sizes in sizes_list]
        k = np.array([len(sizes) for sizes in partitions])
        owner = np.repeat(np.arange(len(k)), k)
        distinct, column = np.unique(_check_sizes(np.concatenate(partitions)), return_inverse=True)
        counts = csr_array((np.ones(len(owner)), (owner, column)), (len(k), len(distinct)))
        totals = np.unique(np.bincount(owner, distinct[column])).astype(int)
        if len(totals) > 1:
            raise InputError(
                f"partitions must have the same number of rows, got {totals[0]} and {totals[-1]}"
            )

        def log_product(which: Ints, discount: Floats) -> Floats:
            discounts, place = np.unique(discount, return_inverse=True)
            products: Floats = np.asarray(counts @ log_rising(1 - discounts, distinct[:, None] - 1))
            return products[which, place]

        rows = int(totals[0])
        return self._log_marginal(rows, k, log_product) if rows > 1 else np.zeros(len(k))

    def sample_partition(self, n: int, seed: Seed = None) -> Ints:
        """Labels of n rows drawn by the urn, numbered from zero in order of appearance.

        Sampled parameters are first drawn from their hyperpriors.
        """
        rng = np.random.default_rng(seed)
        opens, discount = self._openings(check_count("the number of rows", n), rng)
        return seat(rng, opens, discount)

    def expected_new_clusters(self, sizes: ArrayLike, values: Floats, more: int) -> float:
        """The mean number of new clusters among `more` further rows, given one posterior draw."""
        more = check_count("the number of further rows", more, least=0)
        return self._expected_new(_check_sizes(sizes), values, more) if more else 0.0

    def sample_weights(
        self, sizes: ArrayLike, values: Floats, rng: Generator, atoms: int
    ) -> tuple[Floats, Floats]:
        """An exact draw of the random measure's weights, given one posterior draw.

        Returns those of the K clusters, and those of at most `atoms` unoccupied atoms in
        size-biased order, of which the last takes all that is left. They sum to one.
        """
        return self._weights(_check_sizes(sizes), values, rng, check_count("atoms", atoms))

    def urn(self, rows: int, capacity: int, values: Floats | None = None) -> Urn:
        """The sampler's view, for up to `capacity` clusters, at `values` or at a central start."""
        state = self._start(rows) if values is None else np.array(values, dtype=np.float64)
        discount, mass = self.parameters
        hyper = [
            *(astuple(discount) if isinstance(discount, Beta) else (0, 0)),
            *(astuple(mass) if isinstance(mass, Gamma) else (0, 0)),
            self._fixed(),
        ]
        log_new = self._log_new(rows, state, np.arange(capacity + 1.0))
        memo = np.full((2, MEMO_PLACES, 2), np.nan)
        return Urn(family_code(self.symbol), state, np.array(hyper, np.float64), log_new, memo)

    def traces(self, values: Floats) -> dict[str, Floats]:
        """The sampled parameters by name, from `Urn.values` stacked on any leading axes."""
        return {
            name: values[..., DISCOUNT].copy()
            if isinstance(law, Beta)
            else np.exp(values[..., LOG_MASS])
            for name, law in self._fields().items()
            if isinstance(law, Beta | Gamma)
        }

    def log_hyperpriors(self, traces: dict[str, Floats]) -> dict[str, Floats]:
        """The log density of each sampled parameter's hyperprior, at these `traces`."""
        return {
            name: log_beta(traces[name], law.a, law.b)
            if isinstance(law, Beta)
            else log_gamma(traces[name].clip(1e-300), law.shape, law.rate)
            for name, law in self._fields().items()
            if isinstance(law, Beta | Gamma)
        }

    def draw_hyperpriors(self, count: int, rng: Generator) -> dict[str, Floats]:
        """`traces` of independent draws from the hyperpriors."""
        values = np.tile(self._start(2), (count, 1))
        for law in self._fields().values():
            if isinstance(law, Beta):
                values[:, DISCOUNT] = [draw(law, rng) for _ in values]
            elif isinstance(law, Gamma):
                values[:, LOG_MASS] = np.log([draw(law, rng) for _ in values])
        return self.traces(values)

    def _fields(self) -> dict[str, Any]:
        """A family is a dataclass, whose fields are its arguments in the notation."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def _fixed(self) -> float:
        """The family's own number in `Urn.hyper`."""
        return 0.0

    @abstractmethod
    def _start(self, rows: int) -> Floats:
        """`Urn.values` with each sampled parameter at its prior mean."""

    @abstractmethod
    def _log_new(self, rows: int, values: Floats, k: Floats) -> Floats:
        """`Urn.log_new` at these values, for k = 0, 1, 2 and so on."""

    @abstractmethod
    def _log_v(self, rows: int, k: Ints, discount: Floats) -> Floats:
        """log V(rows, k[i]) at σ = discount[i], with any other sampled parameter integrated out."""

    def _over_discount(self, function: LogIntegrand, count: int, accuracy: float) -> Floats:
        """log E exp function(i, σ) for i = 0..count − 1."""
        if isinstance(discount := self.parameters[0], Beta):
            return log_average(discount, function, count, accuracy)
        return function(np.arange(count), np.full(count, discount))

    @abstractmethod
    def _openings(self, rows: int, rng: Generator) -> tuple[Bools, float]:
        """A draw of which rows open a cluster, and of σ."""

    @abstractmethod
    def _expected_new(self, sizes: Floats, values: Floats, more: int) -> float: ...

    @abstractmethod
    def _weights(
        self, sizes: Floats, values: Floats, rng: Generator, atoms: int
    ) -> tuple[Floats, Floats]: ...

    @classmethod
    def _calibrate(cls, rows: int, mean: float, discount: float | None, sd: float | None) -> Self:
        raise InputError("calibrate a family: DirichletProcess, PitmanYor, NGG or FiniteMixture")

    @classmethod
    @abstractmethod
    def _with_mass(cls, discount: float, mass: float) -> Self:
        """The member of the family at this point of calibration's search."""

    @classmethod
    def _moments(cls, rows: int) -> Moments:
        return lambda discount, mass: moments(cls._with_mass(discount, mass)._k_pmf(rows, 1e-25))

    def _k_pmf(self, rows: int, least: float) -> Floats:
        return np.exp(tabulate(lambda k: self._log_k_pmf(rows, k), rows, math.log(least)))

    def _log_k_pmf(self, rows: int, k: Ints) -> Floats:
        return self._log_marginal(rows, k, lambda which, at: log_stirling(rows, k[which], at))

    def _log_marginal(self, rows: int, k: Ints, log_factor: LogIntegrand) -> Floats:
        """log E[V(rows, k[i]) · exp log_factor(i, σ)]."""

        def log_joint(which: Ints, discount: Floats) -> Floats:
            pairs, place = np.unique(k[which] + 1j * discount, return_inverse=True)
            log_v = self._log_v(rows, pairs.real.astype(int), pairs.imag)
            return log_v[place] + log_factor(which, discount)

        return self._over_discount(log_joint, len(k), 10 * tolerance(rows))

    def _check(
        self, name: str, hyperprior: type, above: float = 0.0, below: float = math.inf
    ) -> None:
        """Check that a field is a number in range or this kind of hyperprior."""
        value = getattr(self, name)
        if not isinstance(value, hyperprior):
            label = f"{type(self).__name__} {name} (unless a {hyperprior.__name__})"
            object.__setattr__(self, name, check_number(label, value, above, below))


@functools.lru_cache(maxsize=4)
def _remembered_pmf(prior: Prior, rows: int) -> Floats:
    return prior._k_pmf(rows, 1e-300) if rows > 1 else np.ones(1)


def _check_sizes(sizes: ArrayLike) -> Floats:
    array = np.asarray(sizes, dtype=np.float64)
    if array.ndim != 1 or not len(array) or not ((array >= 1) & (array % 1 == 0)).all():
        raise InputError(f"cluster sizes must be whole numbers of at least 1, got {sizes!r}")
    return array
