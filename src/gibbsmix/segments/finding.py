"""Natural groups, with tiers where a group needs them, and the evidence from making both again."""

from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD
from gibbsmix.posterior.posterior import spaced
from gibbsmix.segments import trust
from gibbsmix.segments.allocation import Allocation, Request, Wanted
from gibbsmix.segments.cutting import Layout
from gibbsmix.segments.groups.search import Groups, NaturalGroups
from gibbsmix.segments.pool import Pool
from gibbsmix.segments.response_style import agreeing
from gibbsmix.segments.scorer import Scorer
from gibbsmix.segments.tiering import SAMPLED_ROWS, USUAL, Rows, softened
from gibbsmix.segments.tiers import REACH, Tiers, feature_columns, features

_REMAKES = 20
"""The fewest of which a ball can hold 95%. They give replicability to about 0.02."""
_LEAST_DRAWS_TO_TELL = 16


class _Made(NamedTuple):
    """The segments, as made from some draws and some weights of the rows."""

    votes: Ints
    """Each cluster's parent, or −1."""
    tiers: Tiers
    labels: Ints
    """Of the sampled rows."""


class _Maker:
    """Makes segments on a sample of the rows."""

    def __init__(self, pool: Pool, request: Request) -> None:
        table, self._pool = pool.posterior.table, pool
        self.sample, self.stands_for = pool.sample(SAMPLED_ROWS)
        cells, numeric = table.cells.take(self.sample), table.cells.lower.shape[1]
        # A tier's centre is saved, so it must not be one heavily weighted customer.
        weights = table.gate.weighted(request.weights).capped(USUAL).weights
        columns = feature_columns(numeric, table.cells.levels)
        batteries = agreeing(table.encoding)
        # The end of a battery's scale is one more step, unlike the leap from a little to none.
        self._reach = 0.0 if batteries and request.level != "full" else REACH
        self.rows = Rows(
            values=features(cells, self._reach),
            layout=Layout(columns, numeric, pool.importance, batteries, request.level),
            weights=self.stands_for * (1 if weights is None else weights[self.sample]),
            gate=table.gate[self.sample],
            earlier=None if request.earlier is None else request.earlier[self.sample],
        )
        some = [pool.clusters(draw, self.sample) for draw in spaced(len(pool.snapshots), 8)]
        floors = np.isinf(cells.lower) & np.isfinite(cells.upper)
        self._allocation = Allocation(self.rows, floors, np.array(some))
        self._wanted = request.wanted

    def __call__(self, groups: Groups, draws: Ints, rows: Rows) -> _Made:
        return self.given(groups, self.chances(groups, draws), rows, self._wanted)

    def chances(self, groups: Groups, draws: Ints) -> Floats:
        return self._pool.chances(groups.votes, draws, self.sample)

    def given(self, groups: Groups, chances: Floats, rows: Rows, wanted: Wanted) -> _Made:
        parents, members, count, room = self._allocation.plan(chances, groups.centres, wanted)
        tiers = rows.cut(members, count, room)._replace(reach=self._reach)
        return _Made(
            np.append(parents, -1)[groups.votes], tiers, tiers.labels(members, rows.values)
        )


