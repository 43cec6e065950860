"""Commands run in this process, in a folder that holds `customers.csv`."""

import shlex
from typing import NamedTuple

import pytest

from gibbsmix.api import compare as comparing
from gibbsmix.api import fit as fitting
from gibbsmix.cli import main
from tests.fits import customers

SHORT = "--seed 1 --chains 2 --draws 40 --warmup 40"


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a line, in which SHORT stands for the options of a short fit."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIBBSMIX_TRACEBACK", "1")
    customers().to_csv("customers.csv", index=False)

    def run(line, status=0):
        ended = Ended(main(shlex.split(line.replace("SHORT", SHORT))), *capsys.readouterr())
        assert ended.status == status, ended.err
        return ended

    return run


@pytest.fixture
def refused(run, monkeypatch):
    """The one line with which a command fails, before it samples."""

    def refused(line, status=1):
        with monkeypatch.context() as patch:
            for module in (fitting, comparing):
                patch.setattr(module, "fit_table", lambda *_: pytest.fail("it began to sample"))
            _, out, err = run(line, status)
        assert not out
        assert err.startswith("error: ")
        assert err.count("\n") == 1
        return err

    return refused
