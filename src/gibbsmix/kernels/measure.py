"""The base measure for one table: a `Gaussian` with its defaults filled in, on the cells' scale."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.files import Contents
from gibbsmix.core.hyperpriors import Gamma, Normal
from gibbsmix.kernels import hyperparameters as rows
from gibbsmix.kernels.base import STRUCTURES, Gaussian
from gibbsmix.kernels.gaussian import MEMO_SIZES
from gibbsmix.kernels.hyperparameters import Hyperpriors
from gibbsmix.kernels.layout import (
    BASE_TAIL,
    COMPONENT_TAIL,
    DIAGONAL,
    DOF,
    MEAN,
    SHARED,
    SHARED_LOG_DET,
    SIZE,
    Kernel,
)

# The defaults. docs/model.md gives the reason for each.
VARIANCE = Gamma(1.0, 1 / 0.3)
VARIANCE_FLOOR = 1e-6
COARSE_SHARE, COARSE_GAIN, COARSE_FLOOR, COARSE_DOF = 0.05, 2.0, 0.1, 2.0
KAPPA, KAPPA_CAP = Gamma(1.0, 1 / 0.2), 1.0
DOF_EXCESS = Normal(math.log(10.0), 1.5)
LEVEL_MASS = 2.0
MOST_FULL_COLUMNS, LEAST_ROWS_PER_COLUMN = 40, 4


class Costs(NamedTuple):
    """The work of the kernel's operations, in rough nanoseconds."""

    refresh: float
    """Of one cluster's predictive density, from its statistics."""
    density: float
    """Of one row under one cluster."""
    visit: float
    """Of one row in a sweep, its densities aside."""
    move: float
    """Of adding one row to a cluster."""
    recount: float
    """Of one row in the pass that redraws latent cells, the draws aside."""
    observed: float
    """Of the probability of one row's interval cells under one component."""


@dataclass(frozen=True)
class Measure:
    """The layout of a cluster, the base's first values, and their hyperpriors."""

    start: Kernel
    laws: Hyperpriors

    def kernel(self, values: Floats) -> Kernel:
        """A kernel that starts at these values and shares no memory with another."""
        return self.start._replace(values=values.copy(), memo=np.full(2 * MEMO_SIZES, -1.0))

    @property
    def covariance(self) -> str:
        """`"full"`, `"diagonal"` or `"shared"`."""
        return STRUCTURES[self.start.structure]

    @property
    def columns(self) -> int:
        """How many are numeric."""
        return self.start.columns

    @property
    def cluster_numbers(self) -> int:
        """How many numbers a cluster's statistics hold."""
        return self.start.end

    @property
    def level_numbers(self) -> int:
        """How many of those count levels."""
        return self.start.end - self.start.categories

    @property
    def costs(self) -> Costs:
        """The work of each operation on a cluster of this shape."""
        kernel = self.start
        d, pairs = kernel.columns, kernel.categories - kernel.matrix
        return Costs(
            refresh=30 + 2 * kernel.end + (0 if kernel.structure == DIAGONAL else 0.3 * d * pairs),
            density=0.9 + 0.02 * pairs + len(kernel.level_starts) - 1,
            visit=4 + 0.1 * pairs,
            move=10 + 2 * d + pairs,
            recount=4 + 2 * d + 0.15 * pairs,
            observed=10 + d * (5 + pairs / 30),
        )

    def cluster_variances(self, bases: Floats) -> Floats:
        """(draw, column): a typical cluster's variance, diag(Ψ) / ν, under each of these bases."""
        diagonal = self.start.matrix + np.flatnonzero(np.equal(*matrix_entries(self.start)))
        return np.asarray(bases[:, diagonal] / bases[:, [DOF]])

    @property
    def component_length(self) -> int:
        """How many numbers a component holds."""
        return self.start.end + self.start.columns + COMPONENT_TAIL

    @property
    def sampled(self) -> dict[str, Ints]:
        """Where each sampled parameter lies in the base: one position, or one for each column."""
        kernel, laws = self.start, self.laws
        j, i = matrix_entries(kernel)
        places = {
            "mean_precision": (laws.kappa_shape, SIZE),
            "dof": (laws.dof_log_sd, len(kernel.values) + DOF),
            "mean": (laws.columns[rows.MEAN_PRECISION].any(), MEAN + np.arange(kernel.columns)),
            "scale": (laws.columns[rows.SCALE_SHAPE].any(), kernel.matrix + np.flatnonzero(i == j)),
        }
        return {name: np.asarray(at) for name, (is_sampled, at) in places.items() if is_sampled}


