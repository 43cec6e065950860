"""Dispersed starts."""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from gibbsmix.core.arrays import Floats
from gibbsmix.core.partitions import nearest_seeds
from gibbsmix.core.simd import LANES
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.core.tiles import from_tiles
from gibbsmix.sampler.chain.gaps import cut_at_gaps
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import State
from gibbsmix.sampler.chain.tuning import prelude

# Enough starting clusters for 60 groups in a few columns, and fewer as columns add to their cost.
_MOST_CLUSTERS, _CELLS = 160, 640
_START_SHARES = (1.0, 0.6, 0.85, 0.7)  # Of that number, so that no two chains start alike.
_FAR = 1e6  # Between the parts that gaps divide, so that no starting cluster spans two.


def start(model: Model, seed: int, chain: int) -> State:
    """Many small clusters, with other numbers and places for each chain, none across a gap.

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
    parts = cut_at_gaps(_spread(model, values, rng), int(count), rng)
    apart = np.column_stack([values, _FAR * parts])
    labels = nearest_seeds(apart, int(count), rng, codes)
    return State(
        iteration=stages[0].start,
        labels=labels,
        latents=model.tiles.values if model.has_latents else None,
        prior_values=model.prior.urn(rows, 1).values,
        base_values=model.measure.start.values,
        generator=dict(rng.bit_generator.state),
        streams=seed_streams(stream_seed),
        moves=Moves(0, 0.0, 0.0),
    )


def _spread(model: Model, values: Floats, rng: np.random.Generator) -> Floats:
    """Each cell at a standard normal draw within its interval, so that ties are not gaps."""
    bounds, spread = model.intervals.bounds[: len(values)], values.copy()
    drawn = ndtri(rng.uniform(*np.moveaxis(ndtr(bounds), 2, 0)))
    inside = (bounds[..., 0] < drawn) & (drawn < bounds[..., 1])
    columns = model.intervals.columns
    spread[:, columns] = np.where(inside, drawn, values[:, columns])
    return spread
