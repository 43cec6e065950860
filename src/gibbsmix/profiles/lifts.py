"""What each segment has more of, among the parts of a whole: "2.6× baby, 1.9× frozen"."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import kl_div

from gibbsmix.core.arrays import Floats
from gibbsmix.profiles.members import Members
from gibbsmix.profiles.naming import Traits
from gibbsmix.tables.shares.mix import POOLED, Mix, as_shares, labels

_MORE, _LESS = 1.15, 0.7
"""An index beyond these is worth a word."""
_ENOUGH = 3.0
"""An index that says enough by itself."""
_CHANCE = 3.0
"""In standard errors. Among hundreds of parts, some differ by two in any segment."""
_THIRD = 0.5
"""A third part is named if it tells this share of what the first does."""


class Lifts(NamedTuple):
    """Of one whole."""

    figures: dict[str, Floats]
    """Each part's mean share in each segment, and its index: that over the table's."""
    ranks: dict[str, Floats]
    traits: Traits


def find_lifts(mix: Mix, frame: pd.DataFrame, members: Members) -> Lifts:
    """Every customer counts alike, however much they buy."""
    shares, totals = as_shares(frame[mix.parts])
    means = np.column_stack([members.means(column) for column in shares.T])
    own, usual = means[:-1], means[-1].clip(1e-300)
    index, figures = own / usual, dict[str, Floats]()
    for part, mean, lift in zip(mix.parts, own.T, index.T, strict=True):
        figures |= {f"{part} mix": mean, f"{part} index": lift}

    # A part tells as much as it adds to the divergence of the segment's mix from the table's.
    sizes = np.bincount(members.labels[totals > 0], minlength=members.count).clip(1)
    is_real = np.abs(own - usual) > _CHANCE * np.nanstd(shares, axis=0) / np.sqrt(sizes)[:, None]
    is_real &= [not part.endswith(POOLED) for part in mix.parts]
    telling = np.where(is_real, kl_div(own, usual), 0.0)
    called, names, evidence = labels(mix.parts), [], []
    for segment, chosen in enumerate(map(_named, index, telling)):
        names.append(", ".join(f"{_times(index[segment, k])} {called[k]}" for k in chosen))
        evidence.append(
            "; ".join(
                f"{called[k]} is {own[segment, k]:.1%} of the mix against {usual[k]:.1%} overall"
                for k in chosen
            )
        )
    ranks = {part: members.percentiles(x) for part, x in zip(mix.parts, shares.T, strict=True)}
    # A mix is what these segments are made of, so it counts as the largest of differences.
    ones, strengths = np.ones(members.count), telling.sum(axis=1)
    gaps = (1 - np.eye(members.count)) / 2
    traits = Traits("contrast in the mix", names, evidence, ones / 2, gaps, strengths, 2 * ones)
    return Lifts(figures, ranks, traits)


def _named(index: Floats, telling: Floats) -> list[int]:
    """Two or three parts that a segment has more of. One that it has less of can fill a place."""
    ordered = [int(k) for k in np.argsort(-telling, kind="stable") if telling[k] > 0]
    more = [k for k in ordered if index[k] >= _MORE][:3]
    if len(more) < 2 and not (index[more] >= _ENOUGH).any():
        return more + [k for k in ordered if index[k] <= _LESS][:1]
    return more if telling[more[-1]] >= _THIRD * telling[more[0]] else more[:2]


def _times(index: float) -> str:
    if index < 0.05:
        return "hardly any" if index else "no"
    return f"{index:.0f}×" if index >= 10 else f"{index:.1f}×"
