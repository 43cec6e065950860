"""The test for natural groups: two sets of clusters are apart if the rows thin out between them.

Each row of the two sets is placed on a line, by its log odds of the one set against the other. For
two single clusters that is Fisher's discriminant, and for sets it bends with their shapes (Hastie
and Tibshirani 1996). The *dip* is the lowest density of rows between the two sets' medians, over
the lower of the peaks on either side.

A draw's clusters start as sets of one. The two sets that share most rows are tested, and merge
unless they are apart, until all that touch are apart. So the tiles of any one shape end in one set,
and a broad cluster that touches two groups joins one of them without linking both.
"""

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.partitions import compact
from gibbsmix.segments.groups.clusters import Clusters, chances, level_shares
from gibbsmix.segments.groups.points import RIDGE, Points

DIP = 0.8
"""Under this, two sets are apart. Two large and equal Gaussians reach it at about 2.8 sds."""
_BANDWIDTH = 0.42
"""In sds of the sets' facing halves, if the smaller has 100 rows. It goes as rows to the −1/5."""
_DOUBT = 0.5
"""The standard errors by which the valley is raised and the peaks are lowered."""
_TOUCHING = 0.02
"""Two sets that share fewer rows than this, on average, are apart without a test."""
_STEPS = 40


def linked(points: Points, drawn: Ints) -> Ints:
    """Each row's natural group, if its cluster in one draw is `drawn`."""
    drawn = compact(drawn)
    shares = chances(points, drawn)
    is_stray = shares.sum(axis=0)[drawn] == 0
    # A cluster that is hardly anybody's likeliest only widens another one.
    people = points.gate.counts(shares.argmax(axis=1), shares.shape[1])
    shares = shares[:, people >= min(points.least, people.max())] + 1e-300
    shares /= shares.sum(axis=1, keepdims=True)
    labels, count = shares.argmax(axis=1), shares.shape[1]
    clusters = Clusters.of(points, np.eye(count)[labels] * ~is_stray[:, None])

    sets, sizes = np.arange(count), np.bincount(labels, points.weights, count).astype(np.float64)
    shared, settled = (shares.T * points.weights) @ shares, np.eye(count, dtype=bool)
    while (open_ := ~settled & (shared >= _TOUCHING)).any():
        a, b = divmod(int((open_ * shared**2 / np.outer(sizes, sizes)).argmax()), count)
        rows = np.flatnonzero(((sets == a) | (sets == b))[labels])
        places, blur = log_odds(points.take(rows), clusters, sets == a, sets == b)
        if dip(places, sets[labels[rows]] == a, points.weights[rows], blur) < DIP:
            settled[a, b] = settled[b, a] = True
            continue
        sets[sets == b] = a
        sizes[a] += sizes[b]
        shared[a] = shared[:, a] = shared[a] + shared[b]
        shared[b] = shared[:, b] = 0
        settled[a] = settled[:, a] = np.arange(count) == a
    return compact(sets[labels])


def log_odds(points: Points, clusters: Clusters, *sides: Bools) -> tuple[Floats, float]:
    """Of the first set of clusters against the second, and the finest detail that they can show.

    The clusters are given one covariance. The category that says most is left out, so that a lone
    label parts nothing. The others move a row by steps, and a gap within one step is no valley.
    """
    sizes = np.array([clusters.sizes[side].sum() for side in sides])
    within = sum(clusters.scatters[side].sum(axis=0) / sizes[k] for k, side in enumerate(sides))
    precision = np.linalg.inv(within / 2 + RIDGE * np.eye(points.values.shape[1]))
    places = np.zeros(len(points.values))
    for side, sign in zip(sides, (1, -1), strict=True):
        means = clusters.means[side]
        slopes = means @ precision
        heights = np.log(clusters.sizes[side]) - (means * slopes).sum(axis=1) / 2
        scores = slopes @ points.values.T + heights[:, None]
        best = scores.max(axis=0)
        places += sign * (best + np.log(np.exp(scores - best).sum(axis=0)))
    if not len(categories := points.categories):
        return places, 0.0
    first, second = level_shares(np.array([clusters.counts[s].sum(axis=0) for s in sides]), sizes)
    odds, either = np.log(first / second), first + second
    either /= np.bincount(categories, either)[categories]
    steps = np.bincount(categories, either * odds**2) - np.bincount(categories, either * odds) ** 2
    odds[categories == steps.argmax()] = steps[steps.argmax()] = 0
    apart = np.subtract(
        *(clusters.sizes[s] @ clusters.means[s] / sizes[k] for k, s in enumerate(sides))
    )
    filled = apart @ precision @ apart  # The variance of the numbers' log odds within a set.
    return places + points.flags @ odds, float(np.sqrt(max(steps.max() - filled, 0)))


def dip(places: Floats, is_first: Bools, weights: Floats, blur: float = 0.0) -> float:
    """The lowest density between two sets of points on a line, over the lower peak, and at most 1.

    The first set is expected to lie higher. Both are smoothed alike, so that a narrow pile at the
    edge of a wide set needs a gap that is wide for the wide one.
    """
    low, below_the_valley = _quantiles(places[~is_first], 0.5, 0.84)
    above_the_valley, high = _quantiles(places[is_first], 0.16, 0.5)
    if high <= low:
        return 1.0
    sd = np.hypot(below_the_valley - low, high - above_the_valley) / np.sqrt(2)
    start, step = low - sd / 2, (high - low + sd) / _STEPS
    fewer = min(np.count_nonzero(is_first), np.count_nonzero(~is_first))
    width = max(np.hypot(_BANDWIDTH * sd * (fewer / 100) ** -0.2, blur) / step, 0.7)
    # The rows are counted on three times the stretch that is looked at. The end bins take the rest.
    bins = np.rint((places - start) / step).clip(-_STEPS, 2 * _STEPS).astype(np.intp) + _STEPS
    grid = np.arange(_STEPS + 1)
    kernel = np.exp(-0.5 * ((grid[:, None] - np.arange(1 - _STEPS, 2 * _STEPS)) / width) ** 2)
    density, variance = (
        kernel**power @ np.bincount(bins, weights**power, 3 * _STEPS + 1)[1:-1] for power in (1, 2)
    )
    error = _DOUBT * np.sqrt(variance)
    left, right = (np.maximum.accumulate((density - error)[::way])[::way] for way in (1, -1))
    ratios = (density + error + 1e-300) / np.minimum(left, right).clip(1e-300)
    return float(
        ratios[(start + step * grid >= low) & (start + step * grid <= high)].min(initial=1)
    )


def _quantiles(places: Floats, *levels: float) -> Floats:
    ranks = (np.array(levels) * len(places)).astype(np.intp)
    return np.asarray(np.partition(places, ranks)[ranks])
