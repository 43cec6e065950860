"""The posterior predictive density of one or two columns, with its credible band."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.posterior.posterior import CREDIBLE, spaced
from gibbsmix.report.canvas import canvas, legend, titled
from gibbsmix.report.palette import FAINT, INK, MUTED, SLATE, tint
from gibbsmix.tables.names import find_name
from gibbsmix.tables.read.values import as_floats, from_days
from gibbsmix.tables.table import Table

Density = Callable[[pd.DataFrame, list[str]], pd.DataFrame]

_BAND, _BAND_LABEL = tint(SLATE, 0.3), f"{CREDIBLE:.0%} credible band"
_CONTOURS: dict[float, Literal["solid", "dashed"]] = {0.5: "solid", 0.9: "dashed"}
_MOST_POINTS = 3000


def plot_density(
    table: Table, density: Density, columns: Sequence[str] | str | None, ax: Axes | None
) -> Axes:
    """See `Fit.plot_density`."""
    numeric = table.encoding.numeric
    wanted = numeric[:2] if columns is None else [columns] if isinstance(columns, str) else columns
    names = [find_name(name, numeric) for name in wanted]
    if len(names) not in (1, 2) or len(set(names)) < len(names):
        raise InputError(f"a density is drawn for one or two numeric columns, got {names}")
    grids = [_grid(table, name, 300 if len(names) == 1 else 70) for name in names]
    mesh = np.meshgrid(*grids)
    points = {name: _shown(table, name, x.ravel()) for name, x in zip(names, mesh, strict=True)}
    bands = density(pd.DataFrame(points), names).to_numpy().T.reshape(3, *mesh[0].shape)
    if len(names) == 1:
        return _curve(canvas(ax), table, names[0], grids[0], bands)
    return _contours(canvas(ax, 6.4, 5), table, names, grids, bands)


def _grid(table: Table, name: str, points: int) -> Floats:
    """Even on the latent scale, so that it is fine where a skewed amount is dense."""
    scale = table.encoding.scales[name]
    latent = scale.to_latent(as_floats(table.with_axes[name]))
    low, high = np.nanquantile(latent, [0.005, 0.995], method="nearest")
    margin = 0.08 * (high - low) or 1.0
    ends = scale.from_latent(np.array([low - margin, high + margin]))
    least = scale.floor if scale.floor is not None else 0 if scale.never_negative else -np.inf
    most = np.inf if scale.ceiling is None else scale.ceiling
    low, high = scale.to_latent(ends.clip(least - scale.step / 2, most + scale.step / 2))
    return scale.from_latent(np.linspace(low, high, points))


def _shown(table: Table, name: str, values: Floats) -> Any:
    return from_days(values).to_numpy() if name in table.encoding.dates else values


def _curve(ax: Axes, table: Table, name: str, grid: Floats, bands: Floats) -> Axes:
    values, step = as_floats(table.with_axes[name].dropna()), table.encoding.scales[name].step
    width = (grid[-1] - grid[0]) / np.clip(2 * np.sqrt(len(values)), 10, 60)
    start = grid[0]
    if step:  # Whole steps to a bar, or the histogram of a count would be a comb.
        width = step * np.ceil(width / step)
        start = values[0] + step * (np.floor((start - values[0]) / step + 0.51) - 0.5)
    counts, edges = np.histogram(values, np.arange(start, grid[-1] + width, width))
    x, heights = _shown(table, name, grid), counts / len(values) / width
    data = ax.fill_between(
        _shown(table, name, edges), [*heights, 0], step="post", color=tint(FAINT, 0.5), linewidth=0
    )
    band = ax.fill_between(x, bands[1], bands[2], color=SLATE, alpha=0.3, linewidth=0)
    (mean,) = ax.plot(x, bands[0], color=INK, linewidth=1.5)
    legend(ax, {"data": data, "posterior mean": mean, _BAND_LABEL: band})
    ax.set_ylim(0, 1.15 * max(heights.max(), np.quantile(bands[2], 0.97)))
    return titled(ax, name, "density")


def _contours(ax: Axes, table: Table, names: list[str], grids: list[Floats], bands: Floats) -> Axes:
    """The band around a contour is where the density could be at that contour's level."""
    mean, lower, upper = bands
    order = np.argsort(-mean.ravel())
    mass = np.cumsum((mean * np.outer(*map(np.gradient, grids[::-1]))).ravel()[order])
    x, y = (_shown(table, name, grid) for name, grid in zip(names, grids, strict=True))
    entries: dict[str, Any] = {}
    for share, dashes in _CONTOURS.items():
        level = mean.ravel()[order[np.searchsorted(mass, share * mass[-1])]]
        inside = np.minimum(upper / level - 1, 1 - lower / level)
        ax.contourf(x, y, inside, [0, 2], colors=[SLATE], alpha=0.25)
        ax.contour(x, y, mean, [level], colors=[INK], linewidths=1.2, linestyles=dashes)
        entries[f"densest {share:.0%}"] = Line2D([], [], color=INK, linestyle=dashes)
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    some = table.with_axes.iloc[spaced(len(table.frame), _MOST_POINTS)]
    ax.scatter(some[names[0]], some[names[1]], 6, MUTED, alpha=0.5, linewidths=0)
    ax.set(**limits)
    entries[_BAND_LABEL] = Patch(color=_BAND)
    legend(ax, entries, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return titled(ax, *names)
