"""The two directions in which segments are best seen, and their axes."""

import math
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import CROWD, roundest
from gibbsmix.profiles.phrases import spell
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.read.values import as_floats, from_days

_JUDGED_ROWS, _CANDIDATES, _TICKS = 5000, 10, 6
_MOST_INDICATORS = 100  # More would slow the map, and seldom sharpen it.
_WORTH_BLENDING = 0.1
"""Two columns are easier to read than two blends, which must add this much purity."""


class Axis(NamedTuple):
    """Places run from 0 to 1 along the axis."""

    title: str
    places: Floats
    ticks: dict[str, float]


def choose_axes(frame: pd.DataFrame, encoding: Encoding, labels: Ints) -> list[Axis]:
    """The pair of columns that tells segments apart best, or blends if those do far better."""
    rng, latent = np.random.default_rng(0), {}
    for name, scale in encoding.scales.items():
        # A rounded value stands for its whole step, or a count would be drawn as stripes.
        spread = scale.step * rng.uniform(-0.5, 0.5, len(frame))
        latent[name] = scale.to_latent(as_floats(frame[name]) + spread).clip(-30, 30)
    names = [name for name in latent if np.isfinite(latent[name]).sum() > 2 * CROWD]
    some = slice(None, None, math.ceil(len(frame) / _JUDGED_ROWS))

    def purity(*columns: Floats) -> float:
        return _purity([column[some] for column in columns], labels[some]) if columns else 0.0

    features = {name: latent[name] for name in names} | _indicators(frame, encoding)
    if len(names) > 2:
        best = sorted(names, key=lambda name: -purity(latent[name]))[:_CANDIDATES]
        pair = max(combinations(best, 2), key=lambda pair: purity(*map(latent.__getitem__, pair)))
        names = [name for name in names if name in pair]
    if len(features) > 2 and len(set(labels[some])) > 1:
        blends = _blends(pd.DataFrame(features), labels, set(latent))
        needed = purity(*map(latent.__getitem__, names)) + _WORTH_BLENDING
        if purity(*(axis.places for axis in blends)) > needed:
            return blends
    return [_column_axis(name, latent[name], encoding) for name in names]


def _indicators(frame: pd.DataFrame, encoding: Encoding) -> dict[str, Floats]:
    """The modelled categories' levels as numbers. Of two levels, one says it all."""
    levels = (
        (name, level) for name, own in encoding.levels.items() for level in own[len(own) == 2 :]
    )
    return {
        f"{name} = {level}": np.asarray(frame[name] == level, np.float64)
        for name, level in islice(levels, _MOST_INDICATORS)
    }


def _purity(columns: list[Floats], labels: Ints) -> float:
    """The probability of a row's own segment, were each Gaussian here: the mean over segments."""
    values = np.nan_to_num(np.column_stack(columns))
    values = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-9)
    members = [labels == label for label in np.unique(labels)]
    densities = np.empty((len(members), len(labels)))
    for density, own in zip(densities, members, strict=True):
        offsets = values - values[own].mean(axis=0)
        covariance = offsets[own].T @ offsets[own] / own.sum() + 0.01 * np.eye(len(columns))
        squares = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
        density[:] = np.exp(-squares.clip(max=500) / 2) / math.sqrt(np.linalg.det(covariance))
    chances = densities / densities.sum(axis=0)
    return float(np.mean([row[own].mean() for row, own in zip(chances, members, strict=True)]))


def _limits(values: Floats) -> tuple[float, float]:
    """Ends that several rows lie beyond, so that they tell of no one customer, and a margin."""
    seen = values[~np.isnan(values)]
    tail = min(max(0.006, CROWD / len(seen)), 0.25)
    low, high = np.quantile(seen, [tail, 1 - tail])
    margin = (0.06 + 2.5 * tail) * (high - low) or 1.0
    return low - margin, high + margin


def _blends(latent: pd.DataFrame, labels: Ints, numeric: set[str]) -> list[Axis]:
    """Fisher's two discriminants, each named by the columns that follow it most closely."""
    values = (latent - latent.mean()).fillna(0).clip(-4, 4)
    centred, means = values.to_numpy(), values.groupby(labels).transform("mean").to_numpy()
    within = np.cov((centred - means).T) + 0.05 * np.eye(values.shape[1])
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    directions = whiten.T @ np.linalg.eigh(whiten @ np.cov(means.T) @ whiten.T)[1][:, :-3:-1]
    if len(np.unique(labels)) == 2:  # One discriminant, and the way in which rows spread most.
        directions[:, 1] = np.linalg.eigh(within)[1][:, -1]
    axes, values = [], values.loc[:, values.std() > 0]
    for scores in (centred @ directions).T:
        if scores.std() < 1e-9:  # The rows lie on a line, or at one point.
            continue
        follows = values.corrwith(pd.Series(scores)).sort_values(key=abs, ascending=False).iloc[:2]
        sign = np.sign(follows.iloc[0])
        words = [
            (("lower", "higher") if name in numeric else ("less", "more"))[int(sign * r > 0)]
            + f" {name}"
            for name, r in follows.items()
        ]
        low, high = _limits(sign * scores)
        axes.append(Axis(f"blend: {', '.join(words)} →", (sign * scores - low) / (high - low), {}))
    return axes


def _column_axis(name: str, latent: Floats, encoding: Encoding) -> Axis:
    scale, (low, high) = encoding.scales[name], _limits(latent)
    values = scale.from_latent(np.linspace(low, high, _TICKS + 1))
    gaps = np.diff(values)
    is_even = bool(gaps.max() <= 2.5 * gaps.min())
    if is_even:
        step = round_step(values[-1] - values[0], _TICKS + 2)
        marks = step * np.arange(math.ceil(values[0] / step), math.floor(values[-1] / step) + 1)
    else:
        marks = np.array([roundest(*values[i : i + 2]) for i in range(_TICKS)])
    possible = np.isclose(scale.observe(scale.to_latent(marks)), marks, 1e-9, 0.03 * gaps.min())
    marks = marks[possible] if possible.sum() > 1 else marks
    ticks: dict[str, float] = {}
    shown = from_days(marks) if name in encoding.dates else marks + 0.0
    for value, place in zip(shown, (scale.to_latent(marks) - low) / (high - low), strict=True):
        room = 0.25 if name in encoding.dates else 0.09
        if place - max(ticks.values(), default=-1) > room:
            ticks.setdefault(spell(value), float(place))
    title = name if is_even else f"{name} (compressed scale)"
    return Axis(title, (latent - low) / (high - low), ticks)


def round_step(span: float, most: int) -> float:
    """The least of 1, 2 or 5 times a power of ten that cuts a span into at most this many."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * most >= span)
