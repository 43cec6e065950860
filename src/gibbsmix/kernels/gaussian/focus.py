"""The narrow model on the chosen features of a wide table, and the way back to all columns."""

import math
from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.tiles import Tiles, to_tiles
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.gaussian.factor import Factor, chosen_features, dof_step
from gibbsmix.kernels.gaussian.hyperparameters import SCALE_FLOOR, SCALE_RATE, Hyperpriors
from gibbsmix.kernels.gaussian.intervals import redraw_rows
from gibbsmix.kernels.layout import DOF, Kernel, diagonal_places
from gibbsmix.kernels.mixtures import Mixtures, draw_given_labels


class Focus:
    """The narrow model that a base's chosen features make.

    Attributes:
        kernel: Its base, with clusters laid out as in the whole model.
        laws: Its hyperpriors.
        shifts: What has to be added to its traced values to give the whole model's.
        log_prior: Of the chosen features, with the constants of their variances' laws.
    """

    def __init__(self, factor: Factor, kernel: Kernel, laws: Hyperpriors) -> None:
        chosen = chosen_features(kernel)
        r, self._factor, self.shifts = len(chosen), factor, np.zeros(len(kernel.values))
        self.shifts[DOF] = dof_step(kernel, laws) * (kernel.columns - r)
        self._diagonal = diagonal_places(kernel)
        self.kernel = kernel._replace(columns=r, values=self._shifted(kernel.values, -1))
        columns, rate = laws.columns[:, :r].copy(), laws.columns[SCALE_RATE, 0]
        columns[SCALE_FLOOR] = factor.floors[chosen]
        self.laws = laws._replace(columns=columns, dof_floor=laws.dof_floor - self.shifts[DOF])
        self.log_prior = factor.log_sizes[r - 1] + rate * factor.floors[chosen].sum()
        self.log_prior += r * math.log(rate or 1.0)
        self._directions = factor.directions[:, chosen]
        self._background = factor.background[chosen][:, chosen]
        self._inverse = np.linalg.inv(self._background).astype(float)

    def restore(self, bases: Floats) -> Floats:
        """Values of the narrow base, (..., entry), as the whole model's."""
        return self._shifted(bases, 1)

    def _shifted(self, bases: Floats, sign: int) -> Floats:
        shifted = bases + sign * self.shifts
        shifted[..., self._diagonal] *= shifted[..., [DOF]] / bases[..., [DOF]]
        return shifted

    def project(self, x: Floats) -> Floats:
        """(row, column) to (row, chosen feature)."""
        return x @ self._directions - self._factor.centre @ self._directions

    def log_features(self, y: Floats) -> Floats:
        """Each row's log density of the chosen features, under the background."""
        return log_normal(y, self._inverse)

    def log_rows(self, x: Floats) -> Floats:
        """The same of whole rows. Less `log_features`, it is what no cluster has a say in."""
        return log_normal(x - self._factor.centre, self._factor.precision)

    def widen(self, narrow: Mixtures) -> Mixtures:
        """Mixtures of the chosen features as mixtures of all columns."""
        factor = self._factor
        loadings = factor.covariance @ self._directions @ self._inverse
        excess = loadings @ (narrow.covariances - self._background) @ loadings.T
        means = factor.centre + narrow.means @ loadings.T
        return replace(narrow, means=means, covariances=factor.covariance + excess)

    def redraw(
        self, x: Floats, labels: Ints, intervals: Intervals, rng: np.random.Generator, streams: Ints
    ) -> None:
        """Update the latent cells of these rows in place, from drawn parameters of each cluster."""
        factor, a = self._factor, self._directions
        tiles = Tiles(to_tiles(self.project(x)), to_tiles(np.zeros((len(x), 0), np.int32)))
        drawn = draw_given_labels(self.kernel, tiles, labels, rng)
        means = factor.centre + drawn.means @ self._inverse @ a.T @ factor.covariance
        for k, excess in enumerate(np.linalg.inv(drawn.covariances) - self._inverse):
            rows, precision = np.flatnonzero(labels == k), factor.precision + a @ excess @ a.T
            own = intervals._replace(bounds=intervals.bounds[rows])
            x[rows] = redraw_rows(x[rows], means[k], precision, own, streams)


def log_normal(x: Floats, precision: Floats) -> Floats:
    """Each row's log density under the Gaussian with a mean of zero and this precision."""
    constant = np.linalg.slogdet(precision / (2 * math.pi))[1]
    return np.asarray((constant - np.einsum("ij,ij->i", x @ precision, x)) / 2)
