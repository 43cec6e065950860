"""The smooth increasing maps that make a skewed column near Gaussian."""

from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats

_NAMES = {1.0: "identity", 1 / 2: "square root", 1 / 3: "cube root", 0.0: "log"}
_LARGEST = 1e300


class Transform(NamedTuple):
    """sign(v) · ((1 + |v|)^p − 1) / p, with v = (x − origin) / unit; the log at p = 0.

    It is odd about the origin, so refunds and values below any seen have an image too.
    """

    power: float = 1.0
    origin: float = 0.0
    unit: float = 1.0

    @property
    def name(self) -> str:
        """What to call it."""
        return _NAMES[self.power]

    @property
    def is_identity(self) -> bool:
        """Whether it leaves values as they are."""
        return self.power == 1

    def _log_size(self, values: Floats) -> Floats:
        """log(1 + |v|)."""
        with np.errstate(over="ignore"):
            return np.log1p(np.abs(values - self.origin) / self.unit)

    def forward(self, values: Floats) -> Floats:
        """The transformed values."""
        if self.is_identity:
            return values
        size = self._log_size(values)
        if self.power:
            size = np.expm1(self.power * size) / self.power
        return np.copysign(size, values - self.origin)

    def inverse(self, transformed: Floats) -> Floats:
        """The values with these images, stopping short of overflow."""
        if self.is_identity:
            return transformed
        size = np.abs(transformed)
        if self.power:
            size = np.log1p(self.power * size) / self.power
        with np.errstate(over="ignore"):
            distance = np.minimum(self.unit * np.expm1(size), _LARGEST)
        return self.origin + np.copysign(distance, transformed)

    def log_slope(self, values: Floats) -> Floats:
        """The log of the derivative of `forward`."""
        if self.is_identity:
            return np.zeros_like(values)
        return np.asarray((self.power - 1) * self._log_size(values) - np.log(self.unit))
