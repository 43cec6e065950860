"""Why values repeat: a rounding step, a floor or a ceiling, or a pile-up inside the range."""

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.tally import Tally

_ON_GRID = 0.8
"""The share of rows on a grid that makes it the column's: twelfths, beside a few sevenths."""
_TOLERANCE = 0.05
"""How far from a grid point a value may lie, in steps. It absorbs float32 and printed thirds."""
_REACH = 100
"""How many steps from the commonest value a grid is tested, before its errors add up."""


def _off_grid(steps: Floats) -> Floats:
    return np.asarray(np.abs(steps - np.rint(steps)))


def _shorten(number: float, tolerance: float) -> float:
    """The number as people would write it, if that is within a tolerance."""
    candidates = (float(f"{number:.{digits}g}") for digits in (1, 2, 3))
    return next((short for short in candidates if abs(short - number) <= tolerance), number)


def _refine(step: float, offsets: Floats) -> float:
    """A step read from one gap, corrected by ever more distant values."""
    for reach in (8, 30):
        steps = offsets[np.abs(offsets) < reach * step] / step
        steps = steps[(_off_grid(steps) < 2 * _TOLERANCE) & (np.abs(steps) > 0.5)]
        if len(steps):
            step *= float(np.median(steps / np.rint(steps)))
    return step


def _on_grid(steps: Floats) -> Bools:
    """Which values stand for a grid point, given in steps from the mode and commonest first.

    A point has one value, or tight groups at equal distances would pass for a grid.
    """
    steps = np.append(0, steps)
    _, first, point = np.unique(np.rint(steps), return_index=True, return_inverse=True)
    stands_for_point = np.abs(steps - steps[first][point]) < 1e-6
    return np.asarray(stands_for_point & (_off_grid(steps) < _TOLERANCE))[1:]


def _step_about(tally: Tally, mode: int, gaps: list[float]) -> float:
    """The widest of the gaps that gives a grid through the mode on which most rows lie."""
    near = np.arange(max(mode - 500, 0), min(mode + 500, len(tally.values)))
    gaps = [*gaps, np.diff(tally.values[near]).min()]
    near = near[near != mode]
    near = near[np.argsort(-tally.counts[near], kind="stable")]
    offsets, counts = tally.values[near] - tally.values[mode], tally.counts[near]
    for gap in np.unique(gaps)[::-1]:
        step = _refine(float(gap), offsets)
        tested = np.abs(offsets) < _REACH * step
        distances, weights = offsets[tested], counts[tested]
        on_grid = _on_grid(distances / step)
        steps = np.rint(distances[on_grid] / step)
        if np.count_nonzero(steps) < (1 if tested.all() else 3) or not on_grid[0]:
            continue
        # Any two values lie on a grid, so the others must bear it out without the runner-up.
        witnesses = weights[1:].sum()
        if weights[1:] @ on_grid[1:] >= (_ON_GRID if witnesses >= 30 else 1) * witnesses:
            step = float(np.median(distances[on_grid][steps != 0] / steps[steps != 0]))
            # Float32 and large offsets blur a step such as 0.1 by about this much.
            blur = np.quantile(np.abs(distances[on_grid] - steps * step), 0.75)
            return _shorten(step, min(blur, 1e-3 * step) + 1e-12 * step)
    return 0.0


def _tied_step(tally: Tally) -> tuple[float, float]:
    """The step that the gaps between the commonest values show, and a value on its grid."""
    tied = np.flatnonzero(tally.counts > 1)
    commonest = tied[np.argsort(-tally.counts[tied], kind="stable")[:64]]
    gaps: list[float] = []
    for top in (2, 4, 8, 16, 64):
        among = np.sort(np.diff(np.sort(tally.values[commonest[:top]])))
        gaps.extend(among[: 1 + len(among) // 2 : max(len(among) // 4, 1)])
    # The commonest value may be a pile off the grid, like an imputed mean.
    for mode in commonest[:2]:
        if step := _step_about(tally, mode, gaps):
            return step, float(tally.values[mode])
    return 0.0, 0.0


def find_step(tally: Tally) -> tuple[float, float]:
    """The step that values are rounded to, or zero, and the grid's offset from zero."""
    step, anchor = _tied_step(tally)
    if not step:
        return tally.decimal_step, 0.0
    offset = anchor - step * round(anchor / step)
    return step, _shorten(offset, 1e-3 * step) if abs(offset) > _TOLERANCE * step else 0.0


def find_end(values: Floats, counts: Ints) -> float | None:
    """The value near the start of these where rows pile up, if any. Refunds may lie beyond it."""
    rows = counts.sum()
    ends = np.cumsum(counts[: rows // 100 + 1])
    place = int(np.argmax(counts[: np.searchsorted(ends, rows // 100, side="right") + 1]))
    if 10 * (ends[place] - counts[place]) > counts[place]:
        place = 0
    count, following = counts[place], counts[place + 1 : place + 4]
    if count < CROWD or len(following) == 0:
        return None
    stands_out = count >= 0.005 * rows and count >= 3 * following.max()
    cut_short = count >= (0.03 if values[place] else 0.01) * rows and 4 * count >= following[0]
    return float(values[place]) if stands_out or cut_short else None


def common_places(tally: Tally) -> Ints:
    """Where, among the distinct values, enough rows tie to attract a cluster."""
    return np.flatnonzero(tally.counts >= max(CROWD, 0.01 * tally.rows))


def find_piles(tally: Tally, step: float) -> Ints:
    """The places of values too common for rounding to explain, such as a default."""
    places = common_places(tally)
    starts = np.searchsorted(tally.values, tally.values[places] - 2.5 * step)
    stops = np.searchsorted(tally.values, tally.values[places] + 2.5 * step, side="right")
    neighbours = [
        np.delete(tally.counts[start:stop], place - start).max(initial=0)
        for start, place, stop in zip(starts, places, stops, strict=True)
    ]
    return np.compress(tally.counts[places] >= 4 * (np.array(neighbours) + 1), places)
