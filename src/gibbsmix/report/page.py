"""The HTML report, and what a notebook shows. Templates escape every value."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from gibbsmix.api.segments_result import Segments
from gibbsmix.core.convergence import LEAST_ESS, MOST_RHAT
from gibbsmix.core.errors import InputError
from gibbsmix.core.files import PathLike, check_writable, replacing
from gibbsmix.core.words import counted
from gibbsmix.posterior.posterior import interval
from gibbsmix.report import assessment, charts, palette
from gibbsmix.report.advice import for_command_line
from gibbsmix.report.comparison_text import FIGURES, figures, rounded
from gibbsmix.report.convergence import about_run
from gibbsmix.report.customer_map import ASPECT, customer_map
from gibbsmix.report.segments_text import figure
from gibbsmix.tables.limits import SHARED_ROWS

if TYPE_CHECKING:
    from gibbsmix.api.comparison_result import Comparison
    from gibbsmix.api.fit_result import Fit


@dataclass(frozen=True)
class Report:
    """What a report is of. See `Fit.report`."""

    fit: "Fit"
    segments: Segments | None = None
    outcome: Any = None
    comparison: "Comparison | None" = None
    title: str | None = None
    command_line: bool = False
    """Whether advice names options, rather than Python arguments."""

    def write(self, path: PathLike) -> None:
        """Write the file, whole or not at all."""
        check_writable(path)
        page = render("report", **self._contents())
        with replacing(path) as temporary:
            temporary.write_text(page, encoding="utf-8")

    def _contents(self) -> dict[str, Any]:
        fit, posterior, comparison = self.fit, self.fit.posterior, self.comparison
        segments = fit.segments() if self.segments is None else self.segments
        if not isinstance(segments, Segments):
            raise InputError(f"segments must come from fit.segments(), got {type(segments)}")
        if len(segments.fitted("report").labels) != posterior.rows:
            raise InputError("these segments come from another table than this fit's")
        means = None if self.outcome is None else segments.summarize(self.outcome)
        contents = {
            **vars(self),
            "segments": segments,
            "rows": posterior.rows,
            "advise": for_command_line if self.command_line else str,
            "caution": assessment.caution(fit, segments),
            "checks": assessment.checks(fit, segments, comparison),
            "other_segments": assessment.other_segments(segments, comparison),
            "map": customer_map(segments),
            "panels": charts.panels(segments),
            "means": means,
            "outcome": None if means is None else charts.outcome_spans(means),
            "k_bars": charts.k_bars(fit.k_posterior()),
            "k_ends": interval(fit.k.ravel().astype(np.float64)).round().astype(int),
            "k_traces": charts.k_traces(fit.k),
            "convergence": f"{about_run(fit.verdict, fit.complete)}.",
        }
        if comparison is not None:
            contents["k_spans"] = charts.spans(comparison.table[["k_mean", "k_lower", "k_upper"]])
        return contents


def render(template: str, **contents: Any) -> str:
    """One of the templates, filled in."""
    return _environment().get_template(f"{template}.html").render(contents)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gibbsmix.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": figure,
        "rounded": rounded,
        "percent": "{:.0%}".format,
        "thousands": "{:,.0f}".format,
    }
    environment.tests["finite"] = math.isfinite
    environment.globals |= {
        "rounded": rounded,
        "palette": palette,
        "counted": counted,
        "figures": figures,
        "FIGURES": FIGURES,
        "ASPECT": ASPECT,
        "LEAST_ESS": LEAST_ESS,
        "MOST_RHAT": MOST_RHAT,
        "SHARED_ROWS": SHARED_ROWS,
    }
    return environment
