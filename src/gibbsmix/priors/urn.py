"""A prior on partitions as compiled code sees it: the weights that moves ask for."""

import math
import zlib
from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from gibbsmix.core.arrays import Floats
from gibbsmix.core.jit import compiled, inlined

# Places in `Urn.values`. The mass is the parameter that can have a Gamma hyperprior: α, θ + σ, β
# or γ. It is kept as a log because a vague hyperprior reaches far below the smallest float.
DISCOUNT, LOG_MASS = range(2)

# Places in `Urn.hyper`: the Beta on the discount and the Gamma on the mass (zeros where the
# parameter is fixed), and one number that is the family's own.
DISCOUNT_A, DISCOUNT_B, MASS_SHAPE, MASS_RATE, FIXED = range(5)

# A sampled discount stays between these, so that 1 / σ and 1 − σ can be computed.
LEAST_DISCOUNT, MOST_DISCOUNT = 1e-200, 1.0 - 1e-15

MEMO_PLACES = 1024


class Urn(NamedTuple):
    """A row joins a cluster of m rows with weight m − σ, or opens one with weight exp(log_new[K]).

    Every family has the same numba type, so the sampler compiles once.
    """

    family: int
    """See `family_code`."""
    values: Floats
    """All that changes, in the order of `Prior.value_names`."""
    hyper: Floats
    """Fixed settings: which parameters are sampled, and their hyperpriors."""
    log_new: Floats
    """The log weight of a new cluster beside K others, K = 0..capacity; −∞ where impossible."""
    memo: Floats
    """(log or log Γ, place, argument or value), of the weights that were last asked for."""


class Updates(NamedTuple):
    """A family's compiled functions, of the urn, the K cluster sizes and the number of rows."""

    update: Callable[[Urn, Floats, int, Generator], None]
    """Draws every sampled parameter, and makes `log_new` agree."""
    log_density: Callable[[Urn, Floats, int], float]
    """Of the partition and the sampled parameters together, up to a constant."""


def family_code(symbol: str) -> int:
    """A number by which compiled code tells a family from the others."""
    return zlib.crc32(symbol.encode())


@inlined
def join_weight(urn: Urn, size: float) -> float:
    """The weight with which a row joins a cluster of this many others."""
    return float(size - urn.values[DISCOUNT])


@inlined
def log_join_weight(urn: Urn, size: float) -> float:
    """Its log."""
    return _remembered(urn, size, False)


@inlined
def _remembered(urn: Urn, size: float, is_gamma: bool) -> float:
    weight, entry = join_weight(urn, size), urn.memo[int(is_gamma), int(size) & (MEMO_PLACES - 1)]
    if entry[0] != weight:
        entry[0], entry[1] = weight, math.lgamma(weight) if is_gamma else math.log(weight)
    return float(entry[1])


@inlined
def log_open_weight(urn: Urn, clusters: int) -> float:
    """The log weight with which a row opens a cluster beside this many others."""
    return float(urn.log_new[clusters])


@inlined
def log_cluster_weight(urn: Urn, size: float) -> float:
    """The log product of the weights with which rows joined a cluster, up to a constant."""
    return _remembered(urn, size, True)


@compiled
def log_sizes(urn: Urn, sizes: Floats) -> float:
    """log Π (1 − σ)_(n_j − 1)."""
    first = 1.0 - urn.values[DISCOUNT]
    log_gamma = log_cluster_weight(urn, 1.0)
    total = 0.0
    for j in range(len(sizes)):
        if first > 1e4:
            total += log_rising_one(first, sizes[j] - 1.0)
        elif sizes[j] > 1:
            total += log_cluster_weight(urn, sizes[j]) - log_gamma
    return total


@compiled
def log_rising_one(x: float, count: float) -> float:
    """`special.log_rising` of one number."""
    if x < 1e4:
        return math.lgamma(x + count) - math.lgamma(x)
    end = x + count
    leading = (x - 0.5) * math.log1p(count / x) + count * (math.log(end) - 1.0)
    return leading - count / end / (12.0 * x)


@inlined
def log_mass_prior(urn: Urn) -> float:
    """The log density of the log mass, or zero if it is fixed."""
    log_mass = urn.values[LOG_MASS]
    return float(urn.hyper[MASS_SHAPE] * log_mass - urn.hyper[MASS_RATE] * math.exp(log_mass))


@inlined
def log_discount_prior(urn: Urn) -> float:
    """The log density of logit σ, or zero if it is fixed."""
    a, b, discount = urn.hyper[DISCOUNT_A], urn.hyper[DISCOUNT_B], urn.values[DISCOUNT]
    return float(a * math.log(discount) + b * math.log(1.0 - discount)) if a > 0 else 0.0


@inlined
def logit_discount(urn: Urn) -> float:
    """The scale on which a slice step moves σ."""
    return math.log(urn.values[DISCOUNT] / (1.0 - urn.values[DISCOUNT]))


@inlined
def set_logit_discount(urn: Urn, logit: float) -> bool:
    """Set σ, and return False if it is out of range."""
    urn.values[DISCOUNT] = discount = 1.0 / (1.0 + math.exp(-logit))
    return LEAST_DISCOUNT <= discount <= MOST_DISCOUNT
