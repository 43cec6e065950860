import numpy as np
import pytest

from gibbsmix.tables.table import prepare


def transforms(data):
    return [scale.transform.name for scale in prepare(data).encoding.scales.values()]


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_groups_that_look_skewed_in_one_column_are_not_bent(seed):
    random = np.random.default_rng(seed)
    group = random.choice(4, 1500, p=[0.5, 0.3, 0.15, 0.05])
    first = random.normal(np.array([0, 1.5, 3.5, 6])[group], np.array([0.7, 1, 1.4, 2])[group])
    second = random.normal(np.array([0, 6, -6, 12])[group])
    assert transforms(first) != ["identity"]
    assert transforms(np.c_[first, second]) == ["identity", "identity"]


@pytest.mark.parametrize("groups", [1, 3])
def test_mildly_skewed_groups_keep_their_transform(groups):
    random = np.random.default_rng(0)
    logs = random.normal(0, 0.3, (1500, 3)) + 0.8 * np.eye(3)[np.arange(1500) % groups]
    assert "identity" not in transforms(np.exp(logs))
