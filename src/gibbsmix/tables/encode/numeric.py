"""Fit one numeric column's scale: its transform, centre and spread, and what its ties mean."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.encode import ties
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.encode.skew import choose_transform
from gibbsmix.tables.encode.transforms import Transform

_NEGLIGIBLE = 0.02
"""A step narrower than this on the latent scale is taken as exact, if few rows tie."""
_HEAVY_TIES = 0.12
"""The chance that two rows tie, past which the textbook model finds little but the ties."""


def centre_and_spread(ordered: Floats) -> tuple[float, float]:
    """The mean and sd of ascending values, without those that are wildly far from the rest."""
    rows = len(ordered)
    few = max(rows // 50, min(CROWD - 1, rows // 5))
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


def raw_scale(name: str, numbers: Floats) -> Scale:
    """The scale of the textbook model, which only centres and divides."""
    tally = Tally.of(numbers)
    if tally.rows < len(numbers):
        return Scale(0.0, 1.0)  # The encoding refuses the gap, and says where it is.
    value, count = tally.values[np.argmax(tally.counts)], tally.counts.max()
    if count == tally.rows:
        cause = f"column {name!r} is constant ({value:g} in every row)"
        raise InputError(cause, "Leave it out, or drop ", Option("raw", True))
    pairs = tally.counts @ (tally.counts - 1.0)
    if count >= 10 and pairs > _HEAVY_TIES * tally.rows * (tally.rows - 1):
        raise InputError(
            f"column {name!r} has heavy ties ({count:,} of {tally.rows:,} rows hold {value:g}), "
            "on which the raw model collapses",
            "They are taken as intervals without ",
            Option("raw", True),
        )
    return Scale(*centre_and_spread(tally.ordered))


def coarse_scale(tally: Tally) -> Scale:
    """A scale that gives only the order of magnitude, for a column that few people fill."""
    centre, spread = centre_and_spread(tally.ordered)
    spread = float(2 ** np.ceil(np.log2(spread)))
    return Scale(spread * round(centre / spread), spread)


def _ends(tally: Tally, kind: str | None) -> tuple[float | None, float | None]:
    """The floor and the ceiling."""
    low, high = float(tally.values[0]), float(tally.values[-1])
    if kind == "rating" and tally.is_whole and low >= 0 and high <= 10:
        return low, high  # The points of a scale are nobody's secret.
    is_limit = (tally.counts[[0, -1]] >= CROWD) & (kind in ("rating", "bounded"))
    floor, ceiling = (ties.find_end(tally.values[::way], tally.counts[::way]) for way in (1, -1))
    floor = low if floor is None and is_limit[0] else floor
    ceiling = high if ceiling is None and is_limit[1] else ceiling
    are_apart = floor is None or ceiling is None or floor < ceiling
    return floor, ceiling if are_apart else None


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


def _are_piles(tally: Tally, kind: str | None) -> bool:
    """Whether the column is a few far-apart values. As steps or ends they would fill the line."""
    most = {None: 2, "count": 2, "measurement": 3}.get(kind, 0)
    is_few = len(tally.values) <= most and tally.counts.min() >= CROWD
    return bool(is_few and not (tally.is_whole and np.diff(tally.values).max() == 1))


def fit_scale(tally: Tally, kind: str | None, strata: Callable[[], list[Floats]] = list) -> Scale:
    """The scale for a column with two values or more, of a given kind or of any."""
    (step, offset), (floor, ceiling) = ties.find_step(tally), _ends(tally, kind)
    ordered, transform = tally.ordered, Transform()
    if _are_piles(tally, kind):
        step, offset, floor, ceiling = 0.0, 0.0, None, None
    elif kind in (None, "amount", "count"):
        first = 0 if floor is None else np.searchsorted(ordered, floor, "right")
        inner = ordered[first : None if ceiling is None else np.searchsorted(ordered, ceiling)]
        transform = choose_transform(ordered, inner, step, None if kind == "amount" else strata)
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
    is_amount = bool(tally.values[0] >= 0 and (tally.is_whole or not transform.is_identity))
    scale = Scale(centre, spread, transform, step, offset, False, floor, ceiling, piles, is_amount)
    return replace(scale, rounded=step > 0 and _needs_intervals(scale, tally))
