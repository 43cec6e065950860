"""Usage: python -m validation [check ...] [FOLDER ...], from the root of a checkout.

The default is every check. `convergence` also runs on the CSV files in each folder.
"""

import sys
import time
from functools import partial
from pathlib import Path

from validation import (
    columns,
    convergence,
    endurance,
    growth,
    intervals,
    joint,
    planted,
    toy_samples,
)

CHECKS = {
    "joint": joint.joint_distribution,
    "calibration": joint.calibration,
    "toy": toy_samples.fresh_samples,
    "convergence": convergence.claims,
    "growth": growth.growth_of_k,
    "columns": columns.idle_and_wide,
    "wide": columns.wide_predictions,
    "errors": columns.known_errors,
    "intervals": intervals.coverage,
    "endurance": endurance.million_sweeps,
    "planted": planted.planted_errors,
}


def main(arguments: list[str]) -> int:
    folders = [Path(each) for each in arguments if each not in CHECKS and Path(each).is_dir()]
    names = [each for each in arguments if Path(each) not in folders]
    checks = CHECKS | {"convergence": partial(convergence.claims, folders)}
    if unknown := set(names) - set(CHECKS):
        sys.exit(f"No check named {', '.join(sorted(unknown))}. Choose from {', '.join(CHECKS)}.")
    failures = 0
    for name in names or CHECKS:
        print(name, flush=True)
        start = time.perf_counter()
        for outcome in checks[name]():
            print(f"  {outcome}", flush=True)
            failures += not outcome.passed
        print(f"  {time.perf_counter() - start:.0f} s", flush=True)
    print(f"{failures} failed" if failures else "All passed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
