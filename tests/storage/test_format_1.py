"""Files that release 0.1.0 saved open whole, and go on. The fixtures are never regenerated."""

import shutil

import numpy as np
import pytest
import xarray as xr

import gibbsmix as gm
from gibbsmix.kernels.fields import base_fields, statistics_fields
from tests.fits import ROOT, assert_same_draws, short_fit

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

FIXTURES = ROOT / "tests" / "fixtures"
FITS = [FIXTURES / f"{kind}fit_format_1.nc" for kind in ("", "shared_", "diagonal_")]


@pytest.mark.parametrize("path", FITS, ids=lambda path: path.name)
def test_a_fit_has_the_traces_that_its_file_shows_to_arviz(path):
    exported = gm.load(path).to_arviz(log_likelihood=False)
    with xr.open_datatree(path, engine="h5netcdf") as saved:
        for name, trace in saved["posterior"].data_vars.items():
            np.testing.assert_allclose(exported.posterior[name], trace, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("path", FITS, ids=lambda path: path.name)
def test_a_snapshot_holds_the_statistics_of_its_clusters_and_the_base_of_its_draw(path):
    posterior = gm.load(path).posterior
    cells, snapshot = posterior.table.cells, posterior.draws.snapshots[-1]
    named = statistics_fields(posterior.measure).to_arrays(snapshot.statistics)
    exact = (cells.lower == cells.upper).all(axis=0)
    assert exact.any()
    for cluster, means in enumerate(named["mean"]):
        members = snapshot.labels == cluster
        np.testing.assert_allclose(means[exact], cells.lower[members][:, exact].mean(axis=0))
        for codes, levels in zip(cells.codes.T, cells.levels, strict=True):
            counts = np.bincount(codes[members], minlength=levels)
            np.testing.assert_array_equal(named["level_counts"][cluster], counts)
    base = base_fields(posterior.measure).to_arrays(snapshot.base_values)
    assert base["dof"] == posterior.draws.traces["dof"][snapshot.chain, snapshot.draw]


@pytest.mark.parametrize("path", FITS, ids=lambda path: path.name)
def test_a_fit_goes_on_alike_before_and_after_it_is_saved_again(path, tmp_path):
    fit = gm.load(path)
    fit.save(tmp_path / "again.nc")
    assert_same_draws(fit.extend(20), gm.load(tmp_path / "again.nc").extend(20))
    assert fit.k.shape == (2, 28)


def test_a_fit_keeps_its_ids_its_prior_and_its_groups():
    fit = gm.load(FITS[0])
    assert (fit.seed, fit.k.shape, str(fit.prior)) == (1, (2, 8), "py(0.25,1)")
    assert fit.posterior.table.ids[7] == "0007"
    assert len(set(zip(fit.extend(20).partition(), np.arange(45) % 3, strict=True))) == 3


def test_a_checkpoint_is_resumed_with_its_draws(tmp_path):
    path = shutil.copy(FIXTURES / "checkpoint_format_1.nc", tmp_path)
    with xr.open_datatree(path, engine="h5netcdf") as saved:
        entropy = saved["gibbsmix_run"]["trace"].to_numpy()[:, 1]
    fit = short_fit(ROOT / "data" / "faithful.csv", raw=True, draws=8, checkpoint=path)
    assert (fit.complete, fit.k.shape, len(entropy)) == (True, (2, 8), 8)
    np.testing.assert_allclose(fit.posterior.draws.traces["entropy"][0], entropy, atol=1e-9)
