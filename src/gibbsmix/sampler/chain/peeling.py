"""A second chance, before warm-up, for a small group that a large cluster has swallowed.

In many columns no exact move finds such a group in good time: a cluster needs more rows than it has
parameters before it explains them better than their host does. The group's rows lie far out in the
host, so its outer rows are made a cluster. That one grows into the group, or else it melts away.
"""

from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import from_tiles
from gibbsmix.sampler.chain.limits import most_slots
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import State

_OUTER_SHARE = 0.2  # Holds all of any group that is small enough to be swallowed.
# In a smaller cluster than this, split–merge finds the group by itself.
_LEAST_HOST, _HOST_ROWS_PER_COLUMN = 200, 10
_ROWS_PER_PARAMETER = 4  # A larger cluster would be slow to melt.


def peel(model: Model, state: State) -> State:
    """Make a new cluster of the outer rows of each large one, as far as there is room."""
    measure, labels, sizes = model.measure, state.labels.copy(), np.bincount(state.labels)
    least = max(_LEAST_HOST, _HOST_ROWS_PER_COLUMN * measure.columns)
    room = min(model.prior.most_clusters, most_slots(model) // 2) - len(sizes)
    hosts = np.flatnonzero(sizes >= least)[: int(max(room, 0)) if measure.columns else 0]
    tiles = model.tiles.values if state.latents is None else state.latents
    values = from_tiles(tiles[: len(labels) // LANES + 1], len(labels))
    for new, host in enumerate(hosts, len(sizes)):
        members = np.flatnonzero(labels == host)
        count = min(int(_OUTER_SHARE * len(members)), _ROWS_PER_PARAMETER * measure.cluster_numbers)
        labels[members[np.argsort(-_leverages(values[members]), kind="stable")[:count]]] = new
    return replace(state, labels=labels)


def _leverages(x: Floats) -> Floats:
    """Each row's squared Mahalanobis distance from the mean, up to a factor."""
    centred = x - x.mean(axis=0)
    inverse = np.linalg.pinv(centred.T @ centred, hermitian=True)
    return np.asarray(np.einsum("ij,ij->i", centred @ inverse, centred))
