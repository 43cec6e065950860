"""Why a row is in its segment."""

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from tests.fits import ROOT, short_fit


@pytest.fixture(scope="module")
def corner():
    """Three groups: one differs from the first in x alone, and one in y alone."""
    truth = np.repeat([0, 1, 2], [150, 100, 50])
    x = np.random.default_rng(0).normal(size=(300, 3)) + 40 * np.eye(4)[[3, 0, 1]][truth, :3]
    frame = pd.DataFrame(x, columns=["x", "y", "idle"])
    return frame, truth, short_fit(frame, raw=True).segments()


def test_the_column_that_parts_two_groups_decides_even_far_from_their_border(corner):
    frame, truth, segments = corner
    why = segments.explain(frame)
    np.testing.assert_array_equal(why["segment"], segments.labels)
    assert (why["runner_up"][truth > 0] == 1).all()
    assert why["columns"][truth == 1].tolist() == [["x"]] * 100
    assert why["columns"][truth == 2].tolist() == [["y"]] * 50
    row = segments.explain(pd.DataFrame({"x": [41.0], "y": 0.0, "idle": 0.0}))
    median = segments.profiles.loc[1, "x median"]
    assert row["reason"].item() == f"x is 41 ({median:.3g} in segment 1)"


@pytest.mark.parametrize("n", [1, 7])
def test_a_saved_model_names_the_two_most_probable_segments(fitted, tmp_path, n):
    frame, _, fit = fitted
    fit.segments(n).save(tmp_path / "model.nc")
    model, rows = gm.load(tmp_path / "model.nc"), frame[::5].assign(orders=np.nan)
    why, chances = model.explain(rows), np.sort(model.predict_proba(rows), axis=1)
    assert list(why.index) == list(rows["customer_id"])
    np.testing.assert_array_equal(why["probability"], chances[:, -1])
    if n == 1:
        assert why["runner_up"].isna().all()
        assert (why["reason"] == "").all()
    else:
        np.testing.assert_array_equal(why["runner_up_probability"], chances[:, -2])
        assert (why["runner_up"] != why["segment"]).all()


def test_a_model_of_release_0_1_0_explains_too():
    rows = pd.read_csv(ROOT / "tests/fixtures/tiers_format_1.csv")
    why = gm.load(ROOT / "tests/fixtures/tiers_format_1.nc").explain(rows)
    np.testing.assert_array_equal(why["segment"], rows["segment"])
    assert (why["reason"] != "").mean() > 0.9
