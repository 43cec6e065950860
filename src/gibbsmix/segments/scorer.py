"""The model that gives any row its probability of each segment. It is all that scoring needs."""

import math
from dataclasses import dataclass

import numpy as np

from gibbsmix.core.arrays import Bools, Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.threads import map_blocks
from gibbsmix.kernels.layout import SIZE, Kernel
from gibbsmix.kernels.measure import matrix_entries
from gibbsmix.posterior.mixtures import Mixtures
from gibbsmix.segments.tiers import Tiers

_BACKGROUND_SHARE = 0.01


@dataclass(frozen=True)
class Scorer:
    """In each draw a row has a probability of each cluster, and each cluster votes for a group."""

    mixtures: Mixtures
    """Posterior draws, and last a broad background against which rows are unusual."""
    votes: Floats
    """(component, group)."""
    tiers: Tiers

    def score(self, cells: Cells) -> tuple[Floats, Bools]:
        """(row, segment) probabilities, and whether the background explains a row best."""
        parts = map_blocks(self._score_block, self.mixtures.blocks(cells))
        return np.concatenate([p for p, _ in parts]), np.concatenate([u for _, u in parts])

    def _score_block(self, cells: Cells) -> tuple[Floats, Bools]:
        log_densities, tally = self.mixtures.score(cells, self.votes)
        draws = len(self.mixtures) - 1
        by_group = np.minimum(tally * ((draws + 1) / draws), 1.0)
        unusual = log_densities[:, -1] > log_densities[:, :-1].max(axis=1)
        return self.tiers.split(by_group, cells), unusual


def with_background(mixtures: Mixtures, votes: Floats) -> tuple[Mixtures, Floats]:
    """Add the background, which has no vote. With no cluster to score by, it stands in for one."""
    background = _background(mixtures.layout)
    parameters, starts = mixtures.parameters, mixtures.starts
    if not len(mixtures):
        parameters, starts = background.copy(), np.array([0, len(background)])
        parameters[:, SIZE] /= _BACKGROUND_SHARE
        votes = np.ones((len(background), 1))
    starts = np.append(starts, starts[-1] + len(background))
    silent = np.zeros((len(background), votes.shape[1]))
    return Mixtures(mixtures.layout, np.vstack([parameters, background]), starts), np.vstack(
        [votes, silent]
    )


def _background(layout: Kernel) -> Floats:
    """Round Gaussians: one a little broader than the table, and one that reaches any outlier."""
    j, i = matrix_entries(layout)
    rows = np.zeros((2, layout.end))
    rows[:, SIZE] = _BACKGROUND_SHARE * np.array([0.99, 0.01])
    sd = np.array([1 + 4 / math.sqrt(max(layout.columns, 1)), 30.0])
    rows[:, layout.matrix : layout.categories] = np.outer(sd**2, i == j)
    for start, end in zip(layout.level_starts, layout.level_starts[1:], strict=False):
        rows[:, start], rows[:, start + 1 : end] = 1.0, 1 / (end - start - 1)
    return rows
