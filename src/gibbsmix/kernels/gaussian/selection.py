"""The Gibbs step that chooses the features in which clusters differ.

Given the partition, a set B of features has the weight

    p(B) · Π_k m(cluster k's values of B) / N(all values of B | the background)

where m is the marginal likelihood under the base. So the step conditions on no cluster's
parameters, and on nothing that belongs to a row but its cluster.

Half of the time it first takes a feature out at random. It then draws among that set alone and
that set with any one feature added, which makes it a birth, a death or a swap. A feature that is
out has no variance S_j, so it is given one from the prior (Carlin and Chib 1995).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from gibbsmix.core.arrays import Floats, Ints


class Law(NamedTuple):
    """The prior of the chosen features, and the base on them."""

    log_sizes: Floats
    """The log probability of each one set of r features, for r from zero to one above the most."""
    dofs: Floats
    """ν for each r."""
    kappa: float
    background: Floats
    """The covariance of all features. Their mean is zero, as is the base's."""


class Moments:
    """Each cluster's sums of products of features. Most are never needed, so they come lazily."""

    def __init__(self, features: Floats, labels: Ints) -> None:
        self.sizes = np.bincount(labels).astype(float)
        ends = np.cumsum(self.sizes, dtype=int)[:-1]
        self._parts = np.split(features[np.argsort(labels, kind="stable")], ends)
        self.sums = np.array([np.ones(len(part)) @ part for part in self._parts])
        self.squares = np.array([np.einsum("ij,ij->j", part, part) for part in self._parts])
        self._known: dict[int, Floats] = {}

    def products(self, chosen: list[int]) -> Floats:
        """(cluster, chosen feature, feature)."""
        if new := [j for j in chosen if j not in self._known]:
            rows = np.stack([part[:, new].T @ part for part in self._parts], axis=1)
            self._known.update(zip(new, rows, strict=True))
        known = np.reshape([self._known[j] for j in chosen], (len(chosen), *self.sums.shape))
        return known.swapaxes(0, 1)


def choose(
    chosen: list[int], variances: Floats, moments: Moments, law: Law, rng: np.random.Generator
) -> list[int]:
    """One step. `variances` has S_j for every feature."""
    kept = list(chosen)
    if rng.random() < 0.5:
        kept.pop(rng.integers(len(kept)))
    alone, added = log_weights(kept, variances, moments, law)
    # From a set with one more feature, this set is reached by taking out just that one.
    weights = np.append(added - math.log(len(kept) + 1), alone)
    pick = int(np.argmax(weights + rng.gumbel(size=len(weights))))
    return [*kept, pick] if pick < len(added) else kept


def log_weights(
    chosen: list[int], variances: Floats, moments: Moments, law: Law
) -> tuple[float, Floats]:
    """Of this set, and of each set that has one more feature."""
    r, sizes, sums = len(chosen), moments.sizes, moments.sums
    products, shrunk = moments.products(chosen), sums / (law.kappa + sizes[:, None])
    links, squares = products - sums[:, chosen, None] * shrunk[:, None], moments.squares
    own, prior = links[:, :, chosen], np.diag(variances[chosen])
    log_scales = np.log(variances[chosen]).sum()

    dof = law.dofs[r]
    log_dets = np.linalg.slogdet(own + dof * prior)[1]
    alone = _log_constant(r, sizes, law) + (len(sizes) * dof * log_scales) / 2
    alone -= (dof + sizes) @ log_dets / 2

    # One more feature multiplies a determinant by its Schur complement.
    dof = law.dofs[r + 1]
    scale = own + dof * prior
    complements = squares - sums * shrunk - (links * (np.linalg.inv(scale) @ links)).sum(axis=1)
    log_dets = np.linalg.slogdet(scale)[1][:, None] + np.log(complements.clip(0) + dof * variances)
    added = _log_constant(r + 1, sizes, law) - (dof + sizes) @ log_dets / 2
    added += len(sizes) * dof * (log_scales + np.log(variances)) / 2

    # The background's density of one more feature is that of its regression on the chosen ones.
    covariances, total = law.background[chosen], products.sum(axis=0)
    inverse = np.linalg.inv(covariances[:, chosen])
    slopes = inverse @ covariances
    noise = (np.diag(law.background) - (slopes * covariances).sum(axis=0)).clip(1e-12)
    errors = squares.sum(axis=0) + (slopes * (total[:, chosen] @ slopes - 2 * total)).sum(axis=0)
    common = (np.vdot(inverse, total[:, chosen]) - sizes.sum() * np.linalg.slogdet(inverse)[1]) / 2
    added += common + (sizes.sum() * np.log(noise) + errors.clip(0) / noise) / 2
    added[chosen] = added[noise <= 1e-12] = -np.inf
    return float(alone + common), added


def _log_constant(r: int, sizes: Floats, law: Law) -> float:
    """The terms of a set's log weight that depend on its size alone."""
    dof, halves = law.dofs[r], (law.dofs[r] - np.arange(r)) / 2
    gammas = (gammaln(halves + sizes[:, None] / 2) - gammaln(halves)).sum()
    each = dof * math.log(dof) - np.log1p(sizes / law.kappa) + sizes * math.log(2.0)
    return float(law.log_sizes[r] + gammas + r * each.sum() / 2)
