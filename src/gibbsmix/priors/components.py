"""Distributions on the number of components M of a finite mixture."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # It loads `scipy.stats`, which is slow to import, on first use.
from scipy.special import gammaln

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError, check_number
from gibbsmix.priors.parameters import spell_call
from gibbsmix.priors.special import log_rising, log_sum

NAMED = (
    *("bernoulli", "betabinom", "betanbinom", "binom", "boltzmann", "geom", "hypergeom", "logser"),
    *("nbinom", "planck", "poisson", "randint", "yulesimon", "zipf", "zipfian"),
)
"""The SciPy distributions that the notation can name."""

MOST_COMPONENTS = 2**20


def check_distribution(distribution: Any) -> Any:
    """Return a frozen SciPy distribution on 1, 2, 3, ... that can be written as text."""
    family = getattr(distribution, "dist", distribution)
    if not isinstance(family, scipy.stats.rv_discrete) or (
        family is distribution and family.numargs
    ):
        raise InputError(
            "FiniteMixture components must be a whole number or a frozen discrete SciPy "
            f"distribution, got {distribution!r}"
        )
    frozen = family() if family is distribution else distribution
    with np.errstate(all="ignore"):
        least, most = frozen.support()
    if np.ndim(least) or not 1 <= least <= MOST_COMPONENTS or least % 1 or not least <= most:
        raise InputError(
            "FiniteMixture components must have valid parameters and take whole values from 1 "
            f"(loc=1 shifts a distribution), got {family.name} on {least} to {most}"
        )
    if MOST_COMPONENTS < most < math.inf or (most == math.inf and _name_of(frozen) is None):
        raise InputError(
            f"FiniteMixture components must end by {MOST_COMPONENTS}, or be one of "
            f"{', '.join(NAMED)}; got {family.name} on {least} to {most}"
        )
    if most < math.inf and not abs(table(frozen)[1].sum() - 1) < 1e-8:
        raise InputError(
            f"FiniteMixture components must be whole numbers whose probabilities sum to one, "
            f"got {family.name} on {least} to {most}"
        )
    if most == math.inf and not (beyond := frozen.sf(MOST_COMPONENTS)) <= 1e-6:
        raise InputError(
            f"FiniteMixture components may exceed {MOST_COMPONENTS} with a probability of at most "
            f"1e-6, got {beyond:.3g} from {family.name}"
        )
    return frozen


def _scipy(name: str, /, *arguments: object, **keywords: object) -> Any:
    for value in (*arguments, *keywords.values()):
        check_number(f"each parameter of {name}", value)
    return getattr(scipy.stats, name)(*arguments, **keywords)


NOTATION: dict[str, Callable[..., Any]] = {
    "pmf": lambda values, probabilities: scipy.stats.rv_discrete(values=(values, probabilities)),
    **{name: functools.partial(_scipy, name) for name in NAMED},
}


def spell_distribution(distribution: Any) -> str:
    """The inverse of `NOTATION`."""
    if (name := _name_of(distribution)) is None:
        return spell_call("pmf", *(column.tolist() for column in table(distribution)))
    shapes = distribution.dist.shapes.replace(",", " ").split()
    given = dict(zip([*shapes, "loc"], distribution.args, strict=False)) | distribution.kwds
    shift = [f"loc={int(given['loc'])}"] if given.get("loc") else []
    return spell_call(name, *(float(given[shape]) for shape in shapes), *shift)


def _name_of(distribution: Any) -> str | None:
    """The distribution's name, if it is one of `NAMED`."""
    family = distribution.dist
    named = family.name in NAMED and type(family) is type(getattr(scipy.stats, family.name))
    return str(family.name) if named else None


def table(distribution: Any) -> tuple[Ints, Floats]:
    """The values that a bounded distribution takes, and their probabilities."""
    least, most = distribution.support()
    values = np.arange(int(least), int(most) + 1)
    probabilities = distribution.pmf(values)
    return values[probabilities > 0], probabilities[probabilities > 0]


class Series:
    """The terms of V(n, k) = γ^k Σ_m p(m) · m! / (m − k)! / (γm)_n (Miller and Harrison 2018).

    Beyond m, the terms sum to at most P(M > m) / (γm + k)_(n−k). A series stops when that is below
    1e-16 of its sum, or at m = 2²⁰, beyond which the prior has at most 1e-6.
    """

    def __init__(self, distribution: Any, concentration: float, rows: int) -> None:
        self._distribution, self._concentration, self._rows = distribution, concentration, rows
        self._most = distribution.support()[1]
        self._blocks: dict[int, tuple[Floats, Floats, float]] = {}

    def log_v(self, k: int) -> float:
        """log V(n, k)."""
        return log_sum(self.log_terms(k))

    def log_terms(self, k: int) -> Floats:
        """The log terms for m = k, k + 1, ..."""
        end = 1 << (k + 32).bit_length()
        while True:
            log_factorial, log_weight, log_tail = self._block(end)
            terms = log_weight[k - 1 :] - log_factorial[: end - k + 1]
            terms += k * math.log(self._concentration)
            if end >= min(self._most, MOST_COMPONENTS):
                return terms
            rest = log_tail - float(log_rising(self._concentration * end + k, self._rows - k))
            # The last term is checked too, since SciPy's tail probabilities underflow.
            if max(rest, terms[-1]) < log_sum(terms) - 37:
                return terms
            end *= 2

    def _block(self, end: int) -> tuple[Floats, Floats, float]:
        if end not in self._blocks:
            m = np.arange(end + 1.0)
            log_factorial = gammaln(m + 1)
            with np.errstate(divide="ignore", invalid="ignore"):
                log_pmf = self._distribution.logpmf(m[1:])
                log_tail = float(np.fmax(self._distribution.logsf(end), -np.inf))
            log_weight = log_pmf + log_factorial[1:]
            log_weight -= log_rising(self._concentration * m[1:], self._rows)
            self._blocks[end] = log_factorial, log_weight, log_tail
        return self._blocks[end]
