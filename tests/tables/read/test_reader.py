import gzip
import warnings

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.tables import limits
from gibbsmix.tables.read import chunks as chunking
from gibbsmix.tables.read.reader import read_chunks
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
CUSTOMERS = pd.DataFrame(
    {
        "customer_id": [f"{number:04}" for number in range(30)],
        "city": RANDOM.choice(["Köln", "New York"], 30),
        "orders": RANDOM.integers(1, 20, 30),
        "spend": RANDOM.lognormal(7, 1, 30).round(2),
    }
)
PLAIN = CUSTOMERS.to_csv(index=False, lineterminator="\n")
HEADER, BODY = PLAIN.split("\n", 1)
SUMS = f"{CUSTOMERS.orders.sum()},{CUSTOMERS.spend.sum():.2f}\n"


def spend_as(spell, sep=","):
    return CUSTOMERS.assign(spend=CUSTOMERS.spend.map(spell)).to_csv(index=False, sep=sep)


def continental(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


SPELLINGS = {
    "plain": PLAIN,
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "decimal commas": CUSTOMERS.to_csv(index=False, sep=";", decimal=","),
    "blank rows": f"\n{HEADER}\n,,,\n\n{BODY},,\n  \n",
    "padding": PLAIN.replace(",", " , "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "title": "Customers, October\n\n" + PLAIN,
    "padded title": "Customers,,,\nExported:,2024-01-31,,\n" + PLAIN,
    "dollars": spend_as("${:,.2f}".format),
    "euros": spend_as(lambda value: continental(value) + " €", ";"),
    "percent": spend_as("{}%".format),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_way_a_file_is_saved_does_not_change_the_table(saved, spelling):
    pd.testing.assert_frame_equal(gm.read(saved(SPELLINGS[spelling])), CUSTOMERS)


@pytest.mark.parametrize(
    "text",
    [
        f"{PLAIN}Total,,{SUMS}",
        f"{PLAIN},,{SUMS}",
        f"{HEADER}\n,Grand total,{SUMS}{BODY}",
        f"{PLAIN}Source: the shop,,,\n",
        f"{PLAIN}{HEADER}\n",
        f"{HEADER}\n,,count,EUR\n{BODY}",
        f"{HEADER}\n,,-,-\n{BODY}",
    ],
    ids=["labelled", "unlabelled", "on top", "footnote", "second header", "units", "no units"],
)
def test_rows_that_are_not_customers_are_left_out_with_a_warning(saved, text):
    with pytest.warns(UserWarning, match="left out 1 row"):
        pd.testing.assert_frame_equal(gm.read(saved(text)), CUSTOMERS)


def test_a_null_character_in_a_cell_does_not_make_a_file_binary(saved):
    assert gm.read(saved(PLAIN.replace("New York", "New\0York"))).spend.equals(CUSTOMERS.spend)


def test_a_plan_called_total_is_a_category(saved):
    assert len(gm.read(saved("plan,spend\n" + "Total,5\nBasic,3\n" * 10))) == 20


def test_workbooks_parquet_and_gzip_give_the_same_table(tmp_path, saved):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        CUSTOMERS.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    CUSTOMERS.set_index("customer_id").to_parquet(tmp_path / "table.parquet")
    saved(gzip.compress(PLAIN.encode()), "table.csv.gz")
    for name in ("book.xlsx", "table.parquet", "table.csv.gz"):
        pd.testing.assert_frame_equal(gm.read(tmp_path / name), CUSTOMERS)
    with pytest.raises(gm.InputError, match=r"no sheet 'June'.*'Data'"):
        gm.read(tmp_path / "book.xlsx", sheet="June")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("y\n1,5\n2,25\n", {}, [1.5, 2.25]),
        ("x;y\n1;1.234\n2;214\n", {"decimal": ","}, [1234, 214]),
        ("x;y\n1;1.234\n2;214\n", {"thousands": "."}, [1234, 214]),
        ("x;y\n1,5;1.234\n2;214\n", {}, [1234, 214]),
        ('x,y\n1,"1,234"\n2,214\n', {}, [1234, 214]),
        ("x,y\n1,(3.5)\n2,4-\n3,−5\n4,-$6\n5,1'000\n", {}, [-3.5, -4, -5, -6, 1000]),
        ("x,y\n1,n/a\n2,-\n3,#DIV/0!\n4,7\n5,8\n", {}, [np.nan, np.nan, np.nan, 7, 8]),
        ("title\ny\n1\n2\n", {"skiprows": 1}, [1, 2]),
        ("x y\n1 2\n3 4\n", {"sep": " "}, [2, 4]),
    ],
)
def test_numbers_are_read_as_their_writer_meant(saved, text, options, expected):
    np.testing.assert_array_equal(gm.read(saved(text), **options)["y"], expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n1;1.234\n2;214\n", r"'y', row 1 .*'1.234'.*decimal="),
        ("x\ty\n1\t1.230\n2\t214\n", "decimals or thousands"),
        ("x;y\n1;1,5\n2;2,5\n3;2.5\n", r"row 3 .*'2.5'"),
        ("x,y\n1,$5\n2,$6\n3,€7\n", r"row 3 .*unit"),
        (PLAIN.encode("cp1252"), "encoding="),
        (PLAIN.encode("utf-16-le"), "encoding="),
        (bytes(range(256)), "binary"),
        (f"{PLAIN}0031,Paris,1,2,3\n", "line 32 has 5 cells"),
        (f'{HEADER}\n0031,Paris,1,"2\n{BODY}', "line 2 has a quote"),
        (HEADER, "no rows"),
        ("", "empty"),
        ("x,x\n1,2\n", "2 columns are named 'x'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_doubtful_file_is_refused_with_the_cause(saved, content, message):
    with pytest.raises(gm.InputError, match=message):
        gm.read(saved(content))


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet"])
def test_a_file_that_is_not_what_its_name_says_is_refused_by_name(saved, name):
    with pytest.raises(gm.InputError, match=name):
        gm.read(saved(PLAIN, name))


@pytest.mark.parametrize(
    "option", [{"sep": ";;"}, {"decimal": "x"}, {"skiprows": -1}, {"encoding": "runes"}]
)
def test_a_bad_option_is_named(saved, option):
    with pytest.raises(gm.InputError, match=next(iter(option))):
        gm.read(saved(PLAIN), **option)


def test_a_named_encoding_is_read(saved):
    table = gm.read(saved(PLAIN.encode("cp1252")), encoding="cp1252")
    pd.testing.assert_frame_equal(table, CUSTOMERS)


def test_a_first_row_of_numbers_is_data(saved):
    with pytest.warns(UserWarning, match="no header"):
        assert gm.read(saved("1.5,2\n3.5,7\n")).to_dict("list") == {"x0": [1.5, 3.5], "x1": [2, 7]}
    assert list(gm.read(saved("2019,2020\n3.5,7\n"))) == ["2019", "2020"]


def test_a_stray_word_among_numbers_is_refused_unless_its_column_is_left_out(saved):
    path = saved(f"{PLAIN}0031,Paris,3,about 5\n")
    with pytest.raises(gm.InputError, match=r"'spend', row 31 .*'about 5'"):
        prepare(path)
    assert prepare(path, columns={"spend": "ignore"}).encoding.numeric == ["orders"]


@pytest.mark.parametrize("rows", [70, 10_000])
def test_chunks_join_to_the_whole_table_wherever_they_end(saved, monkeypatch, rows):
    table = pd.concat([CUSTOMERS] * 20, ignore_index=True).replace("New York", 'New\n"York"')
    sums = f";;{table.orders.sum()};{continental(table.spend.sum())}\n"
    path = saved(table.to_csv(index=False, sep=";", decimal=",") + sums)
    monkeypatch.setattr(chunking, "_CHUNK_CELLS", 1)
    with warnings.catch_warnings(action="ignore"):
        chunks = list(read_chunks(path, rows))
    assert max(map(len, chunks)) <= rows
    pd.testing.assert_frame_equal(pd.concat(chunks), table)


def test_a_table_past_a_limit_is_refused_with_its_size(saved, monkeypatch):
    with pytest.raises(gm.InputError, match="2,001 columns"):
        prepare(np.zeros((3, 2001)))
    with pytest.raises(gm.InputError, match="30,000,000 rows"):
        prepare(np.broadcast_to(0.0, (30_000_000, 1)))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    with pytest.raises(gm.InputError, match=f"{len(PLAIN.encode()):,} bytes"):
        gm.read(saved(PLAIN))
