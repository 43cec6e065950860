"""Few Gaussians in place of many."""

from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.kernels.mixtures import Mixtures

_POINTS, _STEPS = 4000, 50
"""Of `nearest_pair`. Where the two overlap, EM is slow, and 20 steps leave them too near."""


def pooled(mixtures: Mixtures, labels: Ints) -> Mixtures:
    """One mixture, with a component for each label that has the moments of all its components.

    Components with a negative label are left out.
    """
    return _blended(mixtures, 1.0 * (labels == np.arange(labels.max() + 1)[:, None]))


def nearest_pair(mixtures: Mixtures) -> Mixtures:
    """The two Gaussians nearest to the mixtures' density, by EM on points that are drawn from it.

    Unlike `pooled`, this can divide a component. It starts from a cut across the leading axis.
    """
    x, codes = mixtures.sample(_POINTS, np.random.default_rng(0))
    levels = zip(mixtures.levels, codes.T, strict=True)
    indicators = tuple(np.eye(count)[code] + 1e-4 for count, code in levels)
    weights = np.full(_POINTS, mixtures.weights.sum() / _POINTS)
    points = Mixtures(weights, x, np.full_like(x, 1e-6), indicators, np.array([0, _POINTS]))
    side = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[0][:, 0] > 0
    cells, shares = Cells(x, x, codes, mixtures.levels), np.eye(2)[side.astype(int)]
    for _ in range(_STEPS):
        pair = _blended(points, shares.T + 1e-9)
        shares = pair.score(cells, np.eye(2))[1]
    return pair


def _blended(mixtures: Mixtures, shares: Floats) -> Mixtures:
    """A component for each row of (blend, component) shares, with the moments of what it holds."""
    parts = shares * mixtures.weights
    totals = parts.sum(axis=1)
    parts = parts / totals[:, None].clip(1e-300)
    means = parts @ mixtures.means
    within = np.tensordot(parts, mixtures.covariances, 1)
    if within.ndim == 2:
        within = within[:, :, None] * np.eye(mixtures.columns)
    offsets = mixtures.means - means[:, None]
    between = (parts[:, :, None] * offsets).swapaxes(1, 2) @ offsets
    levels = tuple(parts @ each for each in mixtures.level_probabilities)
    return Mixtures(totals, means, within + between, levels, np.array([0, len(shares)]))


def within_ends(mixtures: Mixtures, cells: Cells) -> Mixtures:
    """With each component that lies beyond a floor or a ceiling piled on it.

    How far beyond is not seen, and a draw of that would swamp the moments of its group.
    """
    floors = np.where(np.isinf(cells.lower) & np.isfinite(cells.upper), cells.upper, -np.inf)
    ceilings = np.where(np.isinf(cells.upper) & np.isfinite(cells.lower), cells.lower, np.inf)
    means = mixtures.means.clip(floors.max(axis=0), ceilings.min(axis=0))
    kept = np.where(means == mixtures.means, 1.0, 0.01)
    scales = kept**2 if mixtures.covariances.ndim == 2 else kept[:, :, None] * kept[:, None, :]
    return replace(mixtures, means=means, covariances=mixtures.covariances * scales)
