"""A column that was left out is pointed out if, and only if, it differs strongly by segment."""

import numpy as np
import pandas as pd
import pytest

from gibbsmix.profiles.left_out import telling
from gibbsmix.tables.table import prepare


def test_the_share_is_that_of_the_variation_between_segments():
    rng, labels = np.random.default_rng(0), np.arange(4000) % 2
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=4000),
            "plan": np.array(["basic", "gold"])[labels ^ (rng.random(4000) < 0.1)],
            "income": np.exp(9 * labels + rng.random(4000)),
            "age": labels + 3 * rng.normal(size=4000),
        }
    )
    # A flag that errs one time in ten correlates at 0.8. Halves explain 3/4 of ranks' variance.
    expected = {"income": 0.75, "plan": 0.64}
    assert telling(prepare(frame, columns=["x"]), labels) == pytest.approx(expected, abs=0.04)


def test_idle_columns_of_a_small_table_raise_no_alarm():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 100))).add_prefix("x")
    assert telling(prepare(frame, columns=["x0"]), np.arange(20) % 5) == {}
