"""Which groups are one bell, and which are a few bells that overlap.

Overlapping Gaussians need have no valley between them, and neither do the clusters that tile a
shape. The posterior tells them apart: it pins the borders between true bells, and lets tiles slide.
"""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import entr

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.posterior import spaced
from gibbsmix.segments.groups.moments import pooled, within_ends
from gibbsmix.segments.groups.pool import Pool

_PINNED = 0.045
"""The share of rows that a draw may move across the borders. Tiles move 0.05 to 0.2 of theirs."""
_HIDDEN = 0.15
"""Of what the bells gain over one Gaussian, the share that they may still miss if all their borders
are pinned. A small bell that lies within a large one has no rows of its own."""
_MOSTLY = 0.75
"""The share of the rows that must end in bells, since floors also pin the pieces of a shape. A
category that parts this share of two bells' rows is their label."""
_LEAST_DISTANCE = 1.5
"""Between two bells' means, in sds. Nearer ones only draw a skew or a heavy tail."""
_BESIDE_A_LABEL = 3.0
"""The same in the other columns, where a label or a floor does most to part two bells."""
_FITS, _PAYS, _PAYS_FOR_A_BELL = 2.0, 4.0, 7.0
"""In nats, times the log of the rows, as in BIC: a loss of fit that is noise, a sure gain, and the
price of a Gaussian in four columns. The posterior charged that, unless a label paid it."""
_NEAR_ENOUGH = 0.07
"""Nats a row. No real group is quite Gaussian. One uniform column loses 0.18."""
_SLAB = 1 / 30
"""A ratio of variances. Gaussians of random shapes stay above a fifteenth."""
_LOOSE_PAIRS = 2
"""So many may be joined to leave the other borders pinned. With more, the pieces are tiles."""
_DENSITY_DRAWS, _DENSITY_ROWS, _BORDER_DRAWS, _BORDER_ROWS = 8, 2500, 16, 800
"""Of one group. They give a loss to about 0.01 nats a row, and the share moved to about 0.003."""


class Fits:
    """How well Gaussians fit the pool's rows, beside the draws themselves.

    Clusters of under `least` rows, and rows that mostly lie in them, are strays and do not count.
    """

    def __init__(self, pool: Pool, least: int) -> None:
        self.pool = pool
        self._drawn: dict[tuple[int, ...], Floats] = {}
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
        first, *others = (pooled(clusters, votes) for clusters in self._clusters)
        bells = first.join(others[0]) if others else first
        some, each = _thinned(rows, _DENSITY_ROWS)
        drawn = self._drawn.setdefault(without, np.full(len(rows), np.nan))
        if len(new := some[np.isnan(drawn[some])]):
            drawn[new] = self._density(self._draws, new, without).mean(axis=1)
        own = self._density(bells.take(bells.weights > 0), some, without)
        lost = drawn[some, None] - own + math.log(len(self.pool.mixtures))
        return float((each * self._weights[some] @ lost).min())

    def bells(self, votes: Ints, which: list[int]) -> Mixtures:
        """One Gaussian for each of these votes, which are in ascending order."""
        places = np.where(np.isin(votes, which), np.searchsorted(which, votes), -1)
        return pooled(self._clusters[0], places)

    def _density(self, mixtures: Mixtures, rows: Ints, without: tuple[int, ...]) -> Floats:
        cells, d = self.pool.cells.take(rows), mixtures.columns
        if without:
            kept = np.setdiff1d(np.arange(d + len(cells.levels)), without)
            numeric, categories = kept[kept < d], kept[kept >= d] - d
            mixtures = mixtures.marginal(list(numeric), list(categories))
            cells = cells.only(numeric, categories)
        return mixtures.score(cells)[0]


