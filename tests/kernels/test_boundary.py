"""No file outside `kernels/` knows how a cluster lies in memory, or which covariance it has."""

import re

import pytest

from tests.fits import ROOT

PACKAGE = ROOT / "src/gibbsmix"
FACE = "base|cluster|fields|measure|mixtures|noise|predictive|relevance"
TRESPASSES = {
    "imports a private file": rf"gibbsmix\.kernels(?!\.({FACE})\b)[. ]",
    "reads the layout": r"\b(kernel|start)\.(structure|matrix|categories|end|level_starts|memo)\b",
    "indexes a row": r"\.(statistics|components)\[[^]]*, [A-Z_]+\]",
    "reaches into a block": r"measure\.(gaussian|blocks)\b|measure\.laws\.(?!active)",
    "branches on the covariance": r"\.covariance (==|!=|in) ",
}


@pytest.mark.parametrize("trespass", TRESPASSES)
def test_nothing_outside_the_kernel(trespass):
    outside = [path for path in PACKAGE.glob("*/**/*.py") if "kernels" not in path.parts]
    outside.remove(PACKAGE / "storage/format_1.py")  # It knows the layout of old files.
    guilty = [p.name for p in outside if re.search(TRESPASSES[trespass], p.read_text("utf-8"))]
    assert len(outside) > 100
    assert guilty == []
