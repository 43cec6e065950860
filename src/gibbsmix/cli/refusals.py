"""What `fit` and `compare` can refuse before they sample, so that no run is wasted."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from gibbsmix.cli.job import Job
from gibbsmix.cli.options import Modelling, Ordering, Reading, Sampling
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.outcomes.alignment import align, refuse_modelled
from gibbsmix.outcomes.arms import read_arms
from gibbsmix.outcomes.mix import segment_mix
from gibbsmix.outcomes.summary import read_outcome
from gibbsmix.segments.assembly import read_weights
from gibbsmix.tables.read.labels import as_labels
from gibbsmix.tables.table import Table


def check_options(job: Job) -> None:
    """Refuse options that contradict each other."""
    asked, holdout = job.segmenting, job.ordering.holdout
    if asked.outcome is not None and holdout is not None:
        raise InputError("--holdout makes the outcome, so it cannot go with --outcome")
    for option in ("guide", "treatment"):
        if getattr(asked, option) and asked.outcome is None and holdout is None:
            remedy = "Add --outcome, or --holdout for order lines"
            raise InputError(f"--{option} needs an outcome", remedy)
    if asked.control is not None and asked.treatment is None:
        raise InputError("--control names an arm of --treatment, which is not given")
    if asked.guide and job.wanted == "natural":
        raise InputError("--guide makes tiers, so it cannot go with --segments natural")


def check_saved(job: Job) -> None:
    """Refuse options that do not suit a table that is already fitted."""
    table = job.saved.posterior.table
    given = job.reading, job.ordering, job.modelling, job.sampling
    if given != (Reading(), Ordering(), Modelling(), Sampling()):
        raise InputError(
            f"{job.file} is already fitted, so options for reading, the model and sampling "
            "do not apply. Give the table to fit it again"
        )
    if (name := job.column("outcome")) and table.decisions["used"][name]:
        raise InputError(
            f"{name!r} was fitted on, so it cannot be the outcome",
            "Fit the table again with ",
            Option("outcome", name),
        )
    check_table(job, table)


def needs_table(job: Job) -> bool:
    """Whether `check_table` has anything to check."""
    return any(x is not None for x in (job.like, job.outcome, job.weights, job.segmenting.by))


def check_table(job: Job, table: Table) -> None:
    """Refuse options for the segments that do not suit this table."""
    asked = job.segmenting
    if job.weights is not None:
        read_weights(job.weights, table)
    if asked.by is not None:
        levels = as_labels(align(asked.by, table.ids, table.frame, "--by"))
        segment_mix(levels, pd.Series(1, table.ids), table.gate)
    if job.like is not None:
        with _blaming(f"--like {asked.like} does not suit"):
            job.like.encoding.select(table.frame)
    if job.outcome is not None:
        with _blaming(f"--outcome {asked.outcome}"):
            read_outcome(job.outcome, table.ids, table.frame, [])
        refuse_modelled(job.outcome, table.ids, table.frame, table.encoding.categorical)
    if job.treatment is not None:
        used = table.encoding.modelled
        refuse_modelled(job.outcome, table.ids, table.frame, used)
        read_arms(job.treatment, asked.control, table.ids, table.frame, table.gate, used)


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    """Name the option in an error, which would otherwise seem to be about the table."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{option}: {error.cause}") from None