def is_bell(fits: Fits, votes: Ints, rows: Bools, group: int) -> bool:
    """Whether one Gaussian fits a group's rows, or would but for one category such as sex."""
    size = fits.pool.weights[rows].sum()
    allowed = _NEAR_ENOUGH * size + _PAYS * math.log(size)
    if fits(votes, rows) <= allowed:
        return True
    label = _strongest_category(fits.pool.mixtures.take(votes == group))
    return bool(label) and fits(votes, rows, label) <= allowed


def bells_within(fits: Fits, draws: Ints, rows: Bools, pieces: Ints) -> Ints:
    """Each piece's bell, if these rows are a few true bells, and otherwise zeros.

    Args:
        fits: Of the pool.
        draws: Those that count.
        rows: A group with no valley in it.
        pieces: For each row, the cluster that most draws give it. None lies in two groups.
    """
    pool = fits.pool
    votes = pool.votes(pieces)
    own = np.intersect1d(pieces[rows], votes).tolist()
    noise, sure = np.array([_FITS, _PAYS]) * math.log(pool.weights[rows].sum())
    bell_of = np.append(np.arange(pieces.max() + 1), -1)  # The last is for clusters with no vote.
    gain = fits(np.where(np.isin(votes, own), own[0], votes), rows) if len(own) > 1 else 0.0
    if gain < sure or fits(votes, rows) > max(noise, _HIDDEN * gain):
        return np.zeros_like(bell_of)
    if _has_slab(fits.bells(votes, own)):
        return np.zeros_like(bell_of)
    some, count = _thinned(rows, _BORDER_ROWS)[0], len(own)
    chances, weights = _chances(pool, draws, some, votes, own), pool.weights[some]
    weights = weights / weights.sum()
    while _moved(chances, weights) > _PINNED:
        if count - len(own) == _LOOSE_PAIRS:
            return np.zeros_like(bell_of)
        a, b = _loosest(chances, weights)
        chances[:, :, a] += chances[:, :, b]
        chances, bell_of[bell_of == own[b]] = np.delete(chances, b, axis=2), own[a]
        del own[b]
    if len(own) < count and fits(bell_of[votes], rows) > noise:
        return np.zeros_like(bell_of)
    while pair := _unsupported(fits, rows, bell_of[votes], own):
        bell_of[bell_of == pair[1]] = pair[0]
        own.remove(pair[1])
    homes = np.where(rows, bell_of[pieces], -1)
    found = [k for k in own if len(own) > 1 and is_bell(fits, bell_of[votes], homes == k, k)]
    return bell_of if weights @ np.isin(homes[some], found) >= _MOSTLY else np.zeros_like(bell_of)


def _has_slab(bells: Mixtures) -> bool:
    """Whether one is far thinner, in some direction, than they are on average.

    It then lies along an edge or a ridge of a shape, such as the first weeks of a shop's records.
    That pins it, and its customers have all left it a month later.
    """
    if not bells.columns:
        return False
    usual = np.average(bells.covariances, axis=0, weights=bells.weights)
    whiten = np.linalg.inv(np.linalg.cholesky(usual))
    return bool(np.linalg.eigvalsh(whiten @ bells.covariances @ whiten.T).min() < _SLAB)


def _thinned(rows: Bools, most: int) -> tuple[Ints, float]:
    """At most so many of these rows, the same each time, and how many each stands for."""
    places = np.flatnonzero(rows)
    keys = np.random.default_rng(0).random(len(rows))[places]
    return np.sort(places[np.argsort(keys)[:most]]), max(len(places) / most, 1.0)


def _chances(pool: Pool, draws: Ints, rows: Ints, votes: Ints, own: list[int]) -> Floats:
    """(draw, row, piece)."""
    cells, places = pool.cells.take(rows), np.full(votes.max() + 2, -1)
    places[own] = np.arange(len(own))
    picks = draws[spaced(len(draws), _BORDER_DRAWS)]
    each = np.array([pool.chances(places[votes], pick, cells) for pick in picks[:, None]])
    return np.pad(each, ((0, 0), (0, 0), (0, len(own) - each.shape[2])))


