"""`Gaussian`: the base measure as a user states it."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.hyperpriors import Gamma, Normal
from gibbsmix.core.messages import Option

Covariance = Literal["full", "diagonal", "shared", "factor"]
STRUCTURES = get_args(Covariance)
MOST_FACTOR_COLUMNS = 400
"""For the default. Summaries hold a matrix of all the columns for each cluster of each draw."""


@dataclass(frozen=True)
class Gaussian:
    """The law of a cluster: Σ ~ InvWishart(dof, scale) and m | Σ ~ N(mean, Σ / mean_precision).

    What is left out is learned from the data, under hyperpriors that are free of units.

    Attributes:
        mean: A number, one for each column, or a `Normal` for each. Needs `raw=True`.
        mean_precision: A number or a `Gamma`. Small values let clusters lie far apart.
        dof: Above the number of columns less one. Large values make clusters alike in shape.
        scale: A number, a diagonal, a matrix, or a `Gamma` for each diagonal entry. Needs
            `raw=True`. With it, `dof` defaults to the number of columns plus two.
        covariance: `"full"` for a matrix per cluster, `"diagonal"` for columns that are independent
            within a cluster, `"shared"` for one matrix, `"factor"` for clusters that differ in a
            few columns or principal axes. The default is full. For a table too wide for that it
            is factor, or diagonal without `relevance`.
        width: A typical cluster's standard deviation as a share of its column's. It sets `scale`
            to dof · width² times each column's variance.
        relevance: Whether the model learns which columns the clusters differ in. By default it
            does, unless another of these settings is given or the fit is `raw`.
    """

    mean: ArrayLike | Normal | None = None
    mean_precision: float | Gamma | None = None
    dof: float | None = None
    scale: ArrayLike | Gamma | None = None
    covariance: Covariance | None = None
    width: float | None = None
    relevance: bool | None = None

    def __post_init__(self) -> None:
        if self.covariance not in (*STRUCTURES, None):
            raise InputError(f"covariance must be one of {STRUCTURES}, got {self.covariance!r}")
        if self.relevance not in (True, False, None):
            raise InputError(f"relevance must be True or False, got {self.relevance!r}")
        for name in ("mean_precision", "dof", "width"):
            value = getattr(self, name)
            if value is not None and not (name == "mean_precision" and isinstance(value, Gamma)):
                object.__setattr__(self, name, check_number(name, value, above=0))
        for name, law in (("mean", Normal), ("scale", Gamma)):
            value = getattr(self, name)
            if value is not None and not isinstance(value, law):
                object.__setattr__(self, name, _as_tuples(name, value, law))
        if self.covariance == "factor" and not self.suits_factor:
            raise InputError(
                'covariance="factor" takes no mean, scale or dof, since its features change',
                "Size its clusters with ",
                Option("width", of="Gaussian"),
            )
        if self.width is not None and self.scale is not None:
            raise InputError("width sets scale, so give one of them, not both")
        if self.scale is not None and not isinstance(self.scale, Gamma):
            matrix = np.asarray(self.scale)
            matrix = matrix if matrix.ndim == 2 else np.diag(np.atleast_1d(matrix))
            if not _is_positive_definite(matrix):
                raise InputError(f"scale must be symmetric and positive definite, got {self.scale}")

    @property
    def suits_factor(self) -> bool:
        """Whether nothing is stated that depends on which columns there are."""
        return self.mean is None and self.scale is None and self.dof is None

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"Gaussian({', '.join(given)})"

    def to_dict(self) -> dict[str, Any]:
        """The settings as plain JSON."""
        return {
            name: vars(value) if isinstance(value, Normal | Gamma) else value
            for name, value in vars(self).items()
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Gaussian":
        """The inverse of `to_dict`."""
        settings: dict[str, Any] = {
            name: (Normal if name == "mean" else Gamma)(**value)
            if isinstance(value, dict)
            else value
            for name, value in saved.items()
        }
        return cls(**settings)


def _as_tuples(name: str, value: object, law: type) -> Any:
    """Numbers in a form that can be compared and hashed."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if not (array.size and np.isfinite(array).all() and array.ndim <= (1 if law is Normal else 2)):
        raise InputError(f"{name} must be finite numbers or a {law.__name__}, got {value!r}")
    if array.ndim == 2:
        return tuple(map(tuple, array.tolist()))
    return tuple(array.tolist()) if array.ndim else float(array)


def _is_positive_definite(matrix: np.ndarray) -> bool:
    if matrix.shape[0] != matrix.shape[1] or (np.diag(matrix) <= 0).any():
        return False
    sd = np.sqrt(np.diag(matrix))
    correlation = matrix / sd / sd[:, None]
    return bool(np.allclose(correlation, correlation.T) and np.linalg.eigvalsh(correlation)[0] > 0)
