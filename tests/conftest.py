"""What tests of several layers share."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import gibbsmix as gm

# Property tests are seeded, and are never failed by a slow machine.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def shoppers(rows=600, seed=0, shares=(0.5, 0.3, 0.2)):
    """Three plain groups with an id, a count, an amount and a category, and their true labels."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(shares)), (rows * np.array(shares)).round().astype(int))
    frame = pd.DataFrame(
        {
            "customer_id": [f"{i:05d}" for i in rng.permutation(len(truth))],
            "recency": rng.normal(np.array([200, 40, 120, 300])[truth], 10),
            "orders": rng.poisson(np.array([2, 12, 30, 60])[truth]),
            "spend": rng.lognormal(np.array([3, 5, 7, 9])[truth], 0.3).round(2),
            "region": np.where(rng.random(len(truth)) < 0.2 + 0.3 * truth, "north", "south"),
        }
    )
    return frame, truth


@pytest.fixture(scope="session")
def make_shoppers():
    return shoppers


@pytest.fixture(scope="session")
def fitted():
    frame, truth = shoppers()
    return frame, truth, gm.fit(frame, seed=1, progress=False)


@pytest.fixture
def segments(fitted):
    return fitted[2].segments()
