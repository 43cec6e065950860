"""ArviZ, in whichever version is installed, works on the export and gets the exact LOO."""

from dataclasses import replace

import arviz as az
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gibbsmix as gm
from gibbsmix.api import sampling
from gibbsmix.posterior import export
from gibbsmix.storage.netcdf import as_arviz
from tests import reference
from tests.fits import ROOT, customers, groups, short_fit
from tests.harness import COVARIANCES, PRIORS, ROWS, fit_rows, fixed_base
from tests.priors.reference import assert_mean

X = pd.DataFrame(ROWS[:, :2], columns=["age", "spend"])
OLD = az.__version__ < "1"


def elpd(result):
    return result.elpd if hasattr(result, "elpd") else result.elpd_loo


def test_summary_and_trace_plot_show_hyperparameters_by_column():
    base = gm.Gaussian(gm.Normal(0, 1), gm.Gamma(2, 2), 5, gm.Gamma(3, 2))
    fit = fit_rows(X, gm.DirichletProcess(gm.Gamma(2, 2)), base, draws=300)
    trace, ours = fit.to_arviz(log_likelihood=False), fit.diagnostics().drop("log_posterior")
    summary = az.summary(trace, round_to="none")
    assert {"k", "entropy", "concentration", "mean[age]", "scale[spend]"} <= set(summary.index)
    np.testing.assert_allclose(summary.loc[ours.index, "mean"], ours["mean"])
    np.testing.assert_allclose(summary.loc[ours.index, "ess_bulk"], ours["ess"], rtol=0.02)
    np.testing.assert_array_equal(trace.observed_data["x"].sel(column="spend"), X["spend"])
    mpl.use("agg")
    az.plot_trace(trace, var_names=["k", "scale"])


@pytest.mark.parametrize("draws", [500, 40_000], ids=["every draw", "far fewer draws"])
def test_loo_and_compare_give_the_exact_elpd(draws):
    x, base, traces, exact = X.to_numpy(), fixed_base(2), {}, {}
    for name in ("dirichlet", "ngg"):
        traces[name] = trace = fit_rows(X, PRIORS[name], base, draws=draws).to_arviz()
        whole, *parts = (
            reference.enumerate_posterior(rows, PRIORS[name], base).log_evidence
            for rows in (x, *(np.delete(x, row, axis=0) for row in range(len(x))))
        )
        exact[name] = (whole - np.array(parts)).sum()
        reciprocals = np.exp(-trace.log_likelihood["x"].to_numpy())
        assert (reciprocals.shape[1] < draws / 10) == (draws > 500)
        _, error, _ = reference.batch_error(
            (reciprocals / reciprocals.mean(axis=(0, 1))).sum(axis=2)
        )
        assert elpd(az.loo(trace)) == pytest.approx(exact[name], abs=4.5 * error)
    assert az.compare(traces).index[0] == max(exact, key=exact.get)


@pytest.mark.filterwarnings("error:.*Pareto")
def test_loo_works_when_k_never_changes():
    x = np.random.default_rng(0).normal(size=(40, 1)) + np.repeat([[-30], [30]], 20, axis=0)
    base = fixed_base(1)._replace(mean_precision=1e-3)
    trace = fit_rows(x, gm.FiniteMixture(2), base, draws=500).to_arviz()
    assert np.ptp(trace.posterior["k"].to_numpy()) == 0
    assert elpd(az.loo(trace)) == pytest.approx(float(trace.log_likelihood["x"][0, 0].sum()))


def test_loo_works_on_the_fewest_draws_that_the_budget_allows():
    fit = fit_rows(X, PRIORS["dirichlet"], fixed_base(2), draws=20_000)
    trace = as_arviz(export.groups(fit.posterior, export.IN_A_FILE._replace(work=0)))
    assert trace.log_likelihood["x"].sizes["draw"] < 400
    assert np.isfinite(az.loo(trace, pointwise=True).pareto_k).all()


def loo_pit(trace, column):
    one = trace.sel(column=column, row=trace.posterior_predictive["row"].to_numpy())
    return az.loo_pit(one, y="x") if OLD else az.loo_pit(one, var_names="x")["x"].to_numpy()