def matrix_entries(kernel: Kernel) -> tuple[Ints, Ints]:
    """The row and the column of each number in a matrix."""
    diagonal = np.arange(kernel.columns)
    j, i = (diagonal, diagonal) if kernel.structure == DIAGONAL else np.tril_indices(kernel.columns)
    return j, i


def lay_out(covariance: str, columns: int, levels: Ints) -> Kernel:
    """A kernel of this shape, with a base of zeros."""
    structure = STRUCTURES.index(covariance)
    pairs = columns if structure == DIAGONAL else columns * (columns + 1) // 2
    starts = MEAN + columns + pairs + np.concatenate([[0], np.cumsum(levels + 1)]).astype(np.int64)
    values = np.zeros(starts[-1] + 2 * pairs * (structure == SHARED) + BASE_TAIL)
    offsets = MEAN + columns, int(starts[0]), int(starts[-1])
    return Kernel(structure, columns, *offsets, starts, values, np.full(2 * MEMO_SIZES, -1.0))


def pack_measure(measure: Measure) -> Contents:
    """The defaults are saved filled in, so that a later version's do not change a saved fit."""
    laws = measure.laws._asdict()
    arrays = {"values": measure.start.values, "columns": laws.pop("columns")}
    return Contents({"covariance": measure.covariance, "laws": laws}, arrays)


def unpack_measure(saved: Contents, cells: Cells) -> Measure:
    """The inverse of `pack_measure`."""
    kernel = lay_out(saved.facts["covariance"], cells.lower.shape[1], cells.levels)
    kernel.values[:] = saved.arrays["values"]
    settings = saved.arrays["columns"].reshape(5, kernel.columns)
    return Measure(kernel, Hyperpriors(columns=settings, **saved.facts["laws"]))


