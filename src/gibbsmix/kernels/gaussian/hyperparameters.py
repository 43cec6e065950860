"""Updates of the base, given parameters drawn for every cluster: the acceleration step."""

import math
from typing import NamedTuple

from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.variates import gamma, normal, slice_sampler
from gibbsmix.kernels.gaussian.block import count_matrices, forget_sizes, log_multigamma
from gibbsmix.kernels.gaussian.statistics import clear
from gibbsmix.kernels.gaussian.triangular import (
    add_precision,
    first,
    log_determinant,
    row_start,
    stop,
    symmetric,
)
from gibbsmix.kernels.layout import DOF, MEAN, SIZE, Kernel

# The rows of `Hyperpriors.columns`.
MEAN_CENTRE, MEAN_PRECISION, SCALE_SHAPE, SCALE_RATE, SCALE_FLOOR = range(5)


class Hyperpriors(NamedTuple):
    """The laws of the base's parameters. A zero shape, precision or sd marks a fixed one."""

    columns: Floats
    """(setting, column): a normal law for the mean, and a gamma law above a floor for the scale."""
    scale_per_dof: bool
    """Whether that law is of S = diag(Ψ) / ν, which is then held still while ν moves."""
    kappa_shape: float
    kappa_rate: float
    kappa_cap: float
    dof_floor: float
    dof_log_mean: float
    """log(ν − floor) is normal, with this mean and the sd below."""
    dof_log_sd: float
    active: bool
    """Whether anything in the base is sampled."""


@inlined
def _log_gamma_density(log_x: float, given: tuple[float, float, float, float]) -> float:
    shape, rate, low, high = given
    x = math.exp(log_x)
    return shape * log_x - rate * x if low <= x <= high else -math.inf


_slice_gamma = slice_sampler(_log_gamma_density)


@compiled
def _truncated_gamma(rng: Generator, x: float, given: tuple[float, float, float, float]) -> float:
    """A draw if one lands between the bounds, a slice update if not: a mixture of exact moves."""
    shape, rate, low, high = given
    proposal = gamma(rng, shape) / rate
    if low <= proposal <= high:
        return proposal
    start = math.log(min(max(x, low * (1 + 1e-12)), high * (1 - 1e-12)))
    return math.exp(_slice_gamma(rng, start, given))


@compiled
def _log_dof_density(log_excess: float, given: tuple[Kernel, Hyperpriors, int, float]) -> float:
    """With Ψ = νS, each precision P gives ν/2 · (d log(ν/2) + log |SP| − tr SP) − log Γ_d(ν/2)."""
    kernel, laws, matrices, fit = given
    dof = laws.dof_floor + math.exp(log_excess)
    each = 0.5 * dof * kernel.columns * math.log(0.5 * dof) - log_multigamma(kernel, dof)
    prior = -0.5 * ((log_excess - laws.dof_log_mean) / laws.dof_log_sd) ** 2
    return prior + matrices * each + 0.5 * dof * fit


_slice_dof = slice_sampler(_log_dof_density)


@compiled
def update_base(
    kernel: Kernel,
    laws: Hyperpriors,
    components: Floats,
    slots: Ints,
    scratch: Floats,
    rng: Generator,
) -> None:
    """Draw κ₀, m₀, Ψ₀ and ν in turn, each from its conditional law."""
    # The matrix of `sums` is Σ P over the clusters' precisions, and its mean Σ P (μ − m₀).
    base, sums = kernel.values, scratch[0]
    clear(sums)
    distance = log_dets = 0.0
    for slot in slots:
        component = components[slot]
        add_precision(kernel, component, sums)
        log_dets += 2.0 * log_determinant(kernel, component)
        for j in range(kernel.columns):
            at = row_start(kernel, j)
            y = component[kernel.end + j]
            for i in range(first(kernel, j), j + 1):
                y -= component[at + i] * base[MEAN + i]
            distance += y * y
            for i in range(first(kernel, j), j + 1):
                sums[MEAN + i] += component[at + i] * y
    if laws.kappa_shape > 0.0:
        shape = laws.kappa_shape + 0.5 * len(slots) * kernel.columns
        given = (shape, laws.kappa_rate + 0.5 * distance, 1e-300, laws.kappa_cap)
        base[SIZE] = _truncated_gamma(rng, base[SIZE], given)
    _update_mean(kernel, laws, sums, rng)
    matrices = count_matrices(kernel, len(slots))
    _update_scale(kernel, laws, sums, matrices, matrices / len(slots), log_dets, rng)
    forget_sizes(kernel)


