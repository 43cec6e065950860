"""R-hat, ESS and MCSE agree with ArviZ, and stuck chains are never called converged."""

import arviz as az
import numpy as np
import pytest
from scipy import signal

from gibbsmix.core.convergence import judge, mcse, mixing


def chains(correlation=0.0, draws=1000):
    noise = np.random.default_rng(0).normal(size=(4, draws))
    return signal.lfilter([1], [1, -correlation], noise)


TRACES = {
    "independent": chains(),
    "slow": chains(0.95),
    "antithetic": chains(-0.5),
    "odd length": chains(0.5, 101),
    "counts": chains(0.8).round(),
    "heavy tails": np.sinh(2 * chains(0.5)),
    "one chain apart": chains(0.5) + np.array([[0], [0], [0], [1]]),
    "one chain wider": chains() * np.array([[1], [1], [1], [3]]),
}


@pytest.mark.parametrize("trace", TRACES.values(), ids=TRACES)
def test_diagnostics_match_arviz(trace):
    rhat, ess, tail = mixing(trace)
    assert rhat == pytest.approx(float(az.rhat(trace)), abs=1e-4)
    assert ess == pytest.approx(float(az.ess(trace)), rel=0.01)
    assert tail == pytest.approx(float(az.ess(trace, method="tail", prob=0.05)), rel=0.01)
    assert mcse(trace) == pytest.approx(np.asarray(az.mcse(trace)).item(), rel=0.01)


def held(partitions, draws=2000):
    return np.repeat(np.array(partitions)[:, None], draws, axis=1)


@pytest.mark.parametrize("rows", [60, 4000])
def test_chains_that_hold_one_partition_have_converged(rows):
    verdict = judge({"k": np.full((4, 2000), 3.0)}, held([np.arange(rows) % 3] * 4))
    assert verdict.converged


@pytest.mark.parametrize("rows", [60, 4000])
@pytest.mark.parametrize("chain_count", [4, 16])
@pytest.mark.parametrize("groups", [3, 60])
def test_one_chain_stuck_with_two_groups_merged_is_not_converged(rows, chain_count, groups):
    labels = np.arange(rows) % groups
    partitions = held([labels] * (chain_count - 1) + [labels.clip(max=groups - 2)], 500)
    assert not judge({"k": partitions.max(axis=2) + 1.0}, partitions).converged


@pytest.mark.parametrize("rows", [60, 4000])
def test_chains_stuck_in_different_partitions_with_equal_traces_are_not_converged(rows):
    row = np.arange(rows)
    partitions = held([row % 2, row % 2, row // 2 % 2, row // 2 % 2])
    assert not judge({"k": np.full((4, 2000), 2.0)}, partitions).converged


@pytest.mark.parametrize("rows", [60, 4000])
def test_agreement_on_the_rows_does_not_excuse_a_slow_k(rows):
    verdict = judge({"k": chains(0.999, 2000)}, held([np.arange(rows) % 3] * 4))
    assert list(verdict.failures) == ["k"]


def test_a_tail_that_is_seldom_left_is_not_converged():
    trace = chains(0.0, 2000)
    trace[:, 930:1070] += 5
    assert mixing(trace).r_hat < 1.01
    assert mixing(trace).ess > mixing(trace).ess_tail
    assert mixing(trace).ess_tail < 400


def test_a_long_trace_is_judged_on_all_its_draws():
    trace = chains(0.0, 20_000)
    trace[:, 1::2] += np.array([[0], [0], [0], [1]])
    trace[3, ::2] += 0.2
    assert az.rhat(trace[:, ::2]) < 1.01 < az.rhat(trace)
    assert not judge({"k": trace}, held([np.zeros(9, int)] * 4)).converged


def test_stuck_chains_have_the_ess_that_arviz_gives_them():
    trace = np.repeat(np.arange(4.0)[:, None], 1000, axis=1)
    assert mixing(trace).ess == pytest.approx(float(az.ess(trace)), rel=0.01)
    assert mixing(trace).ess < 5


def test_the_draws_that_are_asked_for_are_about_enough():
    trace, labels = chains(0.97, 100_000), held([np.zeros(9, int)] * 4)
    verdict = judge({"k": trace[:, :1000]}, labels)
    needed = 400 / 4 * (1 + 0.97) / (1 - 0.97)
    assert needed / 2 < 1000 + verdict.more_draws < 3 * needed


@pytest.mark.parametrize("draws", [1, 10])
@pytest.mark.parametrize("rows", [60, 4000])
def test_a_few_draws_are_not_converged(rows, draws):
    assert not judge({"k": np.ones((4, draws))}, held([np.zeros(rows, int)] * 4, draws)).converged


def test_chains_that_are_far_from_mixing_give_no_length():
    labels = held([np.zeros(9, int)] * 4)
    assert judge({"k": chains(0.97, 2000)}, labels).is_estimable
    verdict = judge({"k": chains(0.9999, 2000)}, labels)
    assert not verdict.is_estimable
    assert verdict.more_draws == 2000
