"""The posterior predictive: its density with a credible band, and rows drawn from it."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import InputError, check_number
from gibbsmix.posterior.mixtures import Mixtures, draw_mixtures
from gibbsmix.posterior.posterior import Posterior, interval
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.names import find_name

_MOST_NUMBERS = 2**23


def predictive_mixtures(posterior: Posterior) -> Mixtures:
    """Fewer draws and atoms for a larger table, whose draws vary less and leave less unoccupied."""
    atoms = 32 if posterior.rows < 1000 else 8
    components = posterior.draws.traces["k"].mean() + atoms
    most = min(
        max(400_000 / posterior.rows, 200),
        _MOST_NUMBERS / components / posterior.measure.cluster_numbers,
    )
    return draw_mixtures(posterior, posterior.snapshots(int(most)), atoms, posterior.rng("density"))


def density(
    mixtures: Mixtures,
    encoding: Encoding,
    points: Any,
    columns: Sequence[Hashable] | str | None,
    mass: float,
) -> pd.DataFrame:
    """The mean and the central interval of the density at each point, in the data's units."""
    check_number("mass", mass, 0, 1)
    modelled = [*encoding.numeric, *encoding.categorical]
    if columns is not None:
        wanted = [columns] if isinstance(columns, str | int) else columns
        names = [modelled[c] if isinstance(c, int) else find_name(c, modelled) for c in wanted]
        encoding = encoding.only(names)
        mixtures = mixtures.marginal(
            [modelled.index(name) for name in encoding.numeric],
            [modelled.index(name) - mixtures.columns for name in encoding.categorical],
        )
    if not isinstance(points, pd.DataFrame | str) and not hasattr(points, "__fspath__"):
        array, width = np.asarray(points), len(encoding.numeric) + len(encoding.categorical)
        points = array.reshape(-1, width) if array.ndim < 2 and array.size % width == 0 else array
    frame, ids = encoding.select(points)
    latent, log_jacobian = np.empty((len(frame), len(encoding.numeric))), np.zeros(len(frame))
    for j, name in enumerate(encoding.numeric):
        if frame[name].isna().any():
            raise InputError(
                f"column {name!r} of the points has missing values. "
                "For the density of the other columns, name them in columns="
            )
        latent[:, j] = encoding.to_latent(name, frame[name]).clip(-1e100, 1e100)
        log_jacobian += encoding.log_jacobian(name, frame[name])
    encoded = encoding.encode(frame)
    bands = []
    for block in mixtures.blocks(Cells(latent, latent, encoded.codes, encoded.levels)):
        values = np.exp(mixtures.score(block)[0].T)
        bands.append(np.vstack([values.mean(axis=0), interval(values, mass)]).T)
    table = np.concatenate(bands) * np.exp(log_jacobian)[:, None]
    return pd.DataFrame(table, index=ids, columns=["mean", "lower", "upper"])
