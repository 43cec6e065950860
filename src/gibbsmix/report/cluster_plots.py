"""Plots of the number of clusters, and of the similarity matrix."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import check_count
from gibbsmix.posterior.posterior import Posterior, spaced
from gibbsmix.posterior.similarity import similarity
from gibbsmix.posterior.traces import k_posterior
from gibbsmix.priors.notation import parse_prior
from gibbsmix.priors.prior import Prior
from gibbsmix.report.canvas import canvas, legend, titled
from gibbsmix.report.comparison_text import rounded
from gibbsmix.report.k_range import likely_k
from gibbsmix.report.palette import FAINT, INK, MUTED, SLATE, colour
from gibbsmix.report.records import FitRecord

_MARKERS = "osD^vP*X"
_MOST_MARKED = 60


def plot_k(fit: FitRecord, ax: Axes | None) -> Axes:
    """See `Fit.plot_k`."""
    table = k_posterior(fit.posterior, fit.converged)
    ax, shown = canvas(ax), table.loc[likely_k(table[["prior", "posterior"]], 0.005).index]
    edges = np.append(shown.index, shown.index[-1] + 1) - 0.5
    prior = ax.stairs(shown["prior"], edges, fill=True, color=FAINT, alpha=0.7)
    if fit.converged:
        style: dict[str, Any] = {"yerr": shown["mcse"], "error_kw": {"ecolor": INK, "lw": 0.8}}
        bars = ax.bar(shown.index, shown["posterior"], 0.6, color=SLATE, **style)
        legend(ax, {"prior": prior, "posterior, ± one Monte Carlo standard error": bars})
        return _k_axes(ax, "probability")
    for chain in fit.posterior.draws.traces["k"]:
        shares = np.histogram(chain, edges)[0] / len(chain)
        (line,) = ax.plot(shown.index, shares, ".-", color=SLATE, alpha=0.7, linewidth=1)
    legend(ax, {"prior": prior, "one chain's draws: K is not determined": line})
    return _k_axes(ax, "share of draws")


def plot_laws(laws: pd.DataFrame, what: str, ax: Axes | None) -> Axes:
    """A line for each column's law of K. Markers tell them apart where colours cannot."""
    ax, shown, lines = canvas(ax), likely_k(laws, 0.005), {}
    for place, (name, law) in enumerate(shown.items()):
        (lines[rounded(str(name))],) = ax.plot(
            law,
            color=colour(place + 1),
            marker=_MARKERS[place % len(_MARKERS)],
            markersize=4,
            markevery=1 + len(law) // _MOST_MARKED,
            linewidth=1.4,
        )
    legend(ax, lines)
    return _k_axes(ax, f"{what} probability")


def plot_growth(growth: pd.DataFrame, prior: Prior, ax: Axes | None) -> Axes:
    """See `Fit.plot_k_growth`."""
    ax, sizes = canvas(ax), growth.index.to_numpy()
    expected = [prior.k_summary(size)["mean"] for size in sizes]
    (before,) = ax.plot(sizes, expected, color=MUTED, linestyle="dashed", linewidth=1.2)
    ax.plot(growth["mean"], color=SLATE, linewidth=1.4)
    ax.vlines(sizes, growth["lower"], growth["upper"], color=SLATE, linewidth=1.4)
    entries = {"prior mean": before}
    for converged, part in growth.groupby("converged")["mean"]:
        label = "posterior mean and 95% interval" if converged else "mean, not converged"
        fill = SLATE if converged else "white"
        (entries[label],) = ax.plot(part, "o", color=SLATE, markerfacecolor=fill)
    ax.set_xscale("log")
    ax.set_xticks(sizes[::-1][:: 1 + len(sizes) // 8])
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.minorticks_off()
    ax.set_ylim(0, 1.3 * ax.get_ylim()[1])
    legend(ax, entries)
    tentative = "" if growth["converged"].iloc[-3::2].all() else " (tentative)"
    ax.set_title(f"Growth of K: {growth.attrs['finding']}{tentative}", loc="left")
    return titled(ax, "rows", "number of clusters K")


def plot_priors(priors: Iterable[Prior | str] | Prior, n: int, *, ax: Axes | None = None) -> Axes:
    """Draw the prior law of K among `n` rows, for one prior or several."""
    given = [priors] if isinstance(priors, Prior | str) else priors
    parsed = [parse_prior(prior) if isinstance(prior, str) else prior for prior in given]
    check_count("the number of priors", len(parsed))
    return plot_laws(pd.DataFrame({str(prior): prior.k_pmf(n) for prior in parsed}), "prior", ax)


def _k_axes(ax: Axes, height: str) -> Axes:
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_ylim(0, 1.12 * ax.get_ylim()[1])
    return titled(ax, "number of clusters K", height)


def plot_similarity(posterior: Posterior, labels: Ints, most: int, ax: Axes | None) -> Axes:
    """See `Fit.plot_similarity`."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    rows = np.argsort(labels, kind="stable")[spaced(len(labels), check_count("rows", most, 2))]
    shares = similarity(posterior, rows)
    tree = linkage(1 - shares[np.triu_indices(len(rows), 1)], "average")
    order = leaves_list(tree)
    order = order[np.argsort(labels[rows][order], kind="stable")]
    ax, shades = canvas(ax, 5.8, 4.8), LinearSegmentedColormap.from_list("", ["white", SLATE])
    image = ax.imshow(shares[np.ix_(order, order)], shades, vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="probability of sharing a cluster", shrink=0.8)
    ax.spines[:].set(visible=True, color=FAINT)
    ax.set(xticks=[], yticks=[])
    some = "" if len(rows) == len(labels) else f"{len(rows):,} of "
    return titled(ax, f"{some}{len(labels):,} rows, ordered by cluster", "")
