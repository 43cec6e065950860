"""The picture of how segments split: a bar for each number, with ribbons between the bars."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.words import wrap
from gibbsmix.report.palette import FAINT, INK, colour, tint
from gibbsmix.report.segments_text import aligned, percent
from gibbsmix.segments.how_many import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAP = 0.006
"""Between two segments, as a share of the width."""
_THINNEST = 0.005
"""A share that has no ribbon, since it could not be seen."""
_LABELLED = 0.04
"""The least share that has room for its figure."""


class Piece(NamedTuple):
    """One segment. Places run from 0 to 1."""

    left: float
    width: float
    share: float
    colour: str


class Ribbon(NamedTuple):
    """The customers that a segment has from one in the bar above."""

    top: float
    bottom: float
    """The two left edges."""
    width: float
    colour: str


class Bar(NamedTuple):
    """One number of segments."""

    number: int
    pieces: list[Piece]
    ribbons: list[Ribbon]


def bars(series: Series, chosen: Ints) -> list[Bar]:
    """A segment lies under those it came from. It is coloured as most of it is in `chosen`."""
    scale, found = 1 - _GAP * (max(series.labels, default=1) - 1), list[Bar]()
    flows, above = iter(series.flows()), np.zeros(0)
    for count, labels in series.labels.items():
        shares = np.bincount(labels, series.weights, count) / series.weights.sum()
        mixes = pd.Series(series.weights).groupby([labels, chosen[series.rows]]).sum().unstack()
        colours = [colour(number) for number in mixes.idxmax(axis=1)]
        flow = scale * next(flows) if found else np.zeros((0, count))
        # The middles of the segments above, weighted by what each gives.
        pull = (above + flow.sum(axis=1) / 2) @ flow / flow.sum(axis=0).clip(1e-12)
        order, lefts = np.lexsort((-shares, pull)), np.zeros(count)
        steps = scale * shares[order] + (1 - scale) / max(count - 1, 1)
        lefts[order] = np.cumsum(steps) - steps
        pieces = list(map(Piece, lefts, scale * shares, shares, colours))
        found.append(Bar(count, pieces, _ribbons(flow, above, lefts, colours)))
        above = lefts
    return found


def _ribbons(flow: Floats, above: Floats, below: Floats, colours: list[str]) -> list[Ribbon]:
    """Those of one segment leave it, and reach it, in the order in which their other ends lie."""
    tops = above[:, None] + flow @ (below[:, None] < below)
    bottoms = below + (above < above[:, None]) @ flow
    return [
        Ribbon(tops[a, b], bottoms[a, b], flow[a, b], colours[b])
        for a, b in np.argwhere(flow >= _THINNEST)
    ]


def plot_splits(picture: list[Bar], ax: "Axes | None") -> "Axes":
    """See `Fit.plot_splits`."""
    from gibbsmix.report.canvas import canvas, ticks, titled

    if not picture:
        raise InputError("the rows are too few or too alike to make so many segments")
    ax, down = canvas(ax, 8, 0.8 + 0.62 * len(picture)), np.linspace(0, 1, 20)
    ease = down * down * (3 - 2 * down)
    for row, bar in enumerate(picture):
        for left, width, share, fill in bar.pieces:
            ax.barh(row, width, 0.36, left, color=tint(fill, 0.6))
            label = percent(share) * bool(share >= _LABELLED)
            ax.text(left + width / 2, row, label, ha="center", va="center", size=8, color=INK)
        for top, bottom, width, fill in bar.ribbons:
            edge, y = top + ease * (bottom - top), row - 0.82 + 0.64 * down
            ax.fill_betweenx(y, edge, edge + width, color=fill, alpha=0.22, linewidth=0)
    ticks(ax, "y", np.arange(len(picture)), [str(bar.number) for bar in picture], color=INK)
    ax.set(xlim=(0, 1), ylim=(len(picture) - 0.7, -0.3), xticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, color=FAINT)
    return titled(ax, "", "number of segments")


def as_text(figures: pd.DataFrame) -> pd.DataFrame:
    """The table of `Fit.compare_segments`, in words."""
    shares = figures.clip(lower=0).map(percent)
    if "replicability" in figures:
        shares["replicability"] = figures["replicability"].map("{:.2f}".format)
    return shares


def caption(figures: pd.DataFrame) -> str:
    """What the table's columns are."""
    sentences = [
        "Explained is the share of the modelled columns' variation that lies between segments.",
        "Replicability alone nearly always favours two." * ("replicability" in figures),
        "Smallest is the share of the smallest segment.",
        f"Outcome is the share explained of {figures.attrs.get('of')}." * ("outcome" in figures),
    ]
    return " ".join(filter(None, sentences))


def summary(figures: pd.DataFrame | None) -> str:
    """For a terminal."""
    if figures is None:
        return ""
    columns = {str(name): column for name, column in as_text(figures).items()}
    return "\n".join(["By the number of segments", *aligned(columns), wrap(caption(figures))])
