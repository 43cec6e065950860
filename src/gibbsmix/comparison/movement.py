"""How far apart the fits' answers are, beside how far apart two halves of one fit are.

Every distance lies between zero and one.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import logsumexp

from gibbsmix.comparison.growth import KDraws
from gibbsmix.comparison.replicates import halves
from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.subsets import spread_rows
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.point import minimise
from gibbsmix.posterior.posterior import Posterior

Answer = TypeVar("Answer")

_HALF_ROWS, _HALF_LABELS = 2000, 2**17  # They give a share of rows to a point or so, and quickly.
_POINTS = 2048  # Each adds a term with an sd under 0.4, so a total variation is good to 0.01.
_ATOMS = 8  # For the unoccupied mass of a draw. Only the mean over draws matters here.


class Movement(NamedTuple):
    """Distances between answers to one question."""

    between: Floats
    """(prior, prior)."""
    noise: Floats
    """(prior,): between two seeds, or the halves of that prior's chains. NaN if not known."""


def measure(
    answers: Sequence[Answer],
    pairs: Sequence[Sequence[Answer]],
    distance: Callable[[Answer, Answer], float],
) -> Movement:
    """From each prior's answer, and the answers of its two halves."""
    between = np.zeros((len(answers), len(answers)))
    for i, j in combinations(range(len(answers)), 2):
        between[i, j] = between[j, i] = distance(answers[i], answers[j])
    return Movement(between, np.array([distance(*pair) for pair in pairs]))


def total_variation(p: Floats, q: Floats) -> float:
    """Between two laws on the same points, given in any positive multiple."""
    return float(np.abs(p / p.sum() - q / q.sum()).sum() / 2)


def k_movement(fits: Sequence[KDraws]) -> Movement:
    """Total variation between posteriors of K. It is NaN for a fit that has not converged."""
    most = max(int(fit.k.max()) for fit in fits)

    def law(k: Floats, converged: bool) -> Floats:
        return np.where(converged, np.bincount(k.astype(int), minlength=most + 1), np.nan)

    pairs = [[law(half, ok) for half in np.array_split(k.ravel(), 2)] for k, ok in fits]
    return measure([law(k.ravel(), ok) for k, ok in fits], pairs, total_variation)


def half_partitions(posterior: Posterior) -> list[Ints]:
    """The point partition of each half of the chains, on a subsample of a large table."""
    rows = spread_rows(posterior.rows, _HALF_ROWS)
    count = min(_HALF_LABELS // len(rows), 512)
    draws = [half.partitions(count, rows) for half in halves(posterior)]
    return [minimise(labels, np.ones(len(labels)), "vi", work=0) for labels in draws]


def predictive_points(posteriors: Sequence[Posterior]) -> Cells:
    """As many new rows from each posterior predictive, rounded and floored as the table's are."""
    parts = []
    for posterior in posteriors:
        rng = posterior.rng("points")
        mixtures = draw_mixtures(posterior, posterior.snapshots(64), _ATOMS, rng)
        parts.append(mixtures.sample(-(-_POINTS // len(posteriors)), rng))
    latent, codes = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    table = posteriors[0].table
    if table.cells.upper is table.cells.lower:
        return Cells(latent, latent, codes, table.cells.levels)
    return table.encoding.encode(table.encoding.decode(latent, codes))


def half_densities(posterior: Posterior, points: Cells) -> Floats:
    """(half, point): the log of the posterior predictive under each half of the chains."""
    # The mixtures of a larger table differ less, so fewer of them give their mean.
    count = int(np.clip(16_000 / posterior.rows, 32, 256))
    rng, values = posterior.rng("distance"), []
    for half in halves(posterior):
        mixtures = draw_mixtures(half, half.snapshots(count), _ATOMS, rng)
        values.append(logsumexp(mixtures.score(points)[0], axis=1) - np.log(len(mixtures)))
    return np.array(values)


def density_movement(log_densities: Floats) -> Movement:
    """Total variation, from (prior, half, point) at points drawn from the mean of all the laws."""
    ratios = np.exp(log_densities - logsumexp(log_densities, axis=(0, 1)))
    return measure(list(ratios.sum(axis=1)), [list(pair) for pair in ratios], total_variation)
