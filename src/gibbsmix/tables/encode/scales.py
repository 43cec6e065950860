"""One numeric column's map from values to latent intervals."""

from dataclasses import dataclass, field

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.tables.encode.transforms import Transform

FENCE = 30.0
"""A latent beyond this is only known to be beyond it."""
_SAME = 1e-5
"""Latents this close are one value, written with other rounding errors."""


@dataclass(frozen=True)
class Scale:
    """latent = (transform(x) − centre) / spread, and what a cell says of its latent."""

    centre: float
    spread: float
    transform: Transform = field(default_factory=Transform)
    step: float = 0.0
    """What values are rounded to, or zero."""
    offset: float = 0.0
    """The grid of rounded values is offset + k · step."""
    rounded: bool = False
    """Whether the step is wide enough for cells to be intervals."""
    floor: float | None = None
    ceiling: float | None = None
    piles: tuple[tuple[float, float], ...] = ()
    """Values that many rows share inside the range, each with its cell's latent half width."""
    never_negative: bool = False
    """Whether this is an amount or a count with no refunds, so that none should be simulated."""
    codes: tuple[float, ...] = ()
    """Numbers that stand for a missing value."""

    def to_latent(self, values: Floats) -> Floats:
        """The smooth increasing map."""
        with np.errstate(over="ignore"):
            latent = self.transform.forward(values) - self.centre
            latent /= self.spread
        return latent

    def from_latent(self, latent: Floats) -> Floats:
        """Its inverse."""
        return self.transform.inverse(self.centre + self.spread * latent)

    def log_jacobian(self, values: Floats) -> Floats:
        """The log of its derivative."""
        return np.asarray(self.transform.log_slope(values) - np.log(self.spread))

    def _rounding(self, values: Floats) -> tuple[Floats, Floats]:
        if not self.rounded:
            return (latent := self.to_latent(values)), latent
        return self.to_latent(values - self.step / 2), self.to_latent(values + self.step / 2)

    def intervals(self, values: Floats) -> tuple[Floats, Floats]:
        """Each cell's bounds: one array twice if all are exact."""
        lower, upper = self._rounding(values)
        is_plain = self.floor is None and self.ceiling is None and not self.piles
        # A NaN fails these comparisons too.
        if is_plain and lower.min(initial=0) >= -FENCE and upper.max(initial=0) <= FENCE:
            return lower, upper
        upper = upper.copy()
        latent = self.to_latent(values) if self.piles else lower
        for value, half_width in self.piles:
            middle = self.to_latent(np.array(value))
            at_pile = np.abs(latent - middle) < _SAME
            lower[at_pile] = np.minimum(lower[at_pile], middle - half_width)
            upper[at_pile] = np.maximum(upper[at_pile], middle + half_width)
        bottom, top = -FENCE, FENCE
        if self.floor is not None:
            bottom = max(bottom, float(self._rounding(np.array(self.floor))[1]))
        if self.ceiling is not None:
            top = min(top, float(self._rounding(np.array(self.ceiling))[0]))
        below, above, missing = upper <= bottom + _SAME, lower >= top - _SAME, np.isnan(values)
        lower[below], upper[below] = -np.inf, bottom
        lower[above], upper[above] = top, np.inf
        lower[missing | (lower < -FENCE)] = -np.inf
        upper[missing | (upper > FENCE)] = np.inf
        return lower, upper

    def observe(self, latent: Floats) -> Floats:
        """The values that would be written down for these latents."""
        values = self.from_latent(latent)
        if self.step:
            steps = np.rint((values - self.offset) / self.step)
            # 3 / 10 is the float that prints as 0.3, and 3 * 0.1 is not.
            values = self.offset + (steps / (1 / self.step) if self.step < 1 else steps * self.step)
        if self.floor is not None or self.never_negative:
            values = np.maximum(values, self.floor or 0.0)
        return values if self.ceiling is None else np.minimum(values, self.ceiling)
