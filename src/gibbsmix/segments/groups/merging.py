"""Fewer parents than there are natural groups: the nearest merge."""

from collections.abc import Iterator

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import compact


def mergers(sizes: Floats, centres: Floats) -> Iterator[Ints]:
    """Each group's parent, from a parent for each down to one for all.

    Each step joins the two whose union adds least to the sum of squares (Ward 1963).
    """
    sizes, centres, parents = sizes.clip(1e-9), centres.copy(), np.arange(len(sizes))
    cost = np.full((len(sizes),) * 2, np.inf)

    def price(a: int) -> None:
        ward = sizes[a] * sizes / (sizes[a] + sizes) * ((centres - centres[a]) ** 2).sum(axis=1)
        others = (parents == np.arange(len(parents))) & (parents != a)
        cost[a] = cost[:, a] = np.where(others, ward, np.inf)

    for a in range(len(sizes)):
        price(a)
    yield parents.copy()
    for _ in range(len(sizes) - 1):
        a, b = divmod(int(cost.argmin()), len(sizes))
        centres[a] = (sizes[a] * centres[a] + sizes[b] * centres[b]) / (sizes[a] + sizes[b])
        sizes[a] += sizes[b]
        parents[parents == b], cost[b], cost[:, b] = a, np.inf, np.inf
        price(a)
        yield compact(parents)
