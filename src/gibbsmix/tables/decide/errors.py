"""Columns whose standard errors are known, as `errors=` names them."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Message, Option
from gibbsmix.tables.decide.columns import Requests, resolve
from gibbsmix.tables.decide.decision import Decision
from gibbsmix.tables.read.values import as_numbers

Errors: TypeAlias = Mapping[Any, Hashable] | None

_ALLOWED = {"measurement": (None, "model", "measurement"), "ignore": (None, "describe", "ignore")}
_ROLES = {"measurement": "has known errors", "ignore": "holds standard errors"}


def find_errors(errors: Errors, names: list[str]) -> dict[str, str]:
    """From each noisy column to the column of its standard errors."""
    if errors is not None and not isinstance(errors, Mapping):
        cause = f"errors must map columns to those of their standard errors, got {errors!r}"
        raise InputError(cause, "Write it as ", Option("errors", {"lift": "lift_se"}))
    pairs = {resolve(name, names): resolve(sd, names) for name, sd in (errors or {}).items()}
    if both := pairs.keys() & pairs.values():
        raise InputError(f"column {min(both)!r} cannot both have errors and be a standard error")
    return pairs


def error_requests(pairs: dict[str, str], requests: Requests) -> Requests:
    """A noisy column is modelled as it is, since its errors are Gaussian on that scale alone."""
    needed = dict.fromkeys(pairs, "measurement") | dict.fromkeys(pairs.values(), "ignore")
    for name, request in needed.items():
        if requests.get(name) not in _ALLOWED[request]:
            cause = f"column {name!r} {_ROLES[request]}, so it cannot be {requests[name]!r}"
            raise InputError(cause, "Change ", Option("columns"), " or ", Option("errors"))
    return requests | needed


def error_decisions(
    pairs: dict[str, str], source: pd.DataFrame, decided: dict[str, Decision]
) -> dict[str, Decision]:
    """For the columns of standard errors, which are kept beside the modelled ones."""
    for name in pairs:
        if decided[name].role != "model":
            raise InputError(f"column {name!r} has known errors, but is {decided[name].kind}")
    return {
        sd: Decision(
            "error",
            Message(f"the standard error of {name!r}"),
            "describe",
            pd.Series(np.asarray(as_numbers(source[sd])), name=sd),
        )
        for name, sd in pairs.items()
    }
