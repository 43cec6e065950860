"""One comparison and one report with every section, shared by the tests."""

import warnings

import numpy as np
import pytest

import gibbsmix as gm
from tests.report.tables import awkward_table


@pytest.fixture(scope="session")
def comparison():
    priors = {"$x^$": "dp(1)", "_<script>": "py(0.25,1)"}
    with warnings.catch_warnings(action="ignore", category=gm.ConvergenceWarning):
        short = {"chains": 2, "draws": 40, "warmup": 40, "seed": 1}
        return gm.compare(awkward_table(), priors, columns=["$x^$", "<script>", "=1+1"], **short)


@pytest.fixture(scope="session")
def fit(comparison):
    return comparison.fits["$x^$"]


@pytest.fixture(scope="session")
def segments(fit):
    return fit.segments(like=fit.segments()).rename({1: "$x^$", 2: "<script>"})


@pytest.fixture(scope="session")
def full_report(comparison, segments, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    comparison.report(path, segments, np.arange(150.0), title="<script>")
    return path.read_text("utf-8")
