"""Known errors: against enumeration with quadrature over the true values, and on noisy geos."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from gibbsmix.kernels.fields import base_fields, statistics_fields
from gibbsmix.kernels.measure import build_measure
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.kernels.noise import Noisy, move_noisy
from gibbsmix.posterior.likelihood import log_likelihood
from gibbsmix.sampler.chain import interludes
from tests import harness, reference
from tests.fits import ROOT, short_fit
from tests.harness import ALL_MOVES, LEVEL_MASS, PRIORS, ROWS, cells_of, fixed_base

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

PRIOR, X = PRIORS["pitman_yor"], ROWS[[0, 2, 4, 7], :2]
ERRORS = np.array([[0.9, 0.0], [0.0, 0.0], [0.7, 0.8], [0.0, 0.0]])
BOTH = cells_of(X, X.copy(), [[0], [0], [1], [-1]], [2])._replace(errors=ERRORS)
FIRST = cells_of(X[1:], X[1:].copy())._replace(errors=np.array([[1.0, 0], [0.8, 0], [0.9, 0]]))
ONE_TRUE_LIFT, QUICK = (
    ROOT / "tests/tables/inputs/one_true_lift.csv",
    {"seed": 1, "progress": False},
)


def small_fit(monkeypatch, cells, base):
    monkeypatch.setattr(interludes, "_ERRORS_PERIOD", 1)
    return harness.fit_cells(cells, PRIOR, base, ALL_MOVES, draws=500, warmup=20)


def true_values(cells, nodes=12):
    """Tables (grid point, row, column) and log weights, by Gauss–Hermite about each noisy cell."""
    noisy, (points, weights) = cells.errors > 0, special.roots_hermitenorm(nodes)
    tables = np.repeat(cells.lower[None], nodes ** noisy.sum(), axis=0)
    offsets, log_weights = reference.product_rule([(points, weights / weights.sum())] * noisy.sum())
    tables[:, noisy] += offsets * cells.errors[noisy]
    return tables, log_weights


def exact_posterior(cells, base):
    tables, log_weights = true_values(cells)
    value = reference.log_likelihoods(tables, base) + log_weights
    value += reference.log_categorical(cells.codes, cells.levels, LEVEL_MASS)
    return tables, reference.Exact(PRIOR, cells.rows, value)


def assert_true_values_match(fit, tables, exact):
    """The sum of each column's, and of their squares."""
    fields, sums = statistics_fields(fit.posterior.measure), []
    for draw in fit.posterior.draws.snapshots:
        own = fields.to_arrays(draw.statistics)
        squares = own["scatter"][:, [0, -1]].sum(axis=0) + own["size"] @ own["mean"] ** 2
        sums.append([own["size"] @ own["mean"], squares])
    expected = [exact.grid @ (tables**power).sum(axis=1) for power in (1, 2)]
    reference.assert_chain_mean(np.reshape(sums, (4, -1, 2, 2)), expected, rounding=1e-5)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_known_errors_are_exact(monkeypatch, covariance):
    base = fixed_base(2, covariance)
    fit, (tables, exact) = small_fit(monkeypatch, BOTH, base), exact_posterior(BOTH, base)
    harness.assert_matches(fit, exact)
    assert_true_values_match(fit, tables, exact)

    values = log_likelihood(fit.posterior, fit.posterior.snapshots(400))[:, [0, 2]]
    without = [exact_posterior(BOTH.take(np.arange(4) != i), base)[1].log_evidence for i in (0, 2)]
    expected = np.exp(without - exact.log_evidence)
    reference.assert_chain_mean(np.exp(-values).reshape(4, -1, 2), expected)

    fit.posterior.table.encoding.errors["x0"] = "x0_se"
    found, true = fit.estimates("x0"), tables[:, :, 0]
    mean = exact.grid @ true
    sd = np.sqrt(exact.grid @ (true - mean) ** 2)
    # The mean of 2,000 draws that are worth 400, and intervals that are nearly Gaussian.
    np.testing.assert_array_less(np.abs(found["mean"] - mean), 4.5 * sd / 20 + 1e-4)
    np.testing.assert_allclose(found["upper"] - found["lower"], 3.92 * sd, rtol=0.06, atol=1e-3)


def moves_alone(cells, base, labels, steps, learn=(), x=None):
    """The moves for known errors, with no other between them to cover up a mistake."""
    measure = build_measure(gm.Gaussian(*base), cells, np.zeros(2), np.ones(2))
    measure, rng = harness.with_hyperpriors(measure, learn), np.random.default_rng(0)
    values, noisy, x = (
        measure.start.values,
        Noisy.of(cells),
        (cells.lower if x is None else x).copy(),
    )
    for _ in range(steps):
        weights = rng.gamma(np.bincount(labels) - PRIOR.discount)
        values, labels = move_noisy(measure, values, noisy, cells_of(x), labels, weights, rng)
        yield base_fields(measure).to_arrays(values), labels, x.copy()


