"""A `Gaussian` for one table: with its defaults filled in, on the scale of the cells."""

import math

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.hyperpriors import Gamma, Normal
from gibbsmix.core.messages import Option
from gibbsmix.kernels.base import MOST_FACTOR_COLUMNS, Gaussian
from gibbsmix.kernels.gaussian import hyperparameters as hyper
from gibbsmix.kernels.gaussian.background import minor_axes_are_gaussian
from gibbsmix.kernels.gaussian.diagonal import Diagonal
from gibbsmix.kernels.gaussian.factor import Factor
from gibbsmix.kernels.gaussian.full import Full
from gibbsmix.kernels.gaussian.shared import Shared
from gibbsmix.kernels.layout import DOF, MEAN, SIZE, Kernel

COVARIANCES = {form.name: form for form in (Full, Diagonal, Shared, Factor)}

# The defaults. docs/model.md gives the reason for each.
VARIANCE = Gamma(1.0, 1 / 0.3)
VARIANCE_FLOOR = 1e-6
COARSE_SHARE, COARSE_GAIN, COARSE_FLOOR, COARSE_DOF = 0.05, 2.0, 0.1, 2.0
KAPPA, KAPPA_CAP = Gamma(1.0, 1 / 0.2), 1.0
DOF_EXCESS = Normal(math.log(10.0), 1.5)
MOST_FULL_COLUMNS, LEAST_ROWS_PER_COLUMN = 40, 4
ALWAYS_FULL, DEAR_FROM, ROWS_PER_ENTRY = 5, 10, 20


def choose_covariance(base: Gaussian, cells: Cells) -> Full:
    """The one that is stated, or else the one that the table can support."""
    if base.covariance == "factor" and cells.errors is not None:
        cause = 'covariance="factor" allows for no known errors'
        raise InputError(cause, "Use ", Option("covariance", "shared", "Gaussian"))
    name = base.covariance if cells.lower.shape[1] else "full"
    return COVARIANCES[name or _supported(base, cells)].of(cells, _floors(cells))


def _supported(base: Gaussian, cells: Cells) -> str:
    rows, d = cells.lower.shape
    if d <= ALWAYS_FULL or np.ndim(base.scale) == 2:  # type: ignore[arg-type]
        return "full"
    may_choose = base.relevance and base.suits_factor and d <= MOST_FACTOR_COLUMNS
    may_factor = may_choose and cells.errors is None
    if d > min(MOST_FULL_COLUMNS, rows / LEAST_ROWS_PER_COLUMN):
        # Under a diagonal covariance, correlated columns make clusters of their own.
        return "factor" if may_factor else "shared" if may_choose else "diagonal"
    # A matrix for each cluster is then dear, and buys nothing where the rest is one Gaussian.
    dear = d >= DEAR_FROM and rows < ROWS_PER_ENTRY * d * (d + 1) / 2
    return "factor" if may_factor and dear and minor_axes_are_gaussian(cells) else "full"


def fill_in(
    base: Gaussian, form: Full, kernel: Kernel, cells: Cells, units: tuple[Floats, Floats]
) -> hyper.Hyperpriors:
    """Write the base's first values into the kernel, and return their hyperpriors."""
    (centre, spread), columns = units, kernel.columns
    values, settings = kernel.values, np.zeros((5, columns))

    if isinstance(base.mean, Normal):
        settings[hyper.MEAN_CENTRE] = (base.mean.mean - centre) / spread
        settings[hyper.MEAN_PRECISION] = (spread / base.mean.sd) ** 2
    elif base.mean is not None:
        values[MEAN : kernel.matrix] = (_per_column("mean", base.mean, columns) - centre) / spread

    kappa = KAPPA if base.mean_precision is None else base.mean_precision
    values[SIZE] = kappa.shape / kappa.rate if isinstance(kappa, Gamma) else kappa

    floors = _floors(cells)
    if isinstance(form, Factor):  # Any of its places may hold any feature.
        floors = np.full(columns, floors.mean())
    coarseness = floors / COARSE_FLOOR
    least_dof = max(form.joint(columns) - 1.0, 0.0)
    dof_floor = (
        least_dof
        + 2.0
        + COARSE_DOF * (coarseness.sum() if least_dof else coarseness.max(initial=0))
    )
    learn_dof = base.dof is None and base.scale is None and columns > 0
    dof = dof_floor + math.exp(DOF_EXCESS.mean) if learn_dof else least_dof + 3.0
    values[DOF] = dof = dof if base.dof is None else check_number("dof", base.dof, least_dof)

    if isinstance(base.scale, Gamma):
        settings[hyper.SCALE_SHAPE] = base.scale.shape
        settings[hyper.SCALE_RATE] = base.scale.rate * spread**2
        settings[hyper.SCALE_FLOOR] = 1e-300
        scale = np.eye(columns) * dof * VARIANCE.shape / VARIANCE.rate
    elif base.scale is not None:
        scale = _scale_matrix(base, columns) / spread / spread[:, None]
    elif base.width is not None:
        scale = np.eye(columns) * dof * base.width**2
    else:
        settings[hyper.SCALE_SHAPE], settings[hyper.SCALE_RATE] = VARIANCE.shape, VARIANCE.rate
        settings[hyper.SCALE_FLOOR] = floors
        scale = np.eye(columns) * dof * VARIANCE.shape / VARIANCE.rate
    form.start(kernel, scale)

    learn_kappa = isinstance(kappa, Gamma) and columns > 0
    return hyper.Hyperpriors(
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


def _floors(cells: Cells) -> Floats:
    """Of each column's S_j. Cells cannot show a cluster that is narrower than the wider of them."""
    widths = np.zeros(cells.lower.shape[1])
    for j in range(len(widths) if cells.upper is not cells.lower else 0):
        lower, upper = cells.lower[:, j], cells.upper[:, j]
        observed = (upper - lower)[np.isfinite(lower) | np.isfinite(upper)]
        widths[j] = np.quantile(observed.clip(max=1.0), 1 - COARSE_SHARE)
    return np.clip(COARSE_GAIN * widths**2, VARIANCE_FLOOR, COARSE_FLOOR)


def _per_column(name: str, value: object, columns: int) -> Floats:
    array = np.asarray(value, dtype=float)
    if array.ndim and array.shape != (columns,) * array.ndim:
        raise InputError(f"{name} has shape {array.shape}, but {columns} columns are modelled")
    return array if array.ndim else np.full(columns, array)


def _scale_matrix(base: Gaussian, columns: int) -> Floats:
    scale = _per_column("scale", base.scale, columns)
    if scale.ndim == 1:
        return np.diag(scale)
    if base.covariance == "diagonal" and np.tril(scale, -1).any():
        raise InputError(f'covariance="diagonal" needs a diagonal scale, got {base.scale}')
    return scale
