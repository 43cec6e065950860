"""A change of units is told from an extract, and a Dask table is scored like a whole one."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import gibbsmix as gm
from gibbsmix.segments.scoring import find_drift, score_part
from tests.fits import ROOT, short_fit


@pytest.fixture(scope="module")
def cdnow():
    table = pd.read_csv(ROOT / "data" / "cdnow_1997.csv")
    table["used"] = np.random.default_rng(0).normal(0.9, 0.2, len(table)).clip(max=1)
    return table, short_fit(table[::3], columns=list(table)[1:]).segments()


def faults(model, table):
    seen = score_part(model, table[:5])[1] + score_part(model, table[5:])[1]
    return find_drift(model, seen).faults


@pytest.mark.parametrize(("name", "factor"), [("spend", 100), ("spend", 1e-3), ("used", 100)])
def test_other_units_are_named_also_in_a_short_file(cdnow, name, factor):
    table, model = cdnow
    for rows in (table, table[:40]):
        (fault,) = faults(model, rows.assign(**{name: rows[name] * factor}))
        assert fault.startswith(f"{name!r} seems to be in other units")
        assert ("larger" if factor > 1 else "smaller") in fault


def test_no_extract_and_no_later_month_is_a_fault(cdnow):
    table, model = cdnow
    assert not faults(model, pd.read_csv(ROOT / "data" / "cdnow_1998.csv").assign(used=1))
    for name in model.encoding.numeric:
        for rows in (
            table.nlargest(10, name),
            table.nlargest(100, name),
            table.nsmallest(99, name),
        ):
            assert not faults(model, rows)


def test_a_dask_table_is_scored_like_a_whole_one_with_its_ids(fitted, segments):
    frame = fitted[0].sample(frac=1, random_state=0, ignore_index=True)
    for table in (frame, frame.drop(columns="customer_id")):
        parts = dd.from_pandas(table, npartitions=4)
        scored = segments.predict(parts.map_partitions(lambda part: part.loc[200:])).compute()
        pd.testing.assert_frame_equal(scored, segments.predict(table[200:]), check_index_type=False)


def test_a_dask_tables_warnings_reach_its_user(cdnow, fitted):
    table, model = cdnow
    cents = dd.from_pandas(table.assign(spend=100 * table["spend"]), npartitions=3)
    with pytest.warns(gm.DriftWarning, match="other units"):
        model.predict(cents).compute()
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 1, "protocol": "tcp"}
    with Client(processes=False, **options) as client:
        with pytest.warns(gm.DriftWarning):
            model.predict(cents).compute()
        assert len(client.get_events("warn")) == 1  # What a worker in another process would send.
    segments = short_fit(fitted[0], columns=["recency", "region"]).segments()
    assert "no known value" in faults(segments, fitted[0].assign(region="N"))[0]
    with pytest.warns(gm.DataWarning, match="no column 'region'"):
        segments.predict(dd.from_pandas(fitted[0].drop(columns="region"), npartitions=2))
