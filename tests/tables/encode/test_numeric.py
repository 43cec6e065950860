import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.encode.numeric import fit_scale
from gibbsmix.tables.encode.scales import FENCE

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def random():
    return np.random.default_rng(1)


def fitted(values, kind=None):
    values = np.asarray(values, dtype=float)
    scale = fit_scale(Tally.of(values), kind)
    return scale, *scale.intervals(values)


@pytest.mark.parametrize("step", [1, 1 / 12, 0.5, 0.1, 50, 0.0254])
@pytest.mark.parametrize("store", [np.float64, np.float32, lambda values: values + 1e9])
def test_a_step_is_found_in_any_unit_precision_and_offset(random, step, store):
    scale, lower, upper = fitted(store(random.normal(40, 4, 500).round() * step))
    assert scale.step == pytest.approx(step, rel=1e-4)
    assert (upper - lower > 0.2).all()


def test_a_step_survives_stragglers_and_arithmetic_noise(random):
    twelfths = np.append(random.integers(0, 13, 900) / 12, random.integers(0, 8, 60) / 7)
    assert fitted(twelfths.round(6))[0].step == pytest.approx(1 / 12, rel=1e-4)
    differences = random.normal(50, 1, 500).round(1) - random.normal(20, 1, 500).round(1)
    assert fitted(differences)[0].step == 0.1


def test_tight_groups_far_apart_are_not_a_grid(random):
    scale, *_ = fitted(random.normal(0, 2, 600).round() + 1000 * random.integers(0, 3, 600))
    assert (scale.step, scale.rounded) == (1, True)


def test_cents_are_exact_but_come_back_as_cents(random):
    scale, lower, upper = fitted(random.lognormal(5, 1, 5000).round(2))
    assert upper is lower
    simulated = scale.observe(random.normal(size=100))
    np.testing.assert_array_equal(simulated, simulated.round(2))


def test_the_cells_of_a_rating_tile_the_line(random):
    scale, *_ = fitted(random.choice(5, 300, p=[0.01, 0.09, 0.2, 0.4, 0.3]) + 1, "rating")
    lower, upper = scale.intervals(np.arange(1.0, 6.0))
    assert (lower[0], upper[-1]) == (-np.inf, np.inf)
    np.testing.assert_allclose(lower[1:], upper[:-1])


def test_zeros_that_pile_up_are_half_lines_despite_a_few_refunds(random):
    spend = random.lognormal(3, 1, 1000).round(2) * (random.random(1000) < 0.6)
    spend[:3] = [-5, -20, -1]
    _, lower, _ = fitted(spend)
    np.testing.assert_array_equal(np.isneginf(lower), spend <= 0)


def test_a_pile_inside_the_range_has_width(random):
    values = np.append(random.normal(size=300), np.full(300, 0.3))
    _, lower, upper = fitted(values)
    np.testing.assert_array_equal(upper - lower > 0.1, values == 0.3)


@pytest.mark.parametrize(
    ("weights", "means"),
    [([1], [0]), ([0.9, 0.1], [0, 3]), ([0.8, 0.15, 0.05], [0, 4, 8]), ([0.99, 0.01], [0, 50])],
)
@pytest.mark.parametrize("rows", [500, 20_000])
def test_gaussian_mixtures_stay_as_they_are(random, weights, means, rows):
    values = 5 + random.choice(means, rows, p=weights) + random.normal(size=rows)
    scale, lower, upper = fitted(values)
    assert scale.transform.is_identity
    assert upper is lower or max(means) == 50
    assert (lower[values > 40] > 8).all()


def test_a_clipped_gaussian_stays_as_it_is(random):
    scale, *_ = fitted(random.normal(0.3, 1, 2000).clip(0))
    assert (scale.transform.is_identity, scale.floor) == (True, 0)


@pytest.mark.parametrize("sigma", [0.4, 1, 2])
def test_log_normal_amounts_become_gaussian(random, sigma):
    _, latent, _ = fitted(random.lognormal(3, sigma, 3000))
    assert stats.kstest(latent, "norm").statistic < 0.025


def test_ordinary_data_gets_its_mean_and_sd(random):
    values = random.normal(size=900) + random.choice([0, 10, 30], 900)
    scale, *_ = fitted(values)
    assert (scale.centre, scale.spread) == pytest.approx((values.mean(), values.std()))


def test_a_wild_value_is_fenced_and_flattens_nothing(random):
    _, lower, upper = fitted(np.append(random.normal(size=200), 1e12))
    assert (lower[-1], upper[-1]) == (FENCE, np.inf)
    assert lower[:-1].std() == pytest.approx(1)


COLUMNS = [
    lambda random: random.normal(size=400),
    lambda random: random.normal(0, 2, 400).round(),
    lambda random: random.lognormal(0, 1, 400),
    lambda random: random.poisson(1.5, 400) * 1.0,
]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.sampled_from(COLUMNS),
    st.integers(0, 100),
    st.sampled_from([(1e-150, 0), (1e150, 0), (2.54, 0), (1, 1e9)]),
)
def test_cells_do_not_depend_on_the_unit_or_the_offset(draw, seed, change):
    values = draw(np.random.default_rng(seed))
    before, after = fitted(values), fitted(values * change[0] + change[1])
    np.testing.assert_allclose(after[1:], before[1:], atol=1e-3)
