"""Packed rows as named arrays, and back. Saved files hold the names, never the rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.files import Contents
from gibbsmix.kernels.hyperparameters import Hyperpriors
from gibbsmix.kernels.layout import DOF, MEAN, SHARED, SHARED_LOG_DET, SIZE, Kernel
from gibbsmix.kernels.measure import Measure, lay_out, matrix_entries

_COLUMN_LAWS = "mean_centre", "mean_weight", "scale_shape", "scale_rate", "scale_floor"


class Fields(NamedTuple):
    """The names in one kind of row. A matrix is its lower triangle or its diagonal."""

    what: str
    length: int
    places: dict[str, Ints]
    """One position, or an array of them."""
    positive: Ints
    """The positions that have to be above zero."""

    def to_arrays(self, rows: Floats) -> dict[str, Floats]:
        """From (..., entry) to an array of (...) or (..., part) for each name."""
        return {name: np.take(rows, places, axis=-1) for name, places in self.places.items()}

    def from_arrays(self, arrays: Mapping[str, Any]) -> Floats:
        """The inverse of `to_arrays`. Other names in `arrays` are passed over.

        Raises:
            ValueError: A shape or a value is not what compiled code trusts it to be.
        """
        first = next(iter(self.places))  # A single number, so its shape is that of the rows.
        shape = np.shape(arrays[first])
        rows = np.zeros((*shape, self.length))
        for name, places in self.places.items():
            if np.shape(arrays[name]) != (*shape, *places.shape):
                raise ValueError(f"inconsistent {self.what}")
            rows[..., places] = arrays[name]
        self.check(rows)
        return rows

    def check(self, rows: Floats) -> None:
        """Raise a ValueError unless these can be rows of this kind."""
        fits = rows.dtype == np.float64 and rows.shape[-1:] == (self.length,)
        if not (fits and np.isfinite(rows).all() and (rows[..., self.positive] > 0).all()):
            raise ValueError(f"inconsistent {self.what}")


def statistics_fields(measure: Measure) -> Fields:
    """The fields of a cluster's statistics. One of them is `size`."""
    names = "size", "mean", "scatter", "level_totals", "level_counts"
    places = dict(zip(names, _common_places(measure.start), strict=True))
    return Fields("statistics", measure.start.end, places, np.array([SIZE]))


def base_fields(measure: Measure) -> Fields:
    """The fields of the base's values."""
    kernel, length = measure.start, len(measure.start.values)
    names = "mean_precision", "mean", "scale", "level_totals", "level_masses"
    places = dict(zip(names, _common_places(kernel), strict=True))
    places["dof"] = np.array(length + DOF)
    if kernel.structure == SHARED:
        matrices = np.arange(kernel.end, length + SHARED_LOG_DET).reshape(2, -1)
        places["shared_precision"], places["shared_whitener"] = matrices
        places["shared_log_det"] = np.array(length + SHARED_LOG_DET)
    diagonal = places["scale"][np.equal(*matrix_entries(kernel))]
    positive = np.array([SIZE, DOF, *diagonal, *range(kernel.categories, kernel.end)])
    return Fields("base", length, places, positive)


def _common_places(kernel: Kernel) -> tuple[Ints, ...]:
    totals = kernel.level_starts[:-1]
    levels = np.setdiff1d(np.arange(kernel.categories, kernel.end), totals)
    matrix = np.arange(kernel.matrix, kernel.categories)
    return np.array(SIZE), np.arange(MEAN, kernel.matrix), matrix, totals, levels


def measure_to_contents(measure: Measure) -> Contents:
    """The defaults are saved filled in, so that a later version's do not change a saved fit."""
    facts = measure.laws._asdict()
    arrays = dict(zip(_COLUMN_LAWS, facts.pop("columns"), strict=True))
    arrays |= base_fields(measure).to_arrays(measure.start.values)
    return Contents({"covariance": measure.covariance, **facts}, arrays)


def measure_from_contents(saved: Contents, cells: Cells) -> Measure:
    """The inverse of `measure_to_contents`. It raises a ValueError where they do not fit."""
    facts = dict(saved.facts)
    kernel = lay_out(facts.pop("covariance"), cells.lower.shape[1], cells.levels)
    columns = np.array([saved.arrays[name] for name in _COLUMN_LAWS], float)
    measure = Measure(kernel, Hyperpriors(columns, **facts))
    if columns.shape[1:] != (kernel.columns,) or not all(
        np.isfinite(x).all() for x in measure.laws
    ):
        raise ValueError("inconsistent hyperpriors")
    kernel.values[:] = base_fields(measure).from_arrays(saved.arrays)
    return measure
