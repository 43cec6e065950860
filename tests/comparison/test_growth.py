import matplotlib as mpl
import numpy as np
import pytest

from gibbsmix.comparison.growth import KDraws, doubling_sizes, growth
from tests.fits import groups, short_fit


def fits(means, converged=True):
    return [KDraws(np.full((2, 10), float(mean)), converged) for mean in means]


def test_sizes_double_up_to_the_table():
    assert doubling_sizes(4000) == [125, 250, 500, 1000, 2000]
    assert doubling_sizes(200) == [50, 100]
    assert doubling_sizes(3) == []


@pytest.mark.parametrize(
    ("quarter", "whole", "finding"),
    [([6, 6, 7], 7, "levels off"), ([5, 6, 7], 13, "keeps growing"), ([4, 6, 8], 8, "cannot tell")],
)
def test_the_finding_allows_for_the_spread_of_the_subsamples(quarter, whole, finding):
    found = growth({250: fits(quarter), 500: fits(quarter), 1000: fits([whole])})
    assert found.finding == finding
    assert "tentative" not in found.verdict
    assert found.table.loc[250].tolist() == [np.mean(quarter), min(quarter), max(quarter), True]


def test_a_size_that_has_not_converged_keeps_its_mean_and_has_no_bounds():
    mixed = fits([5, 6]) + fits([7], converged=False)
    found = growth({250: mixed, 500: fits([8, 8, 8]), 1000: fits([13], converged=False)})
    assert found.table["mean"].tolist() == [6, 8, 13]
    assert found.table["upper"].isna().tolist() == [True, False, True]
    assert "tentative, since K has not converged on 250 or 1,000 rows" in found.verdict


def test_k_levels_off_on_gaussian_groups():
    fit = short_fit(groups(800, 2)[0], draws=200)
    table = fit.k_growth()
    assert table.index.tolist() == [100, 200, 400, 800]
    assert table.attrs["finding"] == "levels off"
    assert (table["lower"].iloc[:3] == 3).all()
    mpl.use("agg")
    assert "levels off" in fit.plot_k_growth().get_title("left")


def test_a_tiny_table_cannot_tell():
    assert short_fit(groups(9, 1)[0]).k_growth().attrs["finding"] == "cannot tell"


def test_a_level_k_that_may_be_anything_from_1_to_9_is_no_count():
    """That is the posterior for one Gaussian of 800 rows."""
    vague = KDraws(np.resize([1.0, 2, 2, 3, 3, 4, 5, 9], (2, 80)), True)
    found = growth({200: [vague] * 3, 400: [vague] * 3, 800: [vague]})
    assert found.finding == "cannot tell"
    assert "from 1 to 9. The rows need only 1 Gaussian," in found.verdict
