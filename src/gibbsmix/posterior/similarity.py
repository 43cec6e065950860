"""The probability that two rows share a cluster."""

from typing import Any

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.jit import entry
from gibbsmix.core.messages import Option
from gibbsmix.posterior.posterior import Posterior

MOST_ROWS = 16_000  # Their matrix takes 2 GB.


def similarity(posterior: Posterior, rows: Any) -> Floats:
    """For all rows, or those picked by positions, a slice or a mask."""
    try:
        picked = np.arange(posterior.rows)[slice(None) if rows is None else rows].reshape(-1)
    except IndexError as error:
        raise InputError(f"rows must be positions below {posterior.rows}: {error}") from None
    if len(picked) > MOST_ROWS:
        raise InputError(
            f"the similarity of {len(picked):,} rows needs {len(picked) ** 2 * 8 / 1e9:,.1f} GB",
            *("Pass ", Option("rows"), f" with the positions of at most {MOST_ROWS:,}"),
        )
    labels = posterior.draws.partitions[:, :, picked].reshape(-1, len(picked))
    return _agreement(np.ascontiguousarray(labels.T, np.promote_types(labels.dtype, np.uint16)))


@entry
def _agreement(labels: Ints) -> Floats:
    rows, draws = labels.shape
    shares = np.empty((rows, rows))
    for a in range(rows):
        for b in range(a + 1):
            same = np.int32(0)
            for draw in range(draws):
                same = np.int32(same + (labels[a, draw] == labels[b, draw]))
            shares[a, b] = shares[b, a] = 1.0 if same == draws else same / draws
    return shares
