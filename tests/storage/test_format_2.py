"""Files that release 0.2.0 saved open whole, and go on. The fixtures are never regenerated."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gibbsmix as gm
from tests.fits import ROOT, short_fit

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("kind", ["", "factor_", "errors_"])
def test_a_fit_goes_on_from_the_draws_that_its_file_shows_to_arviz(kind):
    path = FIXTURES / f"{kind}fit_format_2.nc"
    exported = gm.load(path).extend(4).to_arviz(log_likelihood=False)
    assert exported.posterior["k"].shape == (2, 12)
    with xr.open_datatree(path, engine="h5netcdf") as saved:
        for name, trace in saved["posterior"].data_vars.items():
            np.testing.assert_allclose(exported.posterior[name][:, :8], trace, atol=1e-9)


def test_segments_give_the_probabilities_that_they_gave():
    model = gm.load(FIXTURES / "segments_format_2.nc")
    rows = pd.read_csv(FIXTURES / "segments_format_2.csv", dtype={"customer_id": str})
    np.testing.assert_allclose(model.predict_proba(rows), rows.filter(regex=r"^p\d"), atol=1e-6)
    assert "SELECT" in model.to_sql("customers")


def test_a_checkpoint_is_resumed_with_its_draws(tmp_path):
    path = shutil.copy(FIXTURES / "checkpoint_format_2.nc", tmp_path)
    with xr.open_datatree(path, engine="h5netcdf") as saved:
        entropy = saved["gibbsmix_run"]["trace.entropy"].to_numpy()
    fit = short_fit(ROOT / "data" / "faithful.csv", raw=True, draws=8, checkpoint=path)
    np.testing.assert_allclose(fit.posterior.draws.traces["entropy"].ravel(), entropy, atol=1e-9)
