"""From the file's lines and total, through each thing left out, to the table's spend."""

import json
from typing import Any, NamedTuple, Self

import pandas as pd

from gibbsmix.core.privacy import CROWD
from gibbsmix.core.words import counted
from gibbsmix.tables.orders import query
from gibbsmix.tables.orders.period import Span, day_after, show
from gibbsmix.tables.orders.query import UNIT, exclusions
from gibbsmix.tables.orders.recipe import Recipe

_LATER, _TOO_LATE = -4, -5
_PARTS = {
    "return": "CASE WHEN direction < 0 THEN -2 * gross ELSE 0 END",
    "discount": "direction * discount",
    "refund": "direction * refund",
}


class Entry(NamedTuple):
    """One row. The amounts of all but the last add up to the last, and so do the `lines`."""

    what: str
    lines: int | None
    """None where the lines stay, and only their money changes."""
    amount: float
    is_crowd: bool = True
    """Whether enough people lie behind the amount for it to be shown in a report."""


class Reconciliation(NamedTuple):
    """What an analyst checks against the books."""

    heading: str
    """Which column has which role."""
    entries: list[Entry]

    def table(self) -> str:
        """The entries as text."""
        rows = [("", "lines", "amount")]
        rows += [(what, f"{n:,}" if n else "", f"{x:,.2f}") for what, n, x, _ in self.entries]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            f"{what:<{widths[0]}}  {lines:>{widths[1]}}  {amount:>{widths[2]}}"
            for what, lines, amount in rows
        )

    def sentences(self) -> list[str]:
        """The entries as notes."""
        first, *steps, last = self.entries
        whole = f"The file's {counted(first.lines or 0, 'line')} come to {first.amount:,.2f}"
        return [f"{whole}, and the table's spend to {last.amount:,.2f}."] + [
            f"Left out: {counted(-lines, 'line')} {what}, worth {0 - amount:,.2f}."
            if lines
            else f"Taken off: {0 - amount:,.2f} {what}."
            for what, lines, amount, _ in steps
        ]

    def to_json(self) -> str:
        """As it is kept in a table's `attrs["reconciliation"]`, and in a saved fit."""
        return json.dumps(self, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`."""
        heading, entries = json.loads(text)
        return cls(heading, [Entry(*entry) for entry in entries])


def reconcile(database: Any, recipe: Recipe, as_of: pd.Timestamp, span: Span) -> list[Entry]:
    """The entries, from `gm_lines` and `gm_totals`."""
    parts = {name: text for name, text in _PARTS.items() if _has(recipe, name)}
    sums = "".join(
        f", sum({text}) / {UNIT}, count(*) FILTER ({text} <> 0), "
        f"approx_count_distinct(customer) FILTER ({text} <> 0)"
        for text in parts.values()
    )
    found = database.execute(
        f"""SELECT why, count(*), sum(gross) / {UNIT}, approx_count_distinct(
            CASE WHEN customer IS NULL THEN hash(moment, gross) ELSE hash(customer) END
        ) FILTER (why IS NOT NULL) {sums} FROM (
            SELECT *, coalesce(reason, CASE WHEN moment < $as_of THEN NULL
                WHEN moment < $end THEN {_LATER} ELSE {_TOO_LATE} END) AS why FROM gm_lines
        ) GROUP BY why""",
        {"as_of": as_of, "end": day_after(span.last)},
    ).fetchall()
    rows = {why: rest for why, *rest in found}
    lines, gross = (sum(row[i] for row in rows.values()) for i in (0, 1))
    entries = [Entry("in the file", lines, gross)]
    for why, what in _reasons(recipe, as_of, span).items():
        if why in rows:
            lines, gross, people = rows[why][:3]
            entries.append(Entry(what, -lines, 0 - gross, people >= CROWD))
    for i, name in enumerate(parts if None in rows else ()):
        amount, lines, people = rows[None][3 + 3 * i : 6 + 3 * i]
        if lines:
            entries.append(Entry(_adjustment(recipe, name, lines), None, amount, people >= CROWD))
    totals = database.execute(
        "SELECT orders > 0, count(*), sum(size), round(fsum(spend), 6) FROM gm_totals "
        "GROUP BY 1 ORDER BY 1"
    )
    for has_orders, people, lines, spend in totals.fetchall():
        who = counted(people, "customer")
        if has_orders:
            entries.append(Entry(f"in the table, of {who}", int(lines), spend))
        else:
            what = f"of {who} with no order of positive amount"
            entries.append(Entry(what, -int(lines), 0 - spend, people >= CROWD))
    return entries


def _has(recipe: Recipe, part: str) -> bool:
    meanings = [meaning for rule in recipe.rules for meaning in rule.meanings.values()]
    return part in meanings or any(term.part == part for term in recipe.amount.terms)


def _adjustment(recipe: Recipe, part: str, lines: int) -> str:
    if part == "return":
        return f"for {counted(lines, 'line')} of returns, subtracted and not added"
    name = next(term.columns for term in recipe.amount.terms if term.part == part)
    own = next(one for one in name if one not in recipe.amount.terms[0].columns)
    return f"for {own!r}, on {counted(lines, 'line')}"


def _reasons(recipe: Recipe, as_of: pd.Timestamp, span: Span) -> dict[int, str]:
    reasons = {}
    for number, (i, label) in enumerate(exclusions(recipe)):
        column, kind, _ = recipe.rules[i]
        value = (
            "not kept" if label is None else (label or "not set") if kind == "flag" else repr(label)
        )
        reasons[number] = f"where {column!r} is {value}"
    nobody = f", or {' or '.join(map(repr, recipe.nobody[:3]))}" if recipe.nobody else ""
    return reasons | {
        query.UNDATED: "with no date",
        query.TOO_EARLY: f"with a stray date before {recipe.earliest}",
        _TOO_LATE: f"with a stray date after {show(span.last)}",
        query.ANONYMOUS: f"with no customer{nobody}",
        _LATER: f"from {show(as_of)} on",
    }
