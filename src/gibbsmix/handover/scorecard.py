"""A stand-in for the model that needs only arithmetic: a score for each segment, highest wins.

Each column gives a few inputs: its latent value, drawn as a broken line, and flags for a gap, a
floor, a ceiling or a level. A score is a weighted sum of the inputs and of products of the latent
values. The weights are a multinomial logistic regression on the model's answers for made-up rows
that lie around the fitted ones, so the stand-in also learns the borders where customers are few.

A table of over `_WIDE` columns is slow to score, and most of them go unread anyway. There the
fitted rows and their own segments serve, with no products.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.privacy import roundest
from gibbsmix.handover.telling import most_telling
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.read.labels import BLANK
from gibbsmix.tables.read.values import as_floats

_TRAINING_ROWS, _TESTED_ROWS = 8000, 50_000
_NOISES = 0.05, 0.15, 0.4, 1.0  # In latent units. The largest reach where later rows may lie.
_HELD_OUT = 3  # One row in so many is kept to measure the agreement.
_GAP_SHARE = 0.03  # Of the made-up rows, which lack one cell.
_MOST_COLUMNS, _MOST_LEVELS, _MOST_MULTIPLIED = 40, 12, 8  # So that the query stays readable.
_KNOT_STEP, _STRAIGHT = 0.25, 0.02  # In latent units: where a line may bend, and its error.
_RIDGE, _STEPS = 1e-6, 200
_WIDE, _WIDE_PRIOR = 100, 2.0


class Input(NamedTuple):
    """One number made from one column."""

    column: str
    kind: str
    """`line`, `gap`, `at most`, `at least` or `level`."""
    argument: Any = None
    """A line's knots and heights, a bound, or a level."""

    def of(self, frame: pd.DataFrame) -> Floats:
        """Its value for each row."""
        column = frame[self.column]
        if self.kind == "level":
            return np.asarray(column == self.argument, np.float64)
        values = as_floats(column)
        if self.kind == "line":
            return np.asarray(np.nan_to_num(np.interp(values, *self.argument)))
        if self.kind == "gap":
            return np.isnan(values).astype(np.float64)
        beyond = values <= self.argument if self.kind == "at most" else values >= self.argument
        return np.asarray(beyond, np.float64)


class Scorecard(NamedTuple):
    """It holds no value of any one customer."""

    inputs: list[Input]
    terms: list[list[int]]
    """For each term, the inputs whose product it is. The first has none, and is one."""
    weights: Floats
    """(segment, term)."""
    agreement: float
    """The chance that a further row gets the model's segment, from fitted rows that the card was
    not made from. By Laplace's rule, so that 30 right of 30 do not promise 100%."""

    def scores(self, frame: pd.DataFrame) -> Floats:
        """(segment, row). Summed in a fixed order, so that a row's depend on that row alone."""
        scores = np.zeros((len(self.weights), len(frame)))
        for weights, term in zip(
            self.weights.T, _design(self.inputs, self.terms, frame), strict=True
        ):
            scores += weights[:, None] * term
        return scores


def _design(inputs: list[Input], terms: list[list[int]], rows: pd.DataFrame) -> Floats:
    values = np.array([one.of(rows) for one in inputs]).reshape(len(inputs), len(rows))
    return np.array([values[term].prod(axis=0) for term in terms])


