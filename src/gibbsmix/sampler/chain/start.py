"""Dispersed starts."""

import math

import numpy as np

from gibbsmix.core.partitions import nearest_seeds
from gibbsmix.core.simd import LANES
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.core.tiles import from_tiles
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import State
from gibbsmix.sampler.chain.tuning import prelude

_MOST_CLUSTERS, _CELLS = 160, 640
_START_SHARES = (1.0, 0.6, 0.85, 0.7)


def start(model: Model, seed: int, chain: int) -> State:
    """Many small clusters, with other numbers and places for each chain.

    In few columns, surplus clusters merge readily, while missing ones are hard to find because the
    base learns from the first few that clusters are wide. In many columns surplus ones linger.
    """
    scalar_seed, stream_seed = np.random.SeedSequence(seed, spawn_key=(chain,)).spawn(2)
    rng = np.random.Generator(np.random.PCG64(scalar_seed))
    stages = prelude(model)
    rows = stages[0].rows
    columns = max(model.measure.columns, 1)
    most = np.clip(_CELLS / columns, math.sqrt(rows), 4 * math.sqrt(rows))
    most = min(most, rows / 4, _MOST_CLUSTERS)
    count = min(math.ceil(most * _START_SHARES[chain % 4]), model.prior.most_clusters)
    tiles = slice(rows // LANES + 1)
    values, codes = (
        from_tiles(model.tiles.values[tiles], rows),
        from_tiles(model.tiles.codes[tiles], rows),
    )
    labels = nearest_seeds(values, int(count), rng, codes)
    return State(
        iteration=stages[0].start,
        labels=labels,
        latents=model.tiles.values if len(model.intervals.columns) else None,
        prior_values=model.prior.urn(rows, 1).values,
        base_values=model.measure.start.values,
        generator=dict(rng.bit_generator.state),
        streams=seed_streams(stream_seed),
        moves=Moves(0, 0.0, 0.0),
    )
