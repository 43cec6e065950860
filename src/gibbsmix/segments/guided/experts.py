"""A mixture of regressions for an outcome, fitted once without each fold of the customers.

    E[y | x] = link(a · x + Σ_k softmax(G x)_k · b_k · x)

The gates G say which regression holds where, and are fitted to the outcome, so they find structure
that the clusters lack (Jacobs, Jordan, Nowlan and Hinton 1991). The link is logistic for a yes or
no. The fit climbs the posterior under a Laplace prior, and stops where the folds predict best.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from gibbsmix.core.arrays import Floats, Ints

FOLDS = 5
_EXPERTS = 6
"""More gained nothing on eight customer tables, and one alone lost an eighth of the gain."""
_LAPLACE, _RIDGE = 2.0, 0.1
"""The prior's rate and precision for a slope. Most columns then have none in most experts."""
_FARTHEST = 4.0
"""In sds. A wild value counts as no more."""
_RATE, _MOMENTUM, _MEMORY = 0.1, 0.9, 0.99
"""Of Adam (Kingma and Ba 2015)."""
_LEAST_STEPS, _MOST_STEPS, _PATIENCE = 3, 300, 60


class Experts(NamedTuple):
    """Predictions are in sds of the outcome from its mean."""

    centre: Floats
    """(feature,)."""
    gaps: Ints
    """The features whose being missing is an input too."""
    weights: Floats
    """(fold, score, input). The scores are the gates, the experts, and the shared regression."""
    rate: float
    """The share of yeses, or NaN for an amount."""

    def inputs(self, values: Floats) -> Floats:
        """(row, input), from (row, feature)."""
        centred = np.nan_to_num(values - self.centre).clip(-_FARTHEST, _FARTHEST)
        return np.hstack([centred, np.isnan(values[:, self.gaps]), np.ones((len(values), 1))])

    def by_fold(self, values: Floats) -> Floats:
        """(fold, row). Each row has a product of its own, so it does not depend on the others."""
        folds, scores, count = self.weights.shape
        each = self.inputs(values)[:, None, :] @ self.weights.reshape(-1, count).T.copy()
        linear = _mix(np.ascontiguousarray(each[:, 0].T).reshape(folds, scores, -1))[2]
        if np.isnan(self.rate):
            return linear
        return np.asarray((expit(linear) - self.rate) / np.sqrt(self.rate * (1 - self.rate)))

    def predict(self, values: Floats) -> Floats:
        """(row, 1): the mean of the folds' predictions."""
        return np.asarray(sum(self.by_fold(values)) / len(self.weights))[:, None]


def fit_experts(values: Floats, outcome: Floats, weights: Floats, folds: Ints) -> Experts:
    """For rows with these features, outcomes, weights and folds. One table gives one result."""
    shares, missing = weights / weights.sum(), np.isnan(values)
    centre = shares @ np.nan_to_num(values) / (shares @ ~missing).clip(1e-9)
    is_flag, target = len(np.unique(outcome)) == 2, outcome - shares @ outcome
    target = (target > 0) * 1.0 if is_flag else target / np.sqrt(shares @ target**2)
    rate = float(np.clip(shares @ target, 1e-9, 1 - 1e-9)) if is_flag else np.nan
    gaps = np.flatnonzero(missing.sum(axis=0) >= FOLDS)
    experts = Experts(centre, gaps, np.zeros(0), rate)
    x = experts.inputs(values).astype(np.float32)
    start = np.zeros((FOLDS, 2 * _EXPERTS + 1, x.shape[1]), np.float32)
    gates = np.random.default_rng(0).standard_normal(start[:, :_EXPERTS].shape)
    start[:, :_EXPERTS], start[:, -1, -1] = (
        gates / np.sqrt(x.shape[1]),
        logit(rate) if is_flag else 0,
    )
    held = folds == np.arange(FOLDS)[:, None]
    counts = (shares * len(shares)).astype(np.float32)
    found = _climb(start, x, target.astype(np.float32), counts * ~held, counts * held, is_flag)
    return experts._replace(weights=found.astype(np.float64))


def _mix(scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """From (fold, score, row): the gates, the experts' mean, and the linear predictor."""
    count = scores.shape[1] // 2
    gates = np.exp(scores[:, :count] - scores[:, :count].max(axis=1, keepdims=True))
    gates /= sum(gates.swapaxes(0, 1))[:, None]  # type: ignore[index]
    mean = sum((gates * scores[:, count:-1]).swapaxes(0, 1))
    return gates, np.asarray(mean), mean + scores[:, -1]


def _climb(
    weights: NDArray[Any],
    x: NDArray[Any],
    y: NDArray[Any],
    fitted: NDArray[Any],
    held: NDArray[Any],
    is_flag: bool,
) -> NDArray[Any]:
    """`fitted` and `held` are each (fold, row)'s weight in the likelihood and in the stop."""
    penalty = np.append(np.ones(x.shape[1] - 1), 0.01).astype(np.float32)  # The last is a constant.
    mean = square = np.zeros_like(weights)
    least, best, found = np.inf, 0, weights
    for step in range(1, _MOST_STEPS + 1):
        scores = (weights.reshape(-1, x.shape[1]) @ x.T).reshape(*weights.shape[:2], -1)
        gates, mixed, linear = _mix(scores)
        errors = (expit(linear) if is_flag else linear) - y
        if step >= _LEAST_STEPS and (loss := (held * errors**2).sum()) < least:
            least, best, found = loss, step, weights
        if step > best + _PATIENCE:
            break
        errors *= fitted
        pulls = gates * errors[:, None]
        parts = pulls * (scores[:, _EXPERTS:-1] - mixed[:, None]), pulls, errors[:, None]
        slope = (np.concatenate(parts, axis=1).reshape(-1, len(x)) @ x).reshape(weights.shape)
        slope += penalty * weights * (_RIDGE + _LAPLACE / np.sqrt(weights**2 + 1e-3))
        mean = _MOMENTUM * mean + (1 - _MOMENTUM) * slope
        square = _MEMORY * square + (1 - _MEMORY) * slope**2
        # Half of the scale is the fold's own, so that an input that is rarely set moves slowly.
        scale = np.sqrt((square + square.mean(axis=(1, 2), keepdims=True)) / 2) + 1e-6
        rate = _RATE * (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
        weights = weights - rate * mean / scale
    return found
