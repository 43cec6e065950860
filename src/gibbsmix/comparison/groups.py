"""The natural groups that every prior keeps apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from gibbsmix.core.arrays import Ints
from gibbsmix.core.partitions import by_size, contingency
from gibbsmix.core.subsets import spread_rows
from gibbsmix.posterior.posterior import Posterior

_ROWS, _DRAWS = 10_000, 200  # Enough for the tenth of a percent to which `mixing` is told.


class Groups(NamedTuple):
    """The first prior's natural groups, with those joined that any other prior does not part."""

    labels: Ints
    """From zero, largest first."""
    mixing: float
    """The highest chance, over priors and pairs of groups, that a row of each share a cluster."""


def lasting_groups(posteriors: Sequence[Posterior], natural: Sequence[Ints]) -> Groups:
    """From each row's natural group under each prior, numbered from zero."""
    # Two groups stay apart under a prior if most of each lies in a different one of its own.
    homes = np.array([contingency(natural[0], own).argmax(axis=1) for own in natural])
    _, joined = connected_components((homes[:, :, None] == homes[:, None]).any(axis=0))
    labels, rows = by_size(joined[natural[0]]), spread_rows(posteriors[0].rows, _ROWS)
    sizes, mixing = np.bincount(labels[rows]).clip(1), 0.0
    for posterior in posteriors:
        tables = [contingency(labels[rows], x) for x in posterior.partitions(_DRAWS, rows)]
        chance = sum(table @ table.T for table in tables) / len(tables) / np.outer(sizes, sizes)
        mixing = max(mixing, float(np.triu(chance, 1).max()))
    return Groups(labels, mixing)
