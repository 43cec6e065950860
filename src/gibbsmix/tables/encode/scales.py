"""One numeric column's map from values to latent intervals, and how it is fitted."""

from dataclasses import dataclass, field, replace

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.tables.decide import ties
from gibbsmix.tables.decide.skew import choose_transform
from gibbsmix.tables.decide.ties import Tally
from gibbsmix.tables.encode.transforms import Transform
from gibbsmix.tables.limits import SHARED_ROWS

FENCE = 30.0
"""A latent beyond this is only known to be beyond it."""
_NEGLIGIBLE = 0.02
"""A step narrower than this on the latent scale is taken as exact, if few rows tie."""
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


def centre_and_spread(ordered: Floats) -> tuple[float, float]:
    """The mean and sd of ascending values, without those that are wildly far from the rest."""
    rows = len(ordered)
    few = max(rows // 50, min(SHARED_ROWS - 1, rows // 5))
    for trimmed, reach in ((rows // 5, 1000), (few, 4)):
        low, high = ordered[trimmed], ordered[-1 - trimmed]
        if high > low:
            margin = reach * (high - low)
            start, stop = np.searchsorted(ordered, [low - margin, high + margin])
            ordered = ordered[start:stop]
        if len(ordered) <= 2 * few:
            break
    # Squares of the values themselves could overflow or vanish.
    origin, unit = ordered[len(ordered) // 2], ordered[-1] - ordered[0]
    scaled = ordered - origin
    scaled /= unit
    return float(origin + unit * scaled.mean()), float(unit * scaled.std())


def coarse_scale(tally: Tally) -> Scale:
    """A scale that gives only the order of magnitude, for a column that few people fill."""
    centre, spread = centre_and_spread(tally.ordered)
    spread = float(2 ** np.ceil(np.log2(spread)))
    return Scale(spread * round(centre / spread), spread)


def _ends(tally: Tally, kind: str | None) -> tuple[float | None, float | None]:
    """The floor and the ceiling."""
    floor, ceiling = ties.find_floor(tally), ties.find_ceiling(tally)
    low, high = float(tally.values[0]), float(tally.values[-1])
    if kind == "rating" and tally.is_whole and low >= 0 and high <= 10:
        return low, high  # The points of a scale are nobody's secret.
    shared_low, shared_high = tally.counts[[0, -1]] >= SHARED_ROWS
    is_limited = kind in ("rating", "bounded")
    if floor is None and shared_low and (is_limited or (kind == "count" and low == 0)):
        floor = low
    if ceiling is None and shared_high and is_limited:
        ceiling = high
    if floor is not None and ceiling is not None and floor >= ceiling:
        return floor, None
    return floor, ceiling


def _needs_intervals(scale: Scale, tally: Tally) -> bool:
    """Whether ties from rounding could attract a cluster."""
    common = np.setdiff1d(ties.common_places(tally), ties.find_piles(tally, scale.step))
    if any(value not in (scale.floor, scale.ceiling) for value in tally.values[common]):
        return True
    values = tally.ordered[:: 1 + tally.rows // 2000]
    values = values[(values != scale.floor) & (values != scale.ceiling)]
    widths = scale.to_latent(values + scale.step / 2) - scale.to_latent(values - scale.step / 2)
    return len(values) == 0 or (
        len(tally.values) < tally.rows and bool((widths > _NEGLIGIBLE).mean() > 0.02)
    )


def fit_scale(tally: Tally, kind: str | None) -> Scale:
    """The scale for a column with two values or more, of a given kind or of any."""
    step, offset = (1.0, 0.0) if kind == "count" and tally.is_whole else ties.find_step(tally)
    floor, ceiling = _ends(tally, kind)
    transform = Transform()
    if kind in (None, "amount", "count"):
        transform = choose_transform(tally, step, floor, ceiling, forced=kind == "amount")
    ordered = tally.ordered
    if floor is not None:
        # Under a steep transform, the floor itself may lie far below the edge of its half line.
        ordered = np.maximum(ordered, floor + (0 if transform.is_identity else step / 4))
    centre, spread = centre_and_spread(transform.forward(ordered))
    piles = tuple(
        # Wide enough for a smooth cluster to explain a modest pile. A large one is a group.
        (float(value), float(np.clip(2 * count / tally.rows, 0.05, 0.25)))
        for place in ties.find_piles(tally, step)
        for value, count in [(tally.values[place], tally.counts[place])]
        if value not in (floor, ceiling)
    )
    scale = Scale(centre, spread, transform, step, offset, False, floor, ceiling, piles)
    return replace(
        scale,
        rounded=step > 0 and _needs_intervals(scale, tally),
        never_negative=bool(tally.values[0] >= 0 and (tally.is_whole or not transform.is_identity)),
    )
