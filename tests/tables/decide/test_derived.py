import numpy as np
import pandas as pd
import pytest

from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
ORDERS = 1 + RANDOM.negative_binomial(2, 0.3, 800)
BASE = pd.DataFrame(
    {
        "orders": ORDERS,
        "spend": (ORDERS * RANDOM.lognormal(3, 0.5, 800)).round(2),
        "tenure": RANDOM.integers(1, 73, 800),
        "fee": RANDOM.uniform(20, 120, 800).round(2),
    }
)
NOISE, GAPS = RANDOM.normal(size=800), RANDOM.random(800) < 0.3
FORMULAS = {
    "ratio": lambda t: t.spend / t.orders,
    "rounded ratio": lambda t: (t.spend / t.orders).round(2),
    "product": lambda t: t.tenure * t.fee,
    "near product": lambda t: t.tenure * t.fee * (1 + 0.08 * NOISE),
    "product with noise added": lambda t: t.tenure * t.fee + 70 * NOISE,
    "share": lambda t: t.spend / (t.spend + t.fee),
    "three columns": lambda t: t.spend / t.orders * t.tenure,
    "log": lambda t: np.log1p(t.spend).round(2),
    "rank": lambda t: t.spend.rank(pct=True),
    "quintile": lambda t: 5 - pd.qcut(t.orders.rank(method="first"), 5, labels=False),
    "tercile": lambda t: pd.qcut(t.fee, 3, labels=False),
    "bands": lambda t: pd.cut(t.tenure, [0, 12, 24, 99], labels=["new", "settled", "old"]),
    "threshold": lambda t: t.spend > 400,
    "sum with gaps": lambda t: (t.spend + t.fee).mask(GAPS),
    "sum with slips": lambda t: t.spend + t.fee + 50 * (NOISE > 2),
}


def duplicates(frame, **options):
    decisions = prepare(frame, **options).decisions
    return decisions.index[decisions.kind == "duplicate"].tolist()


@pytest.mark.parametrize("name", FORMULAS)
def test_a_column_that_follows_from_others_only_describes(name):
    table = prepare(BASE.assign(x=FORMULAS[name]))
    assert table.encoding.numeric + table.encoding.categorical == list(BASE)
    assert table.decisions.kind["x"] == "duplicate"
    assert "x" in table.frame


@pytest.mark.parametrize("name", ["rounded ratio", "near product", "quintile", "sum with gaps"])
def test_the_computed_column_is_found_wherever_it_stands(name):
    assert duplicates(BASE.assign(x=FORMULAS[name]).iloc[:, ::-1]) == ["x"]


def test_a_sum_of_scores_goes_with_the_scores():
    scores = BASE.rank(method="first").apply(pd.qcut, q=5, labels=False).add_prefix("q_")
    frame = BASE.join(scores).assign(all=scores.sum(axis=1))
    assert duplicates(frame) == [*scores, "all"]


def test_a_formula_that_is_asked_for_or_raw_is_modelled():
    frame = BASE.assign(x=FORMULAS["product"])
    assert duplicates(frame, columns=list(frame)) == duplicates(frame, raw=True) == []
    assert duplicates(frame, columns={"x": "model"}) in (["tenure"], ["fee"])


@pytest.mark.parametrize(("groups", "columns"), [(2, 2), (3, 3), (8, 4), (12, 3), (20, 6)])
def test_far_apart_groups_are_no_formula(groups, columns):
    random = np.random.default_rng(groups)
    centres = random.uniform(50, 950, (groups, columns))
    assert duplicates(centres[np.arange(600) % groups] + random.normal(size=(600, columns))) == []


def test_strong_straight_correlations_are_no_formula():
    random = np.random.default_rng(0)
    factors = random.normal(size=(400, 2)) @ random.normal(size=(2, 30))
    assert duplicates(10 + factors + 0.1 * random.normal(size=(400, 30))) == []


@pytest.mark.parametrize("once", [0.4, 0.85])
def test_a_tenure_that_equals_recency_after_one_order_is_modelled(once):
    random = np.random.default_rng(0)
    orders = np.where(random.random(800) < once, 1, ORDERS + 1)
    tenure = random.integers(1, 365, 800)
    recency = (tenure * np.where(orders > 1, random.beta(1, orders), 1)).round()
    assert duplicates(BASE[["spend"]].assign(recency=recency, tenure=tenure, orders=orders)) == []


@pytest.mark.parametrize("seed", range(6))
def test_of_a_near_product_the_total_goes_though_a_factor_varies_as_much(seed):
    noise = np.random.default_rng(seed).normal(1, 0.05, 800)
    assert duplicates(BASE.assign(x=(BASE.tenure * BASE.fee * noise).round(2))) == ["x"]


@pytest.mark.parametrize("parts", [6, 40])
def test_a_total_of_many_parts_goes_though_some_rows_have_gaps(parts):
    frame = pd.DataFrame(np.random.default_rng(0).normal(9, 1, (300, parts)).round(2))
    frame.insert(2, "total", frame.sum(axis=1))
    frame.iloc[::10, [0, 2]] = np.nan
    assert duplicates(frame) == ["total"]


def test_a_flag_does_not_follow_from_an_amount_that_few_of_its_holders_have():
    assert duplicates(BASE.assign(visit=NOISE > 0, paid=BASE.fee * (NOISE > 1.5))) == []
