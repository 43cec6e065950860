"""Draws from all chains, and a sample of the rows, so that segments cost the same for any table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.simd import LANES
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.posterior import Posterior, spaced
from gibbsmix.segments.scorer import with_background
from gibbsmix.segments.tiering import SAMPLED_ROWS

_DRAWS = 64
"""Enough for a probability's Monte Carlo error to be about 0.01."""
_MOST_CLUSTERS = 8000
"""In all the draws together. It bounds the size of a saved model."""
_ROWS_OF_A_CLUSTER = 40
"""What a sample keeps of even the smallest cluster, so that no small group is missed."""
_SCORED_ROW_DRAWS, _SCORING_DRAWS = 256_000, 32
"""A row is scored by every draw of a small table, and by at least this many of a large one."""
_SCORING_WORK = 2.5e8
"""In about nanoseconds. A wide table is slow to score, and gets fewer draws."""
_FEW_DRAWS = 8
"""Enough for those, and where the draws have no border to place and only tell unusual rows."""
_IDLE_COLUMNS = 10
"""All idle columns together count as so many at most. More would show directions by chance."""


@dataclass(frozen=True, eq=False)
class Pool:
    """As many draws from each chain, chain after chain. Their clusters are numbered in one run."""

    posterior: Posterior

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        """The draws."""
        affordable = int(_MOST_CLUSTERS / self.posterior.draws.traces["k"].mean())
        return self.posterior.snapshots(min(_DRAWS, affordable))

    @cached_property
    def mixtures(self) -> Mixtures:
        """A mixture for each draw, with a component for each cluster."""
        return draw_mixtures(self.posterior, self.snapshots, 0, self.posterior.rng("segments"))

    @cached_property
    def importance(self) -> Floats:
        """(column,): one, or less in a wide table for a column in which the clusters are alike."""
        cells = self.posterior.table.cells
        if (count := cells.lower.shape[1] + len(cells.levels)) <= _IDLE_COLUMNS:
            return np.ones(count)
        return importance(self.posterior.relevance())

    @property
    def scoring_draws(self) -> Ints:
        """The draws by which rows get their probabilities."""
        most = max(_SCORED_ROW_DRAWS // self.posterior.rows, _SCORING_DRAWS)
        return spaced(len(self.snapshots), int(min(most, max(self._affordable, _FEW_DRAWS))))

    @property
    def _affordable(self) -> float:
        """The draws that can be scored on a sample of the rows."""
        cells, mixtures = self.posterior.table.cells, self.mixtures
        each = mixtures.covariances[0].size / LANES
        if cells.upper is not cells.lower:
            each = self.posterior.measure.costs.observed
        work = min(cells.rows, SAMPLED_ROWS) * len(mixtures.weights) / len(mixtures) * each
        return _SCORING_WORK / max(work, 1)

    def sample(self, about: int, evenly: bool = False) -> tuple[Ints, Floats]:
        """About so many rows, and how many rows of the table each stands for.

        With `evenly`, small clusters are topped up to an equal part, so that their shapes show.
        """
        count = self.posterior.rows
        chance = np.full(count, min(about / count, 1.0))
        for draw in {draw.chain: draw for draw in self.snapshots}.values():
            least = max(_ROWS_OF_A_CLUSTER, evenly * about / len(draw.sizes))
            chance = np.maximum(chance, (least / draw.sizes).clip(max=1)[draw.labels])
        # Every seed looks at much the same rows, or the sample itself would make seeds differ.
        rows = np.flatnonzero(np.random.default_rng(0).random(count) < chance)
        return rows, 1 / chance[rows]

    def clusters(self, draw: int, rows: Ints | slice) -> Ints:
        """The cluster of each of these rows in one draw."""
        labels = self.snapshots[draw].labels[rows].astype(np.int64)
        return np.asarray(self.mixtures.starts[draw] + labels)

    def chances(self, votes: Ints, draws: Ints, rows: Ints) -> Floats:
        """(row, label): the mean vote, in these draws, of the clusters that could give each row.

        Where that is too slow, it is the vote of the clusters that the row was drawn into.
        """
        voting, count = np.isin(self.mixtures.owners, draws) & (votes >= 0), votes.max() + 1
        if count == 1 or not voting.any():
            return np.full((len(rows), count), 1 / count)
        ballots = np.eye(count + 1)[votes, :-1]
        if self._affordable < _FEW_DRAWS:
            return np.asarray(sum(ballots[self.clusters(d, rows)] for d in draws) / len(draws))
        cells = self.posterior.table.cells.take(rows)
        return self.mixtures.take(voting).score(cells, ballots[voting])[1]

    def voters(self, votes: Ints | None = None) -> tuple[Mixtures, Floats]:
        """The mixtures and the votes of a `Scorer`. By default every cluster votes for parent 0.

        They are saved, so they hold no cluster that is under a crowd.
        """
        votes = np.zeros(len(self.mixtures.weights), np.int64) if votes is None else votes
        draws, gate = self.scoring_draws, self.posterior.table.gate
        if not votes.max():
            draws = draws[spaced(len(draws), _FEW_DRAWS)]
        kept = np.isin(self.mixtures.owners, draws) & (votes >= 0)
        for number in draws:
            labels, sizes = self.snapshots[number].labels, self.snapshots[number].sizes
            people = sizes if gate.people is None else gate.counts(labels, len(sizes))
            kept[self.mixtures.owners == number] &= people >= CROWD
        return with_background(self.mixtures.take(kept), np.eye(votes.max() + 1)[votes[kept]])


def importance(relevance: Floats) -> Floats:
    """How much each column counts, given the probability that it differs between clusters."""
    idle = 1 - relevance
    return np.asarray(np.sqrt(relevance + idle * _IDLE_COLUMNS / max(idle.sum(), _IDLE_COLUMNS)))
