"""Choose a column's transform by the BIC of a small Gaussian mixture.

The column is cut into bins at its quantiles. The likelihood of the bins' counts needs no Jacobian,
treats rounded, censored and wild values alike, and does not depend on the order of the rows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from gibbsmix.core.arrays import Floats
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.encode.transforms import Transform

_QUANTILES = ndtr(np.linspace(-3, 3, 37))
_MOST_ROWS = 100_000
"""More rows count as this many, lest a trifling misfit decide."""
_FEWEST_ROWS = 300
"""A rough column counts as no fewer, or many plain groups would pass for roughness."""
_MARGIN = 6.0
"""What a transform must gain in BIC, beyond the price of its shift: "strong evidence"."""
_MOST_COMPONENTS = 6
_SEARCH_COMPONENTS = 3
_SHIFTS = {1 / 2: (1 / 64, 1 / 4), 1 / 3: (1 / 64, 1 / 4), 0.0: tuple(4.0 ** np.arange(-4, 2))}
"""For each power, the shifts to try, as shares of a typical value."""


class _Bins(NamedTuple):
    edges: Floats
    """Between the bins. The first and last bins are half lines."""
    shares: Floats
    rows: int


def _bin(tally: Tally, inner: Floats, step: float) -> _Bins:
    """Bins at the quantiles of the values off the floor and ceiling, which get a bin each."""
    values = tally.values
    cuts = inner[(_QUANTILES * len(inner)).astype(int)]
    places = np.searchsorted(values, cuts)
    # The cells of a coarse column each fill a bin.
    below = np.concatenate([places, places[tally.counts[places] > 0.02 * len(inner)] - 1])
    edges = values[below] / 2 + values[np.minimum(below + 1, len(values) - 1)] / 2
    edges = edges[(below >= 0) & (below < len(values) - 1)]
    if inner[0] > values[0]:
        floor = values[np.searchsorted(values, inner[0]) - 1]
        edges = np.append(edges[edges > inner[0]], floor + min(step, inner[0] - floor) / 2)
    edges = np.unique(edges)
    ends = np.searchsorted(tally.ordered, edges, side="right")
    shares = np.diff(ends, prepend=0, append=tally.rows) / tally.rows
    return _Bins(edges, shares, min(tally.rows, _MOST_ROWS))


def _start(edges: Floats, shares: Floats, groups: Floats, most: int) -> tuple[Floats, ...]:
    """Weights, means and sds of the components, from a grouping of each model's bins."""
    padded = np.concatenate([edges[:, :1], edges, edges[:, -1:]], axis=1)
    middles = (padded[:, None, 1:] + padded[:, None, :-1]) / 2
    widths = np.diff(padded)[:, None, :]
    mass = shares * (groups[:, None, :] == np.arange(most)[:, None])
    weight = mass.sum(axis=2, keepdims=True)
    mass /= np.maximum(weight, 1e-300)
    mean = (mass * middles).sum(axis=2, keepdims=True)
    variance = (mass * ((middles - mean) ** 2 + widths**2 / 12)).sum(axis=2, keepdims=True)
    return weight, mean, np.sqrt(variance) + 1e-3


def _deviance(edges: Floats, shares: Floats, start: tuple[Floats, ...], rounds: int) -> Floats:
    """Per row, for each model (the first axis), after EM for grouped data."""
    weight, mean, sd = start
    cdf, pdf, tilt = np.zeros((3, *weight.shape[:2], len(shares) + 1))
    cdf[..., -1] = 1
    for _ in range(rounds):
        z = np.clip((edges[:, None, :] - mean) / sd, -7, 7)
        cdf[..., 1:-1] = ndtr(z)
        pdf[..., 1:-1] = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
        tilt[..., 1:-1] = z * pdf[..., 1:-1]
        mass = cdf[..., 1:] - cdf[..., :-1]
        fitted = weight.transpose(0, 2, 1) @ mass + 1e-12
        ratio = (shares / fitted).transpose(0, 2, 1)
        total = mass @ ratio + 1e-12
        # The first two moments of z in each bin are those of a truncated normal.
        first = (pdf[..., :-1] - pdf[..., 1:]) @ ratio / total
        second = 1 + (tilt[..., :-1] - tilt[..., 1:]) @ ratio / total
        weight, mean = weight * total, mean + sd * first
        sd = sd * np.sqrt(np.maximum(second - first**2, 1e-2))
    return np.asarray(2 * np.log(np.maximum(shares, 1e-300) / fitted[:, 0]) @ shares)


