import json

import numpy as np
import pandas as pd
import pytest

from gibbsmix import DataWarning
from gibbsmix.storage.tables import pack_table, unpack_table
from gibbsmix.tables.read.reader import read_chunks
from gibbsmix.tables.table import prepare

pytestmark = pytest.mark.filterwarnings("error")
PERSON = np.arange(50).repeat(6)


def visits(**columns):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {"spend": random.normal(300, 20, 300), "basket": random.random(300)} | columns
    )


def repeated(frame, says, **options):
    with pytest.warns(DataWarning, match=says):
        return prepare(frame, **options)


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("customer_id", "C{}"),
        ("ShopperNo", None),
        ("id", None),
        ("agent_id", None),
        ("client", "Firm {} Ltd"),
        ("reach", "c{}@example.com"),
        ("who", "K-{}"),
    ],
)
def test_an_id_that_repeats_counts_people_and_is_no_category(name, spelling):
    ids = [spelling.format(n) if spelling else n for n in 7000 + PERSON]
    table = repeated(visits(order_id=range(300), **{name: ids}), "300 rows belong to 50 customers")
    np.testing.assert_array_equal(table.people.of_row, PERSON)
    assert table.decisions.kind[name] == "id"
    assert list(table.frame) == ["spend", "basket"]
    assert unpack_table(pack_table(table)).people.note == table.people.note


def test_an_index_that_is_named_as_an_id_counts_people():
    assert repeated(visits().set_axis(pd.Index(PERSON, name="user_id")), "50").people.count == 50


@pytest.mark.parametrize("name", ["store_id", "customer_type_id", "household", "zip"])
def test_a_code_that_customers_share_is_no_person(name):
    table = prepare(visits(**{name: np.arange(300) % (6 if name == "household" else 25)}))
    assert (table.people.count, table.people.note) == (300, "")
    assert name in table.frame


@pytest.mark.parametrize("extra", [300, 1500, 100, 3])
@pytest.mark.parametrize("numbered", [False, True])
def test_rows_that_were_appended_again_are_the_same_people(extra, numbered):
    frame = visits().iloc[np.arange(300 + extra) % 300].reset_index(drop=True)
    table = repeated(frame.reset_index() if numbered else frame, f"{extra:,} of the .* repeat")
    np.testing.assert_array_equal(table.people.of_row, np.arange(300 + extra) % 300)


def test_rows_that_are_equal_by_chance_or_in_a_pile_are_different_people():
    random = np.random.default_rng(0)
    pile = visits().to_numpy(copy=True)
    pile[:20] = 5.5
    answers = (random.normal(3, 0.7, (2000, 1)) + random.normal(0, 0.6, (2000, 6))).round()
    cdnow = pd.read_csv("data/cdnow_1997.csv").iloc[:, 1:]
    for data in (pile, answers, cdnow, "data/faithful.csv", "tests/tables/inputs/ratio.csv"):
        assert not prepare(data).people.repeat


def test_nothing_that_one_person_repeats_reaches_the_encoding():
    frame = visits(customer_id=PERSON, plan=np.where(PERSON % 2, "basic", "plus"))
    frame.loc[PERSON == 0, ["spend", "plan"]] = [123.25, "SECRET"]
    frame.loc[PERSON == 1, "spend"] = 987.75
    frame.loc[PERSON == 2, "spend"] = 301.125
    frame["debt"] = np.where(PERSON == 3, 4321.5 + frame.basket, np.nan)
    frame["claim"] = np.where(PERSON == 4, 8765.5 + frame.basket, 0.0)
    table = repeated(frame, "50 customers", columns={"plan": "category"})
    saved = json.dumps(table.encoding.to_dict()) + " ".join(table.decisions.reason)
    assert table.encoding.numeric == ["spend", "basket"]
    assert not any(mark in saved for mark in ("123.25", "987.75", "301.125", "SECRET"))
    asked = repeated(frame, "50 customers", columns={"claim": "model"}).encoding.scales["claim"]
    assert asked.centre == 0
    assert np.log2(asked.spread).is_integer()


