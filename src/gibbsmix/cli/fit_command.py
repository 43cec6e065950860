"""`gibbsmix fit` and `gibbsmix compare`."""

import sys
import warnings

import typer

from gibbsmix.api import compare as comparing
from gibbsmix.api import fit as fitting
from gibbsmix.api.comparison_result import Comparison
from gibbsmix.api.fit_result import Fit
from gibbsmix.cli import console, inputs
from gibbsmix.cli.delivery import Delivery
from gibbsmix.cli.job import RESULTS, Job
from gibbsmix.cli.next_steps import NextSteps
from gibbsmix.cli.wording import command, spell
from gibbsmix.core.errors import ConvergenceWarning, InputError
from gibbsmix.core.words import worded
from gibbsmix.report.run_text import in_brief
from gibbsmix.storage import netcdf
from gibbsmix.storage.fits import unpack_fit


def fit(job: Job, with_comparison: bool, extend: int | None) -> None:
    """Fit, or reopen a fit, and give the results."""
    if job.is_saved and with_comparison:
        raise InputError("--compare needs the table, not a saved fit")
    if extend is not None and not job.is_saved:
        raise InputError("--extend continues a saved fit.nc", "For a table, use --draws")
    if with_comparison or (len(job.priors) > 1 and not job.is_saved):
        compare(job)
        return
    saved = _reopen(job) if job.is_saved else None
    options = {} if saved else job.fit_options()
    with job.holding_folder(compared=False), inputs.cluster(job.scheduler) as executor:
        # The warning waits until the files that its remedy names are there.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            result = saved or fitting.fit(job.frame, executor=executor, **options)
            if extend is not None:
                result.extend(extend, executor=executor)
        _deliver(job, result, None, extend or 0)


def compare(job: Job) -> None:
    """Fit several priors, and give the first one's results beside the comparison."""
    options = job.fit_options()
    with job.holding_folder(compared=True), inputs.cluster(job.scheduler) as executor:
        comparison = comparing.compare(job.frame, executor=executor, **options)
        _deliver(job, next(iter(comparison.fits.values())), comparison)


def _reopen(job: Job) -> Fit:
    with netcdf.opened(job.file, "fit") as (_, parts):
        saved = Fit(*unpack_fit(parts))
    job.check_saved(saved.posterior.table)
    return saved


def _deliver(job: Job, result: Fit, comparison: Comparison | None, extended: int = 0) -> None:
    try:
        segments = job.segments(result)
    except InputError as error:
        if job.out is None or any((job.out / name).exists() for name in RESULTS):
            raise
        result.save(kept := job.out / "fit.nc")
        remedy = f"The draws are kept: {command('fit', kept)} goes on from them"
        raise InputError(worded(error, spell), remedy) from None
    steps = NextSteps(job, result.record, comparison is not None, extended)
    delivery = Delivery(job, result, segments, comparison, steps)
    written = delivery.write()
    # On a terminal the summary says it, after the segments.
    is_shown = sys.stdout.isatty() and sys.stderr.isatty() and not job.output.json
    if comparison is None and not result.converged and not is_shown:
        console.complain("warning", in_brief(result.record).worded(steps))
    delivery.announce(written)
    if not (comparison or result).complete:
        raise typer.Exit(console.INTERRUPTED)
