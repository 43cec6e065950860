"""From a posterior to a scoring model, each customer's probabilities, and the evidence on both."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.threads import map_parts
from gibbsmix.posterior.posterior import Posterior, spaced
from gibbsmix.segments import trust
from gibbsmix.segments.allocation import Decision, Problem, Wanted
from gibbsmix.segments.cutting import IDLE_COLUMNS, Layout
from gibbsmix.segments.groups.pool import Pool, pool_draws
from gibbsmix.segments.groups.search import Groups, Search
from gibbsmix.segments.scorer import Scorer, with_background
from gibbsmix.segments.tiers import Tiers, feature_columns, features

_RESAMPLES = 12
"""Of the customers. Their 66 pairs give replicability to about 0.03."""
_LEAST_DRAWS_TO_TELL = 16
_SCORED_ROW_DRAWS, _SCORING_DRAWS = 256_000, 32
"""The scorer holds every draw of a small table, and at least this many of a large one."""
_DRAWS_FOR_ONE_BLOCK = 8
"""With no border between blocks, the draws only say which rows are unusual."""
_DRAWS_FOR_A_RERUN = 16


class Request(NamedTuple):
    """What a user asked for."""

    wanted: Wanted
    weights: Floats | None = None
    """Of each row."""
    earlier: Ints | None = None
    """Each row's segment by an earlier model."""


@dataclass(frozen=True)
class Found:
    """Segments by position, largest first. They have no numbers or names yet."""

    scorer: Scorer
    probabilities: Floats
    unusual: Bools
    groups: Groups
    group_of_row: Ints
    group_of_segment: Ints
    """The largest, where several were merged."""
    group_counts: list[int]
    """How many natural groups each half of the chains has."""
    share_intervals: Floats
    stability: Floats
    nearest: Ints
    repeatability: float
    replicability: float
    changing: float
    radius: float
    bounds: list[Ints]
    """Of the credible ball."""


