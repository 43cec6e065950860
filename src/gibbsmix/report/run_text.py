"""How far a run can be trusted, in words."""

import math

import pandas as pd

from gibbsmix.core.convergence import LEAST_ESS, MOST_DENSITY_ERROR, MOST_RHAT, Verdict
from gibbsmix.core.messages import Call, Message
from gibbsmix.core.words import counted, wrap
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.posterior.traces import KEstimate
from gibbsmix.report.records import FitRecord

_MOST_MISSES = 3
_QUICK = 1e6  # Rows times further iterations: seconds of work.


def about_k(k: KEstimate) -> str:
    """K with its interval and error, or that it is not determined and how the chains differ."""
    if k.interval is not None:
        low, high = k.interval
        return (
            f"mean {k.mean:.2f} ± {k.mcse:.2f} (one Monte Carlo standard error), "
            f"{CREDIBLE:.0%} interval {low} to {high}"
        )
    if len(k.chain_means) == 1:
        return f"not determined. The mean in the one chain is {k.mean:.1f}"
    means = ", ".join(f"{mean:.1f}" for mean in sorted(k.chain_means))
    return f"not determined. The means in the {len(k.chain_means)} chains are {means}"


def about_growth(growth: pd.DataFrame | None) -> str:
    """The table of `Fit.k_growth` and its verdict, if it was asked for."""
    if growth is None:
        return ""
    figures = growth.round(1).reset_index().to_string(index=False, na_rep="")
    return f"K by the number of rows\n{figures}\n{wrap(growth.attrs['verdict'])}"


def about_run(fit: FitRecord) -> Message:
    """Whether the run has converged, and if not, what holds already and what more would take."""
    verdict = fit.verdict
    if not fit.complete:
        return in_brief(fit)
    if verdict.converged:
        limits = f"R-hat is at most {MOST_RHAT}, and bulk and tail ESS at least {LEAST_ESS}"
        return Message(f"Converged: {limits}, for every traced quantity")
    cause = f"Not converged, so K is not determined: {_misses(verdict)}"
    if fit.posterior.table.people.repeat:
        return _about_repeats(fit, cause)
    return Message(f"{cause}{_density(verdict)}", *_way_to_k(fit))


def in_brief(fit: FitRecord) -> Message:
    """`about_run` with no figures, for a run that was interrupted or has repeated rows."""
    if fit.complete:
        return _about_repeats(fit, "Not converged, so K, the number of clusters, is not determined")
    verdict, more = fit.verdict, Call("fit.extend", fit.verdict.more_draws)
    length = f"{counted(verdict.draws, 'draw')} in {counted(verdict.chains, 'chain')}"
    return Message(f"Incomplete: the run was interrupted after {length}", "Go on with ", more)


def _way_to_k(fit: FitRecord) -> tuple[str, Call]:
    """A length is promised only where the run can tell it."""
    verdict, more = fit.verdict, Call("fit.extend", fit.verdict.more_draws)
    if verdict.is_estimable:
        return "At the rate so far, K should converge after ", more
    if fit.posterior.rows * verdict.more_draws * fit.thin <= _QUICK:
        return "This run is too short to tell how long K would take. Go on with ", more
    return (
        "This run cannot tell how long K would take. It converges sooner on fewer rows: see ",
        Call("fit.k_growth"),
    )


def _about_repeats(fit: FitRecord, cause: str) -> Message:
    """A longer run is no remedy here."""
    return Message(
        f"{cause}. Repeated rows make false clusters, and {fit.posterior.table.people.note}",
        "Keep one row for each or, if they are order lines, roll them up first, and fit again",
    )


def _misses(verdict: Verdict) -> str:
    if "partition" in verdict.failures:
        return "the chains hold different clusters"
    misses = "; ".join(
        f"{name} has R-hat {mixing.r_hat:.3f} and ESS {math.floor(mixing.least_ess)}"
        for name, mixing in list(verdict.failures.items())[:_MOST_MISSES]
    )
    return f"{misses} (the limits are {MOST_RHAT} and {LEAST_ESS})"


def _density(verdict: Verdict) -> str:
    if not math.isfinite(verdict.density_error):
        return ""
    if verdict.density_settled:
        return (
            ". The density has settled: at a typical row its Monte Carlo error is under "
            f"{MOST_DENSITY_ERROR:.0%}"
        )
    return (
        ". The chains differ on the density too: at a typical row its log has a Monte Carlo error "
        f"of {verdict.density_error:.2f}"
    )