def fit_scorecard(
    frame: pd.DataFrame,
    labels: Ints,
    encoding: Encoding,
    predict: Callable[[pd.DataFrame], pd.DataFrame],
) -> Scorecard:
    """Imitate `predict`, which gives (row, segment) probabilities, and `labels` on the frame."""
    rng = np.random.default_rng(0)
    order, held = rng.permutation(len(frame)), min(-(-len(frame) // _HELD_OUT), _TESTED_ROWS)
    rows, answers = frame.iloc[order[held:][:_TRAINING_ROWS]], labels[order[held:][:_TRAINING_ROWS]]
    frame, labels, count = frame.iloc[order[:held]], labels[order[:held]], int(labels.max()) + 1
    if not (is_wide := frame.shape[1] > _WIDE):
        rows = _made_up(rows, encoding, rng)
        # The query reads no standard errors, so it takes values as true.
        chances = predict(rows.assign(**dict.fromkeys(encoding.errors.values(), 0.0))).to_numpy()
        count, answers = chances.shape[1], chances.argmax(axis=1)

    names = most_telling(rows, answers, _MOST_COLUMNS * (count > 1))
    inputs = [one for name in names for one in inputs_of(rows[name], encoding)]
    lines = [i for i, one in enumerate(inputs) if one.kind == "line" and not is_wide]
    terms = [[], *([i] for i in range(len(inputs))), *([i, i] for i in lines)]
    terms += map(list, combinations(lines[:_MOST_MULTIPLIED], 2))

    wanted, prior = np.eye(count)[:, answers], _WIDE_PRIOR * is_wide
    weights = regress(_design(inputs, terms, rows), wanted, prior).round(4)
    card = Scorecard(inputs, terms, weights, 1.0)
    right = int(np.sum(card.scores(frame).argmax(axis=0) == labels))
    return card._replace(agreement=(right + 1) / (held + 2)) if count > 1 else card


def _made_up(frame: pd.DataFrame, encoding: Encoding, rng: np.random.Generator) -> pd.DataFrame:
    """Fitted rows with noise on their numbers, and now and then a gap or another row's level."""
    rows = frame.iloc[np.resize(np.arange(len(frame)), _TRAINING_ROWS)].reset_index(drop=True)
    noises = rng.choice(_NOISES, len(rows))
    gaps = rng.integers(round(frame.shape[1] / _GAP_SHARE), size=len(rows))
    for place, (name, column) in enumerate(rows.items()):
        if scale := encoding.scales.get(str(name)):
            values = as_floats(column)
            latent = scale.to_latent(values) + noises * rng.standard_normal(len(rows))
            still = ((values == scale.floor) | (values == scale.ceiling)) & (
                rng.random(len(rows)) > noises / 2
            )
            moved = encoding.only([str(name)]).decode(latent[:, None])[name]
            column = moved.mask(still, column)
        else:
            others = column.array[rng.permutation(len(rows))]
            column = column.mask(rng.random(len(rows)) < noises / 2, others)
        rows[name] = column if encoding.raw else column.mask(gaps == place)
    return rows


def inputs_of(column: pd.Series, encoding: Encoding) -> list[Input]:
    """Those that a modelled column gives."""
    name = str(column.name)
    if (scale := encoding.scales.get(name)) is None:
        levels = column.value_counts().index.intersection(encoding.levels[name], sort=False)
        return [Input(name, "level", level) for level in levels[:_MOST_LEVELS] if level != BLANK]
    ends = {"at most": scale.floor, "at least": scale.ceiling}
    flags = [Input(name, kind, bound) for kind, bound in ends.items() if bound is not None]
    return [Input(name, "line", _line(as_floats(column), scale)), Input(name, "gap"), *flags]


def _line(values: Floats, scale: Scale) -> tuple[list[float], list[float]]:
    """The column's map to latents, by as few round knots as draw it. It is level beyond them."""
    latent = np.nan_to_num(scale.to_latent(values)).clip(-30, 30)
    grid = np.arange(np.floor(latent.min()) - 1, np.ceil(latent.max()) + 1, _KNOT_STEP)
    lows, highs = (scale.from_latent(grid + side * _KNOT_STEP / 3) for side in (-1, 1))
    finite = np.isfinite(lows) & np.isfinite(highs)
    knots = np.array(list(map(roundest, lows[finite], highs[finite])))
    knots = np.unique(
        np.clip(knots, scale.floor, scale.ceiling if scale.ceiling is not None else np.inf)
    )
    heights, kept = scale.to_latent(knots).clip(grid[0], grid[-1]), [0, len(knots) - 1]
    while (
        errors := np.abs(np.interp(knots, knots[kept], heights[kept]) - heights)
    ).max() > _STRAIGHT:
        kept = sorted([*kept, int(errors.argmax())])
    return knots[kept].tolist(), heights[kept].round(3).tolist()


def regress(
    design: Floats,
    wanted: Floats,
    prior: float = 0.0,
    tolerance: float = 2e-9,
    start: Floats | None = None,
) -> Floats:
    """Multinomial logistic regression on (term, row), whitened so that few steps are needed.

    `wanted` is (segment, row): each row's weight, shared out among the segments. `prior` is the
    precision of a normal prior on each coefficient, and `start` a guess at them.
    """
    from scipy.optimize import minimize

    (count, rows), masses = wanted.shape, wanted.sum(axis=0).astype(np.float32)
    values, vectors = np.linalg.eigh(design @ design.T / rows)
    variances = values.clip(0) + 1e-2
    whitener = (vectors / np.sqrt(variances)).T
    white, wanted = (whitener @ design).astype(np.float32), wanted.astype(np.float32)
    ridges = np.tile(_RIDGE + prior / (2 * rows * variances), count)

    def loss(flat: Floats) -> tuple[float, Floats]:
        scores = flat.reshape(count, -1).astype(np.float32) @ white
        scores -= scores.max(axis=0)
        # Odds that vanish would be subnormal numbers, which are slow to multiply.
        odds = np.exp(np.maximum(scores, -30))
        totals = odds.sum(axis=0)
        slope = (odds * (masses / totals) - wanted) @ white.T / rows
        value = np.mean(masses * np.log(totals) - (scores * wanted).sum(axis=0), dtype=np.float64)
        return float(value + ridges @ flat**2), slope.ravel() + 2 * ridges * flat

    options = {"maxiter": _STEPS, "ftol": tolerance}
    guess = np.zeros(len(ridges)) if start is None else start @ (vectors * np.sqrt(variances))
    found = minimize(loss, guess.ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(count, -1) @ whitener)
