"""The Gaussian block: Σ ~ InvWishart(ν, Ψ) and mean ~ N(m, Σ / κ).

Compiled code chooses between the covariances here. It does so by a branch, since numba cannot cache
a function that is passed to another.
"""

import math

from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import Lanes, Mask, maximum, where
from gibbsmix.core.simd_math import log
from gibbsmix.core.variates import normal
from gibbsmix.kernels.gaussian import diagonal, full, shared
from gibbsmix.kernels.gaussian.triangular import (
    draw_whitener,
    first,
    log_determinant,
    row_start,
    squared_distance,
    whiten,
)
from gibbsmix.kernels.layout import (
    CONSTANT,
    DIAGONAL,
    DOF,
    DRAWN,
    GAIN,
    LOG_MARGINAL,
    MEAN,
    MEMO_SIZES,
    OWN_CONSTANT,
    OWN_GAIN,
    OWN_POWER,
    POWER,
    SHARED,
    SHARED_LOG_DET,
    SIZE,
    Kernel,
)

_LOG_PI = math.log(math.pi)
_LOG_2PI = math.log(2.0 * math.pi)


@compiled
def log_multigamma(kernel: Kernel, dof: float) -> float:
    """log Γ_d(ν / 2) without its power of π, or d · log Γ(ν / 2) for a diagonal covariance."""
    if kernel.structure == DIAGONAL:
        return kernel.columns * math.lgamma(0.5 * dof)
    return full.log_multigamma(kernel.columns, dof)


@compiled
def _compute_size_term(kernel: Kernel, size: float) -> float:
    term = -0.5 * kernel.columns * math.log(kernel.values[SIZE] + size)
    if kernel.structure == SHARED:
        return term - 0.5 * size * kernel.columns * _LOG_2PI
    term += log_multigamma(kernel, kernel.values[DOF] + size)
    return term - 0.5 * size * kernel.columns * _LOG_PI


@inlined
def _size_term(kernel: Kernel, size: float) -> float:
    """The part of a cluster's log normalising constant that depends on its size alone."""
    slot = int(size) & (MEMO_SIZES - 1)
    if kernel.memo[slot] != size:
        kernel.memo[slot] = size
        kernel.memo[MEMO_SIZES + slot] = _compute_size_term(kernel, size)
    return float(kernel.memo[MEMO_SIZES + slot])


@inlined
def forget_sizes(kernel: Kernel) -> None:
    """Call this when the base has changed."""
    for slot in range(MEMO_SIZES):
        kernel.memo[slot] = -1.0


@inlined
def _set_shift(kernel: Kernel, component: Floats) -> None:
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        shift = 0.0
        for i in range(first(kernel, j), j + 1):
            shift += component[at + i] * component[MEAN + i]
        component[kernel.end + j] = shift


@inlined
def factorise(kernel: Kernel, component: Floats) -> float:
    """Replace Ψ by its whitener, and return log |W|; or by the shared one, and return tr(Σ⁻¹Ψ)."""
    if kernel.structure == SHARED:
        return shared.substitute(kernel, component)
    return whiten(kernel, component)


@inlined
def predict(kernel: Kernel, component: Floats, size: float) -> None:
    """Turn the posterior (κ, m, Ψ) of a cluster of this size into its predictive density.

    With Z(n) = size term + ν log |W| the log normalising constant, a further row has density
    Z(n + 1) − Z(n), and one of the cluster's own Z(n) − Z(n − 1). The determinant lemma gives
    |Ψ ± cvvᵀ| = |Ψ| (1 ± c |Wv|²), so neither needs another factorisation.
    """
    kappa, dof = component[SIZE], kernel.values[DOF] + size
    gain, own_gain = kappa / (kappa + 1.0), kappa / (kappa - 1.0)
    term, value = _size_term(kernel, size), factorise(kernel, component)
    if kernel.structure == SHARED:
        log_det = kernel.values[SHARED_LOG_DET]
        component[LOG_MARGINAL] = term + size * log_det - 0.5 * value
        component[GAIN], component[OWN_GAIN] = -0.5 * gain, -0.5 * own_gain
    else:
        log_det = value
        component[LOG_MARGINAL] = term + dof * log_det
        component[GAIN], component[OWN_GAIN] = gain, -own_gain
    component[POWER], component[OWN_POWER] = -0.5 * (dof + 1.0), 0.5 * (dof - 1.0)
    component[CONSTANT] = _size_term(kernel, size + 1.0) - term + log_det
    component[OWN_CONSTANT] = term - _size_term(kernel, max(size - 1.0, 0.0)) + log_det
    _set_shift(kernel, component)


@compiled
def draw(kernel: Kernel, component: Floats, size: float, rng: Generator) -> None:
    """Turn a factorised posterior into a Gaussian with parameters drawn from it."""
    if kernel.structure != SHARED:
        draw_whitener(kernel, component, kernel.values[DOF] + size, rng)
    _set_shift(kernel, component)
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        mean = component[kernel.end + j] + normal(rng) / math.sqrt(component[SIZE])
        for i in range(first(kernel, j), j):
            mean -= component[at + i] * component[MEAN + i]
        component[MEAN + j] = mean / component[at + j]
    fix(kernel, component, log_determinant(kernel, component))


@inlined
def fix(kernel: Kernel, component: Floats, log_det: float) -> None:
    """Finish a component whose mean and whitener are a Gaussian's own."""
    _set_shift(kernel, component)
    component[CONSTANT] = log_det - 0.5 * kernel.columns * _LOG_2PI


@inlined
def log_density(kernel: Kernel, component: Floats, x: Floats, own: Mask) -> Lanes:
    """The log density of a tile of rows. Each row marked `own` is first left out of the cluster."""
    if component[DRAWN]:
        return component[CONSTANT] - 0.5 * squared_distance(kernel, component, x)
    constant = where(own, component[OWN_CONSTANT], component[CONSTANT])
    gain = where(own, component[OWN_GAIN], component[GAIN])
    if kernel.structure == DIAGONAL:
        log_base = diagonal.log_product(kernel, component, x, gain)
    else:
        distance = gain * squared_distance(kernel, component, x)
        if kernel.structure == SHARED:
            return constant + distance
        log_base = log(maximum(1.0 + distance, 1e-300))
    return constant + where(own, component[OWN_POWER], component[POWER]) * log_base


@inlined
def count_matrices(kernel: Kernel, clusters: int) -> int:
    """How many covariances so many clusters have between them."""
    return 1 if kernel.structure == SHARED else clusters


@inlined
def draw_common(
    kernel: Kernel, statistics: Floats, slots: Ints, scratch: Floats, rng: Generator
) -> bool:
    """Draw a covariance that the clusters have in common. Return whether there is one."""
    if kernel.structure == SHARED:
        shared.draw(kernel, statistics, slots, scratch, rng)
    return kernel.structure == SHARED


@inlined
def log_common_prior(kernel: Kernel, work: Floats) -> float:
    """The log prior density of that covariance."""
    return shared.log_prior(kernel, work) if kernel.structure == SHARED else 0.0
