"""Decide what one column is, and whether it shapes the segments or only describes them."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.tables import names
from gibbsmix.tables.decide.ids import id_evidence, identifies
from gibbsmix.tables.decide.people import People
from gibbsmix.tables.decide.ties import Tally
from gibbsmix.tables.encode.scales import Scale, centre_and_spread, coarse_scale, fit_scale
from gibbsmix.tables.limits import SHARED_ROWS
from gibbsmix.tables.read import numerals, values
from gibbsmix.tables.read.reader import as_text

NUMERIC_KINDS = ("measurement", "amount", "count", "rating", "bounded")
LABEL_KINDS = ("category", "flag")
REQUESTS = (*NUMERIC_KINDS, *LABEL_KINDS, "date", "id", "model", "describe", "ignore")
"""What `columns=` may say of a column."""

_HEAVY_TIES = 0.12
"""The chance that two rows tie, past which the textbook model finds little but the ties."""


@dataclass(frozen=True)
class Decision:
    """What is done with one column."""

    kind: str
    reason: str
    role: Literal["model", "describe", "omit"] = "omit"
    column: pd.Series | None = None
    """Parsed: floats, dates or labels."""
    scale: Scale | None = None
    """For a modelled column that is not labels."""
    day_first: bool = False


def decide(column: pd.Series, request: str | None, raw: bool, people: People) -> Decision:
    """Decide a column, given what the user asked for it: one of REQUESTS, or nothing."""
    if request == "ignore":
        return Decision("ignored", "left out, as asked")
    if request == "id":
        return Decision("id", "an id, as asked")
    is_raw_number = raw and request is None and values.is_numeric(column)
    if request in (None, "describe") and not is_raw_number and identifies(column):
        return Decision("id", "named or written like an id")
    if request != "describe":
        return _decide(column, request, raw, people)
    try:
        return _decide(column, request, False, people)
    except InputError:  # A column that shapes nothing need not stop the fit.
        return _unreadable(column, "numbers", "model")


def _decide(column: pd.Series, request: str | None, raw: bool, people: People) -> Decision:
    is_labelled = column.dtype == "category" or column.dtype.kind == "b"
    asked = request not in (None, "describe")
    if request in LABEL_KINDS or (is_labelled and request not in (*NUMERIC_KINDS, "date")):
        return _labels(column, request, people)
    if request == "date" or values.is_dated(column):
        return _dates(column, request, people)
    if values.is_numeric(column):
        return _numbers(column, request, raw, people)
    if request in NUMERIC_KINDS:
        return _numbers(column, request, raw, people)
    text = as_text(column)
    if not text.notna().any():
        return _empty()
    if values.holds_dates(text):
        return _dates(text, request, people)
    if not _are_labels(text, asked) and values.holds_numbers(text):
        return _numbers(text, request, raw, people)
    return _labels(text, request, people)


def _are_labels(text: pd.Series, asked: bool) -> bool:
    """Whether any digits in a column of text are labels. Few are, of a column to be modelled."""
    name = str(text.name)
    if names.names_id(name) or names.hints_code(name) or names.hints_id(name):
        return not asked or 5 * text.nunique() <= len(text)
    if asked or not numerals.is_code(text):
        return False
    # One amount typed as 05 does not make a code of the rest.
    lengths = values.sample(text).str.len()
    return bool(lengths.min() >= min(lengths.max(), 6))


def _empty() -> Decision:
    return Decision("empty", "every cell is missing")


def _constant() -> Decision:
    return Decision("constant", "the same value in every row")


def _unreadable(column: pd.Series, kind: str, request: str) -> Decision:
    """A reason reaches the report, so it leaves the quoting of cells to an error."""
    remedy = f"{_override(column.name, request)} shows the first"
    return Decision("text", f"left out, since some cells are not {kind}; {remedy}")


def _override(name: object, request: str) -> str:
    return f"columns={{{name!r}: {request!r}}}"


def _labels(column: pd.Series, request: str | None, people: People, what: str = "") -> Decision:
    name = str(column.name)
    if request in (None, "describe") and names.names_id(name):
        some = as_text(values.sample(column))  # Labelling a million ids would take a second.
        if 2 * some.nunique() > len(some):
            return Decision("id", "named as an id")
    labels = values.as_labels(column)
    levels, filled = len(labels.cat.categories), labels.count()
    if levels == 0:
        return _empty()
    if levels == 1 and filled == len(labels):
        return _constant()
    kind = "flag" if levels <= 2 and _is_yes_or_no(labels) else "category"
    what = what or ("yes or no" if kind == "flag" else f"{levels:,} labels")
    if request not in (None, "describe"):
        kind = request if request in LABEL_KINDS else kind
        return Decision(kind, f"{what}; modelled, as asked", "model", labels)
    filled = people.gate.counts(labels.cat.codes.to_numpy(), levels).sum()
    if levels >= 0.98 * filled and 2 * labels.count() > len(labels) and levels > 2:
        return Decision("id", "a different label for each customer")
    if levels > 50 and 5 * levels > filled:
        kind = "id" if names.names_id(name) or names.hints_id(name) else "text"
        return Decision(kind, f"{levels:,} different labels: too many to describe a segment")
    reason = f"{what}; describes segments, and shapes them with {_override(name, 'category')}"
    return Decision(kind, reason, "describe", labels)


def _is_yes_or_no(labels: pd.Series) -> bool:
    words = {"0", "1", "yes", "no", "y", "n", "true", "false", "t", "f", "x"}
    return {level.casefold() for level in labels.cat.categories} <= words


def _dates(column: pd.Series, request: str | None, people: People) -> Decision:
    asked = request not in (None, "describe")
    day_first = values.is_day_first(column)
    try:
        if day_first is None:
            raise InputError(
                f"{names.name_cell(column, int(np.argmax(column.notna())))}, and the dates do not "
                "tell whether the day or the month comes first: write them as year-month-day"
            )
        dates = values.as_dates(column, day_first)
    except InputError:
        if asked:
            raise
        if day_first is None:
            return Decision("text", "dates that do not tell whether the day or the month is first")
        return _unreadable(column, "dates", "date")
    tally = Tally.of(people.once_each(values.as_numbers(dates)))
    if len(tally.values) < 2:
        return _constant() if tally.rows else _empty()
    if not asked:
        reason = f"describes segments, and shapes them with {_override(column.name, 'date')}"
        return Decision("date", f"dates; {reason}", "describe", dates)
    scale = fit_scale(tally, "measurement")
    return Decision("date", "dates; modelled in days, as asked", "model", dates, scale, day_first)


def _numbers(column: pd.Series, request: str | None, raw: bool, people: People) -> Decision:
    floats = values.as_numbers(column)
    numbers = pd.Series(floats, column.index, name=column.name, copy=False)
    tally = Tally.of(floats if raw else people.once_each(floats))
    if tally.rows and max(-tally.values[0], tally.values[-1]) > 1e300:
        position = int(np.nanargmax(numbers.abs()))
        raise InputError(f"{names.name_cell(numbers, position)}, which is too large to model")
    if raw:
        return _raw(numbers, tally)
    if len(tally.values) < 2:
        return _constant() if tally.rows else _empty()
    if request in (None, "describe") and (other := _not_a_quantity(numbers, tally, people)):
        return other
    kind = request if request in NUMERIC_KINDS else None
    if kind is None and _is_rating(str(column.name), tally):
        kind = "rating"
    if request == "describe":
        kind = kind or ("count" if _is_count(tally) else "measurement")
        return Decision(kind, "not among the columns to model", "describe", numbers)
    is_private = _is_private(floats, tally, people)
    if is_private and request is None:
        reason = f"fewer than {SHARED_ROWS} customers have a value of their own; describes segments"
        return Decision(kind or "measurement", reason, "describe", numbers)
    scale = coarse_scale(tally) if is_private else fit_scale(tally, kind)
    kind = kind or _numeric_kind(tally, scale)
    reason = _treatment(scale, int(np.isnan(floats).sum()))
    if request is None and kind in ("rating", "count") and len(tally.values) <= 12:
        reason += f"; if these are codes, use {_override(column.name, 'describe')}"
    return Decision(kind, reason, "model", numbers, scale)


def _is_private(floats: Floats, tally: Tally, people: People) -> bool:
    """Whether the column's mean would give away the few people who are off its usual value."""
    if people.count < 2 * SHARED_ROWS or (len(tally.values) > SHARED_ROWS and not people.repeat):
        return False
    usual = tally.values[np.argmax(tally.counts)] if tally.counts.max() >= SHARED_ROWS else np.inf
    return people.gate.count((floats != usual) & ~np.isnan(floats)) < SHARED_ROWS


