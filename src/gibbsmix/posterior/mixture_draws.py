"""Draws of the whole mixture: every cluster's weight and parameters, and the unoccupied mass."""

import numpy as np

from gibbsmix.core.draws import Snapshot
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.kernels.predictive import draw_components
from gibbsmix.posterior.posterior import Posterior


def draw_mixtures(
    posterior: Posterior, snapshots: list[Snapshot], atoms: int, rng: np.random.Generator
) -> Mixtures:
    """A mixture for each snapshot: its K clusters in order, then up to `atoms` unoccupied ones.

    With no atoms, the weights sum to the occupied mass.
    """
    weights = []
    for draw in snapshots:
        occupied, rest = posterior.prior.sample_weights(
            draw.sizes, draw.prior_values, rng, atoms or 1
        )
        weights.append(np.concatenate([occupied, rest[:atoms]]))
    return draw_components(posterior.measure, snapshots, weights, rng)
