"""The true value behind each cell that has a known error."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.messages import Option
from gibbsmix.core.threads import map_parts
from gibbsmix.posterior.conditioning import Regression, modelled_name
from gibbsmix.posterior.error_trend import Detrended, detrend
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.normals import Normals
from gibbsmix.posterior.posterior import Posterior

Refit = Callable[[Posterior, Cells, int], Posterior]
"""Samples one chain, of this number, on other cells of the same rows under the default base."""

# Rows times draws. A larger table's draws differ less, so it needs fewer.
_WORK, _LEAST_DRAWS, _MOST_DRAWS = 2**20, 128, 2000
_PART_NUMBERS = 2**20  # Of rows times components, scored at one time.
_TRENDS = 8  # Each has a chain. The doubt about the trend is the spread among them.


class _TrueValues:
    """In each draw a true value is Gaussian, given its row's cells and its cluster's parameters."""

    def __init__(self, posterior: Posterior, name: str, table: Detrended, draws: int) -> None:
        encoding, self._table = posterior.table.encoding, table
        if posterior.measure.columns > len(encoding.numeric):
            score = {encoding.errors[name]: encoding.scales[name]}
            encoding = replace(encoding, scales=encoding.scales | score)
        self._snapshots = posterior.snapshots(draws)
        mixtures = draw_mixtures(posterior, self._snapshots, 0, posterior.rng("estimates"))
        dense, self.starts = replace(mixtures, covariances=mixtures.matrices), mixtures.starts
        given = [*encoding.numeric, *encoding.categorical]
        self._regression = Regression(dense, encoding, name, given)

    def moments(self, rows: slice) -> tuple[Floats, Floats]:
        """(row, draw): the mean and the sd."""
        cells, centres, spreads = self._table
        own = np.array([draw.labels[rows] for draw in self._snapshots]).T + self.starts[:-1]
        _, *moments = self._regression.given(cells.take(rows))
        means, sds = (spreads[rows, None] * np.take_along_axis(x, own, axis=1) for x in moments)
        return centres[rows, None] + means, sds


def estimates(posterior: Posterior, column: Hashable, mass: float, refit: Refit) -> pd.DataFrame:
    """See `Fit.estimates`. A base that was stated is taken as it is, with no trend."""
    check_number("mass", mass, 0, 1)
    table, encoding = posterior.table, posterior.table.encoding
    if (name := modelled_name(encoding, column)) not in encoding.errors:
        remedy = "Fit with ", Option("errors", {name: f"{name}_se"}), ", naming their column"
        raise InputError(f"column {name!r} was fitted with no standard errors", *remedy)
    count = _TRENDS if posterior.measure.learns_relevance else 0
    if tables := detrend(table.cells, encoding.numeric.index(name), count):
        fits = map_parts(lambda i: refit(posterior, tables[i].cells, i), range(count))
    else:
        fits = [posterior]
        tables = [Detrended(table.cells, np.zeros(posterior.rows), np.ones(posterior.rows))]
    draws = int(np.clip(_WORK / posterior.rows, _LEAST_DRAWS, _MOST_DRAWS)) // len(fits)
    each = [_TrueValues(fit, name, own, draws) for fit, own in zip(fits, tables, strict=True)]
    figures, step = [], max(_PART_NUMBERS // max(int(one.starts[-1]) for one in each), 1)
    for start in range(0, posterior.rows, step):
        means, sds = np.dstack([one.moments(slice(start, start + step)) for one in each])
        owners, weights = np.indices(means.shape)[0], np.full(means.size, 1 / means.shape[1])
        laws = Normals(owners.ravel(), weights, means.ravel(), sds.ravel()).merged()
        ends = [laws.quantile((1 + way * mass) / 2) for way in (-1, 1)]
        figures.append(np.column_stack([laws.mean(laws.means), *ends]))
    values = encoding.scales[name].from_latent(np.concatenate(figures))
    return pd.DataFrame(values, table.ids, ["mean", "lower", "upper"])