def _deviances(bins: _Bins, transforms: list[Transform], most: int, rounds: int = 30) -> Floats:
    """Per row, by transform and by number of components from 1 to `most`."""
    models = []
    for transform in transforms:
        edges = transform.forward(bins.edges)
        edges = (edges - edges[0]) / (edges[-1] - edges[0])
        # Starts: equally many bins to a component; cuts at the widest gaps; equal widths.
        widest = np.argsort(-np.diff(edges) / bins.shares[1:-1].clip(1e-9), kind="stable") + 1
        places = np.arange(len(bins.shares))
        for size in range(1, most + 1):
            models.append((edges, places * size // len(places), size))
            if most == _MOST_COMPONENTS and size > 1:
                models.append((edges, np.searchsorted(np.sort(widest[: size - 1]), places), size))
                models.append((edges, np.append(0, edges * size).clip(0, size - 1) // 1, size))
    edges, groups, sizes = map(np.array, zip(*models, strict=True))
    deviance = _deviance(edges, bins.shares, _start(edges, bins.shares, groups, most), rounds)
    best = np.where(sizes == np.arange(1, most + 1)[:, None], deviance, np.inf)
    return np.asarray(best.reshape(most, len(transforms), -1).min(axis=2).T)


def _bic(deviances: Floats, rows: float) -> Floats:
    """Each transform's best BIC, counted from that of one component that fits perfectly."""
    extra_parameters = 3 * np.arange(deviances.shape[1])
    return np.asarray((rows * deviances + extra_parameters * np.log(rows)).min(axis=1))


def _effective_rows(bins: _Bins, least_deviance: float) -> float:
    """The rows, discounted for roughness that no mixture follows, like heaps at round numbers.

    This is the quasi-likelihood correction. Without it, extra components win by chasing the heaps.
    """
    dispersion = bins.rows * least_deviance / max(len(bins.shares) - 10, 5)
    return max(bins.rows / max(dispersion, 1), min(bins.rows, _FEWEST_ROWS))


def _skewness(ordered: Floats) -> float:
    """With the ends pulled in, so that a few wild values do not decide."""
    values = ordered[:: 1 + len(ordered) // 5000]
    low, high = np.quantile(values, [0.005, 0.995], method="nearest")
    if low == high:
        return np.inf
    deviations = (np.clip(values, low, high) - low) / (high - low)
    deviations -= deviations.mean()
    return float((deviations**3).mean() / deviations.std() ** 3)


def choose_transform(
    tally: Tally, step: float, floor: float | None, ceiling: float | None, *, forced: bool
) -> Transform:
    """The identity, unless a transform is clearly better or `forced` asks for one."""
    first = 0 if floor is None else np.searchsorted(tally.ordered, floor, side="right")
    last = tally.rows if ceiling is None else np.searchsorted(tally.ordered, ceiling)
    inner = tally.ordered[first:last]
    if len(inner) < 10 or not (forced or _skewness(tally.ordered) > 0.15):
        return Transform()
    bins = _bin(tally, inner, step)
    # Averages of several rows, since a saved transform may not hold any one row's value.
    middle = inner[len(inner) // 4 : -len(inner) // 4]
    low = float(inner[1 + len(inner) // 200 :][:5].mean()) if floor is None else floor
    typical = float(middle.mean()) - low
    if len(bins.edges) < 3 or typical <= 0:
        return Transform()
    rows, to_beat = float(bins.rows), np.inf
    if not forced:
        if _bic(_deviances(bins, [Transform()], 1), rows)[0] < _MARGIN + np.log(rows):
            return Transform()
        # Zeros beside a long tail cost a transform a component that the identity gets free.
        forced = floor is not None and _skewness(inner) > 2
    if not forced:
        plain = _deviances(bins, [Transform()], _MOST_COMPONENTS, rounds=60)
        rows = _effective_rows(bins, plain.min())
        to_beat = _bic(plain, rows)[0] - _MARGIN - np.log(rows)

    # Measured from the low end and not from zero, the choice is the same under any offset.
    candidates = [
        Transform(power, low - 0.75 * shift * typical, 0.25 * shift * typical)
        for power, shifts in _SHIFTS.items()
        for shift in shifts
    ]
    if low < 0 < middle[0]:  # Refunds: a second tail, that starts at zero.
        candidates += [Transform(0.0, 0.0, shift * middle.mean()) for shift in _SHIFTS[0.0][1:]]
    scores = _bic(_deviances(bins, candidates, _SEARCH_COMPONENTS), rows)
    best = candidates[int(np.argmin(scores))]
    anchor = low if best.origin else 0.0
    nearby = [
        Transform(best.power, float(anchor + (best.origin - anchor) * by), float(best.unit * by))
        for by in 2 ** np.linspace(-1.25, 1.25, 11)
    ]
    scores = _bic(_deviances(bins, nearby, _SEARCH_COMPONENTS), rows)
    best, score = nearby[int(np.argmin(scores))], scores.min()
    if score >= to_beat:
        # With many groups the evidence must be overwhelming, as neither fit is sure to be the best.
        score = _bic(_deviances(bins, [best], _MOST_COMPONENTS, rounds=60), rows)[0] + 5 * _MARGIN
    return best if score < to_beat else Transform()
