"""Rules, read as they are written, pick out the customers that their figures claim."""

import re

import numpy as np
import pandas as pd
import pytest

from gibbsmix.core.privacy import Gate
from gibbsmix.handover.rules import find_rules, overall_agreement
from gibbsmix.handover.scorecard import fit_scorecard
from gibbsmix.tables.table import prepare


def meets(rule, frame):
    """A reader's understanding of a rule."""
    inside = np.ones(len(frame), bool)
    for condition in rule.split(" and "):
        column = frame[next(name for name in frame if name in condition)]
        parse = pd.Timestamp if column.dtype.kind == "M" else lambda x: float(x.replace(",", ""))
        text, holds = condition.replace(column.name, "@"), column.notna()
        if found := re.fullmatch(r"@ is (not )?(?:one of \()?(['\"].*?)\)?", text):
            holds = column.map(repr, na_action="ignore").isin(found[2].split(", "))
            holds ^= bool(found[1])
        if found := re.search(r"([-\d.,]+) < @|@ > ([-\d.,]+)", text):
            holds &= column > parse(found[1] or found[2])
        if found := re.search(r"≤ ([-\d.,]+)", text):
            holds &= column <= parse(found[1])
        if "missing" in text:
            holds = column.isna() | (holds & (text != "@ is missing"))
        inside &= holds.to_numpy()
    return inside


def test_each_customer_meets_one_rule_and_the_figures_are_true(awkward_segments):
    rules, labels = awkward_segments.rules(), awkward_segments.labels.to_numpy()
    met = np.array([meets(rule, awkward_segments.customers.frame) for rule in rules["rule"]])
    assert (met.sum(axis=0) == 1).all()
    right = met & (labels == rules.index.to_numpy()[:, None])
    np.testing.assert_array_equal(rules["customers"], met.sum(axis=1))
    np.testing.assert_allclose(rules["agreement"], right.sum(axis=1) / met.sum(axis=1))
    np.testing.assert_allclose(
        rules["coverage"], right.sum(axis=1) / np.bincount(labels)[rules.index]
    )
    np.testing.assert_allclose(rules.attrs["agreement"], right.any(axis=0).mean())
    assert set(rules.index) == set(awkward_segments.numbers)


def test_labels_that_follow_rules_give_those_rules_back_also_for_a_tiny_segment():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"orders": rng.poisson(2, 20_000), "spend": rng.lognormal(5, 1, 20_000)})
    frame["plan"] = pd.Categorical(rng.choice(["basic", "plus", "pro"], 20_000))
    frame.loc[::10, "spend"] = np.nan
    conditions = [frame["spend"] > 2000, frame["orders"] == 0, frame["plan"] == "pro"]
    labels = pd.Series(np.select(conditions, [1, 2, 3], 4))
    rules = find_rules(frame, labels, Gate())
    assert (labels == 1).mean() < 0.005
    assert rules.index.tolist() == [1, 2, 3, 4]
    assert (rules[["agreement", "coverage"]] > 0.95).all(axis=None)
    assert re.fullmatch(r"spend > [12],\d\d\d(\.\d+)?", rules["rule"][1])


def test_no_rule_quotes_or_picks_out_one_person():
    people = np.concatenate([np.arange(60), np.full(30, 60)])
    frame = pd.DataFrame({"debt": np.where(people < 60, people + 0.37, 48213.77)})
    frame["town"] = pd.Categorical(np.where(people < 60, "Leeds", "Secretville"))
    rules = find_rules(frame, pd.Series(1 + (people > 29) + (people == 60)), Gate(people))
    assert not re.search(r"Secret|48,?213|\.37", " ".join(rules["rule"]))
    assert all(len(set(people[meets(rule, frame)])) >= 5 for rule in rules["rule"])


def test_a_wide_table_gets_its_rules_and_scorecard_from_the_few_columns_that_tell():
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    frame = pd.DataFrame(rng.normal(size=(300, 120))).add_prefix("x")
    frame["x110"] += 6 * (labels == 1)
    frame["x115"] += 6 * (labels == 2)
    assert overall_agreement(find_rules(frame, pd.Series(labels), Gate())) >= 0.98
    encoding = prepare(frame, raw=True).encoding
    card = fit_scorecard(frame, labels, encoding, lambda _: pytest.fail("it scored made-up rows"))
    assert 0.95 <= card.agreement < 1
