"""Columns that only put another in order: its ranks, its log, its quintile scores or its bands."""

import numpy as np

from gibbsmix.core.arrays import Floats, Ints

SLIPS = 0.01
"""The share of informative rows in which a column may depart from the one that it follows."""
_FEWEST_ROWS = 20
_VALLEY = 4
"""A border lies in a valley if values near it are this many times sparser than on either side."""


def is_monotone(target: Floats, source: Floats) -> bool:
    """Whether the target never falls as the source rises. Ties may be split, as ranks do."""
    both = ~(np.isnan(target) | np.isnan(source))
    if both.sum() < max(_FEWEST_ROWS, 0.8 * (~np.isnan(target)).sum()):
        return False
    target, source = target[both], source[both]
    informative = len(target) - np.unique(target, return_counts=True)[1].max()
    slips = (target[np.lexsort((target, source))] != np.sort(target)).sum()
    # Splitting a tie explains nothing, so most rows must be set apart by the source itself.
    told = len(source) - np.unique(source, return_counts=True)[1].max()
    return bool(slips < SLIPS * informative <= 2 * SLIPS * told)


def are_bands(codes: Ints, numbers: Floats) -> bool:
    """Whether a category's levels are ranges of a number, cut where the number has no gap."""
    both = (codes >= 0) & ~np.isnan(numbers)
    means = np.bincount(codes[both], numbers[both]) / np.bincount(codes[both]).clip(1)
    order = np.append(
        np.argsort(np.argsort(means)).astype(float), np.full(codes.max() + 2, np.nan)
    )[codes]
    if not is_monotone(order, numbers):
        return False
    bands = [np.unique(numbers[both & (order == band)]) for band in np.unique(order[both])]
    return not all(map(_is_valley, bands, bands[1:]))


def _is_valley(below: Floats, above: Floats) -> bool:
    if min(len(below), len(above)) < 5:
        return False
    spacing = max(np.median(np.diff(below)), np.median(np.diff(above)))
    return bool(above[2] - below[-3] > _VALLEY * 5 * spacing)
