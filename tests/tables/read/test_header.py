import warnings

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
LINES = pd.DataFrame(
    {
        "customer_id": np.arange(120) % 30 + 100,
        "year": np.arange(120) // 30 % 2 + 2022,
        "amount": RANDOM.lognormal(3, 1, 120).round(2),
        "items": RANDOM.integers(1, 9, 120),
    }
)
BY_CUSTOMER = LINES.groupby("customer_id")
SUMMARIES = {
    "one column": BY_CUSTOMER.agg({"amount": ["sum", "min", "max"]}),
    "two columns": BY_CUSTOMER.agg({"amount": ["sum", "max"], "items": ["sum", "max"]}),
    "one each": BY_CUSTOMER.agg({"amount": ["sum"], "items": ["max"]}),
    "by year": LINES.pivot_table(["amount", "items"], "customer_id", "year"),
    "three rows": LINES.pivot_table(["amount", "items"], "customer_id", "year", ["sum", "max"]),
}
BODY = "".join(f"{1000 + row},{20 + row},{row % 5},Oslo\n" for row in range(12))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("name", SUMMARIES)
def test_the_header_rows_that_pandas_writes_are_joined(tmp_path, name, suffix):
    summary, path = SUMMARIES[name], tmp_path / f"table.{suffix}"
    (summary.to_csv if suffix == "csv" else summary.to_excel)(path)
    table = gm.read(path)
    assert list(table) == ["customer_id", *(" ".join(map(str, one)) for one in summary.columns)]
    np.testing.assert_allclose(table.astype(float), summary.reset_index())


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("id,spend,spend,city\n,sum,max,\n", "id|spend sum|spend max|city"),
        ("id,spend,,city\n,sum,max,\n", "id|spend sum|spend max|city"),
        (",May,,June\nid,sum,max,sum\n", "id|May sum|May max|June sum"),
        (
            "Survey\nid,How much?,,Where?\n,Wine,Beer,Response\n",
            "id|How much? Wine|How much? Beer|Where?",
        ),
        ("id,Q1,Q2,Q3\nRespondent,Your age?,From 1 to 5?,Where?\n", "id|Q1|Q2|Q3"),
        (
            "id,Q1,Q2,Q3\nid,Age?,Q2,Where?\n" + ",".join(['"{""ImportId"":""QID1""}"'] * 4) + "\n",
            "id|Q1|Q2|Q3",
        ),
        ("Customers,,,\nid,age,visits,city\n", "id|age|visits|city"),
    ],
)
def test_a_header_of_several_rows_gives_no_customer(tmp_path, header, names):
    (tmp_path / "table.csv").write_text(header + BODY)
    table = gm.read(tmp_path / "table.csv")
    assert "|".join(table) == names
    assert table.iloc[:, 1].tolist() == list(range(20, 32))


@pytest.mark.parametrize("first", ["C7,,,", "C7,unknown,n/a,Oslo", "C7,none,never,Oslo", ",,,Oslo"])
@pytest.mark.parametrize("header", ["id,age,visits,city", ",age,visits,city"])
def test_a_first_customer_without_numbers_is_no_header(tmp_path, header, first):
    body = BODY.replace("\n1", "\nC1")
    (tmp_path / "table.csv").write_text(f"{header}\n{first}\nC8,,,\nC{body}")
    assert len(gm.read(tmp_path / "table.csv")) == 14


def test_the_name_of_the_index_is_no_customer():
    table = gm.read("tests/tables/inputs/two_header_rows.csv")
    assert (len(table), table.customer_id[0], table["amount sum"][0]) == (100, "0", 143.71)


@pytest.mark.parametrize(
    "first",
    [
        "ann@example.com,,3,Oslo",
        "ann@example.com,,,Oslo",
        "ann@example.com,,,",
        "C7,,3,Oslo",
        "C7,n/a,unknown,Oslo",
        "C7,,,",
        "Ann Lee,,3,Bern",
        "Ann Lee,,,Bern",
        "Ann Lee,,,",
    ],
)
def test_without_a_header_a_first_customer_with_gaps_is_a_customer(tmp_path, first):
    (tmp_path / "table.csv").write_text(f"{first}\nC" + BODY.replace("\n1", "\nC1"))
    with pytest.warns(gm.DataWarning, match="no header"):
        table = gm.read(tmp_path / "table.csv")
    assert (list(table), len(table)) == (["x0", "x1", "x2", "x3"], 13)


@pytest.mark.parametrize("header", ["", "who,plan,city\n"])
def test_a_table_of_text_alone_is_told_from_its_header(tmp_path, header):
    rows = (f"C{row},{'ab'[row % 2]},{['Oslo', 'Rome', 'Bern'][row % 3]}\n" for row in range(12))
    (tmp_path / "table.csv").write_text(header + "".join(rows))
    with warnings.catch_warnings(action="ignore"):
        assert len(gm.read(tmp_path / "table.csv")) == 12


def test_names_as_they_were_written_are_kept_for_queries(tmp_path):
    (tmp_path / "table.csv").write_text('id,"Total\nspend",visits,city\n' + BODY)
    for data in (tmp_path / "table.csv", pd.read_csv(tmp_path / "table.csv")):
        assert prepare(data).encoding.headers == {"Total spend": "Total\nspend"}


@pytest.mark.parametrize("prefix", ["", "R_"])
def test_both_rows_of_surveymonkeys_header_name_the_columns(tmp_path, prefix):
    with open("tests/tables/inputs/surveymonkey_words.csv") as file:
        first, second, *rows = file
    (tmp_path / "table.csv").write_text(first + second + "".join(prefix + row for row in rows))
    table = gm.read(tmp_path / "table.csv")
    assert (table.columns[0], table.columns[-1], len(table)) == ("RespondentID", "Age", 450)
    assert table.columns[2] == "What matters to you? Range"


@pytest.mark.filterwarnings("ignore:left out")
def test_the_questions_below_short_names_are_kept(tmp_path):
    (tmp_path / "table.csv").write_text(
        "id,Q1,Q2,Q3\nRespondent,Your age?,visits,Where to?\n" + BODY
    )
    assert gm.read(tmp_path / "table.csv").attrs["questions"] == {
        "Q1": "Your age?",
        "Q3": "Where to?",
    }


@pytest.mark.parametrize("rule", [",-,,", "---,---,---,---"])
def test_a_row_of_dashes_is_no_customer(tmp_path, rule):
    (tmp_path / "table.csv").write_text(f"id,age,visits,city\n{rule}\n{BODY}")
    assert gm.read(tmp_path / "table.csv").age.tolist() == list(range(20, 32))
