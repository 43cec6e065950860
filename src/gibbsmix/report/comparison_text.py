"""A comparison in plain words."""

import math
import re

import pandas as pd

from gibbsmix.core.messages import Spelling
from gibbsmix.core.words import counted, sentence, wrap
from gibbsmix.report.records import ComparisonRecord


def summary(comparison: ComparisonRecord, seed: int, spelling: Spelling) -> str:
    """The page that `Comparison.summary` returns."""
    table, rows = comparison.table, len(comparison.labels)
    headline, *details = (sentence(finding, spelling) for finding in comparison.findings)
    width = max(map(len, table.index))
    legend = [
        wrap(f"  {name:<{width}}  {rounded(prior)}, {rounded(base)}", width + 4)
        for name, prior, base in table[["prior", "base"]].itertuples()
        if not name.startswith(prior)
    ]
    sections = [
        f"{counted(len(table), 'prior')} on {rows:,} rows, seed {seed}",
        wrap(headline),
        "\n".join(wrap(f"- {detail}", 2) for detail in details),
        figures(table).to_string(),
        wrap(caption(table)),
        "\n".join(legend).replace(", Gaussian()", ""),
    ]
    return "\n\n".join(filter(None, sections))


def caption(table: pd.DataFrame) -> str:
    """What `figures` holds."""
    return (
        "The likeliest number of natural groups, with its share of the draws. "
        f"Mean of K among {table['compared_k_rows'].iloc[0]:,} rows before and after the data, "
        "with its 95% interval. On all rows: LOO against the best; and, against the first prior, "
        "the log Bayes factor, the share of rows that change segment and the total variation of "
        "the density. Each ± is one standard error."
    )


def figures(table: pd.DataFrame) -> pd.DataFrame:
    """The main figures of `Comparison.table`, as text."""
    rows = {
        name: {
            "groups": f"{row['groups']} ({row['groups_probability']:.0%})"
            if row["groups_agreed"]
            else "disputed",
            "prior K": f"{row['compared_prior_k_mean']:.1f}",
            "K": "not determined"
            if math.isnan(row["compared_k_lower"])
            else "{compared_k_mean:.1f} ({compared_k_lower:.0f}-{compared_k_upper:.0f})".format_map(
                row
            ),
            "elpd": f"{row['elpd_diff']:.1f} ± {row['elpd_diff_se']:.1f}",
            "log BF": "not known"
            if math.isnan(row["log_bayes_factor_mcse"])
            else f"{row['log_bayes_factor']:.2f} ± {row['log_bayes_factor_mcse']:.2f}",
            "moved": f"{row['customers_moved']:.1%}",
            "density": f"{row['density_tv']:.2f}",
        }
        for name, row in table.iterrows()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def rounded(notation: str) -> str:
    """Calibrated parameters have sixteen digits."""
    return re.sub(r"\d+\.\d{5,}", lambda number: f"{float(number[0]):.4g}", notation)
