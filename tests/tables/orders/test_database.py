"""However a roll-up is stopped, nothing of the customers stays on the disk."""

import signal
import time

import pytest

from tests.fits import PATIENCE, start_python

# The roll-up's first statement is followed by one that spills to the disk and does not end.
ENDLESS_ROLL_UP = """
import duckdb, gibbsmix as gm
from tests.fits import order_lines

class Spilling:
    def __init__(self, **options): self.own = connect(**options)
    def __enter__(self): return self
    def __exit__(self, *_): self.own.close()
    def interrupt(self): self.own.interrupt()
    def execute(self, _):
        self.own.execute("SET threads = 1; SET memory_limit = '20MB'")
        self.own.execute("CREATE TABLE t AS SELECT i || '@example.com' FROM range(3000000) r(i)")
        self.own.execute("SELECT sum(hash(i)) FROM range(1000000000000) r(i)")

connect, duckdb.connect = duckdb.connect, Spilling
try:
    gm.customers(order_lines())
except KeyboardInterrupt:
    raise SystemExit(130)
"""


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)]
)
def test_a_signal_leaves_no_file_and_ends_the_process_as_usual(tmp_path, ending, status):
    process = start_python(
        ENDLESS_ROLL_UP,
        env={"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        deadline = time.monotonic() + PATIENCE
        while not any(tmp_path.glob("gibbsmix-*/*")):
            assert process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.05)
        process.send_signal(ending)
        _, errors = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == status, errors
    assert not list(tmp_path.glob("gibbsmix-*"))
