"""Which groups are one bell, and which are a few bells that overlap.

Overlapping Gaussians need have no valley between them, and neither do the clusters that tile a
shape. The posterior tells them apart: it pins the borders between true bells, and lets tiles slide.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.posterior import spaced
from gibbsmix.segments.groups.fits import Fits, thinned
from gibbsmix.segments.groups.pool import Pool
from gibbsmix.segments.groups.valleys import depth_between

_PINNED = 0.045
"""The share of rows that a draw may move across the borders. Tiles move 0.05 to 0.2 of theirs."""
_HIDDEN = 0.15
"""Of what the bells gain over one Gaussian, the share that they may still miss if all their borders
are pinned. A small bell that lies within a large one has no rows of its own."""
_RIPPLE = 0.2
"""The depth of a valley that the density of a flat shape can have."""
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
_BORDER_DRAWS, _BORDER_ROWS = 16, 800
"""Of one group. They give the share moved to about 0.003."""


def is_bell(fits: Fits, votes: Ints, rows: Bools, group: int) -> bool:
    """Whether one Gaussian fits a group's rows, or would but for one category such as sex."""
    size = fits.pool.weights[rows].sum()
    allowed = _NEAR_ENOUGH * size + _PAYS * math.log(size)
    if fits(votes, rows) <= allowed:
        return True
    label = _strongest_category(fits.pool.mixtures.take(votes == group))
    return bool(label) and fits(votes, rows, label) <= allowed


def bells_within(fits: Fits, draws: Ints, rows: Bools, pieces: Ints) -> tuple[Ints, bool]:
    """Each row's bell if these rows are a few, or else zeros; and whether those are a clear pair.

    Args:
        fits: Of the pool.
        draws: Those that count.
        rows: A group with no valley in it.
        pieces: For each row, the cluster that most draws give it. None lies in two groups.
    """
    votes = fits.pool.votes(pieces)
    own = np.intersect1d(pieces[rows], votes).tolist()
    as_one = np.where(np.isin(votes, own), min(own, default=-1), votes)
    gain = fits(as_one, rows) if len(own) > 1 else 0.0
    if gain >= _PAYS * math.log(fits.pool.weights[rows].sum()):
        if (found := _pinned_bells(fits, draws, rows, pieces, votes, gain)) is not None:
            return found, False
        are_few = fits.pool.mixtures.columns and len(own) <= 2 + _LOOSE_PAIRS
        if are_few and (found := _clear_pair(fits, rows, as_one, own[0], gain)) is not None:
            return found, True
    return np.zeros(np.count_nonzero(rows), int), False


def _pinned_bells(
    fits: Fits, draws: Ints, rows: Bools, pieces: Ints, votes: Ints, gain: float
) -> Ints | None:
    """The pieces themselves, if one Gaussian for each fits and the draws agree on their borders."""
    pool, labels, votes = fits.pool, pieces.copy(), votes.copy()
    own = np.intersect1d(pieces[rows], votes).tolist()
    noise = _FITS * math.log(pool.weights[rows].sum())
    if fits(votes, rows) > max(noise, _HIDDEN * gain) or _has_slab(fits.bells(votes, own)):
        return None

    def join(kept: int, gone: int) -> None:
        labels[labels == gone] = votes[votes == gone] = kept
        own.remove(gone)

    some, count = thinned(rows, _BORDER_ROWS)[0], len(own)
    chances, weights = _chances(fits, draws, some, votes, own), pool.weights[some]
    weights = weights / weights.sum()
    while _moved(chances, weights) > _PINNED:
        if count - len(own) == _LOOSE_PAIRS:
            return None
        a, b = _loosest(chances, weights)
        chances[:, :, a] += chances[:, :, b]
        chances = np.delete(chances, b, axis=2)
        join(own[a], own[b])
    if len(own) < count and fits(votes, rows) > noise:
        return None
    while pair := _unsupported(fits, rows, votes, own):
        join(*pair)
    found = [k for k in own if len(own) > 1 and is_bell(fits, votes, rows & (labels == k), k)]
    return labels[rows] if weights @ np.isin(labels[some], found) >= _MOSTLY else None


def _clear_pair(fits: Fits, rows: Bools, votes: Ints, vote: int, gain: float) -> Ints | None:
    """Two Gaussians that are fitted to the draws' density, if they match it and it dips between.

    Two groups that are a little skewed share a broad cluster for their tails, whose border slides.
    The deeper the valley, the larger a share of the draws' gain the two may miss.
    """
    pool, size = fits.pool, fits.pool.weights[rows].sum()
    loss, pair = fits.halved(votes, rows, vote)
    depth = depth_between(pool.mixtures.take(votes == vote), pair, size)
    if depth < max(_RIPPLE, loss / gain) or loss > _NEAR_ENOUGH * size or _has_slab(pair):
        return None
    cells, ends = pool.cells.take(np.flatnonzero(rows)), _ends(pool)[rows]
    labels = pair.score(cells, np.eye(2))[1].argmax(axis=1)
    return None if _parting(pair, ends[labels == 0], ends[labels == 1]).is_label else labels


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


def _chances(fits: Fits, draws: Ints, rows: Ints, votes: Ints, own: list[int]) -> Floats:
    """(draw, row, piece), given that a row is in one of these pieces."""
    owners, picks = fits.pool.mixtures.owners, draws[spaced(len(draws), _BORDER_DRAWS)]
    each = np.array([fits.chances(d, rows) @ (votes[owners == d, None] == own) for d in picks])
    return np.asarray(each / each.sum(axis=2, keepdims=True).clip(1e-300))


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
    pool, bells = fits.pool, fits.bells(votes, own)
    ends, homes = _ends(pool), votes[pool.clusters[-1]]
    found = []
    for a, b in combinations(own, 2):
        parting = _parting(bells.take(np.isin(own, (a, b))), ends[homes == a], ends[homes == b])
        without = parting.suspects if parting.has_floor or parting.is_label else ()
        found.append((parting.rest, a, b, without))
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


def _ends(pool: Pool) -> Bools:
    """(row, numeric column): whether the cell is at a floor or a ceiling."""
    return np.asarray(np.isinf(pool.cells.lower) != np.isinf(pool.cells.upper))


class _Parting(NamedTuple):
    """What tells two bells apart."""

    rest: float
    """Their squared distance without the suspects."""
    suspects: tuple[int, ...]
    """Each column in which just one of them lies at a floor, and the category that says most."""
    has_floor: bool
    is_label: bool
    """Whether the suspects do most of the parting."""


def _parting(pair: Mixtures, *ends: Bools) -> _Parting:
    """`ends` are those of each bell's rows."""
    floors = np.flatnonzero(np.not_equal(*(2 * own.sum(axis=0) > len(own) for own in ends)))
    suspects = (*floors.tolist(), *_strongest_category(pair))
    whole, rest = _squared_distance(pair, ()), _squared_distance(pair, suspects)
    apart = max((np.abs(p[0] - p[1]).sum() / 2 for p in pair.level_probabilities), default=0)
    return _Parting(rest, suspects, len(floors) > 0, rest < whole / 2 or apart > _MOSTLY)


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
