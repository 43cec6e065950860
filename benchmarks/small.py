"""Whether a default fit converges on real tables that are cut to 400 rows."""

import time

import pandas as pd

import gibbsmix as gm
from benchmarks import customer_tables
from benchmarks.measuring import print_table, selected, timed
from gibbsmix.core.convergence import worst_mixing

ROWS = 400
SET_ASIDE = ("retail", "telecom", "credit", "card applicants", "mortgages", "employees")
"""No move was chosen with these in view."""


def tables(panel):
    """By name."""
    found = {name: table.frame for name, table in customer_tables.tables(panel).items()}
    if "telecom" in found:
        found["employees"] = customer_tables.set_aside()["employees"].frame
    if panel:
        found["cards"] = pd.read_csv(panel / "cards.csv")
    return {name: frame.sample(ROWS, random_state=1) for name, frame in found.items()}


def report(options):
    header = ["table", "set aside", "columns", "CPU-s", "converged", "R-hat", "least ESS", "of"]
    cases = selected(tables(options.panel), options)
    print_table(f"Real tables at {ROWS} rows", header, (_row(*case) for case in cases.items()))


def _row(name, frame):
    seconds, fit = timed(lambda: gm.fit(frame, seed=1, progress=False), time.process_time)
    cells = fit.posterior.table.cells
    mixing = {key: worst_mixing(trace) for key, trace in fit.posterior.draws.traces.items()}
    slowest = min(mixing, key=lambda key: mixing[key].least_ess)
    return (
        name,
        "yes" if name in SET_ASIDE else "no",
        cells.lower.shape[1] + len(cells.levels),
        seconds,
        "yes" if fit.converged else "no",
        f"{max(each.r_hat for each in mixing.values()):.2f}",
        f"{mixing[slowest].least_ess:,.0f}",
        slowest,
    )
