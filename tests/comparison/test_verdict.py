from pathlib import Path

import numpy as np
import pytest

import gibbsmix as gm
from gibbsmix.comparison import verdict
from gibbsmix.comparison.movement import Movement
from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.segments.matching import share_moved

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

TOY = Path(__file__).parents[2] / "data" / "toy.csv"
FIVE = ["dp(19.233)", "ngg(0.25,48.4185)", "py(0.25,12.2157)", "ngg(0.7353,1)", "py(0.73001,1)"]


@pytest.fixture(scope="module")
def toy():
    base = gm.Gaussian(gm.Normal(0, 1000**0.5), gm.Gamma(1, 100), dof=4, scale=2)
    return gm.compare(TOY, FIVE, base=base, raw=True, draws=1000, seed=1)


def test_on_the_toy_sample_k_depends_strongly_and_the_two_groups_stay_apart(toy):
    assert "K depends strongly on the prior" in toy.verdict["k"]
    assert toy.verdict["groups"].startswith("Two groups, of 26 and 24 rows, stay apart")
    assert adjusted_rand(toy.groups.labels, (gm.read(TOY)["y"] > 5).to_numpy(int)) == 1


def test_the_distance_between_densities_is_the_integral_of_their_difference(toy):
    grid, step = np.linspace(-150, 160, 3101, retstep=True)
    first, last = (toy.fits[name].density(grid)["mean"] for name in (FIVE[0], FIVE[-1]))
    # Mass beyond the grid is new clusters', of which the first prior has more everywhere.
    integral = (last - first).clip(lower=0).sum() * step
    assert integral == pytest.approx(0.2, abs=0.05)
    # Each of 2,048 points adds a term with an sd below 0.4.
    assert toy.table["density_tv"].iloc[-1] == pytest.approx(integral, abs=4.5 * 0.4 / 2048**0.5)


def test_one_prior_twice_depends_on_nothing():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 2)) + 12 * np.repeat([[0, 0], [1, 0], [0, 1]], 50, axis=0)
    result = gm.compare(x, ["dp(1)", "dp(1)"], draws=500, seed=0)
    assert (result.sensitivity["finding"] == "holds").all()
    assert np.bincount(result.groups.labels).tolist() == [50, 50, 50]
    assert result.verdict["prediction"].startswith("No prior predicts")


def test_one_population_cut_into_clusters_is_not_called_groups():
    x = np.random.default_rng(0).normal(size=(150, 2))
    priors = [("dp(5)", gm.Gaussian(width=0.3, dof=50)), "dp(1)"]
    result = gm.compare(x, priors, draws=60, seed=0)
    assert result.table["clusters"].iloc[0] > 1
    assert not result.groups.labels.any()
    assert result.sensitivity.loc["partition", "finding"] != "holds"


@pytest.mark.parametrize(
    ("distance", "noise", "finding"),
    [
        (0.1, 0.01, "holds"),
        (0.3, 0.01, "depends somewhat"),
        (0.8, 0.1, "depends strongly"),
        (0.8, 0.7, "unclear"),
    ],
)
def test_a_distance_counts_only_above_the_disagreement_between_seeds(distance, noise, finding):
    movement = Movement(distance * (1 - np.eye(2)), np.array([0.0, noise]))
    assert verdict.sensitivity({"k": movement}, ["a", "b"]).loc["k", "finding"] == finding


def test_one_noisy_fit_does_not_hide_a_difference_between_two_others():
    between = np.array([[0, 0.6, 0.9], [0.6, 0, 0.9], [0.9, 0.9, 0]])
    found = verdict.sensitivity({"k": Movement(between, np.array([0.02, 0.02, 0.8]))}, list("abc"))
    assert found.loc["k"].tolist() == ["depends strongly", 0.6, 0.02, "a", "b"]


def test_rows_move_only_when_they_change_group_not_label():
    assert share_moved(np.array([0, 0, 1, 1]), np.array([1, 1, 0, 0])) == 0
    assert share_moved(np.array([0, 0, 1, 1]), np.array([1, 1, 0, 2])) == 0.25
