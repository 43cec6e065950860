"""Segments as text: who they are, what they bring, and how they have moved."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from gibbsmix.core.messages import Spelling
from gibbsmix.core.words import counted, plural, wrap
from gibbsmix.outcomes.migration import ABSENT, BY_MODEL, apart
from gibbsmix.outcomes.summary import FEW_CARRY, WITHHELD
from gibbsmix.profiles.phrases import spell
from gibbsmix.segments.assembly import TIER
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.scoring import Model

_MOST_LEVELS, _MOST_AMOUNTS = 10, 2  # What a terminal has room for, of a mix and of amounts.


def figure(value: object) -> str:
    """A number or a date as a person would write it, and a dash for a missing one."""
    return "–" if (text := spell(value)) == "nan" else text


def percent(share: float) -> str:
    """A share that is never rounded to none or to all."""
    if math.isnan(share):
        return "–"
    if -0.005 < share < 0:  # More was returned than bought.
        return "<0%"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def times(lift: float) -> str:
    """`2.4×`, `0.15×`."""
    return f"{lift:.{2 if abs(lift) < 1 else 1}f}×" if math.isfinite(lift) else "–"


def heading(segments: Segmentation) -> str:
    """`2,357 customers in 5 segments`."""
    rows = int(segments.profiles["customers"].sum())
    return f"{counted(rows, segments.noun)} in {counted(len(segments), 'segment')}"


def is_weighted(segments: Segmentation) -> bool:
    """Whether the shares are other than those of the rows."""
    shares, rows = segments.profiles["share"], segments.profiles["customers"]
    return bool((shares - rows / rows.sum()).abs().max() > 1e-9)


def full_names(segments: Model) -> dict[int, str]:
    """A tier is called one even if its user has renamed it."""
    rows = segments.profiles[["name", "tier"]].itertuples()
    return {number: TIER + name.removeprefix(TIER) if tier else name for number, name, tier in rows}


def summary(segments: Segmentation, spelling: Spelling = str) -> str:
    """The page that `Segments.summary` returns."""
    profiles = segments.profiles
    columns = {
        plural(segments.noun): profiles["customers"].map("{:,}".format),
        f"{'weighted ' * is_weighted(segments)}share": profiles["share"].map(percent),
    }
    for amount in segments.amounts[: _MOST_AMOUNTS * (len(segments) > 1)]:
        columns[f"of {amount}"] = profiles[f"{amount} share"].map(percent)
    lines = _named(columns, segments)
    notes = [*segments.verdict(spelling), about_withheld(segments, _MOST_AMOUNTS)]
    return "\n".join([heading(segments), *lines, "", *map(wrap, filter(None, notes))])


def about_withheld(segments: Segmentation, most: int) -> str:
    """What a dash means among the shares of the first amounts, if there is one."""
    shares = segments.profiles[[f"{amount} share" for amount in segments.amounts[:most]]]
    if len(segments) == 1 or shares.notna().all(axis=None):
        return ""
    return "A dash stands for a share under 1% that would give away the values of a few."


def scored(segments: Model, counts: Mapping[Any, int]) -> str:
    """How many new rows each segment got, beside its share of the fitted ones."""
    rows = pd.Series([counts.get(number, 0) for number in segments.names], segments.numbers)
    columns = {
        plural(segments.noun): rows.map("{:,}".format),
        "share": (rows / rows.sum()).map(percent),
        "fitted": segments.profiles["share"].map(percent),
    }
    return "\n".join(_named(columns, segments))


def relation(segments: Segmentation) -> str:
    """How clusters, natural groups and segments go together."""
    groups, count = segments.natural_groups or 1, len(segments)
    verb = f", which {'is' if groups == 1 else 'are'}"
    if segments.guide is not None:
        verb, made = ", and", f"the segments are cut from their prediction of {segments.guide.name}"
    elif count < groups:
        made = f"merged into {counted(count, 'segment')}"
    elif segments.profiles["tier"].any():
        made = f"cut into {count} segments"
    else:
        made = "the one segment" if count == 1 else "the segments"
    pieces = "bell-shaped pieces" if segments.encoding.numeric else "simple pieces"
    return (
        f"K counts clusters: the {pieces} with which the model draws the data. One "
        "group may take several, and some hold only stray rows, so K does not count segments. Here "
        f"the clusters join into {counted(groups, 'natural group')}{verb} {made}."
    )


def outcome(means: pd.DataFrame | None, noun: str) -> str:
    """The table of `Segments.summarize`."""
    if means is None:
        return ""
    spelled = means[["mean", "lower", "upper"]].map(mean_speller(means))
    ends = spelled["lower"] + " to " + spelled["upper"]
    columns = {
        plural(noun): means["customers"].map("{:,}".format),
        "mean": spelled["mean"],
        "95% interval": ends.where(means["lower"].notna(), "–"),
        "lift": means["lift"].map(times),
        "of total": means["share"].map(percent),
    }
    return "\n".join([f"The {means.columns.name}", *aligned(columns), wrap(about_outcome(means))])


def mean_speller(means: pd.DataFrame) -> Callable[[float], str]:
    """The mean of yes and no is a percentage."""

    def rate(share: float) -> str:
        return "–" if math.isnan(share) else f"{min(max(share, 0), 1):.1%}"

    return rate if means.attrs["is_rate"] else figure


def about_outcome(means: pd.DataFrame) -> str:
    """How much of the outcome the segments explain, and why a figure is missing."""
    share, of = means.attrs["explained"], means.attrs["of"]
    amount = f"{share:.0%}" if share >= 0.005 else "none"
    crossed = "Each is counted in the segment that they get when their own outcome is hidden."
    withheld = "A dash would give away the values of a few, so lifts and totals leave it out."
    carried = ", ".join(map(str, means.index[means["note"] == FEW_CARRY]))
    few = f"In segment {carried} a few carry the mean, or none differs, so it has no interval."
    sentences = [
        f"The segments explain {amount} of the variance of {of}." * int(means["mean"].count() > 1),
        crossed * means.attrs.get("crossed", False),
        withheld * bool((means["note"] == WITHHELD).any()),
        few * bool(carried),
    ]
    return " ".join(filter(None, sentences))


def _named(columns: dict[str, "pd.Series[str]"], segments: Model) -> list[str]:
    names = ["name", *full_names(segments).values()]
    return list(map("{}  {}".format, aligned(columns), names))


def aligned(columns: dict[str, "pd.Series[str]"]) -> list[str]:
    """A line of titles and one for each segment, after its number."""
    numbers = next(iter(columns.values())).index
    cells = [["    ", *map(str, numbers)], *([title, *texts] for title, texts in columns.items())]
    padded = [[text.rjust(max(map(len, column))) for text in column] for column in cells]
    return ["  ".join(line) for line in zip(*padded, strict=True)]


def mix(table: pd.DataFrame | None) -> str:
    """The shares of `Segments.mix`, for the largest levels."""
    if table is None:
        return ""
    levels, sizes = table.index.unique(0), table["customers"].groupby(level=0).sum()
    shares = table["share"].unstack().map(percent)
    shown = pd.concat([sizes.map("{:,}".format), shares], axis=1).loc[levels[:_MOST_LEVELS]]
    part = f" ({len(shown)} largest of {len(levels):,})" * (len(shown) < len(levels))
    title = f"Each segment's share by {levels.name}{part}. Small ones are drawn to the typical mix"
    return f"{title}\n{shown.rename_axis(index=None).to_string()}"


def migration(moves: pd.DataFrame | None) -> str:
    """The table of `Segments.migration`."""
    if moves is None:
        return ""
    counts = migration_cells(moves).rename_axis(index=None, columns=None).to_string()
    title = f"Migration. Rows: {moves.index.name}. Columns: segment now"
    return "\n".join(filter(None, [title, counts, wrap(about_migration(moves))]))


def migration_cells(moves: pd.DataFrame) -> pd.DataFrame:
    """The counts as text, with the redrawn in brackets."""
    own, redrawn = apart(moves)
    cells = own.map("{:,}".format) + redrawn.map(lambda count: f" (+{count:,})" if count else "")
    return cells.rename(index={ABSENT: "new"}, columns={ABSENT: "gone"})


def about_migration(moves: pd.DataFrame) -> str:
    """Which changes of segment are the borders' own."""
    if moves.index.name == BY_MODEL:
        return "Both models judge today's rows, so every change here is a border that has moved."
    if not (redrawn := apart(moves)[1].to_numpy().sum()):
        return ""
    return (
        f"In brackets are {redrawn:,} whose segment changed only because a border moved: the "
        "earlier model leaves them where they were."
    )
