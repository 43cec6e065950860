import numpy as np
import pytest
from scipy import stats

import gibbsmix as gm
from tests.priors.reference import assert_mean

BASE = stats.norm(1, 2)
SEEN = [0.3, 0.3, 0.3, 1.5, -4.0]
CELLS = [(-np.inf, 0), (0, 2), (2, np.inf)]


def dirichlet_parameters(seen):
    """αG₀ + Σ δ on the cells, for α = 3."""
    return np.array(
        [3 * (BASE.cdf(b) - BASE.cdf(a)) + sum(a < x <= b for x in seen) for a, b in CELLS]
    )


@pytest.mark.parametrize("construction", ["stick_breaking", "gamma_process"])
@pytest.mark.parametrize("seen", [[], SEEN], ids=["prior", "posterior"])
def test_cell_masses_are_dirichlet(construction, seen):
    process = gm.RandomMeasure(gm.DirichletProcess(3), BASE).posterior(seen)
    rng, shapes = np.random.default_rng(8), dirichlet_parameters(seen)
    draws = [getattr(process, construction)(rng) for _ in range(1500)]
    masses = np.array([[draw.mass(*cell) for cell in CELLS] for draw in draws])
    law = stats.dirichlet(shapes)
    assert max(draw.leftover for draw in draws) <= 1e-10
    assert [process.mean(*cell) for cell in CELLS] == pytest.approx(law.mean())
    assert_mean(masses, law.mean())
    assert_mean((masses - law.mean()) ** 2, law.mean() * (1 - law.mean()) / (1 + shapes.sum()))
    for column, shape in zip(masses.T, shapes, strict=True):
        assert stats.kstest(column, stats.beta(shape, shapes.sum() - shape).cdf).pvalue > 1e-4


@pytest.mark.parametrize("seen", [[], SEEN], ids=["prior", "posterior"])
def test_urn_counts_are_beta_binomial(seen):
    process = gm.RandomMeasure(gm.DirichletProcess(3), BASE).posterior(seen[:2]).posterior(seen[2:])
    rng, shapes = np.random.default_rng(9), dirichlet_parameters(seen)
    counts = np.bincount([(process.urn(5, rng) <= 0).sum() for _ in range(3000)], minlength=6)
    expected = 3000 * stats.betabinom(5, shapes[0], shapes[1:].sum()).pmf(range(6))
    assert stats.chisquare(counts, expected).pvalue > 1e-4


def test_pitman_yor_sticks_have_their_mean_and_variance():
    process, rng = (
        gm.RandomMeasure(gm.PitmanYor(0.25, 1), BASE, tolerance=1e-5),
        np.random.default_rng(10),
    )
    masses = np.array([process.stick_breaking(rng).mass(upper=1) for _ in range(2000)])
    assert_mean(np.column_stack([masses, (masses - 0.5) ** 2]), [0.5, 0.25 * 0.75 / 2])
    posterior, atom = process.posterior(SEEN), (3 - 0.25) / 6
    assert_mean(
        [posterior.stick_breaking(rng).mass_where(lambda x: x == 0.3) for _ in range(1000)], atom
    )
    assert_mean([posterior.urn(3, rng)[-1] == 0.3 for _ in range(2000)], atom)


@pytest.mark.parametrize(
    "base", [stats.poisson(3), stats.multivariate_normal([0, 0])], ids=["counts", "plane"]
)
@pytest.mark.parametrize("concentration", [1e-9, 1e6])
def test_any_base_and_concentration_give_a_probability_measure(base, concentration):
    process = gm.RandomMeasure(gm.DirichletProcess(concentration), base, most_atoms=500)
    for law in (process, process.posterior(process.urn(4, seed=0))):
        for draw in (law.stick_breaking(1), law.gamma_process(1)):
            assert draw.weights.sum() == pytest.approx(1)
            assert len(draw.atoms) == len(draw.weights) <= 504
            assert draw.sample(3, seed=0).shape == law.urn(3, seed=0).shape


def test_unusable_settings_are_refused():
    with pytest.raises(gm.InputError, match="fixed parameters"):
        gm.RandomMeasure(gm.DirichletProcess(gm.Gamma(1, 1)), BASE)
    with pytest.raises(gm.InputError, match="discount of 0"):
        gm.RandomMeasure(gm.PitmanYor(0.5, 1), BASE).gamma_process()
    with pytest.raises(gm.InputError, match="nan"):
        gm.RandomMeasure(gm.DirichletProcess(1), BASE).posterior([np.nan])
