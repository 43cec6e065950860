"""Of a Dask DataFrame a sample is fitted, and every row is counted."""

import dask.dataframe as dd
import numpy as np
import pytest

from gibbsmix.api import large
from tests.fits import assert_same_draws, customers, short_fit


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(large, "SAMPLE_ROWS", 150)
    table = customers(900).sort_values("balance", ignore_index=True)
    return table.assign(spend=np.exp(table["spend"] / 10))


def test_a_sample_is_fitted_whatever_the_partitions_and_all_rows_are_counted(table):
    fit, other = (short_fit(dd.from_pandas(table, npartitions=n)) for n in (7, 2))
    assert_same_draws(fit, other)
    segments = fit.segments()
    assert (len(segments.labels), len(segments)) == (150, 3)
    labels = segments.predict(table)["segment"].to_numpy()
    profiles, spend = segments.profiles, table["spend"].groupby(labels).sum()
    assert profiles["customers"].tolist() == np.bincount(labels)[1:].tolist()
    np.testing.assert_allclose(profiles["share"], profiles["customers"] / 900)
    np.testing.assert_allclose(profiles["spend share"], spend / spend.sum())
    for text in (fit.summary(), segments.summary()):
        assert "a random sample of 150 of the 900 rows" in " ".join(text.split())
    assert fit.segments(like=segments).migration.index.name == "segment by the earlier model"


def test_a_short_one_is_fitted_whole(table):
    fit = short_fit(dd.from_pandas(table[::9], npartitions=3))
    assert_same_draws(fit, short_fit(table[::9]))
    assert "sample" not in repr(fit)
