"""Decide what one column is, and whether it shapes the segments or only describes them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Message
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables import hints, names
from gibbsmix.tables.decide import codes
from gibbsmix.tables.decide.decision import NO, YES, Decision, unless
from gibbsmix.tables.decide.ids import id_evidence, identifies
from gibbsmix.tables.decide.people import People
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.read import dates, labels, values

NUMERIC_KINDS = ("measurement", "amount", "count", "rating", "bounded")
LABEL_KINDS = ("category", "flag")
REQUESTS = (*NUMERIC_KINDS, *LABEL_KINDS, "date", "id", "model", "describe", "ignore")
"""What `columns=` may say of a column."""

_MOST_LEVELS = 20
"""A category with more describes by default: every cluster has to learn each level's share."""
_RETURNS = "returned_share"
"""The roll-up's own ratio. Whether a customer has ever returned anything says little of value."""

_EMPTY = Decision("empty", Message("every cell is missing"))
_CONSTANT = Decision("constant", Message("the same value in every row"))


@dataclass(frozen=True)
class Judge:
    """Decides the columns that have one request: one of REQUESTS, or none."""

    people: People
    raw: bool
    request: str | None
    finds_codes: bool = True
    """Whether numbers such as 99 may be taken as missing."""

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
            if is_numeric or values.holds_quantities(labels.as_text(column), self.asked):
                return self._numbers(column)
        except InputError:
            if self.asked or (request is None and not is_dated):
                raise
            # A column that shapes nothing need not stop the fit.
            cause = f"left out, since some cells are not {'dates' if is_dated else 'numbers'}"
            return Decision("text", unless(cause, "To see the first", column.name, "model"))
        return self._labels(column)

    def _labels(self, column: pd.Series, is_code: bool = False, describes: str = "") -> Decision:
        name, parsed = str(column.name), labels.as_labels(column)
        if len(parsed.cat.categories) == 1 and parsed.hasnans:  # A box that is ticked or not.
            parsed = parsed.cat.add_categories(labels.BLANK).fillna(labels.BLANK)
        every = parsed.cat.categories
        if len(every) < 2:
            return _CONSTANT if len(every) else _EMPTY
        holders = self.people.gate.counts(parsed.cat.codes.to_numpy(), len(every))
        levels = tuple(every[holders >= CROWD])
        kind, what = "category", f"{len(every):,} {'codes' if is_code else 'labels'}"
        if len(every) == 2 and (labels.BLANK in every or {*every.str.casefold()} <= {*YES, *NO}):
            kind, what, is_code = "flag", "yes or no", False
        if self.asked:
            kind = self.request if self.request in LABEL_KINDS else kind
            reason = Message(f"{what}; modelled, as asked")
            return Decision(kind, reason, "model", parsed, levels=levels)
        if hints.hints_postal(name):
            describes = "a postal code"
        elif kind != "flag" and codes.label_date_parts(name, every):
            describes = "part of a date"
        if not describes:
            if other := _too_many(name, parsed, holders.sum()):
                return other
            if self.request or self.raw:
                describes = what
            elif len(levels) < 2:
                describes = f"{what}, of which {CROWD} customers share at most one"
            elif len(levels) > _MOST_LEVELS:
                describes = f"{what}, which is more than {_MOST_LEVELS}"
            else:
                reason = unless(what, "If a quantity", name, "count") if is_code else Message(what)
                return Decision(kind, reason, "model", parsed, levels=levels)
        reason = unless(f"{describes}; describes segments", "To shape them too", name, "category")
        return Decision(kind, reason, "describe", parsed)

    def _dates(self, column: pd.Series) -> Decision:
        day_first = dates.is_day_first(column)
        if day_first is None:
            doubt = "do not tell whether the day or the month comes first"
            remedy = "Write them as year-month-day"
            if self.asked:
                raise InputError(f"the dates in column {column.name!r} {doubt}", remedy)
            return Decision("text", Message(f"left out, since the dates {doubt}", remedy))
        calendar = dates.Calendar(day_first, dates.latest_year(column))
        parsed = dates.as_dates(column, *calendar)
        if not parsed.min() < parsed.max():
            return _CONSTANT if parsed.count() else _EMPTY
        if self.asked:
            reason = Message("dates; modelled in days, as asked")
            return Decision("date", reason, "model", parsed, calendar)
        reason = unless("dates; describes segments", "To shape them too", column.name, "date")
        return Decision("date", reason, "describe", parsed)

    def _numbers(self, column: pd.Series) -> Decision:
        name, floats = str(column.name), values.as_numbers(column)
        tally = self.people.tally(floats)
        is_open = self.finds_codes and not self.raw and self.request not in NUMERIC_KINDS
        missing = codes.missing_codes(tally) if is_open else ()
        if missing:
            floats = np.where(np.isin(floats, missing), np.nan, floats)
            tally = self.people.tally(floats)
        decision = self._quantity(pd.Series(floats, column.index, name=name, copy=False), tally)
        if not missing or decision.role == "omit":
            return decision
        listing = ", ".join(f"{code:.12g}" for code in missing)
        cause = f"{listing} taken as missing, far outside the scale; {decision.reason.cause}"
        reason = unless(cause.rstrip("; "), "If it is a value", name, "measurement")
        return replace(decision, codes=missing, reason=reason)

    def _quantity(self, numbers: pd.Series, tally: Tally) -> Decision:
        name, floats = str(numbers.name), numbers.to_numpy()
        if tally.rows and max(-tally.values[0], tally.values[-1]) > 1e300:
            position = int(np.nanargmax(numbers.abs()))
            raise InputError(f"{names.name_cell(numbers, position)}, which is too large to model")
        if self.raw and self.request != "describe":
            return Decision("measurement", Message("as given (raw)"), "model", numbers)
        if len(tally.values) < 2:
            if tally.values.tolist() == [1] and not self.asked:
                return self._labels(numbers)
            return _CONSTANT if tally.rows else _EMPTY
        if not self.asked:
            if codes.are_date_parts(name, tally):
                return self._labels(numbers, True, "part of a date")
            if hints.hints_postal(name) and tally.is_whole:
                return self._labels(numbers, True)
            if evidence := id_evidence(name, tally):
                return Decision("id", unless(evidence, "If a quantity", name, "model"))
            if codes.are_labels(name, tally):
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
        elif name == _RETURNS and tally.ordered[tally.rows // 2] == 0:
            cause = "zero for most, which would part the tiers by itself; describes segments"
            reason = unless(cause, "To shape them too", name, "model")
            return Decision("bounded", reason, "describe", numbers)
        elif (kind or tally.is_count) and len(tally.values) <= 12:
            reason = unless("", "If these are codes", name, "describe")
        return Decision(kind, reason, "model", numbers)


def _too_many(name: str, parsed: pd.Series, filled: int) -> Decision | None:
    """The decision for labels that hardly repeat."""
    levels = len(parsed.cat.categories)
    if levels >= 0.98 * filled and 2 * parsed.count() > len(parsed) and levels > 2:
        return Decision("id", Message("a different label for each customer"))
    if levels > 50 and 5 * levels > filled:
        reason = Message(f"{levels:,} different labels: too many to describe a segment")
        return Decision("id" if hints.hints_id(name) else "text", reason)
    return None


def _is_rating(name: str, tally: Tally) -> bool:
    """Whether these are the points of a short scale. A count thins out towards its largest."""
    low, high = tally.values[[0, -1]]
    if low < 0 or high > 10 or not tally.is_whole or (len(tally.values) == 2 and high > low + 1):
        return False
    if hints.hints_rating(name):
        return True
    top_share = tally.counts[-1] / tally.rows
    if low >= 1 and high == 5:
        return bool(top_share >= 0.02 or np.argmax(tally.counts) > 0)
    return bool(high in (4, 5, 6, 7, 10) and top_share >= (0.02 if low else 0.08))
