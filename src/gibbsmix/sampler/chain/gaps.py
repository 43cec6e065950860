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
    x = _standardised(x)
    x = np.hstack([x, _standardised(x @ np.linalg.eigh(x.T @ x)[1][:, -_AXES:])])
    ordered, sizes = np.sort(x, axis=0), np.arange(1.0, rows + 1)[:, None]

    def log_spreads(column: Floats) -> Floats:
        variances = (column**2).cumsum(axis=0) / sizes - (column.cumsum(axis=0) / sizes) ** 2
        return np.asarray(sizes * np.log(variances.clip(_LEAST_VARIANCE)) / 2)[:-1]

    gains = -log_spreads(ordered) - log_spreads(ordered[::-1])[::-1]
    gains -= rows * (entr(sizes[:-1] / rows) + entr(1 - sizes[:-1] / rows))
    gains[ordered[1:] == ordered[:-1]] = -np.inf
    gains[: _LEAST_ROWS - 1] = gains[rows - _LEAST_ROWS :] = -np.inf
    profits = (gains.max(axis=0) - 1.5 * np.log(rows) - np.log(x.shape[1])).clip(0)
    if not profits.any():
        return np.zeros(0, int)
    direction = rng.choice(len(profits), p=profits / profits.sum())
    return np.flatnonzero(x[:, direction] > ordered[gains[:, direction].argmax(), direction])


def _standardised(x: Floats) -> Floats:
    return np.asarray((x - x.mean(axis=0)) / x.std(axis=0).clip(1e-12))
