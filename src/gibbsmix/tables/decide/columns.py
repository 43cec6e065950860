"""Decide every column of a table, given what the user asked for."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.core.messages import Message, Option
from gibbsmix.tables.decide.categories import review_categories
from gibbsmix.tables.decide.decision import Decision, derived, modelled
from gibbsmix.tables.decide.derived import find_derived
from gibbsmix.tables.decide.kinds import REQUESTS, Judge
from gibbsmix.tables.decide.sums import find_duplicates
from gibbsmix.tables.hints import error_of
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.read.values import is_numeric

Columns = Mapping[Any, str] | Iterable[Hashable] | None
Requests = dict[str, str]


def resolve(wanted: Hashable, names: list[str]) -> str:
    """A column by its name, or failing that by its position."""
    is_position = isinstance(wanted, Integral) and -len(names) <= int(wanted) < len(names)
    if is_position and match_name(wanted, names) is None:
        return names[int(str(wanted))]
    return find_name(wanted, names)


def find_requests(columns: Columns, id: str | None, names: list[str]) -> Requests:
    """What the user asked for each column that they spoke of."""
    requests = {}
    if isinstance(columns, Mapping):
        for name, kind in columns.items():
            request = "amount" if kind == "skewed amount" else kind
            if request not in REQUESTS:
                kinds = ", ".join(REQUESTS)
                raise InputError(
                    f"the kind of column {name!r} must be one of {kinds}; got {kind!r}"
                )
            requests[resolve(name, names)] = request
    elif columns is not None:
        listed = [columns] if isinstance(columns, str | Integral) else list(columns)
        if not listed:
            raise InputError("columns is empty", "Name at least one column to model")
        requests = dict.fromkeys(names, "describe") | {resolve(n, names): "model" for n in listed}
    if id is not None:
        if requests.get(id) not in (None, "describe", "id", "ignore"):
            raise InputError(f"column {id!r} cannot both be the id and be modelled")
        requests[id] = "id"
    return requests


def decide_columns(source: pd.DataFrame, requests: Requests, judge: Judge) -> dict[str, Decision]:
    """Each column by itself, and then beside the others."""
    alone = {
        name: replace(judge, request=requests.get(name)).decide(source[name])
        for name in source.columns
    }
    alone |= _standard_errors(alone, requests, judge.raw)
    asked = {name for name, request in requests.items() if request != "describe"}
    decisions = review_categories(alone, asked)
    if len(modelled(decisions, "O")) == 1 and not modelled(decisions, "f"):
        # The table is a few piles of identical rows. Those of numbers lie some distance apart.
        decisions = alone | {
            name: replace(judge, request="measurement").decide(source[name])
            for name in modelled(alone, "O").keys() - asked
            if is_numeric(source[name]) and alone[name].kind != "flag"
        }
    decisions |= _duplicates(decisions, requests)
    if not judge.raw:
        numbers = {name: column.to_numpy() for name, column in modelled(decisions, "f").items()}
        for name, relation in find_derived(numbers, asked).items():
            decisions[name] = derived(decisions[name], *relation)
    _check_something_modelled(decisions)
    return decisions


def _standard_errors(
    decisions: dict[str, Decision], requests: Requests, raw: bool
) -> dict[str, Decision]:
    """A standard error says how well another column is known, and nothing of the row itself."""
    numbers, changed = modelled(decisions, "f"), {}
    names = list(numbers)
    for name in names:
        other = None if name in requests else error_of(name, names)
        if other is not None and numbers[name].min() >= 0:
            cause = f"looks like the standard error of {other!r}"
            remedy = "To allow for that error, use ", Option("errors", {other: name})
            fate = "is modelled as a feature" if raw else "only describes segments"
            warn(DataWarning(f"column {name!r} {cause}, and {fate}", *remedy))
            if not raw:
                reason = Message(f"{cause}; describes segments", *remedy)
                changed[name] = Decision("measurement", reason, "describe", numbers[name])
    return changed


def _duplicates(decisions: dict[str, Decision], requests: Requests) -> dict[str, Decision]:
    numbers = modelled(decisions, "f")
    # Of two copies the first is kept, so those that the user named go first.
    candidates = {
        name: numbers[name].to_numpy()
        for name in sorted(numbers, key=lambda name: name not in requests)
        if numbers[name].min() < numbers[name].max()
    }
    changed = {}
    for name, sources in find_duplicates(candidates).items():
        if requests.get(name, "model") != "model":
            continue
        listing = ", ".join(map(repr, sources))
        if name in requests:
            cause = (
                f"column {name!r} follows exactly from {listing}, so it is not modelled: it would "
                "pull all rows into one cluster"
            )
            remedy = (
                "To model it even so, give its kind, as in ",
                Option("columns", {name: "amount"}),
            )
            warn(DataWarning(cause, *remedy))
        if len(sources) == 1:
            changed[name] = Decision(
                "duplicate", Message(f"the same as {listing}, but for any unit")
            )
        else:
            reason = Message(f"follows exactly from {listing}; describes segments")
            changed[name] = Decision("duplicate", reason, "describe", decisions[name].column)
    return changed


def _check_something_modelled(decisions: dict[str, Decision]) -> None:
    if any(one.role == "model" for one in decisions.values()):
        return
    kinds = {one.kind for one in decisions.values()}
    if "constant" in kinds and kinds <= {"constant", "empty", "id", "ignored"}:
        raise InputError("all rows are identical: every column that could be modelled is constant")
    listing = ", ".join(f"{name!r} ({one.kind})" for name, one in list(decisions.items())[:8])
    separator = ", or set the separator with ", Option("sep", of="gm.read")
    raise InputError(
        f"no column holds quantities or categories to model: {listing}",
        "Name the ones to model with ",
        Option("columns"),
        *(separator if len(decisions) == 1 else ()),
    )