def _moved(chances: Floats, weights: Floats) -> float:
    """The share of rows that a draw moves from where the mean of the draws has them."""
    return float(weights @ np.abs(chances - chances.mean(axis=0)).mean(axis=0).sum(axis=1) / 2)


def _loosest(chances: Floats, weights: Floats) -> tuple[int, int]:
    """The two pieces that trade most rows from draw to draw, for the size of the smaller."""
    shifts, sizes = chances - chances.mean(axis=0), weights @ chances.mean(axis=0)
    gained, lost = (np.sqrt(x.reshape(-1, len(sizes)).clip(0)) for x in (shifts, -shifts))
    traded = (gained.T @ lost + lost.T @ gained + 1e-9) / np.minimum.outer(sizes, sizes).clip(1e-9)
    a, b = divmod(int(np.triu(traded, 1).argmax()), len(sizes))
    return a, b


def _unsupported(fits: Fits, rows: Bools, votes: Ints, own: list[int]) -> tuple[int, int] | None:
    """The two bells with least to tell them apart, if that is only a label, a floor or a width."""
    pool = fits.pool
    bells = fits.bells(votes, own)
    ends = np.isinf(pool.cells.lower) != np.isinf(pool.cells.upper)
    homes = votes[pool.clusters[-1]]
    at_floor = {k: 2 * ends[homes == k].sum(axis=0) > np.count_nonzero(homes == k) for k in own}
    found = []
    for a, b in combinations(own, 2):
        pair = bells.take(np.isin(own, (a, b)))
        floors = np.flatnonzero(at_floor[a] != at_floor[b])
        without = (*floors.tolist(), *_strongest_category(pair))
        whole, rest = _squared_distance(pair, ()), _squared_distance(pair, without)
        apart = max((np.abs(p[0] - p[1]).sum() / 2 for p in pair.level_probabilities), default=0)
        is_labelled = len(floors) or rest < whole / 2 or apart > _MOSTLY
        found.append((rest, a, b, without if is_labelled else ()))
    for rest, a, b, without in sorted(found):
        if rest < (_BESIDE_A_LABEL if without else _LEAST_DISTANCE) ** 2:
            return a, b
        if without:
            gain = fits(np.where(votes == b, a, votes), rows, without) - fits(votes, rows, without)
            if gain < _PAYS_FOR_A_BELL * math.log(
                pool.weights[(homes == a) | (homes == b)].sum() + 1
            ):
                return a, b
    return None


def _squared_distance(pair: Mixtures, without: tuple[int, ...]) -> float:
    """Eight times Bhattacharyya's, which is Mahalanobis' for two Gaussians of one covariance.

    A difference in shape counts for a third, and one in width not at all: heavy tails make those.
    """
    kept = np.setdiff1d(np.arange(pair.columns), without)
    gap, matrices = (pair.means[0] - pair.means[1])[kept], pair.covariances[:, kept][:, :, kept]
    numeric = gap @ np.linalg.solve(matrices.mean(axis=0), gap)
    widths = np.exp(np.linalg.slogdet(matrices)[1] / max(len(kept), 1))
    numeric += 4 / 3 * np.linalg.slogdet((matrices / widths[:, None, None]).mean(axis=0))[1]
    overlaps = [
        np.sqrt(shares[0] * shares[1]).sum()
        for c, shares in enumerate(pair.level_probabilities, pair.columns)
        if c not in without
    ]
    return float(numeric - 8 * np.log(overlaps).sum())


def _strongest_category(clusters: Mixtures) -> tuple[int, ...]:
    """The one that says most about which of these clusters a row is in, if there is any."""
    weights = clusters.weights / clusters.weights.sum()
    information = [
        entr(weights @ shares).sum() - weights @ entr(shares).sum(axis=1)
        for shares in clusters.level_probabilities
    ]
    return (clusters.columns + int(np.argmax(information)),) if information else ()
