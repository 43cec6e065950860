"""A small decision tree that reproduces given labels.

It minimises the share of rows that it gets wrong, plus a price for each leaf. The split that looks
best alone is often not the start of the best tree, so each node tries the best split of several
columns, and keeps the one whose subtrees cost least.
"""

from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.privacy import Gate

_LEAF_PRICE = 0.006  # A further rule has to put this share of the rows right.
_TRIED = 4, 3, 2, 1, 1  # Columns at each depth. No rule has more conditions than there are depths.
_MOST_COLUMNS = 24


class Split(NamedTuple):
    """A test of one column, whose values are bins from zero and whose gaps are −1."""

    column: int
    bin: int
    ordered: bool
    """Whether lower bins pass too."""
    gaps_pass: bool

    def passes(self, bins: Ints) -> Bools:
        """For (row, column) bins."""
        own = bins[:, self.column]
        inside = own <= self.bin if self.ordered else own == self.bin
        return np.where(own < 0, self.gaps_pass, inside)


class Leaf(NamedTuple):
    """The tests on the way to a leaf, each with whether it is passed, and the leaf's label."""

    path: tuple[tuple[Split, bool], ...]
    label: int


def grow(bins: Ints, ordered: Bools, labels: Ints, weights: Floats, gate: Gate) -> list[Leaf]:
    """The leaves of a tree for (row, column) bins. Each holds a crowd. The weights sum to one."""
    count, width = int(labels.max()) + 1, int(bins.max(initial=0)) + 2
    keys = (bins + 1) * count + labels[:, None]

    def splits(rows: Ints, columns: Ints) -> list[Split]:
        """Each column's best split by Gini's impurity, best first."""
        places = keys[np.ix_(rows, columns)] + np.arange(len(columns)) * width * count
        size, each = len(columns) * width * count, np.repeat(weights[rows], len(columns))
        masses = np.bincount(places.ravel(), each, size).astype(np.float64)
        masses = masses.reshape(len(columns), width, count)
        gaps, known = masses[:, :1], masses[:, 1:]
        known = np.where(ordered[columns, None, None], known.cumsum(axis=1), known)
        # A gap is no level of a category, so it fails every test of one.
        passing = np.concatenate([known, known + gaps * ordered[columns, None, None]], axis=1)
        purity = _purity(passing) + _purity(masses.sum(axis=1, keepdims=True) - passing)
        order = np.argsort(-purity.max(axis=1), kind="stable")
        best = zip(columns[order], *np.divmod(purity.argmax(axis=1)[order], width - 1), strict=True)
        return [Split(int(j), int(bin), bool(ordered[j]), bool(gap)) for j, gap, bin in best]

    def search(rows: Ints, depth: int) -> tuple[float, list[Leaf]]:
        masses = np.bincount(labels[rows], weights[rows])
        wrong = float(masses.sum() - masses.max())
        best = wrong + _LEAF_PRICE, [Leaf((), int(masses.argmax()))]
        if depth == len(_TRIED) or wrong <= _LEAF_PRICE:
            return best
        for split in splits(rows, useful)[: _TRIED[depth]]:
            passes = split.passes(bins[rows])
            if gate[rows].admits(passes) and gate[rows].admits(~passes):
                sides = {side: search(rows[passes == side], depth + 1) for side in (True, False)}
                if (cost := sides[True][0] + sides[False][0]) < best[0]:
                    leaves = [(side, leaf) for side in sides for leaf in sides[side][1]]
                    best = cost, [Leaf(((split, s), *leaf.path), leaf.label) for s, leaf in leaves]
        return best

    everyone = np.arange(len(labels))
    ranked = splits(everyone, np.arange(bins.shape[1]))
    useful = np.array([split.column for split in ranked[:_MOST_COLUMNS]])
    return search(everyone, 0)[1]


def _purity(masses: Floats) -> Floats:
    return np.asarray((masses**2).sum(axis=-1) / (masses.sum(axis=-1) + 1e-12))
