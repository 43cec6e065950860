"""Many mixtures of normals in one variable, each with its own number of components."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from gibbsmix.core.arrays import Floats, Ints

# Merged components have sds within this ratio, and means within one sd. That moves the ends of a
# 95% interval by under a hundredth of an sd.
_SD_RATIO = 1.3
_CLASSES = 1 << 20  # Of means and of sds: far more than occur, and few enough to share an integer.
_BISECTIONS = 36


class Normals(NamedTuple):
    """Flat arrays with an entry for each component. A mixture's weights sum to one."""

    owners: Ints
    """The mixture of each component: every number from zero occurs."""
    weights: Floats
    means: Floats
    sds: Floats

    def mean(self, values: Floats) -> Floats:
        """For each mixture, the weighted mean of a value that each component has."""
        return np.asarray(np.bincount(self.owners, self.weights * values), float)

    def cdf(self, point: float | Floats) -> Floats:
        """Of each mixture, at one point or at a point of its own."""
        at = point[self.owners] if isinstance(point, np.ndarray) else point
        return self.mean(ndtr((at - self.means) / self.sds))

    def quantile(self, level: float) -> Floats:
        """Of each mixture. It lies between the least and the greatest of its components'."""
        own = self.means + self.sds * ndtri(level)
        low, high = (np.full(self.owners.max() + 1, end) for end in (np.inf, -np.inf))
        np.minimum.at(low, self.owners, own)
        np.maximum.at(high, self.owners, own)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            below = self.cdf(middle) < level
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return np.asarray((low + high) / 2)

    def merged(self) -> "Normals":
        """With components that are nearly alike replaced by one of the same two moments."""
        width = np.floor(np.log(self.sds) / np.log(_SD_RATIO))
        place = np.floor(self.means / _SD_RATIO**width).clip(-_CLASSES // 2, _CLASSES // 2 - 1)
        key = (self.owners * _CLASSES + width.astype(np.int64)) * _CLASSES + place.astype(np.int64)
        classes, distinct = pd.factorize(key)
        owners = np.empty(len(distinct), np.int64)
        owners[classes] = self.owners
        weights = np.asarray(np.bincount(classes, self.weights), float)
        means = np.bincount(classes, self.weights * self.means) / weights
        squares = self.sds**2 + (self.means - means[classes]) ** 2
        variances = np.bincount(classes, self.weights * squares) / weights
        return Normals(owners, weights, means, np.sqrt(variances))
