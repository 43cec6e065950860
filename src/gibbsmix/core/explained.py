"""How much of a column's variation lies between groups of rows, such as segments."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from gibbsmix.core.arrays import Floats, Ints


class Explained(NamedTuple):
    """What groups tell of a column."""

    share: float
    """Of its variance, which the groups' means predict, each without the row that it predicts.
    So more groups earn nothing by chance, and groups that tell nothing get a little under zero."""
    chance: float
    """The p-value of the F test. For a category of many levels it errs on the safe side."""


def explained(column: Any, labels: Ints, weights: Floats | None = None) -> Explained:
    """For numbers, or for a categorical Series, whose variance is that of its levels' indicators.

    Gaps are left out. The test takes the rows as equally precise, whatever their weights.
    """
    values = pd.Series(column)
    weights = np.ones(len(values)) if weights is None else weights
    seen = values.notna().to_numpy() & (weights > 0)
    values, weights, groups = values[seen], weights[seen], pd.factorize(labels[seen])[0]
    sizes = np.bincount(groups)
    between, free = len(sizes) - 1, len(values) - len(sizes)
    if min(between, free) < 1 or (values == values.iloc[0]).all():
        return Explained(0.0, 1.0)
    total, total_unseen = _squares(values, np.zeros_like(groups), weights)
    within, within_unseen = _squares(values, groups, weights)
    # A row that is alone in its group is predicted by the mean of all others.
    missed = np.where(sizes[groups] > 1, within_unseen, total_unseen).sum()
    ratio = (total.sum() / max(within.sum(), 1e-12 * total.sum()) - 1) * free / between
    chance = fdtrc(between, free, max(ratio, 0))
    return Explained(float(1 - missed / total_unseen.sum()), float(chance))


def _squares(values: pd.Series, groups: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's weighted squared distance from its group's mean, with and without that row."""
    masses = np.bincount(groups, weights)[groups]
    if isinstance(values.dtype, pd.CategoricalDtype):
        cells = pd.factorize(groups * len(values.cat.categories) + values.cat.codes.to_numpy())[0]
        own = np.bincount(cells, weights)[cells] / masses
        distances = 1 - 2 * own + np.bincount(groups, weights * own)[groups] / masses
    else:
        x = values.to_numpy(np.float64)
        x = x / np.abs(x).max()  # Squares of the values themselves could overflow.
        distances = (x - np.bincount(groups, weights * x)[groups] / masses) ** 2
    squares = weights * distances
    return squares, squares / (1 - weights / masses).clip(1e-12) ** 2
