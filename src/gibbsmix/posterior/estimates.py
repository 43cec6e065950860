"""The true value behind each cell that has a known error."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.messages import Option
from gibbsmix.posterior.conditioning import Regression, modelled_name
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.normals import Normals
from gibbsmix.posterior.posterior import Posterior

# Rows times draws. A larger table's draws differ less, so it needs fewer.
_WORK, _LEAST_DRAWS, _MOST_DRAWS = 2**20, 128, 2000
_PART_NUMBERS = 2**20  # Of rows times components, scored at one time.


def estimates(posterior: Posterior, column: Hashable, mass: float) -> pd.DataFrame:
    """In each draw a true value is Gaussian, given its row's cells and its cluster's parameters."""
    check_number("mass", mass, 0, 1)
    table, encoding = posterior.table, posterior.table.encoding
    if (name := modelled_name(encoding, column)) not in encoding.errors:
        remedy = "Fit with ", Option("errors", {name: f"{name}_se"}), ", naming their column"
        raise InputError(f"column {name!r} was fitted with no standard errors", *remedy)
    snapshots = posterior.snapshots(int(np.clip(_WORK / posterior.rows, _LEAST_DRAWS, _MOST_DRAWS)))
    mixtures = draw_mixtures(posterior, snapshots, 0, posterior.rng("estimates"))
    dense = replace(mixtures, covariances=mixtures.matrices)
    regression = Regression(dense, encoding, name, [*encoding.numeric, *encoding.categorical])
    figures, step = [], max(_PART_NUMBERS // len(mixtures.weights), 1)
    for start in range(0, posterior.rows, step):
        rows = slice(start, start + step)
        own = np.array([draw.labels[rows] for draw in snapshots]).T + mixtures.starts[:-1]
        _, *moments = regression.given(table.cells.take(rows))
        means, sds = (np.take_along_axis(part, own, axis=1).ravel() for part in moments)
        owners = np.repeat(np.arange(len(own)), len(snapshots))
        laws = Normals(owners, np.full(own.size, 1 / len(snapshots)), means, sds).merged()
        ends = [laws.quantile((1 + way * mass) / 2) for way in (-1, 1)]
        figures.append(np.column_stack([laws.mean(laws.means), *ends]))
    values = encoding.scales[name].from_latent(np.concatenate(figures))
    return pd.DataFrame(values, table.ids, ["mean", "lower", "upper"])
