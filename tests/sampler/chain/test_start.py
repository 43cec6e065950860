"""Chains start on both sides of K, and never all in one wrong mode."""

import numpy as np
import pytest

import gibbsmix as gm
from gibbsmix.core.partitions import adjusted_rand
from tests.fits import short_fit


@pytest.mark.parametrize("seed", range(5))
def test_three_groups_are_found_beside_a_hundred_columns_of_noise(seed):
    rng, truth = np.random.default_rng(seed), np.arange(600) % 3
    x = rng.normal(size=(600, 103))
    x[np.arange(600), truth] += 7 / np.sqrt(2)
    assert adjusted_rand(short_fit(x, chains=4, seed=seed).partition(), truth) > 0.9


def test_chains_begin_on_both_sides_of_the_posterior_of_k():
    k = short_fit("data/cdnow_1997.csv", chains=4, warmup=0, draws=1).k
    # Four chains of 200,000 iterations give a mean of 13.
    assert k[1::2].max() < 13 < k[::2].min()


@pytest.mark.parametrize("rows", [600, 3000])
def test_a_chain_from_below_keeps_sixty_groups_that_stand_apart(rows):
    truth = np.arange(rows) % 60
    x = np.random.default_rng(0).normal(8 * np.column_stack(divmod(truth, 8)))
    below = short_fit(x, warmup=50, draws=1).partition_draws.to_numpy()[1, 0]
    assert adjusted_rand(below, truth) > 0.9


def test_a_start_keeps_within_the_clusters_that_the_prior_allows():
    x = 20.0 * (np.arange(300) % 6)[:, None] + np.random.default_rng(0).normal(size=(300, 2))
    assert short_fit(x, gm.FiniteMixture(2), warmup=0).k.max() == 2