@inlined
def _update_mean(kernel: Kernel, laws: Hyperpriors, sums: Floats, rng: Generator) -> None:
    base = kernel.values
    for j in range(kernel.columns):
        prior = laws.columns[MEAN_PRECISION, j]
        if prior > 0.0:
            precision = prior + base[SIZE] * sums[row_start(kernel, j) + j]
            pull = prior * (laws.columns[MEAN_CENTRE, j] - base[MEAN + j])
            step = (pull + base[SIZE] * sums[MEAN + j]) / precision
            step += normal(rng) / math.sqrt(precision)
            base[MEAN + j] += step
            for i in range(first(kernel, j), stop(kernel, j)):
                sums[MEAN + i] -= symmetric(kernel, sums, j, i) * step


@inlined
def _update_scale(
    kernel: Kernel,
    laws: Hyperpriors,
    sums: Floats,
    matrices: int,
    share: float,
    log_dets: float,
    rng: Generator,
) -> None:
    """`share` undoes the counting of a shared covariance once for each cluster."""
    base, dof = kernel.values, kernel.values[DOF]
    unit = dof if laws.scale_per_dof else 1.0
    fit = share * log_dets
    for j in range(kernel.columns):
        at = row_start(kernel, j) + j
        scale, precision = base[at] / unit, share * sums[at]
        if laws.columns[SCALE_SHAPE, j] > 0.0:
            shape = laws.columns[SCALE_SHAPE, j] + 0.5 * matrices * dof
            rate = laws.columns[SCALE_RATE, j] + 0.5 * unit * precision
            scale = _truncated_gamma(rng, scale, (shape, rate, laws.columns[SCALE_FLOOR, j], 1e300))
            base[at] = scale * unit
        fit += matrices * math.log(scale) - scale * precision
    if laws.dof_log_sd > 0.0:
        log_excess = math.log(dof - laws.dof_floor)
        log_excess = _slice_dof(rng, log_excess, (kernel, laws, matrices, fit))
        base[DOF] = laws.dof_floor + math.exp(log_excess)
        for j in range(kernel.columns):
            base[row_start(kernel, j) + j] *= base[DOF] / dof


@inlined
def log_hyperprior(kernel: Kernel, laws: Hyperpriors) -> float:
    """The log density of those that are sampled, up to a constant."""
    base, dof = kernel.values, kernel.values[DOF]
    value = 0.0
    if laws.kappa_shape > 0.0:
        value += (laws.kappa_shape - 1.0) * math.log(base[SIZE]) - laws.kappa_rate * base[SIZE]
    if laws.dof_log_sd > 0.0:
        log_excess = math.log(dof - laws.dof_floor)
        value -= 0.5 * ((log_excess - laws.dof_log_mean) / laws.dof_log_sd) ** 2 + log_excess
    for j in range(kernel.columns):
        gap = base[MEAN + j] - laws.columns[MEAN_CENTRE, j]
        value -= 0.5 * laws.columns[MEAN_PRECISION, j] * gap * gap
        if laws.columns[SCALE_SHAPE, j] > 0.0:
            scale = base[row_start(kernel, j) + j] / (dof if laws.scale_per_dof else 1.0)
            value += (laws.columns[SCALE_SHAPE, j] - 1.0) * math.log(scale)
            value -= laws.columns[SCALE_RATE, j] * scale
    return value
