"""Regions grouped by a noisy effect: how many true effects are there, and does the prior matter?

Each of 150 simulated regions has a lift from an experiment, with its standard error. Small regions
have wild lifts, which must not become groups of their own.

Usage: python examples/geo_lift.py [output folder]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import gibbsmix as gm

PRIORS = ["dp(0.3)", "py(0.25,0.3)"]


def simulate(regions: int = 150) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(1)
    true, se = rng.choice([0.02, 0.14], regions), rng.uniform(0.01, 0.08, regions)
    names = [f"region {i + 1}" for i in range(regions)]
    return pd.DataFrame({"region": names, "lift": rng.normal(true, se), "lift_se": se}), true


def plot(geos: pd.DataFrame, estimates: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.vlines(geos["lift_se"], geos["lift"], estimates["mean"], color="0.85", zorder=0)
    axes.scatter(geos["lift_se"], geos["lift"], s=10, color="0.6", label="as measured")
    axes.scatter(geos["lift_se"], estimates["mean"], s=10, label="estimate of the true lift")
    axes.set(xlabel="standard error", ylabel="lift")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=150)


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    geos, true = simulate()
    errors = {"lift": "lift_se"}
    comparison = gm.compare(geos, PRIORS, id="region", errors=errors, draws=12_000, seed=1)
    print(comparison.summary())

    print(
        f"\nRoot mean squared error as measured: {np.sqrt(np.mean((geos['lift'] - true) ** 2)):.3f}"
    )
    estimates = {name: fit.estimates("lift") for name, fit in comparison.fits.items()}
    for name, own in estimates.items():
        error = np.sqrt(np.mean((own["mean"] - true) ** 2))
        covered = np.mean((own["lower"] < true) & (true < own["upper"]))
        print(f"Under {name}: {error:.3f}, and the 95% intervals hold {covered:.0%} of true lifts")

    first = next(iter(estimates.values()))
    first.to_csv(out / "geo_lift.csv")
    plot(geos, first, out / "geo_lift.png")
    print(f"\nWrote geo_lift.csv and geo_lift.png in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "out"))
