"""One column given others, against sums over every partition of six rows and one new row."""

import functools

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special

import gibbsmix as gm
from gibbsmix.tables.encode.scales import Scale
from tests import harness, reference
from tests.fits import customers, short_fit
from tests.harness import LEVEL_MASS, PRIORS, ROWS, fixed_base

X, CODES = ROWS[:5, :2], np.array([[0], [0], [2], [-1], [1]])
PRIOR, BASE, FLOOR = PRIORS["pitman_yor"], fixed_base(2), -0.5
GRID = np.sinh(np.linspace(-4.5, 4.5, 401))
POINTS = GRID[[150, 190, 220, 250]]
GIVEN = {
    "exact": {"x0": 1.2, "c0": "b"},
    "at a floor": {"x0": FLOOR, "c0": "a"},
    "a gap": {"x0": np.nan, "c0": "a"},
    "no level": {"x0": 1.9, "c0": None},
}


@functools.cache
def joint(x0, level):
    """The evidence of the table and a new row, with its second column at each point of the grid."""
    nodes, weights = np.array([x0]), np.ones(1)
    if not x0 > FLOOR:
        nodes, weights = reference.interval_rule(-np.inf, FLOOR if x0 == FLOOR else np.inf, 24)
    tables = np.array([np.vstack([X, [a, b]]) for a in nodes for b in GRID])
    codes = np.vstack([CODES, [-1 if level is None else "abc".index(level)]])
    likelihood = reference.log_likelihoods(tables, BASE)
    likelihood += reference.log_categorical(codes, [3], LEVEL_MASS)
    evidence = special.logsumexp(reference.log_prior(PRIOR, 6)[:, None] + likelihood, axis=0)
    return weights @ np.exp(evidence).reshape(len(nodes), -1)


def conditional(given):
    values = joint(given["x0"], given["c0"])
    return values / integrate.simpson(values, x=GRID)


@pytest.fixture(scope="module")
def fits():
    """Independent runs, whose spread is the Monte Carlo error. New rows' x0 has a floor."""
    cells = harness.cells_of(X, codes=CODES, levels=[3])
    fits = [harness.fit_cells(cells, PRIOR, BASE, draws=100, seed=seed) for seed in range(30)]
    for fit in fits:
        fit.posterior.table.encoding.scales["x0"] = Scale(0.0, 1.0, floor=FLOOR)
    return fits


def assert_agree(estimates, exact, rounding=1e-4):
    reference.assert_chain_mean(np.array(estimates)[None], exact, rounding)


@pytest.mark.parametrize("given", GIVEN.values(), ids=GIVEN)
def test_the_conditional_density_is_a_ratio_of_evidences(fits, given):
    estimates = [fit.density(POINTS, "x1", given=given)["mean"] for fit in fits]
    assert_agree(estimates, np.interp(POINTS, GRID, conditional(given)))


@pytest.mark.parametrize("given", GIVEN.values(), ids=GIVEN)
def test_a_prediction_has_the_exact_mean_and_quantiles(fits, given):
    density = conditional(given)
    cdf = integrate.cumulative_simpson(density, x=GRID, initial=0)
    exact = [integrate.simpson(GRID * density, x=GRID), *np.interp([0.025, 0.975], cdf, GRID)]
    estimates = [fit.predict("x1", pd.DataFrame([given])).iloc[0] for fit in fits]
    assert_agree(estimates, exact, rounding=0.01)  # What merging components may cost.


@pytest.mark.parametrize("x0", [1.2, FLOOR, np.nan])
def test_a_category_has_the_exact_probabilities_given_numbers(fits, x0):
    evidences = np.array([joint(x0, level)[220] for level in "abc"])
    given = {"x0": x0, "x1": GRID[220]}
    exact = evidences / evidences.sum()
    assert_agree([fit.predict("c0", pd.DataFrame([given])).iloc[0] for fit in fits], exact)
    assert_agree([fit.density(list("abc"), given=given)["mean"] for fit in fits], exact)


def test_draws_of_the_density_the_distribution_and_the_quantiles_are_of_one_law(fits):
    fit, given = fits[0], GIVEN["exact"]
    points = np.linspace(-1, 1, 201)
    density, cdf = fit.density_draws(points, given=given), fit.cdf_draws([-1, 1], given=given)
    integral = integrate.simpson(density.to_numpy(), x=points)
    np.testing.assert_allclose(integral, cdf.sel(point=1) - cdf.sel(point=-1), atol=1e-4)
    median = fit.quantile_draws([0.3, 0.5], "x1", given=given).sel(q=0.5)
    np.testing.assert_array_equal(median <= 1, cdf.sel(point=1) >= 0.5)
    band = fit.density(points, given=given)
    np.testing.assert_allclose(density.quantile(0.975, ["chain", "draw"]), band["upper"])


