"""From order lines to segments by what people buy, and on to scoring and the warehouse."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gibbsmix as gm
from tests import baskets
from tests.fits import short_fit
from tests.warehouses import ENGINES, TABLE, run_query

COUNTS, TYPES = baskets.counts()
LINES = baskets.lines(COUNTS)
IS_LIGHT = COUNTS.sum(axis=1).to_numpy() <= 8


@pytest.fixture(scope="module")
def table():
    return gm.customers(LINES, basket="aisle")


@pytest.fixture(scope="module")
def fit(table):
    return short_fit(table)


@pytest.fixture(scope="module")
def segments(fit):
    return fit.segments()


@pytest.fixture(scope="module")
def of_counts():
    return short_fit(COUNTS, columns={"n_*": "share"}).segments()


def test_the_types_are_found_from_lines_and_from_counts(fit, segments, of_counts):
    assert list(fit.columns["used"]) == [name.startswith("aisle: ") for name in fit.columns.index]
    for each in (segments, of_counts):
        assert len(each) == 4
        assert adjusted_rand_score(TYPES, each.labels) > 0.8


def test_a_name_states_the_true_lifts_of_the_favoured_aisles(table, segments):
    for number, name in segments.names.items():
        own = segments.labels == number
        favoured = baskets.AISLES[3 * np.bincount(TYPES[own]).argmax() :][:3]
        lifts = re.findall(r"([\d.]+)× (\w+)", name)
        assert len(lifts) >= 2
        for stated, aisle in lifts:
            part = table[f"aisle: {aisle}"]
            assert aisle in favoured
            assert float(stated) == round(lift := part[own].mean() / part.mean(), 1)
            assert segments.profiles[f"aisle: {aisle} index"][number] == pytest.approx(lift)


def test_a_light_shopper_s_probability_is_as_low_as_it_should_be(of_counts):
    sure = of_counts.probabilities.max(axis=1).to_numpy()
    is_right = pd.Series(TYPES).groupby(of_counts.labels).transform(lambda x: x == x.mode()[0])
    assert 1 - sure[IS_LIGHT].mean() > 3 * (1 - sure[~IS_LIGHT].mean())
    error = np.sqrt((sure * (1 - sure))[IS_LIGHT].sum()) / IS_LIGHT.sum()
    assert abs(is_right[IS_LIGHT].mean() - sure[IS_LIGHT].mean()) < 3 * error


def test_in_tiers_a_probability_foretells_the_tier_of_the_true_taste():
    rng = np.random.default_rng(0)
    tastes, items = rng.dirichlet([3, 2, 2, 1, 1], 1000), 2 + rng.lognormal(2.5, 1, 1000) // 1
    seen = pd.DataFrame(rng.multinomial(items.astype(int), tastes)).add_prefix("n_")
    tiers = short_fit(seen, columns={"n_*": "share"}).segments(5)
    true = tiers.predict_proba(pd.DataFrame(1e6 * tastes, columns=seen.columns)).idxmax(axis=1)
    sure, is_right = tiers.probabilities.max(axis=1), tiers.labels == true
    for rows in (items <= 10, items > 30):
        assert abs(is_right[rows].mean() - sure[rows].mean()) < 0.1
    assert sure[items <= 10].mean() < sure[items > 30].mean() - 0.15


def test_a_saved_model_pools_an_unseen_aisle(segments, table, tmp_path):
    segments.save(tmp_path / "model.nc")
    model = gm.load(tmp_path / "model.nc")
    pd.testing.assert_series_equal(model.predict(table)["segment"], segments.labels)
    later = LINES.replace({"aisle": {"fish": "toys"}})
    as_fitted, afresh = gm.customers(later, like=model), gm.customers(later, basket="aisle")
    assert "aisle: toys" in afresh
    assert "aisle: toys" not in as_fitted
    pd.testing.assert_frame_equal(model.predict_proba(as_fitted), model.predict_proba(afresh))


@pytest.mark.parametrize("dialect", ENGINES)
def test_queries_on_lines_and_on_counts_give_the_segments(segments, of_counts, dialect):
    query = segments.to_sql(TABLE, dialect, orders=True, as_of="2025-01-01")
    found = run_query(query, LINES, dialect).set_index("customer_id")["segment"]
    assert (found[segments.labels.index] == segments.labels).mean() > 0.95
    found = run_query(of_counts.to_sql(TABLE, dialect), COUNTS, dialect)
    assert set(found) == {*COUNTS, "segment"}
    assert (found["segment"] == of_counts.labels).mean() > 0.95


def test_rules_and_reasons_speak_of_shares(of_counts):
    rules, shares = of_counts.rules(), baskets.shares(COUNTS)
    for rule, customers in zip(rules["rule"], rules["customers"], strict=True):
        assert len(shares.query(rule.replace("share of ", "").replace("≤", "<="))) == customers
    reasons = of_counts.explain(COUNTS.head(20))
    for row, (name, *_) in reasons["columns"].items():
        assert reasons["reason"][row].startswith(f"{name} is {shares[name][row]:.0%} (")


def test_a_refit_keeps_the_numbers_and_the_rest_of_the_fit_works(fit, segments, table, tmp_path):
    assert fit.segments(like=segments).names == segments.names
    assert len(fit.segments(3, outcome=table["aisle: wine"] * table["spend"] ** 0.5)) == 3
    np.testing.assert_allclose(fit.sample(5).sum(axis=1), 1)
    fit.report(tmp_path / "report.html")
    assert segments.names[1] in (tmp_path / "report.html").read_text("utf-8")


def test_sparse_baskets_of_many_products_keep_their_groups_in_the_query():
    rng, types = np.random.default_rng(0), np.arange(600) % 3
    tastes = np.where(np.arange(150) % 3 == types[:, None], 6.0, 1.0) / (np.arange(150) + 20)
    items = 3 + rng.lognormal(2.8, 1, 600).astype(int)
    bought = pd.DataFrame(rng.multinomial(items, tastes / tastes.sum(axis=1, keepdims=True)))
    segments = short_fit(bought := bought.add_prefix("sku"), columns={"sku*": "share"}).segments()
    assert adjusted_rand_score(types, segments.labels) > 0.85
    found = run_query(segments.to_sql(TABLE), bought, "duckdb")
    assert (found["segment"] == segments.labels).mean() > 0.98
