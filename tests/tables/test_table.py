import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gibbsmix as gm
from gibbsmix import InputError
from gibbsmix.cli.inputs import column_requests
from gibbsmix.tables.table import prepare
from gibbsmix.tables.writing import write_csv
from tests.fits import order_lines

ROWS = 400


def customers():
    random = np.random.default_rng(0)
    height = random.normal(170, 9, ROWS)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, ROWS), "D")
    return pd.DataFrame(
        {
            "CustomerID": random.permutation(ROWS) * 7,
            "height": height,
            "spend": random.lognormal(4, 1, ROWS).round(2),
            "orders": random.negative_binomial(2, 0.4, ROWS),
            "liking": random.integers(1, 6, ROWS),
            "share": random.normal(0.7, 0.5, ROWS).clip(0, 1),
            "city": random.choice(["Oslo", "Rome", "Lima"], ROWS),
            "tier": random.integers(1, 4, ROWS),
            "zip": random.integers(10, 40, ROWS) * 1001,
            "active": random.random(ROWS) < 0.3,
            "since": days.strftime("%d/%m/%Y"),
            "shuffled": random.permutation(ROWS) + 1000,
            "sparse": random.choice(4 * ROWS, ROWS, replace=False),
            "version": 3,
            "inches": height / 2.54,
            "nothing": np.nan,
        }
    )


KINDS = (
    "id measurement amount count rating bounded category category category flag date id id "
    "constant duplicate empty"
)


def test_each_column_gets_the_kind_that_an_analyst_would_give_it():
    table = prepare(customers())
    assert " ".join(table.decisions.kind) == KINDS
    modelled = ["height", "spend", "orders", "liking", "share"]
    assert table.decisions.index[table.decisions.used].tolist() == modelled
    assert list(table.frame) == [*modelled, "city", "tier", "zip", "active", "since"]
    assert table.frame.since.dt.strftime("%d/%m/%Y").tolist() == customers().since.tolist()
    assert table.ids.name == "CustomerID"
    assert table.ids[0] == str(customers().CustomerID[0])
    assert "columns={'tier': 'count'}" in table.decisions.reason["tier"]
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(table)).frame, table.frame)


def test_a_list_models_its_columns_and_the_rest_describe():
    table = prepare(customers(), columns=[" SPEND", "city", "tier", "since"])
    assert table.encoding.numeric == ["spend", "tier", "since"]
    assert table.encoding.categorical == ["city"]
    assert "height" in table.frame
    assert table.ids.name == "CustomerID"


def test_a_mapping_overrides_its_columns_alone():
    asked = {"spend": "measurement", "tier": "category", "height": "ignore", "liking": "describe"}
    table = prepare(customers(), columns=asked, id="shuffled")
    assert table.encoding.numeric == ["spend", "orders", "share", "inches"]
    assert table.encoding.scales["spend"].transform.is_identity
    assert table.encoding.levels == {"tier": ["1", "2", "3"]}
    assert "liking" in table.frame
    assert "height" not in table.frame
    assert table.ids.name == "shuffled"


def test_an_array_has_names_by_position_and_a_frame_keeps_its_index():
    array = np.random.default_rng(0).normal(size=(50, 3))
    table = prepare(array, columns=[2, "x0"])
    assert table.encoding.numeric == ["x0", "x2"]
    assert table.cells.upper is table.cells.lower
    assert prepare(array[:, 0].tolist()).encoding.numeric == ["x0"]
    table = prepare(pd.DataFrame(array, index=np.arange(50)[::-1]))
    assert (table.ids[0], table.frame.index[0]) == (49, 0)


def test_an_exact_total_only_describes_wherever_it_stands():
    parts = pd.DataFrame(np.random.default_rng(0).lognormal(size=(200, 3)), columns=list("abc"))
    table = prepare(parts.assign(total=parts.a + parts.b)[["total", "a", "b", "c"]])
    assert table.encoding.numeric == ["a", "b", "c"]
    assert "total" in table.frame


