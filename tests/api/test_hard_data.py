"""Awkward input gives the right groups, or an error that names the cause."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from tests.fits import groups, short_fit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
either_way = pytest.mark.parametrize("raw", [False, True], ids=["encoded", "raw"])

X, TRUTH = groups()


def changed(where, value):
    x = X.copy()
    x[where] = value
    return x


def partition_of(data, *arguments, **options):
    """The point partition of a fit in which nothing is NaN or infinite."""
    fit = short_fit(data, *arguments, **{"warmup": 150} | options)
    assert all(np.isfinite(trace).all() for trace in fit.posterior.draws.traces.values())
    assert not re.search(r"\bnan\b", fit.summary(), re.IGNORECASE)
    assert np.isfinite(fit.k_posterior()[["prior", "posterior"]].to_numpy()).all()
    return fit.partition()


def assert_finds_groups(labels, rows=slice(None)):
    assert adjusted_rand_score(TRUTH[rows], labels[rows]) > 0.95


@either_way
@pytest.mark.parametrize(
    "data",
    [
        pytest.param(np.c_[X, X[:, 0]], id="a copied column"),
        pytest.param(np.c_[X, 2 * X[:, 0] - X[:, 1]], id="collinear columns"),
        pytest.param(X * 1e-150, id="1e-150"),
        pytest.param(X * 1e150, id="1e150"),
        pytest.param(X * [1e150, 1, 1e-150], id="both"),
    ],
)
def test_groups_are_found_whatever_the_columns(data, raw):
    assert_finds_groups(partition_of(data, raw=raw))


def test_collinear_columns_that_are_asked_for_by_name_are_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="'x3' follows exactly from 'x0', 'x1'"):
        labels = partition_of(np.c_[X, X[:, 0] + X[:, 1]], columns=["x0", "x1", "x3"])
    assert_finds_groups(labels)


def test_an_empty_row_or_an_empty_or_constant_column_leaves_the_groups():
    assert_finds_groups(partition_of(np.c_[X, np.ones(len(X))]))
    assert_finds_groups(partition_of(changed(0, np.nan)), slice(1, None))
    assert_finds_groups(partition_of(np.c_[X, np.full(len(X), np.nan)]))


@either_way
@pytest.mark.parametrize("columns", [1, 3])
def test_one_huge_value_does_not_flatten_the_rest(raw, columns):
    assert_finds_groups(partition_of(changed((0, 0), 1e12)[:, :columns], raw=raw), slice(1, None))


def test_half_the_rows_identical_leaves_the_other_groups():
    labels = partition_of(changed(slice(75), [-10.3, 30.7, 5.1]))
    assert len(set(labels[:75])) == 1
    assert_finds_groups(labels, slice(75, None))


@pytest.mark.parametrize(
    "prior", ["py(1e-9,1)", "ngg(1e-9,1)", "dp(1e-9)", "py(0.999,1)", "ngg(0.999,1)"]
)
def test_groups_are_found_under_extreme_priors(prior):
    assert_finds_groups(partition_of(X, gm.parse_prior(prior)))


def test_a_huge_concentration_leaves_rows_alone():
    assert partition_of(X[:40], gm.DirichletProcess(1e6)).max() >= 37


@either_way
def test_two_rows_fit(raw):
    assert len(partition_of(X[:2], raw=raw)) == 2


def test_light_ties_under_raw_leave_the_groups():
    assert_finds_groups(partition_of(X.round(1), raw=True))


@either_way
def test_groups_are_found_in_more_columns_than_rows(raw):
    x, truth = groups(30, 60)
    assert adjusted_rand_score(truth, partition_of(x, raw=raw)) == 1


def test_rows_that_share_an_id_are_kept():
    frame = pd.DataFrame(X).assign(id=np.arange(len(X)) // 2)
    assert_finds_groups(partition_of(frame, id="id"))


@pytest.mark.parametrize("covariance", [None, "diagonal", "shared"])
def test_groups_are_found_in_categories_alone(covariance):
    frame = pd.DataFrame({name: np.array(list("xyz"))[TRUTH] for name in "abcde"})
    base = gm.Gaussian(covariance=covariance)
    assert_finds_groups(partition_of(frame, base=base, columns=list(frame)))


@pytest.mark.parametrize(
    ("data", "raw", "cause"),
    [
        (X[:1], False, "one row"),
        (X[:0], False, "empty: 0 rows"),
        (X[:, :0], False, "0 columns"),
        (np.tile(X[0], (50, 1)), False, "identical"),
        (np.tile(X[0], (50, 1)), True, "'x0' is constant"),
        (np.round(X / 2), True, "'x0' has heavy ties"),
        (changed(slice(75), 1.5), True, "'x0' has heavy ties"),
        (changed((4, 1), np.nan), True, "'x1'.*NaN"),
        (changed((4, 1), np.inf), False, "'x1'.*inf"),
        (changed((4, 1), -np.inf), True, "'x1'.*-inf"),
        (pd.DataFrame(X, columns=["a", "b", "a"]), False, "'a'"),
    ],
)
def test_unusable_data_is_refused_with_the_cause(data, raw, cause):
    with pytest.raises(gm.InputError, match=cause):
        gm.fit(data, raw=raw)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"a,b\n", "no rows"), (b"", "empty"), (bytes(range(256)) * 9, "binary")],
    ids=["header", "empty", "binary"],
)
def test_an_unusable_file_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "given.csv").write_bytes(content)
    with pytest.raises(gm.InputError, match=f"given.csv.*{cause}"):
        gm.fit(tmp_path / "given.csv")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("chains", 0), ("draws", 2.5), ("warmup", -1), ("thin", None), ("seed", -3)],
        *[("expected_clusters", 1000), ("prior", "flat"), ("base", 7), ("executor", 4)],
        ("checkpoint", True),
    ],
)
def test_a_setting_out_of_range_is_refused_with_its_value(name, value):
    with pytest.raises(gm.InputError) as refusal:
        gm.fit(X, **{name: value})
    subject = {"expected_clusters": "mean of K", "checkpoint": "path"}.get(name, name)
    assert subject in refusal.value.cause
    assert re.search(f"(got|prior) {re.escape(repr(value))}", refusal.value.cause)
