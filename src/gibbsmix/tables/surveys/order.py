"""The order of the labels that several columns share, found from the answers alone.

A label's profile is what those who gave it answered elsewhere. Neighbours on a scale have like
profiles, so the order is the shortest path through them. It is kept if it explains the columns'
association about as well as the labels do with no order, which is not so for brands.
"""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints

_EVIDENT = 4
"""How many standard errors the association must lie beyond chance for an order to show."""
_ABOUT_AS_WELL, _IF_WORDED_SO = 0.85, 0.5
"""The share of the association that an order must explain. Real scales often miss the first, since
some people favour both extremes. So the second serves where the words look like a scale's."""
_RARE, _SPOILS = 0.2, 0.25
"""A rare label that costs an order this much of that share is off the scale, like "don't know"."""


def find_order(codes: Ints, size: int, looks_ordered: bool) -> list[int] | None:
    """The labels on the scale, in order. `codes` is (row, column), and a gap in it is −1."""
    labels = np.arange(size)
    explained, order = _best_order(codes, labels)
    if size >= 5 and 0 < explained < _ABOUT_AS_WELL:
        rare = labels[np.bincount(codes[codes >= 0], minlength=size) < _RARE * (codes >= 0).sum()]
        trials = [_best_order(codes, labels[labels != one]) for one in rare]
        without = max([(explained, order), *trials])
        explained, order = without if without[0] > explained + _SPOILS else (explained, order)
    return order if explained > (_IF_WORDED_SO if looks_ordered else _ABOUT_AS_WELL) else None


def _best_order(codes: Ints, labels: Ints) -> tuple[float, list[int]]:
    """The share of the pairs' χ² beyond chance that it explains, and the order."""
    given = (codes[:, :, None] == labels).astype(float)
    answered, (_, columns, size) = given.sum(axis=2), given.shape
    shares = (given.sum(axis=0) / answered.sum(axis=0).clip(1)[:, None]).clip(1e-9)
    both = answered.T @ answered * (1 - np.eye(columns))
    centred = (given - answered[:, :, None] * shares).reshape(len(codes), -1)
    # (column, label, other column, label): observed less expected counts, in Pearson's units.
    tables = (centred.T @ centred).reshape(columns, size, columns, size) / np.sqrt(shares)
    tables *= ((both > 0) / np.sqrt(both.clip(1)))[:, None, :, None]
    freedoms = given.any(axis=0).sum(axis=1) - 1
    freedom = (np.outer(freedoms, freedoms) * (both > 0)).sum()
    excess = (tables**2 / shares[:, :, None, None]).sum() - freedom
    if excess < _EVIDENT * 2 * np.sqrt(freedom + 1):
        return 0.0, []
    pooled = shares.mean(axis=0)
    profiles = tables.transpose(1, 0, 2, 3).reshape(size, -1) / pooled[:, None]
    by_chance = (1 / pooled + 1 / pooled[:, None]) * freedom / (size - 1)
    order = _shortest_path(((profiles - profiles[:, None]) ** 2).sum(axis=2) - by_chance)
    points = pd.DataFrame(np.where(answered, given @ np.argsort(order), np.nan))
    squares = np.nan_to_num(points.corr().to_numpy()) ** 2 - 1 / both.clip(1)
    # Points that were cut from normal variables give a χ² of about n (r² + r⁴). The second
    # term is capped, or three brands that nearly always go together would pass for a scale.
    by_order = squares * (1 + np.minimum(squares, 0.5))
    return float((both * by_order).sum() / excess), labels[order].tolist()


def _shortest_path(distances: Floats) -> list[int]:
    """Through every label, by Held and Karp's recursion on the set so far and its last label."""
    labels = range(len(distances))
    best = {(frozenset([label]), label): (0.0, [label]) for label in labels}
    for _ in labels[1:]:
        longer: dict[tuple[frozenset[int], int], tuple[float, list[int]]] = {}
        for (seen, last), (length, path) in best.items():
            for label in set(labels) - seen:
                key, option = (
                    (seen | {label}, label),
                    (length + distances[last, label], [*path, label]),
                )
                longer[key] = min(option, longer.get(key, option))
        best = longer
    path = min(best.values())[1]
    return min(path, path[::-1])
