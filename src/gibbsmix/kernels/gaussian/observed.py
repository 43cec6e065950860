"""The probability of a row's observed cells under a Gaussian, with its latents integrated out.

The cells are taken one at a time, each given those before. An exact cell is conditioned on, and a
missing one passed over. After an interval, the rest is replaced by the Gaussian with the same two
moments (Mendell and Elston 1974). Half lines come last, since that fits them least well. So the
result is exact for a diagonal covariance, and for exact and missing cells with one half line. It
uses no random numbers, which keeps a row's score a function of that row.
"""

import math

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import inlined
from gibbsmix.core.simd import Lanes, Mask, bits, fill, load, maximum, minimum, sqrt, store, where
from gibbsmix.core.simd_math import exp, log, mills_ratio
from gibbsmix.kernels.gaussian.triangular import (
    first,
    row_start,
    stop,
)
from gibbsmix.kernels.layout import MEAN, Kernel

_LOG_ROOT_2PI = 0.5 * math.log(2.0 * math.pi)
_NARROW = 1e-4  # In standard deviations. Below it, a difference of tails would cancel.
_FAR = 1e9


@inlined
def last_rounds(lower: Floats, upper: Floats, rounds: Ints) -> None:
    """Note the last round in which a tile needs each column: 1 for half lines, −1 for never."""
    for j in range(len(rounds)):
        bounded, half = _kinds(load(lower, j), load(upper, j))
        rounds[j] = 1 if bits(half) else 0 if bits(bounded) else -1


@inlined
def remoteness(kernel: Kernel, gaussian: Floats, lower: Floats, upper: Floats) -> Lanes:
    """The squared distance from a row's farthest cell to the mean, in standard deviations."""
    farthest = fill(0.0)
    for j in range(kernel.columns):
        mean = gaussian[MEAN + j]
        gap = maximum(maximum(load(lower, j) - mean, mean - load(upper, j)), 0.0)
        farthest = maximum(gap * gap * (1.0 / gaussian[row_start(kernel, j) + j]), farthest)
    return farthest


@inlined
def _kinds(lower: Lanes, upper: Lanes) -> tuple[Mask, Mask]:
    ends = where(lower > -math.inf, 1.0, 0.0) + where(upper < math.inf, 1.0, 0.0)
    return ends == 2.0, ends == 1.0


@inlined
def _truncate(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The log mass, mean and variance of a standard normal on [a, b]."""
    flip = a + b < 0.0
    a, b = where(flip, 0.0 - b, a), minimum(where(flip, 0.0 - a, b), _FAR)
    a = minimum(maximum(a, -_FAR), _FAR)
    narrow, middle = b - a < _NARROW, 0.5 * (a + b)
    log_phi = -0.5 * a * a - _LOG_ROOT_2PI
    ratio = exp(minimum(0.5 * (a - b) * (a + b), 0.0))  # φ(b) / φ(a)
    near, far, phi = mills_ratio(maximum(a, 0.0 - a)), ratio * mills_ratio(b), exp(log_phi)
    # In the tail the mass is kept in units of φ(a), which may underflow.
    tail = a > 0.0
    mass = maximum(where(tail, near - far, 1.0 - phi * (near + far)), 1e-300)
    hazard = where(tail, 1.0, phi) / mass
    mean = hazard * (1.0 - ratio)
    variance = minimum(maximum(1.0 + hazard * (a - b * ratio) - mean * mean, 0.0), 1.0)
    height = where(narrow, -0.5 * middle * middle - _LOG_ROOT_2PI, where(tail, log_phi, 0.0))
    log_mass = height + log(where(narrow, maximum(b - a, 1e-300), mass))
    mean = where(narrow, middle, mean)
    return log_mass, where(flip, 0.0 - mean, mean), where(narrow, 0.0, variance)


@inlined
def log_probability(
    kernel: Kernel,
    gaussian: Floats,
    cells: tuple[Floats, Floats, Floats],
    rounds: Ints,
    work: Floats,
) -> Lanes:
    """For a tile of rows, under the mean and covariance in `gaussian`.

    `cells` are the lower ends, the upper ends, and the known errors, which may have no columns.
    `work` has lanes for a mean, a matrix and one more number for each column.
    """
    lower, upper, errors = cells
    for i in range(MEAN, kernel.categories):
        store(work, i, gaussian[i])
    for j in range(len(errors)):
        at = row_start(kernel, j) + j
        store(work, at, load(work, at) + load(errors, j) * load(errors, j))
    value, links = fill(0.0), kernel.categories
    for step in range(2 * kernel.columns):
        round_, j = divmod(step, kernel.columns)
        low, high = load(lower, j), load(upper, j)
        active = _kinds(low, high)[round_]
        if not bits(active):
            continue
        inverse_sd = 1.0 / sqrt(maximum(load(work, row_start(kernel, j) + j), 1e-30))
        centre = load(work, MEAN + j)
        mean, shrink = (low - centre) * inverse_sd, fill(1.0)
        log_mass, wide = (
            log(inverse_sd) - (0.5 * mean * mean + _LOG_ROOT_2PI),
            active & (low < high),
        )
        if bits(wide):
            mass, shift, variance = _truncate(mean, (high - centre) * inverse_sd)
            log_mass, mean = where(wide, mass, log_mass), where(wide, shift, mean)
            shrink = where(wide, 1.0 - variance, 1.0)
        value += where(active, log_mass, 0.0)
        mean, shrink = where(active, mean, 0.0), where(active, shrink, 0.0)
        for i in range(first(kernel, j), stop(kernel, j)):
            store(
                work, links + i, load(work, row_start(kernel, max(i, j)) + min(i, j)) * inverse_sd
            )
        for i in range(first(kernel, j), stop(kernel, j)):
            if rounds[i] * kernel.columns + i > step:  # Column i is still to come.
                link, at = load(work, links + i), row_start(kernel, i)
                store(work, MEAN + i, load(work, MEAN + i) + link * mean)
                link *= shrink
                for k in range(first(kernel, i), i + 1):
                    store(work, at + k, load(work, at + k) - link * load(work, links + k))
    return value
