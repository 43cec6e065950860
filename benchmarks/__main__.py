"""Usage: python -m benchmarks [part ...] [FOLDER], from the root of a checkout.

The parts are efficiency, scale, operations, quality and conditional; the default is all of them.
Given a folder, it prints how repeatable the segments of each CSV file in it are.
"""

import sys
import warnings
from pathlib import Path

from benchmarks import conditional, efficiency, operations, quality, repeatability, scale
from benchmarks.measuring import machine, warm_up

PARTS = {
    "efficiency": efficiency.report,
    "scale": scale.report,
    "operations": operations.report,
    "quality": quality.report,
    "conditional": conditional.report,
}


def main(arguments):
    if unknown := [a for a in arguments if a not in PARTS and not Path(a).exists()]:
        sys.exit(f"{unknown[0]} is neither a folder nor one of {', '.join(PARTS)}")
    warnings.simplefilter("ignore")
    print(machine())
    warm_up()
    for argument in arguments or PARTS:
        if argument in PARTS:
            PARTS[argument]()
        else:
            repeatability.report(Path(argument))


if __name__ == "__main__":
    main(sys.argv[1:])