def _raw(numbers: pd.Series, tally: Tally) -> Decision:
    if tally.rows < len(numbers):
        # The encoding refuses the gap, and says where it is.
        return Decision("measurement", "", "model", numbers, Scale(0.0, 1.0))
    commonest = int(np.argmax(tally.counts))
    value, count = tally.values[commonest], tally.counts[commonest]
    if count == tally.rows:
        raise InputError(
            f"column {numbers.name!r} is constant ({value:g} in every row), which raw=True "
            "cannot model: leave it out, or drop raw=True"
        )
    pairs = tally.counts @ (tally.counts - 1.0)
    if count >= 10 and pairs > _HEAVY_TIES * tally.rows * (tally.rows - 1):
        raise InputError(
            f"column {numbers.name!r} has heavy ties ({count:,} of {tally.rows:,} rows hold "
            f"{value:g}), on which the raw model collapses: without raw=True they are intervals"
        )
    scale = Scale(*centre_and_spread(tally.ordered))
    return Decision("measurement", "as given (raw)", "model", numbers, scale)


def _not_a_quantity(numbers: pd.Series, tally: Tally, people: People) -> Decision | None:
    """The decision for numbers that are ids, codes or dates."""
    name, distinct = str(numbers.name), len(tally.values)
    first_day, last_day = values.SERIAL_DAYS
    if names.hints_date(name) and first_day <= tally.values[0] <= tally.values[-1] <= last_day:
        return _dates(numbers, None, people)
    if tally.is_whole:
        if names.names_id(name):
            return _labels(numbers, None, people)
        if names.hints_id(name) and distinct >= max(0.9 * tally.rows, 3):
            return Decision("id", "named like an id, with a different whole number in each row")
        if _are_dates(tally):
            return _dates(numbers, None, people)
        if evidence := id_evidence(tally):
            return Decision("id", f"{evidence}; if a quantity, use {_override(name, 'model')}")
    is_grouping = names.hints_grouping(name) and distinct <= min(60, tally.rows / 5)
    is_code = tally.is_whole and (is_grouping or names.hints_code(name))
    if is_code or (distinct <= 3 and tally.rows >= 3 * distinct):
        is_flag = tally.values.tolist() == [0, 1]
        decision = _labels(
            numbers, None, people, "" if is_flag else f"a code with {distinct:,} values"
        )
        if is_flag:
            return decision
        hint = f"; if a quantity, use {_override(name, 'count')}"
        return replace(decision, reason=decision.reason + hint)
    return None


