"""The figures behind the report's charts. Places are percentages of a chart's width or height."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.posterior.posterior import spaced
from gibbsmix.profiles.left_out import separation
from gibbsmix.report.k_range import binned_k, likely_k
from gibbsmix.report.map_axes import round_step
from gibbsmix.segments.record import Segmentation
from gibbsmix.tables.read.values import as_floats

_MOST_BARS, _MOST_LABELS, _TRACE_POINTS, _MOST_PANELS = 40, 8, 120, 90


class Span(NamedTuple):
    """A value and its interval, and their places on a scale that other spans share."""

    label: Any
    figures: tuple[Any, ...]
    places: Floats


class Panel(NamedTuple):
    """One column across the segments: a quantity's `spans`, or a category's `shares` by level."""

    name: str
    spans: list[Span]
    shares: dict[str, list[float]]
    key: str = ""
    """What the points of a worded rating stand for."""


def spans(table: pd.DataFrame) -> list[Span]:
    """From three columns: the value, and its lower and upper ends."""
    values = np.column_stack([as_floats(column) for _, column in table.items()])
    seen = values[np.isfinite(values)]
    low, high = (seen.min(), seen.max()) if len(seen) else (0.0, 0.0)
    places = 100 * (values - low) / (high - low) if high > low else 0 * values + 50
    rows = zip(table.itertuples(), places, strict=True)
    return [Span(label, tuple(figures), own) for (label, *figures), own in rows]


def spans_about_zero(table: pd.DataFrame) -> tuple[list[Span], float]:
    """`spans` on a scale that holds zero, and the place of zero."""
    *own, zero = spans(pd.concat([table, table.iloc[:1].map(lambda _: 0.0)]))
    return own, float(zero.places[0])


def panels(segments: Segmentation) -> tuple[list[Panel], list[Panel]]:
    """The modelled columns, those that separate segments most first, and the describing ones."""
    profiles, frame = segments.profiles, segments.fitted("report").frame
    labels = segments.labels.to_numpy()
    reach = {str(name): separation(frame[name], labels)[0] for name in frame}
    ordered = sorted(reach, key=lambda name: -reach[name])
    used = set(segments.encoding.modelled)
    modelled = [name for name in ordered if name in used]

    survey = segments.encoding.survey

    def panel(name: str) -> Panel:
        title = f"{name}: {survey.questions[name]}" if name in survey.questions else name
        if not isinstance(frame[name].dtype, pd.CategoricalDtype):
            quartiles = profiles[[f"{name} {x}" for x in ("median", "q25", "q75")]]
            return Panel(title, spans(quartiles), {}, survey.key(name))
        levels = {f"{name}={level}": level for level in [*frame[name].cat.categories, "(rest)"]}
        return Panel(title, [], {levels[k]: list(profiles[k]) for k in profiles if k in levels})

    describing = [name for name in ordered if name not in used]
    first, second = ([panel(x) for x in names[:_MOST_PANELS]] for names in (modelled, describing))
    return first, [one for one in second if one.spans or one.shares]


def ribbons(top: "pd.Series[float]", bottom: "pd.Series[float]") -> dict[Any, str]:
    """For each segment, the SVG path from its part of one stacked bar to its part of another."""
    if (bottom < 0).any():
        return {}
    above, below = (100 * np.append(0, shares.fillna(0).cumsum()) for shares in (top, bottom))
    corners = np.column_stack([above[:-1], above[1:], below[:-1], below[1:]])
    return {number: ribbon(*own) for number, own in zip(top.index, corners, strict=True)}


def ribbon(*corners: float) -> str:
    """The SVG path from a left and a right place at the top to those at the bottom."""
    return "M{0},0 C{0},50 {2},50 {2},100 H{3} C{3},50 {1},50 {1},0Z".format(*np.round(corners, 2))


def k_bars(table: pd.DataFrame) -> dict[str, Any]:
    """Heights of the prior and the posterior, and ticks."""
    bins = binned_k(likely_k(table[["prior", "posterior"]], 0.01), _MOST_BARS)
    top = 1.05 * bins.to_numpy().max()
    every, step = math.ceil(len(bins) / _MOST_LABELS), round_step(top, 5)
    return {
        "bars": [(label, 100 * a / top, 100 * b / top) for label, a, b in bins.itertuples()],
        "x": {str(bins.index[i]): (i + 0.5) / len(bins) for i in range(0, len(bins), every)},
        "y": {f"{100 * share:.3g}%": share / top for share in np.arange(0, top, step)},
    }


def k_traces(k: Floats) -> dict[str, Any]:
    """Each chain's K as the points of a line, and ticks."""
    draws = k.shape[1]
    picks = spaced(draws, _TRACE_POINTS)
    low, high = int(k[:, picks].min()) - 1, int(k[:, picks].max()) + 1
    across, up = 100 * picks / max(draws - 1, 1), 100 * (high - k[:, picks]) / (high - low)
    rise, run = (max(int(round_step(span, 5)), 1) for span in (high - low, draws))
    marks = range(math.ceil(low / rise) * rise, high + 1, rise)
    return {
        "lines": [" ".join(map("{:.1f},{:.1f}".format, across, chain)) for chain in up],
        "x": {f"{draw:,}": draw / draws for draw in range(0, int(0.95 * draws) + 1, run)},
        "y": {str(value): (value - low) / (high - low) for value in marks},
    }
