"""Cut rows apart at the gaps that single columns or principal axes show.

Among many idle columns, the distance between two rows says nothing of their groups. Clusters that
start around seeds then mix the groups, the base learns that a cluster is as wide as the table, and
all merge into one. A split cannot undo that, since the idle columns decide how its first rows are
dealt. Seen one direction at a time, the groups are plain.
"""

import numpy as np
from scipy.special import entr

from gibbsmix.core.arrays import Floats, Ints

_LEAST_ROWS = 8  # On each side of a cut. Fewer have no spread to speak of.
_AXES = 12  # Groups that no single column shows lie along these, perhaps behind common factors.
_LEAST_VARIANCE = 1e-3  # Of a side, as a share of the whole, so that ties are no endless gain.


def cut_at_gaps(values: Floats, most: int, rng: np.random.Generator) -> Ints:
    """Labels of at most `most` parts. Rows from one Gaussian stay one part."""
    labels, parts, waiting = np.zeros(len(values), np.int32), 1, [np.arange(len(values))]
    while waiting and parts < most:
        rows = waiting.pop(0)
        if len(beyond := _beyond_gap(values[rows], rng)):
            labels[rows[beyond]], parts = parts, parts + 1
            waiting += [rows[beyond], np.delete(rows, beyond)]
    return labels


def _beyond_gap(x: Floats, rng: np.random.Generator) -> Ints:
    """The rows on one side of a cut, or none if no cut pays for itself.

    A cut into shares p and 1 − p, with variances v and w where the whole has one, gains

        −n · (p log v + (1 − p) log w) / 2 − n · entropy(p)

    in log likelihood. As in BIC, it pays log n for each of its mean, variance and share, over two,
    and also the log of the number of directions that were searched. The direction is drawn in
    proportion to its best cut's profit, so that chains differ where there are several.
    """
    rows, columns = x.shape
    if rows < 2 * _LEAST_ROWS or not columns:
        return np.zeros(0, int)
    x = _standardised(x.T.copy())
    x = np.vstack([x, _standardised(np.linalg.eigh(x @ x.T)[1][:, -_AXES:].T @ x)])
    ordered, sizes = np.sort(x), np.arange(1.0, rows)

    def log_spreads(moments: Floats, sizes: Floats) -> Floats:
        mean, square = moments / sizes
        variances = np.maximum(square - mean**2, _LEAST_VARIANCE)
        return np.asarray(sizes / 2 * np.log(variances))

    moments = np.cumsum([ordered, ordered**2], axis=2)
    below, whole = moments[..., :-1], moments[..., -1:]
    gains = -log_spreads(below, sizes) - log_spreads(whole - below, rows - sizes)
    gains -= rows * (entr(sizes / rows) + entr(1 - sizes / rows))
    gains[ordered[:, 1:] == ordered[:, :-1]] = -np.inf
    gains[:, : _LEAST_ROWS - 1] = gains[:, rows - _LEAST_ROWS :] = -np.inf
    profits = (gains.max(axis=1) - 1.5 * np.log(rows) - np.log(len(x))).clip(0)
    if not profits.any():
        return np.zeros(0, int)
    direction = rng.choice(len(profits), p=profits / profits.sum())
    return np.flatnonzero(x[direction] > ordered[direction, gains[direction].argmax()])


def _standardised(x: Floats) -> Floats:
    """Of (direction, row) values."""
    return np.asarray((x - x.mean(axis=1)[:, None]) / x.std(axis=1).clip(1e-12)[:, None])
