"""Tables that the model might have given in place of the observed one."""

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.draws import Snapshot
from gibbsmix.kernels.predictive import draw_from_prior
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.posterior import Posterior

_ATOMS = 8  # For a draw's unoccupied mass, from which a table takes only a few rows.
_BATCH_NUMBERS = 2**22  # Of covariances held at one time.


def posterior_tables(
    posterior: Posterior, snapshots: list[Snapshot], rows: Ints
) -> tuple[Floats, Ints]:
    """Values and levels (draw, row, column) in place of these rows: a table from each draw."""
    rng, parts = posterior.rng("replicated"), []
    numbers = (posterior.draws.traces["k"].mean() + _ATOMS) * max(posterior.measure.columns**2, 1)
    batch = max(int(_BATCH_NUMBERS / numbers), 1)
    for start in range(0, len(snapshots), batch):
        mixtures = draw_mixtures(posterior, snapshots[start : start + batch], _ATOMS, rng)
        # Each mixture's weights sum to one, so mixture s has the unit interval from s.
        points = np.arange(len(mixtures))[:, None] + rng.random((len(mixtures), len(rows)))
        chosen = np.searchsorted(np.cumsum(mixtures.weights)[:-1], points.ravel())
        parts.append(mixtures.rows_from(chosen, rng))
    return _observed(posterior, parts, rows)


def prior_tables(posterior: Posterior, count: int, rows: Ints) -> tuple[Floats, Ints]:
    """The same from the prior. Its centre and scale are the encoding's, and so the data's."""
    rng, parts = posterior.rng("prior tables"), []
    for _ in range(count):
        labels = posterior.prior.sample_partition(len(rows), rng)
        mixture = draw_from_prior(posterior.measure, np.bincount(labels) / len(rows), rng)
        parts.append(mixture.rows_from(labels, rng))
    return _observed(posterior, parts, rows)


def _observed(
    posterior: Posterior, parts: list[tuple[Floats, Ints]], rows: Ints
) -> tuple[Floats, Ints]:
    values, codes = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    if (errors := posterior.table.cells.errors) is not None:
        noise = posterior.rng("replicated errors").standard_normal(values.shape)
        values += noise * np.resize(errors[rows], values.shape)
    for j, scale in enumerate(posterior.table.encoding.scales.values()):
        values[:, j] = scale.observe(values[:, j])
    shape = len(values) // len(rows), len(rows)
    return values.reshape(*shape, values.shape[1]), codes.reshape(*shape, codes.shape[1])
