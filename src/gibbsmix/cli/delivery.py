"""The results of `fit` and `compare`, as files, as text and as JSON."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gibbsmix.api.comparison_result import Comparison
from gibbsmix.api.fit_result import Fit
from gibbsmix.api.large import count_whole
from gibbsmix.api.segments_result import Segments
from gibbsmix.api.short_form_result import ShortForm
from gibbsmix.cli import console, outputs
from gibbsmix.cli.folder import RESULTS, TRACE, Folder
from gibbsmix.cli.job import Job
from gibbsmix.core.messages import Spelling
from gibbsmix.core.words import sentence, wrap
from gibbsmix.outcomes.migration import movements
from gibbsmix.report import comparison_text, effects_text, fit_text, run_text, segments_text, splits
from gibbsmix.report.assessment import other_segments
from gibbsmix.report.column_notes import about_left_out, column_table
from gibbsmix.report.page import Report
from gibbsmix.report.workbook import write_workbook
from gibbsmix.storage import netcdf
from gibbsmix.tables.writing import write_csv

_DEFAULT_FITS = 7
"""How many fits a comparison has unless its priors are listed."""


def file_names(job: Job, compared: bool) -> list[str]:
    """The files that a run will write, as far as that is known before it samples."""
    noisy = job.saved.posterior.table.encoding.errors if job.is_saved else job.modelling.errors
    wanted = {
        "segments.xlsx": True,
        "numbers.csv": job.segmenting.compare_segments,
        "short_form.nc": job.segmenting.short_form is not None,
        "k_growth.csv": job.segmenting.k_growth,
        "outcome.csv": job.outcome is not None,
        "effects.csv": job.treatment is not None,
        "migration.csv": job.like is not None,
        "estimates.csv": bool(noisy),
        "moves.csv": job.like is not None and job.like.assigned is not None,
        "mix.csv": job.segmenting.by is not None,
        "comparison.csv": compared,
    }
    fits = len(job.priors) if job.priors[1:] else _DEFAULT_FITS
    traces = [TRACE.format(number + 1) for number in range(fits * compared)]
    return [*RESULTS, *filter(wanted.get, wanted), *traces]


@dataclass
class Delivery:
    """One run's results."""

    job: Job
    fit: Fit
    segments: Segments
    comparison: Comparison | None
    spelling: Spelling
    form: ShortForm | None

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that hold no customer. Each is a CSV file, and a key of the JSON."""
        outcome, by, segments = self.job.outcome, self.job.segmenting.by, self.segments
        arms, control = self.job.treatment, self.job.segmenting.control
        tables = {
            "profiles": segments.profiles,
            "rules": segments.rules(),
            "mix": None if by is None else segments.mix(by),
            "k_posterior": self.fit.k_posterior(),
            "k_growth": self.fit.k_growth() if self.job.segmenting.k_growth else None,
            "migration": segments.migration,
            "outcome": None if outcome is None else segments.summarize(outcome),
            "effects": None if arms is None else segments.effects(outcome, arms, control),
            "comparison": None if self.comparison is None else self.comparison.table,
        }
        if self.job.segmenting.compare_segments:
            tables["numbers"] = self.fit.compare_segments(
                outcome=outcome, weights=self.job.weights, level=self.job.level
            )
        return {name: table for name, table in tables.items() if table is not None}

    @cached_property
    def report(self) -> Report:
        """What the page and the text both tell of."""
        compared = None if self.comparison is None else self.comparison.record
        title = None if self.job.is_saved else self.job.file.name
        means, mix = self.tables.get("outcome"), self.tables.get("mix")
        report = Report(self.fit.record, self.segments, means, compared, title, self.spelling, mix)
        return replace(
            report, effects=self.tables.get("effects"), numbers=self.tables.get("numbers")
        )

    def write(self, out: Folder) -> list[str]:
        """Write the files, and return their names."""
        private = {}
        if noisy := self.fit.posterior.table.encoding.errors:
            each = {name: self.fit.estimates(name).add_prefix(f"{name} ") for name in noisy}
            private["estimates"] = outputs.by_customer(pd.concat(each.values(), axis=1))
        if (moves := self._moves()) is not None:
            private["moves"] = moves
        with out.writing() as folder:
            self._assign(folder / "assignments.csv")  # First, since it may count the segments.
            self.fit.save(folder / "fit.nc", self.segments)
            self._write_traces(folder)
            self.segments.save(folder / "model.nc")
            for name, table in (private | self.tables).items():
                outputs.write_table(table, folder / f"{name}.csv")
            (report := self.report).write(folder / "report.html")
            sheets = self.segments, report.crosstab, report.means, report.effects
            write_workbook(folder / "segments.xlsx", *sheets)
            if self.form is not None:
                self.form.save(folder / "short_form.nc")
            return sorted(path.name for path in folder.iterdir())

    def _assign(self, path: Path) -> None:
        """Of a table that was sampled, every row's segment is written as the cluster sends it."""
        done = 0

        def write(scores: pd.DataFrame) -> None:
            nonlocal done
            if scores.index.name is None:
                scores = scores.set_axis(pd.RangeIndex(done, done + len(scores)))
            rows = outputs.by_customer(scores[["segment", "probability"]].round(4))
            write_csv(rows.reset_index(allow_duplicates=True), file, header=not done)
            done += len(scores)

        with outputs.text_file(path) as file:
            if self.job.whole is not None:
                count_whole(self.segments, self.job.whole, write)
            else:
                chance = self.segments.probabilities.to_numpy().max(axis=1)
                write(self.segments.labels.to_frame().assign(probability=chance))

    def _moves(self) -> pd.DataFrame | None:
        like = self.job.like
        if like is None or like.assigned is None:
            return None
        predicted = like.predict_proba(self.fit.posterior.table.frame).idxmax(axis=1)
        return movements(self.segments.labels, like.assigned, predicted.to_numpy())

    def _write_traces(self, folder: Path) -> None:
        """For ArviZ, under each prior of a comparison, in the order of `comparison.csv`."""
        if self.comparison is None:
            return
        for number, (name, fit) in enumerate(self.comparison.fits.items(), 1):
            groups = fit.file_groups(self.comparison.segmentations[name])
            groups["posterior"].attrs |= {"name": name, "prior": str(fit.prior)}
            netcdf.save(folder / TRACE.format(number), "trace", {}, groups)

    def announce(self, written: list[str]) -> None:
        """Print the results, as text or as JSON."""
        out = self.job.out
        if self.job.output.json:
            paths = [str(out / name) for name in written if out]
            outputs.say_json(self._facts() | self.tables | {"files": paths})
            return
        closing = "Nothing was saved: add --out DIR for the assignments, the model and a report."
        pages = [
            segments_text.summary(self.segments, self.spelling),
            effects_text.summary(self.report.effects, self.segments.noun)
            or segments_text.outcome(self.report.means, self.segments.noun),
            wrap(about_left_out(self.report.telling, self.spelling)),
            splits.summary(self.report.numbers),
            "" if self.form is None else repr(self.form),
            segments_text.mix(self.report.mix),
            segments_text.migration(self.segments.migration),
            wrap(other_segments(self.segments, self.report.comparison)),
            f"For the statistician\n{wrap(segments_text.relation(self.segments))}",
            comparison_text.summary(self.comparison.record, self.fit.seed, self.spelling)
            if self.comparison
            else fit_text.summary(self.fit.record, None, self.spelling),
            run_text.about_growth(self.tables.get("k_growth")),
            wrap(f"Wrote to {out}: {', '.join(written)}" if written else closing),
        ]
        console.say("\n\n".join(filter(None, pages)))

    def _facts(self) -> dict[str, Any]:
        fit, segments, k = self.fit, self.segments, self.fit.k_estimate
        facts = {
            "rows": fit.posterior.rows,
            "customers": fit.posterior.table.people.count,
            "segments": len(segments),
            "natural_groups": segments.natural_groups,
            "groups_posterior": fit.groups_posterior().to_frame(),
            "replicability": segments.replicability,
            "repeatability": segments.repeatability,
            "verdict": segments.verdict(self.spelling),
            "converged": fit.converged,
            "complete": fit.complete,
            "k": {"determined": k.determined, **k._asdict()},
            "seed": fit.seed,
            "prior": str(fit.prior),
            "chains": fit.k.shape[0],
            "draws": fit.k.shape[1],
            "columns": column_table(fit.record, self.report.telling, self.spelling),
            "diagnostics": fit.diagnostics().rename_axis("quantity"),
        }
        if (whole := self.job.whole) is not None:
            facts |= {"rows": whole.rows, "customers": whole.rows, "sampled": whole.sampled}
        if (effects := self.tables.get("effects")) is not None:
            facts["campaign"] = {
                x: effects.attrs[x] for x in ("control", "differs", "p_value", "imbalance")
            }
        if self.form is not None:
            facts["short_form"] = {"columns": self.form.columns, "agreement": self.form.agreement}
        if (growth := self.tables.get("k_growth")) is not None:
            facts["growth"] = growth.attrs
        if self.comparison is None:
            return facts
        findings = zip(self.comparison.verdict, self.comparison.record.findings, strict=True)
        return facts | {"sensitivity": {key: sentence(x, self.spelling) for key, x in findings}}