def test_all_missing_rows_and_repeated_ids_are_kept():
    frame = customers()[["CustomerID", "height", "spend"]]
    frame.loc[3] = [frame.CustomerID[0], np.nan, np.nan]
    with pytest.warns(UserWarning, match="399 customers"):
        table = prepare(frame)
    assert table.cells.rows == ROWS
    assert np.isneginf(table.cells.lower[3]).all()
    assert np.isposinf(table.cells.upper[3]).all()
    assert "repeat" in table.decisions.reason["CustomerID"]


def test_a_totals_row_in_a_frame_is_kept_without_its_numbers():
    frame = customers()[["height", "spend"]]
    frame.loc[ROWS] = frame.sum()
    with pytest.warns(UserWarning, match="totals"):
        table = prepare(frame)
    assert table.cells.rows == ROWS + 1
    assert table.frame.spend.sum() == pytest.approx(frame.spend[ROWS])
    assert table.encoding.scales == prepare(frame[:ROWS]).encoding.scales


def test_dates_that_could_go_either_way_are_not_guessed():
    frame = pd.DataFrame({"x": [1.5, 2.7, 9.1], "when": ["01/02/2024", "03/04/2024", "05/06/2024"]})
    assert "day or the month" in prepare(frame).decisions.reason["when"]
    with pytest.raises(InputError, match="day or the month"):
        prepare(frame, columns={"when": "date"})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.empty((0, 2)), {}, "empty"),
        ([[1.0, 2.0]], {}, "one row"),
        (np.ones((9, 2)), {}, "identical"),
        (np.ones((2, 2, 2)), {}, "dimensions"),
        ([[1, 2], [3]], {}, "not a table"),
        ([1.0, np.inf, 3.0], {}, "'x0', row 2 .*inf"),
        ([1.0, 2.0, np.nan], {"raw": True}, "'x0', row 3 .*NaN"),
        ([[1.0, 2.0], [1.0, 3.0]], {"raw": True}, "'x0' is constant"),
        ([0, 1, 2] * 20, {"raw": True}, "heavy ties"),
        (list("abcdefghi"), {}, "no column holds quantities"),
        ({"spend": [1.5, 2.5]}, {"columns": ["spent"]}, "did you mean 'spend'"),
        ({"spend": [1.5, 2.5]}, {"columns": {"spend": "money"}}, "'money'"),
        ({"spend": [1.5, 2.5]}, {"columns": ["spend"], "id": "spend"}, "both"),
        ([f"{kilos} kg" for kilos in range(50)], {}, "'0 kg', which is not a number"),
        (np.arange(1001).repeat(5), {"columns": {0: "category"}}, "1,001 categories"),
        ("no such file.csv", {}, "not found"),
    ],
)
def test_data_that_cannot_be_modelled_is_refused_with_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        prepare(data, **options)


def test_raw_cells_are_the_numbers_as_given():
    table = prepare("data/faithful.csv", raw=True)
    assert table.cells.upper is table.cells.lower
    restored = table.encoding.centre + table.encoding.spread * table.cells.lower
    np.testing.assert_allclose(restored, pd.read_csv("data/faithful.csv"))


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(0, 1000))
def test_the_order_of_rows_and_columns_changes_no_decision(seed):
    frame = customers().drop(columns="inches")
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    first, second = prepare(frame), prepare(shuffled)
    pd.testing.assert_frame_equal(first.decisions, second.decisions, check_like=True)
    assert first.encoding.scales == second.encoding.scales


CELLS = st.sampled_from(
    [
        st.floats(-1e150, 1e150) | st.just(np.nan),
        st.integers(-3, 12),
        st.integers(-(2**62), 2**62),
        st.sampled_from([0.0, 0.1, 0.2, 0.3, 1e-150, 1e12]),
        st.sampled_from(["1", "007", "1,5", "$3", "n/a", "a", "A ", "", "2024-01-31", None]),
        st.booleans() | st.none(),
        st.dates(),
    ]
)


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 40))
    columns = draw(st.lists(CELLS, min_size=1, max_size=3))
    return pd.DataFrame(
        {
            f"c{place}": draw(st.lists(cells, min_size=rows, max_size=rows))
            for place, cells in enumerate(columns)
        }
    )


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@settings(derandomize=True, deadline=None, max_examples=200)
@given(tables(), st.sampled_from([None, ["c0"], {"c0": "amount"}, {"c0": "rating"}]))
def test_any_table_gives_sound_cells_or_an_input_error(frame, columns):
    try:
        table = prepare(frame, columns=columns)
    except InputError:
        return
    lower, upper = table.cells.lower, table.cells.upper
    assert len(lower) == len(frame)
    assert ((lower <= upper) & (lower <= 30) & (upper >= -30)).all()
    again = table.encoding.encode(table.encoding.select(frame)[0])
    np.testing.assert_array_equal(again.lower, lower)
    np.testing.assert_array_equal(again.upper, upper)


