"""The model that gives any row its probability of each segment. It is all that scoring needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gibbsmix.core.arrays import Bools, Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.threads import map_parts
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.segments.guided.experts import Experts
from gibbsmix.segments.tiers import Tiers, features

_BACKGROUND_SHARE = 0.01


@dataclass(frozen=True)
class Scorer:
    """In each draw a row has a probability of each cluster, and each cluster votes for a parent."""

    mixtures: Mixtures
    """Posterior draws, and last a broad background against which rows are unusual."""
    votes: Floats
    """(component, parent)."""
    tiers: Tiers
    experts: Experts | None = None
    """For an outcome, whose prediction is then all that the tiers see. The cells may have further
    columns for it, after the mixtures' own."""

    def score(self, cells: Cells) -> tuple[Floats, Bools]:
        """(row, segment) probabilities, and whether the background explains a row best."""
        parts = map_parts(self._score_part, self.mixtures.parts(cells))
        return np.concatenate([p for p, _ in parts]), np.concatenate([u for _, u in parts])

    def probabilities(self, cells: Cells) -> Floats:
        """Those of `score`, for which tiers of one parent need no mixture."""
        if self.votes.shape[1] > 1:
            return self.score(cells)[0]
        parts = self.mixtures.parts(cells)
        return np.concatenate(map_parts(lambda c: self._split(np.ones((c.rows, 1)), c), parts))

    def _score_part(self, cells: Cells) -> tuple[Floats, Bools]:
        log_densities, tally = self.mixtures.score(self._modelled(cells), self.votes)
        draws = len(self.mixtures) - 1
        by_parent = np.minimum(tally * ((draws + 1) / draws), 1.0)
        unusual = log_densities[:, -1] > log_densities[:, :-1].max(axis=1)
        return self._split(by_parent, cells), unusual

    def _split(self, by_parent: Floats, cells: Cells) -> Floats:
        doubts = cells.doubts() if self.experts is None else None
        return self.tiers.split(by_parent, self._values(cells), doubts)

    def strengths(self) -> Callable[[Cells], Floats]:
        """A function from rows to (row, segment) log odds that never round to certainty.

        It takes each parent as one Gaussian, so it only ranks what `score` leaves tied.
        """
        tiers, bells = self.tiers, _pooled(self.mixtures, self.votes)

        def strengths(cells: Cells) -> Floats:
            by_parent = bells.apart().score(self._modelled(cells))[0] + np.log(bells.weights)
            each, values = by_parent[:, tiers.parent], self._values(cells)
            for parent in np.unique(tiers.parent[tiers.is_tier]):
                scores = tiers.scores(parent, values)
                each[:, tiers.parent == parent] += (scores - scores.max(axis=0)).T
            return each

        return strengths

    def _values(self, cells: Cells) -> Floats:
        if not self.tiers.is_tier.any():
            return cells.lower
        values = features(cells, self.tiers.reach)
        return values if self.experts is None else self.experts.predict(values)

    def _modelled(self, cells: Cells) -> Cells:
        if self.experts is None:
            return cells
        return cells.only(np.arange(self.mixtures.columns), np.arange(len(self.mixtures.levels)))


def _pooled(mixtures: Mixtures, votes: Floats) -> Mixtures:
    """One mixture, with a component for each parent that has the moments of those voting for it."""
    totals = mixtures.weights @ votes
    parts = votes.T * mixtures.weights / totals[:, None].clip(1e-300)
    means, within = parts @ mixtures.means, np.tensordot(parts, mixtures.covariances, 1)
    if within.ndim == 2:
        within = within[:, :, None] * np.eye(mixtures.columns)
    offsets = mixtures.means - means[:, None]
    between = (parts[:, :, None] * offsets).swapaxes(1, 2) @ offsets
    levels = tuple(parts @ each for each in mixtures.level_probabilities)
    return Mixtures(totals, means, within + between, levels, np.array([0, len(totals)]))


def with_background(mixtures: Mixtures, votes: Floats) -> tuple[Mixtures, Floats]:
    """Add the background, which has no vote. With no cluster to score by, it stands in for one."""
    background = _background(mixtures)
    if not len(mixtures):
        mixtures = replace(background, weights=background.weights / _BACKGROUND_SHARE)
        votes = np.ones((2, 1))
    return mixtures.join(background), np.vstack([votes, np.zeros((2, votes.shape[1]))])


def _background(like: Mixtures) -> Mixtures:
    """Round Gaussians: one a little broader than the table, and one that reaches any outlier."""
    sd = np.array([1 + 4 / math.sqrt(max(like.columns, 1)), 30.0])
    return Mixtures(
        weights=_BACKGROUND_SHARE * np.array([0.99, 0.01]),
        means=np.zeros((2, like.columns)),
        covariances=np.outer(sd**2, np.ones(like.columns)),
        level_probabilities=tuple(np.full((2, count), 1 / count) for count in like.levels),
        starts=np.array([0, 2]),
    )
