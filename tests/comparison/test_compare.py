import _thread
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from tests.fits import groups, interrupt_when

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

X = np.random.default_rng(0).normal(size=(60, 2)) + 8 * (np.arange(60) % 2)[:, None]
SHORT = {"draws": 40, "warmup": 40}
TWO = ["dp(1)", "py(0.3,1)"]


@pytest.fixture(scope="module")
def default():
    return gm.compare(X, expected_clusters=4, draws=200, warmup=100, seed=3)


def test_the_default_set_spans_the_families_around_the_expected_number(default):
    families = {type(fit.prior) for fit in default.fits.values()}
    assert families == {gm.DirichletProcess, gm.PitmanYor, gm.NGG, gm.FiniteMixture}
    np.testing.assert_allclose(default.table["prior_k_mean"], [4, 2, 12, 4, 4, 4, 4], rtol=1e-3)
    np.testing.assert_allclose(default.k_posterior().sum(), 1)
    assert list(default.k_prior()) == list(default.k_posterior()) == list(default.table.index)


def test_the_widths_lie_either_side_of_the_data_and_have_no_bayes_factor(default):
    names = ["tighter clusters", "looser clusters"]
    tighter, looser = (default.fits[name].base.width for name in names)
    assert tighter < 1 / X.std() < looser
    assert list(default.table.index[default.table["log_bayes_factor"].isna()]) == names
    assert "not estimable: the bases differ" in default.verdict["evidence"]
    assert all(name in default.summary() for name in default.fits)


def test_each_fit_is_the_one_that_fit_gives_on_one_shared_encoding(default):
    for name in ("default", "looser clusters"):
        own = default.fits[name]
        again = gm.fit(X, own.prior, own.base, draws=200, warmup=100, seed=own.seed)
        np.testing.assert_array_equal(own.k, again.k)
    assert len({id(fit.posterior.table) for fit in default.fits.values()}) == 1


def test_one_seed_gives_one_result_on_any_executor():
    first = gm.compare(X, TWO, **SHORT)
    with ThreadPoolExecutor(1) as executor:
        second = gm.compare(X, TWO, seed=first.seed, executor=executor, **SHORT)
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)


