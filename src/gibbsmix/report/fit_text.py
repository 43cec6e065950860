"""A fit in plain words."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.messages import Spelling
from gibbsmix.core.words import counted, sentence, wrap
from gibbsmix.posterior.traces import k_posterior
from gibbsmix.priors.finite import FiniteMixture
from gibbsmix.report.column_notes import column_table
from gibbsmix.report.records import FitRecord
from gibbsmix.report.run_text import about_k, about_run
from gibbsmix.segments.notes import about_number

_MOST_LISTED = 12


def summary(fit: FitRecord, labels: Ints | None, spelling: Spelling = str) -> str:
    """The page that `Fit.summary` returns. `labels` are the point partition's, if it is wanted."""
    posterior, chains, draws = fit.posterior, fit.verdict.chains, fit.verdict.draws
    used = int(posterior.table.decisions["used"].sum())
    sections = [
        f"{posterior.rows:,} rows, {counted(used, 'modelled column')}\n"
        f"Prior {posterior.prior}, {posterior.measure.covariance} covariance\n"
        f"{counted(chains, 'chain')} of {draws:,} draws, seed {posterior.seed}",
        wrap(sentence(note)) if (note := posterior.table.people.note) else "",
        _columns(column_table(fit, {}, spelling)),
        wrap(f"Number of natural groups: {about_number(fit.natural)}."),
        _number_of_clusters(fit),
        "" if labels is None else wrap(_point_partition(np.bincount(labels))),
        wrap(sentence(about_run(fit), spelling)),
    ]
    return "\n\n".join(filter(None, sections))


def _point_partition(sizes: Ints) -> str:
    listed = ", ".join(f"{size:,}" for size in sizes[:_MOST_LISTED])
    rest = ", ..." if len(sizes) > _MOST_LISTED else ""
    return f"Point partition: {counted(len(sizes), 'cluster')} of {listed}{rest} rows."


def _columns(columns: pd.DataFrame) -> str:
    shown = columns[["used", "relevance", "kind", "reason"]].head(4 * _MOST_LISTED)
    width = min(max(map(len, shown.index)), 32)
    lines = ["Columns, and for each that is used, the probability that it differs between clusters"]
    for name, used, relevance, kind, reason in shown.itertuples():
        role = f"used {relevance:.2f}" if used else "-"
        lines.append(wrap(f"  {name:<{width}}  {role:<9}  {kind:<11}  {reason}", width + 28))
    if rest := len(columns) - len(shown):
        lines.append(f"  and {rest:,} more")
    return "\n".join(lines)


def _number_of_clusters(fit: FitRecord) -> str:
    posterior, converged = fit.posterior, fit.converged
    heading = wrap(f"Number of clusters K: {about_k(fit.k_estimate)}.")
    if not converged:
        return heading
    table = k_posterior(posterior, converged)
    lines = [heading, "      K    prior  posterior    mcse"]
    likely = table[table["posterior"] >= 0.005].nlargest(_MOST_LISTED, "posterior").sort_index()
    for value, prior, share, error in likely.itertuples():
        bar = "#" * round(30 * share / likely["posterior"].max())
        lines.append(f"{value:7d}  {prior:7.3f}  {share:9.3f}  {error:6.3f}  {bar}".rstrip())
    if isinstance(posterior.prior, FiniteMixture):
        law = posterior.prior.components_posterior(posterior.rows, table["posterior"])
        top = ", ".join(f"{m} ({p:.1%})" for m, p in law[law > 0.005].nlargest(5).items())
        lines.append(f"Number of components, occupied or not: {top}")
    return "\n".join(lines)
