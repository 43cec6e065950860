"""What is decided of one column."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from gibbsmix.core.messages import Message, Option
from gibbsmix.tables.read.dates import Calendar
from gibbsmix.tables.read.labels import YES

Role = Literal["model", "describe", "omit"]


@dataclass(frozen=True)
class Decision:
    """What is done with one column. Its reason reaches the report, so it quotes no one's cell."""

    kind: str
    """Empty for a modelled quantity whose kind will follow from its fitted scale."""
    reason: Message
    role: Role = "omit"
    column: pd.Series | None = None
    """Parsed: floats, dates or labels."""
    calendar: Calendar | None = None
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

    def describing(self, cause: str, kind: str | None = None) -> "Decision":
        """The decision that the column only describes segments, with the way to overrule it."""
        assert self.column is not None
        request = {"O": "category", "M": "date"}.get(self.column.dtype.kind, "model")
        remedy = "To shape them too, use ", Option("columns", {self.column.name: request})
        reason = Message(f"{cause}; describes segments", *remedy)
        kind = kind or self.kind or "measurement"
        return replace(self, kind=kind, reason=reason, role="describe", family=None)

    def noting(self, note: str) -> "Decision":
        """The decision with one more clause in its reason."""
        cause = "; ".join(filter(None, [self.reason.cause, note]))
        return replace(self, reason=Message(cause, *self.reason.remedy))


def modelled(decisions: dict[str, Decision], dtype_kinds: str) -> dict[str, pd.Series]:
    """The modelled columns that are floats ("f"), dates ("M") or labels ("O")."""
    return {
        name: one.column
        for name, one in decisions.items()
        if one.role == "model" and one.column is not None and one.column.dtype.kind in dtype_kinds
    }