def test_a_dask_executor_gives_the_local_draws(tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {
        "processes": False,
        "protocol": "tcp://",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "n_workers": 1,
    }
    with distributed.Client(**options) as client:
        remote = gm.compare(
            X, TWO, seed=1, executor=client.get_executor(), checkpoint=tmp_path / "run.nc", **SHORT
        )
    local = gm.compare(X, TWO, seed=1, **SHORT)
    pd.testing.assert_frame_equal(remote.k_posterior(), local.k_posterior(), check_exact=True)


def test_short_runs_warn_once_at_the_call():
    with pytest.warns(gm.ConvergenceWarning) as caught:
        gm.compare(X, TWO, seed=1, **SHORT)
    assert [warning.filename for warning in caught] == [__file__]


def test_two_ways_of_writing_one_base_have_a_bayes_factor():
    priors = {
        "a": ("dp(1)", gm.Gaussian(relevance=False)),
        2: (gm.DirichletProcess(2), gm.Gaussian(covariance="full")),
    }
    assert np.isfinite(gm.compare(X, priors, draws=200, seed=1).table.loc["2", "log_bayes_factor"])


@pytest.mark.parametrize("scale", [2.0, gm.Gamma(2, 1)])
def test_a_stated_scale_is_what_the_widths_vary(scale):
    fits = gm.compare(X, raw=True, base=gm.Gaussian(scale=scale), seed=1, **SHORT).fits
    tighter, looser = (np.array(fits[f"{x} clusters"].base.scale) for x in ("tighter", "looser"))
    np.testing.assert_allclose(looser, 16 * tighter)


def test_a_checkpoint_resumes_every_fit_with_the_seed_that_was_chosen(tmp_path):
    path = tmp_path / "run.nc"
    first = gm.compare(X, checkpoint=path, **SHORT)
    assert len(list(tmp_path.iterdir())) == len(first.fits)
    (tmp_path / "run.7.nc").unlink()
    second = gm.compare(X, checkpoint=path, **SHORT)
    pd.testing.assert_frame_equal(first.k_posterior(), second.k_posterior(), check_exact=True)
    with pytest.raises(gm.InputError, match="draws"):
        gm.compare(X, checkpoint=path, draws=41, warmup=40)


def interrupted(request, **options):
    """A comparison that would not end, with Ctrl-C after a second."""
    # A process started in the background inherits an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    threading.Timer(1.0, _thread.interrupt_main).start()
    return gm.compare(X, seed=1, **options)


def test_an_interrupt_before_any_draw_stops_every_fit(default, request):
    with pytest.raises(KeyboardInterrupt):
        interrupted(request, draws=10, warmup=10**8)
    assert not [t for t in threading.enumerate() if t.name.startswith("gibbsmix-compare")]


def test_an_interrupt_keeps_the_draws_that_were_made(default):
    def drawn(run):
        return run.seed == 2 and all(chain.draws for chain in run.chains)

    with interrupt_when(drawn), pytest.warns(gm.ConvergenceWarning, match="interrupted"):
        result = gm.compare(X, TWO, seed=1, draws=20_000, warmup=10, chains=2)
    assert list(result.fits) == TWO
    assert not result.complete
    assert not result.fits[TWO[1]].complete
    assert result.verdict["convergence"].startswith("Incomplete")


def test_an_undetermined_k_has_no_error_no_interval_and_no_finding():
    result = gm.compare(X, TWO, seed=1, **SHORT)
    unknown = ["k_mcse", "k_lower", "k_upper", "compared_k_lower", "k_tv_seeds"]
    assert result.table[unknown].isna().all(axis=None)
    assert np.isnan(result.table["log_bayes_factor_mcse"].iloc[1])
    assert result.sensitivity.loc["k", "finding"] == "unclear"
    assert "not determined under any prior" in result.verdict["k"]
    assert "K not determined" in repr(result)


def test_k_is_compared_on_the_largest_subsample_that_converges_and_all_else_on_every_row():
    x, _ = groups(700, 2)
    result = gm.compare(x, TWO, seed=1, **SHORT)
    table = result.table
    assert result.k_rows == 350
    assert not result.converged
    assert table["k_lower"].isna().all()
    assert (table["compared_k_lower"] == 3).all()
    means = result.k_posterior().T @ result.k_posterior().index
    np.testing.assert_allclose(means, table["compared_k_mean"])
    assert table["compared_prior_k_mean"].iloc[0] == pytest.approx((1 / np.arange(1, 351)).sum())
    assert "compared on a random 350" in result.verdict["k"]
    assert len(result.labels) == len(result.loo) == 700


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (X, {"priors": TWO, "chains": 1, "draws": 1}),
        (X, {"priors": TWO, "chains": 3}),
        (X, {"priors": ["dp(1)"]}),
        (X[:3], {}),
        (pd.DataFrame({"a": list("xy") * 15, "b": list("uvw") * 10}), {"columns": ["a", "b"]}),
    ],
)
def test_the_smallest_comparisons_have_a_summary(data, options):
    result = gm.compare(data, seed=1, **SHORT | options)
    assert "nan" not in result.summary()
    assert repr(result).startswith("<Comparison of")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": []}, "empty"),
        ({"priors": gm.DirichletProcess(1)}, "list of priors"),
        ({"priors": ["dp(1)", 3]}, "got 3"),
        ({"priors": [("dp(1)", "dp(2)")]}, "base must be"),
        ({"priors": ["dp(1)", ("dp(1)", gm.Gaussian(scale=1))]}, "raw=True"),
        ({"priors": TWO, "expected_clusters": 3}, "default set"),
    ],
)
def test_bad_priors_are_refused_by_name(options, message):
    with pytest.raises(gm.InputError, match=message):
        gm.compare(X, **options)
