"""The partition with the least expected loss, searched beyond those that the chains visited.

Up to a constant, both losses of a partition with sizes n_k, against a draw with which it shares
n_kl rows, are Σ f(n_k) − 2 Σ f(n_kl): f(x) = x log x for the variation of information, and x² for
Binder's loss. From several draws, the search moves single rows and merges clusters until neither
helps. It then starts again from the best so far, with its clusters cut as other draws cut them.
"""

import math

import numpy as np
from scipy.special import xlogy

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.jit import entry, inlined
from gibbsmix.core.partitions import by_size, contingency
from gibbsmix.posterior.posterior import Posterior, spaced

LOSSES = ("vi", "binder")

# The loss is averaged over this many draws at most, and fewer where their labels would fill memory.
_MOST_DRAWS, _MOST_LABELS = 2048, 2**22
# Cells of the contingency tables: as many as stay in the cache, and as many as memory can spare.
_TABLE_CELLS, _MOST_TABLE_CELLS = 2**21, 2**26
_SEARCH_WORK = 2e8  # In about nanoseconds. It buys further starts, where they cost nobody a wait.


def point_partition(posterior: Posterior, loss: str) -> Ints:
    """Labels from zero, largest cluster first."""
    if loss not in LOSSES:
        raise InputError(f"loss must be one of {LOSSES}, got {loss!r}")
    rows, most = posterior.rows, int(posterior.draws.traces["k"].max())
    if rows <= 16:  # Draws repeat, so all of them can count.
        everything = posterior.draws.partitions.reshape(-1, rows)
        first_rows = (everything[:, :, None] == everything[:, None, :]).argmax(axis=2)
        draws, counts = np.unique(first_rows, axis=0, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: 4 * _MOST_DRAWS]
        return minimise(draws[commonest], counts[commonest], loss)
    count = min(_MOST_DRAWS, max(_MOST_LABELS // rows, 16), _TABLE_CELLS // most**2)
    draws = posterior.partitions(count)
    return minimise(draws, np.ones(len(draws)), loss)


def minimise(draws: Ints, weights: Ints | Floats, loss: str, work: float = _SEARCH_WORK) -> Ints:
    """The best partition found for these (draw, row) labels. More work buys more starts."""
    rows, counts = draws.shape[1], draws.max(axis=1).astype(np.int64) + 1
    if counts.sum() * counts.max() > _MOST_TABLE_CELLS:
        raise InputError(
            f"a point partition of up to {counts.max():,} clusters needs "
            f"{counts.sum() * counts.max() * 24 / 1e9:.1f} GB",
            "Choose a prior that expects fewer",
        )
    # Every cluster of every draw gets a number of its own.
    clusters = np.ascontiguousarray(draws.T, dtype=np.int32)
    clusters += (np.cumsum(counts) - counts).astype(np.int32)
    shares = np.repeat(weights / weights.sum(), counts)
    sizes = np.arange(rows + 2.0)
    f: Floats = xlogy(sizes, sizes) if loss == "vi" else sizes**2
    tries = int(np.clip(work / (draws.size * (counts.mean() + 8)), 4, 32))
    picks = draws[spaced(len(draws), tries)]
    found = (_search(clusters, shares, by_size(draw), f) for draw in picks[::2])
    least, best = min(found, key=lambda result: result[0])
    for draw in picks[1::2]:
        value, labels = _search(clusters, shares, _cut(best, draw), f)
        if value < least:
            least, best = value, labels
    return by_size(best)


def _cut(labels: Ints, draw: Ints) -> Ints:
    """From each cluster, part the second largest of the pieces into which the draw divides it."""
    ranked = np.argsort(-contingency(labels, draw), axis=1, kind="stable")
    second = ranked[:, min(1, ranked.shape[1] - 1)]
    return by_size(2 * labels + (draw == second[labels]))


def _search(clusters: Ints, shares: Floats, labels: Ints, f: Floats) -> tuple[float, Ints]:
    steps = np.diff(f)
    while True:
        table = np.zeros((len(shares), (int(labels.max()) + 16) // 8 * 8), np.int32)
        _move_rows(clusters, shares, labels, table, steps)
        used = np.flatnonzero(np.bincount(labels))
        value, merged = _merge(table[:, used], shares, f)
        stuck = merged.max() == len(used) - 1 and len(used) < table.shape[1]
        labels = merged[np.searchsorted(used, np.arange(table.shape[1])).clip(max=len(used) - 1)][
            labels
        ]
        if stuck:
            return value, labels


@entry
def _move_rows(clusters: Ints, shares: Floats, labels: Ints, table: Ints, steps: Floats) -> None:
    """Move each row to its best cluster or a new one, until hardly any move. `table` gets n_kl."""
    rows, (height, width) = len(labels), table.shape
    sizes, gains, sums = np.zeros(width, np.int64), np.zeros((height, width)), np.zeros(width)
    for row in range(rows):
        sizes[labels[row]] += 1
        for cluster in clusters[row]:
            table[cluster, labels[row]] += 1
    for cluster in range(height):
        for k in range(width):
            gains[cluster, k] = shares[cluster] * steps[table[cluster, k]]
    moved = rows
    while moved > rows // 10_000:
        moved = 0
        for row in range(rows):
            own = labels[row]
            best = _best_cluster(clusters[row], own, shares, table, gains, sizes, steps, sums)
            if best != own:
                moved += 1
                labels[row] = best
                for k, change in ((own, -1), (best, 1)):
                    sizes[k] += change
                    for cluster in clusters[row]:
                        table[cluster, k] += change
                        gains[cluster, k] = shares[cluster] * steps[table[cluster, k]]


@inlined
def _best_cluster(
    clusters: Ints,
    own: int,
    shares: Floats,
    table: Ints,
    gains: Floats,
    sizes: Ints,
    steps: Floats,
    sums: Floats,
) -> int:
    kept = 0.0
    for k in range(len(sums)):
        sums[k] = 0.0
    for cluster in clusters:
        kept += shares[cluster] * steps[table[cluster, own] - 1]
        for k in range(len(sums)):
            sums[k] += gains[cluster, k]
    best, least = own, steps[sizes[own] - 1] - 2.0 * kept
    least -= 1e-9 * (1.0 + math.fabs(least))
    for k in range(len(sums)):
        if k != own and steps[sizes[k]] - 2.0 * sums[k] < least:
            best, least = k, steps[sizes[k]] - 2.0 * sums[k]
    return best


def _merge(table: Ints, shares: Floats, f: Floats) -> tuple[float, Ints]:
    """Merge the best pair down to one cluster, and give the best loss and numbering met."""
    counts = np.ascontiguousarray(table.T)
    sizes = np.rint(counts @ shares).astype(np.int64)
    own = f[sizes] - 2 * f[counts] @ shares
    count = len(sizes)
    alive, groups, change = np.ones(count, bool), np.arange(count), np.full((count, count), np.inf)

    def price(k: int) -> None:
        others = np.flatnonzero(alive & (np.arange(count) != k))
        shared = np.flatnonzero(counts[k])
        a, b = counts[k, shared], counts[np.ix_(others, shared)]
        joint = f[sizes[k] + sizes[others]] - f[sizes[k]] - f[sizes[others]]
        change[k, others] = change[others, k] = (
            joint - 2 * (f[a + b] - f[a] - f[b]) @ shares[shared]
        )

    for k in range(count):
        price(k)
    value = float(own.sum())
    best = value, groups.copy()
    for _ in range(count - 1):
        keep, drop = divmod(int(change.argmin()), count)
        value += change[keep, drop]
        counts[keep] += counts[drop]
        sizes[keep] += sizes[drop]
        alive[drop], change[drop], change[:, drop], groups[groups == drop] = (
            False,
            np.inf,
            np.inf,
            keep,
        )
        price(keep)
        if value < best[0] - 1e-9 * (1 + abs(value)):
            best = value, groups.copy()
    return best[0], np.unique(best[1], return_inverse=True)[1]
