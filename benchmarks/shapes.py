"""Simulated tables whose natural groups are known. Each takes a generator and a number of rows."""

import numpy as np
import pandas as pd
from scipy import stats


def _one(x):
    return x, np.zeros(len(x), int)


def _arc(rng, rows, noise):
    angles = rng.uniform(0, np.pi, rows)
    return np.column_stack([np.cos(angles), np.sin(angles)]) + noise * rng.normal(size=(rows, 2))


def heavy_tails(rng, rows):
    return _one(rng.normal(size=(rows, 4)) / np.sqrt(rng.chisquare(3, (rows, 1)) / 3))


def skewed_copula(rng, rows):
    """Clayton's."""
    u = (1 + rng.exponential(size=(rows, 3)) / rng.gamma(0.5, size=(rows, 1))) ** -0.5
    laws = stats.gamma(2), stats.lognorm(1), stats.beta(2, 5)
    return _one(np.column_stack([law.ppf(column) for law, column in zip(laws, u.T, strict=True)]))


def ratings(rng, rows):
    answers = 0.8 * rng.normal(size=(rows, 1)) + 0.6 * rng.normal(size=(rows, 6))
    return _one(1 + np.digitize(answers, [-1.5, -0.7, 0.1, 0.9]))


def counts_with_zeros(rng, rows):
    rates = rng.lognormal(0, 1, rows)
    orders = rng.poisson(rates)
    spend = (orders * rng.lognormal(3, 0.5, rows)).round(2)
    return _one(pd.DataFrame({"orders": orders, "visits": rng.poisson(2 * rates), "spend": spend}))


def near_product(rng, rows):
    tenure, monthly = rng.integers(1, 73, rows), rng.uniform(20, 110, rows)
    return _one(np.column_stack([tenure, monthly, tenure * monthly * rng.normal(1, 0.03, rows)]))


def rolled_up(rng, rows):
    """Recency is tenure for those with one order, and old customers all seem to join at once."""
    rates, is_old = rng.lognormal(-0.2, 1, rows), rng.random(rows) < 0.25
    tenure = np.where(is_old, 243 - rng.exponential(8, rows), rng.uniform(1, 243, rows))
    repeats = rng.poisson(rates * tenure.clip(1) / 120)
    recency = tenure * (1 - rng.random(rows) ** (1 / repeats.clip(1)) * (repeats > 0))
    days = pd.DataFrame({"recency_days": recency, "tenure_days": tenure}).clip(1).round()
    spend = ((1 + repeats) * rng.lognormal(5.5, 0.7, rows)).round(2)
    return _one(days.assign(orders=1 + repeats, spend=spend))


def lone_label(rng, rows):
    """A label that follows two columns of one Gaussian, as churn might."""
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "y", "z"])
    leaves = frame["x"] + frame["y"] + rng.normal(size=rows) > 0.5
    return _one(frame.assign(churn=np.where(leaves, "yes", "no")))


def far_few(rng, rows):
    """One row in a hundred, or ten rows, 12 sds out."""
    truth = (np.arange(rows) < max(rows // 100, 10)).astype(int)
    return rng.normal(size=(rows, 3)) + np.outer(truth, [12, 0, 0]), truth


def blobs(rng, rows, across, down):
    truth = np.arange(max(rows, 20 * across * down)) % (across * down)
    centres = 10 * np.column_stack([truth % across, truth // across])
    return centres + rng.normal(size=centres.shape), truth


def casual_and_loyal(rng, rows):
    """Two groups that overlap, and that no transform makes quite Gaussian."""
    truth = (rng.random(rows) < 0.4).astype(int)
    recency = np.ceil(rng.gamma(2, np.where(truth, 10, 80)))
    orders = rng.lognormal(np.where(truth, 1.8, 0.4), 0.6).round().clip(1)
    spend = (orders * rng.lognormal(4, 0.5, rows)).round(2)
    return pd.DataFrame({"recency_days": recency, "orders": orders, "spend": spend}), truth


def skewed_pair(rng, rows):
    truth = np.arange(rows) % 2
    return rng.gamma(8, 8**-0.5, (rows, 4)) + np.outer(truth, [2.4, -2.4, 0.8, 0]), truth


def half_moons(rng, rows):
    truth, x = np.arange(rows) % 2, _arc(rng, rows, 0.07)
    return np.where(truth[:, None], [1, 0.5] - x, x), truth


def classes_in_flags(rng, rows):
    truth = np.arange(rows) % 3
    ticked = rng.random((rows, 12)) < np.where(np.arange(12) // 4 == truth[:, None], 0.85, 0.15)
    return pd.DataFrame(np.where(ticked, "yes", "no")).add_prefix("q"), truth


SHAPES = {
    "uniform square": lambda rng, rows: _one(rng.random((rows, 2))),
    "uniform cube": lambda rng, rows: _one(rng.random((rows, 3))),
    "flat with soft edges": lambda rng, rows: _one(
        rng.random((rows, 1)) + 0.1 * rng.normal(size=(rows, 3))
    ),
    "curved band": lambda rng, rows: _one(_arc(rng, rows, 0.08)),
    "heavy tails": heavy_tails,
    "skewed copula": skewed_copula,
    "ratings of one trait": ratings,
    "counts with zeros": counts_with_zeros,
    "a near product": near_product,
    "rolled-up orders": rolled_up,
    "a lone label": lone_label,
    "a few far rows": far_few,
    "12 blobs": lambda rng, rows: blobs(rng, rows, 4, 3),
    "60 blobs": lambda rng, rows: blobs(rng, rows, 10, 6),
    "casual and loyal buyers": casual_and_loyal,
    "two skewed groups": skewed_pair,
    "two half-moons": half_moons,
    "three classes in flags": classes_in_flags,
}
