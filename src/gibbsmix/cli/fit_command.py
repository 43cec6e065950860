"""`gibbsmix fit` and `gibbsmix compare`."""

from typing import Any

import pandas as pd
import typer

from gibbsmix.api import compare as comparing
from gibbsmix.api import fit as fitting
from gibbsmix.api.comparison_result import Comparison
from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.cli import console, inputs, outputs
from gibbsmix.cli.job import RESULTS, Job
from gibbsmix.cli.wording import spell
from gibbsmix.core.errors import InputError
from gibbsmix.core.words import worded, wrap
from gibbsmix.report import fit_text, segments_text
from gibbsmix.report.assessment import other_segments
from gibbsmix.report.page import Report
from gibbsmix.storage import netcdf
from gibbsmix.storage.fits import unpack_fit


def fit(job: Job, with_comparison: bool, extend: int | None) -> None:
    """Fit, or reopen a fit, and give the results."""
    if job.is_saved:
        if with_comparison:
            raise InputError("--compare needs the table, not a saved fit")
        _reopen(job, extend)
    elif extend is not None:
        raise InputError("--extend continues a saved fit.nc. For a table, use --draws")
    elif with_comparison or len(job.priors) > 1:
        compare(job)
    else:
        options = job.fit_options()
        with job.holding_folder(compared=False), inputs.cluster(job.scheduler) as executor:
            _deliver(job, fitting.fit(job.frame, executor=executor, **options), None)


def compare(job: Job) -> None:
    """Fit several priors, and give the first one's results beside the comparison."""
    options = job.fit_options()
    with job.holding_folder(compared=True), inputs.cluster(job.scheduler) as executor:
        comparison = comparing.compare(job.frame, executor=executor, **options)
        _deliver(job, next(iter(comparison.fits.values())), comparison)


def _reopen(job: Job, extend: int | None) -> None:
    with netcdf.opened(job.file, "fit") as (_, parts):
        saved = Fit(*unpack_fit(parts))
    job.check_saved(saved.posterior.table)
    with job.holding_folder(compared=False), inputs.cluster(job.scheduler) as executor:
        if extend is None:
            saved.warn()
        else:
            saved.extend(extend, executor=executor)
        _deliver(job, saved, None)


def _deliver(job: Job, result: Fit, comparison: Comparison | None) -> None:
    try:
        segments = job.segments(result)
    except InputError as error:
        if job.out is None or any((job.out / name).exists() for name in RESULTS):
            raise
        result.save(kept := job.out / "fit.nc")
        raise InputError(
            f"{worded(error, spell)}. The draws are kept: give {kept} in place of the table"
        ) from None
    means = None if job.outcome is None else segments.summarize(job.outcome)
    optional = {
        "profiles": segments.profiles,
        "k_posterior": result.k_posterior(),
        "migration": segments.migration,
        "outcome": means,
        "comparison": None if comparison is None else comparison.table,
    }
    tables = {name: table for name, table in optional.items() if table is not None}
    written = _write(job, result, segments, comparison, tables)
    if job.output.json:
        paths = [str(job.out / name) for name in written if job.out]
        outputs.say_json(_facts(result, segments, comparison) | tables | {"files": paths})
    else:
        closing = "Nothing was saved: add --out DIR for the assignments, the model and a report."
        pages = [
            segments.summary(),
            segments_text.outcome(means),
            segments_text.migration(segments.migration),
            wrap(other_segments(segments, comparison.record if comparison else None)),
            comparison.summary()
            if comparison
            else fit_text.summary(result.record, result.partition(), spell),
            wrap(f"Wrote to {job.out}: {', '.join(written)}" if written else closing),
        ]
        console.say("\n\n".join(filter(None, pages)))
    if not result.complete:
        raise typer.Exit(console.INTERRUPTED)


def _write(
    job: Job,
    result: Fit,
    segments: Segments,
    comparison: Comparison | None,
    tables: dict[str, pd.DataFrame],
) -> list[str]:
    if job.out is None:
        return []
    chance = segments.probabilities.to_numpy().max(axis=1)
    assignments = outputs.by_customer(segments.labels.to_frame().assign(probability=chance))
    tables = {"assignments": assignments.round({"probability": 4}), **tables}
    compared = None if comparison is None else comparison.record
    title = None if job.is_saved else job.file.name
    with job.writing(job.out) as folder:
        result.save(folder / "fit.nc")
        segments.save(folder / "model.nc")
        for name, table in tables.items():
            outputs.write_table(table, folder / f"{name}.csv")
        report = Report(result.record, segments, tables.get("outcome"), compared, title, spell)
        report.write(folder / "report.html")
        return sorted(path.name for path in folder.iterdir())


def _facts(result: Fit, segments: Segments, comparison: Comparison | None) -> dict[str, Any]:
    facts = {
        "rows": result.posterior.rows,
        "segments": len(segments),
        "repeatability": segments.repeatability,
        "verdict": segments.verdict(),
        "converged": result.converged,
        "complete": result.complete,
        "seed": result.seed,
        "prior": str(result.prior),
        "chains": result.k.shape[0],
        "draws": result.k.shape[1],
        "columns": result.columns,
        "diagnostics": result.diagnostics().rename_axis("quantity"),
    }
    return facts if comparison is None else facts | {"sensitivity": comparison.verdict}