@pytest.mark.parametrize("cells", ["2024-03-{:02}", "{}.5", "01/{:02}/2024"])
def test_a_reason_never_quotes_a_cell(cells):
    notes = ["PRIVATE NOTE", *(cells.format(1 + row % 12) for row in range(299))]
    table = prepare(visits(notes=notes), columns=["spend", "basket"])
    assert table.decisions.kind["notes"] == "text"
    assert "PRIVATE" not in table.decisions.reason["notes"]


@pytest.mark.parametrize(("name", "says"), [("client_no", "named by"), ("whom", "numbered")])
def test_a_file_without_the_id_column_is_not_numbered_in_silence(tmp_path, name, says):
    frame = visits(customer_id=[f"C{n}" for n in range(300)])
    frame.rename(columns={"customer_id": name}).to_csv(tmp_path / "new.csv", index=False)
    encoding = prepare(frame).encoding
    with pytest.warns(DataWarning, match=f"no column 'customer_id'.*{says}") as caught:
        ids = [encoding.select(chunk)[1] for chunk in read_chunks(tmp_path / "new.csv", 100)]
    assert len(caught) == 1
    assert ids[2][0] == ("C200" if name == "client_no" else 200)


def test_neither_a_date_of_login_nor_a_referrer_is_the_person():
    days = (pd.Timestamp("2024-01-01") + pd.to_timedelta(PERSON, "D")).strftime("%Y-%m-%d")
    table = prepare(visits(id=range(300), last_login=days, referrer_user_id=7000 + PERSON))
    assert (table.people.count, table.decisions.kind["last_login"]) == (300, "date")


FIRST = [f"Secret{letter}" for letter in "abcdefghijklmnopqr"]
FEW_PEOPLE = {
    "name and phone": {
        "name": [f"{first} Smith" for first in FIRST],
        "phone": [f"555-010-{7700 + n}" for n in range(18)],
    },
    "a name alone": {"Full Name": FIRST},
    "parts of a name": {"first_name": FIRST[:6] * 3, "surname": np.repeat(FIRST[6:9], 6)},
    "a customer": {"customer": FIRST},
    "German": {"Kunde": [f"{first} GmbH" for first in FIRST]},
    "a phone under any name": {"x9": [f"+44 20 7946 {7700 + n}" for n in range(18)]},
    "a phone as a number": {"mobile": 5550107700 + np.arange(18)},
}


@pytest.mark.parametrize("row_id", [False, True])
@pytest.mark.parametrize("case", FEW_PEOPLE)
def test_a_few_people_with_many_rows_each_are_counted_and_never_quoted(case, row_id):
    person = np.arange(18).repeat(12)
    own = pd.DataFrame(FEW_PEOPLE[case]).assign(street=[f"{first} Road" for first in FIRST])
    frame = visits().head(216).join(own.iloc[person].reset_index(drop=True))
    frame["spend"] += 30 * person
    if row_id:
        frame["visit_id"] = range(216)
    table = repeated(frame, "216 rows belong to 18 customers")
    np.testing.assert_array_equal(table.people.of_row, person)
    assert list(table.frame) == ["spend", "basket"]


@pytest.mark.parametrize(
    ("name", "labels"),
    [("customer", ["new", "loyal", "lost"]), ("contact", ["cellular", "telephone", "unknown"])],
)
def test_kinds_of_customer_are_no_people(name, labels):
    table = prepare(visits(**{name: labels * 100}))
    assert (table.people.count, table.decisions.kind[name]) == (300, "category")


def test_a_first_name_is_left_out_but_tells_nobody_apart():
    table = prepare(visits(first_name=FIRST[:10] * 30))
    assert (table.people.count, table.decisions.kind["first_name"]) == (300, "id")
