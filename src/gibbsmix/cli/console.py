"""What goes to the terminal. It is plain text, so a column named `[red]` stays `[red]`."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from gibbsmix.cli.wording import spell
from gibbsmix.core.words import worded

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text that may hold a file's own: no control code reaches the terminal."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    shown = _CONTROL.sub(lambda code: f"\\x{ord(code[0]):02x}", text)
    print(shown.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def complain(level: str, message: object) -> None:
    """One line on stderr."""
    say(f"{level}: {' '.join(worded(message, spell).splitlines())}", sys.stderr)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Show each warning once, without the line of code that raised it."""
    seen = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            complain("warning", message)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield
