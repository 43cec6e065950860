import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gibbsmix import InputError
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.table import prepare

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "customer_id": [f"C{number}" for number in range(500)],
        "height": RANDOM.normal(170, 9, 500),
        "spend": RANDOM.lognormal(4, 1, 500),
        "orders": RANDOM.negative_binomial(1, 0.2, 500),
        "city": ["Atlantis", "Mu", *RANDOM.choice(["Oslo", "Rome"], 498)],
    }
)
TABLE = prepare(FRAME, columns={"city": "category"})
ENCODING = TABLE.encoding
property_test = settings(derandomize=True, deadline=None, max_examples=50)


def encode(data, encoding=ENCODING):
    return encoding.encode(encoding.select(data)[0])


def test_new_data_is_matched_by_name_whatever_its_case_padding_and_order():
    frame, ids = ENCODING.select(FRAME.iloc[:, ::-1].rename(columns=lambda n: f" {n.upper()}"))
    assert list(frame) == ["height", "spend", "orders", "city"]
    pd.testing.assert_index_equal(ids, TABLE.ids)
    np.testing.assert_array_equal(ENCODING.encode(frame).lower, TABLE.cells.lower)
    with pytest.raises(InputError, match="no column 'spend'"):
        ENCODING.select(FRAME.drop(columns="spend"))


def test_an_array_holds_all_the_columns_or_the_modelled_ones():
    for array in (FRAME.to_numpy(), FRAME.iloc[:, 1:].to_numpy()):
        np.testing.assert_array_equal(encode(array).upper, TABLE.cells.upper)
    with pytest.raises(InputError, match="2 columns and the model needs 4"):
        ENCODING.select(np.ones((3, 2)))


def test_rare_levels_are_missing_as_unseen_ones_are():
    assert ENCODING.levels == {"city": ["Oslo", "Rome"]}
    assert TABLE.cells.codes[:2, 0].tolist() == [-1, -1]
    cells = encode(FRAME.head(3).assign(city=["Bern", None, " ROME"]))
    assert cells.codes[:, 0].tolist() == [-1, -1, 1]
    assert cells.codes.dtype == cells.levels.dtype == np.int32


@pytest.mark.filterwarnings("error::RuntimeWarning")
@property_test
@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=4))
def test_a_row_is_encoded_the_same_alone_and_in_a_batch(values):
    batch = FRAME.head(len(values)).assign(height=values, spend=values, orders=values)
    together, alone = encode(batch), encode(batch.tail(1))
    np.testing.assert_array_equal(together.lower[-1], alone.lower[0])
    np.testing.assert_array_equal(together.upper[-1], alone.upper[0])
    assert ((alone.lower <= alone.upper) & (alone.lower <= 30) & (alone.upper >= -30)).all()


def test_one_gap_late_in_a_long_table_leaves_the_other_cells_exact():
    array = RANDOM.normal(size=(40_000, 2))
    array[-1, 1] = np.nan
    cells = prepare(array).cells
    np.testing.assert_array_equal(cells.lower == cells.upper, ~np.isnan(array))


@property_test
@given(st.sampled_from(ENCODING.numeric), st.floats(-30, 30))
def test_the_latent_map_has_its_inverse_and_its_jacobian(name, latent):
    below, value, above = ENCODING.from_latent(name, latent + np.array([-1e-6, 0, 1e-6]))
    assert ENCODING.to_latent(name, value) == pytest.approx(latent, abs=1e-9)
    slope = 2e-6 / (above - below)
    assert ENCODING.log_jacobian(name, value) == pytest.approx(np.log(slope), abs=1e-4)


def test_a_decoded_row_has_cells_that_hold_its_latents():
    latent = RANDOM.normal(size=(300, 3)).clip(-2, 3)
    rows = ENCODING.decode(latent, RANDOM.integers(0, 2, (300, 1)))
    assert (rows.orders == rows.orders.round().clip(0)).all()
    cells = encode(rows)
    assert ((cells.lower <= latent + 1e-9) & (latent <= cells.upper + 1e-9)).all()


def test_modelled_dates_are_read_in_the_fitted_order_and_decode_to_dates():
    days = pd.date_range("2024-01-01", periods=200).repeat(2)
    table = prepare({"since": days.strftime("%d/%m/%Y")}, columns=["since"])
    frame, _ = table.encoding.select({"since": ["01/02/2024"]})
    latent = table.encoding.to_latent("since", frame.since)
    assert table.encoding.decode(latent[:, None]).since[0] == pd.Timestamp("2024-02-01")


def test_the_saved_form_is_exact_and_holds_no_value_of_one_row():
    text = json.dumps(ENCODING.to_dict(), allow_nan=False, sort_keys=True)
    restored = Encoding.from_dict(json.loads(text))
    assert restored == ENCODING
    assert restored.numeric == ENCODING.numeric
    assert "Atlantis" not in text
    numbers = np.array(re.findall(r"-?\d+\.\d+", text), dtype=float)
    assert not np.isin(FRAME[["height", "spend"]], numbers).any()
    with pytest.raises(InputError, match="damaged"):
        Encoding.from_dict({"numeric": [{}]})


def test_new_dates_that_show_another_order_are_read_in_it():
    table = prepare({"since": pd.date_range("2024-01-01", periods=200)}, columns=["since"])
    frame, _ = table.encoding.select({"since": ["01/02/2024", "31/01/2024"]})
    assert frame.since.dt.strftime("%m-%d").tolist() == ["02-01", "01-31"]
