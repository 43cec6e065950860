import numpy as np
import pandas as pd
import pytest

from gibbsmix import DataWarning
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
SPEND, RATING = RANDOM.normal(100, 9, 400), RANDOM.integers(1, 6, 400)
AGE, INCOME = RANDOM.integers(18, 81, 400), RANDOM.lognormal(10, 0.5, 400).round()


def beside_spend(name, values, **options):
    return prepare(pd.DataFrame({"spend": SPEND, name: values}), **options)


def with_codes(values, codes):
    return np.append(np.repeat(codes, 10), values[10 * len(codes) :])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        *((RATING, codes) for codes in ([99], [9], [98, 99], [-9, -8], [-99, 88], [-1])),
        *((AGE, codes) for codes in ([999], [-1], [-99], [9999])),
        *((INCOME, codes) for codes in ([-999], [9_999_999])),
        (RANDOM.normal(0, 1, 400), [-999.99]),
    ],
)
def test_a_code_far_outside_the_scale_is_missing_now_and_at_scoring(values, codes):
    table = beside_spend("x", with_codes(values, codes))
    assert table.frame.x.isna().sum() == 10 * len(codes)
    assert f"{codes[-1]} taken as missing" in table.decisions.reason["x"]
    encoding = Encoding.from_dict(table.encoding.to_dict())
    cells = encoding.encode(encoding.select({"spend": [100], "x": codes[:1]})[0])
    assert (cells.lower[0, 1], cells.upper[0, 1]) == (-np.inf, np.inf)


@pytest.mark.parametrize(
    "values",
    [
        with_codes(AGE, [99]),
        np.append(AGE[1:], 777_777),
        with_codes(INCOME, [99_999]),
        RANDOM.choice([9, 19, 29, 39, 99], 400),
        RANDOM.integers(-1, 4, 400),
        RANDOM.integers(0, 10, 400),
        RANDOM.normal(0, 60, 400).round(),
        np.append(RANDOM.poisson(1, 399).clip(0, 4), 9),
    ],
)
def test_a_value_that_belongs_to_the_scale_is_no_code(values):
    assert beside_spend("x", values).frame.x.notna().all()


@pytest.mark.parametrize(
    "options", [{"raw": True}, {"default_base": False}, {"columns": {"x": "measurement"}}]
)
def test_a_stated_model_keeps_its_values(options):
    assert beside_spend("x", with_codes(AGE, [999]), **options).frame.x.max() == 999


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        *((name, 1, 31) for name in ("day", "DayOfMonth", "last_contact_day")),
        *((name, 1, 12) for name in ("month_of_signup", "signupMonth")),
        *[("dow", 0, 6), ("order_hour_of_day", 0, 23), ("week_no", 1, 52), ("year", 2015, 2024)],
        *((name, 10_000, 99_999) for name in ("zip_home", "billing_postal_code", "PLZ", "zip5")),
    ],
)
def test_postal_codes_and_parts_of_dates_describe(name, low, high):
    values = np.linspace(low, high, 400).round()[np.argsort(np.argsort(SPEND + AGE))]
    table = beside_spend(name, values)
    assert (table.decisions.used[name], table.decisions.kind[name]) == (False, "category")
    assert name in table.frame


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cups_per_day", RATING),
        ("days", AGE % 31 + 1),
        ("tenure_month", AGE % 12 + 1),
        ("flights_this_month", RANDOM.poisson(2, 400) + 1),
        ("year_of_birth", 2020 - AGE),
        ("median_income_zip", INCOME),
    ],
)
def test_a_quantity_with_such_a_word_in_its_name_is_modelled(name, values):
    assert name in beside_spend(name, values).encoding.numeric


@pytest.mark.parametrize("name", ["spend_se", "SE", "stderr_spend", "Standard error of spend"])
def test_a_standard_error_is_no_feature(name):
    with pytest.warns(
        DataWarning, match=f"standard error of 'spend'.*errors={{'spend': '{name}'}}"
    ):
        assert beside_spend(name, INCOME).encoding.numeric == ["spend"]
    assert beside_spend(name, INCOME, columns={name: "model"}).encoding.numeric == ["spend", name]
