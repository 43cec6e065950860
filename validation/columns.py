"""Simulated tables with idle, many or noisy columns, fitted with default settings."""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from validation.outcome import Outcome

ROWS, TABLES, GEO_TABLES = 600, 3, 10
GROUPS = np.arange(ROWS) % 3


def _answers(levels: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(np.array(list("abcd"))[levels]).add_prefix("answer_")


def _numbers(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def classes_in_answers(rng):
    """Each class gives its own answer four times in five."""
    own = np.array([rng.permutation(4)[:3] for _ in range(8)]).T[GROUPS]
    levels = np.where(rng.random(own.shape) < 0.73, own, rng.integers(4, size=own.shape))
    idle = np.column_stack([rng.normal(size=ROWS), rng.uniform(18, 70, ROWS)])
    return _answers(levels).join(_numbers(idle))


def gaussians_beside_idle_answers(rng):
    x = rng.normal(size=(ROWS, 3)) + 4 * np.eye(3)[GROUPS]
    return _numbers(x).join(_answers(rng.integers(4, size=(ROWS, 10))))


def groups_in_3_of_120_columns(rng):
    x = rng.normal(size=(ROWS, 120))
    x[:, :3] += 4 * np.eye(3)[GROUPS]
    return _numbers(x)


def groups_in_60_columns_with_two_factors(rng):
    x = rng.normal(size=(ROWS, 60)) + rng.normal(size=(ROWS, 2)) @ rng.normal(size=(2, 60))
    return _numbers(x + 0.6 * rng.normal(size=(3, 60))[GROUPS])


def _fit(frame, **options):
    with warnings.catch_warnings(action="ignore", category=gm.ConvergenceWarning):
        return gm.fit(frame, seed=1, progress=False, **options)


def idle_and_wide():
    makers = (
        classes_in_answers,
        gaussians_beside_idle_answers,
        groups_in_3_of_120_columns,
        groups_in_60_columns_with_two_factors,
    )
    for make in makers:
        fits = [_fit(make(np.random.default_rng(seed))) for seed in range(TABLES)]
        least = min(adjusted_rand_score(GROUPS, fit.segments().labels) for fit in fits)
        yield Outcome(make.__name__.replace("_", " "), least >= 0.9, f"least index {least:.2f}")
    for columns in (20, 40, 41, 60, 200):
        rng = np.random.default_rng(columns)
        noise, lags = rng.normal(size=(400, columns)), np.arange(columns)
        tables = (
            noise + rng.normal(size=(400, 1)),
            noise @ np.linalg.cholesky(0.8 ** np.abs(lags - lags[:, None])).T,
            noise @ rng.normal(size=(columns, columns)),
        )
        counts = [len(_fit(_numbers(x)).segments().profiles) for x in tables]
        yield Outcome(f"one Gaussian in {columns} columns", max(counts) == 1, f"segments {counts}")


def known_errors():
    """Two true effects among 150 geos: exactly two values, and then two bells."""
    for spread in (0.0, 0.02):
        ratios, covered = [], []
        for seed in range(GEO_TABLES):
            rng = np.random.default_rng(seed)
            true = rng.normal(rng.choice([0.02, 0.14], 150), spread)
            se = rng.uniform(0.01, 0.08, 150)
            frame = pd.DataFrame({"lift": rng.normal(true, se), "se": se})
            found = _fit(frame, errors={"lift": "se"}, draws=1000).estimates("lift")
            ratios.append(((found["mean"] - true) ** 2).sum() / ((frame["lift"] - true) ** 2).sum())
            covered.append(((found["lower"] < true) & (true < found["upper"])).mean())
        # An interval for a value that is one of two points holds one or both, so it covers more.
        rate, error = np.mean(covered), 3 * np.std(covered, ddof=1) / np.sqrt(GEO_TABLES)
        holds = np.mean(ratios) <= 0.75 and -error < rate - 0.95 < (error if spread else 1)
        detail = f"{np.mean(ratios):.2f} of the raw squared error, intervals cover {rate:.1%}"
        yield Outcome(f"effects with an sd of {spread}", holds, detail)
