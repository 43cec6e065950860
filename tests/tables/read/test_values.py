import datetime

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.tables.table import prepare

INPUTS = "tests/tables/inputs"
SPEND = np.random.default_rng(0).normal(100, 9, 120)
IDLE = pd.Series(pd.to_timedelta(np.random.default_rng(1).integers(-9, 900, 120) * 7, "h"))


@pytest.mark.parametrize(
    "spell",
    [str, lambda idle: str(idle.to_pytimedelta()), lambda idle: idle.floor("s").isoformat()],
    ids=["pandas", "python", "iso"],
)
def test_durations_are_modelled_in_days(tmp_path, spell):
    frame = pd.DataFrame({"spend": SPEND, "idle": IDLE.map(spell).mask(IDLE.index == 5)})
    frame.to_csv(tmp_path / "table.csv", index=False)
    table = prepare(tmp_path / "table.csv")
    assert table.encoding.numeric == ["spend", "idle"]
    np.testing.assert_allclose(table.frame.idle, (IDLE / pd.Timedelta("1D")).mask(IDLE.index == 5))


def test_whole_days_are_durations_too():
    assert prepare(f"{INPUTS}/durations.csv").frame.iloc[0].round(2).tolist() == [
        90.83,
        258,
        267.57,
    ]


@pytest.mark.parametrize("style", ["%d/%m/%y", "%m-%d-%y %H:%M", "%d-%b-%y"])
@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("dob", 1930, 2020), ("geboren", 1945, 1999), ("joined", 1996, 2024), ("ends", 2024, 2045)],
)
def test_two_digit_years_fall_in_the_right_century(style, name, first, last):
    days = pd.Series(pd.date_range(str(first), str(last), 120).floor("D"))
    table = prepare({"spend": SPEND, name: days.dt.strftime(style)}, columns=["spend", name])
    assert table.frame[name].tolist() == days.tolist()
    alone, _ = table.encoding.select({"spend": [1.0], name: days[:1].dt.strftime(style)})
    assert alone[name][0] == days[0]


def test_an_encoding_without_a_century_reads_years_as_it_did():
    table = prepare(f"{INPUTS}/two_digit_years.csv", columns=["date_of_birth"])
    assert table.frame.date_of_birth.dt.year.between(1945, 1999).all()
    saved = table.encoding.to_dict()
    assert type(table.encoding).from_dict(saved) == table.encoding
    del saved["latest_years"]
    frame, _ = type(table.encoding).from_dict(saved).select({"date_of_birth": ["26/09/49"]})
    assert frame.date_of_birth[0].year == 2049


@pytest.mark.parametrize("bare", [2, 30])
def test_serial_numbers_among_a_workbooks_dates_are_dates(tmp_path, bare):
    days = [datetime.datetime(2024, 1, 1) + datetime.timedelta(day) for day in range(120)]
    cells = pd.Series([45292 + day for day in range(bare)] + days[bare:], dtype=object)
    pd.DataFrame({"spend": SPEND, "seen": cells}).to_excel(tmp_path / "book.xlsx", index=False)
    assert prepare(tmp_path / "book.xlsx").frame.seen.tolist() == days


@pytest.mark.parametrize(
    "options", [["1,3", "2", "2,4", "1,2"], ["3,1", "1,2,4", "2", "4"], ["1, 3", "2", "2, 10", "3"]]
)
def test_ticked_options_are_labels_and_leave_thousands_alone(tmp_path, options):
    incomes = [f"{thousands},000" for thousands in range(20, 140)]
    pd.DataFrame({"income": incomes, "apps": options * 30}).to_csv(tmp_path / "a.csv", index=False)
    table = gm.read(tmp_path / "a.csv")
    assert table.apps[:4].tolist() == options
    assert table.income.tolist() == list(range(20_000, 140_000, 1000))
    assert list(prepare(table).frame.apps.cat.categories) == sorted(options)


def test_decimal_commas_that_could_be_options_decide_no_other_column(tmp_path):
    grades = pd.DataFrame({"grade": ["1,3", "3,1", "2", "2,2"]})
    grades.to_csv(tmp_path / "a.csv", index=False)
    assert gm.read(tmp_path / "a.csv").grade.tolist() == [1.3, 3.1, 2, 2.2]
    grades.assign(income="130,000").to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(gm.InputError, match=r"'income'.*decimals or thousands"):
        gm.read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("na_values", "gaps"),
    [(99, [2, 1, 0]), ([99, "refused"], [2, 2, 1]), ({"A": "99"}, [2, 0, 0]), (-9999, [0, 1, 0])],
)
def test_na_values_are_gaps_however_the_number_is_written(tmp_path, na_values, gaps):
    (tmp_path / "a.csv").write_text('a,b,c\n99,99,x\n99.0,refused,refused\n"99,000","-9,999",y\n')
    assert gm.read(tmp_path / "a.csv", na_values=na_values).isna().sum().tolist() == gaps


def test_na_values_apply_to_parquet(tmp_path):
    pd.DataFrame({"a": [1, 0, 5], "b": [0.0, 2, 3]}).to_parquet(tmp_path / "a.parquet")
    assert gm.read(tmp_path / "a.parquet", na_values=0).count().tolist() == [2, 2]


def test_a_survey_export_keeps_its_options_and_its_incomes():
    assert gm.read(f"{INPUTS}/ticked_options.csv").iloc[2].tolist() == [69, 38_000, "1,2"]


@pytest.mark.parametrize("cell", ["99999999 days", "a week"])
def test_a_cell_that_is_no_duration_is_refused_with_its_row(cell):
    with pytest.raises(gm.InputError, match=f"row 120 .*'{cell}', which is not a duration"):
        prepare({"idle": [*IDLE[1:].map(str), cell]})
