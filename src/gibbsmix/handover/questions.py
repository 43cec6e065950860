"""Choose the few columns that best tell a row's segment, and fit a multinomial logit to them.

A logit for every candidate would be slow, so three searches each propose a set, and the logit keeps
the one that it fits best. Two add and then exchange columns by how much of the segments'
probabilities they explain in a linear regression: by the sum of squares, and by Wilks' lambda. The
third starts from a longer form, and drops one column after another by the logit's Wald test.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_softmax, softmax

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.subsets import spread_rows
from gibbsmix.handover.scorecard import regress

_SHRINKAGE, _PRIOR = 5.0, 0.3
"""In rows: the ridge of the linear regression, and that of the logit."""
_MOST_ROUNDS = 3
_SQUARES, _WILKS = 0, 1
_LONGER = 12
"""Columns. Every shorter form is cut from the same one, so that they share its fits."""
_CURVATURE_ROWS = 2000


class Logit(NamedTuple):
    """Fitted to some columns."""

    columns: list[int]
    inputs: Ints
    """Those of the columns."""
    weights: Floats
    """(segment, 1 + input). The first is the intercept."""
    loss: float

    def labels(self, values: Floats) -> Ints:
        """For (input, row) values of all the inputs."""
        scores = self.weights[:, :1] + self.weights[:, 1:] @ values[self.inputs]
        return np.asarray(scores.argmax(axis=0))


class Chooser:
    """For one set of rows.

    Args:
        values: (input, row).
        owners: Each input's column, ascending from zero.
        chances: (segment, row) probabilities.
        weights: Of the rows.
    """

    def __init__(self, values: Floats, owners: Ints, chances: Floats, weights: Floats) -> None:
        weights = weights / weights.mean()
        self._values, self._owners, self._wanted = values, owners, chances * weights
        self._wanted[chances < 1e-12] = 0  # Subnormal numbers are slow to multiply.
        # A last input of zeros pads each column's to the same number.
        x, y = (
            (z - z @ weights[:, None] / len(weights)) * np.sqrt(weights)
            for z in (np.vstack([values, 0 * weights]), chances)
        )
        sizes = np.bincount(owners)
        steps, starts = np.arange(sizes.max()), np.cumsum(sizes) - sizes
        self._slots = np.where(steps < sizes[:, None], starts[:, None] + steps, len(values))
        self._own = np.array([x[own] @ x[own].T for own in self._slots])
        self._own += _SHRINKAGE * np.eye(len(steps))
        self._cross, self._total = x @ y.T, y @ y.T
        self._total += 1e-6 * np.trace(self._total) * np.eye(len(y))  # Probabilities sum to one.
        self._products = cache(lambda column: x[:-1][owners == column] @ x.T)
        self._gains, self._shortened = cache(self._judge), cache(self._shorten)

    def best(self, count: int) -> Logit:
        """The logit of so many columns."""
        proposed = {frozenset(own := self._search(count, by)): own for by in (_SQUARES, _WILKS)}
        longer = self._shortened(count, min(max(count + 2, _LONGER), len(self._own)))
        proposed.pop(frozenset(longer.columns), None)
        return min([*map(self._fit, proposed.values()), longer], key=lambda logit: logit.loss)

    def _shorten(self, count: int, start: int) -> Logit:
        if count == start:
            return self._fit(self._search(count, _WILKS))
        longer = self._shortened(count + 1, start)
        weakest = self._weakest(longer)
        guess = longer.weights[:, np.append(True, self._owners[longer.inputs] != weakest)]
        return self._fit([column for column in longer.columns if column != weakest], guess)

    def _weakest(self, logit: Logit) -> int:
        """The column whose weights are the fewest standard errors from zero."""
        rows, (segments, terms) = (
            spread_rows(self._values.shape[1], _CURVATURE_ROWS),
            logit.weights.shape,
        )
        design = np.vstack([np.ones(len(rows)), self._values[np.ix_(logit.inputs, rows)]])
        chances = softmax(logit.weights @ design, axis=0)
        design *= np.sqrt(self._wanted[:, rows].sum(axis=0))
        each = chances[:, None] * design
        flat = each.reshape(segments * terms, -1)
        curvature = block_diag(*each @ design.T) - flat @ flat.T + _PRIOR * np.eye(len(flat))
        covariance, weights = np.linalg.inv(curvature), logit.weights.ravel()
        owners = np.tile(np.append(-1, self._owners[logit.inputs]), segments)

        def wald(column: int) -> float:
            own = owners == column
            return float(weights[own] @ np.linalg.solve(covariance[np.ix_(own, own)], weights[own]))

        return min(logit.columns, key=wald)

    def _search(self, count: int, criterion: int) -> list[int]:
        def best_beside(others: list[int]) -> int:
            return int(self._gains(tuple(sorted(others)))[criterion].argmax())

        chosen = list[int]()
        for _ in range(count):
            chosen.append(best_beside(chosen))
        for place in list(range(count)) * _MOST_ROUNDS:
            chosen[place] = best_beside(chosen[:place] + chosen[place + 1 :])
        return chosen

    def _judge(self, given: tuple[int, ...]) -> Floats:
        """(criterion, column): how good each further column is, beside those given."""
        own, cross, unexplained = self._own, self._cross, self._total
        if given:
            inputs = np.flatnonzero(np.isin(self._owners, given))
            products = np.vstack([self._products(column) for column in given])
            root = np.linalg.cholesky(products[:, inputs] + _SHRINKAGE * np.eye(len(inputs)))
            of_x, of_y = (np.linalg.solve(root, z) for z in (products, cross[inputs]))
            parts = of_x.T[self._slots]
            own, cross = own - parts @ parts.mT, cross - of_x.T @ of_y
            unexplained = unexplained - of_y.T @ of_y
        left = unexplained - cross[self._slots].mT @ np.linalg.solve(own, cross[self._slots])
        gains = -np.array([np.trace(left, axis1=1, axis2=2), np.linalg.slogdet(left)[1]])
        gains[:, list(given)] = -np.inf
        return gains

    def _fit(self, columns: list[int], guess: Floats | None = None) -> Logit:
        inputs = np.flatnonzero(np.isin(self._owners, columns))
        design = np.vstack([np.ones(self._values.shape[1]), self._values[inputs]])
        weights = regress(design, self._wanted, _PRIOR, tolerance=1e-5, start=guess)
        loss = -np.sum(self._wanted * log_softmax(weights @ design, axis=0))
        return Logit(columns, inputs, weights, float(loss))
