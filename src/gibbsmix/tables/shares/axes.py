"""Fit a `Mix`: how noisy a small basket is, and the directions in which tastes differ most.

A row's squared distance from the usual mix is τ² (1 + a / n) on average, since chance fades with
its size n and taste does not. A regression on the rows gives a, as for a Dirichlet law of tastes.
The axes are the principal components of the best guesses of the rows' tastes.
"""

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD, Gate, roundest
from gibbsmix.core.subsets import spread_rows, standardised
from gibbsmix.tables.shares.mix import Axis, Mix, Size, as_shares, labels, noise_odds, roots, varies

_LEAST_AXES, _MOST_AXES, _TRIED_AXES = 3, 8, 12
"""A cluster's covariance, and the cost of the errors, grow with the square of their number."""
_FLOOR, _BELL = 1.5, 2.7
"""An axis is noise if its variance is within this factor of the last one's, and its kurtosis less
its squared skew is over this. That is 3 for a bell, 1 for two points and 1.8 for an even spread."""
_FAINT = 0.001
"""An axis with less than this share of the first one's variance is rounding, and is left out."""
_LEAST_TASTE = 0.02
"""The share of the mixes' spread that is never put down to chance."""
_MOST_CELLS, _MOST_ROWS = 5_000_000, 50_000
_ALONG_AXES = 0.5
"""Of a. The axes are where tastes differ most, so less of what is seen along them is chance."""
_STEPS = 6
_CHANCE = 3.0
"""In standard errors: a weaker tie between size and distance may be chance, and is not used."""
_SECOND_BEST = 0.5
"""Money is also wealth, which must not shape a mix. So it counts half against a number of trips."""


def fit_mix(
    frame: pd.DataFrame, parts: list[str], sizes: list[str | None], gate: Gate, name: str
) -> tuple[Mix, Floats]:
    """The mix, and the sd of the best guesses along each axis. `sizes` are those to try."""
    rows = spread_rows(len(frame), min(_MOST_CELLS // len(parts), _MOST_ROWS))
    rows = rows[(frame.iloc[rows][parts] > 0).any(axis=1)]
    frame, gate = frame.iloc[rows], gate[rows]
    shares, totals = as_shares(frame[parts])
    is_common = np.array([gate.admits(column > 0) for column in shares.T])
    if is_common.sum() < 2 or np.ptp(shares[:, is_common], axis=0).max() < 1e-9:
        raise InputError(
            f"the shares from {parts[0]!r} to {parts[-1]!r} cannot be modelled",
            f"It takes two parts that {CROWD} customers have, and that vary",
        )
    shares = shares[:, is_common]
    usual = shares.mean(axis=0)
    candidates = {size: totals if size is None else frame[size].to_numpy() for size in sizes}
    size = _fit_size(((shares - usual) ** 2).sum(axis=1), candidates)
    odds = noise_odds(size, frame, totals)
    weights, points = 1 / (1 + odds), roots(shares, usual, odds)
    centre = weights @ points / weights.sum()
    loadings = _principal((points - centre) * weights[:, None], usual)
    points = (points - centre) @ loadings.T
    kept = _count_axes(guesses := points * weights[:, None])
    signal = _signal(points, kept, odds) if size else 0.0
    loadings, spreads = loadings[:kept], guesses[:, :kept].std(axis=0)

    wide = np.zeros((len(loadings) + 1, len(parts)))
    wide[:, is_common] = np.vstack([loadings, usual])
    axes = [
        Axis(f"{name}{number}: {_contrast(own, parts)}", own.tolist(), float(middle))
        for number, (own, middle) in enumerate(zip(wide, loadings @ centre, strict=False), 1)
    ]
    return Mix(parts, wide[-1].tolist(), size, axes, signal), spreads


def _fit_size(squares: Floats, candidates: dict[str | None, Floats]) -> Size | None:
    """The size that best tells which rows lie far from the usual mix, if any does."""
    best, most, ranks = None, 0.0, pd.Series(squares).rank()
    for column, values in candidates.items():
        if not (values > 0).any():
            continue
        low = float(np.quantile(values[values > 0], 0.01))
        least = roundest(low / 2, low)
        inverses = 1 / np.fmax(values, least)
        if not varies(inverses):
            continue
        errors = max(ranks.corr(pd.Series(inverses).rank()), 0) * np.sqrt(len(squares))
        is_count = not np.nansum(values % 1)
        merit = errors**2 * (1 if is_count else _SECOND_BEST)
        taste, chance = _regress(squares, inverses)
        if errors > _CHANCE and merit > most and chance:
            best, most = Size(column, _ALONG_AXES * chance / taste, least), merit
    return best


def _signal(points: Floats, kept: int, odds: Floats) -> float:
    """What the odds are multiplied by to give the variance of an axis's noise."""
    weights = 1 / (1 + odds)
    variances = weights @ points**2 / len(weights)
    # Roots of sparse baskets level off, so the regression alone could find too little.
    found = max(_regress((points[:, :kept] ** 2).mean(axis=1), odds)[1], variances[:kept].mean())
    # The noise is alike along every axis, so it cannot be more than all that the last one has.
    return float(min(found, variances[-1] / (1 - weights.mean())))


def _regress(squares: Floats, x: Floats) -> tuple[float, float]:
    """The intercept and the slope of a gamma regression. Neither is negative."""
    fitted = np.ones(len(squares))
    for _ in range(_STEPS):
        slope, intercept = np.polyfit(x, squares, 1, w=1 / fitted)
        slope, intercept = max(slope, 0.0), max(intercept, _LEAST_TASTE * squares.mean())
        fitted = intercept + slope * x
    return float(intercept), float(slope)


def _principal(centred: Floats, usual: Floats) -> Floats:
    """The (axis, part) loadings, each with its largest positive."""
    count = centred.shape[1]
    kept = max(count - _TRIED_AXES, 0), count - 1
    variances, vectors = eigh(centred.T @ centred / len(centred), subset_by_index=kept)
    is_kept = variances >= _FAINT * variances[-1]
    if count <= _TRIED_AXES:  # Roots lie on a sphere, so the others tell the axis along its radius.
        is_kept[np.abs(np.sqrt(usual) @ vectors).argmax()] = False
    order = np.flatnonzero(is_kept)[::-1]
    loadings = vectors.T[order]
    largest = np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1)[:, None], axis=1)
    return np.asarray(loadings * np.sign(largest))


def _count_axes(points: Floats) -> int:
    """Up to the last that is more than noise. A mixture would spend its clusters on tiling that."""
    z, variances = standardised(points), points.var(axis=0)
    is_bell = (z**4).mean(axis=0) - (z**3).mean(axis=0) ** 2 > _BELL
    telling = np.flatnonzero(~is_bell | (variances > _FLOOR * variances[-1]))
    return int(np.clip(telling.max(initial=0) + 1, _LEAST_AXES, _MOST_AXES))


def _contrast(loadings: Floats, parts: list[str]) -> str:
    """Such as "fuel vs produce"."""
    called = labels(parts)
    against = f" vs {called[loadings.argmin()]}" if loadings.min() < 0 else ""
    return called[loadings.argmax()] + against
