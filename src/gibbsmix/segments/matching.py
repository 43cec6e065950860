"""Which segments of two partitions are each other's counterparts."""

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import contingency, jaccard

_LEAST_JACCARD = 0.25
"""A segment that shares less with an earlier one is another segment."""


def pairs(alike: Floats) -> tuple[Ints, Ints]:
    """The rows and the columns, each used once, whose entries have the greatest sum."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(alike, maximize=True)
    return rows, columns


def share_moved(a: Ints, b: Ints) -> float:
    """The share of rows that change part, when the parts are matched one to one at best."""
    table = contingency(a, b)
    return float(1 - table[pairs(table)].sum() / len(a))


def match(before: Ints, now: Ints) -> dict[int, int]:
    """For each of today's segments that continues an earlier one, that one's position."""
    alike = jaccard(now, before)
    matched = zip(*pairs(alike), strict=True)
    return {int(new): int(old) for new, old in matched if alike[new, old] >= _LEAST_JACCARD}
