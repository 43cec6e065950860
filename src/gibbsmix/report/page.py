"""The HTML report, and what a notebook shows. Templates escape every value."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd

from gibbsmix.core.convergence import LEAST_ESS, MOST_RHAT
from gibbsmix.core.files import PathLike, replacing
from gibbsmix.core.messages import Call, Spelling
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.words import counted, sentence
from gibbsmix.posterior import traces
from gibbsmix.report import assessment, page_geometry, palette
from gibbsmix.report.comparison_text import caption, figures, rounded
from gibbsmix.report.customer_map import ASPECT, customer_map
from gibbsmix.report.records import ComparisonRecord, FitRecord
from gibbsmix.report.run_text import about_k, about_run
from gibbsmix.report.segments_text import figure
from gibbsmix.segments.record import Segmentation

_MOST_LEVELS = 40  # Of a mix. More would not be read.


@dataclass(frozen=True)
class Report:
    """What a report is of. See `Fit.report`."""

    fit: FitRecord
    segments: Segmentation
    means: pd.DataFrame | None = None
    """Of an outcome, from `Segments.summarize`."""
    comparison: ComparisonRecord | None = None
    title: str | None = None
    spelling: Spelling = str
    mix: pd.DataFrame | None = None
    """From `Segments.mix`."""

    def write(self, path: PathLike) -> None:
        """Write the file, whole or not at all."""
        page = render("report", **self._contents())
        with replacing(path) as temporary:
            temporary.write_text(page, encoding="utf-8")

    def _contents(self) -> dict[str, Any]:
        fit, segments, means, comparison = self.fit, self.segments, self.means, self.comparison
        posterior, k = fit.posterior, fit.posterior.draws.traces["k"]
        contents = {
            **vars(self),
            "rows": posterior.rows,
            "sentence": functools.partial(sentence, spelling=self.spelling),
            "caution": assessment.caution(fit, segments),
            "checks": assessment.checks(fit, segments, comparison),
            "other_segments": assessment.other_segments(segments, comparison),
            "how_to_compare": self.spelling(Call("gm.compare")),
            "map": customer_map(segments),
            "panels": page_geometry.panels(segments),
            "outcome": None if means is None else page_geometry.outcome_spans(means),
            "k_bars": page_geometry.k_bars(traces.k_posterior(posterior, fit.converged)),
            "k": fit.k_estimate,
            "k_traces": page_geometry.k_traces(k),
            "convergence": about_run(fit),
            "diagnostics": traces.diagnostics(posterior, fit.converged),
        }
        if comparison is not None:
            contents["k_spans"] = page_geometry.spans(
                comparison.table[
                    ["compared_k_mean", "compared_k_lower", "compared_k_upper"]
                ].dropna()
            )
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
        "about_k": about_k,
        "figures": figures,
        "caption": caption,
        "ASPECT": ASPECT,
        "LEAST_ESS": LEAST_ESS,
        "MOST_RHAT": MOST_RHAT,
        "CROWD": CROWD,
        "MOST_LEVELS": _MOST_LEVELS,
    }
    return environment
