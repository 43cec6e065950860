"""The options, in groups that commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer


def option(panel: str | None, metavar: str | None, text: str, *names: str) -> Any:
    """An option as `--help` shows it. The library checks its value."""
    return typer.Option(
        *names, metavar=metavar or " ", help=text, rich_help_panel=panel, show_default=False
    )


_read, _order, _model, _sample, _segment = (
    functools.partial(option, panel)
    for panel in ("Reading", "Order lines", "Model", "Sampling", "Segments")
)

Scheduler = Annotated[str | None, option(None, "ADDRESS", "Work on this Dask cluster.")]
Priors = Annotated[
    list[str] | None,
    _model(
        "PRIOR",
        'The prior on partitions: "dp(1)", "py(0.25,1)", "ngg(0.5,1)", "finite(5)". '
        "Repeat it to compare several.",
    ),
]


@dataclass(frozen=True)
class Reading:
    """The options of `gm.read`."""

    sep: Annotated[str | None, _read("CHAR", 'The separator, or "tab".')] = None
    decimal: Annotated[str | None, _read("CHAR", 'The decimal mark: "." or ",".')] = None
    thousands: Annotated[str | None, _read("CHAR", "The mark between thousands.")] = None
    encoding: Annotated[str | None, _read("NAME", "Such as cp1252. Default: UTF-8.")] = None
    skiprows: Annotated[int | None, _read("N", "Lines above the header.")] = None
    sheet: Annotated[str | None, _read("NAME", "A workbook's sheet, or its place from 0.")] = None
    na_values: Annotated[
        list[str] | None, _read("A,B", 'More values that mean missing, such as "99,refused".')
    ] = None


@dataclass(frozen=True)
class Ordering:
    """The options of `gm.customers`."""

    as_of: Annotated[
        str | None, _order("DATE", "Use only lines before it. Default: the day after the last.")
    ] = None
    holdout: Annotated[
        str | None, _order("PERIOD", "Such as 90d: keep the spend in it out, as the outcome.")
    ] = None
    date: Annotated[str | None, _order("COLUMN", "The date of a line.")] = None
    amount: Annotated[
        str | None, _order("COLUMN", 'Its amount, or such as "QTY*PRICE-DISCOUNT".')
    ] = None
    order: Annotated[str | None, _order("COLUMN", "Its order number.")] = None
    keep: Annotated[
        list[str] | None, _order("COLUMN=A,B", "Count only such lines: status=paid. Repeat it.")
    ] = None
    rates: Annotated[
        list[str] | None, _order("CURRENCY=X", "What a currency is worth: EUR=1.08. Repeat it.")
    ] = None
    basket: Annotated[
        str | None, _order("COLUMN", "Such as a department: add each customer's mix of them.")
    ] = None


@dataclass(frozen=True)
class Modelling:
    """What is fitted."""

    columns: Annotated[
        list[str] | None,
        _model(
            "A,B=KIND",
            "Names: model only these. NAME=KIND: override one decision, with a kind such as "
            "count, amount, category, describe or ignore.",
        ),
    ] = None
    id: Annotated[str | None, _model("COLUMN", "The column that identifies rows.", "--id")] = None
    prior: Priors = None
    expected_clusters: Annotated[
        float | None, _model("K", "In place of --prior: about this many clusters.")
    ] = None
    covariance: Annotated[str | None, _model("KIND", "full, diagonal, shared or factor.")] = None
    width: Annotated[
        float | None, _model("SHARE", "A typical cluster's sd as a share of its column's.")
    ] = None
    raw: Annotated[bool, _model(None, "Model the numbers exactly as given.", "--raw")] = False
    errors: Annotated[
        list[str] | None, _model("A=B", "Column B holds the standard errors of A. Repeat it.")
    ] = None


@dataclass(frozen=True)
class Sampling:
    """Options that go to `gm.fit` as they are."""

    seed: Annotated[int | None, _sample("N", "One seed gives one result.")] = None
    chains: Annotated[int | None, _sample("N", "Default: 4.")] = None
    draws: Annotated[int | None, _sample("N", "Per chain. Default: until converged.")] = None
    warmup: Annotated[int | None, _sample("N", "Iterations before the first draw.")] = None
    thin: Annotated[int, _sample("N", "Iterations per kept draw.")] = 1
    wait_for_k: Annotated[
        bool, _sample(None, "From 1,000 rows, go on for K even if that is slow.", "--wait-for-k")
    ] = False
    checkpoint: Annotated[
        Path | None, _sample("FILE", "Follows the run. The same command resumes from it.")
    ] = None


@dataclass(frozen=True)
class Segmenting:
    """What is made of a fit."""

    segments: Annotated[
        str | None,
        _segment(
            "N|natural",
            'How many, or "natural" for only the groups that the data itself sets apart. '
            "Default: the natural groups, up to 12, with about five tiers for a dominant one.",
        ),
    ] = None
    level: Annotated[
        str, _segment("one|full|none", "How much overall agreement counts in a survey's tiers.")
    ] = "one"
    compare_segments: Annotated[
        bool,
        _segment(
            None, "Set 2 to 10 segments side by side. It takes a while.", "--compare-segments"
        ),
    ] = False
    k_growth: Annotated[
        bool, _sample(None, "Fit subsets of the rows too, to see how K grows.", "--k-growth")
    ] = False
    short_form: Annotated[
        int | None, _segment("N", "Choose N columns that score new rows, as short_form.nc.")
    ] = None
    name: Annotated[
        list[str] | None, _segment("N=TEXT", 'Name a segment: "1=Regulars". Repeat it.')
    ] = None
    outcome: Annotated[
        str | None,
        _segment(
            "COLUMN|FILE",
            "A value to average in each segment, never fitted on: a column, or a file with "
            "the id and one other column.",
        ),
    ] = None
    guide: Annotated[
        bool,
        _segment(
            None, "Cut the segments to differ in --outcome, or in --holdout's spend.", "--guide"
        ),
    ] = False
    treatment: Annotated[
        str | None,
        _segment(
            "COLUMN|FILE", "A campaign's arms, never fitted on: show their effects on --outcome."
        ),
    ] = None
    control: Annotated[
        str | None, _segment("LABEL", "The arm to compare with, unless it is plainly named so.")
    ] = None
    weights: Annotated[
        str | None,
        _segment(
            "COLUMN|FILE", "Survey weights or populations, for the cuts, shares and profiles."
        ),
    ] = None
    noun: Annotated[
        str | None, _segment("WORD", 'What a row is, such as "store". Default: customer.')
    ] = None
    by: Annotated[
        str | None, _segment("COLUMN", "Show each country's or store's mix of segments.", "--by")
    ] = None
    like: Annotated[
        Path | None,
        _segment(
            "DIR|MODEL",
            "An earlier run's folder or model.nc, whose numbers and names are kept. With the "
            "folder, migration is from the segments that were really assigned.",
        ),
    ] = None


@dataclass(frozen=True)
class Output:
    """How results are given."""

    force: Annotated[bool, option(None, None, "Replace earlier results.", "--force")] = False
    json: Annotated[bool, option(None, None, "Print JSON in place of text.", "--json")] = False


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand the command the dataclass."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat += inspect.signature(groups[name]).parameters.values()
        else:
            flat.append(parameter)

    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{key: given.pop(key) for key in group.__dataclass_fields__})
        command(**given)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    return run