def test_the_moves_alone_keep_a_learned_scale_exact():
    start = fixed_base(2)._replace(scale=np.diag([1.8, 2.4]))
    law = stats.gamma(harness.VARIANCE.shape, scale=1 / harness.VARIANCE.rate)
    variances, weights = reference.interval_rule(harness.VARIANCE_FLOOR, law.isf(1e-8), 16)
    tables, log_weights = true_values(FIRST)
    a, b = np.indices((len(tables), len(variances))).reshape(2, -1)
    scales = np.column_stack([start.dof * variances[b], np.full(len(b), 2.4)])
    value = reference.log_likelihoods(
        tables[a], start._replace(scale=scales[..., None] * np.eye(2))
    )
    value += log_weights[a] + np.log(weights * law.pdf(variances))[b]
    value[reference.all_partitions(3)[0].max(axis=1) != 1] = -np.inf  # K stays at two.
    exact = reference.Exact(PRIOR, 3, value)
    bases, labels, x = zip(
        *moves_alone(FIRST, start, np.array([0, 0, 1]), 4000, ["scale"]), strict=True
    )
    drawn = np.log([[base["scale"][0] for base in bases]])
    reference.assert_chain_mean(drawn, exact.grid @ np.log(scales[:, 0]))
    reference.assert_chain_mean(1.0 * reference.together(np.array([labels])), exact.similarity)
    for power in (1, 2):
        expected = exact.grid @ tables[a, :, 0] ** power
        reference.assert_chain_mean(np.array([x])[..., 0] ** power, expected)


def test_the_moves_alone_keep_a_large_table_in_its_law():
    rng, labels = np.random.default_rng(1), np.arange(20_000) % 2
    roots = np.array([[[0.3, 0.0], [0.2, 0.2]], [[1.5, 0.0], [-1.0, 1.0]]])
    z = np.einsum("rij,rj->ri", roots[labels], rng.normal(size=(len(labels), 2))) + labels[:, None]
    errors = np.column_stack([rng.uniform(0.2, 1.5, len(z)), np.zeros(len(z))])
    y = rng.normal(z, errors)
    cells = cells_of(y, y.copy())._replace(errors=errors)
    ((_, moved, x),) = moves_alone(cells, fixed_base(2), labels, 1, x=z)

    def features(labels, z):
        return np.column_stack([labels, z[:, 0] * z[:, 1], ((y - z)[:, 0] / errors[:, 0]) ** 2])

    changes = features(moved, x) - features(labels, z)
    # Drawn parameters add as much variance again as the rows do, at most.
    limits = 4.5 * np.sqrt(2 / len(z)) * changes.std(axis=0)
    np.testing.assert_array_less(np.abs(changes.mean(axis=0)), limits)


def test_a_shared_covariance_is_stretched_with_its_base():
    def shared(scale):
        base = gm.Gaussian(*fixed_base(2, "shared")._replace(scale=scale))
        return build_measure(base, FIRST, np.zeros(2), np.ones(2))

    measure = shared(fixed_base(2).scale)
    measure.start.values[base_fields(measure).places["scale"][1]] = 0.0
    measure.gaussian.stretch(measure.start, 0, 3.0)
    expected = shared(fixed_base(2).scale * np.outer([3, 1], [3, 1])).start.values
    expected[base_fields(measure).places["scale"][1]] = 0.0
    np.testing.assert_allclose(measure.start.values, expected)


def test_a_noisy_row_is_scored_with_its_errors_added_to_the_covariance():
    mean, covariance = fixed_base(2).mean, fixed_base(2).scale / 100
    mixtures = Mixtures(np.ones(1), mean[None], covariance[None], (), np.array([0, 1]))
    expected = [
        stats.multivariate_normal(mean, covariance + np.diag(errors**2)).logpdf(x)
        for x, errors in zip(X, ERRORS, strict=True)
    ]
    found = mixtures.score(BOTH.only(np.arange(2), np.arange(0)))[0][:, 0]
    np.testing.assert_allclose(found, expected)


def test_one_true_lift_is_one_group():
    fit = gm.fit(ONE_TRUE_LIFT, errors={"lift": "lift_se"}, draws=600, **QUICK)
    assert fit.columns["used"].tolist() == [False, True, False]
    assert fit.segments().natural_groups == len(fit.segments().profiles) == 1
    np.testing.assert_allclose(fit.estimates("lift")["mean"], 0.05, atol=0.02)


@pytest.fixture(scope="module")
def two_effects():
    rng = np.random.default_rng(0)
    true, se = rng.choice([0.02, 0.14], 150), rng.uniform(0.01, 0.08, 150)
    frame = pd.DataFrame({"lift": rng.normal(true, se), "se": se})
    return frame, true, gm.fit(frame, errors={"lift": "se"}, draws=600, **QUICK)