def _are_dates(tally: Tally) -> bool:
    """Whether whole numbers are all of the form 20240131."""
    if tally.values[0] < 19000101 or tally.values[-1] > 21001231 or len(tally.values) < 5:
        return False
    month, day = np.divmod(tally.values % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _is_rating(name: str, tally: Tally) -> bool:
    """Whether these are the points of a short scale. A count thins out towards its largest."""
    low, high = tally.values[[0, -1]]
    if low < 0 or high > 10 or not tally.is_whole:
        return False
    if names.hints_rating(name):
        return True
    top_share = tally.counts[-1] / tally.rows
    if low >= 1 and high == 5:
        return bool(top_share >= 0.02 or np.argmax(tally.counts) > 0)
    return bool(high in (4, 5, 6, 7, 10) and top_share >= (0.02 if low else 0.08))


def _is_count(tally: Tally) -> bool:
    return bool(0 <= tally.values[0] <= 2 and tally.ordered[tally.rows // 2] <= 20) and (
        tally.is_whole and tally.ordered[int(0.9 * tally.rows)] <= 60
    )


def _numeric_kind(tally: Tally, scale: Scale) -> str:
    if _is_count(tally):
        return "count"
    if scale.ceiling is not None:
        return "bounded"
    if not scale.transform.is_identity:
        return "amount"
    return "measurement" if scale.floor is None else "bounded"


def _treatment(scale: Scale, missing: int) -> str:
    """What was done to a modelled column, in words."""
    notes = []
    if not scale.transform.is_identity:
        notes.append(f"skewed, so on a {scale.transform.name} scale")
    if scale.rounded:
        notes.append("whole numbers" if scale.step == 1 else f"in steps of {scale.step:.4g}")
    for end, value in (("floor", scale.floor), ("ceiling", scale.ceiling)):
        if value is not None:
            notes.append(f"a {end} at {value:.12g}")
    if scale.piles:
        notes.append("pile-ups at " + ", ".join(f"{value:.12g}" for value, _ in scale.piles[:3]))
    if missing:
        notes.append(f"{missing:,} missing")
    return "; ".join(notes) or "modelled as it is"
