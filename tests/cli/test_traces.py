"""The whole ArviZ workflow runs from the command's files alone, in whichever version is here."""

from pathlib import Path

import arviz as az
import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot as plt

pytestmark = pytest.mark.filterwarnings("ignore")

COMPARE = "compare customers.csv --draws 100 --chains 2 --seed 1 --out o"
TWO = "--prior dp(gamma(2,4)) --prior py(0.3,1)"


def test_every_step_of_the_workflow_runs_on_the_saved_fit(run):
    run(f"{COMPARE} {TWO}")
    trace = az.from_netcdf("o/fit.nc")
    one = trace.sel(column="balance")
    assert {"k", "concentration"} <= set(az.summary(trace).index)
    assert "mean_log_density" in az.summary(trace, group="posterior_summaries").index
    assert np.isfinite(az.loo(trace, pointwise=True).pareto_k).all()
    mpl.use("agg")
    az.plot_trace(trace, var_names=["k", "dof"])
    az.plot_rank(trace, var_names=["dof"])
    if az.__version__ < "1":
        az.plot_ppc(one, var_names="x", num_pp_samples=5)
        az.plot_ppc(one, var_names="x", group="prior", num_pp_samples=5)
        az.plot_loo_pit(one, y="x")
        az.plot_dist_comparison(trace, var_names=["k", "concentration"])
        sensitivity = az.psens(trace, component="prior")
    else:
        az.plot_ppc_dist(one, var_names="x", num_samples=5)
        az.plot_ppc_dist(one, var_names="x", group="prior_predictive", num_samples=5)
        az.plot_loo_pit(one, var_names="x")
        az.plot_prior_posterior(trace)
        sensitivity = az.psense(trace, group="prior")
    plt.close("all")
    assert sensitivity["concentration"] > 0

    traces = [az.from_netcdf(path) for path in sorted(Path("o").glob("trace-*.nc"))]
    named = {each.posterior.attrs["name"]: each for each in traces}
    assert set(az.compare(named).index) == {"dp(gamma(2,4))", "py(0.3,1)"}


def test_a_later_run_removes_the_earlier_traces_and_no_other_file(run):
    run(f"{COMPARE} {TWO}")
    Path("o/trace-9.nc").write_text("mine")
    run("fit customers.csv --draws 10 --out o --force")
    assert [path.name for path in Path("o").glob("trace-*")] == ["trace-9.nc"]
