"""A smooth function of k = 1..n, from a few hundred of its values."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.polynomial import Chebyshev

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.priors.k_law.quadrature import tolerance

FEW_ROWS = 256
"""Up to this many rows, every k is computed directly."""

_NODES = (1 - np.cos(np.linspace(0, np.pi, 16))) / 2
_NARROW = 48
_MOST_SPLITS = 6


def tabulate(function: Callable[[Ints], Floats], rows: int, floor: float = -math.inf) -> Floats:
    """`function` at k = 1..rows, with −∞ in tails that stay below `floor`.

    The range is cut into blocks that double in width from both ends. Each gets a Chebyshev
    interpolant, and is halved while its last coefficients exceed ten times `tolerance(rows)`.
    """
    if rows <= FEW_ROWS:
        return function(np.arange(1, rows + 1))
    values = np.full(rows + 1, -np.inf)
    known = np.zeros(rows + 1, bool)

    def compute(wanted: Ints) -> None:
        k = np.unique(wanted[~known[wanted]])
        if len(k):
            values[k], known[k] = function(k), True

    widths = [1 << power for power in range(5, rows.bit_length() - 1)]
    blocks = list(pairwise(sorted({1, *widths, *(rows - width for width in widths), rows})))
    for splits in range(_MOST_SPLITS + 1):
        compute(np.array(blocks).ravel())
        # The peak may hide between two low ends, but only beside the highest value found.
        level = min(floor, values.max())
        blocks = [
            (first, last) for first, last in blocks if values[first : last + 1].max() >= level
        ]
        if not blocks:
            break
        nodes = [_nodes(*block) for block in blocks]
        compute(np.concatenate(nodes))
        rough = []
        for (first, last), k in zip(blocks, nodes, strict=True):
            if len(k) > last - first:
                continue
            curve = Chebyshev.fit(k, values[k] - values[first], len(k) - 1)
            if np.abs(curve.coef[-2:]).max() > 10 * tolerance(rows) and splits < _MOST_SPLITS:
                rough += [(first, (first + last) // 2), ((first + last) // 2, last)]
            else:
                values[first + 1 : last] = values[first] + curve(np.arange(first + 1.0, last))
        if not (blocks := rough):
            break
    return values[1:]


def _nodes(first: int, last: int) -> Ints:
    if last - first < _NARROW:
        return np.arange(first, last + 1)
    return np.asarray(np.rint(first + (last - first) * _NODES), dtype=np.int64)
