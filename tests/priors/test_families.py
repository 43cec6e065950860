import numba
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, gammaln, softmax

import gibbsmix as gm
from gibbsmix.priors.families import log_prior, update_urn
from gibbsmix.priors.ngg import LOG_U
from tests.priors.reference import assert_mean

SIZES = np.array([21.0, 9, 5, 2, 1, 1, 1])
ROWS, K = 40, 7


@numba.njit
def run(urn, sizes, rng, draws):
    values = np.empty((draws, len(urn.values)))
    for i in range(draws):
        update_urn(urn, sizes, int(sizes.sum()), rng)
        for j in range(len(urn.values)):
            values[i, j] = urn.values[j]
    return values, log_prior(urn, sizes, int(sizes.sum()))


def sample(prior, sizes=SIZES, draws=40_000):
    urn = prior.urn(int(sizes.sum()), 12)
    values, density = run(urn, sizes, np.random.default_rng(3), draws + 100)
    return values[100:], urn, density


def grid(parameter):
    """Nodes and log weights of the trapezoid rule, on a logit or a log scale."""
    if isinstance(parameter, gm.Beta):
        x = expit(np.linspace(-7, 6, 50))
        return x, stats.beta.logpdf(x, parameter.a, parameter.b) + np.log(x * (1 - x))
    if isinstance(parameter, gm.Gamma):
        x = np.exp(np.linspace(-7, 4, 50))
        return x, stats.gamma.logpdf(x, parameter.shape, scale=1 / parameter.rate) + np.log(x)
    return np.array([float(parameter)]), np.zeros(1)


def log_sizes(discount):
    return sum(gammaln(size - discount) - gammaln(1 - discount) for size in SIZES)


def log_urn(discount, strength):
    new = sum(np.log(strength + j * discount) for j in range(1, K))
    return new + gammaln(strength + 1) - gammaln(strength + ROWS) + log_sizes(discount)


def assert_moments(draws, log_weights, nodes):
    for name, trace in draws.items():
        for power in (1, 2):
            assert_mean(trace**power, (softmax(log_weights) * nodes[name] ** power).sum(), 100)


@pytest.mark.parametrize("discount", [0.0, 1e-9, 0.3, gm.Beta(2, 3)], ids=str)
@pytest.mark.parametrize("strength", [1.0, gm.Gamma(2, 0.7)], ids=str)
def test_pitman_yor_updates_match_quadrature(discount, strength):
    (s, log_s), (t, log_t) = grid(discount), grid(strength)
    s = s[:, None]
    t = t - s if isinstance(strength, gm.Gamma) else t
    prior = gm.PitmanYor(discount, strength)
    draws = prior.traces(sample(prior)[0])
    assert len(draws) == isinstance(discount, gm.Beta) + isinstance(strength, gm.Gamma)
    assert_moments(draws, log_s[:, None] + log_t + log_urn(s, t), {"discount": s, "strength": t})


@pytest.mark.parametrize("components", [None, 9])
def test_concentration_updates_match_quadrature(components):
    law = gm.Gamma(2, 1.5)
    x, log_x = grid(law)
    prior = gm.FiniteMixture(components, law) if components else gm.DirichletProcess(law)
    log_x += log_urn(-x, components * x) if components else log_urn(0, x)
    assert_mean(prior.traces(sample(prior)[0])["concentration"], softmax(log_x) @ x, 100)


@pytest.mark.parametrize("discount", [0.4, gm.Beta(3, 3)], ids=str)
@pytest.mark.parametrize("beta", [0.2, 8.0, gm.Gamma(2, 0.7)], ids=str)
def test_ngg_updates_match_quadrature(discount, beta):
    (s, log_s), (b, log_b) = grid(discount), grid(beta)
    s, b, t = s[:, None, None], b[:, None], np.linspace(-2, 6.5, 200)
    log_u = np.sinh(t)
    growth = np.logaddexp(0, log_u)
    joint = K * np.log(s * b) + ROWS * log_u + (K * s - ROWS) * growth - b * np.expm1(s * growth)
    joint += log_sizes(s) + log_s[:, None, None] + log_b[:, None] + np.log(np.cosh(t))
    prior = gm.NGG(discount, beta)
    values = sample(prior)[0]
    draws = {**prior.traces(values), "t": np.arcsinh(values[:, LOG_U])}
    assert_moments(draws, joint, {"discount": s, "beta": b, "t": t})


@pytest.mark.parametrize(
    "text",
    [
        *("ngg(1e-9,1)", "ngg(0.999,1)", "ngg(0.5,1e6)", "ngg(0.5,1e-9)", "ngg(1e-9,1e6)"),
        *("dp(gamma(0.001,0.001))", "py(beta(0.1,0.1),gamma(0.01,0.01))", "py(0.999,gamma(1,1))"),
        *("ngg(beta(0.1,0.1),gamma(0.01,0.01))", "finite(9,gamma(0.01,0.01))", "dp(1e6)"),
    ],
)
@pytest.mark.parametrize("sizes", [[1.0], [1.0] * 5, [1e6], [5e5, 5e5, 1]], ids=str)
def test_extreme_settings_stay_finite_and_keep_the_weights_fresh(text, sizes):
    prior, sizes, rng = gm.parse_prior(text), np.array(sizes), np.random.default_rng(0)
    values, urn, density = sample(prior, sizes, draws=500)
    assert np.isfinite(values).all()
    assert np.isfinite(density)
    np.testing.assert_allclose(urn.log_new, prior.urn(9, 12, urn.values).log_new, atol=1e-12)
    for state in values[::100]:
        assert np.concatenate(prior.sample_weights(sizes, state, rng, 5)).sum() == pytest.approx(1)
    assert 0 <= prior.expected_new_clusters(sizes, urn.values, 100) <= 100 * (1 + 1e-6)


@pytest.mark.parametrize("text", ["dp(2)", "py(0.3,1)", "finite(9,0.5)", "finite(geom(0.2),2)"])
def test_log_prior_differs_from_the_exact_law_by_a_constant(text):
    prior, partitions = gm.parse_prior(text), [SIZES, np.array([40.0]), np.array([30.0, 9, 1])]
    densities = [sample(prior, sizes, draws=0)[2] for sizes in partitions]
    assert np.ptp(densities - prior.log_probability(partitions)) < 1e-10


@pytest.mark.parametrize("text", ["ngg(0.5,1)", "ngg(0.01,50)", "ngg(beta(2,2),gamma(2,1))"])
def test_ngg_weights_predict_the_next_row(text):
    prior, rng = gm.parse_prior(text), np.random.default_rng(4)
    weights = [prior.sample_weights(SIZES, v, rng, 3) for v in sample(prior)[0][::10]]
    joined = prior.log_probability([SIZES + np.eye(K)[0], np.append(SIZES, 1)])
    expected = np.exp(joined - prior.log_probability([SIZES]))
    assert_mean([(occupied[0], rest.sum()) for occupied, rest in weights], expected, 100)
