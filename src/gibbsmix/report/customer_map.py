"""A map of customers as a lattice of dots. It is smoothed, and no dot is a customer."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from gibbsmix.core.arrays import Floats
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.words import plural
from gibbsmix.report.map_axes import Axis, choose_axes
from gibbsmix.segments.record import Segmentation

ACROSS, UP = 112, 36
"""Every other cell of this grid holds a dot, which makes the lattice hexagonal."""
ASPECT = UP * math.sqrt(3) / ACROSS
_MOST_CELLS, _MOST_ROWS = 2_000_000, 50_000
_APART = 0.06


class CustomerMap(NamedTuple):
    """Places run from 0 to 1 on both axes."""

    x: Axis
    y: Axis
    dots: pd.DataFrame
    """`x`, `y`, `radius` as a share of the width, the likeliest `segment` and its `certainty`."""
    centres: dict[int, tuple[float, float]]
    """Where to write each segment's number."""
    is_flat: bool
    """With one column, the dots are stacked into its histogram."""


def customer_map(segments: Segmentation) -> CustomerMap | None:
    """None where there is nothing to draw, or too few customers to hide each among others."""
    fitted, encoding = segments.fitted("map"), segments.encoding
    rng = np.random.default_rng(0)
    rows = fitted.gate.one_row_each(len(fitted.frame), rng)
    most = min(_MOST_ROWS, _MOST_CELLS // max(len(encoding.numeric), 1))
    picked = rng.choice(rows, min(len(rows), most), replace=False)
    chances = fitted.probabilities.to_numpy()[picked].astype(np.float64)
    frame = encoding.with_axes(fitted.frame.iloc[picked], shrunk=True)
    axes = choose_axes(frame, encoding, chances.argmax(axis=1))
    if not axes:
        return None
    is_flat = len(axes) == 1
    if is_flat:
        axes.append(Axis(plural(segments.noun), np.full(len(picked), 0.5), {}))
    bandwidth = float(np.clip(0.09 * len(picked) ** -0.25, 0.011, 0.05))
    mass, neighbours = _smooth(axes, chances, bandwidth)
    across, up = np.meshgrid(np.arange(ACROSS), np.arange(UP), indexing="ij")
    total = mass.sum(axis=0)
    if is_flat:
        mass, total, neighbours = (x[..., [UP // 2] * UP] for x in (mass, total, neighbours))
        shown, size = (up + 0.5) / UP < 0.95 * total / total.max(), np.full(total.shape, 0.9)
    else:
        shown = total > 0.35
        busy = np.quantile(total[shown], 0.95) if shown.any() else 1.0
        size = 0.96 * np.minimum(total / busy, 1) ** 0.36
    shown &= (neighbours >= CROWD) & ((across + up) % 2 == 0)
    if not shown.any():
        return None
    dots = pd.DataFrame(
        {
            "x": (across[shown] + 0.5) / ACROSS,
            "y": (up[shown] + 0.5) / UP,
            "radius": np.maximum(size[shown], 0.18) / ACROSS,
            "segment": segments.numbers[mass.argmax(axis=0)[shown]],
            "certainty": mass.max(axis=0)[shown] / total[shown],
        }
    )
    centres = dict(zip(segments.names, _centres(dots, mass[:, shown]), strict=True))
    return CustomerMap(axes[0], axes[1], dots, centres, is_flat)


def _smooth(axes: list[Axis], chances: Floats, bandwidth: float) -> tuple[Floats, Floats]:
    """Each segment's smoothed mass on the grid, and how many customers are near each cell."""
    edges = [np.linspace(0, 1, cells + 1) for cells in (ACROSS, UP)]
    x, y = (np.nan_to_num(axis.places, nan=-1) for axis in axes)
    counts = np.array([np.histogram2d(x, y, edges, weights=own)[0] for own in chances.T])
    left, right = (
        np.abs(edge[1:, None] - edge[1:]) * length / bandwidth
        for edge, length in zip(edges, (1, ASPECT), strict=True)
    )
    mass = np.exp(-(left**2) / 2) @ counts @ np.exp(-(right**2) / 2)
    return mass, ((left <= 3.5) @ counts.sum(axis=0) @ (right <= 3.5)).round()


def _centres(dots: pd.DataFrame, masses: Floats) -> list[tuple[float, float]]:
    """Where each segment is densest, or the next best dot if another's number is already there."""
    places = dots[["x", "y"]].to_numpy()
    squares = cdist(places, places, "sqeuclidean", w=[1, ASPECT**2]).astype(np.float32)
    free, centres = np.ones(len(dots), bool), []
    # The exponent is capped because numbers that underflow are slow to compute with.
    for around in masses @ np.exp(-np.minimum(squares / 0.003, 30)):
        best = (around * free).argmax()
        free &= squares[best] > _APART**2
        centres.append((float(places[best, 0]), float(places[best, 1])))
    return centres
