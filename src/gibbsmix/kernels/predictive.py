"""What the summaries ask of a draw's clusters: their parameters, and the densities of rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import Tiles, from_tiles, to_tiles
from gibbsmix.kernels.categorical import fix_idle
from gibbsmix.kernels.gaussian.factor import Factor, chosen_features
from gibbsmix.kernels.gaussian.focus import Focus
from gibbsmix.kernels.gaussian.hyperlaws import draw_hyperpriors as draw_hyperpriors
from gibbsmix.kernels.gaussian.hyperlaws import log_hyperpriors as log_hyperpriors
from gibbsmix.kernels.gaussian.optimism import optimism
from gibbsmix.kernels.layout import SIZE, Kernel
from gibbsmix.kernels.measure import Measure
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.kernels.parameters import draw_parameters, leave_one_out


def draw_components(
    measure: Measure,
    snapshots: Sequence[Snapshot],
    weights: Sequence[Floats],
    rng: np.random.Generator,
) -> Mixtures:
    """A mixture for each snapshot, with these weights. Those beyond its K are from the base."""
    if not measure.period:
        return _draw(measure, snapshots, weights, rng)
    first, *rest = (
        focus.widen(_draw(narrow, [snapshot], [own], rng))
        for (focus, narrow, snapshot), own in zip(
            (_narrow(measure, snapshot) for snapshot in snapshots), weights, strict=True
        )
    )
    return first.join(*rest)


def _draw(
    measure: Measure,
    snapshots: Sequence[Snapshot],
    weights: Sequence[Floats],
    rng: np.random.Generator,
) -> Mixtures:
    starts = np.cumsum([0, *map(len, weights)])
    rows = np.zeros((starts[-1], measure.cluster_numbers))
    for start, snapshot in zip(starts, snapshots, strict=False):
        rows[start : start + len(snapshot.statistics)] = snapshot.statistics
    bases = np.array([_kernel(measure, snapshot).values for snapshot in snapshots])
    draw_parameters(measure.kernel(bases[0]), rows, bases, starts, rng)
    rows[:, SIZE] = np.concatenate(weights)
    return Mixtures.from_rows(measure.start, rows, starts)


def draw_from_prior(measure: Measure, weights: Floats, rng: np.random.Generator) -> Mixtures:
    """One mixture with these weights, from a base that is itself drawn from its hyperpriors."""
    kernel = measure.kernel(measure.start.values)
    for name, value in draw_hyperpriors(measure, 1, rng).items():
        kernel.values[measure.sampled[name]] = value[0]
    measure.gaussian.draw_common(kernel, rng)
    empty = Snapshot(0, 0, np.zeros(0, int), measure.room(0)[0], np.zeros(0), kernel.values)
    return draw_components(measure, [empty], [weights], rng)


def log_left_out(measure: Measure, snapshot: Snapshot, tiles: Tiles, labels: Ints) -> Floats:
    """(row, K + 1): the density of exact rows given each cluster's other rows, and given none."""
    rest = np.zeros(len(labels))
    if measure.period:
        focus, measure, snapshot = _narrow(measure, snapshot)
        y = focus.project(x := from_tiles(tiles.values, len(labels)))
        tiles, rest = tiles._replace(values=to_tiles(y)), focus.log_rows(x) - focus.log_features(y)
    padded = np.resize(labels.astype(np.int32), len(tiles.values) * LANES)
    statistics = np.vstack([snapshot.statistics, np.zeros(measure.cluster_numbers)])
    kernel = _kernel(measure, snapshot)
    return from_tiles(leave_one_out(kernel, statistics, padded, tiles), len(labels)) + rest[:, None]


def log_optimism(
    measure: Measure, snapshots: Sequence[Snapshot], cells: Cells, rows: Ints
) -> Floats:
    """What the log density of each of these fitted rows owes to its own part in the background."""
    if not isinstance(measure.gaussian, Factor):
        return np.zeros(len(rows))
    choices = [chosen_features(measure.kernel(snapshot.base_values)) for snapshot in snapshots]
    return optimism(measure.gaussian, cells, rows, choices)


def log_prior_predictive(measure: Measure, snapshot: Snapshot, cells: Cells) -> Floats:
    """(row,): the probability of any cells under a new cluster."""
    focus, columns = None, range(measure.columns)
    if measure.period:
        focus, measure, snapshot = _narrow(measure, snapshot)
    kernel = _kernel(measure, snapshot)
    weights, covariances = measure.gaussian.new_cluster(kernel)
    rows = np.tile(kernel.values[: kernel.end], (len(weights), 1))
    rows[:, kernel.matrix : kernel.categories] = covariances * (1 + 1 / kernel.values[SIZE])
    rows[:, SIZE] = weights
    mixture = Mixtures.from_rows(kernel, rows, np.array([0, len(weights)]))
    mixture = focus.widen(mixture) if focus else mixture
    if not mixture.is_diagonal and not np.tril(mixture.covariances[0], -1).any():
        mixture = replace(mixture, covariances=mixture.variances)  # It is scored much faster so.
    # Columns that do not share their inverse Wishart law each have a precision of their own.
    joint = max(measure.gaussian.joint(len(columns)), 1)
    groups = [list(columns[j : j + joint]) for j in columns[::joint]]
    totals = kernel.level_starts[:-1]
    shares = kernel.values[totals + 1 + cells.codes] / kernel.values[totals]
    value = np.log(shares).sum(axis=1)  # A missing cell, at −1, has its column's total.
    for group in groups:
        part = cells.only(np.array(group), np.zeros(0, int))
        value += mixture.marginal(group).score(part)[0][:, 0]
    return np.asarray(value)


def _narrow(measure: Measure, snapshot: Snapshot) -> tuple[Focus, Measure, Snapshot]:
    """The features that a snapshot has chosen, and the measure and the snapshot on them alone."""
    focus = measure.focus(snapshot.base_values)
    narrow = replace(measure, start=focus.kernel)
    return focus, narrow, snapshot._replace(base_values=focus.kernel.values)


def _kernel(measure: Measure, snapshot: Snapshot) -> Kernel:
    """The kernel at a snapshot. Every summary gets the same probabilities for its idle columns."""
    kernel = measure.kernel(snapshot.base_values)
    if kernel.switches:
        fix_idle(kernel, snapshot.statistics, np.random.default_rng(snapshot[:2]))
    return kernel