def find(natural: NaturalGroups, request: Request) -> trust.Found:
    """Make the segments, and then again from halves of the chains and from resampled rows."""
    pool, wanted = natural.pool, request.wanted
    table, make = pool.posterior.table, _Maker(pool, request)
    if isinstance(wanted, int) and wanted > max(table.people.count // CROWD, 1):
        rows = f"{table.people.count} {'people' if table.people.repeat else 'rows'}"
        raise InputError(f"{rows} cannot make {wanted} segments of {CROWD} or more")
    main = make(natural.groups, pool.scoring_draws, make.rows)
    count = len(main.tiers.parent)
    if isinstance(wanted, int) and count < wanted:
        cause = f"the rows are too few or too alike to make {wanted} segments of {CROWD} or more"
        raise InputError(cause, "Ask for fewer")

    # Other customers would give other weights to the rows, and another draw of the groups.
    draws = np.resize(natural.tested.flat[spaced(natural.tested.size, _REMAKES)], _REMAKES)
    resamples = zip(draws, make.rows.resamples(pool.posterior.rng("resamples")), strict=False)
    remakes = [make(natural.by_draw[int(draw)], np.array([draw]), rows) for draw, rows in resamples]
    matches = [trust.counterparts(r.labels, main.labels, len(r.tiers.parent)) for r in remakes]
    again = np.array([match[r.labels] for match, r in zip(matches, remakes, strict=True)])
    tiers = softened(main.tiers, make.rows.values, main.labels, again)

    voters = pool.voters(main.votes)
    probabilities, unusual = Scorer(*voters, tiers).score(table.cells)
    sizes = np.bincount(probabilities.argmax(axis=1), request.weights, count).astype(np.float64)
    order = np.argsort(-sizes, kind="stable")
    probabilities, places = probabilities[:, order], np.argsort(order)
    labels = probabilities[make.sample].argmax(axis=1)

    def drawn(number: int, rows: Ints | slice = slice(None)) -> Ints:
        """A remake in which each row is where the draw has it, and not where it is likeliest."""
        votes, tiers, _ = remakes[number]
        cells, parents = table.cells.take(rows), votes[pool.clusters(draws[number], rows)].clip(0)
        values = features(cells, tiers.reach) if tiers.is_tier.any() else cells.lower
        return np.asarray(places[matches[number]][tiers.labels(parents, values)])

    def rerun(groups: Groups, half: Ints) -> Ints:
        if len(groups) == len(natural.groups) == 1:  # Tiers owe nothing to the draws.
            return main.labels
        return make(groups, half[spaced(len(half), len(pool.scoring_draws) // 4)], make.rows).labels

    reruns = [rerun(groups, half) for groups, half in natural.halves]
    can_tell = len(natural.tested) > 1 and natural.tested.size >= _LEAST_DRAWS_TO_TELL
    return trust.Found(
        scorer=Scorer(*voters, tiers.take(order)),
        probabilities=probabilities,
        unusual=unusual,
        nearest=trust.nearest(probabilities[make.sample], np.nan_to_num(make.rows.values)),
        share_intervals=_share_intervals(pool, main, sizes, request.weights)[:, order],
        replicability=trust.agreement([remake.labels for remake in remakes]),
        ball=trust.ball(labels, [drawn(n, make.sample) for n in range(_REMAKES)], drawn),
        by_seed=trust.by_seed(labels, reruns, count, can_tell),
    )


def sketch(
    natural: NaturalGroups, numbers: list[int], request: Request
) -> tuple[Ints, Floats, dict[int, Ints]]:
    """The sampled rows, their weights, and their labels in each number that they can make."""
    make, labels, weights = _Maker(natural.pool, request), {}, request.weights
    chances = make.chances(natural.groups, natural.pool.scoring_draws)
    for count in numbers:
        made = make.given(natural.groups, chances, make.rows, count)
        if len(np.unique(made.labels)) == count:
            labels[count] = made.labels
    return make.sample, make.stands_for * (1 if weights is None else weights[make.sample]), labels


def _share_intervals(pool: Pool, main: _Made, sizes: Floats, weights: Floats | None) -> Floats:
    """A parent's share varies over the draws, and a tier's part of it as in a binomial sample."""
    mixtures, parent, shares = pool.mixtures, main.tiers.parent, sizes / sizes.sum()
    if weights is not None:
        return trust.sampled_share_intervals(shares, weights)
    ballots = np.eye(parent.max() + 2)[main.votes, :-1]
    drawn = np.add.reduceat(ballots * mixtures.weights[:, None], mixtures.starts[:-1])
    drawn /= drawn.sum(axis=1, keepdims=True)
    whole = np.bincount(parent, shares)[parent].clip(1e-12)
    part = shares / whole
    variances = drawn.var(axis=0)[parent] * part**2 + whole * part * (1 - part) / sizes.sum()
    return trust.share_intervals(drawn.mean(axis=0)[parent] * part, variances)
