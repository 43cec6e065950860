"""One covariance for all clusters. It is a part of the base, which leaves a Gaussian predictive."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import compiled, inlined
from gibbsmix.kernels.gaussian.full import Full, log_multigamma
from gibbsmix.kernels.gaussian.statistics import clear, pool
from gibbsmix.kernels.gaussian.triangular import (
    add_precision,
    draw_whitener,
    log_determinant,
    row_start,
    whiten,
)
from gibbsmix.kernels.layout import (
    DOF,
    SHARED,
    SHARED_LOG_DET,
    SIZE,
    Kernel,
    lay_out,
    matrix_entries,
)


@dataclass(frozen=True)
class Shared(Full):
    """The base also holds the covariance's precision, its whitener W, and log |W|."""

    name: ClassVar[str] = "shared"

    def lay_out(self, columns: int, levels: Ints) -> Kernel:
        """With room for two more matrices."""
        return lay_out(SHARED, columns, levels, columns * (columns + 1))

    def start(self, kernel: Kernel, scale: Floats) -> None:
        """The covariance starts at Ψ₀ / ν."""
        super().start(kernel, scale)
        places, entries = self.base(kernel), matrix_entries(kernel)
        whitener = np.linalg.inv(np.linalg.cholesky(scale / kernel.values[DOF]))
        kernel.values[places["shared_precision"]] = (whitener.T @ whitener)[entries]
        kernel.values[places["shared_whitener"]] = whitener[entries]
        kernel.values[SHARED_LOG_DET] = np.log(np.diag(whitener)).sum()

    def draw_common(self, kernel: Kernel, rng: Generator) -> None:
        """The covariance, by Bartlett's decomposition of its inverse."""
        d, dof, (j, i) = kernel.columns, kernel.values[DOF], matrix_entries(kernel)
        scale = np.zeros((d, d))
        scale[j, i] = kernel.values[kernel.matrix : kernel.categories]
        root = np.tril(rng.normal(size=(d, d)), -1) + np.diag(
            rng.chisquare(dof - np.arange(d)) ** 0.5
        )
        factor = np.linalg.solve(root, np.linalg.cholesky(scale).T)
        self.start(kernel, dof * factor.T @ factor)
        kernel.values[kernel.matrix : kernel.categories] = scale[j, i]

    def stretch(self, kernel: Kernel, column: int, factor: float) -> None:
        """And the covariance with it."""
        super().stretch(kernel, column, factor)
        places, (j, i) = self.base(kernel), matrix_entries(kernel)
        kernel.values[places["shared_precision"][j == column]] /= factor
        kernel.values[places["shared_precision"][i == column]] /= factor
        kernel.values[places["shared_whitener"][i == column]] /= factor
        kernel.values[SHARED_LOG_DET] -= math.log(factor)

    def base(self, kernel: Kernel) -> dict[str, Ints]:
        """With the covariance."""
        first = kernel.end + np.arange(kernel.categories - kernel.matrix)
        return super().base(kernel) | {
            "shared_precision": first,
            "shared_whitener": first + len(first),
            "shared_log_det": np.array(len(kernel.values) + SHARED_LOG_DET),
        }

    def new_cluster(self, kernel: Kernel) -> tuple[Floats, Floats]:
        """The one Gaussian."""
        whitener, entries = np.zeros((kernel.columns,) * 2), matrix_entries(kernel)
        whitener[entries] = kernel.values[self.base(kernel)["shared_whitener"]]
        return np.ones(1), np.array([np.linalg.inv(whitener.T @ whitener)[entries]])


@inlined
def _offsets(kernel: Kernel) -> tuple[int, int]:
    """How far the shared precision and whitener lie beyond the base's own matrix."""
    return kernel.end - kernel.matrix, kernel.end + kernel.categories - 2 * kernel.matrix


@inlined
def substitute(kernel: Kernel, component: Floats) -> float:
    """Replace Ψ by the shared whitener. Return tr(Σ⁻¹Ψ)."""
    precision, whitener = _offsets(kernel)
    trace = 0.0
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        for i in range(at, at + j + 1):
            trace += (1.0 if i == at + j else 2.0) * component[i] * kernel.values[precision + i]
            component[i] = kernel.values[whitener + i]
    return trace


@compiled
def draw(kernel: Kernel, statistics: Floats, slots: Ints, scratch: Floats, rng: Generator) -> None:
    """Draw a shared covariance given the partition, with the clusters' means integrated out."""
    base, pooled, posterior = kernel.values, scratch[0], scratch[1]
    dof = base[DOF]
    for i in range(kernel.matrix, kernel.categories):
        posterior[i] = base[i]
    for slot in slots:
        pool(kernel, base, statistics[slot], pooled)
        dof += statistics[slot, SIZE]
        for i in range(kernel.matrix, kernel.categories):
            posterior[i] += pooled[i] - base[i]
    whiten(kernel, posterior)
    draw_whitener(kernel, posterior, dof, rng)
    clear(pooled)
    add_precision(kernel, posterior, pooled)
    precision, whitener = _offsets(kernel)
    for i in range(kernel.matrix, kernel.categories):
        base[precision + i], base[whitener + i] = pooled[i], posterior[i]
    base[SHARED_LOG_DET] = log_determinant(kernel, posterior)


@inlined
def log_prior(kernel: Kernel, work: Floats) -> float:
    """The inverse Wishart's log density at the covariance, up to a constant. `work` is a row."""
    base, dof, value = kernel.values, kernel.values[DOF], 0.0
    precision, _ = _offsets(kernel)
    for j in range(kernel.columns):
        at = row_start(kernel, j)
        for i in range(at, at + j + 1):
            work[i] = base[i]
            value -= (0.5 if i == at + j else 1.0) * base[i] * base[precision + i]
    value += (dof + kernel.columns + 1.0) * base[SHARED_LOG_DET]
    value -= dof * (whiten(kernel, work) + 0.5 * kernel.columns * math.log(2.0))
    return float(value - log_multigamma(kernel.columns, dof))
