"""The table that an analyst presents: each column's mean or shares, in each segment."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.profiles import marks
from gibbsmix.profiles.members import Members
from gibbsmix.profiles.phrases import yes_among
from gibbsmix.profiles.response_level import batteries
from gibbsmix.profiles.subjects import Subject, subjects
from gibbsmix.segments.record import Segmentation
from gibbsmix.tables.names import expand
from gibbsmix.tables.read.values import as_floats
from gibbsmix.tables.shares.mix import as_shares
from gibbsmix.tables.table import Table

TOTAL, YEAR = "total", "mean year"
_MOST_LEVELS = 30
_SHADES = 0.2, 0.5, 0.8
"""Distances from the total, in sds, that Cohen calls small, medium and large."""
_DAYS_A_YEAR = 365.2425


class Crosstab(NamedTuple):
    """Each frame has a row per column and statistic, and a column per segment."""

    values: pd.DataFrame
    """The total comes first, here and in `indices`."""
    indices: pd.DataFrame
    """A value as a percentage of the total's."""
    marks: pd.DataFrame
    """1 or −1 where a segment surely lies above or below the rest, else 0. NaN if not tested."""
    shades: pd.DataFrame
    """From −3 to 3: how far a segment lies from the total, beside how much customers vary."""
    rows: pd.DataFrame
    """Whether each `is_share`, whether its column `made` the segments, and that one's `title`."""


class _Row(NamedTuple):
    label: str
    values: Floats
    """Each customer's, or NaN."""
    is_share: bool = False
    is_flag: bool = False
    """Whether the values are zeros and ones."""
    has_index: bool = True


def crosstab(segments: Segmentation, columns: Any = None) -> Crosstab:
    """See `Segments.crosstab`. The columns that made the segments come first."""
    fitted, count = segments.fitted("crosstab"), len(segments)
    labels, made = segments.numbers.searchsorted(fitted.labels), _made(segments)
    members, spoken = Members(labels, count, fitted.weights, fitted.gate), subjects(fitted.table)
    names = (
        sorted(spoken, key=lambda x: x not in made) if columns is None else _pick(columns, spoken)
    )
    frame, keys, facts, means, sds, scores = _with_shares(fitted.table), [], [], [], [], []

    def add(name: str, title: str, row: _Row, tester: marks.Tester | None = None) -> None:
        keys.append((name, row.label))
        facts.append((row.is_share, tester is None, title, row.has_index))
        means.append(members.rates(row.values) if row.is_flag else members.means(row.values))
        sds.append(members.sd(row.values))
        scores.append(tester.scores(row.values) if tester else np.full(count, np.nan))

    for battery in batteries(fitted.table, spoken) if columns is None else []:
        add(battery.title, battery.title, _Row("level", battery.levels, battery.is_ticked))
    for name in names:
        column, subject = frame[name], spoken[name]
        tester = None if name in made else marks.Tester(members, column.notna().to_numpy())
        for row in _rows(column, subject, members):
            add(name, f"{name}: {subject.question}" if subject.question else name, row, tester)

    index = pd.MultiIndex.from_tuples(keys, names=["column", "statistic"])
    rows = pd.DataFrame(facts, index, ["is_share", "made", "title", "has_index"])
    values = np.roll(np.reshape(means, (-1, count + 1)), 1, axis=1)
    total, own = values[:, :1], values[:, 1:]
    base = np.where(rows.pop("has_index").to_numpy(bool)[:, None] & (total > 0), total, np.nan)
    distances = np.nan_to_num((own - total) / np.reshape(sds, (-1, 1)).clip(1e-300))
    shades = np.sign(distances).astype(int) * np.searchsorted(_SHADES, np.abs(distances))
    tested = np.where(np.isnan(own), np.nan, np.reshape(scores, own.shape))
    heads = pd.Index([TOTAL, *segments.names], name="segment")
    return Crosstab(
        values=pd.DataFrame(values, index, heads),
        indices=pd.DataFrame(100 * values / base, index, heads),
        marks=pd.DataFrame(marks.real(tested), index, heads[1:]),
        shades=pd.DataFrame(shades, index, heads[1:]),
        rows=rows,
    )


def _made(segments: Segmentation) -> set[str]:
    """The columns that differ by construction: those modelled, their copies, and the guide."""
    kinds = segments.fitted("crosstab").table.decisions["kind"]
    guide = [segments.guide.name] if segments.guide else []
    return {*segments.encoding.sources, *kinds.index[kinds == "duplicate"], *guide}


def _with_shares(table: Table) -> dict[Any, pd.Series]:
    """The parts of a whole become shares of it, since their amounts would show its volume."""
    columns = dict(table.frame.items())
    for mix in table.encoding.mixes:
        shares = as_shares(table.frame[mix.parts])[0]
        columns |= dict(pd.DataFrame(shares, columns=mix.parts).items())
    return columns


def _pick(columns: Any, names: Iterable[str]) -> list[str]:
    wanted = [columns] if isinstance(columns, str) else columns
    if isinstance(wanted, pd.DataFrame) or not pd.api.types.is_list_like(wanted):
        raise InputError(f"columns must be names in the fitted table, got {type(columns).__name__}")
    return list(dict.fromkeys(name for one in wanted for name in expand({one: None}, [*names])))


def _rows(column: pd.Series, subject: Subject, members: Members) -> Iterator[_Row]:
    def share(label: object, holds: Any) -> _Row:
        return _Row(str(label), np.where(column.isna(), np.nan, holds), True, is_flag=True)

    if isinstance(column.dtype, pd.CategoricalDtype):
        levels, codes = column.cat.categories, column.cat.codes.to_numpy()
        shown = sorted(members.level_counts(column, _MOST_LEVELS)[1])
        is_flag = (yes := yes_among(subject, levels)) in shown and len(levels) == 2
        yield from (share(levels[code], codes == code) for code in ([yes] if is_flag else shown))
        if shown and not is_flag and (rest := ~np.isin(codes, [-1, *shown])).any():
            yield share("(rest)", rest)
        return
    values = as_floats(column)
    if subject.kind == "date":
        yield _Row(YEAR, 1970 + values / _DAYS_A_YEAR, has_index=False)
    elif subject.kind == "share":
        yield _Row("mean share", values, is_share=True)
    else:
        scale = (
            f" ({subject.ends[1]:g} is {subject.answer(subject.ends[1])})"
            if subject.answers
            else ""
        )
        yield _Row(f"mean{scale}", values, has_index=not (values < 0).any())
    if subject.kind == "rating":
        # Words do not say which end is the top, so both are shown.
        for side in (1, -1) if subject.answers else (1,):
            said = subject.either(box := subject.box(side))
            label = said if subject.answers else f"top {'two ' * (len(box) > 1)}({said})"
            yield share(label, side * (values - box[0]) >= 0)
