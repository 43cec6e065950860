"""Which categories have anything to do with which other columns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from gibbsmix.core.arrays import Floats, Ints

_BINS = 5
_CHUNK = 128
"""Categories compared with all columns at a time, which bounds the memory for a wide table."""


class Association(NamedTuple):
    """Pearson's test for each (category, column), on the rows where both are filled."""

    strength: Floats
    """χ² per row: the sum of the squared canonical correlations."""
    excess: Floats
    """The same, less what chance gives."""
    chance: Floats
    """The p-value, or 1 where χ² is too small to be worth the cost of its tail."""


def binned(numbers: Floats) -> Ints:
    """A numeric column as the codes of its quintiles, with −1 for a gap."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    cuts = ordered[len(ordered) * np.arange(1, _BINS) // _BINS] if len(ordered) else ordered
    # A value that spans two cuts gets a bin to itself, so zeros part from the rest.
    codes = np.searchsorted(cuts, numbers) + np.isin(numbers, cuts[1:][np.diff(cuts) == 0])
    return np.where(np.isnan(numbers), -1, codes)


def associate(categories: list[Ints], others: list[Ints]) -> Association:
    """Each category against the categories and then the others. Against itself it has none."""
    columns = [*categories, *others]
    scores = [_scores(codes) for codes in columns]
    sizes = np.array([len(one) for one in scores])
    starts = np.append(0, np.cumsum(sizes))
    stacked, filled = np.concatenate(scores), (np.array(columns) >= 0).astype(np.float32)
    rows = np.maximum(filled[: len(categories)] @ filled.T, 1).astype(float)
    squares = np.empty(rows.shape)
    for first in range(0, len(categories), _CHUNK):
        own = starts[first : min(first + _CHUNK, len(categories)) + 1]
        products = (stacked[own[0] : own[-1]] @ stacked.T) ** 2
        by_category = np.add.reduceat(products, own[:-1] - own[0])
        squares[first : first + _CHUNK] = np.add.reduceat(by_category, starts[:-1], axis=1)
    np.fill_diagonal(squares, 0)
    chi, freedom = squares / rows, np.outer(sizes[: len(categories)] - 1, sizes - 1)
    chance, telling = np.ones(chi.shape), (chi > freedom + 3) & (freedom > 0)
    chance[telling] = chdtrc(freedom[telling], chi[telling])
    return Association(chi / rows, (chi - freedom) / rows, chance)


def _scores(codes: Ints) -> NDArray[np.float32]:
    """(level, row): (indicator − share) / √share, and zero in a gap."""
    counts = np.bincount(codes[codes >= 0])
    if not len(levels := np.flatnonzero(counts)):
        return np.zeros((1, len(codes)), np.float32)
    shares = (counts[levels] / counts.sum()).astype(np.float32)[:, None]
    return np.asarray(((codes == levels[:, None]) - shares) / np.sqrt(shares) * (codes >= 0))
