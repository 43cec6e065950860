"""Choose a column's transform by one criterion: what it costs to describe as a mixture of bells.

The column is cut into bins at its quantiles, whose counts need no Jacobian and treat rounded,
censored and wild values alike. The bells have one width and fixed places, so their weights are a
least-squares fit. The cost is like BIC: the deviance, and a price for each bell.

Overlapping groups can look just like skew in one column. So the cost is also counted within the
strata that the other columns give, where a true transform gains again and a false one does not.
"""

from collections.abc import Callable

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.optimize import minimize_scalar, nnls
from scipy.special import ndtr, rel_entr

from gibbsmix.core.arrays import Floats
from gibbsmix.core.subsets import standardised
from gibbsmix.tables.decide.association import binned
from gibbsmix.tables.encode.transforms import Transform
from gibbsmix.tables.limits import MAX_VALUE

_MOST_ROWS = 1_000
"""More rows count as this many, lest heaps at round numbers or a trifling misfit decide."""
_PRICE, _MARGIN = 3.0, 6.0
"""BIC's: a bell's three parameters, and the strong evidence that a transform must show."""
_PLAIN_SKEW = 2.0
"""Groups that overlap give less skewness than this."""
_QUANTILES = ndtr(np.linspace(-3, 3, 31))
_BEYOND = np.array([0.3, 0.7, 1.3, 2.0])
"""Bells also stand this many widths outside the bins, for the rows at a floor or a ceiling."""
_SHIFTS = {1 / 2: [1 / 64, 1 / 4], 1 / 3: [1 / 64, 1 / 4], 0.0: [2.0**k for k in range(-9, 3)]}
"""For each power, the shifts to try, as shares of a typical value."""


def choose_transform(
    ordered: Floats, inner: Floats, step: float, strata: Callable[[], list[Floats]] | None
) -> Transform:
    """The cheapest transform, or the identity if that is not clearly dearer.

    Args:
        ordered: The column, ascending.
        inner: Its values between any floor and ceiling.
        step: What the values are rounded to.
        strata: Gives the column's values by stratum. None asks for a transform in any case.
    """
    if len(inner) < 10 or (strata and _skewness(ordered) < 0.15):
        return Transform()
    floors = ordered[ordered < inner[0]]
    # Averages of several rows, since a saved transform may not hold any one row's value.
    middle = inner[len(inner) // 4 : -len(inner) // 4]
    low = float(floors[-1] if len(floors) else inner[1 + len(inner) // 200 :][:5].mean())
    typical = float(middle.mean()) - low
    # A bin ends just above the floor, and halfway from each quantile to the next value.
    above = np.searchsorted(ordered, inner[(_QUANTILES * len(inner)).astype(int)], "right")
    above = above[above < len(ordered)]
    edges = ordered[above - 1] / 2 + ordered[above] / 2
    edges = np.union1d(edges, floors[-1:] + min(step, inner[0] - low) / 2)
    if len(edges) < 3 or typical <= 0:
        return Transform()
    # Measured from the low end and not from zero, the choice is the same under any offset. A shift
    # must reach the lowest value but for refunds, or the steep part would open a gap above it.
    lowest = inner[np.searchsorted(inner, 0) if low > 0 else 0]
    candidates = [
        Transform(power, low - 0.75 * shift * typical, 0.25 * shift * typical)
        for power, shifts in _SHIFTS.items()
        for shift in shifts
        if shift * typical >= min(low - lowest, typical)
    ]
    if low < 0 < middle[0]:  # Refunds: a second tail, that starts at zero.
        candidates += [Transform(0.0, 0.0, shift * middle.mean()) for shift in _SHIFTS[0.0][3::2]]
    best = min(candidates, key=lambda transform: _cost(ordered, edges, transform))
    # The identity would win by hiding a long tail in the same bell as the rows at the floor.
    if strata is None or (len(floors) and _skewness(inner) > _PLAIN_SKEW):
        return best

    def gain(values: Floats) -> float:
        return _cost(values, edges, Transform()) - _cost(values, edges, best)

    spare = gain(ordered) - _MARGIN - np.log(min(len(ordered), _MOST_ROWS))
    if spare <= 0 or not (parts := strata()):
        return best if spare > 0 else Transform()
    # A stratum is asked for less if it is too narrow a slice to show skew, or if the skew is plain.
    z = np.split(standardised(np.concatenate(parts)), np.cumsum([*map(len, parts)])[:-1])
    left = np.average([part.var() for part in z], weights=[*map(len, z)])
    margin = _MARGIN * left * np.clip(_PLAIN_SKEW - _skewness(ordered), 0, 1)
    return best if spare + sum(gain(part) - margin for part in parts) > 0 else Transform()


def find_strata(sample: Floats, column: int) -> list[Floats]:
    """A column's values, ascending, in each k-means cell of the columns most related to it."""
    sample = sample[~np.isnan(sample[:, column])]
    z, fifths = standardised(sample).clip(-4, 4), binned(sample[:, column])
    others = z[:, [one for one in np.argsort(-np.abs(z.T @ z[:, column])) if one != column][:8]]
    if not others.size:
        return []
    start = np.array([others[fifths == fifth].mean(axis=0) for fifth in np.unique(fifths)])
    cells = vq(others, kmeans(others, start, thresh=1e-3)[0])[0]
    return [np.sort(sample[cells == cell, column]) for cell in np.unique(cells)]


def _cost(ordered: Floats, edges: Floats, transform: Transform) -> float:
    """The deviance of the best mixture, plus a price for each bell after the first.

    With I the mutual information between a row's bell and its bin, those count as √(exp(2I) − 1).
    That is about their number if they lie apart, and their spread in widths if they overlap.
    """
    rows = min(len(ordered), _MOST_ROWS)
    ends = np.searchsorted(ordered, edges, "right")
    shares = np.diff(ends, prepend=0, append=len(ordered)) / len(ordered)
    edges = transform.forward(edges).clip(-MAX_VALUE, MAX_VALUE)
    edges = (edges - edges[0]) / max(edges[-1] - edges[0], 1e-300)
    places, sds = np.quantile(edges, np.linspace(0, 1, 25)), np.sqrt(shares + 1 / rows)
    edges = np.concatenate([[-np.inf], edges, [np.inf]])[:, None]

    def cost(log_width: float) -> float:
        width = np.exp(log_width)
        means = np.concatenate([-width * _BEYOND, places, 1 + width * _BEYOND])
        chances = np.diff(ndtr((edges - means) / width), axis=0).clip(0)
        weights = nnls(chances / sds[:, None], shares / sds, maxiter=1_000)[0]
        weights /= max(weights.sum(), 1e-300)
        fitted = chances @ weights + 1e-9
        information = rel_entr(chances, fitted[:, None]).sum(axis=0) @ weights
        bells = np.sqrt(abs(np.expm1(2 * information)))
        return float(2 * rows * rel_entr(shares, fitted).sum() + _PRICE * np.log(rows) * bells)

    return float(minimize_scalar(cost, bounds=(-7, 1), options={"xatol": 0.05}).fun)


def _skewness(ordered: Floats) -> float:
    """With the ends pulled in, so that a few wild values do not decide."""
    values = ordered[:: 1 + len(ordered) // 5_000]
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    return float((standardised(values.clip(low, high)) ** 3).mean()) if low < high else np.inf
