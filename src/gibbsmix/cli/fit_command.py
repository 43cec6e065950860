"""`gibbsmix fit` and `gibbsmix compare`."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from gibbsmix.api import compare as comparing
from gibbsmix.api import fit as fitting
from gibbsmix.api.comparison_result import Comparison
from gibbsmix.api.fit_result import Fit
from gibbsmix.api.large import count_whole
from gibbsmix.api.segments_result import Segments
from gibbsmix.cli import console, inputs, outputs, refusals
from gibbsmix.cli.cluster import connect
from gibbsmix.cli.delivery import Delivery, file_names
from gibbsmix.cli.folder import RESULTS, Folder
from gibbsmix.cli.job import Job
from gibbsmix.cli.next_steps import NextSteps
from gibbsmix.cli.precompile import on_a_second_core
from gibbsmix.cli.signals import INTERRUPTED
from gibbsmix.cli.wording import command, spell
from gibbsmix.core.errors import ConvergenceWarning, InputError
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.core.words import worded
from gibbsmix.kernels.base import Gaussian
from gibbsmix.report.assessment import doubt
from gibbsmix.tables.table import prepare


@one_blas_thread
def fit(job: Job, with_comparison: bool, extend: int | None) -> None:
    """Fit, or reopen a fit, and give the results."""
    if job.is_saved and with_comparison:
        raise InputError("--compare needs the table, not a saved fit")
    if extend is not None and not job.is_saved:
        raise InputError("--extend continues a saved fit.nc", "For a table, use --draws")
    if with_comparison or (len(job.priors) > 1 and not job.is_saved):
        compare(job)
        return
    refusals.check_options(job)
    if job.is_saved:
        refusals.check_saved(job)
    with on_a_second_core(), connect(job.scheduler) as executor:
        options = {} if job.is_saved else _fit_options(job)
        with _folder(job, compared=False) as folder:
            # The warning waits until the files that its remedy names are there.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                if job.is_saved:
                    result = job.saved
                else:
                    result = fitting.fit(job.frame, executor=executor, **options)
                if extend is not None:
                    result.extend(extend, executor=executor)
            _deliver(job, folder, result, None, extend or 0)


@one_blas_thread
def compare(job: Job) -> None:
    """Fit several priors, and give the first one's results beside the comparison."""
    if job.is_saved:
        raise InputError("compare needs the table, not a saved fit")
    refusals.check_options(job)
    with on_a_second_core(), connect(job.scheduler) as executor:
        options = _fit_options(job)
        del options["wait_for_k"]  # A comparison is of K, and always does.
        with _folder(job, compared=True) as folder:
            comparison = comparing.compare(job.frame, executor=executor, **options)
            _deliver(job, folder, next(iter(comparison.fits.values())), comparison)


def _fit_options(job: Job) -> dict[str, Any]:
    """The arguments of `gm.fit` and `gm.compare`, but for the executor."""
    model = job.modelling
    encoding: dict[str, Any] = {
        "columns": _columns(job) or None,
        "id": model.id if job.rolled is None else job.rolled.table.index.name,
        "raw": model.raw,
        "errors": inputs.error_pairs(model.errors or []),
    }
    if refusals.needs_table(job):
        refusals.check_table(job, prepare(job.frame, **encoding))
    base = Gaussian.from_dict({"covariance": model.covariance, "width": model.width})
    settings: dict[str, Any] = {"base": base, "expected_clusters": model.expected_clusters}
    if job.priors:
        settings |= {"priors": job.priors} if job.priors[1:] else {"prior": job.priors[0]}
    return encoding | settings | vars(job.sampling)


def _columns(job: Job) -> dict[str, str]:
    """`--columns`, with the outcome, the treatment and the weights kept out of the model."""
    columns = inputs.column_requests(job.modelling.columns or [], list(job.frame.columns))
    for option in ("outcome", "treatment"):
        if name := job.column(option):
            if columns.get(name, "ignore") not in ("describe", "ignore"):
                raise InputError(f"{name!r} is the {option}, so it cannot be in --columns")
            columns[name] = "ignore"
    if name := job.column("weights"):
        columns.setdefault(name, "describe")
    return columns


@contextmanager
def _folder(job: Job, compared: bool) -> Iterator[Folder | None]:
    """The folder of `--out`, held, once it is sure that every file of the run may be written."""
    if job.out is None:
        _claim_checkpoint(job)
        yield None
        return
    folder = Folder(job.out, [*job.files, job.sampling.checkpoint], job.output.force)
    with folder.holding(file_names(job, compared)):
        _claim_checkpoint(job)  # It may be in the folder, which is there only now.
        yield folder


def _claim_checkpoint(job: Job) -> None:
    if job.sampling.checkpoint is not None:
        outputs.claim(job.sampling.checkpoint, job.files, force=True)


def _segments(job: Job, result: Fit) -> Segments:
    """The segments that were asked for. Naming one that is not there is only a warning."""
    guide = job.outcome if job.segmenting.guide else None
    segments = result.segments(
        job.wanted,
        job.like,
        outcome=guide,
        weights=job.weights,
        noun=job.segmenting.noun,
        level=job.level,
    )
    for number in job.names.keys() - segments.names.keys():
        warnings.warn(f"there is no segment {number} to name", stacklevel=1)
    return segments.rename({n: name for n, name in job.names.items() if n in segments.names})


def _deliver(
    job: Job, folder: Folder | None, result: Fit, comparison: Comparison | None, extended: int = 0
) -> None:
    try:
        segments, questions = _segments(job, result), job.segmenting.short_form
        form = None if questions is None else segments.short_form(questions)
    except InputError as error:
        if job.out is None or any((job.out / name).exists() for name in RESULTS):
            raise
        result.save(kept := job.out / "fit.nc")
        remedy = f"The draws are kept: {command('fit', kept)} goes on from them"
        raise InputError(worded(error, spell), remedy) from None
    steps = NextSteps(job, result.record, comparison is not None, extended)
    delivery = Delivery(job, result, segments, comparison, steps, form)
    if folder is None and job.whole is not None:
        count_whole(segments, job.whole)
    written = [] if folder is None else delivery.write(folder)
    # On a terminal the summary says it, after the segments.
    is_shown = sys.stdout.isatty() and sys.stderr.isatty() and not job.output.json
    if comparison is None and not is_shown and (warning := doubt(result.record)):
        console.complain("warning", warning.worded(steps))
    delivery.announce(written)
    if not (comparison or result).complete:
        raise typer.Exit(INTERRUPTED)