def test_loo_pit_is_uniform_on_data_from_the_model_and_not_under_a_wrong_one():
    base, prior, rng, values = fixed_base(2), PRIORS["dirichlet"], np.random.default_rng(0), []
    for seed in range(6):
        labels = prior.sample_partition(100, rng)
        x = np.empty((100, 2))
        for cluster in range(labels.max() + 1):
            covariance = stats.invwishart.rvs(base.dof, base.scale, random_state=rng)
            mean = rng.multivariate_normal(base.mean, covariance / base.mean_precision)
            x[labels == cluster] = rng.multivariate_normal(mean, covariance, sum(labels == cluster))
        values += [*loo_pit(fit_rows(x, prior, base, draws=100, seed=seed).to_arviz(), "x1")]
    assert stats.kstest(values, "uniform").pvalue > 0.01
    two = rng.normal(size=(100, 2)) + rng.choice([-9, 9], (100, 1))
    wrong = fit_rows(two, gm.FiniteMixture(1), base, draws=100).to_arviz()
    assert stats.kstest(loo_pit(wrong, "x1"), "uniform").pvalue < 0.01


def test_power_scaling_the_hyperpriors_agrees_with_a_refit():
    def fit(power):
        def gamma(shape, rate):
            return gm.Gamma(power * (shape - 1) + 1, power * rate)

        prior = gm.PitmanYor(gm.Beta(power + 1, 3 * power + 1), gamma(3, 2))
        base = gm.Gaussian(gm.Normal(1, power**-0.5), gamma(2, 2), 5, gamma(3, 2))
        return fit_rows(X, prior, base, draws=5000).to_arviz(log_likelihood=False)

    def traced(trace):
        names = "k", "discount", "strength", "mean_precision", "mean", "scale"
        return np.dstack([trace.posterior[name].to_numpy() for name in names])

    trace, refit = fit(1.0), traced(fit(1.5))
    weights = np.exp(0.5 * sum(x.to_numpy() for x in trace.log_prior.data_vars.values()))
    gaps = traced(trace) - refit.mean(axis=(0, 1))
    gap, error, _ = reference.batch_error(gaps * weights[..., None] / weights.mean())
    error = np.hypot(error, reference.batch_error(refit)[1])
    assert (np.abs(gap) < 4.5 * error).all()
    assert (np.abs(gaps.mean(axis=(0, 1))) > 4.5 * error).sum() >= 4


@pytest.mark.parametrize("covariance", [None, *COVARIANCES])
@pytest.mark.parametrize(
    "prior", ["dp(gamma(2,4))", "ngg(beta(1,3),gamma(2,1))", "finite(3,gamma(2,2))"]
)
def test_every_sampled_hyperparameter_has_its_prior(prior, covariance):
    base = covariance and gm.Gaussian(covariance=covariance)
    made = export.groups(short_fit(customers(), prior, base).posterior, None)
    assert set(made["prior"]) == set(made["posterior"])
    assert set(made["log_prior"]) == set(made["posterior"]) - {"k", "entropy"}
    assert all(np.isfinite(x).all() for x in [*made["prior"].values(), *made["log_prior"].values()])


def test_the_prior_group_has_the_stated_laws_in_the_datas_units():
    prior = gm.PitmanYor(0.25, gm.Gamma(3, 2))
    base = gm.Gaussian(gm.Normal(40, 7), scale=gm.Gamma(3, 0.01))
    drawn = export.groups(fit_rows(30 * X, prior, base, draws=10).posterior, None)["prior"]
    assert_mean(drawn["strength"].to_numpy()[0], 1.5 - 0.25)
    assert_mean(drawn["mean"].to_numpy()[0], [40, 40])
    assert_mean(drawn["scale"].to_numpy()[0], [300, 300])
    assert drawn["k"].mean() == pytest.approx(prior.k_summary(8)["mean"], abs=0.02)


def test_a_large_table_is_scored_on_the_same_rows_under_every_prior_within_the_budget():
    budget, x = export.IN_A_FILE._replace(numbers=128 * 3 * 50), groups(200, 2)[0]
    first, second = (
        export.groups(short_fit(x, prior, draws=100, seed=seed).posterior, budget)
        for seed, prior in enumerate(["dp(1)", "py(0.5,1)"])
    )
    scored = first["log_likelihood"]["x"]
    assert scored.size + first["posterior_predictive"]["x"].size <= budget.numbers
    np.testing.assert_array_equal(scored["row"], second["log_likelihood"]["row"])
    assert (scored.sizes["row"], first["observed_data"].sizes["row"]) == (50, 200)
    assert len(loo_pit(as_arviz(first), "x0")) == 50


