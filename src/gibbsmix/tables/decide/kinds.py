"""What a column is, by the first rule that fits it. A new kind of column is a new row of RULES."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gibbsmix.core.messages import Message, Option
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables import hints
from gibbsmix.tables.decide import ids
from gibbsmix.tables.decide.decision import Decision, Role
from gibbsmix.tables.decide.evidence import Evidence
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.read.dates import are_calendar_words
from gibbsmix.tables.read.labels import are_yes_and_no
from gibbsmix.tables.requests import LABEL_KINDS, NUMERIC_KINDS

_MOST_LEVELS = 20
"""A category with more describes by default: every cluster has to learn each level's share."""


class Rule(NamedTuple):
    """A test, and what follows for a column that passes it."""

    form: str
    """The columns that it is tried on: "any", or those of one `Evidence.form`."""
    test: Callable[[Evidence], bool]
    kind: str
    role: Role
    reason: str
    """A template, in which `c` is the column."""
    remedy: tuple[str, str] | None = None
    """When the rule is wrong, and what to ask for then."""

    def fits(self, c: Evidence) -> bool:
        """A column that the user asked for is kept out of the model only if it does not vary."""
        is_overruled = c.asked and self.role != "model" and self.kind not in ("empty", "constant")
        return not is_overruled and (self.form == "any" or self.form == c.form) and self.test(c)


def _is_raw(c: Evidence) -> bool:
    return c.raw and c.request != "describe" and c.written == "numbers"


def _is_flag(c: Evidence) -> bool:
    return are_yes_and_no(c.parsed.cat.categories)


def _is_rare(c: Evidence) -> bool:
    return len(c.levels) < 2


def _is_date_part(c: Evidence) -> bool:
    if c.written == "numbers":
        return hints.hints_date_part(c.name, c.tally.ordered)
    return hints.names_date_part(c.name) or are_calendar_words(c.parsed.cat.categories)


def _is_own_label(c: Evidence) -> bool:
    is_filled = 2 * c.parsed.count() > len(c.parsed)
    return bool(is_filled and c.distinct >= max(ids.NEARLY_ALL * c.holders.sum(), 3))


def _hardly_repeats(c: Evidence) -> bool:
    return bool(c.distinct > max(50, c.holders.sum() / CROWD))


def _is_few_peoples(c: Evidence) -> bool:
    return c.people.are_few(c.parsed.to_numpy(), c.tally)


