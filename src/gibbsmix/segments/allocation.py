"""From natural groups to segments: how many, which groups merge, and which may be cut."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.partitions import compact, contingency
from gibbsmix.segments.cutting import Cloud
from gibbsmix.segments.groups.merging import mergers
from gibbsmix.segments.response_style import Level
from gibbsmix.segments.tiering import USUAL, Rows

MOST = 12
"""By default, more natural groups than this are merged."""
_DOMINANT = 0.5
"""The share of the table's spread that a group holds within itself, if it is to be cut."""
_SLIVER = 0.01
"""If enough segments are asked for, each group with this share of the rows is sure of its own."""
_SHAPE, _NOISE = 0.07, 4.0
"""A group is one Gaussian unless two draws' clusters tell so much of each other: in nats for each
row, and for each log of the rows. The tiles of a shape tell 0.25 a row or more."""

Wanted = int | Literal["natural"] | None


class Request(NamedTuple):
    """What a user asked for."""

    wanted: Wanted
    weights: Floats | None = None
    """Of each row."""
    earlier: Ints | None = None
    """Each row's segment by an earlier model."""
    level: Level = "one"


class Plan(NamedTuple):
    """What the tiers are cut from."""

    parents: Ints
    """(group,)."""
    members: Ints
    """(row,): its parent."""
    segments: int
    room: Floats
    """(parent,): the most segments that each may make."""


class Allocation:
    """Plans the segments of some rows, for any natural groups that they may have."""

    def __init__(self, rows: Rows, floors: Bools, clusters: Ints) -> None:
        """Spread is measured in ranks, so that a few far rows do not hold most of it.

        Args:
            rows: What tiers would be cut from.
            floors: (row, numeric column): the cells at a floor. They count as blank, so that
                those who bought nothing do not take the spread from those who did.
            clusters: (draw, row), for a few draws that are far apart.
        """
        self._rows, self._clusters = rows, clusters
        self._at_a_floor = floors.any(axis=1)
        numbers, flags = np.hsplit(rows.values, [rows.layout.numeric])
        ranks = pd.DataFrame(numbers).mask(floors).rank(pct=True) * np.sqrt(12)
        layout = rows.layout._replace(level="full")
        self._points = Cloud(np.hstack([ranks, flags]), layout, rows.weights, rows.gate).points

    def plan(self, chances: Floats, centres: Floats, wanted: Wanted) -> Plan:
        """From the (row, group) probabilities and the (group, feature) centres."""
        homes, groups = chances.argmax(axis=1), len(centres)
        sizes = np.bincount(homes, self._rows.weights, groups).astype(np.float64)
        count, room, claims = _count(wanted, sizes / sizes.sum(), self._needs_tiers(homes, groups))
        for parents in mergers(sizes, centres):
            merged = parents.max() + 1
            members = (chances @ np.eye(merged)[parents]).argmax(axis=1)
            fits = merged + (claims - 1).sum() <= count
            if fits and self._rows.gate.crowded(members, merged).all():
                break
        return Plan(parents, members, count, np.bincount(parents, room - 1) + np.float64(1))

    def _needs_tiers(self, homes: Ints, groups: int) -> Bools:
        """(group,): true of one that dominates, unless it is one Gaussian and no survey."""
        members = np.eye(groups)[homes] * self._rows.weights[:, None]
        squares = (self._points**2).sum(axis=0) @ members
        within = squares - ((self._points @ members) ** 2).sum(axis=0) / members.sum(0).clip(1e-9)
        needs = within >= _DOMINANT * squares.sum()
        for group in () if self._rows.layout.batteries else np.flatnonzero(needs):
            # Together with those who bought nothing, one Gaussian of buyers has a shape.
            rows = (homes == group) | self._at_a_floor
            needs[group] = rows.any() and has_shape(self._clusters[:, rows])
        return np.asarray(needs)


def _count(wanted: Wanted, shares: Floats, needs_tiers: Bools) -> tuple[int, Floats, Floats]:
    """How many segments, the most that each group may make, and how many it has a claim to.

    A claim keeps many small groups from taking every segment, and leaving most rows in one.
    """
    ones = np.ones(len(shares))
    if wanted == "natural":
        return len(shares), ones, ones
    if wanted is not None:
        spare = wanted - np.count_nonzero(shares >= _SLIVER) * (wanted >= len(shares))
        return wanted, wanted * ones, np.floor(wanted * shares * needs_tiers).clip(1, spare + 1)
    claims, room = (
        np.rint(USUAL * shares * needs_tiers).clip(1),
        np.where(needs_tiers, USUAL, 1),
    )
    return int(min(max(claims.sum(), USUAL), room.sum(), MOST)), room * ones, claims


def has_shape(clusters: Ints) -> bool:
    """Whether these (draw, row) partitions tell much of each other.

    Draws that split one Gaussian do so at random. Draws that tile a shape do so alike.
    """
    found, rows = [], clusters.shape[1]
    for one, other in zip(clusters, np.roll(clusters, len(clusters) // 2, axis=0), strict=True):
        joint = contingency(compact(one), compact(other)) / rows
        shared = entr(joint.sum(axis=0)).sum() + entr(joint.sum(axis=1)).sum() - entr(joint).sum()
        found.append(shared - (np.count_nonzero(joint) - sum(joint.shape) + 1) / (2 * rows))
    return bool(np.median(found) > _SHAPE + _NOISE * np.log(rows) / rows)
