"""Joint-distribution tests and simulation-based calibration.

Each replicate is independent and gives differences that have mean zero if the sampler is exact.
So the standard errors assume nothing about autocorrelation.
"""

import itertools
from collections.abc import Callable

import numpy as np
import pandas as pd

from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.core.tiles import from_tiles, to_tiles
from gibbsmix.kernels.layout import BASE_TAIL, DOF, MEAN, SHARED_LOG_DET, SIZE
from gibbsmix.sampler.chain.interludes import advance
from gibbsmix.sampler.chain.iteration import Batch, Moves
from gibbsmix.sampler.chain.state import State
from gibbsmix.sampler.runs.stopping import Settings, begin
from tests import harness
from tests.reference import error_limit
from validation import simulation
from validation.outcome import Outcome
from validation.simulation import COLUMNS, Case

MOVES = {10: Moves(1, 0.0, 1.0), 40: Moves(2, 0.25, 1.0), 600: Moves(5, 0.05, 1.0)}
_ITERATIONS = 40


def drift(case: Case, rng: np.random.Generator) -> dict[str, float]:
    """Start a chain at the truth, which is a posterior draw, and see how its features change."""
    truth = simulation.simulate(case, rng)
    model = simulation.model_of(case, truth.cells, truth.base)
    kernel, values = model.measure.start, model.measure.start.values.copy()
    if truth.shared is not None:
        whitener, lower = np.linalg.inv(np.linalg.cholesky(truth.shared)), np.tril_indices(COLUMNS)
        values[kernel.end : -BASE_TAIL] = *np.linalg.inv(truth.shared)[lower], *whitener[lower]
        values[SHARED_LOG_DET] = np.log(np.diag(whitener)).sum()
    seed = np.random.SeedSequence(rng.integers(2**62))
    before = State(
        iteration=0,
        labels=truth.labels,
        latents=to_tiles(truth.latents),
        prior_values=truth.prior_values,
        base_values=values,
        generator=np.random.PCG64(seed).state,
        streams=seed_streams(seed),
        moves=MOVES[case.rows],
    )
    batch = Batch(0, _ITERATIONS, case.rows, _ITERATIONS, 1, 1, 1)
    after, _ = advance(model, before, batch, case.rows)
    old, new = (_features(state, kernel, truth.cells.codes) for state in (before, after))
    return {name: new[name] - old[name] for name in old}


def _features(state, kernel, codes):
    labels, base = state.labels, state.base_values
    x, sizes = from_tiles(state.latents, len(labels)), np.bincount(labels)
    members = labels == np.arange(len(sizes))[:, None]
    means = members @ x / sizes[:, None]
    residuals, scale = x - means[labels], base[[kernel.matrix, kernel.categories - 1]] / base[DOF]
    features = {
        "k": np.log(len(sizes)),
        "entropy": _entropy(labels),
        "singletons": np.log1p((sizes == 1).sum()),
        "pair": float(labels[0] == labels[-1]),
        **dict(zip(("discount", "mass", "u"), np.arcsinh(state.prior_values), strict=False)),
        "mean_precision": np.log(base[SIZE]),
        "dof": np.log(base[DOF]),
        "scale": np.log(scale).sum(),
        "mean": base[MEAN],
        "mean_spread": ((base[MEAN : kernel.matrix] - harness.MEAN.mean) ** 2).sum(),
        "between": np.log(base[SIZE] * ((means - base[MEAN : kernel.matrix]) ** 2).mean()),
        "within": np.arcsinh((residuals[:, 0] ** 2).mean() / scale[0]),
        "latents": np.arcsinh(x).mean(),
        "correlation": np.arcsinh((residuals[:, 0] @ residuals[:, -1] / len(x)) ** 2),
        "shared": base[SHARED_LOG_DET],
    }
    if codes.size:
        features["levels"] = (
            (members @ (codes == 0).astype(float))[:, 0] ** 2 / sizes
        ).sum() / len(x)
    return features


def _entropy(labels):
    shares = np.bincount(labels) / len(labels)
    return -shares @ np.log(shares)


def rank_gap(case: Case, rng: np.random.Generator) -> dict[str, float]:
    """From the usual start, the truth ranks among one chain's draws as another's last draw does.

    The comparison is of the mean and the spread of the ranks, on which ties count a half.
    """
    truth = simulation.simulate(case, rng)
    start = harness.fixed_base(COLUMNS, "diagonal")._replace(covariance=truth.base.covariance)
    model = simulation.model_of(case, truth.cells, start._replace(dof=4.0))
    settings = Settings(chains=2, draws=100, warmup=200 + case.rows)
    run = begin(model, settings, int(rng.integers(2**31)))
    finish(harness.table_of(truth.cells), model, run, settings, Surroundings())
    true = truth.base._asdict() | model.prior.traces(truth.prior_values)
    true |= {"k": truth.labels.max() + 1, "entropy": _entropy(truth.labels)}
    true |= {"mean": truth.base.mean[0], "scale": truth.base.scale[0, 0]}
    gaps = {}
    for name, trace in run.traces(model).items():
        if name in true:
            draws, other = trace if trace.ndim == 2 else trace[..., 0]
            ranks = np.sign((np.array([[true[name]], [other[-1]]]) - draws).round(9)).mean(axis=1)
            gaps[f"{name} rank"] = ranks[0] - ranks[1]
            gaps[f"{name} spread"] = ranks[0] ** 2 - ranks[1] ** 2
    return gaps


def replicate(measure: Callable, cases: list[Case], times: int, seed: int) -> pd.DataFrame:
    """A row of differences for each replicate, indexed by its case."""
    rng, repeated = np.random.default_rng(seed), cases * times
    index = pd.MultiIndex.from_tuples(repeated, names=Case._fields)
    return pd.DataFrame([measure(case, rng) for case in repeated], index)


def judge(name: str, differences: pd.DataFrame, groupings: list[list[str]]) -> Outcome:
    """t statistics of all replicates together, and of each group that has at least fifty."""
    groups = [differences.groupby(by) for by in (lambda _: "all", *groupings)]
    scores, least = {}, len(differences)
    for group in groups:
        counts = group.count()
        t = (group.mean() / group.sem()).where((counts >= 50) & (group.std() > 1e-9))
        scores |= t.stack().dropna().abs().to_dict()
        least = min(least, counts.where(t.notna()).min(axis=None))
    worst, limit = max(scores, key=scores.get), error_limit(len(scores), least)
    detail = (
        f"{len(differences):,} replicates, {len(scores):,} statistics, "
        f"largest |t| {scores[worst]:.1f} of {limit:.1f} allowed, at {worst}"
    )
    return Outcome(name, scores[worst] < limit, detail)


def every_case(rows: int) -> list[Case]:
    factors = simulation.PRIORS, simulation.KERNELS, simulation.CELLS, [rows]
    return list(itertools.starmap(Case, itertools.product(*factors)))


FACTORS = [["prior"], ["kernel"], ["cells"], ["kernel", "cells"]]


def joint_distribution():
    for rows, times in ((10, 150), (40, 100), (600, 10)):
        differences = replicate(drift, every_case(rows), times, seed=rows)
        yield judge(f"{rows} rows", differences, [*FACTORS, ["prior", "kernel", "cells"]])


def calibration():
    for rows, times in ((10, 25), (40, 15), (600, 4)):
        yield judge(
            f"{rows} rows", replicate(rank_gap, every_case(rows), times, seed=rows), FACTORS
        )


def quick_test() -> Outcome:
    """Small enough for the test suite, and to repeat for each planted error."""
    return judge("40 rows", replicate(drift, every_case(40), times=15, seed=0), FACTORS)