@pytest.mark.parametrize(
    ("name", "derived"),
    [
        ("ratio", ["avg_order"]),
        ("quintile_scores", ["r_score", "f_score", "m_score"]),
        ("sum_with_gaps", ["margin"]),
    ],
)
def test_a_table_has_the_cells_that_it_would_have_without_its_derived_columns(name, derived):
    frame = pd.read_csv(f"tests/tables/inputs/{name}.csv")
    table, bare = prepare(frame), prepare(frame.drop(columns=derived))
    assert table.decisions.index[table.decisions.kind == "duplicate"].tolist() == derived
    np.testing.assert_array_equal(table.cells.lower, bare.cells.lower)
    assert table.encoding.categorical == []


def test_an_id_that_is_unique_and_has_no_gaps_names_the_rows():
    assert prepare("tests/tables/inputs/surname_is_no_id.csv").ids.name == "login"
    frame = customers()[["CustomerID", "height"]].assign(token=[f"t{n}" for n in range(ROWS)])
    assert prepare(frame).ids.name == "CustomerID"
    assert prepare(frame.assign(CustomerID=frame.CustomerID.shift())).ids.name == "token"


def test_a_star_stands_for_any_text_and_a_name_beats_it():
    frame = customers()
    assert prepare(frame, columns=["S*E", "h*"]).encoding.numeric == [
        "height",
        "share",
        "since",
        "sparse",
    ]
    table = prepare(frame, columns={"spend": "amount", "*": "ignore", "*ing": "model"}, id="zip")
    assert (table.encoding.numeric, table.ids.name) == (["spend", "liking"], "zip")
    assert prepare({"a*": frame.height, "ab": frame.spend}, columns="a*").encoding.numeric == ["a*"]
    with pytest.raises(InputError, match=r"no column 'cat_\*'"):
        prepare(frame, columns=["cat_*"])


def test_a_star_on_the_command_line_means_the_same():
    names = ["id", "motive_a", "motive_b", "age"]
    wanted = dict(zip(names, ["describe", "model", "flag", "describe"], strict=True))
    assert column_requests(["motive_b=flag,motive_*"], names) == wanted


@pytest.mark.parametrize("name", ["returned_share", "refund rate", "PctDiscounted"])
def test_a_ratio_that_is_zero_for_most_only_describes(name):
    frame = customers()[["height", "spend", "share"]].rename(columns={"share": name})
    assert name in prepare(frame).encoding.numeric
    frame.loc[: 0.6 * ROWS, name] = 0
    assert prepare(frame).encoding.numeric == ["height", "spend"]


def test_a_roll_up_is_decided_alike_at_once_and_from_a_saved_file(tmp_path):
    lines = order_lines()
    person = lines["CustomerID"].fillna(0).astype(int)
    joined = pd.Timestamp("2020-01-20") + pd.to_timedelta(person % 200, "D")
    lines = lines.assign(
        member=person % 3 == 0, joined=joined, age=20 + person % 47, tier=person % 3
    )
    rolled = gm.customers(lines).reset_index()
    with open(tmp_path / "customers.csv", "w", newline="") as file:
        write_csv(rolled, file)
    direct, saved = prepare(rolled), prepare(tmp_path / "customers.csv")
    assert {"returned_share", "member", "joined"} < set(direct.frame)
    pd.testing.assert_frame_equal(direct.decisions, saved.decisions)
    np.testing.assert_array_equal(direct.cells.lower, saved.cells.lower)
    np.testing.assert_array_equal(direct.cells.codes, saved.cells.codes)
