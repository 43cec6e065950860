"""Plots of segments: profiles, the customer map and migration."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.patches import Patch

from gibbsmix.core.errors import InputError
from gibbsmix.core.words import plural
from gibbsmix.outcomes.migration import apart
from gibbsmix.report.canvas import canvas, legend, ticks, titled
from gibbsmix.report.customer_map import ASPECT, customer_map
from gibbsmix.report.palette import FAINT, INK, colour, ink_on, shade, tint
from gibbsmix.report.segments_text import full_names
from gibbsmix.segments.record import Segmentation

_MOST_COLUMNS = 20
_GAP = 0.025
"""Between the bars of a migration, as a share of all customers."""


def plot_profiles(segments: Segmentation, ax: Axes | None) -> Axes:
    """See `Segments.plot_profiles`."""
    ranks = segments.ranks
    if ranks.empty:
        raise InputError("no numeric column was modelled: see the shares in profiles")
    ranks = 100 * ranks[(ranks.max() - ranks.min()).nlargest(_MOST_COLUMNS).index]
    rows = np.arange(ranks.shape[1])
    ax = canvas(ax, 8, 1.4 + 0.48 * len(rows) + 0.18 * len(segments))
    ax.hlines(rows, 0, 100, tint(FAINT, 0.6), linewidth=1)
    ax.axvline(50, color=FAINT, linewidth=1)
    for row, (_, column) in enumerate(ranks.items()):
        previous, lift = -np.inf, 0.0
        for place in np.argsort(column.to_numpy()):
            # Neighbours step aside, so that both numbers can be read.
            value = column.iloc[place]
            lift = (0.24 if lift <= 0 else -0.24) if value - previous < 2.6 else 0.0
            _badge(ax, value, row + lift, int(segments.numbers[place]))
            previous = value
    ticks(ax, "y", rows, ranks.columns, color=INK)
    ticks(ax, "x", [0, 25, 50, 75, 100], ["0", "25", "50\ntypical", "75", "100"])
    ax.set(xlim=(-2, 102), ylim=(len(rows) - 0.4, -0.6))
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    _key(ax, segments)
    return titled(ax, f"mean percentile of the segment's {plural(segments.noun)}", "")


def plot_map(segments: Segmentation, ax: Axes | None) -> Axes:
    """See `Segments.plot_map`."""
    if (found := customer_map(segments)) is None:
        raise InputError(
            "a map needs a numeric column or segments to tell apart, and more customers than these"
        )
    ax, dots = canvas(ax, 8, 5.2 + 0.15 * len(segments)), found.dots
    widths = 2 * dots["radius"].to_numpy()
    circles = EllipseCollection(
        widths,
        widths / ASPECT,
        np.zeros(len(dots)),
        units="xy",
        offsets=dots[["x", "y"]].to_numpy(),
        offset_transform=ax.transData,
        facecolors=list(map(shade, dots["segment"], dots["certainty"])),
    )
    ax.add_collection(circles)
    for number, (x, y) in found.centres.items():
        _badge(ax, x, y, number, size=11)
    ticks(ax, "x", list(found.x.ticks.values()), found.x.ticks)
    ticks(ax, "y", list(found.y.ticks.values()), found.y.ticks)
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect=ASPECT)
    _key(ax, segments)
    return titled(ax, found.x.title, found.y.title)


def plot_migration(segments: Segmentation, ax: Axes | None) -> Axes:
    """See `Segments.plot_migration`."""
    if segments.migration is None:
        raise InputError("there is no migration: it comes from fit.segments(like=earlier)")
    own, redrawn = apart(segments.migration)
    moves = own + redrawn
    ax, shares = canvas(ax, 8, 4.6), moves.to_numpy() / moves.to_numpy().sum()
    tops = []
    for side, numbers in enumerate((moves.index, moves.columns)):
        sizes, counts = shares.sum(axis=1 - side), moves.to_numpy().sum(axis=1 - side)
        tops.append(np.cumsum(sizes + _GAP) - sizes)
        colours = [colour(number) if number else FAINT for number in numbers]
        ax.bar(side * 1.04 - 0.02, sizes, 0.04, tops[side], color=colours)
        for number, middle, count in zip(numbers, tops[side] + sizes / 2, counts, strict=True):
            if number:
                _badge(ax, side * 1.16 - 0.08, middle, number)
            align = "left" if side else "right"
            label = f"{count:,}" if number else f"{'gone' if side else 'new'}\n{count:,}"
            ax.text(side * 1.24 - 0.12, middle, label, ha=align, va="center", size="small")
    x = np.linspace(0, 1, 50)
    ease = x * x * (3 - 2 * x)
    for before, now in np.argwhere(shares):
        left = tops[0][before] + shares[before, :now].sum()
        top = left + ease * (tops[1][now] + shares[:before, now].sum() - left)
        fill = colour(moves.index[before]) if moves.index[before] else FAINT
        bottom = top + shares[before, now]
        middle = bottom - redrawn.to_numpy()[before, now] / moves.to_numpy().sum()
        ax.fill_between(x, top, middle, color=fill, alpha=0.4, linewidth=0)
        ax.fill_between(x, middle, bottom, color=FAINT, alpha=0.4, linewidth=0, hatch="///")
    if redrawn.any(axis=None):
        ax.set_xlabel("Hatched: only a border moved")
    ax.set(xlim=(-0.3, 1.3), ylim=(1 + _GAP * (max(shares.shape) + 1), 0), yticks=[])
    ticks(ax, "x", [-0.02, 1.02], [str(moves.index.name), "segment now"])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    _key(ax, segments)
    return ax


def _badge(ax: Axes, x: float, y: float, number: int, size: float = 8) -> None:
    fill = colour(number)
    box = {
        "boxstyle": "circle,pad=0.3",
        "facecolor": fill,
        "edgecolor": "white",
        "linewidth": size / 6,
    }
    ink = ink_on(fill)
    ax.text(
        x, y, str(number), color=ink, ha="center", va="center", size=size, weight="bold", bbox=box
    )


def _key(ax: Axes, segments: Segmentation) -> None:
    entries = {f"{n}  {name}": Patch(color=colour(n)) for n, name in full_names(segments).items()}
    legend(ax, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, handlelength=0.9)
