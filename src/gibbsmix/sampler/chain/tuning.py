"""Which moves a chain makes, and how much work they are.

Work is counted from the shape of the problem in rough nanoseconds, and never read from a clock, so
that one seed gives one result.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Ints
from gibbsmix.priors.finite import FiniteMixture
from gibbsmix.sampler.chain.interludes import advance, interlude_work
from gibbsmix.sampler.chain.iteration import Batch, Moves
from gibbsmix.sampler.chain.limits import most_slots
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.peeling import peel
from gibbsmix.sampler.chain.state import Output, State
from gibbsmix.sampler.moves.split_merge import SPLIT_CHANCE

# Drawn parameters cling to their rows. So the anchored sweep pays from this many rows for each of a
# cluster's parameters, though never on a tiny table and always on a large one.
_ANCHORED_FROM, _TINY, _LARGE = 22, 64, 1000
# Drawn parameters also hold the base in place. On a large table the partition is slower still.
_BASE_STEPS = 3
# Anchors stand still, so few are taken: enough that a cluster of average size is sure to hold one.
_MOST_ANCHORED, _ANCHORS_PER_CLUSTER = 1 / 8, 14
_MOST_PIECES = 16  # Fresh parameters more often than this no longer help clusters to drift.
# Split–merge's work, as a share of the rest. It is what mixes a table of a few hundred rows. On a
# large one few proposals are accepted, and on a tiny one the sweep needs no help.
_SPLIT_MERGE_ROWS, _LEAST_SHARE, _MOST_SHARE = 350, 0.04, 1.0
# From this many rows an iteration is long enough to share among threads, and K is never waited for.
_BLOCKS_FROM, _BLOCKS = 2**18, 16

# A table of this many rows starts on a subsample, which must be able to determine its clusters.
_SUBSAMPLED_FROM, _FIRST_SUBSAMPLE, _ROWS_PER_PARAMETER = 6000, 512, 24
_SETTLING = 25  # Iterations in which the base, or a peeled cluster, finds its level.
_STAGE, _STAGE_WORK = 100, 5e7  # Iterations of a start, or the work on each subsample.
# A subsample is peeled up to this many rows for each of a cluster's parameters. By then a group of
# one row in 250 has shown itself, and later peels would not have the time to melt.
_PEELED_ROWS = 1000
# Proposals are cheap among a start's many clusters, but no longer once K has fallen.
_STARTING_PAIRS = 8.0
GUESSED_CLUSTERS = 10  # For the work of an iteration, before any has been made.
# A sparing start charges this many nats for a cluster, for each row in one of average size. Groups
# that stand apart gain over twice that. The cap keeps a small group beside large ones.
_CHARGE_PER_ROW, _MOST_CHARGE = 0.4, 60.0

_BATCH_WORK = 1e8  # A tenth of a second: as long as an interrupt or a checkpoint should wait.


class Stage(NamedTuple):
    """Iterations before warm-up, numbered up to zero, on the first `rows` rows."""

    start: int
    end: int
    rows: int


class Goal(NamedTuple):
    """How far a chain is to run, and what it keeps."""

    warmup: int
    draws: int
    thin: int
    partition_stride: int
    snapshot_stride: int
    moves: Moves | None = None
    """In place of the sampler's own choice."""

    @property
    def iterations(self) -> int:
        """The iteration at which the chain is done."""
        return self.warmup + self.draws * self.thin


def prelude(model: Model) -> list[Stage]:
    """First the base and the latents settle on the starting partition, which stands still.

    Then the rows move: those of a large table in subsamples, each four times the last. The pieces
    of one group take about as many sweeps to merge as they have rows, so they have to merge early.
    The first size is run three times, and from the second of these a stage starts with a `peel`.
    One peel alone misses a small group in about one chain in ten.
    """
    rows = model.rows
    least = max(_FIRST_SUBSAMPLE, _ROWS_PER_PARAMETER * model.measure.cluster_numbers)
    sizes = [rows >> 2 * step for step in range(15, 0, -1) if rows >> 2 * step >= least]
    sizes = sizes if rows >= _SUBSAMPLED_FROM else []
    affordable = [int(_STAGE_WORK / iteration_work(model, n, GUESSED_CLUSTERS)) for n in sizes]
    first, *later = [max(length, _SETTLING) for length in affordable] or [0]
    first = max(first, _STAGE)
    lengths = [_SETTLING, first, _SETTLING, _SETTLING, *later]
    starts = [-sum(lengths[i:]) for i in range(len(lengths) + 1)]
    sizes = sizes or [rows]
    return list(map(Stage, starts, starts[1:], [sizes[0]] * 3 + sizes))


