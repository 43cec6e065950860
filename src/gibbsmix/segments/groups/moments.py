"""One Gaussian in place of several."""

from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Ints
from gibbsmix.core.cells import Cells
from gibbsmix.kernels.mixtures import Mixtures


def pooled(mixtures: Mixtures, labels: Ints) -> Mixtures:
    """One mixture, with a component for each label that has the moments of all its components.

    Components with a negative label are left out.
    """
    count = int(labels.max()) + 1
    parts = (labels == np.arange(count)[:, None]) * mixtures.weights
    totals = parts.sum(axis=1)
    parts = parts / totals[:, None].clip(1e-300)
    means = parts @ mixtures.means
    within = np.tensordot(parts, mixtures.covariances, 1)
    if within.ndim == 2:
        within = within[:, :, None] * np.eye(mixtures.columns)
    offsets = mixtures.means - means[labels]
    between = (parts[:, None, :] * offsets.T) @ offsets
    levels = tuple(parts @ shares for shares in mixtures.level_probabilities)
    return Mixtures(totals, means, within + between, levels, np.array([0, count]))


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
