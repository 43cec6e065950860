"""Draws from all chains on a sample of the rows, so that a search costs the same for any table."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.draws import Snapshot
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.posterior import Posterior

_DRAWS = 64
"""Enough for a probability's Monte Carlo error to be about 0.01."""
_MOST_CLUSTERS = 8000
"""In all the draws together. It bounds the size of a saved model."""
_SAMPLED_ROWS = 10_000
"""A share is then known to half a point."""
_ROWS_OF_A_CLUSTER = 40
"""What the sample keeps of even the smallest cluster, so that no small group is missed."""
_MOST_ROUNDS = 12
"""Voting settles in two or three rounds, and may then swap a few rows for ever."""


@dataclass(frozen=True)
class Pool:
    """The clusters of all the draws are numbered in one run, draw after draw."""

    snapshots: list[Snapshot]
    mixtures: Mixtures
    """A mixture for each draw, with a component for each cluster."""
    rows: Ints
    """The rows that are looked at: all, or a sample of a large table."""
    weights: Floats
    """How many rows of the table each stands for."""
    cells: Cells
    clusters: Ints
    """(draw, row)."""

    def chances(self, votes: Ints, draws: Ints, cells: Cells | None = None) -> Floats:
        """(row, label): the mean vote, in these draws, of the clusters that could give each row."""
        voting = np.isin(self.mixtures.owners, draws) & (votes >= 0)
        ballots = np.eye(votes.max() + 1)[votes[voting]]
        cells = self.cells if cells is None else cells
        if not (votes.max() and voting.any()):
            return np.full((cells.rows, votes.max() + 1), 1 / (votes.max() + 1))
        return self.mixtures.take(voting).score(cells, ballots)[1]

    def votes(self, labels: Ints) -> Ints:
        """For each cluster, the label of most of its rows, or −1 if the sample has none of them."""
        shared = _shared(self.clusters, labels, self.weights, len(self.mixtures.weights))
        return np.where(shared.any(axis=1), shared.argmax(axis=1), -1)


def pool_draws(posterior: Posterior) -> Pool:
    """As many draws from each chain, chain after chain."""
    rng, count = posterior.rng("segments"), posterior.rows
    affordable = int(_MOST_CLUSTERS / posterior.draws.traces["k"].mean())
    snapshots = posterior.snapshots(min(_DRAWS, affordable))
    mixtures = draw_mixtures(posterior, snapshots, 0, rng)
    rows, chance = np.arange(count), np.full(count, min(_SAMPLED_ROWS / count, 1.0))
    if count > _SAMPLED_ROWS:
        for draw in {draw.chain: draw for draw in snapshots}.values():
            chance = np.maximum(chance, (_ROWS_OF_A_CLUSTER / draw.sizes).clip(max=1)[draw.labels])
        # Every seed looks at much the same rows, or the sample itself would make seeds differ.
        rows = np.flatnonzero(np.random.default_rng(0).random(count) < chance)
    clusters = np.array([draw.labels[rows] for draw in snapshots], np.int64)
    clusters += mixtures.starts[:-1, None]
    cells = posterior.table.cells.take(rows)
    return Pool(snapshots, mixtures, rows, 1 / chance[rows], cells, clusters)


def consensus(partitions: Ints, weights: Floats) -> Ints:
    """The blocks that most of these (draw, row) partitions have, with no block in two draws.

    From the finest of them, each block votes for the label of most of its rows, and each row takes
    the label that most of its blocks voted for. A cut that most draws lack does not last.
    """
    partitions = compact(partitions.ravel()).reshape(partitions.shape)
    blocks, rows = int(partitions.max()) + 1, len(weights)
    spread = entr(np.bincount(partitions.ravel(), np.tile(weights, len(partitions))) / rows)
    labels = compact(partitions[np.add.reduceat(spread, partitions.min(axis=1)).argmax()])
    for _ in range(_MOST_ROUNDS):
        ballots = _shared(partitions, labels, weights, blocks).argmax(axis=1)[partitions]
        count = int(labels.max()) + 1
        tally = np.bincount((ballots + count * np.arange(rows)).ravel(), minlength=rows * count)
        labels, before = compact(tally.reshape(rows, count).argmax(axis=1)), labels
        if np.count_nonzero(labels != before) <= rows // 1000:
            break
    return labels


def compact(labels: Ints) -> Ints:
    """Renumber from zero with no gap, keeping the order."""
    return np.asarray(np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _shared(partitions: Ints, labels: Ints, weights: Floats, blocks: int) -> Floats:
    count = int(labels.max()) + 1
    places, each = (partitions * count + labels).ravel(), np.tile(weights, len(partitions))
    return np.bincount(places, each, blocks * count).reshape(blocks, count).astype(np.float64)
