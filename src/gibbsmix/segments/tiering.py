"""Tiers: compact parts of a group, made from its rows alone. They use no posterior draw."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import contingency
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.segments.cutting import Cloud, Cut, Layout
from gibbsmix.segments.tiers import Tiers, soften

SAMPLED_ROWS = 10_000
"""Of a larger table, about so many are cut. A share is then known to half a point."""
USUAL = 5
"""Tiers that a team can keep in mind. A fixed number cannot flip between seeds."""


@dataclass(frozen=True)
class Rows:
    """What tiers are cut from."""

    values: Floats
    """(row, feature)."""
    layout: Layout
    weights: Floats
    gate: Gate
    earlier: Ints | None = None
    """Each row's segment by an earlier model, whose tiers are then the start."""

    def resamples(self, rng: np.random.Generator) -> Iterator["Rows"]:
        """These rows with random weights, which stand for other rows: the Bayesian bootstrap."""
        while True:
            yield replace(self, weights=self.weights * rng.exponential(size=len(self.weights)))

    def cut(self, members: Ints, count: int, room: Floats) -> Tiers:
        """Give one tier after another to the parent where it saves most loss.

        `members` has each row's parent, and `room` the most tiers that each parent may make. There
        are fewer than `count` in all if the rows are too few or too alike.
        """
        rows = [np.flatnonzero(members == parent) for parent in range(len(room))]
        room = np.minimum(room, self.gate.counts(members, len(room)) // CROWD)
        starts = self._starts(members, count, room)

        @cache
        def cloud(b: int) -> Cloud:
            own = rows[b]
            weights = self.weights[own] + 1e-9 * self.weights.mean()
            return Cloud(self.values[own], self.layout, weights, self.gate[own])

        @cache
        def cut(b: int, tiers: int) -> Cut:
            continues = b in starts and tiers == starts[b].max() + 1
            return cloud(b).cut(tiers, starts[b] if continues else None)

        pieces = np.array([starts[b].max() + 1 if b in starts else 1 for b in range(len(room))])
        while pieces.sum() < count and len(open_ := np.flatnonzero(pieces < room)):
            if len(open_) > 1:
                savings = [cut(b, pieces[b]).loss - cut(b, pieces[b] + 1).loss for b in open_]
                open_ = open_[[np.nan_to_num(savings, nan=-math.inf).argmax()]]
            pieces[open_[0]] += 1
        for b in range(len(room)):
            while pieces[b] > 1 and cut(b, pieces[b]).loss == math.inf:
                pieces[b] -= 1
        cuts = {int(b): (cloud(b), cut(b, pieces[b])) for b in np.flatnonzero(pieces > 1)}
        return _as_tiers(cuts, pieces, self.values.shape[1])

    def _starts(self, members: Ints, count: int, room: Floats) -> dict[int, Ints]:
        """For each parent that holds several earlier segments, its rows' tiers then, or −1."""
        if self.earlier is None:
            return {}
        shared = contingency(self.earlier, members)
        homes = np.where(shared.max(axis=1) >= CROWD, shared.argmax(axis=1), -1)
        pieces = np.bincount(homes + 1, minlength=len(room) + 1)[1:].clip(1)
        if pieces.sum() > count:
            return {}
        return {
            int(b): np.where(homes == b, np.cumsum(homes == b) - 1, -1)[self.earlier[members == b]]
            for b in np.flatnonzero((pieces > 1) & (pieces <= room))
        }


def _as_tiers(cuts: dict[int, tuple[Cloud, Cut]], pieces: Ints, features: int) -> Tiers:
    parents, owner = len(pieces), np.repeat(np.arange(len(pieces)), pieces)
    directions = max((cloud.factors.shape[1] for cloud, _ in cuts.values()), default=0)
    tiers = Tiers(
        parent=owner,
        slopes=np.zeros((len(owner), features)),
        intercepts=np.zeros(len(owner)),
        centres=np.zeros((parents, features)),
        factors=np.zeros((parents, features, directions)),
        noise=np.ones((parents, features)),
        softness=np.zeros(parents),
    )
    for b, (cloud, cut) in cuts.items():
        tiers.slopes[owner == b], tiers.intercepts[owner == b] = cut.slopes, cut.intercepts
        tiers.centres[b], tiers.factors[b], tiers.noise[b] = (
            cloud.centre,
            cloud.factors,
            cloud.noise,
        )
    return tiers


def softened(tiers: Tiers, values: Floats, labels: Ints, again: Ints) -> Tiers:
    """With borders as soft as they prove to be, where `again` is the (resample, row) labels.

    A row's mean probability of its best tier is then the share of rows that keep their tier.
    """
    softness = np.zeros(len(tiers.centres))
    for parent in np.unique(tiers.parent[tiers.is_tier]):
        rows = tiers.parent[labels] == parent
        stayed = np.count_nonzero(tiers.parent[again[:, rows]] == parent)
        kept = np.count_nonzero(again[:, rows] == labels[rows]) / max(int(stayed), 1)
        scores = tiers.scores(parent, values[rows])
        behind = scores - scores.max(axis=0)
        low, high = np.log(max(-behind.mean(), 1e-300)) + np.array([-9.0, 3.0])
        for _ in range(12):
            middle = (low + high) / 2
            is_too_sure = soften(behind, np.exp(middle)).max(axis=0).mean() > kept
            low, high = (middle, high) if is_too_sure else (low, middle)
        softness[parent] = np.exp(low)
    return tiers._replace(softness=softness)
