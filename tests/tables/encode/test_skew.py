import numpy as np
import pytest

from gibbsmix.tables.table import prepare


def transforms(data):
    return [scale.transform.name for scale in prepare(data).encoding.scales.values()]


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_groups_that_look_skewed_in_one_column_are_not_bent(seed):
    random = np.random.default_rng(seed)
    group = random.choice(4, 600, p=[0.4, 0.35, 0.18, 0.07])
    first = random.normal(np.array([0, 1, 2.2, 4])[group], np.array([0.6, 0.8, 1.1, 1.6])[group])
    second = random.normal(np.array([0, 6, -6, 12])[group])
    assert transforms(first) != ["identity"]
    assert transforms(np.c_[first, second]) == ["identity", "identity"]


@pytest.mark.parametrize("groups", [1, 3])
def test_mildly_skewed_groups_keep_their_transform(groups):
    random = np.random.default_rng(0)
    logs = random.normal(0, 0.3, (1500, 3)) + 0.8 * np.eye(3)[np.arange(1500) % groups]
    assert "identity" not in transforms(np.exp(logs))


@pytest.mark.parametrize("seed", range(6))
def test_a_transform_opens_no_gap_below_the_bulk_of_a_heavy_tail(seed):
    random = np.random.default_rng(seed)
    spend = np.append(30 + random.lognormal(6, 1.4, 2000), random.uniform(3, 30, 10))
    latent = np.sort(prepare(spend).cells.lower[:, 0])
    assert np.diff(latent[:100]).max() < 0.6
    assert latent[0] > -4.5


def test_plain_skew_in_a_small_table_is_transformed():
    assert "identity" not in transforms("tests/tables/inputs/two_header_rows.csv")


def test_skewed_columns_that_move_together_are_all_transformed():
    random = np.random.default_rng(0)
    logs = 0.4 * random.normal(size=(600, 1)) + 0.07 * random.normal(size=(600, 3))
    assert "identity" not in transforms(np.exp(logs))
