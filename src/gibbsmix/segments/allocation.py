"""From natural groups to segments: how many, which groups merge, and which are cut."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import contingency
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.segments.cutting import Block, Cut, Layout
from gibbsmix.segments.groups.merging import mergers
from gibbsmix.segments.groups.search import Groups
from gibbsmix.segments.tiers import Tiers

USUAL, MOST = 5, 8
"""Segments that a team can keep in mind. A fixed number cannot flip between seeds."""
_LEAST_SHARE = 0.05
"""By default, a group makes no more tiers than it has such shares of the table."""

Wanted = int | Literal["natural"] | None


class Decision(NamedTuple):
    """Segments, and what they are made of."""

    groups: Groups
    blocks: Ints
    """(group,)."""
    tiers: Tiers
    labels: Ints
    """Of the rows that it was made on."""


@dataclass(frozen=True)
class Problem:
    """The rows that segments are decided on, and what was asked for."""

    values: Floats
    """(row, feature)."""
    layout: Layout
    weights: Floats
    gate: Gate
    wanted: Wanted
    earlier: Ints | None
    """Each row's segment by an earlier model, whose tiers are then the start."""

    def decide(self, groups: Groups, chances: Floats) -> Decision:
        """With these (row, group) probabilities. It makes fewer than were wanted if it must."""
        homes = chances.argmax(axis=1)
        sizes = np.bincount(homes, self.weights, len(groups.sizes)).astype(np.float64)
        count, room, due = _count(sizes / sizes.sum(), groups, self.wanted)
        for blocks in mergers(sizes, groups.centres):
            members = (chances @ np.eye(blocks.max() + 1)[blocks]).argmax(axis=1)
            needed = np.bincount(blocks, due - 1).sum() + blocks.max() + 1
            if needed <= count and self.gate.crowded(members, blocks.max() + 1).all():
                break
        room = np.bincount(blocks, room - 1) + np.float64(1)
        tiers = self._cut(members, count, room)
        return Decision(groups, blocks, tiers, tiers.labels(members, self.values))

    def cut_whole(self, count: int) -> Tiers:
        """All the rows as one block."""
        return self._cut(np.zeros(len(self.values), np.int64), count, np.array([count], float))

    def _cut(self, members: Ints, count: int, room: Floats) -> Tiers:
        """Give one tier after another to the block where it saves most loss."""
        rows = [np.flatnonzero(members == block) for block in range(len(room))]
        room = np.minimum(room, self.gate.counts(members, len(room)) // CROWD)
        starts = self._starts(members, count, room)

        @cache
        def block(b: int) -> Block:
            own = rows[b]
            weights = self.weights[own] + 1e-9 * self.weights.mean()
            return Block(self.values[own], self.layout, weights, self.gate[own])

        @cache
        def cut(b: int, tiers: int) -> Cut:
            continues = b in starts and tiers == starts[b].max() + 1
            return block(b).cut(tiers, starts[b] if continues else None)

        pieces = np.array([starts[b].max() + 1 if b in starts else 1 for b in range(len(room))])
        while pieces.sum() < count and len(open_ := np.flatnonzero(pieces < room)):
            if len(open_) > 1:
                savings = [cut(b, pieces[b]).loss - cut(b, pieces[b] + 1).loss for b in open_]
                open_ = open_[[np.nan_to_num(savings, nan=-math.inf).argmax()]]
            pieces[open_[0]] += 1
        for b in range(len(room)):
            while pieces[b] > 1 and cut(b, pieces[b]).loss == math.inf:
                pieces[b] -= 1
        cuts = {int(b): (block(b), cut(b, pieces[b])) for b in np.flatnonzero(pieces > 1)}
        return _as_tiers(cuts, pieces, self.values.shape[1])

    def _starts(self, members: Ints, count: int, room: Floats) -> dict[int, Ints]:
        """For each block that holds several earlier segments, its rows' tiers then, or −1."""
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


def _count(shares: Floats, groups: Groups, wanted: Wanted) -> tuple[int, Floats, Floats]:
    """How many segments, the most that each group may make, and how many it has a claim to.

    A claim keeps many small groups from taking every segment, and leaving most rows in one.
    """
    ones, is_cut = np.ones(len(shares)), ~groups.is_bell
    if wanted == "natural":
        return len(shares), ones, ones
    if wanted is not None:
        claims = np.floor(wanted * shares * is_cut).clip(1) if wanted < len(shares) else ones
        return wanted, wanted * ones, claims
    claims = np.rint(USUAL * shares * is_cut).clip(1)
    room = np.floor(shares * is_cut / _LEAST_SHARE).clip(1)
    return int(min(max(claims.sum(), USUAL), room.sum(), MOST)), room, claims


def _as_tiers(cuts: dict[int, tuple[Block, Cut]], pieces: Ints, features: int) -> Tiers:
    blocks, owner = len(pieces), np.repeat(np.arange(len(pieces)), pieces)
    directions = max((block.factors.shape[1] for block, _ in cuts.values()), default=0)
    tiers = Tiers(
        block=owner,
        slopes=np.zeros((len(owner), features)),
        intercepts=np.zeros(len(owner)),
        centres=np.zeros((blocks, features)),
        factors=np.zeros((blocks, features, directions)),
        noise=np.ones((blocks, features)),
        softness=np.zeros(blocks),
    )
    for b, (block, cut) in cuts.items():
        tiers.slopes[owner == b], tiers.intercepts[owner == b] = cut.slopes, cut.intercepts
        tiers.centres[b], tiers.factors[b], tiers.noise[b] = (
            block.centre,
            block.factors,
            block.noise,
        )
    return tiers
