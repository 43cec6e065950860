"""Draws from the joint law of hyperparameters, partition and table, without the package's code."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special, stats

import gibbsmix as gm
from gibbsmix.core.cells import Cells
from gibbsmix.kernels.measure import build_measure
from gibbsmix.sampler.chain.model import Model, build_model
from tests import harness, reference

PRIORS = {
    "dirichlet": gm.DirichletProcess(gm.Gamma(3, 3)),
    "pitman_yor": gm.PitmanYor(gm.Beta(3, 9), gm.Gamma(3, 3)),
    "ngg": gm.NGG(gm.Beta(4, 10), gm.Gamma(4, 2)),
    "finite": gm.FiniteMixture(5, gm.Gamma(3, 4)),
    "random_finite": gm.FiniteMixture(stats.poisson(3, loc=1), 0.6),
}
KERNELS = (*harness.COVARIANCES, "categorical")
"""The last is a full covariance beside a categorical column."""
CELLS = ("exact", "rounded", "clipped", "missing")
COLUMNS, LEVELS = 3, 3


class Case(NamedTuple):
    prior: str
    kernel: str
    cells: str
    rows: int


class Truth(NamedTuple):
    """One draw of everything, and the cells that are all the sampler sees of it."""

    prior_values: np.ndarray
    base: reference.Base
    shared: np.ndarray | None
    labels: np.ndarray
    latents: np.ndarray
    cells: Cells


def simulate(case: Case, rng: np.random.Generator) -> Truth:
    prior_values, labels = _partition(PRIORS[case.prior], case.rows, rng)
    covariance = "full" if case.kernel == "categorical" else case.kernel
    dof = harness.DOF_FLOOR + math.exp(_draw(harness.LOG_DOF_EXCESS, rng))
    variances = [_draw(harness.VARIANCE, rng, low=harness.VARIANCE_FLOOR) for _ in range(COLUMNS)]
    mean = np.array([_draw(harness.MEAN, rng) for _ in range(COLUMNS)])
    kappa = _draw(harness.KAPPA, rng, high=harness.KAPPA_CAP)
    base = reference.Base(mean, kappa, dof, dof * np.diag(variances), covariance)

    count = labels.max() + 1
    roots = _covariance_roots(base, 1 if covariance == "shared" else count, rng)
    roots = np.broadcast_to(roots, (count, COLUMNS, COLUMNS))
    noise = rng.standard_normal((count, COLUMNS))[labels] / math.sqrt(kappa)
    noise += rng.standard_normal(noise.shape)
    latents = mean + np.einsum("rij,rj->ri", roots[labels], noise)
    shared = roots[0] @ roots[0].T if covariance == "shared" else None

    cells = harness.cells_of(*_observe(latents, case.cells, rng))
    if case.kernel == "categorical":
        shares = rng.dirichlet([harness.LEVEL_MASS] * LEVELS, count)
        codes = (rng.random((case.rows, 1)) > shares.cumsum(axis=1)[labels, :-1]).sum(axis=1)
        codes[(rng.random(case.rows) < 0.3) & (case.cells == "missing")] = -1
        cells = harness.cells_of(cells.lower, cells.upper, codes[:, None], [LEVELS])
    return Truth(prior_values, base, shared, labels, latents, cells)


def model_of(case: Case, cells: Cells, start: reference.Base) -> Model:
    """The model with every hyperprior on, and its rows in their own order."""
    measure = build_measure(gm.Gaussian(*start), cells, np.zeros(COLUMNS), np.ones(COLUMNS))
    measure = harness.with_hyperpriors(measure, harness.LEARNABLE)
    return build_model(cells, PRIORS[case.prior], measure, np.arange(case.rows, dtype=np.int32))


def _draw(law, rng, low=-math.inf, high=math.inf):
    if isinstance(law, gm.Beta):
        return rng.beta(law.a, law.b)
    if isinstance(law, gm.Normal):
        return rng.normal(law.mean, law.sd)
    while not low <= (value := rng.gamma(law.shape) / law.rate) <= high:
        pass
    return value


def _pick(log_weights, rng):
    return int(np.argmax(log_weights + rng.gumbel(size=len(log_weights))))


def _partition(prior, rows, rng):
    """The prior's state as the sampler holds it (σ, log mass, log u), and labels."""
    drawn = {
        name: _draw(law, rng)
        for name, law in vars(prior).items()
        if isinstance(law, gm.Gamma | gm.Beta)
    }
    mass = drawn.get("beta") or drawn.get("strength") or drawn.get("concentration")
    if "strength" in drawn:
        drawn["strength"] -= drawn["discount"]
    fixed = replace(prior, **drawn) if drawn else prior
    discount = reference.discount_of(fixed)

    # stirling[m, k] is the log total weight of the partitions of m rows into k clusters.
    stirling = np.full((rows + 1, rows + 1), -np.inf)
    stirling[1, 1] = 0.0
    for m in range(1, rows):
        joins = stirling[m, 1 : m + 1] + np.log(m - discount * np.arange(1, m + 1))
        stirling[m + 1, 1 : m + 1] = np.logaddexp(joins, stirling[m, :m])
        stirling[m + 1, m + 1] = 0.0
    log_u = 0.0
    if isinstance(prior, gm.NGG):
        grid, terms = reference.ngg_integrand(rows, discount, mass)
        k = 1 + _pick(special.logsumexp(terms, axis=1) + stirling[rows, 1:], rng)
        log_u = np.interp(_pick(terms[k - 1], rng) + rng.random() - 0.5, range(len(grid)), grid)
    else:
        k = 1 + _pick(reference.log_v(fixed, rows) + stirling[rows, 1:], rng)

    # Which rows open a cluster is drawn backwards from K. The others join by n_j − σ.
    opens = np.ones(rows, bool)
    for m in range(rows, 1, -1):
        opens[m - 1] = rng.random() < math.exp(stirling[m - 1, k - 1] - stirling[m, k])
        k -= opens[m - 1]
    labels, weights = np.zeros(rows, np.int32), []
    for row in range(rows):
        if opens[row]:
            labels[row] = len(weights)
            weights.append(-discount)
        else:
            labels[row] = _pick(np.log(weights), rng)
        weights[labels[row]] += 1
    values = np.array([discount, math.log(mass or -discount), log_u])
    return values[: len(prior.value_names)], labels


def _covariance_roots(base, count, rng):
    """Matrices R with R Rᵀ inverse Wishart, from Bartlett's factor A of the precision."""
    diagonal = base.covariance == "diagonal"
    chi = np.sqrt(rng.chisquare(base.dof - np.arange(COLUMNS) * (not diagonal), (count, COLUMNS)))
    factor = np.tril(rng.standard_normal((count, COLUMNS, COLUMNS)), -1) * (not diagonal)
    factor += chi[..., None] * np.eye(COLUMNS)
    return np.sqrt(base.scale) @ np.linalg.inv(factor).transpose(0, 2, 1)


def _observe(latents, kind, rng):
    if kind == "exact":
        return latents, latents
    if kind == "rounded":
        return np.floor(latents), np.floor(latents) + 1
    if kind == "clipped":
        low, high = latents < -0.5, latents > 2.0
        lower = np.where(low, -np.inf, np.minimum(latents, 2.0))
        return lower, np.where(high, np.inf, np.maximum(latents, -0.5))
    gaps = rng.random(latents.shape) < 0.3
    return np.where(gaps, -np.inf, latents), np.where(gaps, np.inf, latents)