def test_a_column_far_from_zero_is_replicated_in_full_precision():
    fit = short_fit(1e9 + np.random.default_rng(0).normal(size=50), raw=True)
    replicated = fit.file_groups(None)["posterior_predictive"]["x"].to_numpy()
    assert stats.iqr(replicated) == pytest.approx(1.35, abs=0.5)


def test_segments_shares_have_the_spread_of_their_counts_and_stay_outside_converged():
    rng = np.random.default_rng(0)
    fit = short_fit(rng.normal(size=400) + np.repeat([0, 30], [300, 100]), draws=250)
    segments = fit.segments(3)
    shares = fit.to_arviz(segments=segments).posterior_summaries["segment_share"]
    p, draws = segments.profiles["customers"].to_numpy() / 400, ["chain", "draw"]
    np.testing.assert_allclose(shares.mean(draws), p, atol=4.5 * 0.025 / np.sqrt(500))
    np.testing.assert_allclose(
        shares.std(draws), np.sqrt(p * (1 - p) / 400), rtol=4.5 / np.sqrt(1000)
    )
    assert "segment_share" not in "".join(fit.diagnostics().index)


def arviz_says_converged(trace):
    table = az.summary(trace, round_to="none")
    return table["r_hat"].max() <= 1.01 and table[["ess_bulk", "ess_tail"]].min(axis=None) >= 400


@pytest.fixture(scope="module")
def galaxies():
    return gm.fit(ROOT / "data" / "galaxies.csv", seed=1)


def test_a_file_has_one_thinning_which_arviz_judges_as_we_do(galaxies, tmp_path):
    for fit in galaxies, short_fit(customers(), draws=300):
        fit.save(path := tmp_path / f"{fit.converged}.nc")
        trace = az.from_netcdf(path)
        for name in "log_likelihood", "log_prior", "sample_stats", "posterior_predictive":
            np.testing.assert_array_equal(trace[name]["draw"], trace.posterior["draw"])
        np.testing.assert_array_equal(trace.posterior["k"], fit.k[:, trace.posterior["draw"]])
        assert arviz_says_converged(trace) == fit.converged == (fit is galaxies)
        np.testing.assert_array_equal(trace.unthinned["k"], fit.k)
        whole = gm.load(path).to_arviz(log_likelihood=False)
        np.testing.assert_array_equal(whole.posterior["k"], fit.k)


@pytest.mark.filterwarnings("ignore")
def test_power_scaling_runs_and_flags_a_sensitive_prior(galaxies):
    trace, names = as_arviz(galaxies.file_groups(None)), ["k", "concentration"]
    if OLD:
        assert az.psens(trace, component="prior")["concentration"] > 0.05
        assert np.isfinite(az.psens(trace, component="likelihood")["concentration"])
        return
    row = az.psense_summary(trace, var_names=names).loc["concentration"]
    assert min(row["prior"], row["likelihood"]) > 0.05
    assert row["diagnosis"].startswith("potential")
    mpl.use("agg")
    az.plot_psense_dist(trace, var_names=names)
    az.plot_psense_quantities(trace, var_names=names)


def test_too_few_stored_draws_leave_the_posterior_whole_and_nothing_to_power_scale(galaxies):
    posterior = galaxies.posterior
    sparse = replace(posterior, draws=posterior.draws._replace(snapshots=posterior.snapshots(64)))
    made = export.groups(sparse, export.IN_A_FILE)
    np.testing.assert_array_equal(made["posterior"]["k"], galaxies.k)
    assert "log_prior" not in made


def test_a_default_run_goes_on_until_its_stored_draws_show_that_it_has_converged(monkeypatch):
    x, answers = groups(60, 1)[0], iter([None, ["some draws"]])
    plain = gm.fit(x, seed=1)
    monkeypatch.setattr(sampling, "faithful_thinning", lambda *_: next(answers))
    assert gm.fit(x, seed=1)._run.goal.iterations > plain._run.goal.iterations
