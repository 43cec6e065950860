"""What is decided of one column."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from gibbsmix.core.messages import Message, Option
from gibbsmix.tables.read.dates import Calendar

YES = ("1", "yes", "y", "true", "t", "x")
NO = ("0", "no", "n", "false", "f")


@dataclass(frozen=True)
class Decision:
    """What is done with one column. Its reason reaches the report, so it quotes no one's cell."""

    kind: str
    """Empty for a modelled quantity whose kind will follow from its scale."""
    reason: Message
    role: Literal["model", "describe", "omit"] = "omit"
    column: pd.Series | None = None
    """Parsed: floats, dates or labels."""
    calendar: Calendar | None = None
    """How dates are written."""
    codes: tuple[float, ...] = ()
    """Numbers that stand for a missing value."""
    levels: tuple[str, ...] = ()
    """The labels that the model tells apart. Any other counts as missing."""
    family: str | None = None
    """For flags that exclude each other, the first of them."""

    @property
    def yes(self) -> str | None:
        """The label of a flag that is set."""
        labels = (level for level in self.levels if level.casefold() in YES)
        return next(labels, None) if self.kind == "flag" else None


def unless(cause: str, condition: str, name: object, request: str) -> Message:
    """A reason, and the override for those who know better."""
    return Message(cause, f"{condition}, use ", Option("columns", {name: request}))


def derived(decision: Decision, sources: list[str], is_near: bool = False) -> Decision:
    """The decision for a column that follows from others."""
    assert decision.column is not None
    cause = f"follows {'closely ' * is_near}from {', '.join(map(repr, sources))}"
    request = "category" if decision.levels else "model"
    reason = unless(
        f"{cause}; describes segments", "To shape them too", decision.column.name, request
    )
    return replace(decision, kind="duplicate", reason=reason, role="describe", family=None)


def modelled(decisions: dict[str, Decision], dtype_kind: str) -> dict[str, pd.Series]:
    """The modelled columns that are floats ("f") or labels ("O")."""
    return {
        name: one.column
        for name, one in decisions.items()
        if one.role == "model" and one.column is not None and one.column.dtype.kind == dtype_kind
    }
