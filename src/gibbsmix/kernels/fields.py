"""Packed rows as named arrays, and back. Saved files hold the names, never the rows."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any, NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.files import Contents
from gibbsmix.kernels.categorical import Categorical
from gibbsmix.kernels.gaussian.defaults import COVARIANCES
from gibbsmix.kernels.gaussian.hyperparameters import Hyperpriors
from gibbsmix.kernels.layout import SIZE
from gibbsmix.kernels.measure import Measure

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
    kernel, blocks = measure.start, measure.blocks
    places = {name: at for block in blocks for name, at in block.statistics(kernel).items()}
    return Fields("statistics", kernel.end, places, np.array([SIZE]))


def base_fields(measure: Measure) -> Fields:
    """The fields of the base's values."""
    kernel, blocks = measure.start, measure.blocks
    places = {name: at for block in blocks for name, at in block.base(kernel).items()}
    positive = np.concatenate([block.positive(kernel) for block in blocks])
    return Fields("base", len(kernel.values), places, positive)


def measure_to_contents(measure: Measure) -> Contents:
    """The defaults are saved filled in, so that a later version's do not change a saved fit."""
    facts = measure.laws._asdict()
    arrays = dict(zip(_COLUMN_LAWS, facts.pop("columns"), strict=True))
    arrays |= base_fields(measure).to_arrays(measure.start.values)
    arrays |= {f"block.{name}": array for name, array in asdict(measure.gaussian).items()}
    return Contents(
        {"covariance": measure.covariance, "relevance": measure.categorical.switched, **facts},
        arrays,
    )


def measure_from_contents(saved: Contents, cells: Cells) -> Measure:
    """The inverse of `measure_to_contents`. It raises a ValueError where they do not fit."""
    facts = dict(saved.facts)
    form = COVARIANCES[facts.pop("covariance")]
    gaussian = form(*(saved.arrays[f"block.{field.name}"] for field in fields(form)))
    categorical = Categorical(bool(facts.pop("relevance", False)))
    kernel = categorical.lay_out(gaussian.lay_out(cells.lower.shape[1], cells.levels))
    columns = np.array([saved.arrays[name] for name in _COLUMN_LAWS], float)
    measure = Measure(gaussian, categorical, kernel, Hyperpriors(columns, **facts))
    if columns.shape[1:] != (kernel.columns,) or not all(
        np.isfinite(x).all() for x in measure.laws
    ):
        raise ValueError("inconsistent hyperpriors")
    kernel.values[:] = base_fields(measure).from_arrays(saved.arrays)
    return measure
