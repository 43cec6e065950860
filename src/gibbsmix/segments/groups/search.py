"""Natural groups: rows that a valley parts from the rest, or that are a bell of their own."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.posterior.posterior import spaced
from gibbsmix.segments.groups import bells, valleys
from gibbsmix.segments.groups.fits import Fits
from gibbsmix.segments.groups.pool import Pool, compact, consensus

_LEAST_PEOPLE, _SMALL_TABLE = 10, 150
"""Fewer are stray rows, and join the nearest group. In a table under 150 rows, five will do."""
_NEARLY_ALL = 0.8
"""A draw that links this share of the rows has no large second group."""
_VALLEY_DRAWS, _MANY_CLUSTERS = 32, 25
"""A majority of so many seldom changes with the seed. Half must do where each has many clusters."""


class Groups(NamedTuple):
    """Natural groups, from zero and largest first."""

    votes: Ints
    """(cluster,): the group that holds most of its rows, or −1 if the pool has none of them."""
    sizes: Floats
    centres: Floats
    """(group, feature)."""
    is_bell: Bools
    disputed: bool
    """Whether most draws have a valley between large sets of rows, and yet they agree on none."""


class Search:
    """Finds the groups of any of a pool's draws, and does the work for each draw once."""

    def __init__(self, pool: Pool, gate: Gate) -> None:
        self.pool, self._gate = pool, gate[pool.rows]
        self._least = CROWD if pool.weights.sum() < _SMALL_TABLE else _LEAST_PEOPLE
        self._rows, self._fits = valleys.view_rows(pool), Fits(pool, self._least)
        self._linked = cache(lambda draw: valleys.linked(pool, self._rows, draw))
        are_many = len(pool.mixtures.weights) > _MANY_CLUSTERS * len(pool.mixtures)
        self._looked_at = spaced(len(pool.snapshots), _VALLEY_DRAWS // (1 + are_many))

    def groups(self, draws: Ints) -> Groups:
        """The natural groups according to these draws."""
        pool = self.pool
        some = np.intersect1d(draws, self._looked_at)
        some = some if len(some) else draws
        linked = np.array([self._linked(draw) for draw in some])
        parted = self._without_strays(consensus(linked, pool.weights))
        pieces = consensus(pool.clusters[draws], pool.weights)
        homes = np.array([np.bincount(parted[pieces == k]).argmax() for k in np.unique(pieces)])
        pieces = self._without_strays(np.where(homes[pieces] == parted, pieces, -1), parted)
        labels, paired = parted.copy(), np.zeros(len(parted), bool)
        for group in range(parted.max() + 1):
            rows = parted == group
            within, paired[rows] = bells.bells_within(self._fits, some, rows, pieces)
            labels[rows] = labels.max() + 1 + within
        labels = compact(labels)
        labels = np.argsort(np.argsort(-np.bincount(labels, pool.weights), kind="stable"))[labels]
        votes, sizes = pool.votes(labels), np.bincount(labels, pool.weights).astype(np.float64)
        is_bell = [
            paired[labels == g].all() or bells.is_bell(self._fits, votes, labels == g, g)
            for g in range(len(sizes))
        ]
        largest = np.median([np.bincount(sets, pool.weights).max() for sets in linked])
        disputed = bool(len(sizes) == 1 and largest < _NEARLY_ALL * sizes[0])
        return Groups(votes, sizes, self._centres(labels), np.array(is_bell), disputed)

    def _centres(self, labels: Ints) -> Floats:
        parts = (labels == np.arange(labels.max() + 1)[:, None]) * self.pool.weights
        return np.asarray(parts @ self._rows.values / parts.sum(axis=1, keepdims=True).clip(1e-9))

    def _without_strays(self, labels: Ints, within: Ints | None = None) -> Ints:
        """Give rows with a rare label, or −1, the nearest common one of their part of `within`."""
        within = np.zeros_like(labels) if within is None else within
        people = self._gate.counts(labels, labels.max() + 1)
        common = np.append(people >= self._least, False)[labels]
        labels, centres = labels.copy(), self._centres(labels)
        for part in np.unique(within[~common]):
            strays = ~common & (within == part)
            options = np.unique(labels[common & (within == part)])
            if len(options):
                near = centres[options]
                closeness = self._rows.values[strays] @ near.T - (near**2).sum(axis=1) / 2
                labels[strays] = options[closeness.argmax(axis=1)]
            else:
                labels[strays] = labels.max() + 1
        return compact(labels)
