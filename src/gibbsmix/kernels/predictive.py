"""What the summaries ask of a draw's clusters: their parameters, and the densities of rows."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import Tiles, from_tiles
from gibbsmix.kernels.layout import DIAGONAL, DOF, SHARED, SIZE
from gibbsmix.kernels.measure import Measure, matrix_entries
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.kernels.parameters import draw_parameters, leave_one_out


def draw_components(
    measure: Measure,
    snapshots: Sequence[Snapshot],
    weights: Sequence[Floats],
    rng: np.random.Generator,
) -> Mixtures:
    """A mixture for each snapshot, with these weights. Those beyond its K are from the base."""
    starts = np.cumsum([0, *map(len, weights)])
    rows = np.zeros((starts[-1], measure.cluster_numbers))
    for start, snapshot in zip(starts, snapshots, strict=False):
        rows[start : start + len(snapshot.statistics)] = snapshot.statistics
    bases = np.array([snapshot.base_values for snapshot in snapshots])
    draw_parameters(measure.kernel(bases[0]), rows, bases, starts, rng)
    rows[:, SIZE] = np.concatenate(weights)
    return Mixtures.from_rows(measure.start, rows, starts)


def log_left_out(measure: Measure, snapshot: Snapshot, tiles: Tiles, labels: Ints) -> Floats:
    """(row, K + 1): the density of exact rows given each cluster's other rows, and given none."""
    padded = np.resize(labels.astype(np.int32), len(tiles.values) * LANES)
    statistics = np.vstack([snapshot.statistics, np.zeros(measure.cluster_numbers)])
    kernel = measure.kernel(snapshot.base_values)
    return from_tiles(leave_one_out(kernel, statistics, padded, tiles), len(labels))


def log_prior_predictive(measure: Measure, snapshot: Snapshot, cells: Cells) -> Floats:
    """(row,): the probability of any cells under a new cluster.

    A Student law is a mixture of Gaussians over a gamma precision: the trapezoid rule.
    """
    kernel, base, d = measure.start, snapshot.base_values, measure.columns
    matrix = slice(kernel.matrix, kernel.categories)
    if kernel.structure == SHARED:
        whitener = np.zeros((d, d))
        whitener[matrix_entries(kernel)] = base[kernel.end :][
            kernel.categories - kernel.matrix : -2
        ]
        weights, scale = (
            np.ones(1),
            np.linalg.inv(whitener.T @ whitener)[matrix_entries(kernel)][None],
        )
    else:
        joint = 1 if kernel.structure == DIAGONAL else d
        shape = (base[DOF] - joint + 1) / 2
        step = min(0.6, 1.1 / math.sqrt(shape + joint / 2))
        low = -min(6.0 + 6.0 / shape, 30 / math.sqrt(shape + joint / 2))
        grid = np.arange(low, math.log1p((joint / 2 + 5 * math.sqrt(shape) + 5) / shape), step)
        weights = step * np.exp(shape * (math.log(shape) + grid - np.exp(grid)) - gammaln(shape))
        scale = base[matrix] / (2 * shape * np.exp(grid))[:, None]
    parameters = np.tile(base[: kernel.end], (len(weights), 1))
    parameters[:, SIZE], parameters[:, matrix] = weights, scale * (1 + 1 / base[SIZE])
    mixture = Mixtures.from_rows(kernel, parameters, np.array([0, len(weights)]))
    # The columns of a diagonal covariance each have a precision of their own.
    groups = [[j] for j in range(d)] if kernel.structure == DIAGONAL else [list(range(d))]
    value = -(cells.codes >= 0).astype(float) @ np.log(cells.levels.astype(float))
    for group in groups:
        part = Cells(
            cells.lower[:, group], cells.upper[:, group], cells.codes[:, :0], cells.levels[:0]
        )
        value += mixture.marginal(group).score(part)[0][:, 0]
    return np.asarray(value)