def find(posterior: Posterior, request: Request) -> Found:
    """Decide on the segments, and then again on halves of the chains and on resampled rows."""
    table, wanted, rng = posterior.table, request.wanted, posterior.rng("resamples")
    if isinstance(wanted, int) and wanted > max(table.people.count // CROWD, 1):
        rows = f"{table.people.count} {'people' if table.people.repeat else 'rows'}"
        raise InputError(f"{rows} cannot make {wanted} segments of {CROWD} or more")
    pool = pool_draws(posterior)
    search, draws = Search(pool, table.gate), np.arange(len(pool.snapshots))
    problem = Problem(
        values=features(pool.cells),
        layout=_layout(posterior),
        weights=pool.weights * (1 if request.weights is None else request.weights[pool.rows]),
        gate=table.gate[pool.rows],
        wanted=wanted,
        earlier=None if request.earlier is None else request.earlier[pool.rows],
    )

    def decide(groups: Groups, draws: Ints, problem: Problem = problem) -> Decision:
        return problem.decide(groups, pool.chances(groups.votes, draws))

    groups = search.groups(draws)
    main = decide(groups, _scoring_draws(posterior, pool))
    if isinstance(wanted, int) and len(main.tiers.block) < wanted:
        raise InputError(
            f"the rows are too few or too alike to make {wanted} segments of {CROWD} or more",
            "Ask for fewer",
        )
    reruns = []
    for half in _halves(posterior.chains, draws):
        own = search.groups(half)
        is_same = len(own.sizes) == 1 and np.array_equal(own.is_bell, groups.is_bell)
        some = half[spaced(len(half), _DRAWS_FOR_A_RERUN)]
        reruns.append(main._replace(groups=own) if is_same else decide(own, some))
    # The Bayesian bootstrap stands for other customers, and so does one draw of the clusters.
    resamples = []
    for number, draw in enumerate(np.resize(spaced(len(draws), _RESAMPLES), _RESAMPLES)):
        weights = problem.weights * rng.exponential(size=len(pool.rows))
        own = reruns[number % len(reruns)].groups
        resamples.append(decide(own, np.array([draw]), replace(problem, weights=weights)))
    return _scored(posterior, request, _Decisions(pool, problem, main, reruns, resamples))


class _Decisions(NamedTuple):
    pool: Pool
    problem: Problem
    main: Decision
    reruns: list[Decision]
    resamples: list[Decision]


def _layout(posterior: Posterior) -> Layout:
    cells = posterior.table.cells
    columns = feature_columns(numeric := cells.lower.shape[1], cells.levels)
    count = numeric + len(cells.levels)
    relevance = posterior.relevance() if count > IDLE_COLUMNS else np.ones(count)
    return Layout(columns, numeric, relevance)


def _halves(chains: int, draws: Ints) -> list[Ints]:
    """Half of the chains errs from all of them as much as they err from an endless run."""
    run = draws * (chains if chains >= 4 else 4) // len(draws)
    first, even = 2 * run <= run.max(), run % 2 == 0
    return [draws[half] for half in (first, ~first, even, ~even) if half.any()]


def _scoring_draws(posterior: Posterior, pool: Pool) -> Ints:
    return spaced(len(pool.snapshots), max(_SCORED_ROW_DRAWS // posterior.rows, _SCORING_DRAWS))


def _scored(posterior: Posterior, request: Request, made: _Decisions) -> Found:
    (pool, problem, main, reruns, resamples), cells = made, posterior.table.cells
    count = len(main.tiers.block)
    matches = [trust.counterparts(r.labels, main.labels, len(r.tiers.block)) for r in resamples]
    again = np.array([match[r.labels] for match, r in zip(matches, resamples, strict=True)])
    scorer = _scorer(posterior, pool, main, _softened(main, again, problem.values))
    probabilities, unusual = scorer.score(cells)
    labels = probabilities.argmax(axis=1)
    sizes = np.bincount(labels, request.weights, count).astype(np.float64)
    order = np.argsort(-sizes, kind="stable")
    places, sample = np.argsort(order), labels[pool.rows]
    largest = np.unique(main.blocks, return_index=True)[1]  # Groups are numbered by size.
    radius, bounds = _credible_ball(posterior, made, [places[m] for m in matches], places[sample])
    can_tell = posterior.chains > 1 and len(pool.snapshots) >= _LEAST_DRAWS_TO_TELL
    rerun_labels = [rerun.labels for rerun in reruns]
    return Found(
        scorer=replace(scorer, tiers=scorer.tiers.take(order)),
        probabilities=probabilities[:, order],
        unusual=unusual,
        groups=main.groups,
        group_of_row=largest[main.tiers.block][labels]
        if len(largest) == len(main.blocks)
        else _groups_of_rows(posterior, pool, main.groups),
        group_of_segment=largest[main.tiers.block][order],
        group_counts=[len(rerun.groups.sizes) for rerun in reruns],
        share_intervals=_share_intervals(pool, main, sizes, request.weights)[:, order],
        stability=trust.stability(sample, rerun_labels, count)[order],
        nearest=trust.nearest(probabilities[pool.rows][:, order], np.nan_to_num(problem.values)),
        repeatability=trust.agreement(rerun_labels) if can_tell else math.nan,
        replicability=trust.agreement([resample.labels for resample in resamples]),
        changing=trust.changing(rerun_labels) if can_tell else math.nan,
        radius=radius,
        bounds=bounds,
    )


def _softened(main: Decision, again: Ints, values: Floats) -> Tiers:
    """The tiers, with borders as soft as the (resample, row) labels show them to be."""
    tiers, softness = main.tiers, np.zeros(len(main.tiers.centres))
    for block in np.unique(tiers.block[tiers.is_tier]):
        rows = tiers.block[main.labels] == block
        stayed = np.count_nonzero(tiers.block[again[:, rows]] == block)
        kept = np.count_nonzero(again[:, rows] == main.labels[rows]) / max(int(stayed), 1)
        softness[block] = trust.softness(tiers.scores(block, values[rows]), float(kept))
    return tiers._replace(softness=softness)


def _scorer(posterior: Posterior, pool: Pool, main: Decision, tiers: Tiers) -> Scorer:
    """It is saved, so it holds no cluster that is under a crowd."""
    draws, gate = _scoring_draws(posterior, pool), posterior.table.gate
    if len(tiers.centres) == 1:
        draws = draws[spaced(len(draws), _DRAWS_FOR_ONE_BLOCK)]
    kept = np.isin(pool.mixtures.owners, draws) & (main.groups.votes >= 0)
    for number in draws:
        draw = pool.snapshots[number]
        people = draw.sizes if gate.people is None else gate.counts(draw.labels, len(draw.sizes))
        kept[pool.mixtures.owners == number] &= people >= CROWD
    ballots = np.eye(len(tiers.centres))[main.blocks[main.groups.votes[kept]]]
    return Scorer(*with_background(pool.mixtures.take(kept), ballots), tiers)


def _groups_of_rows(posterior: Posterior, pool: Pool, groups: Groups) -> Ints:
    draws = spaced(len(pool.snapshots), _DRAWS_FOR_ONE_BLOCK)
    parts = pool.mixtures.parts(posterior.table.cells)
    each = map_parts(lambda cells: pool.chances(groups.votes, draws, cells).argmax(axis=1), parts)
    return np.concatenate(each)


def _share_intervals(pool: Pool, main: Decision, sizes: Floats, weights: Floats | None) -> Floats:
    """A block's share varies over the draws, and a tier's part of it as in a binomial sample."""
    mixtures, block, shares = pool.mixtures, main.tiers.block, sizes / sizes.sum()
    ballots = np.eye(block.max() + 2)[np.append(main.blocks, -1)[main.groups.votes], :-1]
    drawn = np.add.reduceat(ballots * mixtures.weights[:, None], mixtures.starts[:-1])
    drawn /= drawn.sum(axis=1, keepdims=True)
    whole = np.bincount(block, shares)[block].clip(1e-12)
    part, rows = shares / whole, sizes.sum()
    variances = drawn.var(axis=0)[block] * part**2 + whole * part * (1 - part) / rows
    if weights is None:
        return trust.share_intervals(drawn.mean(axis=0)[block] * part, variances)
    return trust.sampled_share_intervals(shares, weights)


def _credible_ball(
    posterior: Posterior, made: _Decisions, matches: list[Ints], labels: Ints
) -> tuple[float, list[Ints]]:
    """A draw's clusters, with a resample's tiers. The radius is measured on the pool's rows."""
    pool, count = made.pool, len(made.resamples)

    def drawn(draw: int, rows: Ints | slice) -> Ints:
        own, cells = made.resamples[draw % count], posterior.table.cells.take(rows)
        clusters = pool.mixtures.starts[draw] + pool.snapshots[draw].labels[rows].astype(np.int64)
        values = features(cells) if own.tiers.is_tier.any() else cells.lower
        return matches[draw % count][
            own.tiers.labels(own.blocks[own.groups.votes[clusters]], values)
        ]

    draws = range(
        len(pool.snapshots) if made.main.blocks.any() else min(count, len(pool.snapshots))
    )
    radius, bounds = trust.ball_bounds(labels, [drawn(draw, pool.rows) for draw in draws])
    partitions = {bound: drawn(bound, slice(None)) for bound in set(bounds)}
    return radius, [partitions[bound] for bound in bounds]
