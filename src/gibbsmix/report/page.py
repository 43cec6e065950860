"""The HTML report, and what a notebook shows. Templates escape every value."""

import functools
import math
import re
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from gibbsmix.core.convergence import LEAST_ESS, MOST_RHAT
from gibbsmix.core.files import PathLike, replacing
from gibbsmix.core.messages import Call, Spelling
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.words import counted, plural, sentence, singular
from gibbsmix.posterior import traces
from gibbsmix.posterior.checking import predictive_check
from gibbsmix.profiles import left_out
from gibbsmix.report import (
    assessment,
    crosstab_text,
    effects_text,
    page_geometry,
    palette,
    run_text,
    segments_text,
    splits,
)
from gibbsmix.report.column_notes import about_left_out, column_table
from gibbsmix.report.comparison_text import caption, figures, rounded
from gibbsmix.report.customer_map import ASPECT, customer_map
from gibbsmix.report.records import ComparisonRecord, FitRecord
from gibbsmix.segments import how_many
from gibbsmix.segments.assembly import TIER
from gibbsmix.segments.crosstab import Crosstab, crosstab
from gibbsmix.segments.notes import about_number
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.short_form import Forms
from gibbsmix.tables.orders.reconciliation import Reconciliation

_MOST_LEVELS = 40  # Of a mix. More would not be read.
_MOST_LINES = 80  # Of each part of the crosstab.
_MOST_AMOUNTS = 3  # More would not fit the page.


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
    effects: pd.DataFrame | None = None
    """From `Segments.effects`. They take the place of `means`, whose lift would mislead."""
    numbers: pd.DataFrame | None = None
    """From `Fit.compare_segments`. Without it, replicability is not worked out for each number."""

    @functools.cached_property
    def crosstab(self) -> Crosstab:
        """Of every column."""
        return crosstab(self.segments)

    @functools.cached_property
    def telling(self) -> dict[str, float]:
        """The columns that were left out but differ strongly by segment."""
        if self.segments.guide is not None:  # Such columns help to predict the outcome.
            return {}
        return left_out.telling(self.fit.posterior.table, self.segments.labels.to_numpy())

    def write(self, path: PathLike) -> None:
        """Write the file, whole or not at all."""
        page = render("report", **self._contents())
        with replacing(path) as temporary:
            temporary.write_text(page, encoding="utf-8")

    def _contents(self) -> dict[str, Any]:
        """What several sections share, and what needs the model. Each does its own layout."""
        fit, segments = self.fit, self.segments
        rolled_up = fit.posterior.table.reconciliation
        amounts = segments.amounts[: _MOST_AMOUNTS * (len(segments) > 1)]
        shares = segments.profiles[[f"{amount} share" for amount in amounts]]
        return {
            **vars(self),
            "rows": fit.posterior.rows,
            "sentence": functools.partial(sentence, spelling=self.spelling),
            "noun": singular(segments.noun),
            "nouns": plural(segments.noun),
            "people": "customers" if segments.noun == "row" else plural(segments.noun),
            "whole": "weighted " * segments_text.is_weighted(segments) + plural(segments.noun),
            "value": shares.set_axis(amounts, axis=1),
            "columns": column_table(fit, self.telling, self.spelling),
            "left_out": about_left_out(self.telling, self.spelling),
            "how_to_compare": self.spelling(Call("gm.compare")),
            "reconciliation": rolled_up and Reconciliation.from_json(rolled_up),
            "crosstab": self.crosstab,
            "forms": (forms := Forms(segments).by_length()),
            "how_to_shorten": self.spelling(Call("segments.short_form", min(len(forms), 6))),
            **self._how_many(),
            "map": customer_map(segments),
            "k_posterior": traces.k_posterior(fit.posterior, fit.converged),
            "predictive": predictive_check(fit.posterior),
            "diagnostics": traces.diagnostics(fit.posterior, fit.converged),
        }

    def _how_many(self) -> dict[str, Any]:
        """Segments for an outcome are made otherwise, and a single one has nothing to split."""
        segments, given = self.segments, self.numbers
        if given is None and (segments.guide or len(segments) == 1):
            return {"picture": []}
        numbers = [*how_many.USUAL_NUMBERS, len(segments)] if given is None else given.index
        series = how_many.sketched(self.fit.natural, numbers, segments.fitted("report").request)
        return {
            "picture": splits.bars(series, segments.labels.to_numpy()),
            "numbers": series.figures() if given is None else given,
            "how_to_count": self.spelling(Call("fit.compare_segments")),
        }


def render(template: str, **contents: Any) -> str:
    """One of the templates, filled in."""
    return _environment().get_template(f"{template}.html").render(contents)


def _coded(text: str) -> Markup:
    """Escaped, with each `command` set apart so that one click selects it."""
    return Markup(re.sub("`(gibbsmix [^`]*)`", r"<code>\1</code>", str(escape(text))))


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
        "figure": segments_text.figure,
        "rounded": rounded,
        "percent": segments_text.percent,
        "coded": _coded,
        "times": segments_text.times,
        "hundredths": lambda x: f"{x:.2f}" if math.isfinite(x) else "–",
        "thousands": "{:,.0f}".format,
    }
    environment.tests["finite"] = math.isfinite
    environment.globals |= {
        "rounded": rounded,
        "palette": palette,
        "crosstab_text": crosstab_text,
        "splits": splits,
        "MOST_LINES": _MOST_LINES,
        "assessment": assessment,
        "geometry": page_geometry,
        "run_text": run_text,
        "text": segments_text,
        "effects_text": effects_text,
        "about_number": about_number,
        "counted": counted,
        "plural": plural,
        "TIER": TIER,
        "figures": figures,
        "caption": caption,
        "ASPECT": ASPECT,
        "LEAST_ESS": LEAST_ESS,
        "MOST_RHAT": MOST_RHAT,
        "CROWD": CROWD,
        "MOST_LEVELS": _MOST_LEVELS,
    }
    return environment
