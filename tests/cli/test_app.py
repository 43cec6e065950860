"""What holds of every command."""

import json
from pathlib import Path

import pytest

import gibbsmix as gm
from gibbsmix.api import fit as fitting
from tests.fits import output_of, start_python


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from gibbsmix.cli import main; main(['fit', '--help']); "
        "assert not {'numba', 'numpy', 'pandas'} & set(sys.modules)"
    )
    assert "--expected-clusters" in output_of(start_python(code, env={"NO_COLOR": "1"}))[0]


def test_version_is_the_installed_one(run, monkeypatch):
    monkeypatch.setattr("importlib.metadata.version", lambda _: "9.8")
    assert run("--version").out == "gibbsmix 9.8\n"


@pytest.mark.parametrize("line", ["fit", "fit customers.csv --seed x", "sing", "score --loud"])
def test_misuse_is_one_line(refused, line):
    refused(line, status=2)


def test_a_fault_is_one_line_too(run, monkeypatch):
    monkeypatch.delenv("GIBBSMIX_TRACEBACK")
    monkeypatch.setattr(fitting, "fit", lambda *_, **__: 1 / 0)
    assert run("fit customers.csv", status=1).err.startswith("error: ZeroDivisionError")


def test_a_calibrated_prior_is_printed_so_that_fit_can_take_it(run):
    line = run("prior py --rows 50 --mean 25 --discount 0.25").out.splitlines()[0]
    assert gm.parse_prior(line).k_summary(50)["mean"] == pytest.approx(25)


def test_prior_gives_the_exact_law_and_a_picture(run, refused):
    facts = json.loads(run("prior dp(1) py(0.5,1) -n 3 --json --plot k.png").out)
    law = [row["prior"] for row in facts["priors"][0]["k_pmf"]]
    assert law == pytest.approx([1 / 3, 1 / 2, 1 / 6])
    assert Path("k.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in refused("prior --plot k.png")
    assert "--mean" in refused("prior --sd 3")
    assert "family" in refused("prior dp(1) --mean 3")


def test_the_work_of_fit_imports_no_slow_module_that_it_may_not_need():
    code = (
        "import sys, gibbsmix.cli.fit_command; "
        "print(*{'arviz', 'duckdb', 'matplotlib', 'scipy.stats', 'sklearn'} & set(sys.modules))"
    )
    assert output_of(start_python(code))[0].split() == []
