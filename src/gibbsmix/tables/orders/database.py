"""A private DuckDB database, which leaves nothing on the disk however its work is stopped."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_MEMORY = "900MB"
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def private_database() -> Iterator[Any]:
    """A connection that spills what does not fit in memory to a temporary folder."""
    import duckdb

    with (
        _unwinding_before_the_end(),
        tempfile.TemporaryDirectory(prefix="gibbsmix-") as folder,
        duckdb.connect(config={"memory_limit": _MEMORY, "temp_directory": folder}) as database,
    ):
        try:
            database.execute("SET preserve_insertion_order = false")
            database.execute("SET enable_progress_bar = false")
            yield database
        except RuntimeError as error:
            if str(error) != "Query interrupted":
                raise
            # DuckDB puts this in place of what a signal's handler raised, and its threads run on.
            database.interrupt()
            raise error.__cause__ or KeyboardInterrupt from None


@contextmanager
def _unwinding_before_the_end() -> Iterator[None]:
    """A signal that would end the process at once does so only after the work inside is undone."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    fatal = [one for one in _ENDINGS if is_main and signal.getsignal(one) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
