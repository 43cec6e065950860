"""The natural groups of a posterior: those of each draw, and those that most draws agree on."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc, entr

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.partitions import by_size, compact, contingency
from gibbsmix.core.threads import map_parts
from gibbsmix.posterior.posterior import Posterior, spaced
from gibbsmix.segments.groups.bells import find_bells
from gibbsmix.segments.groups.clusters import chances
from gibbsmix.segments.groups.points import as_points, in_a_draw
from gibbsmix.segments.groups.valleys import linked
from gibbsmix.segments.pool import Pool

_ROWS, _DRAWS = 4000, 32
"""On which the test is made. A majority of so many draws seldom changes with the seed."""


@dataclass(frozen=True)
class Groups:
    """Natural groups, from zero and largest first."""

    votes: Ints
    """For each cluster of the pool, the group of most of its rows, or −1 if none was looked at."""
    centres: Floats
    """(group, feature)."""

    def __len__(self) -> int:
        return len(self.centres)


class NaturalGroups:
    """What a posterior says of natural groups. Nothing is computed until it is asked for."""

    def __init__(self, posterior: Posterior) -> None:
        self.pool = Pool(posterior)

    @cached_property
    def tested(self) -> Ints:
        """(chain, draw): the places in the pool of the draws that are tested."""
        chains = self.pool.posterior.chains
        by_chain = np.arange(len(self.pool.snapshots)).reshape(chains, -1)
        return by_chain[:, spaced(by_chain.shape[1], _DRAWS // chains)]

    @cached_property
    def _search(self) -> "_Search":
        return _Search(self.pool, self.tested.ravel())

    @cached_property
    def groups(self) -> Groups:
        """Those that most draws of all chains have."""
        return self._search.described(self._search.labels)

    @cached_property
    def by_draw(self) -> dict[int, Groups]:
        """Those of each tested draw."""
        search = self._search
        return {d: search.described(search.drawn(d)) for d in self.tested.ravel().tolist()}

    @cached_property
    def halves(self) -> list[tuple[Groups, Ints]]:
        """Those of four halves of the chains, each with its draws. They stand for other seeds.

        Half of the chains errs from all of them as much as they err from an endless run.
        """
        draws, search = self.tested.ravel(), self._search
        run = np.arange(len(draws)) * max(len(self.tested), 4) // len(draws)
        first, even = 2 * run <= run.max(), run % 2 == 0
        halves = [draws[half] for half in (first, ~first, even, ~even) if half.any()]
        return [(search.described(search.agreed(half)[0]), half) for half in halves]

    @property
    def counts(self) -> Ints:
        """(chain, draw): how many there are in each tested draw."""
        return np.array([[len(self.by_draw[draw]) for draw in own] for own in self.tested])

    @property
    def trace(self) -> tuple[Ints, list[Snapshot]]:
        """`counts`, and the draws that they are of."""
        return self.counts, [self.pool.snapshots[draw] for draw in self.tested.flat]

    def law(self) -> "pd.Series[float]":
        """The share of the tested draws that have each number of groups."""
        shares = pd.Series(self.counts.ravel()).value_counts(normalize=True).sort_index()
        return shares.rename_axis("groups").rename("probability")

    @property
    def is_disputed(self) -> bool:
        """Whether the chains differ in `counts` by more than chance, by Pearson's test at 1%."""
        chains = np.arange(len(self.counts)).repeat(self.counts.shape[1])
        table = contingency(chains, compact(self.counts.ravel()))
        expected = np.outer(table.sum(axis=1), table.mean(axis=0) * len(table)) / table.sum()
        freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
        return bool(freedom and chdtrc(freedom, ((table - expected) ** 2 / expected).sum()) < 0.01)

    @property
    def is_one_population(self) -> bool:
        """Whether most draws have one group, and not just no groups in common."""
        return len(self.groups) == 1 and bool(np.mean(self.counts == 1) >= 0.5)

    def holding(self, segments: Ints, count: int) -> Ints:
        """The group that holds most of each of `count` segments, given each row's."""
        shared = contingency(segments[self._search.rows], self._search.labels)
        return np.pad(shared.argmax(axis=1), (0, count - len(shared)))

    def of_rows(self) -> Ints:
        """Each row's likeliest group."""
        pool, rows = self.pool, np.arange(self.pool.posterior.rows)
        chances = partial(pool.chances, self.groups.votes, pool.scoring_draws)
        parts = np.array_split(rows, len(rows) // _ROWS + 1)
        return np.concatenate(map_parts(lambda part: chances(part).argmax(axis=1), parts))


class _Search:
    """The test, on a sample of the rows. Every array of labels here is of those `rows`."""

    def __init__(self, pool: Pool, draws: Ints) -> None:
        self.rows, weights = pool.sample(_ROWS, evenly=True)
        self._points, self._count = as_points(pool, self.rows, weights), len(pool.mixtures.weights)
        self._clusters = np.array([pool.clusters(d, self.rows) for d in range(len(pool.snapshots))])
        self._linked = {
            d: linked(in_a_draw(self._points, pool, self.rows, d), self._clusters[d]) for d in draws
        }
        self.labels, self._bells = self.agreed(draws)

    def agreed(self, draws: Ints) -> tuple[Ints, Ints]:
        """Each row's group by most of these draws, and its bell, or 0 where there are no bells."""
        labels = self._consensus(np.array([self._linked[draw] for draw in draws]))
        pieces = self._consensus(clusters := self._clusters[draws])
        homes = contingency(pieces, labels).argmax(axis=1)
        bells = np.zeros_like(homes)
        for group in np.flatnonzero(np.bincount(homes) > 1):
            own = np.flatnonzero(homes == group)
            if (found := find_bells(self._points, pieces, clusters, own)).any():
                bells[own] = bells.max() + 1 + found
        return self._split(labels, bells[pieces]), bells[pieces]

    def drawn(self, draw: int) -> Ints:
        """One draw's groups: its sets, parted where their clusters are different bells."""
        clusters = compact(self._clusters[draw])
        bells = contingency(clusters, self._bells).argmax(axis=1)[clusters]
        return self._split(self._linked[draw], bells)

    def _split(self, labels: Ints, bells: Ints) -> Ints:
        """A group that lies mostly in bells gives way to them."""
        gives_way = contingency(labels, np.sign(bells)).argmax(axis=1)[labels] > 0
        in_bells = np.where(bells > 0, labels.max() + bells, -1)
        return self._without_strays(np.where(gives_way, in_bells, labels))

    def _consensus(self, partitions: Ints) -> Ints:
        return self._without_strays(consensus(partitions, self._points.weights))

    def _without_strays(self, labels: Ints) -> Ints:
        """A row with a rare label, or with −1, gets the likeliest common one."""
        common = np.append(self._points.gate.counts(labels, labels.max() + 1), 0)
        if (is_stray := common[labels] < self._points.least).any():
            labels = np.where(is_stray, chances(self._points, labels).argmax(axis=1), labels)
        return by_size(compact(labels), self._points.weights)

    def described(self, labels: Ints) -> Groups:
        """The groups with these rows."""
        points = self._points
        shared = _shared(self._clusters, labels, points.weights, self._count)
        members = np.eye(labels.max() + 1)[labels].T * points.weights
        centres = members @ np.hstack([points.values, points.flags]) / members.sum(axis=1)[:, None]
        return Groups(np.where(shared.any(axis=1), shared.argmax(axis=1), -1), centres)


def consensus(partitions: Ints, weights: Floats) -> Ints:
    """The parts that most of these (draw, row) partitions have.

    From the finest of them, each part votes for the label of most of its rows, and each row takes
    the label that most of its parts voted for. A cut that most draws lack does not last.
    """
    partitions = np.array([compact(labels) for labels in partitions])
    counts, rows = partitions.max(axis=1) + 1, len(weights)
    labels = max(partitions, key=lambda own: entr(np.bincount(own, weights) / weights.sum()).sum())
    partitions = partitions + (np.cumsum(counts) - counts)[:, None]
    for _ in range(12):  # It settles in two or three rounds, and may then swap a few rows for ever.
        ballots = _shared(partitions, labels, weights, counts.sum()).argmax(axis=1)[partitions]
        count = int(labels.max()) + 1
        tally = np.bincount((ballots + count * np.arange(rows)).ravel(), minlength=rows * count)
        labels, before = compact(tally.reshape(rows, count).argmax(axis=1)), labels
        if np.count_nonzero(labels != before) <= rows // 1000:
            break
    return np.asarray(labels)


def _shared(partitions: Ints, labels: Ints, weights: Floats, parts: int) -> Floats:
    """(part, label): the weight of the rows in both. No two draws have a part's number."""
    count = int(labels.max()) + 1
    places, each = (partitions * count + labels).ravel(), np.tile(weights, len(partitions))
    return np.bincount(places, each, parts * count).reshape(parts, count).astype(np.float64)
