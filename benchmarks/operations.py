"""The wall time of everything around the sampler, on a small table and a large one."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import gibbsmix as gm
from benchmarks.measuring import print_table, python, selected, sides, timed
from benchmarks.workloads import ratings, six_gaussians

SIZES = {"1,000 × 5": 1000, "100,000 × 5": 100_000, "1,000,000 × 5": 1_000_000}


def report(options):
    sizes = selected(SIZES, options)
    with tempfile.TemporaryDirectory() as name:
        dict(_steps(_write(Path(name), 100)))  # What compiles on first use does so here.
        columns = [dict(_steps(_write(Path(name), rows))) for rows in sizes.values()]
    rows = [(step, *(column[step] for column in columns)) for step in columns[0]]
    print_table("Seconds", ["step", *sizes], rows)


def wide(options):
    rng = np.random.default_rng(302)
    numbers = rng.normal(size=(5000, 1000))
    numbers[:, :20] += 1.5 * rng.normal(size=(4, 20))[rng.integers(4, size=len(numbers))]
    tables = {"2,000 × 60 ratings": ratings(2000, 60, 302), "5,000 × 1,000 numbers": numbers}
    _wide_steps(ratings(100, 45, 0))  # What compiles on first use does so here.
    rows = ((name, *_wide_steps(x)) for name, x in selected(tables, options).items())
    print_table("Wide tables, CPU-seconds", ["table", "fit", "segments", "rules", "SQL"], rows)


def _wide_steps(x):
    frame, clock = pd.DataFrame(x).add_prefix("q"), time.process_time
    fitting, fit = timed(lambda: gm.fit(frame, seed=1, progress=False), clock)
    finding, segments = timed(fit.segments, clock)
    handover = segments.rules, lambda: segments.to_sql("customers")
    return fitting, finding, *(timed(step, clock)[0] for step in handover)


def start_up(options):
    with tempfile.TemporaryDirectory() as name:
        columns = [
            dict(_start_up(Path(tempfile.mkdtemp(dir=name)), side)) for side in sides(options)
        ]
    rows = [(step, *(column[step] for column in columns)) for step in columns[0]]
    print_table("Start-up, seconds", ["command", "now", "release"][: len(columns) + 1], rows)
    print_table(
        "The law of K at 1,000,000 rows, seconds", ["family", "calibrate", "k_pmf"], _laws()
    )


def _write(folder, rows):
    frame = pd.DataFrame(six_gaussians(rows, 5, seed=301).x.round(4), columns=list("abcde"))
    frame.insert(0, "customer_id", np.arange(rows) + 100_000)
    frame.to_csv(path := folder / f"{rows}.csv", index=False)
    return path


def _steps(path):
    saved, out = path.with_suffix(".nc"), path.with_suffix("")
    seconds, frame = timed(lambda: gm.read(path))
    yield "`gm.read`", seconds
    seconds, fit = timed(lambda: gm.fit(frame, seed=1, progress=False))
    yield "`gm.fit`", seconds
    seconds, segments = timed(fit.segments)
    yield "`fit.segments`", seconds
    priors = [gm.DirichletProcess(1), gm.PitmanYor(0.25, 1)]
    outcome = np.random.default_rng(1).normal(frame["a"] * frame["b"])
    steps = {
        "`fit.partition`": fit.partition,
        "`fit.summary`, after that": fit.summary,
        "`fit.clusters`": fit.clusters,
        "`fit.density`, 1,000 points": lambda: fit.density(frame[:1000]),
        "`fit.predict`, 1,000 rows": lambda: fit.predict("a", frame[:1000]),
        "`fit.cluster_draws`": fit.cluster_draws,
        "`fit.to_arviz`": fit.to_arviz,
        "`fit.k_growth`": fit.k_growth,
        "`fit.segments(outcome=)`": lambda: fit.segments(outcome=outcome),
        "`segments.rules`": segments.rules,
        "`segments.to_sql`": lambda: segments.to_sql("customers"),
        "`segments.explain`": lambda: segments.explain(frame),
        "`segments.mix`": lambda: segments.mix(np.arange(len(frame)) % 20),
        "`segments.predict`, from the file": lambda: segments.predict(path),
        "`fit.report`": lambda: fit.report(path.with_suffix(".html"), segments),
        "`fit.save`": lambda: fit.save(saved),
        "`gm.load`": lambda: gm.load(saved),
        "`gm.compare` of two priors, with its summary": lambda: gm.compare(
            frame, priors, seed=1, progress=False
        ).summary(),
        "`gibbsmix fit --out`": lambda: python(
            "-m", "gibbsmix", "fit", path, "--out", out, "--seed", 1
        ),
        "`gibbsmix score`": lambda: python(
            "-m", "gibbsmix", "score", out / "model.nc", path, "--out", out / "scored.csv"
        ),
    }
    for name, step in steps.items():
        yield name, timed(step)[0]


def _start_up(folder, side):
    command = (
        "-m",
        "gibbsmix",
        "fit",
        _write(folder, 200),
        "--out",
        folder / "200",
        "--seed",
        1,
        "--force",
    )
    yield "`gibbsmix --help`", python("-m", "gibbsmix", "--help", **side)[0]
    cache = side | {
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    yield "`gibbsmix fit` on 200 × 5, compiling", python(*command, **cache)[0]
    yield "the same, compiled", python(*command, **cache)[0]


def _laws():
    families = {gm.DirichletProcess: None, gm.PitmanYor: 0.25, gm.NGG: 0.25, gm.FiniteMixture: None}
    for family, discount in families.items():
        seconds, prior = timed(lambda: family.calibrate(10**6, 100, discount))  # noqa: B023
        yield family.__name__, seconds, timed(lambda: prior.k_pmf(10**6))[0]  # noqa: B023