def test_estimates_beat_the_raw_values_and_cover_the_truth(two_effects):
    frame, true, fit = two_effects
    found = fit.estimates("lift")
    assert ((found["mean"] - true) ** 2).sum() < 0.75 * ((frame["lift"] - true) ** 2).sum()
    assert ((found["lower"] < true) & (true < found["upper"])).mean() > 0.9


@pytest.mark.parametrize("related", ["level", "spread"])
def test_estimates_cover_the_noisiest_rows_where_true_values_follow_the_errors(related):
    rng = np.random.default_rng(0)
    se = np.linspace(0.01, 0.08, 500)
    true = rng.normal(1.5 * se, 0.02) if related == "level" else rng.normal(0.05, se)
    # Neighbours have opposite noise. An error that they shared would move the whole trend.
    noise = np.outer(rng.normal(size=250), [1, -1]).ravel()
    frame = pd.DataFrame({"lift": true + se * noise, "se": se})
    found = short_fit(frame, errors={"lift": "se"}).estimates("lift")
    covered = ((found["lower"] < true) & (true < found["upper"]))[400:]
    assert covered.mean() > 0.95 - 3 * np.sqrt(2 * 0.95 * 0.05 / len(covered))


def test_a_new_row_is_as_sure_as_its_error_allows(two_effects):
    segments = two_effects[2].segments(2)
    assert segments.natural_groups == 2
    chances = segments.predict_proba(pd.DataFrame({"lift": 0.14, "se": [0.01, 1.0]}))
    assert chances.max(axis=1).tolist() == pytest.approx([1.0, 0.5], abs=0.12)
    with pytest.raises(gm.InputError, match="'se'"):
        segments.predict(pd.DataFrame({"lift": [0.14]}))


def test_known_errors_survive_saving_and_pickling(two_effects, tmp_path):
    frame, _, fit = two_effects
    fit.save(tmp_path / "fit.nc")
    fit.segments(2).save(tmp_path / "model.nc")
    copies = gm.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(fit))
    for copy in copies:
        pd.testing.assert_frame_equal(copy.estimates("lift"), fit.estimates("lift"))
        copy.extend(16, progress=False)
    np.testing.assert_array_equal(*(copy.k for copy in copies))
    chances = gm.load(tmp_path / "model.nc").predict_proba(frame)
    np.testing.assert_allclose(chances, fit.segments(2).predict_proba(frame))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"se": -0.1}, {}, "holds -0.1, which is no standard error"),
        ({"se": np.nan}, {}, "which is no standard error"),
        ({"lift": 1.0}, {}, "is constant"),
        ({}, {"errors": ["se"]}, "errors must map columns"),
        ({}, {"errors": {"lift": "lift"}}, "cannot both have errors"),
        ({}, {"columns": ["lift", "se"]}, "'se' holds standard errors"),
        ({}, {"columns": {"lift": "amount"}}, "'lift' has known errors"),
        ({}, {"base": gm.Gaussian(covariance="factor")}, "allows for no known errors"),
    ],
)
def test_errors_that_cannot_be_used_are_refused(two_effects, change, options, message):
    with pytest.raises(gm.InputError, match=message):
        gm.fit(two_effects[0].assign(**change), **{"errors": {"lift": "se"}} | options)


def test_gaps_one_error_for_all_and_other_columns_go_with_known_errors():
    rng = np.random.default_rng(1)
    group = np.arange(90) % 2
    frame = pd.DataFrame({"lift": rng.normal(group, 1.0), "se": 1.0})
    frame = frame.assign(stores=rng.poisson(5 + 30 * group), coast=np.where(group, "east", "west"))
    frame.loc[:3, ["lift", "se"]] = np.nan
    fit = gm.fit(frame, errors={"lift": "se"}, draws=200, **QUICK)
    assert np.abs(fit.estimates("lift")["mean"] - group).mean() < 0.3
    assert np.isfinite(fit.predict("stores", frame)["mean"]).all()
    assert np.isfinite(fit.density([[0.0, 5]], ["lift", "stores"])["mean"]).all()
    assert np.isfinite(fit.to_arviz().log_likelihood["x"]).all()
    with pytest.raises(gm.InputError, match="'stores' was fitted with no standard errors"):
        fit.estimates("stores")


def test_correlated_columns_of_a_wide_table_with_errors_make_no_clusters():
    rng, group = np.random.default_rng(0), np.arange(150) % 3
    x = rng.normal(size=(150, 45)) + rng.normal(size=(150, 2)) @ rng.normal(size=(2, 45))
    frame = pd.DataFrame(x + 1.5 * rng.normal(size=(3, 45))[group]).add_prefix("x")
    fit = short_fit(frame.assign(se=0.3), errors={"x0": "se"})
    assert adjusted_rand_score(group, fit.partition()) > 0.9
