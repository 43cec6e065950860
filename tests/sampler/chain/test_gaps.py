"""Rows are cut where there is a gap, and nowhere else."""

import numpy as np
import pytest

from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.sampler.chain.gaps import cut_at_gaps

RNG = np.random.default_rng


@pytest.mark.parametrize("shape", [(20, 1), (600, 100), (5000, 3), (50, 0)])
def test_one_gaussian_is_one_part(shape):
    assert not cut_at_gaps(RNG(0).normal(size=shape), 10, RNG(1)).any()


@pytest.mark.parametrize(("columns", "step"), [(1, 9.0), (30, 1.5)], ids=["column", "axis"])
def test_groups_are_parted_along_a_column_or_a_principal_axis(columns, step):
    truth, x = np.arange(600) % 3, RNG(0).normal(size=(600, 60))
    x[:, :columns] += step * truth[:, None]
    assert adjusted_rand(cut_at_gaps(x, 10, RNG(1)), truth) > 0.98
    assert cut_at_gaps(x, 2, RNG(1)).max() == 1
