"""Generalised Stirling numbers: S(n, k) sums Π (1 − σ)_(n_j − 1) over partitions into k clusters.

So P(K = k) = V(n, k) · S(n, k) under every Gibbs-type prior.
"""

import functools
import math

import numpy as np
from scipy.special import gammaln

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.priors.k_law.interpolation import FEW_ROWS, tabulate
from gibbsmix.priors.k_law.quadrature import log_integral, tolerance
from gibbsmix.priors.special import log_rising, log_sum


def log_stirling(rows: int, k: Ints, discount: Floats) -> Floats:
    """log S(rows, k[i]) at σ = discount[i], where the discounts are all negative or none is."""
    if rows <= FEW_ROWS:
        return _by_recursion(rows, k, discount)
    if (discount < 0).any():
        return _by_expansion(rows, k, -discount)
    return _by_contour(rows, k, discount)


def _by_recursion(rows: int, k: Ints, discount: Floats) -> Floats:
    """S(n + 1, k) = (n − kσ) · S(n, k) + S(n, k − 1)."""
    discounts, which = np.unique(discount, return_inverse=True)
    top = int(k.max(initial=1))
    table = np.full((top + 1, len(discounts)), -np.inf)
    table[1] = 0.0
    clusters = np.arange(1.0, top + 1)[:, None]
    for n in range(1, rows):
        m = min(n, top)
        stay = table[1 : m + 1] + np.log(n - clusters[:m] + clusters[:m] * (1 - discounts))
        table[1 : m + 1] = np.logaddexp(stay, table[:m])
        if n < top:
            table[n + 1] = 0.0
    return table[k, which]


def _by_contour(rows: int, k: Ints, discount: Floats) -> Floats:
    from gibbsmix.priors.k_law.contour import fill_log_heights  # Small tables need not load numba.

    # As σ nears one, all rows but those of one cluster are alone, and the path is lost in rounding.
    result = log_rising(rows - k + 2, k - 1) - gammaln(k) + log_rising(1 - discount, rows - k)
    result[k == rows] = 0.0
    hard = (k > 1) & (k < rows - 1) & ((1 - discount) * rows > 1e-9)
    clusters, discounts = k[hard].astype(float), np.maximum(discount[hard], 1e-30)

    def log_height(which: Ints, x: Floats) -> Floats:
        heights = np.empty(len(x))
        fill_log_heights(float(rows), clusters[which], discounts[which], x, heights)
        return heights

    integral = log_integral(log_height, len(clusters), tolerance(rows))
    result[hard] = integral + log_rising(clusters + 1, rows - clusters)
    return np.asarray(result)


def _by_expansion(rows: int, k: Ints, concentration: Floats) -> Floats:
    """For σ = −γ: Σ_j c(n, j) · γ^(j−k) · {j, k}, in Stirling numbers of the two kinds.

    Apart from a factor below one, j is distributed as K under a Dirichlet process with α = kγ. The
    sum stops k + 40 terms and ten standard deviations past that mean.
    """
    # Where k components are all sure to be occupied, S(n, k) = (kγ)_n / (γ^k k!).
    total = k * concentration
    log_all = log_rising(total, rows)
    result = log_all - k * np.log(concentration) - gammaln(k + 1)
    log_one_empty = log_rising(np.maximum(k - 1, 0.5) * concentration, rows) - log_all
    hard = (k > 1) & (np.log(k) + log_one_empty > -37)
    if not hard.any():
        return np.asarray(result)

    mean = 1 + total * np.log1p(rows / total)
    lengths = np.minimum(k + 40 + mean + 10 * np.sqrt(mean), rows).astype(int)
    j = np.arange(1.0, lengths[hard].max() + 1)
    first_kind, second_kind = _log_first_kind(rows), np.zeros(len(j))
    for clusters in range(2, k[hard].max() + 1):
        # {j, k} / k^j is the running sum of {j − 1, k − 1} / k^j.
        log_power = j * math.log(clusters)
        second_kind[1:] = np.logaddexp.accumulate(second_kind[:-1] - log_power[1:]) + log_power[1:]
        second_kind[0] = -np.inf
        for i in np.flatnonzero(hard & (k == clusters)):
            end = lengths[i]
            powers = (j[:end] - clusters) * math.log(concentration[i])
            result[i] = log_sum(first_kind[:end] + second_kind[:end] + powers)
    return np.asarray(result)


@functools.lru_cache(maxsize=1)
def _log_first_kind(rows: int) -> Floats:
    return tabulate(lambda k: _by_contour(rows, k, np.zeros(len(k))), rows)
