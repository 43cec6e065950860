"""Rows are called customers only by default."""

import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.core.words import counted
from gibbsmix.profiles.nouns import choose_noun
from gibbsmix.tables.table import prepare
from tests.fits import customers


@pytest.mark.parametrize(
    ("id", "words"),
    [
        ("customer_id", "90 customers"),
        ("login", "90 customers"),
        ("store_customer_no", "90 customers"),
        ("geo", "90 geos"),
        ("CountryCode", "90 countries"),
        ("BRANCH_ID", "90 branches"),
    ],
)
def test_the_id_says_what_a_row_is(id, words):
    table = prepare(customers().rename(columns={"customer_id": id}), id=id)
    assert counted(90, choose_noun(table)) == words


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_repeated_customers_are_rows_unless_the_user_has_a_word():
    table = prepare(pd.concat([customers()] * 2, ignore_index=True))
    assert choose_noun(table) == "row"
    assert [counted(n, choose_noun(table, "person/people")) for n in (1, 2)] == [
        "1 person",
        "2 people",
    ]
    with pytest.raises(gm.InputError, match="noun"):
        choose_noun(table, "")
