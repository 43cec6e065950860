"""BLAS has one thread inside the package, and the user's number outside it."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import gibbsmix as gm
from gibbsmix.cli import main
from gibbsmix.core.threads import one_blas_thread
from tests.fits import groups, short_fit


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS cannot be told how many threads to use")
        yield


def test_the_limit_lasts_until_the_last_of_overlapping_calls_ends():
    with one_blas_thread:
        with one_blas_thread:
            assert blas_threads() == {1}
        assert blas_threads() == {1}
    assert blas_threads() == {2}


def test_a_fit_its_summaries_and_the_commands_files_are_made_on_one_thread(monkeypatch, tmp_path):
    seen, default_rng = set(), np.random.default_rng
    x = groups()[0]
    monkeypatch.setattr(
        np.random, "default_rng", lambda *seed: seen.update(blas_threads()) or default_rng(*seed)
    )
    fit = short_fit(x)
    fit.segments(), fit.clusters(), fit.sample(5)
    assert main(["fit", "data/faithful.csv", "--out", str(tmp_path), "--draws", "20"]) == 0
    assert seen == {1}
    assert blas_threads() == {2}


def test_a_warning_names_the_users_own_line():
    with pytest.warns(gm.ConvergenceWarning) as caught:
        gm.fit(groups()[0], draws=5, warmup=5).extend(5)
    assert {each.filename for each in caught} == {__file__}
