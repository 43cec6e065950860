"""How probable it is that a column differs between the clusters of a partition.

Each column is weighed by itself: a law for each cluster against one law for all, at even odds. So a
column that only repeats another is as relevant as that one, though a model needs just one of them.
"""

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.kernels.categorical import level_mass

# The law of a standardised column in a cluster. It is the default base for one column, made wide
# enough to hold a cluster that is as broad as the table.
_KAPPA, _DOF, _VARIANCE = 0.2, 3.0, 0.3


def relevance(cells: Cells, partitions: Ints) -> Floats:
    """(numeric and then categorical column,): the mean over `partitions`, which is (draw, row)."""
    seen = np.isfinite(cells.lower) | np.isfinite(cells.upper)
    x = np.where(seen, cells.centres(), 0.0)
    moments = np.hstack([seen, x, x**2])
    total = np.zeros(x.shape[1] + len(cells.levels))
    for labels in partitions.astype(np.int64):
        if labels.min() == labels.max():
            continue  # Nothing differs between the clusters if there is one.
        members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        sums = members @ moments
        odds = [*(_log_numeric(sums) - _log_numeric(sums.sum(axis=0, keepdims=True)))]
        for codes, levels in zip(cells.codes.T, cells.levels, strict=True):
            pairs = (labels * levels + codes)[codes >= 0]
            counts = np.bincount(pairs, minlength=len(sums) * levels).reshape(-1, levels)
            odds.append(_log_levels(counts) - _log_levels(counts.sum(axis=0, keepdims=True)))
        total += expit(odds)
    return total / len(partitions)


def _log_numeric(moments: Floats) -> Floats:
    """Each column's log evidence, but for a constant, from its count, sum and sum of squares."""
    count, sums, squares = np.split(moments, 3, axis=1)
    scale, dof = _DOF * _VARIANCE + squares - sums**2 / (_KAPPA + count), _DOF + count
    value = gammaln(dof / 2) - gammaln(_DOF / 2) - np.log1p(count / _KAPPA) / 2
    value += (_DOF * np.log(_DOF * _VARIANCE) - dof * np.log(scale)) / 2
    return np.asarray(value.sum(axis=0))


def _log_levels(counts: Ints) -> float:
    """The log evidence of (cluster, level) counts."""
    mass = level_mass(counts.shape[1])
    each = mass / counts.shape[1]
    totals = gammaln(mass + counts.sum(axis=1)) - gammaln(mass)
    return float((gammaln(each + counts) - gammaln(each)).sum() - totals.sum())
