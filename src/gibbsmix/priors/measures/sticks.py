"""Urns and weights in which a new cluster has weight θ + σK.

That covers the Dirichlet and Pitman–Yor processes, and M components, where σ = −γ and θ = Mγ.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import digamma, exprel

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.priors.special import log_rising

NO_ROWS = np.empty(0)


def log_gamma_draws(rng: Generator, shapes: ArrayLike) -> Floats:
    """Logs of Gamma(shape, 1) draws, which for a small shape would themselves underflow."""
    shape = np.maximum(shapes, 1e-290)
    boosted = np.log(rng.standard_gamma(shape + 1))
    return np.asarray(boosted - rng.standard_exponential(shape.shape) / shape)


def normalise(log_weights: Floats) -> Floats:
    """Weights that sum to one."""
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())


def break_stick(rng: Generator, discount: float, new: float, atoms: int) -> Floats:
    """GEM weights, in size-biased order, for the strength θ = `new`. The last is the leftover.

    Piece j takes a share Beta(1 − σ, θ + jσ) of what is left.
    """
    rest = np.maximum(new + discount * np.arange(1, atoms), 1e-300)
    shares = np.append(rng.beta(1 - discount, rest), 1.0)
    shares[1:] *= np.cumprod(1 - shares[:-1])
    return shares


def posterior_weights(
    rng: Generator, sizes: Floats, discount: float, new: float, atoms: int
) -> tuple[Floats, Floats]:
    """Dirichlet(n₁ − σ, ..., n_K − σ, θ + σK), with the last share broken as a stick."""
    if atoms == 0:
        return normalise(log_gamma_draws(rng, sizes - discount)), np.empty(0)
    shares = normalise(log_gamma_draws(rng, np.append(sizes - discount, new)))
    return shares[:-1], shares[-1] * break_stick(rng, discount, new, atoms)


def expected_new(sizes: Floats, discount: float, new: float, more: int) -> float:
    """(θ + σK) / σ · ((θ + n + σ)_m / (θ + n)_m − 1), where `new` is θ + σK and m is `more`."""
    if new == 0:
        return 0.0
    start, near = new + float((sizes - discount).sum()), min(more, 1000)
    totals = start + np.arange(near)
    # The log of the ratio, over σ. The first factors are summed, since the closed form cancels.
    rate = (np.log1p(discount / totals) / discount if discount else 1 / totals).sum()
    ends = start + np.array([near, more], dtype=float)
    if abs(discount) < 0.01:
        rate += np.diff(digamma(ends + discount / 2))[0]
    else:
        rate += np.diff(log_rising(ends, discount))[0] / discount
    return float(new * rate * exprel(discount * rate))


def openings(rng: Generator, discount: float, new: Floats, sizes: Floats = NO_ROWS) -> Bools:
    """Which of len(new) rows open a cluster, after j of them have, with weight new[j].

    They follow the rows in clusters of these `sizes`. With none before it, the first is sure to.
    """
    opens, weights, opened = np.zeros(len(new), bool), new.tolist(), 0
    occupied = float((sizes - discount).sum())
    for row, chance in enumerate(rng.random(len(new)).tolist()):
        if occupied == 0 or chance * (weights[opened] + occupied) < weights[opened]:
            opens[row] = True
            opened += 1
            occupied += 1 - discount
        else:
            occupied += 1
    return opens


def seat(rng: Generator, opens: Bools, discount: float, sizes: Floats = NO_ROWS) -> Ints:
    """Labels in order of appearance: a row that opens no cluster joins one with weight n_j − σ.

    That weight is 1 − σ for the cluster's first row and one for each later row.
    """
    labels: list[int] = []
    k = len(sizes)
    joined: list[int] = np.repeat(np.arange(k), sizes.astype(int) - 1).tolist()
    for is_first, chance in zip(opens.tolist(), rng.random(len(opens)).tolist(), strict=True):
        if is_first:
            labels.append(k)
            k += 1
            continue
        place = chance * (len(joined) + k * (1 - discount))
        if place < len(joined):
            joined.append(joined[int(place)])
        else:
            joined.append(min(int((place - len(joined)) / (1 - discount)), k - 1))
        labels.append(joined[-1])
    return np.array(labels)
