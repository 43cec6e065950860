"""Each move, alone, samples the posterior that summing over all partitions gives."""

import functools
import math

import numpy as np
import pytest
from scipy import signal, special, stats

from gibbsmix.priors.ngg import LOG_U
from tests import reference
from tests.harness import (
    ALL_MOVES,
    COVARIANCES,
    LEVEL_MASS,
    MOVES,
    PRIORS,
    ROWS,
    assert_k_matches,
    assert_matches,
    cells_of,
    fit_cells,
    fit_rows,
    fixed_base,
    interval_cells,
)

THREE_MOVES = ["collapsed", "split_merge", "half_anchors"]


def check_rows(prior, columns, covariance, moves):
    x, base = ROWS[:, :columns], fixed_base(columns, covariance)
    exact = reference.enumerate_posterior(x, PRIORS[prior], base)
    assert_matches(fit_rows(x, PRIORS[prior], base, moves), exact)


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("prior", PRIORS)
def test_the_samplers_own_moves_are_exact(prior, columns):
    check_rows(prior, columns, "full", None)


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("prior", PRIORS)
def test_each_move_alone_is_exact(prior, move):
    check_rows(prior, 2, "full", MOVES[move])


@pytest.mark.parametrize("move", THREE_MOVES)
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_each_covariance_is_exact(covariance, move):
    check_rows("pitman_yor", 3, covariance, MOVES[move])


@functools.cache
def exact_intervals(covariance):
    base = fixed_base(2, covariance)
    return reference.enumerate_cells(interval_cells(), PRIORS["ngg"], base, LEVEL_MASS)


@pytest.mark.parametrize("move", THREE_MOVES)
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_steps_floors_and_gaps_are_exact(covariance, move):
    fit = fit_cells(interval_cells(), PRIORS["ngg"], fixed_base(2, covariance), MOVES[move])
    assert_matches(fit, exact_intervals(covariance))


@pytest.mark.parametrize("move", THREE_MOVES)
@pytest.mark.parametrize("columns", [0, 1])
def test_categories_are_exact(columns, move):
    codes = np.array([[0, 0, 1, -1, 2, 2, 1, 2], [1, 1, 1, 0, 0, -1, 0, 0]]).T
    cells = cells_of(ROWS[:, :columns], codes=codes, levels=[3, 2])
    prior, base = PRIORS["pitman_yor"], fixed_base(columns)
    exact = reference.enumerate_cells(cells, prior, base, LEVEL_MASS)
    assert_matches(fit_cells(cells, prior, base, MOVES[move]), exact)


COPIES = 55, 35
VALUES = np.array([[-0.3, 0.1], [0.2, -0.1]])
WIDE = fixed_base(2)._replace(dof=150.0, scale=60 * fixed_base(2).scale)


@functools.cache
def exact_copies(prior):
    """The law of K, and the chance that two unlike rows are together, for copies of two rows.

    With f(i, j) the weight of a cluster of i and j copies over i! j!, the partitions into k
    clusters weigh V(n, k) times a coefficient of f's k-th power over k!.
    """
    i, j = np.indices(np.add(COPIES, 1)).reshape(2, -1)[:, 1:]
    log_f = reference.log_marginals(VALUES, np.column_stack([i, j]), WIDE)[:, 0]
    discount = reference.discount_of(PRIORS[prior])
    log_f += special.gammaln(i + j - discount) - math.lgamma(1 - discount)
    log_f -= special.gammaln(i + 1) + special.gammaln(j + 1)
    f, power, pairs = np.zeros((3, *np.add(COPIES, 1)))
    f[i, j], pairs[i, j], power[0, 0] = np.exp(log_f), i * j / math.prod(COPIES), 1
    log_v, weights, shared = reference.log_v(PRIORS[prior], sum(COPIES)), [], []
    for k in range(1, 31):
        v = math.exp(log_v[k - 1] - log_v[0])
        shared.append(v * np.vdot(f * pairs, power[::-1, ::-1]))
        power = signal.convolve2d(power, f)[: f.shape[0], : f.shape[1]] / k
        weights.append(v * power[-1, -1])
    assert weights[-1] < 1e-5 * sum(weights)
    return np.array(weights) / sum(weights), sum(shared) / sum(weights)


@pytest.mark.parametrize("move", [*THREE_MOVES, "all"])
@pytest.mark.parametrize("prior", ["dirichlet", "finite"])
def test_moves_are_exact_across_many_tiles(prior, move):
    cells = cells_of(np.repeat(VALUES, COPIES, axis=0))
    fit = fit_cells(cells, PRIORS[prior], WIDE, MOVES.get(move, ALL_MOVES), draws=10_000)
    pmf, shared = exact_copies(prior)
    assert_k_matches(fit.k, pmf)
    labels, count = fit.posterior.draws.partitions, min(COPIES)
    reference.assert_chain_mean((labels[..., :count] == labels[..., -count:]).mean(axis=2), shared)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("prior", ["dirichlet", "pitman_yor", "finite", "random_finite"])
def test_log_posterior_is_the_exact_one_up_to_a_constant(prior, covariance):
    base = fixed_base(3, covariance)
    draws = fit_rows(ROWS, PRIORS[prior], base, ALL_MOVES, draws=100).posterior.draws
    exact = reference.enumerate_posterior(ROWS, PRIORS[prior], base)
    places = {pairs.tobytes(): i for i, pairs in enumerate(reference.together(exact.labels))}
    visited = [places[p.tobytes()] for p in reference.together(draws.partitions.reshape(-1, 8))]
    assert np.ptp(draws.traces["log_posterior"].ravel() - exact.log_joint[visited, 0]) < 1e-9


def test_log_posterior_includes_a_shared_covariance_and_the_nggs_auxiliary():
    base, prior = fixed_base(2, "shared"), PRIORS["ngg"]
    cells, sigma = cells_of(ROWS[:, :2]), prior.discount
    posterior = fit_cells(cells, prior, base, draws=25).posterior
    expected = []
    for draw in posterior.draws.snapshots:
        a, b, c = draw.base_values[posterior.measure.start.end :][:3]
        covariance, sizes = np.linalg.inv([[a, b], [b, c]]), np.bincount(draw.labels)
        rows = np.eye(8) + reference.together(draw.labels) / base.mean_precision
        value = stats.matrix_normal.logpdf(cells.lower - base.mean, rowcov=rows, colcov=covariance)
        value += stats.invwishart.logpdf(covariance, base.dof, base.scale)
        value += np.log(sigma * prior.beta * special.poch(1 - sigma, sizes - 1)).sum()
        # The auxiliary's density is that of log v, with v = (1 + u)^σ − 1.
        u = math.exp(draw.prior_values[LOG_U])
        v = (1 + u) ** sigma - 1
        value += 7 * math.log(u / (1 + u)) + (len(sizes) - 1) * math.log1p(v) + math.log(v)
        expected.append(value - prior.beta * v)
    assert np.ptp(posterior.draws.traces["log_posterior"].ravel() - expected) < 1e-9
