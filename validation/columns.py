"""Simulated tables with idle, many or noisy columns, fitted with default settings."""

import itertools
import warnings

import numpy as np
import pandas as pd
from scipy.stats import sem
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from gibbsmix.comparison.loo import leave_one_out, likelihoods
from gibbsmix.posterior.likelihood import log_predictive
from validation.outcome import Outcome

ROWS, TABLES, WIDE_TABLES, GEO_TABLES = 600, 3, 6, 20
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


def wide_predictions():
    """LOO against the density of new rows, and the coverage of `predict`, on wide tables."""
    for (rows, columns), factors in itertools.product([(100, 45), (300, 20)], (0, 3)):
        gaps, covered = [], []
        for seed in range(WIDE_TABLES):
            rng = np.random.default_rng([seed, rows, factors])
            x = rng.normal(size=(rows + 1000, columns))
            x += 0.7 * rng.normal(size=(len(x), factors)) @ rng.normal(size=(factors, columns))
            table, new = map(_numbers, np.split(x, [rows]))
            fit = _fit(table, draws=64, warmup=64)
            loo = leave_one_out(likelihoods(fit.posterior, np.arange(rows))).pointwise
            held_out = log_predictive(fit.mixtures, fit.posterior.table.encoding, new)
            gaps.append((loo.mean() - held_out.mean()) / np.hypot(sem(loo), sem(held_out)))
            for start, name in zip(range(0, 500, 100), table, strict=False):
                ends = fit.predict(name, part := new[start : start + 100])
                covered += [*part[name].between(ends["lower"].array, ends["upper"].array)]
        holds = abs(np.mean(gaps)) < 3 / np.sqrt(WIDE_TABLES) and np.mean(covered) >= 0.93
        detail = (
            f"LOO is off by {np.mean(gaps):+.1f} standard errors on average and "
            f"{np.abs(gaps).max():.1f} at most, intervals cover {np.mean(covered):.1%}"
        )
        yield Outcome(f"{rows} × {columns} with {factors} factors", holds, detail)


EFFECTS = {
    "two bells": lambda rng, se: rng.normal(rng.choice([0.02, 0.14], len(se)), 0.02),
    "two values": lambda rng, se: rng.choice([0.02, 0.14], len(se)),
    "a level that rises with the error": lambda rng, se: rng.normal(0.02 + 1.5 * se, 0.02),
    "a spread that rises with the error": lambda rng, se: rng.normal(0.05, 0.8 * se),
}


def known_errors():
    """The true effects of 150 geos, whose standard errors run from 0.01 to 0.08."""
    for name, effects in EFFECTS.items():
        ratios, covered = [], []
        for seed in range(GEO_TABLES):
            rng = np.random.default_rng([seed, 150])
            true = effects(rng, se := np.sort(rng.uniform(0.01, 0.08, 150)))
            frame = pd.DataFrame({"lift": rng.normal(true, se), "se": se})
            found = _fit(frame, errors={"lift": "se"}, draws=10, warmup=0).estimates("lift")
            ratios.append(((found["mean"] - true) ** 2).sum() / ((frame["lift"] - true) ** 2).sum())
            inside = ((found["lower"] < true) & (true < found["upper"])).to_numpy()
            covered.append([inside.mean(), inside[-30:].mean()])
        rates = np.mean(covered, axis=0)
        holds = np.mean(ratios) <= 0.75 and bool(all(rates + 3 * sem(covered) > 0.95))
        detail = (
            f"{np.mean(ratios):.2f} of the raw squared error, intervals cover {rates[0]:.1%}, "
            f"and {rates[1]:.1%} of the noisiest fifth"
        )
        yield Outcome(name, holds, detail)
