import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from gibbsmix import DataWarning, InputError
from gibbsmix.tables.decide.association import associate
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
GROUP = np.arange(600) % 3
SPEND = 100 + 20 * GROUP + RANDOM.normal(0, 9, 600)


def answers(labels, truthful=0.7):
    said = np.where(RANDOM.random(600) < truthful, GROUP, RANDOM.integers(0, 3, 600))
    return np.array(labels)[said]


PLAN, LINE = answers(["basic", "plus", "top"]), answers(["none", "dsl", "fibre"])
FRAME = pd.DataFrame({"spend": SPEND, "plan": PLAN, "line": LINE})


def test_the_test_of_association_is_pearsons():
    a, b = pd.factorize(answers(list("abc"), 0.2))[0], pd.factorize(PLAN)[0]
    expected = chi2_contingency(pd.crosstab(a, b))
    found = associate([a], [b])
    assert found.strength[0, 1] * 600 == pytest.approx(expected.statistic, rel=1e-4)
    assert np.log(found.chance[0, 1]) == pytest.approx(np.log(expected.pvalue), rel=0.1)


def test_categories_that_others_bear_out_are_modelled_and_a_lone_label_describes():
    table = prepare(FRAME.assign(sex=RANDOM.choice(["f", "m"], 600)))
    assert table.encoding.categorical == ["plan", "line"]
    assert "unrelated" in table.decisions.reason["sex"]
    assert prepare(FRAME, raw=True).encoding.categorical == []
    assert prepare(FRAME, columns=["spend"]).encoding.categorical == []


def test_a_table_of_unrelated_categories_is_modelled_whole():
    assert prepare(RANDOM.integers(0, 2, (200, 5))).cells.codes.shape == (200, 5)


def test_a_level_that_several_columns_repeat_is_counted_once():
    extras = {n: np.where(LINE == "none", "no line", answers(["no", "no", "yes"])) for n in "abc"}
    table = prepare(FRAME.assign(**extras))
    assert table.encoding.levels["line"] == ["dsl", "fibre", "none"]
    assert [table.encoding.levels[name] for name in "abc"] == [["no", "yes"]] * 3
    np.testing.assert_array_equal(table.cells.codes[:, 2] < 0, LINE == "none")
    assert (table.frame.a == "no line").sum() == (LINE == "none").sum()


def test_a_category_that_another_determines_describes():
    table = prepare(FRAME.assign(paid=PLAN != "basic", tier=pd.factorize(PLAN)[0]).iloc[:, ::-1])
    assert table.encoding.categorical == ["tier", "line"]


def test_two_spellings_of_a_lone_label_do_not_bear_each_other_out():
    sex = RANDOM.choice(["f", "m"], 600)
    assert prepare({"spend": SPEND, "sex": sex, "male": sex == "m"}).encoding.categorical == []


@pytest.mark.parametrize("drop_first", [False, True])
def test_dummies_are_one_category(drop_first):
    frame = FRAME.assign(region=RANDOM.choice(list("nesw"), 600))
    table = prepare(pd.get_dummies(frame, columns=["plan", "region"], drop_first=drop_first))
    _, first, second = table.encoding.categorical
    assert first.startswith("plan")
    assert second.startswith("plan")
    np.testing.assert_array_equal(table.cells.codes[:, 2] < 0, table.frame[first] == "True")
    assert Encoding.from_dict(table.encoding.to_dict()) == table.encoding
    drawn = table.encoding.decode(np.zeros((1, 1)), np.array([[0, 1, 1]]))
    assert drawn.iloc[0, 2:].tolist() == ["True", "False"]


@pytest.mark.parametrize("tick", ["x", "Wine", 1])
def test_a_box_that_is_ticked_or_blank_is_a_flag(tick):
    frame = FRAME.assign(wine=pd.Series(tick, FRAME.index).where(answers([False, False, True])))
    table = prepare(frame)
    assert (table.decisions.kind["wine"], table.decisions.used["wine"]) == ("flag", True)
    again = table.encoding.encode(table.encoding.select(frame)[0])
    np.testing.assert_array_equal(again.codes[:, 2], frame.wine.isna())
    with pytest.warns(DataWarning, match="no column 'wine'"):
        assert (table.encoding.encode(table.encoding.select(FRAME)[0]).codes[:, 2] == -1).all()


def test_data_with_none_of_the_modelled_columns_is_refused():
    with pytest.raises(InputError, match="no column 'plan'"):
        prepare(FRAME[["plan", "line"]]).encoding.select(FRAME[["spend"]])


@pytest.mark.parametrize("columns", [None, [0]])
@pytest.mark.parametrize("piles", [[[0, 0], [10, 10]], [[1.5], [80.25]], [[3, 200], [40, 7]]])
def test_far_piles_of_identical_rows_have_cells_that_do_not_meet(piles, columns):
    cells = prepare(np.repeat(piles, 50, axis=0), columns=columns).cells
    assert np.isfinite([cells.lower, cells.upper]).all()
    assert cells.lower[-1, 0] - cells.upper[0, 0] > 1
