import numpy as np
import pandas as pd
import pytest

from tests.fits import short_fit

AWKWARD = 'x"; --'
CHANNELS = ["web", "O'Neil's\\", "Straße"]


def awkward_table(rows, seed):
    """Skew, a floor, gaps, dates and labels, under names that SQL would trip on."""
    rng = np.random.default_rng(seed)
    keen = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "order": rng.poisson(np.exp(0.5 + 0.7 * keen)),
            AWKWARD: np.where(rng.random(rows) < 0.04, np.nan, rng.lognormal(4 + keen, 0.5)),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "channel": np.array(CHANNELS)[np.digitize(keen + rng.normal(size=rows), [-0.5, 0.9])],
        }
    )


@pytest.fixture(scope="session")
def awkward_segments():
    kinds = {"order": "count", AWKWARD: "amount", "joined": "date", "channel": "category"}
    return short_fit(awkward_table(1200, 0), columns=kinds).segments(5)


@pytest.fixture
def next_month():
    return awkward_table(3000, 1)
