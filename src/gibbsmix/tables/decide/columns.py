"""Decide every column of a table: each by itself, and then beside the others."""

from dataclasses import replace

from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.core.messages import Message, Option
from gibbsmix.tables.decide.categories import review_categories
from gibbsmix.tables.decide.decision import Decision, modelled
from gibbsmix.tables.decide.derived import CURVED, EXACT, STRAIGHT, Formula, find_derived
from gibbsmix.tables.decide.evidence import Evidence
from gibbsmix.tables.decide.kinds import decide
from gibbsmix.tables.hints import error_of


def decide_columns(columns: dict[str, Evidence], raw: bool) -> dict[str, Decision]:
    """A decision for each column, of which at least one is modelled."""
    alone = {name: decide(column) for name, column in columns.items()}
    asked = {name for name, column in columns.items() if column.asked}
    alone |= _standard_errors(alone, asked, raw)
    decisions = review_categories(alone, asked)
    if len(modelled(decisions, "O")) == 1 and not modelled(decisions, "f"):
        # The table is a few piles of identical rows. As numbers, the piles have a distance.
        decisions = alone | {
            name: decide(replace(columns[name], request="measurement"))
            for name in modelled(alone, "O").keys() - asked
            if columns[name].written == "numbers" and alone[name].kind != "flag"
        }
    stated = {name for name in asked if columns[name].request != "model"}
    # A copy or an exact sum pulls all rows into one cluster, so only a stated kind keeps it in.
    searches = [(asked, STRAIGHT)] if asked != stated else []
    searches += [(stated, STRAIGHT)] if raw else [(stated, STRAIGHT), (asked, CURVED)]
    for kept, formulas in searches:
        for name, how in find_derived(modelled(decisions, "f"), kept, formulas).items():
            decisions[name] = _derived(decisions[name], *how)
            if name in asked:
                cause = f"column {name!r} follows exactly from {', '.join(map(repr, how[0]))}"
                remedy = "To model it even so, give its kind: ", Option("columns", {name: "amount"})
                warn(DataWarning(f"{cause}, so it is not modelled", *remedy))
    _check_something_modelled(decisions)
    return decisions


def _standard_errors(
    decisions: dict[str, Decision], asked: set[str], raw: bool
) -> dict[str, Decision]:
    """A standard error says how well another column is known, and nothing of the row itself."""
    numbers, changed = modelled(decisions, "f"), {}
    for name, column in numbers.items():
        if name not in asked and (other := error_of(name, list(numbers))) and column.min() >= 0:
            cause = f"looks like the standard error of {other!r}"
            remedy = "To allow for that error, use ", Option("errors", {other: name})
            fate = "is modelled as a feature" if raw else "only describes segments"
            warn(DataWarning(f"column {name!r} {cause}, and {fate}", *remedy))
            reason = Message(f"{cause}; describes segments", *remedy)
            changed[name] = Decision("measurement", reason, "describe", column)
    return {} if raw else changed


def _derived(decision: Decision, sources: list[str], formula: Formula) -> Decision:
    listing = ", ".join(map(repr, sources))
    if formula in STRAIGHT and len(sources) == 1:
        return Decision("duplicate", Message(f"the same as {listing}, but for any unit"))
    how = "exactly " if formula in STRAIGHT else "closely " if formula.tolerance > EXACT else ""
    return decision.describing(f"follows {how}from {listing}", "duplicate")


def _check_something_modelled(decisions: dict[str, Decision]) -> None:
    if any(one.role == "model" or one.kind == "share" for one in decisions.values()):
        return
    kinds = {one.kind for one in decisions.values()}
    if "constant" in kinds and kinds <= {"constant", "empty", "id", "ignored", "error"}:
        raise InputError("all rows are identical: every column that could be modelled is constant")
    listing = ", ".join(f"{name!r} ({one.kind})" for name, one in list(decisions.items())[:8])
    separator = ", or set the separator with ", Option("sep", of="gm.read")
    raise InputError(
        f"no column holds quantities or categories to model: {listing}",
        "Name the ones to model with ",
        Option("columns"),
        *(separator if len(decisions) == 1 else ()),
    )
