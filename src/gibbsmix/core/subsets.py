"""Choosing some of a table's rows or columns, where all of them would cost too much."""

import numpy as np

from gibbsmix.core.arrays import Floats, Ints


def spread_rows(rows: int, most: int) -> Ints:
    """The positions of at most `most` rows from all over a table, ascending and always the same.

    They are drawn at random, since every k-th row could miss a class that comes in turn.
    """
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def standardised(x: Floats) -> Floats:
    """Each column with mean 0 and variance 1 over its filled cells, and with 0 in its gaps."""
    seen = ~np.isnan(x)
    counts = seen.sum(axis=0).clip(1)
    # Squares of the values themselves could overflow or vanish.
    x = x / np.fmax.reduce(np.abs(x), initial=1e-300)
    centred = np.where(seen, x - np.nansum(x, axis=0) / counts, 0.0)
    return np.asarray(centred / np.sqrt((centred**2).sum(axis=0) / counts).clip(1e-300))


def least_like_a_bell(x: Floats) -> Ints:
    """The columns in order of their skew and kurtosis, weighed as by Jarque and Bera."""
    z, counts = standardised(x), (~np.isnan(x)).sum(axis=0).clip(1)
    skew, kurtosis = (z**3).sum(axis=0) / counts, (z**4).sum(axis=0) / counts
    return np.argsort(-(skew**2) - (kurtosis - 3) ** 2 / 4)
