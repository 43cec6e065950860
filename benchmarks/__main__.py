"""Usage: python -m benchmarks [part ...] [options], from the root of a checkout.

The default is every part. `benchmarks.segments` measures the segments.
"""

import argparse
import warnings
from pathlib import Path

from benchmarks import (
    conditional,
    efficiency,
    handover,
    mixed,
    operations,
    order_lines,
    quality,
    real,
    scale,
    short_form,
    small,
)
from benchmarks.measuring import machine, warm_up

PARTS = {
    "real": real.report,
    "command": real.command,
    "small": small.report,
    "efficiency": efficiency.report,
    "scale": scale.report,
    "cores": scale.one_chain,
    "scaling": scale.scaling,
    "operations": operations.report,
    "wide": operations.wide,
    "start-up": operations.start_up,
    "order-lines": order_lines.report,
    "handover": lambda options: handover.report(options.panel),
    "short-form": lambda options: short_form.report(),
    "quality": lambda options: quality.report(),
    "mixed": lambda options: mixed.report(),
    "conditional": lambda options: conditional.report(),
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", default=list(PARTS), help=f"{', '.join(PARTS)}")
    add("--only", nargs="+", default=[""], help="the tables or sizes whose names begin so")
    add("--panel", type=Path, help="a folder of further real tables")
    add("--release", type=Path, help="a checkout of another release, to run beside this one")
    add("--samplers", nargs="*", default=efficiency.SAMPLERS, help="BNPmix's, or none")
    options = parser.parse_args()
    if unknown := [a for a in options.parts if a not in PARTS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(PARTS)}")
    warnings.simplefilter("ignore")
    print(machine())
    warm_up()
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
