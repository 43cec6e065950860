"""The factor covariance: against a sum over partitions and features, and on wide tables."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.comparison.loo import leave_one_out, likelihoods
from gibbsmix.core.simd_math import seed_streams
from gibbsmix.kernels.cluster import Intervals
from gibbsmix.kernels.fields import base_fields
from gibbsmix.kernels.gaussian.background import estimate
from gibbsmix.kernels.gaussian.factor import Factor
from gibbsmix.kernels.gaussian.selection import Law, Moments, choose
from gibbsmix.kernels.measure import build_measure
from gibbsmix.posterior.likelihood import log_likelihood, log_predictive
from gibbsmix.sampler.chain.model import build_model, shuffle
from gibbsmix.sampler.runs.stopping import Settings, begin
from tests import harness, reference
from tests.fits import short_fit
from tests.harness import ALL_MOVES, PRIORS, ROWS, cells_of

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

# Two columns and an axis, of which one or two are chosen. Nothing is estimated from the rows.
PRIOR, KAPPA, WIDTH = PRIORS["pitman_yor"], 0.4, 0.7
CENTRE, COVARIANCE = np.array([0.1, -0.2]), np.array([[1.3, 0.6], [0.6, 0.9]])
DIRECTIONS = np.array([[1.0, 0.0, 0.5], [0.0, 1.0, 0.6]])
FLOORS, LOG_SIZES, DOFS = np.array([0.05, 1.0, 0.1]), np.array([0.0, 0.9]), (3.5, 5.0)
SETS = [list(s) for r in (1, 2) for s in itertools.combinations(range(3), r)]
EXACT = cells_of(ROWS[:6, :2])


def small_measure(cells, learn_scale=False, first=0):
    base = gm.Gaussian(None, KAPPA, covariance="factor", width=None if learn_scale else WIDTH)
    measure = build_measure(base, cells, np.zeros(2), np.ones(2))
    laws = measure.laws._replace(dof_floor=4.0, dof_log_sd=0.0)
    places, values = base_fields(measure).places, measure.start.values
    values[places["scale"]], values[places["dof"]] = DOFS[1] * WIDTH**2 * np.r_[1, 0, 1], DOFS[1]
    block = Factor(CENTRE, COVARIANCE, DIRECTIONS[:, 2:], FLOORS, LOG_SIZES, np.array([first]))
    values[places["features"]] = first, -1
    return replace(measure, gaussian=block, laws=laws)


def small_fit(monkeypatch, cells, learn_scale=False, draws=600):
    monkeypatch.setattr(Factor, "period", 2)
    model = build_model(cells, PRIOR, small_measure(cells, learn_scale), shuffle(6, 1))
    table, settings = harness.table_of(cells), Settings(4, draws, 50, moves=ALL_MOVES)
    run = begin(model, settings, 1)
    return gm.Fit(table, gm.Gaussian(), model, *finish(table, model, run, settings, Surroundings()))


def log_joint(x, chosen, variances):
    """(partition, grid point), for tables (grid point, row, column)."""
    a, dof = DIRECTIONS[:, chosen], DOFS[len(chosen) - 1]
    y, scale = (x - CENTRE) @ a, dof * variances[..., None] * np.eye(len(chosen))
    rest = stats.multivariate_normal(CENTRE, COVARIANCE).logpdf(x).reshape(x.shape[:2])
    rest -= stats.multivariate_normal(cov=a.T @ COVARIANCE @ a).logpdf(y).reshape(x.shape[:2])
    value = reference.log_likelihoods(y, reference.Base(np.zeros(len(chosen)), KAPPA, dof, scale))
    return value + rest.sum(axis=1) + LOG_SIZES[len(chosen) - 1]


def exact_posterior(cells, learn_scale=False):
    """The grid is the sets of features."""
    x, log_weights = reference.latent_grid(cells.lower, cells.upper)
    columns = []
    for chosen in SETS:
        variances = np.full(len(chosen), WIDTH**2)
        if learn_scale:
            excess, log_weights = reference.product_rule([special.roots_laguerre(24)] * len(chosen))
            variances = FLOORS[chosen] + 0.3 * excess
        columns.append(special.logsumexp(log_joint(x, chosen, variances) + log_weights, axis=1))
    return reference.Exact(PRIOR, cells.rows, np.column_stack(columns))


def bases_of(fit):
    bases = np.array([snapshot.base_values for snapshot in fit.posterior.draws.snapshots])
    return base_fields(fit.posterior.measure).to_arrays(bases)


@pytest.mark.parametrize("case", ["fixed_scale", "learned_scale", "intervals"])
def test_chosen_features_are_exact(monkeypatch, case):
    cells = harness.interval_cells() if case == "intervals" else EXACT
    fit = small_fit(monkeypatch, cells, case == "learned_scale")
    exact = exact_posterior(cells, case == "learned_scale")
    harness.assert_matches(fit, exact)
    sets = [SETS.index(sorted(row[row >= 0])) for row in bases_of(fit)["features"]]
    # A run may never visit the two rarest sets, and then has no standard error for them. So they
    # count with the other pair here, and the next test makes them common.
    pooled = np.minimum(np.arange(len(SETS)), 3)
    visits = pooled[np.reshape(sets, (4, -1, 1))] == np.arange(4)
    reference.assert_chain_mean(visits, np.bincount(pooled, exact.grid))


def test_the_choice_of_features_alone_is_exact():
    labels, rng = np.array([0, 0, 0, 1, 1, 1]), np.random.default_rng(0)
    at = np.flatnonzero((reference.all_partitions(6)[0] == labels).all(axis=1))[0]
    variances, sizes = np.array([0.3, 0.5, 0.4]), np.array([len(chosen) for chosen in SETS])
    exact = np.array([log_joint(EXACT.lower[None], s, variances[s])[at, 0] for s in SETS])
    # A prior under which one feature is as probable as two, so that births and deaths are common.
    bonus = np.array([-special.logsumexp(exact[sizes == r]) for r in (1, 2)])
    log_sizes = np.r_[-np.inf, LOG_SIZES + bonus, -np.inf]
    law = Law(log_sizes, np.r_[2, DOFS, 6.5], KAPPA, DIRECTIONS.T @ COVARIANCE @ DIRECTIONS)
    moments, chosen, visits = Moments((EXACT.lower - CENTRE) @ DIRECTIONS, labels), [0], []
    for _ in range(4000):
        chosen = choose(chosen, variances, moments, law, rng)
        visits.append([sorted(chosen) == own for own in SETS] + [len(chosen) == 1])
    expected = [*special.softmax(exact + bonus[sizes - 1]), 0.5]
    reference.assert_chain_mean(np.array([visits]), expected)


def test_latent_cells_of_a_large_table_keep_their_law():
    rng, labels, a = np.random.default_rng(0), np.arange(8000) % 2, DIRECTIONS[:, 2]
    loadings = COVARIANCE @ a / (a @ COVARIANCE @ a)
    x = rng.multivariate_normal([0, 0], COVARIANCE, len(labels))
    x += np.outer(rng.normal(2.0 * labels - 1, 0.3 + labels) - x @ a, loadings) + CENTRE
    bounds = np.where(np.arange(len(x))[:, None] < 2000, [-np.inf, np.inf], x[:, [0]])
    measure = small_measure(cells_of(x), first=2)
    focus, moved = measure.focus(measure.start.values), x.copy()
    streams = seed_streams(np.random.SeedSequence(0))
    focus.redraw(moved, labels, Intervals(np.array([0]), bounds[:, None]), rng, streams)
    assert np.array_equal(moved[2000:], x[2000:])
    assert (moved[:2000, 0] != x[:2000, 0]).all()
    for k, power in itertools.product((0, 1), (1, 2)):
        change = (moved**power - x**power)[k:2000:2, 0]
        assert abs(change.mean()) < 4.5 * np.sqrt(2 / len(change)) * change.std()


def test_log_posterior_includes_the_features_and_their_variances(monkeypatch):
    fit = small_fit(monkeypatch, EXACT, learn_scale=True, draws=20)
    bases, labels = bases_of(fit), reference.all_partitions(6)[0]
    expected = []
    for s, snapshot in enumerate(fit.posterior.draws.snapshots):
        chosen = [int(j) for j in bases["features"][s] if j >= 0]
        variances = bases["scale"][s, ::2][: len(chosen)] / DOFS[1]
        same = (reference.together(labels) == reference.together(snapshot.labels)).all(axis=(1, 2))
        value = log_joint(EXACT.lower[None], chosen, variances)[:, 0]
        value += reference.log_prior(PRIOR, 6)
        expected.append(value[same][0] + stats.expon.logpdf(variances, FLOORS[chosen], 0.3).sum())
    assert np.ptp(fit.posterior.draws.traces["log_posterior"].ravel() - expected) < 1e-8


def test_densities_of_left_out_and_new_rows_are_exact(monkeypatch):
    fit, evidence = small_fit(monkeypatch, EXACT, draws=300), exact_posterior(EXACT).log_evidence
    values = log_likelihood(fit.posterior, fit.posterior.draws.snapshots)
    without = [exact_posterior(EXACT.take(np.arange(6) != row)).log_evidence for row in range(6)]
    reference.assert_chain_mean(np.exp(-values).reshape(4, -1, 6), np.exp(without - evidence))
    densities = np.exp(fit.mixtures.score(cells_of(ROWS[6:7, :2]))[0]).reshape(4, -1)
    longer = exact_posterior(cells_of(ROWS[:7, :2])).log_evidence
    reference.assert_chain_mean(densities, np.exp(longer - evidence))


def three_groups(kind, columns, rng):
    groups, x = np.arange(600) % 3, rng.normal(size=(600, columns))
    if kind == "few columns":
        x[:, :3] += 4 * np.eye(3)[groups]
    else:
        x += rng.normal(size=(600, 2)) @ rng.normal(size=(2, columns))
        x += 5 * rng.normal(size=(3, columns))[groups] / np.sqrt(columns)
    return pd.DataFrame(x).add_prefix("x"), groups


@pytest.mark.parametrize(
    ("kind", "columns"), [("few columns", 120), ("factors", 20), ("factors", 60)]
)
def test_groups_in_a_wide_table_are_found(kind, columns):
    frame, groups = three_groups(kind, columns, np.random.default_rng(1))
    fit = gm.fit(frame, draws=100, warmup=100, seed=1, progress=False)
    assert adjusted_rand_score(groups, fit.segments().labels) >= 0.9
    if kind == "few columns":
        relevance = fit.columns["relevance"].to_numpy()
        assert relevance[:3].min() > 0.99
        assert relevance[3:].mean() < 0.05


def test_every_chain_finds_groups_that_lie_behind_several_factors():
    rng, groups = np.random.default_rng(0), np.arange(200) % 3
    x = rng.normal(size=(200, 5)) @ rng.normal(size=(5, 200)) + rng.normal(size=(200, 200))
    x += 0.6 * rng.normal(size=(3, 200))[groups]
    fit = gm.fit(x, draws=50, warmup=50, seed=1, progress=False)
    for chain in fit.posterior.draws.partitions:
        assert adjusted_rand_score(groups, chain[-1]) >= 0.9


def test_the_background_has_a_new_rows_variances_with_fewer_rows_than_columns():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(50, 2)) @ rng.normal(size=(2, 80)) + rng.normal(size=(50, 80))
    covariance = estimate(cells_of(x), 12).covariance
    np.testing.assert_allclose(np.diag(covariance), x.var(axis=0) * 51 / 47)
    assert np.linalg.eigvalsh(covariance).min() > 0.01


@pytest.mark.parametrize(("rows", "columns", "factors"), [(100, 45, 0), (100, 45, 3), (300, 20, 0)])
def test_loo_and_predictions_hold_for_new_rows(rows, columns, factors):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows + 1500, columns))
    x += rng.normal(size=(len(x), factors)) @ rng.normal(size=(factors, columns))
    table, new = (pd.DataFrame(part).add_prefix("x") for part in np.split(x, [rows]))
    fit = short_fit(table, draws=32)
    assert fit.posterior.measure.covariance == "factor"
    loo = leave_one_out(likelihoods(fit.posterior, np.arange(rows))).pointwise
    held_out = log_predictive(fit.mixtures, fit.posterior.table.encoding, new)
    assert abs(loo.mean() - held_out.mean()) < 2 * np.hypot(stats.sem(loo), stats.sem(held_out))
    inside = []
    for start, name in zip(range(0, 1500, 100), table, strict=False):
        ends = fit.predict(name, part := new[start : start + 100])
        inside += [*part[name].between(ends["lower"].array, ends["upper"].array)]
    assert np.mean(inside) > 0.95 - 3 * np.sqrt(0.95 * 0.05 / len(inside))


@pytest.mark.parametrize("columns", [20, 40, 41, 60, 200])
def test_one_correlated_gaussian_is_one_segment(columns):
    lags = np.abs(np.arange(columns) - np.arange(columns)[:, None])
    x = np.random.default_rng(columns).multivariate_normal(np.zeros(columns), 0.8**lags, 400)
    fit = gm.fit(x, draws=100, warmup=100, seed=1, progress=False)
    assert len(fit.segments().profiles) == 1


def test_a_stated_base_and_raw_numbers_keep_their_covariance():
    x = np.random.default_rng(0).normal(size=(100, 41))
    asked = {
        "factor": [{}, {"base": gm.Gaussian(width=0.5, relevance=True)}],
        "diagonal": [{"raw": True}, {"base": gm.Gaussian(width=0.5)}],
    }
    for covariance, calls in asked.items():
        for call in calls:
            fit = gm.fit(x, chains=1, draws=4, warmup=0, seed=1, progress=False, **call)
            assert fit.posterior.measure.covariance == covariance
    with pytest.raises(gm.InputError, match="takes no mean, scale or dof"):
        gm.Gaussian(dof=50, covariance="factor")


def test_a_wide_fit_with_gaps_and_categories_goes_on_alike_after_saving(tmp_path):
    rng = np.random.default_rng(2)
    frame, groups = three_groups("few columns", 45, rng)
    frame = (
        frame.round()
        .mask(rng.random(frame.shape) < 0.05)
        .assign(kind=np.array(list("abc"))[groups])
    )
    fit = gm.fit(frame[:150], chains=2, draws=20, warmup=20, seed=1, progress=False)
    fit.save(tmp_path / "fit.nc")
    copies = [gm.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(fit))]
    for each in (fit, *copies):
        each.extend(20, progress=False)
    for copy in copies:
        traces = copy.posterior.draws.traces["log_posterior"]
        np.testing.assert_array_equal(traces, fit.posterior.draws.traces["log_posterior"])
    assert np.isfinite(fit.to_arviz().log_likelihood["x"]).all()
