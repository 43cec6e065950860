"""Carrying numbers over from an earlier fit's segments."""

from gibbsmix.core.arrays import Ints
from gibbsmix.core.partitions import jaccard

_LEAST_JACCARD = 0.25


def match(before: Ints, now: Ints) -> dict[int, int]:
    """For each of today's segments that continues an earlier one, that one's position."""
    from scipy.optimize import linear_sum_assignment

    alike = jaccard(now, before)
    pairs = zip(*linear_sum_assignment(alike, maximize=True), strict=True)
    return {int(new): int(old) for new, old in pairs if alike[new, old] >= _LEAST_JACCARD}
