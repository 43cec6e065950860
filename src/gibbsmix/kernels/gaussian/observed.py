"""The probability of a row's observed cells under a Gaussian, with its latents integrated out.

The cells are taken one at a time, each given those before. An exact cell is conditioned on, and a
missing one passed over. After an interval, the rest is replaced by the Gaussian with the same two
moments (Mendell and Elston 1974). Half lines come last, since that fits them least well. So the
result is exact for a diagonal covariance, and for exact and missing cells with one half line. It
uses no random numbers, which keeps a row's score a function of that row.
"""

import math
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.core.simd import LANES, Lanes, bits, fill, load, maximum, minimum, sqrt, store, where
from gibbsmix.core.simd_math import exp, log, mills_ratio
from gibbsmix.core.tiles import aligned
from gibbsmix.kernels.gaussian.triangular import first, row_start, stop
from gibbsmix.kernels.layout import MEAN, Kernel

_LOG_ROOT_2PI = 0.5 * math.log(2.0 * math.pi)
_NARROW = 1e-4  # In standard deviations. Below it, a difference of tails would cancel.
_FAR = 1e9


class Ordered(NamedTuple):
    """A tile whose rows each have their cells in the order in which they are taken."""

    lower: Floats
    upper: Floats
    noise: Floats
    """These three are (step, lane). The last is the variance of a cell's known error."""
    columns: Ints
    """(step, lane): each cell's column."""
    places: Ints
    """(entry, lane): where each entry of the row's reordered mean and matrix lies in a Gaussian."""

    @classmethod
    def room(cls, kernel: Kernel) -> "Ordered":
        """Zeros for one tile."""
        lower, upper, noise = aligned((3, kernel.columns, LANES))
        columns, places = (np.zeros((n, LANES), np.int32) for n in (len(lower), kernel.categories))
        return cls(lower, upper, noise, columns, places)


@compiled
def put_in_order(kernel: Kernel, lower: Floats, upper: Floats, errors: Floats, to: Ordered) -> int:
    """Bounded cells first, then half lines, then gaps. Return the most cells that a row has."""
    steps = 0
    for lane in range(LANES):
        step = 0
        for open_ends in range(3):
            for j in range(kernel.columns):
                low, high = lower[j, lane], upper[j, lane]
                if int(low == -math.inf) + int(high == math.inf) == open_ends:
                    to.lower[step, lane], to.upper[step, lane] = low, high
                    to.noise[step, lane] = errors[j, lane] * errors[j, lane] if len(errors) else 0.0
                    to.columns[step, lane] = j
                    step += 1
            if open_ends == 1:
                steps = max(step, steps)
    for j in range(steps):
        for lane in range(LANES):
            to.places[MEAN + j, lane] = MEAN + to.columns[j, lane]
        for i in range(first(kernel, j), j + 1):
            for lane in range(LANES):
                a, b = to.columns[j, lane], to.columns[i, lane]
                to.places[row_start(kernel, j) + i, lane] = row_start(kernel, max(a, b)) + min(a, b)
    return steps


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
    kernel: Kernel, gaussian: Floats, cells: Ordered, steps: int, work: Floats
) -> Lanes:
    """For a tile of rows, under the mean and covariance in `gaussian`.

    This is Cholesky's factorisation, a column at a time, in which each column is scaled down to the
    share of its variance that the cell removes. `work` has lanes for a mean and a matrix.
    """
    for entry in range(MEAN, row_start(kernel, steps - 1) + steps):
        for lane in range(LANES):
            work[entry, lane] = gaussian[cells.places[entry, lane]]
    value = fill(0.0)
    for j in range(steps):
        low, high, centre = load(cells.lower, j), load(cells.upper, j), load(work, MEAN + j)
        seen = (low > -math.inf) | (high < math.inf)
        variance = _remaining(kernel, work, j, j) + load(cells.noise, j)
        inverse_sd = 1.0 / sqrt(maximum(variance, 1e-30))
        mean, removed, wide = (low - centre) * inverse_sd, fill(1.0), seen & (low < high)
        log_mass = log(inverse_sd) - (0.5 * mean * mean + _LOG_ROOT_2PI)
        if bits(wide):
            mass, shift, left = _truncate(mean, (high - centre) * inverse_sd)
            log_mass, mean = where(wide, mass, log_mass), where(wide, shift, mean)
            removed = where(wide, sqrt(1.0 - left), 1.0)
        value += where(seen, log_mass, 0.0)
        pull, scale = where(seen, mean * inverse_sd, 0.0), where(seen, removed * inverse_sd, 0.0)
        for i in range(j + 1, min(stop(kernel, j), steps)):
            covariance = _remaining(kernel, work, i, j)
            store(work, MEAN + i, load(work, MEAN + i) + covariance * pull)
            store(work, row_start(kernel, i) + j, covariance * scale)
    return value


@inlined
def _remaining(kernel: Kernel, work: Floats, i: int, j: int) -> Lanes:
    """The covariance of cells i ≥ j that is left, given the cells before j."""
    a, b = row_start(kernel, i), row_start(kernel, j)
    covariance = load(work, a + j)
    for k in range(first(kernel, j), j):
        covariance -= load(work, a + k) * load(work, b + k)
    return covariance
