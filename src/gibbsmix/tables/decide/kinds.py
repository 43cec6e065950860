"""Decide what one column is, and whether it shapes the segments or only describes them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Message, Option
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables import names
from gibbsmix.tables.decide.ids import id_evidence, identifies
from gibbsmix.tables.decide.people import People
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.read import dates, labels, numerals, values

NUMERIC_KINDS = ("measurement", "amount", "count", "rating", "bounded")
LABEL_KINDS = ("category", "flag")
REQUESTS = (*NUMERIC_KINDS, *LABEL_KINDS, "date", "id", "model", "describe", "ignore")
"""What `columns=` may say of a column."""

_YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "true", "false", "t", "f", "x"}


@dataclass(frozen=True)
class Decision:
    """What is done with one column."""

    kind: str
    """Empty for a modelled quantity whose kind will follow from its scale."""
    reason: Message
    role: Literal["model", "describe", "omit"] = "omit"
    column: pd.Series | None = None
    """Parsed: floats, dates or labels."""
    day_first: bool = False


_EMPTY = Decision("empty", Message("every cell is missing"))
_CONSTANT = Decision("constant", Message("the same value in every row"))


def unless(cause: str, condition: str, name: object, request: str) -> Message:
    """A reason, and the override for those who know better. A reason never quotes a cell."""
    return Message(cause, f"{condition}, use ", Option("columns", {name: request}))


@dataclass(frozen=True)
class Judge:
    """Decides the columns that have one request: one of REQUESTS, or none."""

    people: People
    raw: bool
    request: str | None

    @property
    def asked(self) -> bool:
        """Whether the user wants the column modelled."""
        return self.request not in (None, "describe")

    def decide(self, column: pd.Series) -> Decision:
        """Read the column as dates, numbers or labels, and decide it."""
        request, is_numeric = self.request, values.is_numeric(column)
        if request == "ignore":
            return Decision("ignored", Message("left out, as asked"))
        if request == "id":
            return Decision("id", Message("an id, as asked"))
        if request in NUMERIC_KINDS or (is_numeric and self.raw and request in (None, "model")):
            return self._numbers(column)
        if not self.asked and identifies(column):
            return Decision("id", Message("named or written like an id"))
        is_labelled = column.dtype == "category" or column.dtype.kind == "b"
        if request in LABEL_KINDS or (is_labelled and request != "date"):
            return self._labels(column)
        is_dated = request == "date" or (
            not (is_numeric and self.asked) and dates.holds_dates(column)
        )
        try:
            if is_dated:
                return self._dates(column)
            if is_numeric or numerals.holds_numbers(labels.as_text(column), self.asked):
                return self._numbers(column)
        except InputError:
            if self.asked or (request is None and not is_dated):
                raise
            # A column that shapes nothing need not stop the fit.
            cause = f"left out, since some cells are not {'dates' if is_dated else 'numbers'}"
            return Decision("text", unless(cause, "To see the first", column.name, "model"))
        return self._labels(column)

    def _labels(self, column: pd.Series, is_code: bool = False) -> Decision:
        name, parsed = str(column.name), labels.as_labels(column)
        levels = len(parsed.cat.categories)
        if levels == 0 or (levels == 1 and not parsed.hasnans):
            return _CONSTANT if levels else _EMPTY
        is_flag = levels <= 2 and set(parsed.cat.categories.str.casefold()) <= _YES_OR_NO
        kind, what = (
            "category",
            f"a code with {levels:,} values" if is_code else f"{levels:,} labels",
        )
        if is_flag:
            kind, what = "flag", "yes or no"
        if self.asked:
            kind = self.request if self.request in LABEL_KINDS else kind
            return Decision(kind, Message(f"{what}; modelled, as asked"), "model", parsed)
        filled = self.people.gate.counts(parsed.cat.codes.to_numpy(), levels).sum()
        if levels >= 0.98 * filled and 2 * parsed.count() > len(parsed) and levels > 2:
            return Decision("id", Message("a different label for each customer"))
        if levels > 50 and 5 * levels > filled:
            reason = Message(f"{levels:,} different labels: too many to describe a segment")
            return Decision("id" if names.hints_id(name) else "text", reason)
        override = ("If a quantity", name, "count")
        if is_flag or not is_code:
            override = ("To shape them too", name, "category")
        return Decision(kind, unless(f"{what}; describes segments", *override), "describe", parsed)

    def _dates(self, column: pd.Series) -> Decision:
        day_first = dates.is_day_first(column)
        if day_first is None:
            doubt = "do not tell whether the day or the month comes first"
            remedy = "Write them as year-month-day"
            if self.asked:
                raise InputError(f"the dates in column {column.name!r} {doubt}", remedy)
            return Decision("text", Message(f"left out, since the dates {doubt}", remedy))
        parsed = dates.as_dates(column, day_first)
        if not parsed.min() < parsed.max():
            return _CONSTANT if parsed.count() else _EMPTY
        if self.asked:
            reason = Message("dates; modelled in days, as asked")
            return Decision("date", reason, "model", parsed, day_first)
        reason = unless("dates; describes segments", "To shape them too", column.name, "date")
        return Decision("date", reason, "describe", parsed)

    def _numbers(self, column: pd.Series) -> Decision:
        name, floats = str(column.name), values.as_numbers(column)
        numbers = pd.Series(floats, column.index, name=name, copy=False)
        tally = self.people.tally(floats)
        if tally.rows and max(-tally.values[0], tally.values[-1]) > 1e300:
            position = int(np.nanargmax(numbers.abs()))
            raise InputError(f"{names.name_cell(numbers, position)}, which is too large to model")
        if self.raw and self.request != "describe":
            return Decision("measurement", Message("as given (raw)"), "model", numbers)
        if len(tally.values) < 2:
            return _CONSTANT if tally.rows else _EMPTY
        if not self.asked:
            if evidence := id_evidence(name, tally):
                return Decision("id", unless(evidence, "If a quantity", name, "model"))
            if _are_codes(name, tally):
                return self._labels(numbers, is_code=True)
        kind = "rating" if _is_rating(name, tally) else ""
        reason = Message("")
        if self.asked:
            kind = self.request if self.request in NUMERIC_KINDS else kind
        elif self.request or self.people.are_few(floats, tally):
            few = f"fewer than {CROWD} customers have a value of their own; describes segments"
            reason = Message("not among the columns to model" if self.request else few)
            kind = kind or ("count" if tally.is_count else "measurement")
            return Decision(kind, reason, "describe", numbers)
        elif (kind or tally.is_count) and len(tally.values) <= 12:
            reason = unless("", "If these are codes", name, "describe")
        return Decision(kind, reason, "model", numbers)


def _are_codes(name: str, tally: Tally) -> bool:
    """Whether numbers stand for labels."""
    distinct = len(tally.values)
    is_grouping = names.hints_grouping(name) and distinct <= min(60, tally.rows / 5)
    is_named = is_grouping or names.hints_code(name) or names.names_id(name)
    return (is_named and tally.is_whole) or (distinct <= 3 and tally.rows >= 3 * distinct)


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
