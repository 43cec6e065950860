"""Tables with more numeric columns than the factor covariance holds."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.api.fit import lay_out_base
from gibbsmix.tables.table import prepare


@pytest.fixture(scope="module")
def frame():
    """The last 3 columns show the groups plainly, and the 20 before them only together."""
    rng, groups = np.random.default_rng(0), np.arange(500) % 2
    x = rng.normal(size=(500, 700))
    x[:, -3:] += 4 * groups[:, None]
    x[:, -23:-3] += 1.5 * groups[:, None]
    return pd.DataFrame(x).add_prefix("x").mask(rng.random(x.shape) < 0.01)


def test_the_columns_that_show_groups_are_among_those_that_are_modelled(frame):
    table = prepare(frame, columns={"x0": "model"})
    used = table.decisions["used"]
    assert used.sum() == 400
    assert used.iloc[-23:].all()
    assert used["x0"]
    assert list(table.frame) == list(frame)
    assert table.decisions["reason"][~used].str.contains("not among the 400").all()
    assert lay_out_base(table, gm.Gaussian()).covariance == "factor"


@pytest.mark.parametrize("options", [{"raw": True}, {"default_base": False}])
def test_raw_numbers_and_a_stated_base_keep_every_column(frame, options):
    assert prepare(frame.iloc[:60, :401].fillna(0), **options).decisions["used"].all()
