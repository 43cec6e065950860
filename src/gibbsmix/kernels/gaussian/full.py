"""A covariance matrix for each cluster, which gives a multivariate Student predictive."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.jit import inlined
from gibbsmix.kernels.layout import (
    DOF,
    FULL,
    MEAN,
    SIZE,
    Costs,
    Kernel,
    diagonal_places,
    lay_out,
    matrix_entries,
)

_LOG_2, _LOG_ROOT_PI = math.log(2.0), math.log(math.pi) / 2


@dataclass(frozen=True)
class Full:
    """The Gaussian `layout.Block`. Each other covariance overrides what it does differently."""

    name: ClassVar[str] = "full"
    period: ClassVar[int] = 0
    """How many iterations one choice of features lasts. Zero where there is no such choice."""

    @classmethod
    def of(cls, cells: Cells, floors: Floats) -> "Full":
        """The block for this table, given the least variance of a cluster in each column."""
        return cls()

    def lay_out(self, columns: int, levels: Ints) -> Kernel:
        """A kernel for so many numeric columns and these levels, with a base of zeros."""
        return lay_out(FULL, columns, levels)

    def joint(self, columns: int) -> int:
        """How many of the columns share one inverse Wishart law."""
        return columns

    def start(self, kernel: Kernel, scale: Floats) -> None:
        """Set Ψ₀ in a base that has its ν."""
        kernel.values[kernel.matrix : kernel.categories] = scale[matrix_entries(kernel)]

    def draw_common(self, kernel: Kernel, rng: np.random.Generator) -> None:
        """Draw from its prior whatever the clusters share, given the rest of the base."""

    def stretch(self, kernel: Kernel, column: int, factor: float) -> None:
        """Widen the base in one column, where Ψ₀ is diagonal."""
        kernel.values[diagonal_places(kernel)[column]] *= factor**2

    def statistics(self, kernel: Kernel) -> dict[str, Ints]:
        """The size, the mean and the scatter about it."""
        mean, matrix = np.arange(MEAN, kernel.matrix), np.arange(kernel.matrix, kernel.categories)
        return {"size": np.array(SIZE), "mean": mean, "scatter": matrix}

    def base(self, kernel: Kernel) -> dict[str, Ints]:
        """κ₀, m₀ and Ψ₀ lie where those do."""
        size, mean, matrix = self.statistics(kernel).values()
        dof = np.array(len(kernel.values) + DOF)
        return {"mean_precision": size, "mean": mean, "scale": matrix, "dof": dof}

    def positive(self, kernel: Kernel) -> Ints:
        """κ₀, ν and the diagonal of Ψ₀."""
        return np.array([SIZE, DOF, *diagonal_places(kernel)])

    def costs(self, kernel: Kernel) -> Costs:
        """A refresh factorises the matrix. All else is a pass over it."""
        d, pairs = kernel.columns, kernel.categories - kernel.matrix
        return Costs(
            refresh=30 + 2 * kernel.categories + 0.3 * d * pairs,
            density=0.9 + 0.02 * pairs,
            visit=4 + 0.1 * pairs,
            move=10 + 2 * d + pairs,
            recount=4 + 2 * d + 0.15 * pairs,
            observed=10 + d * (5 + pairs / 30),
        )

    def new_cluster(self, kernel: Kernel) -> tuple[Floats, Floats]:
        """Weights and packed covariances of Gaussians that add up to a row's law about its mean.

        A Student law is a mixture of Gaussians over a gamma precision: the trapezoid rule.
        """
        joint = self.joint(kernel.columns)
        shape = (kernel.values[DOF] - joint + 1) / 2
        step = min(0.6, 1.1 / math.sqrt(shape + joint / 2))
        low = -min(6.0 + 6.0 / shape, 30 / math.sqrt(shape + joint / 2))
        grid = np.arange(low, math.log1p((joint / 2 + 5 * math.sqrt(shape) + 5) / shape), step)
        weights = step * np.exp(shape * (math.log(shape) + grid - np.exp(grid)) - gammaln(shape))
        scale = kernel.values[kernel.matrix : kernel.categories]
        return weights, scale / (2 * shape * np.exp(grid))[:, None]


@inlined
def log_multigamma(columns: int, dof: float) -> float:
    """log Γ_d(ν / 2), without its power of π. Γ(x / 2) Γ((x − 1) / 2) = 2^(2 − x) √π Γ(x − 1)."""
    value = math.lgamma(0.5 * (dof - (columns - 1))) if columns & 1 else 0.0
    for j in range(0, columns - 1, 2):
        value += math.lgamma(dof - (j + 1)) + (2 + j - dof) * _LOG_2 + _LOG_ROOT_PI
    return value
