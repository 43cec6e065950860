"""Messages as data: a cause, and a remedy that each interface words in its own terms."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """An argument that a remedy names: `raw=True` in Python, and `--raw` on the command line."""

    name: str
    value: object = None
    """None where the remedy suggests no value."""
    of: str = ""
    """The function that takes it, if that is not the one which the user called."""

    def __str__(self) -> str:
        value = "" if self.value is None else repr(self.value)
        return f"{self.name}={value}{f' in {self.of}' if self.of else ''}"


@dataclass(frozen=True)
class Call:
    """A further step that a remedy names, such as `Call("fit.extend", 500)`."""

    name: str
    argument: object = None

    def __str__(self) -> str:
        return f"{self.name}({'' if self.argument is None else repr(self.argument)})"


Spelling = Callable[[Option | Call], str]
"""How an interface writes an option or a call. Python's is `str`."""


class Message:
    """What is the matter, and what to do about it.

    For example, `Message("the base's mean carries units", "Pass ", Option("raw", True))`.

    Attributes:
        cause: What is the matter, with no final stop.
        remedy: The parts of a sentence, which are joined as they are. It may be empty.
    """

    def __init__(self, cause: str, *remedy: str | Option | Call) -> None:
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return self.worded(str)

    def worded(self, spelling: Spelling) -> str:
        """The cause and the remedy as text."""
        remedy = "".join(part if isinstance(part, str) else spelling(part) for part in self.remedy)
        return f"{self.cause}. {remedy}" if remedy else self.cause