def test_two_crossing_lines_give_two_slopes_whose_intervals_cover_the_truth():
    rng, truth, covered = np.random.default_rng(0), np.array([20, 3, 70, -2]), []
    for _ in range(10):
        x, slope = rng.normal(10, 2, 400), np.repeat([3.0, -2.0], [250, 150])
        frame = pd.DataFrame({"x": x, "y": 50 + slope * (x - 10) + rng.normal(size=400)})
        table = short_fit(frame, draws=100, warmup=200).slopes("y").loc[:1]
        assert ((table["upper"] - table["lower"]).xs("x", level="term") < 0.4).all()
        covered.append((table["lower"] < truth) & (truth < table["upper"]))
    # Five misses among 20 intervals of 95% have a probability of 0.003.
    assert np.sum(covered, axis=0).reshape(2, 2).sum(axis=0).min() > 15


def stores(rows, rng):
    x, store = rng.uniform(-2, 2, rows), rng.integers(3, size=rows)
    y = np.choose(store, [np.sin(1.5 * x), 0.5 * x**2, -x]) + rng.normal(0, 0.25, rows)
    return pd.DataFrame({"x": x, "y": y, "store": np.array(["a", "b", "c"])[store]})


def test_intervals_cover_a_curved_relation_that_differs_by_store():
    rng = np.random.default_rng(0)
    fit = short_fit(stores(900, rng), columns=["x", "y", "store"], chains=4, draws=300, warmup=300)
    new = stores(3000, rng)
    predicted = fit.predict("y", new)
    assert 0.93 <= new["y"].between(predicted["lower"], predicted["upper"]).mean() <= 0.97
    assert (new["y"] - predicted["mean"]).std() < 1.15 * 0.25


@pytest.fixture(scope="module")
def shop():
    frame = customers().assign(note=np.arange(90) % 2)
    return short_fit(frame, columns=["spend", "balance", "orders", "channel"], id="customer_id")


def test_a_count_is_predicted_and_summarised_as_it_is_observed(shop):
    values = np.arange(-1, 30)
    cdf = shop.cdf_draws(values, "orders").mean(["chain", "draw"])
    sample = shop.sample(20_000)["orders"].to_numpy()
    shares = (sample[:, None] <= values).mean(axis=0)
    np.testing.assert_allclose(cdf, shares, atol=4.5 * 0.5 / np.sqrt(len(sample)))
    assert cdf[0] == 0
    np.testing.assert_array_equal(*shop.cdf_draws([3, 3.9], "orders").transpose("point", ...))
    ends = shop.predict("orders", customers())[["lower", "upper"]]
    assert ((ends >= 0) & (ends % 1 == 0)).all(axis=None)


def test_a_row_is_predicted_from_its_own_other_cells_alone(shop):
    frame = customers()
    whole = shop.predict("spend", frame)
    assert whole.index.tolist() == frame["customer_id"].tolist()
    pd.testing.assert_frame_equal(
        shop.predict("spend", frame.drop(columns="spend")[70:]), whole[70:]
    )
    with pytest.warns(gm.DataWarning, match="without 'balance'"):
        absent = shop.predict("spend", frame.drop(columns="balance"))
    gaps = shop.predict("spend", frame.assign(balance=np.nan))
    pd.testing.assert_frame_equal(absent, gaps, atol=1e-4)


def test_the_mean_of_a_logged_amount_is_its_log_normal_mean_under_every_seed():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    frame = pd.DataFrame({"x": x, "y": np.exp(3 + x + rng.normal(size=300))})
    slope, intercept = np.polyfit(x, np.log(frame["y"]), 1)
    plug_in = np.exp(intercept + (np.log(frame["y"]) - slope * x).var() / 2)
    for seed in range(3):
        fit = short_fit(frame, draws=200, seed=seed)
        mean = fit.predict("y", pd.DataFrame({"x": [0.0]}))["mean"].item()
        assert mean == pytest.approx(plug_in, rel=np.sqrt(1.5 / 300))  # One posterior sd.


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict("note", customers()), "'note' was not modelled"),
        (lambda fit: fit.predict("spend", pd.DataFrame({"z": [1]})), "none of the columns"),
        (lambda fit: fit.density([1], "spend", given={"channel": "mail"}), "no level 'mail'"),
        (lambda fit: fit.density([1], "spend", given={"spend": 1}), "both asked about and given"),
        (lambda fit: fit.density([1, 2, 3], "spend", given={"orders": [1, 2]}), "for 3 points"),
        (lambda fit: fit.density([1], "spend", given=["orders"]), "must map columns"),
        (lambda fit: fit.cdf_draws([1], "channel"), "one numeric column"),
        (lambda fit: fit.quantile_draws(50, "spend"), "a quantile must be"),
        (lambda fit: fit.slopes("spend", ["spend"]), "other numeric columns"),
    ],
)
def test_a_question_that_has_no_answer_is_refused_with_its_cause(shop, call, message):
    with pytest.raises(gm.InputError, match=message):
        call(shop)


def test_a_diagonal_covariance_has_no_slopes_but_still_predicts():
    fit = short_fit(customers(), base=gm.Gaussian(covariance="diagonal"))
    with pytest.raises(gm.InputError, match="diagonal"):
        fit.slopes("spend")
    assert (
        fit.predict("balance", customers())["mean"].to_numpy() - customers()["balance"]
    ).std() < 2
