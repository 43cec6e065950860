"""Every example and every code block runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fits import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))
RELEASE = "66f785e"
RELEASED_PAGES = [
    *("arviz", "bnpmix", "command-line", "crm", "diagnostics", "files", "index", "plots"),
    *("priors", "regression", "scikit-learn", "segments", "tables"),
]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run(command, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "MPLBACKEND": "agg"} | variables
    done = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, timeout=1200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_page(text, folder):
    shutil.copytree(ROOT / "data", folder / "data")
    run(["bash", "-euc", "\n".join(blocks(text, "sh"))], folder)
    run([sys.executable, "-c", "\n".join(blocks(text, "python"))], folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda p: p.name
)
def test_the_code_of_a_page_runs_in_order(page, tmp_path):
    run_page(page.read_text(), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", RELEASED_PAGES)
def test_the_code_of_the_released_manual_still_runs(page, tmp_path):
    command = ["git", "show", f"{RELEASE}:docs/{page}.md"]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if shown.returncode:
        pytest.skip("needs the release in the history")
    run_page(shown.stdout, tmp_path)


@pytest.mark.slow
def test_the_readme_takes_a_fresh_clone_to_a_report_scores_and_a_trace(tmp_path):
    run(["git", "clone", "--quiet", ROOT, "."], tmp_path)
    readme = (ROOT / "README.md").read_text()
    # The tests themselves are already running.
    script = re.sub(r"^(make test|pytest)\b.*$", "", "\n".join(blocks(readme, "sh")), flags=re.M)
    run(["bash", "-ec", script], tmp_path, PYTHONPATH="", MAKEFLAGS="", VENV=".venv")
    run([tmp_path / ".venv/bin/python", "-c", "\n".join(blocks(readme, "python"))], tmp_path)
    assert (tmp_path / "out/demo/report.html").is_file()
    assert (tmp_path / "out/scored.csv").is_file()


@pytest.mark.slow
@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_an_example_runs_and_writes_its_results(example, tmp_path):
    run([sys.executable, example, tmp_path / "out"], tmp_path)
    assert any((tmp_path / "out").iterdir())
