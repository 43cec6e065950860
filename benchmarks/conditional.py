"""Held-out log density of y given x, on the examples of BNPmix's PYregression and DDPdensity."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import gibbsmix as gm
from benchmarks.measuring import print_table

SAMPLES, ROWS = 8, 200


def two_lines(rng):
    """A sample, and each row's true density."""
    x = rng.normal(3, 1, ROWS)
    y = np.repeat([2, 6], ROWS // 2) * x + 1 + rng.normal(size=ROWS)
    truth = (stats.norm.pdf(y, 2 * x + 1) + stats.norm.pdf(y, 6 * x + 1)) / 2
    return pd.DataFrame({"x": x, "y": y}), truth


def two_groups(rng):
    """The same for two groups that share one of their two bells."""
    x = np.repeat([1, 2], ROWS // 2)
    y = rng.normal(np.repeat([-4, 0, 0, 4], ROWS // 4))
    truth = (stats.norm.pdf(y) + stats.norm.pdf(y, np.where(x == 1, -4, 4))) / 2
    return pd.DataFrame({"x": x, "y": y}), truth


EXAMPLES = {"PYregression": (two_lines, "model"), "DDPdensity": (two_groups, "category")}


def report():
    header = ["example", "truth", "gibbsmix", "BNPmix", "difference", "its standard error"]
    rows = (_measure(name, *example) for name, example in EXAMPLES.items())
    print_table(f"Mean held-out log density, over {SAMPLES} samples", header, rows)


def _measure(name, simulate, kind):
    """Rows share their sample's fit, so the paired error is taken over samples."""
    rng, means = np.random.default_rng(0), []
    for seed in range(SAMPLES):
        (fitted, _), (new, truth) = simulate(rng), simulate(rng)
        fit = gm.fit(fitted, columns={"x": kind, "y": "model"}, seed=seed, progress=False)
        ours = fit.density(new["y"], "y", given={"x": new["x"]})["mean"]
        means.append(np.log([truth, ours, _peer(name, fitted, new, seed)]).mean(axis=1))
    gaps = np.array(means) @ [0, 1, -1]
    return [name, *(f"{x:.3f}" for x in (*np.mean(means, axis=0), gaps.mean(), stats.sem(gaps)))]


def _peer(name, fitted, new, seed):
    """NaN without R."""
    if not shutil.which("Rscript"):
        return np.full(len(new), np.nan)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / "fitted.csv", Path(folder) / "new.csv"]
        for frame, path in zip((fitted, new), files, strict=True):
            frame.to_csv(path, index=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), name, *files, str(seed)]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    return np.array(done.stdout.split(), float)
