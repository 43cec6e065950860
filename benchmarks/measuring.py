"""Clocks, fresh processes and Markdown tables."""

import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import gibbsmix as gm

DATA = Path(__file__).parent.parent / "data"
SHORT = {"warmup": 200, "draws": 16, "thin": 6}
"""A run that is enough for segments, though not for K."""


def machine():
    versions = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "scikit-learn"))
    python, target = platform.python_version(), os.environ.get("NUMBA_CPU_NAME", "this processor")
    processor = f"{platform.machine()}, {os.cpu_count()} cores, compiled for {target}"
    return f"{processor}, Python {python}, {versions}"


def warm_up():
    """Compile, so that nothing below times the compiler."""
    fit = gm.fit(DATA / "penguins.csv", draws=100, seed=0, progress=False)
    fit.segments(), fit.summary(), fit.similarity(), gm.DirichletProcess(1).k_pmf(1000)


def selected(cases, options):
    """Those of a dict whose names begin with one of `--only`'s."""
    return {name: case for name, case in cases.items() if name.startswith(tuple(options.only))}


def sides(options):
    """The environment for this checkout, and for that of `--release` if one is given."""
    return [{}, {"PYTHONPATH": str(options.release / "src")}] if options.release else [{}]


def timed(function, clock=time.perf_counter):
    """The seconds that a call takes, and its result."""
    start = clock()
    result = function()
    return clock() - start, result


def python(*arguments, **environment):
    """The wall time and the output of a fresh interpreter."""
    command = [sys.executable, *map(str, arguments)]
    options = {"env": os.environ | environment, "capture_output": True, "text": True}
    seconds, done = timed(lambda: subprocess.run(command, check=True, **options))
    return seconds, done.stdout


def print_table(title, header, rows):
    """Each row is printed as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"
