"""Signals become exceptions, so that a command that is told to stop first cleans up."""

import math
import signal
import threading
import time
from typing import Self

INTERRUPTED = 128 + signal.SIGINT
_STOPPING = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SAME_REQUEST_SECONDS = 1.0
"""`timeout` signals a process and then its group. The second must not cut the clean-up short."""


class Stopping:
    """Inside, Ctrl-C raises `KeyboardInterrupt`, and SIGTERM and SIGHUP raise `SystemExit`.

    Sampling catches the first and gives the draws so far, but the others ask for a prompt end.
    Whatever is raised after a signal ends at the `with`, since libraries turn an interrupt into
    errors of their own.

    Attributes:
        status: 128 plus the number of the last signal, as shells have it. None if none came.
    """

    status: int | None = None
    _when = -math.inf

    def __enter__(self) -> Self:
        is_main = threading.current_thread() is threading.main_thread()
        self._earlier = {
            number: signal.signal(number, self._stop)
            for number in _STOPPING
            if is_main and signal.getsignal(number) not in (signal.SIG_IGN, None)  # As by nohup.
        }
        return self

    def __exit__(self, *_: object) -> bool:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)
        return self.status is not None

    def _stop(self, number: int, _: object) -> None:
        if self.status == 128 + number and time.monotonic() < self._when + _SAME_REQUEST_SECONDS:
            return
        self.status, self._when = 128 + number, time.monotonic()
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(self.status)