def choose_moves(model: Model, rows: int, labels: Ints) -> Moves:
    """Anchor the sweep where that is faster, and give split–merge a share of the work."""
    shares = np.bincount(labels) / len(labels)
    costs = _costs(model, rows, len(shares))
    # Rows are dealt for every split that is tried, and for about as many merges.
    split = sum(shares**2) * (costs.deal + rows) + sum(shares**3) * costs.dealt * rows
    proposal = 50 + costs.factor + 2 * SPLIT_CHANCE * split
    rate = float(_split_merge_share(rows) * (costs.sweep + costs.rest) / proposal)
    steps = _BASE_STEPS if rows < _LARGE else 1
    if rows < np.clip(_ANCHORED_FROM * model.measure.cluster_numbers, _TINY, _LARGE):
        return Moves(1, 0.0, rate, 0, steps)
    # Few anchors leave the small clusters collapsed. Drawn parameters would hold on to their rows.
    anchors = min(_MOST_ANCHORED * rows, _ANCHORS_PER_CLUSTER * len(shares))
    if rows >= _BLOCKS_FROM:  # A cluster with no anchor moves in one block alone, so take more.
        return Moves(1, min(_BLOCKS * anchors / rows, _MOST_ANCHORED), rate, _BLOCKS)
    # Drawing parameters more often lets overlapping clusters drift further in one sweep.
    pieces = math.sqrt(costs.sweep / (7 * len(shares) * costs.factor + 4 * anchors))
    return Moves(int(np.clip(pieces, 1, _MOST_PIECES)), anchors / rows, rate, 0, steps)


def _retuned(model: Model, state: State, rows: int) -> Moves:
    """One partition says little of what a proposal will cost, so warm-up keeps a running mean."""
    moves, before = choose_moves(model, rows, state.labels), state.moves.split_merges
    if state.iteration < 0:
        return moves._replace(split_merges=min(moves.split_merges, _STARTING_PAIRS))
    if not (state.iteration and before):
        return moves
    return moves._replace(split_merges=3 / (1 / moves.split_merges + 2 / before))


def _split_merge_share(rows: int) -> float:
    if rows < _TINY:
        return _LEAST_SHARE
    return min(max(_SPLIT_MERGE_ROWS / rows, _LEAST_SHARE), _MOST_SHARE)


def iteration_work(model: Model, rows: int, clusters: float) -> float:
    """The work of one iteration with this many clusters."""
    costs = _costs(model, rows, clusters)
    compiled = (1 + _split_merge_share(rows)) * (costs.sweep + costs.rest)
    return compiled + interlude_work(model, rows, clusters)


def step(model: Model, state: State, goal: Goal, chain: int) -> tuple[State, Output]:
    """Run one batch. Chains with an even number start from above K, and the others from below."""
    stages = [*prelude(model), Stage(0, goal.warmup, model.rows)]
    stages.append(Stage(goal.warmup, goal.iterations, model.rows))
    stage = next(stage for stage in stages if state.iteration < stage.end)
    small = stage.rows <= max(_PEELED_ROWS * model.measure.cluster_numbers, stages[0].rows)
    if small and stage in stages[2:-2] and state.iteration == stage.start:
        state = peel(model, state)
    most = _BATCH_WORK / iteration_work(model, stage.rows, int(state.labels.max()) + 1)
    if stage is not stages[0] and state.iteration <= goal.warmup:
        state = replace(state, moves=goal.moves or _retuned(model, state, stage.rows))
        if state.iteration < goal.warmup:  # Look again soon: K falls quickly at first.
            most = min(most, 50 + state.iteration - stage.start)
    end = min(state.iteration + max(math.ceil(most), _least_batch(most)), stage.end)
    strides = goal.partition_stride, goal.snapshot_stride
    batch = Batch(state.iteration, end, len(state.labels), goal.warmup, goal.thin, *strides)
    if state.iteration < stages[1].end:
        model = replace(model, measure=model.measure.settling())
    if chain % 2 and state.iteration < 0:
        return _advance_sparingly(model, state, batch, stage.rows)
    return advance(model, state, batch, stage.rows)


def _advance_sparingly(model: Model, state: State, batch: Batch, rows: int) -> tuple[State, Output]:
    """Run under a prior that keeps only the clusters that the data insists on.

    Chains that all come down from many clusters are too high alike, which R-hat cannot see. These
    begin warm-up below the posterior's K, but with the groups that splits would be slow to find.
    """
    most = int(min(model.prior.most_clusters, most_slots(model)))
    charge = min(_CHARGE_PER_ROW * rows / (int(state.labels.max()) + 1), _MOST_CHARGE)
    prior = FiniteMixture(most, math.exp(-charge) / most)
    sparing = replace(state, prior_values=prior.urn(rows, 1).values)
    sparing, output = advance(replace(model, prior=prior), sparing, batch, rows)
    return replace(sparing, prior_values=state.prior_values), output


def _least_batch(most: float) -> int:
    """A batch starts by recounting every row, so slow iterations get up to four times the work."""
    return min(math.ceil(4 * most), 20)


class _Costs(NamedTuple):
    sweep: float
    rest: float
    factor: float
    """Of refreshing one cluster."""
    deal: float
    """Of the refreshes in one split."""
    dealt: float
    """Of each row in a split."""


def _costs(model: Model, rows: int, clusters: float) -> _Costs:
    unit, latent = model.measure.costs, len(model.intervals.columns)
    factor = unit.refresh
    sweep = rows * (unit.visit + (clusters + 1) * unit.density) + 8 * clusters * factor
    rest = 300 + bool(latent) * rows * (unit.recount + 3 * latent)
    rest += (model.measure.laws.active or bool(latent)) * (1500 + 4 * clusters * factor)
    return _Costs(sweep, rest, factor, 4 * math.log(rows + 1) * (factor + 80), unit.move / 2)
