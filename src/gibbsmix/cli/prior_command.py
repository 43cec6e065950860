"""`gibbsmix prior`."""

from pathlib import Path

import pandas as pd

from gibbsmix.cli import console, outputs
from gibbsmix.cli.options import Output
from gibbsmix.core.errors import InputError
from gibbsmix.core.files import replacing
from gibbsmix.priors.families import FAMILIES
from gibbsmix.priors.notation import parse_prior
from gibbsmix.priors.prior import Prior
from gibbsmix.report.k_range import binned_k, likely_k

_FORMATS = (".png", ".svg", ".pdf")
_MOST_LINES = 20


def choose(
    given: list[str], rows: int, mean: float | None, discount: float | None, sd: float | None
) -> list[Prior]:
    """The priors as written, or with a `mean`, the calibrated member of each family."""
    if mean is not None:
        families = {family.symbol: family for family in FAMILIES}
        if unknown := [text for text in given if text.lower() not in families]:
            raise InputError(
                f"with --mean, name a family ({', '.join(families)}), not {unknown[0]}"
            )
        names = given or ["dp" if discount is None and sd is None else "py"]
        return [families[name.lower()].calibrate(rows, mean, discount, sd) for name in names]
    if discount is not None or sd is not None:
        raise InputError("--discount and --sd calibrate a prior, so they need --mean")
    if given:
        return [parse_prior(text) for text in given]
    from gibbsmix.api.fit import DEFAULT_PRIOR

    return [DEFAULT_PRIOR]


def show(priors: list[Prior], rows: int, plot: Path | None, output: Output) -> None:
    """Print each prior's law of K, and draw them together."""
    if plot is not None:
        if plot.suffix.lower() not in _FORMATS:
            raise InputError(f"--plot must end in one of {', '.join(_FORMATS)}, got {plot}")
        outputs.claim(plot, [], output.force)
    laws = {prior: prior.k_pmf(rows) for prior in priors}
    if output.json:
        each = [
            {"prior": str(prior), **prior.k_summary(rows), "k_pmf": likely_k(law.to_frame(), 1e-9)}
            for prior, law in laws.items()
        ]
        outputs.say_json({"rows": rows, "priors": each})
    else:
        console.say("\n\n".join(_page(prior, law) for prior, law in laws.items()))
    if plot is not None:
        from matplotlib.figure import Figure

        from gibbsmix.report.cluster_plots import plot_priors

        figure = Figure((7, 4), layout="constrained")
        plot_priors(priors, rows, ax=figure.subplots())
        with replacing(plot, output.force) as temporary:
            figure.savefig(temporary, format=plot.suffix[1:].lower(), dpi=150)


def _page(prior: Prior, law: "pd.Series[float]") -> str:
    k = prior.k_summary(len(law))
    lines = [
        str(prior),
        f"Number of clusters K among {len(law):,} rows: mean {k['mean']:.2f}, sd {k['sd']:.2f}, "
        f"mode {k['mode']:.0f}, 95% interval {k['2.5%']:.0f} to {k['97.5%']:.0f}",
        f"{'K':>13}  probability",
    ]
    bins = binned_k(likely_k(law.to_frame()), _MOST_LINES).iloc[:, 0]
    for label, share in bins.items():
        lines.append(f"{label:>13}  {share:11.3f}  {'#' * round(40 * share / bins.max())}".rstrip())
    return "\n".join(lines)
