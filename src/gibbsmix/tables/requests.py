"""What the user asks of each column, through `columns=`, `id=` and `errors=`."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.names import expand, find_column

NUMERIC_KINDS = ("measurement", "amount", "count", "rating", "bounded")
LABEL_KINDS = ("category", "flag")
TO_MODEL = (*NUMERIC_KINDS, *LABEL_KINDS, "date", "model")
REQUESTS = (*TO_MODEL, "share", "id", "describe", "ignore")
"""What `columns=` may say of a column."""

Columns: TypeAlias = Mapping[Any, str | Sequence[Any]] | Iterable[Hashable] | None
Errors: TypeAlias = Mapping[Any, Hashable] | None


def split_orders(columns: Columns, names: list[str]) -> tuple[Columns, dict[str, list[str]]]:
    """`columns=` with "rating" in place of each list of answers, and those lists by column."""
    if not isinstance(columns, Mapping):
        return columns, {}
    lists = {name: one for name, one in columns.items() if isinstance(one, list | tuple)}
    each = expand(columns, names).items() if lists else ()
    orders = {n: [str(word).strip() for word in one] for n, one in each if one in lists.values()}
    return {**columns, **dict.fromkeys(lists, "rating")}, orders


def find_requests(
    columns: Columns, id: str | None, errors: dict[str, str], names: list[str]
) -> dict[str, str]:
    """What the user asked for each column that they spoke of."""
    needed = {} if id is None else {id: "id"}
    # Errors are Gaussian only on the scale that they were given on, so that is not transformed.
    needed |= dict.fromkeys(errors, "measurement") | dict.fromkeys(errors.values(), "error")
    if columns is None or isinstance(columns, Mapping):
        requests: dict[str, Any] = expand(columns or {}, names, but=needed)
    elif listed := [columns] if isinstance(columns, str | Integral) else list(columns):
        requests = dict.fromkeys(names, "describe")
        requests |= expand(dict.fromkeys(listed, "model"), names, but=needed)
    else:
        raise InputError("columns is empty", "Name at least one column to model")
    for name, request in requests.items():
        requests[name] = request = "amount" if request == "skewed amount" else request
        if request not in REQUESTS:
            cause = f"the kind of column {name!r} must be one of {', '.join(REQUESTS)}"
            raise InputError(f"{cause}; got {request!r}")
        if name == id and request in (*TO_MODEL, "share"):
            raise InputError(f"column {id!r} cannot both be the id and be modelled")
        is_noisy = name in errors and request not in ("model", "measurement")
        if is_noisy or (name in errors.values() and request in TO_MODEL):
            role = "has known errors" if is_noisy else "holds standard errors"
            cause = f"column {name!r} {role}, so it cannot be {request!r}"
            raise InputError(cause, "Change ", Option("columns"), " or ", Option("errors"))
    return requests | needed


def find_errors(errors: Errors, names: list[str]) -> dict[str, str]:
    """From each noisy column to the column of its standard errors."""
    if errors is not None and not isinstance(errors, Mapping):
        cause = f"errors must map columns to those of their standard errors, got {errors!r}"
        raise InputError(cause, "Write it as ", Option("errors", {"lift": "lift_se"}))
    pairs = {find_column(x, names): find_column(sd, names) for x, sd in (errors or {}).items()}
    if both := pairs.keys() & pairs.values():
        raise InputError(f"column {min(both)!r} cannot both have errors and be a standard error")
    return pairs
