"""What is lost when a few Gaussians stand in for the posterior's clusters."""

import math
from dataclasses import replace
from operator import itemgetter

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.posterior import spaced
from gibbsmix.segments.groups.moments import nearest_pair, pooled, within_ends
from gibbsmix.segments.groups.pool import Pool

_DENSITY_DRAWS, _DENSITY_ROWS = 8, 2500
"""Of one group. They give a loss to about 0.01 nats a row."""


class Fits:
    """How well Gaussians fit the pool's rows, beside the draws themselves.

    Clusters of under `least` rows, and rows that mostly lie in them, are strays and do not count.
    """

    def __init__(self, pool: Pool, least: int) -> None:
        self.pool = pool
        self._drawn: dict[tuple[int, ...], Floats] = {}
        self._chances: dict[tuple[int, bytes], Floats] = {}
        picked = np.isin(pool.mixtures.owners, spaced(len(pool.mixtures), _DENSITY_DRAWS))
        self._draws = pool.mixtures.take(picked)
        sizes = np.concatenate([draw.sizes for draw in pool.snapshots])
        weights = pool.mixtures.weights * np.where(sizes < least, 1e-6, 1.0)
        self._weights = pool.weights * ((sizes < least)[pool.clusters].mean(axis=0) < 0.5)
        self._clusters = [replace(pool.mixtures, weights=weights)]
        if pool.cells.upper is not pool.cells.lower:
            self._clusters.append(within_ends(self._clusters[0], pool.cells))

    def __call__(self, votes: Ints, rows: Bools, without: tuple[int, ...] = ()) -> float:
        """The nats lost in these rows if the clusters with each vote give way to one Gaussian.

        `without` are columns to leave out: the numeric ones, then the categories, in one run.
        """
        each = (pooled(clusters, votes) for clusters in self._clusters)
        return min(self._lost(bells.take(bells.weights > 0), rows, without) for bells in each)

    def halved(self, votes: Ints, rows: Bools, vote: int) -> tuple[float, Mixtures]:
        """The same if those with one vote give way to the two that fit them best, and those two."""
        options = []
        for clusters in self._clusters:
            pair, others = nearest_pair(clusters.take(votes == vote)), pooled(clusters, votes)
            others = others.take((others.weights > 0) & (np.arange(len(others.weights)) != vote))
            bells = replace(pair.join(others), starts=np.array([0, 2 + len(others.weights)]))
            options.append((self._lost(bells, rows, ()), pair))
        return min(options, key=itemgetter(0))

    def bells(self, votes: Ints, which: list[int]) -> Mixtures:
        """One Gaussian for each of these votes, which are in ascending order."""
        places = np.where(np.isin(votes, which), np.searchsorted(which, votes), -1)
        return pooled(self._clusters[0], places)

    def chances(self, draw: int, rows: Ints) -> Floats:
        """(row, cluster of this draw). Each half of the chains asks for the same again."""
        if (key := (draw, rows.tobytes())) not in self._chances:
            clusters = self.pool.mixtures.take(self.pool.mixtures.owners == draw)
            own = np.eye(len(clusters.weights))
            self._chances[key] = clusters.score(self.pool.cells.take(rows), own)[1]
        return self._chances[key]

    def _lost(self, bells: Mixtures, rows: Bools, without: tuple[int, ...]) -> float:
        some, each = thinned(rows, _DENSITY_ROWS)
        drawn = self._drawn.setdefault(without, np.full(len(rows), np.nan))
        if len(new := some[np.isnan(drawn[some])]):
            drawn[new] = self._density(self._draws, new, without).mean(axis=1)
        own = self._density(bells, some, without)[:, 0] - math.log(len(self.pool.mixtures))
        return float(each * self._weights[some] @ (drawn[some] - own))

    def _density(self, mixtures: Mixtures, rows: Ints, without: tuple[int, ...]) -> Floats:
        cells, d = self.pool.cells.take(rows), mixtures.columns
        if without:
            kept = np.setdiff1d(np.arange(d + len(cells.levels)), without)
            numeric, categories = kept[kept < d], kept[kept >= d] - d
            mixtures = mixtures.marginal(list(numeric), list(categories))
            cells = cells.only(numeric, categories)
        return mixtures.score(cells)[0]


def thinned(rows: Bools, most: int) -> tuple[Ints, float]:
    """At most so many of these rows, the same each time, and how many each stands for."""
    places = np.flatnonzero(rows)
    keys = np.random.default_rng(0).random(len(rows))[places]
    return np.sort(places[np.argsort(keys)[:most]]), max(len(places) / most, 1.0)