def build_measure(base: Gaussian, cells: Cells, centre: Floats, spread: Floats) -> Measure:
    """`centre` and `spread` take the base's mean and scale from the data's units to the cells'."""
    columns = cells.lower.shape[1]
    wide = columns > min(MOST_FULL_COLUMNS, max(5, cells.rows / LEAST_ROWS_PER_COLUMN))
    matrix_given = np.ndim(base.scale) == 2  # type: ignore[arg-type]
    covariance = base.covariance or ("diagonal" if wide and not matrix_given else "full")
    kernel = lay_out(covariance, columns, cells.levels)
    values, settings = kernel.values, np.zeros((5, columns))

    if isinstance(base.mean, Normal):
        settings[rows.MEAN_CENTRE] = (base.mean.mean - centre) / spread
        settings[rows.MEAN_PRECISION] = (spread / base.mean.sd) ** 2
    elif base.mean is not None:
        values[MEAN : kernel.matrix] = (_per_column("mean", base.mean, columns) - centre) / spread

    kappa = KAPPA if base.mean_precision is None else base.mean_precision
    values[SIZE] = kappa.shape / kappa.rate if isinstance(kappa, Gamma) else kappa

    floors = np.clip(COARSE_GAIN * _cell_widths(cells) ** 2, VARIANCE_FLOOR, COARSE_FLOOR)
    coarseness = floors / COARSE_FLOOR
    least_dof = 0.0 if kernel.structure == DIAGONAL else max(columns - 1.0, 0.0)
    dof_floor = (
        least_dof
        + 2.0
        + COARSE_DOF * (coarseness.sum() if least_dof else coarseness.max(initial=0))
    )
    learn_dof = base.dof is None and base.scale is None and columns > 0
    dof = dof_floor + math.exp(DOF_EXCESS.mean) if learn_dof else least_dof + 3.0
    values[DOF] = dof = dof if base.dof is None else check_number("dof", base.dof, least_dof)

    if isinstance(base.scale, Gamma):
        settings[rows.SCALE_SHAPE] = base.scale.shape
        settings[rows.SCALE_RATE] = base.scale.rate * spread**2
        settings[rows.SCALE_FLOOR] = 1e-300
        scale = np.eye(columns) * dof * VARIANCE.shape / VARIANCE.rate
    elif base.scale is not None:
        scale = _scale_matrix(base, columns, covariance) / spread / spread[:, None]
    elif base.width is not None:
        scale = np.eye(columns) * dof * base.width**2
    else:
        settings[rows.SCALE_SHAPE], settings[rows.SCALE_RATE] = VARIANCE.shape, VARIANCE.rate
        settings[rows.SCALE_FLOOR] = floors
        scale = np.eye(columns) * dof * VARIANCE.shape / VARIANCE.rate
    _set_scale(kernel, scale)

    for start, levels in zip(kernel.level_starts, cells.levels, strict=False):
        mass = min(LEVEL_MASS, levels / 2)
        values[start], values[start + 1 : start + 1 + levels] = mass, mass / levels

    learn_kappa = isinstance(kappa, Gamma) and columns > 0
    laws = Hyperpriors(
        columns=settings,
        scale_per_dof=base.scale is None,
        kappa_shape=float(kappa.shape) if isinstance(kappa, Gamma) and learn_kappa else 0.0,
        kappa_rate=float(kappa.rate) if isinstance(kappa, Gamma) else 0.0,
        kappa_cap=KAPPA_CAP if base.mean_precision is None else 1e300,
        dof_floor=float(dof_floor),
        dof_log_mean=DOF_EXCESS.mean,
        dof_log_sd=DOF_EXCESS.sd if learn_dof else 0.0,
        active=bool(learn_kappa or learn_dof or settings.any()),
    )
    return Measure(kernel, laws)


def _cell_widths(cells: Cells) -> Floats:
    """How wide each column's wider observed cells are. They cannot show a narrower cluster."""
    widths = np.zeros(cells.lower.shape[1])
    for j in range(len(widths) if cells.upper is not cells.lower else 0):
        lower, upper = cells.lower[:, j], cells.upper[:, j]
        observed = (upper - lower)[np.isfinite(lower) | np.isfinite(upper)]
        widths[j] = np.quantile(observed.clip(max=1.0), 1 - COARSE_SHARE)
    return widths


def _per_column(name: str, value: object, columns: int) -> Floats:
    array = np.asarray(value, dtype=float)
    if array.ndim and array.shape != (columns,) * array.ndim:
        raise InputError(f"{name} has shape {array.shape}, but {columns} columns are modelled")
    return array if array.ndim else np.full(columns, array)


def _scale_matrix(base: Gaussian, columns: int, covariance: str) -> Floats:
    scale = _per_column("scale", base.scale, columns)
    if scale.ndim == 1:
        return np.diag(scale)
    if covariance == "diagonal" and np.tril(scale, -1).any():
        raise InputError(f'covariance="diagonal" needs a diagonal scale, got {base.scale}')
    return scale


def _set_scale(kernel: Kernel, scale: Floats) -> None:
    """Set Ψ₀, and start a shared covariance at Ψ₀ / ν."""
    entries = matrix_entries(kernel)
    kernel.values[kernel.matrix : kernel.categories] = scale[entries]
    if kernel.structure == SHARED:
        whitener = np.linalg.inv(np.linalg.cholesky(scale / kernel.values[DOF]))
        matrices = (whitener.T @ whitener)[entries], whitener[entries]
        kernel.values[kernel.end : -BASE_TAIL] = np.concatenate(matrices)
        kernel.values[SHARED_LOG_DET] = np.log(np.diag(whitener)).sum()
