"""The commands' signatures. Each imports its work when it runs, so that `--help` is instant."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import gibbsmix
from gibbsmix.cli import console
from gibbsmix.cli.options import (
    Modelling,
    Ordering,
    Output,
    Reading,
    Sampling,
    Scheduler,
    Segmenting,
    option,
    with_groups,
)
from gibbsmix.cli.signals import INTERRUPTED, Stopping
from gibbsmix.core.errors import InputError

_OBJECTS_PER_COLLECTION = 20_000  # At Python's 700, a tenth of a small fit is the collector's.

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})

Table = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, TSV, Excel or Parquet file.")]
Model = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model.nc, a fit.nc, or their folder.")
]
Folder = Annotated[Path | None, option(None, "DIR", "Write the results and report.html here.")]


def _version(wanted: bool) -> None:
    if wanted:
        console.say(f"gibbsmix {gibbsmix.__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """From a raw customer file to segments you can trust.

    Start with: gibbsmix fit customers.csv --out results
    """


@app.command()
@with_groups
def fit(
    file: Table,
    *,
    out: Folder = None,
    segmenting: Segmenting,
    ordering: Ordering,
    modelling: Modelling,
    compare: Annotated[
        bool, option("Model", None, "Also fit six other priors, and compare them.", "--compare")
    ] = False,
    sampling: Sampling,
    extend: Annotated[
        int | None, option("Sampling", "N", "Where FILE is a fit.nc: add N draws to each chain.")
    ] = None,
    reading: Reading,
    output: Output,
    scheduler: Scheduler = None,
) -> None:
    """Find the segments in a table of customers, or of their order lines.

    FILE may also be an earlier fit.nc, to count or name its segments anew without sampling.
    """
    from gibbsmix.cli import fit_command
    from gibbsmix.cli.job import Job

    job = Job(file, out, reading, ordering, modelling, sampling, segmenting, output, scheduler)
    fit_command.fit(job, compare, extend)


@app.command()
@with_groups
def score(
    model: Model,
    file: Table,
    *,
    out: Annotated[Path | None, option(None, "CSV", "Default: standard output.")] = None,
    id: Annotated[
        str | None, option(None, "COLUMN", "The ids, if not named as when fitted.", "--id")
    ] = None,
    allow_drift: Annotated[
        bool, option(None, None, "Score even empty columns, or other units.", "--allow-drift")
    ] = False,
    ordering: Ordering,
    reading: Reading,
    output: Output,
    scheduler: Scheduler = None,
) -> None:
    """Assign each row of a table to a saved model's segments."""
    from gibbsmix.cli import score_command

    score_command.score(model, file, out, id, ordering, reading, output, scheduler, allow_drift)


@app.command()
@with_groups
def customers(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Order lines: a file or a folder.")],
    *,
    out: Annotated[Path | None, option(None, "CSV", "Default: standard output.")] = None,
    id: Annotated[str | None, option("Order lines", "COLUMN", "The customer.", "--id")] = None,
    ordering: Ordering,
    reading: Reading,
    output: Output,
) -> None:
    """Roll order lines up to a row per customer."""
    from gibbsmix.cli import order_lines

    order_lines.customers(file, out, id, ordering, reading, output)


@app.command()
def sql(
    model: Model,
    *,
    table: Annotated[str | None, option(None, "NAME", "A table with a row per customer.")] = None,
    orders: Annotated[str | None, option(None, "NAME", "Or a table of order lines.")] = None,
    as_of: Annotated[
        str | None, option(None, "DATE", "Use only lines before it. Default: the current date.")
    ] = None,
    rename: Annotated[
        list[str] | None, option(None, "A=B", "Column A is called B in the warehouse. Repeat it.")
    ] = None,
    dialect: Annotated[
        str, option(None, "NAME", "duckdb (the default), sqlite, postgres, bigquery or snowflake.")
    ] = "duckdb",
) -> None:
    """Print a query that gives each customer's segment."""
    from gibbsmix.cli import sql_command

    sql_command.sql(model, table, orders, as_of, rename, dialect)


@app.command()
@with_groups
def compare(
    file: Table,
    *,
    out: Folder = None,
    segmenting: Segmenting,
    ordering: Ordering,
    modelling: Modelling,
    sampling: Sampling,
    reading: Reading,
    output: Output,
    scheduler: Scheduler = None,
) -> None:
    """Learn whether the answer depends on the prior.

    Give --prior several times to choose the priors. Otherwise seven are spread around the first.
    """
    from gibbsmix.cli import fit_command
    from gibbsmix.cli.job import Job

    fit_command.compare(
        Job(file, out, reading, ordering, modelling, sampling, segmenting, output, scheduler)
    )


@app.command()
@with_groups
def prior(
    priors: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PRIOR...",
            help='Such as "py(0.25,1)". With --mean, a family: dp, py, ngg or finite.',
            show_default=False,
        ),
    ] = None,
    *,
    also: Annotated[list[str] | None, typer.Option("--prior", hidden=True)] = None,
    rows: Annotated[int, option(None, "N", "Default: 1,000.", "--rows", "-n")] = 1000,
    mean: Annotated[
        float | None,
        option(None, "K", "Calibrate to this mean of K.", "--mean", "--expected-clusters"),
    ] = None,
    discount: Annotated[float | None, option(None, "X", "With --mean: this discount.")] = None,
    sd: Annotated[float | None, option(None, "X", "With --mean: this sd of K.")] = None,
    plot: Annotated[Path | None, option(None, "FILE", "Draw it, as .png, .svg or .pdf.")] = None,
    output: Output,
) -> None:
    """Show what a prior says of the number of clusters K, or calibrate one."""
    from gibbsmix.cli import prior_command

    chosen = prior_command.choose([*(priors or []), *(also or [])], rows, mean, discount, sd)
    prior_command.show(chosen, rows, plot, output)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. What a user can mend is one line on stderr."""
    given = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if arguments is None:  # The process is ours, and most of its objects last until its end.
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    with Stopping() as stopping:
        status, message = _run(given)
    status = stopping.status or status
    if status < 128:
        if message is not None:
            console.complain("error", message)
        return status
    with suppress(OSError):  # After SIGHUP there is no terminal.
        console.complain("error", "interrupted" if status == INTERRUPTED else "terminated")
        sys.stdout.flush()
    if arguments is None:
        # Python would wait for a thread that is compiling. Every file is closed by now.
        os._exit(status)
    return status


def _run(given: list[str]) -> tuple[int, object]:
    """The exit status, and what went wrong, if anything did."""
    command = typer.main.get_command(app)
    try:
        with console.plain_warnings():
            return int(command.main(given, "gibbsmix", standalone_mode=False) or 0), None
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1, None
    except InputError as error:
        return 1, error
    except OSError as error:
        return 1, ": ".join(map(str, filter(None, [error.filename, error.strerror]))) or str(error)
    except Exception as error:
        # Usage errors are Click's, which some versions of Typer carry a private copy of.
        if hasattr(error, "format_message"):
            return 2, error.format_message()
        if os.environ.get("GIBBSMIX_TRACEBACK"):
            raise
        return 1, f"{error!r}. Set GIBBSMIX_TRACEBACK=1 to see where"
