"""Bayes factors between priors on partitions, by bridge sampling (Meng and Wong 1996).

Under one base the likelihood cancels from the ratio of two posteriors, which leaves the ratio of
the priors at a partition. That depends on its cluster sizes alone.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from gibbsmix.core.arrays import Floats
from gibbsmix.core.convergence import mcse
from gibbsmix.kernels.fields import measure_to_contents
from gibbsmix.kernels.measure import Measure
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.priors.prior import Prior

# With less overlap than this, a few draws decide both the estimate and its error.
_LEAST_SHARED_DRAWS = 10
_MOST_ERROR = 0.5  # Beyond it, the delta method that gives the error fails too.


class BayesFactor(NamedTuple):
    """A natural logarithm with its Monte Carlo error, or the reason why either is NaN."""

    log: float
    mcse: float
    note: str = ""


OTHER_BASE = BayesFactor(math.nan, math.nan, "not estimable: the bases differ")
NO_OVERLAP = BayesFactor(math.nan, math.nan, "not estimable: the posteriors do not overlap")
TOO_SHORT = BayesFactor(math.nan, math.nan, "not estimable: too few effective draws")
ROUGH = "only a rough figure, from fits that have not converged"


def bayes_factor(posterior: Posterior, reference: Posterior, converged: bool) -> BayesFactor:
    """p(data | the posterior's prior) over p(data | the reference's).

    Unless both fits have converged, its error is not known.
    """
    if not _same_base(posterior.measure, reference.measure):
        return OTHER_BASE
    if posterior.prior == reference.prior:
        return BayesFactor(0.0, 0.0)
    priors = posterior.prior, reference.prior
    factor = bridge(_log_ratios(posterior, *priors), _log_ratios(reference, *priors))
    return factor if converged or factor.note else BayesFactor(factor.log, math.nan, ROUGH)


def bridge(own: Floats, reference: Floats) -> BayesFactor:
    """log(Z₁ / Z₀), from log(q₁ / q₀) at the (chain, draw) of q₁ / Z₁ and of q₀ / Z₀.

    Each draw has a chance of having come from the other law, and the optimal bridge makes the two
    totals equal. The error is the delta method's, with the chains' autocorrelation.
    """
    if min(own.size, reference.size) < 4 * _LEAST_SHARED_DRAWS:
        return TOO_SHORT
    pooled = np.concatenate([own.ravel(), reference.ravel()])
    finite = pooled[np.isfinite(pooled)]

    def chances(shift: float) -> tuple[Floats, Floats]:
        return expit(shift - own), expit(reference - shift)

    def imbalance(shift: float) -> float:
        first, second = chances(shift)
        return float(first.sum() - second.sum())

    if not (np.isfinite(own).any() and np.isfinite(reference).any()):
        return NO_OVERLAP
    shift = brentq(imbalance, finite.min() - 50, finite.max() + 50, maxiter=1000)
    shared = chances(shift)
    if shared[0].sum() < _LEAST_SHARED_DRAWS:
        return NO_OVERLAP
    error = math.hypot(*(mcse(chance) / chance.mean() for chance in shared))
    if not error <= _MOST_ERROR:
        return TOO_SHORT
    return BayesFactor(shift + math.log(own.size / reference.size), error)


def _log_ratios(posterior: Posterior, above: Prior, below: Prior) -> Floats:
    """(chain, draw), at every draw whose partition was kept."""
    labels = posterior.draws.partitions.reshape(-1, posterior.rows)
    width = int(labels.max()) + 1
    places = labels + width * np.arange(len(labels))[:, None]
    sizes = np.bincount(places.ravel(), minlength=width * len(labels)).reshape(-1, width)
    distinct, which = np.unique(np.sort(sizes), axis=0, return_inverse=True)
    partitions = [own[own > 0] for own in distinct]
    ratios = above.log_probability(partitions) - below.log_probability(partitions)
    return ratios[which].reshape(posterior.chains, -1)


def _same_base(first: Measure, second: Measure) -> bool:
    """Compared with the defaults filled in, since two ways of writing a base may mean one."""
    a, b = measure_to_contents(first), measure_to_contents(second)
    return a.facts == b.facts and all(np.array_equal(a.arrays[x], b.arrays[x]) for x in a.arrays)