def _is_rare_ratio(c: Evidence) -> bool:
    """Such as the share of purchases returned. It would part the tiers into "ever" and "never"."""
    low, middle, high = c.tally.ordered[[0, c.tally.rows // 2, -1]]
    return bool(low == middle == 0 and high <= 1) and hints.hints_ratio(c.name)


def is_rating(name: str, tally: Tally) -> bool:
    """Whether these are the points of a short scale. A count thins out towards its largest."""
    low, high = tally.values[[0, -1]]
    if low < 0 or high > 10 or not tally.is_whole or (len(tally.values) == 2 and high > low + 1):
        return False
    if hints.hints_rating(name) or (low >= 1 and high == 5 and np.argmax(tally.counts) > 0):
        return True
    top_share = tally.counts[-1] / tally.rows
    return bool(high in (4, 5, 6, 7, 10) and top_share >= (0.02 if low else 0.08))


_IF_QUANTITY, _IF_COUNT = ("If a quantity", "model"), ("If a quantity", "count")
_IF_CODES, _TO_SEE = ("If these are codes", "describe"), ("To see why", "model")
_IF_UNORDERED = "If these have no order", "category"
# fmt: off
RULES = (
    Rule("any", lambda c: c.request == "ignore", "ignored", "omit", "left out, as asked"),
    Rule("any", lambda c: c.request == "id", "id", "omit", "an id, as asked"),
    Rule("any", lambda c: c.request == "error", "error", "describe", "standard errors, as asked"),
    Rule("any", lambda c: c.request == "share", "share", "describe", "a part of a whole"),
    Rule("any", _is_raw, "measurement", "model", "as given (raw)"),
    Rule("any", lambda c: ids.identifies(c.cells), "id", "omit", "named or written like an id"),
    Rule("any", lambda c: bool(c.flaw), "text", "omit", "left out, since {c.flaw}", _TO_SEE),
    Rule("any", lambda c: c.distinct == 0, "empty", "omit", "every cell is missing"),
    Rule("any", lambda c: c.distinct == 1, "constant", "omit", "the same value in every row"),

    Rule("dates", lambda c: c.asked, "date", "model", "dates; modelled in days, as asked"),
    Rule("dates", lambda c: True, "date", "describe", "dates"),

    Rule("labels", lambda c: hints.hints_postal(c.name), "category", "describe", "a postal code"),
    Rule("labels", lambda c: _is_flag(c) and (c.raw or _is_rare(c)), "flag", "describe",
         "yes or no"),
    Rule("labels", _is_flag, "flag", "model", "yes or no"),
    Rule("labels", _is_date_part, "category", "describe", "part of a date"),
    Rule("labels", _is_own_label, "id", "omit", "a different label for each customer"),
    Rule("labels", _hardly_repeats, "text", "omit",
         "{c.distinct:,} different labels: too many to describe a segment"),
    Rule("labels", lambda c: c.raw, "category", "describe", "{c.distinct:,} labels"),
    Rule("labels", _is_rare, "category", "describe",
         f"{{c.distinct:,}} labels, of which {CROWD} customers share at most one"),
    Rule("labels", lambda c: len(c.levels) > _MOST_LEVELS, "category", "describe",
         f"{{c.distinct:,}} labels, which is more than {_MOST_LEVELS}"),
    Rule("labels", lambda c: c.written == "numbers", "category", "model",
         "{c.distinct:,} codes", _IF_COUNT),
    Rule("labels", lambda c: True, "category", "model", "{c.distinct:,} labels"),

    Rule("numbers", lambda c: ids.are_handed_out(c.name, c.tally), "id", "omit",
         "a different whole number in each row, as if handed out", _IF_QUANTITY),
    Rule("numbers", _is_few_peoples, "measurement", "describe",
         f"fewer than {CROWD} customers have a value of their own"),
    Rule("numbers", _is_rare_ratio, "bounded", "describe",
         "a ratio that is zero for most, which would part the tiers by itself"),
    Rule("numbers", lambda c: bool(c.rating), "rating", "model", "{c.rating}", _IF_UNORDERED),
    Rule("numbers", lambda c: is_rating(c.name, c.tally), "rating", "model", "", _IF_CODES),
    Rule("numbers", lambda c: c.tally.is_count and c.distinct <= 12, "count", "model",
         "", _IF_CODES),
    Rule("numbers", lambda c: c.tally.is_count, "count", "model", ""),
    Rule("numbers", lambda c: True, "", "model", ""),
)
# fmt: on


def decide(c: Evidence) -> Decision:
    """The first rule's decision, with the kind or the role that the user asked for."""
    rule = next(rule for rule in RULES if rule.fits(c))
    reason = Message(rule.reason.format(c=c))
    if rule.remedy and not c.asked:
        condition, request = rule.remedy
        reason = Message(reason.cause, f"{condition}, use ", Option("columns", {c.name: request}))
    if rule.role == "omit":
        return Decision(rule.kind, reason)
    kind = c.request if c.request in (*NUMERIC_KINDS, *LABEL_KINDS) else rule.kind
    decision = Decision(kind, reason, "model", c.parsed, c.calendar, c.codes, c.levels)
    if c.request in ("describe", "error"):
        cause = decision.noting("not among the columns to model").reason.cause
        decision = replace(decision.describing(cause), reason=Message(cause))
    elif rule.role == "describe":
        decision = decision.describing(reason.cause)
    if c.codes:
        listing = ", ".join(f"{code:.12g}" for code in c.codes)
        cause = decision.noting(f"{listing} taken as missing, outside the scale").reason.cause
        remedy = "If it is a value, use ", Option("columns", {c.name: "measurement"})
        decision = replace(decision, reason=Message(cause, *remedy))
    return decision
