"""A command that is told to stop leaves nothing behind, and exits as a shell expects."""

import signal
import tempfile
from pathlib import Path

import pytest

from gibbsmix.api import sampling
from gibbsmix.cli import inputs
from tests.fits import PATIENCE, order_lines, start_python

STOPS = [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]

# It sends itself a signal as soon as anything has been put in the temporary folder.
STOPPED = """
import os, signal, sys, threading, time
from gibbsmix.cli import main

def stop():
    while not any(name.startswith("gibbsmix") for name in os.listdir(os.environ["TMPDIR"])):
        time.sleep(0.001)
    time.sleep(0.05)
    os.kill(os.getpid(), number)

signal.signal(signal.SIGINT, signal.default_int_handler)
number = int(sys.argv.pop())
threading.Thread(target=stop, daemon=True).start()
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def _handlers():
    """A test run in the background starts with some signals ignored."""
    earlier = {number: signal.signal(number, signal.default_int_handler) for number, _ in STOPS}
    yield
    for number, handler in earlier.items():
        signal.signal(number, handler)


@pytest.mark.parametrize(("number", "status"), STOPS[:2])
def test_a_stopped_roll_up_leaves_no_temporary_file(tmp_path, number, status):
    lines = order_lines()
    lines.loc[lines.index.repeat(100)].to_csv(file := tmp_path / "lines.csv", index=False)
    (scratch := tmp_path / "scratch").mkdir()
    words = "customers", file, "--out", tmp_path / "out.csv", int(number)
    process = start_python(STOPPED, *words, env={"TMPDIR": str(scratch)})
    _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == status, err
    assert err.count("\n") == 1
    assert set(tmp_path.rglob("*")) == {file, scratch}


@pytest.mark.parametrize(("number", "status"), STOPS)
def test_a_librarys_own_error_and_a_repeated_signal_change_nothing(
    run, monkeypatch, number, status
):
    def load(_):
        with tempfile.TemporaryDirectory(dir="."):
            try:
                signal.raise_signal(number)
            except BaseException:
                signal.raise_signal(number)
                Path("cleaned").touch()
                raise RuntimeError("Query interrupted") from None

    monkeypatch.setattr(inputs, "load_model", load)
    monkeypatch.delenv("GIBBSMIX_TRACEBACK")
    assert "Query" not in run("score model.nc customers.csv", status).err
    assert {path.name for path in Path().iterdir()} == {"customers.csv", "cleaned"}
    assert signal.getsignal(number) is signal.default_int_handler


def test_sigterm_ends_sampling_with_a_checkpoint_and_no_results(run, monkeypatch):
    def sample_and_stop(*arguments):
        reach_goal(*arguments)
        signal.raise_signal(signal.SIGTERM)

    reach_goal = sampling.reach_goal
    monkeypatch.setattr(sampling, "reach_goal", sample_and_stop)
    run("fit customers.csv --out o SHORT --checkpoint o/run.nc", 143)
    assert [path.name for path in Path("o").iterdir()] == ["run.nc"]
