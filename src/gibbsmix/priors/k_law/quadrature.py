"""Many one-dimensional integrals at once, in log space."""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import betaln, expit, log_expit

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.hyperpriors import Beta, Gamma
from gibbsmix.priors.urn import LEAST_DISCOUNT, MOST_DISCOUNT

LogIntegrand = Callable[[Ints, Floats], Floats]
"""f(which, x): the log of integrand number which[i] at x[i]."""

_FIRST_GRID = np.arange(-32.0, 33.0, 2.0)
_MOST_HALVINGS = 44
_MOST_INTERVALS = 4096


def tolerance(rows: int) -> float:
    """The relative accuracy to ask of a probability, whose log has terms as large as n log n."""
    return max(1e-9, 1e-12 * rows)


def log_integral(log_integrand: LogIntegrand, count: int, accuracy: float) -> Floats:
    """log ∫ exp f(i, x) dx over the real line for i = 0..count − 1, each with one main peak.

    This is the trapezoid rule in asinh x. Its step is halved, wherever the integrand is within
    e⁻³⁰ of its peak, until the sum changes by less than `accuracy`; the error left is far smaller.
    All integrals share one lattice, so an integrand can reuse its work between them.
    """

    def evaluate(which: Ints, t: Floats) -> Floats:
        with np.errstate(all="ignore"):
            heights = log_integrand(which, np.sinh(t)) + np.log(np.cosh(t))
        return np.fmax(heights, -np.inf)  # Overflow far out in a tail gives NaN.

    nodes, step = len(_FIRST_GRID), 2.0
    grid = evaluate(np.repeat(np.arange(count), nodes), np.tile(_FIRST_GRID, count))
    grid = grid.reshape(count, nodes)
    peak = np.maximum(grid.max(axis=1), -1e300)
    total = np.exp(grid - peak[:, None]).sum(axis=1)
    result = np.full(count, -np.inf)
    active = total > 0

    which, left = np.repeat(np.arange(count), nodes - 1), np.tile(_FIRST_GRID[:-1], count)
    ends = np.stack([grid[:, :-1].ravel(), grid[:, 1:].ravel()])
    for _ in range(_MOST_HALVINGS):
        keep = active[which] & (np.maximum(ends[0], ends[1]) >= peak[which] - 30)
        if not keep.any():
            break
        which, left, ends, step = which[keep], left[keep], ends[:, keep], step / 2
        middle = evaluate(which, left + step)
        old_peak = peak.copy()
        np.maximum.at(peak, which, middle)
        old = total * np.exp(old_peak - peak)
        new = np.bincount(which, np.exp(middle - peak[which]), count)
        total = old + new
        result[active] = peak[active] + np.log(step * total[active])
        # A total below three peaks has not resolved the peak, and could agree only by chance.
        settled = (np.abs(new - old) <= (accuracy + 1e-15 * np.abs(peak)) * total) & (total > 3)
        active &= ~settled & (np.bincount(which, minlength=count) < _MOST_INTERVALS)

        which, left = np.repeat(which, 2), np.column_stack([left, left + step]).ravel()
        ends = np.stack(
            [np.column_stack(p).ravel() for p in ((ends[0], middle), (middle, ends[1]))]
        )
    return result


def log_average(
    law: Beta | Gamma, log_integrand: LogIntegrand, count: int, accuracy: float
) -> Floats:
    """log E exp f(i, X) for X ~ Beta, or log E exp f(i, log X) for X ~ Gamma."""

    def weighted(which: Ints, x: Floats) -> Floats:
        if isinstance(law, Beta):
            density = law.a * log_expit(x) + law.b * log_expit(-x) - betaln(law.a, law.b)
            x = np.clip(expit(x), LEAST_DISCOUNT, MOST_DISCOUNT)
        else:
            # x is the log of the ratio to the mean, which centres the lattice on the hyperprior.
            density = law.shape * (x - np.exp(x) + math.log(law.shape)) - math.lgamma(law.shape)
            x = x + math.log(law.shape / law.rate)
        heights = np.full(len(x), -np.inf)
        possible = density > -1e12
        heights[possible] = density[possible] + log_integrand(which[possible], x[possible])
        return heights

    return log_integral(weighted, count, accuracy)
