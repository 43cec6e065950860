"""What bad input raises, and what a short run warns."""

import inspect
import math
import warnings
from numbers import Integral, Real

from gibbsmix.core.messages import Message


class InputError(Message, ValueError):
    """The data, a setting or a saved file cannot be used. The message names the cause."""


class ConvergenceWarning(Message, UserWarning):
    """The chains have not run long enough for their results to be trusted."""


class DriftWarning(Message, UserWarning):
    """New data differs from the data that the segments were fitted to."""


class DataWarning(Message, UserWarning):
    """The table can be used, but something in it may not be what its owner expects."""


def warn(warning: Warning) -> None:
    """Issue a warning in the name of the user's own line, however deep the call has gone."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("gibbsmix", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def check_number(
    name: str, value: object, above: float = -math.inf, below: float = math.inf
) -> float:
    """Return `value` as a float if it lies strictly between the bounds."""
    if isinstance(value, Real) and not isinstance(value, bool) and above < float(value) < below:
        return float(value)
    limits = [
        f" {side} {bound:g}"
        for side, bound in (("above", above), ("below", below))
        if math.isfinite(bound)
    ]
    raise InputError(f"{name} must be a finite number{' and'.join(limits)}, got {value!r}")


def check_count(name: str, value: object, least: int = 1) -> int:
    """Return `value` as an int if it is a whole number of at least `least`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least:
        return int(value)
    raise InputError(f"{name} must be a whole number of at least {least}, got {value!r}")
