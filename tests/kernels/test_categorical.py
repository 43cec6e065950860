"""The switches of categorical columns, against a sum over partitions and switches."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import special

import gibbsmix as gm
from gibbsmix.kernels.fields import base_fields
from gibbsmix.posterior.likelihood import log_likelihood
from tests import harness, reference
from tests.harness import ALL_MOVES, LEVEL_MASS, PRIORS, ROWS, cells_of, fixed_base

CODES = np.array([[0, 0, 0, -1, 2, 2, 2], [1, 1, 1, 0, 0, 0, 0], [0, 1, 0, 1, 0, 1, -1]]).T
LEVELS, PRIOR = np.array([3, 2, 2]), PRIORS["pitman_yor"]


def exact_posterior(columns, rows=slice(None)):
    """The grid is the settings of the switches."""
    x, codes = ROWS[:7, :columns][rows], CODES[rows]
    settings = np.array(list(itertools.product([0, 1], repeat=3)))
    settings = settings[settings.sum(axis=1) >= (0 if columns else 2)]
    apart = np.hstack(
        [reference.log_categorical(codes[:, [c]], LEVELS[[c]], LEVEL_MASS) for c in range(3)]
    )
    together = apart[reference.all_partitions(len(x))[0].max(axis=1).argmin()]
    value = apart @ settings.T + together @ (1 - settings.T)
    value -= np.log(special.comb(3, settings.sum(axis=1)))
    if columns:
        value += reference.log_likelihoods(x, fixed_base(columns))
    return settings, reference.Exact(PRIOR, len(x), value)


def switched_fit(columns, draws):
    cells = cells_of(ROWS[:7, :columns], codes=CODES, levels=LEVELS)
    base = replace(gm.Gaussian(*fixed_base(1)) if columns else gm.Gaussian(), relevance=True)
    fit = harness.fit_cells(cells, PRIOR, base, ALL_MOVES, draws=draws)
    bases = np.array([snapshot.base_values for snapshot in fit.posterior.draws.snapshots])
    switches = base_fields(fit.posterior.measure).to_arrays(bases)["switches"]
    return fit, switches.reshape(4, -1, 3)


@pytest.mark.parametrize("columns", [0, 1])
def test_switches_are_exact(columns):
    (fit, switches), (settings, exact) = switched_fit(columns, 10_000), exact_posterior(columns)
    harness.assert_matches(fit, exact)
    reference.assert_chain_mean(switches, exact.grid @ settings)


def test_log_posterior_includes_the_switches():
    (fit, switches), (settings, exact) = switched_fit(1, 50), exact_posterior(1)
    visited = reference.together(np.concatenate(fit.posterior.draws.partitions))
    same = (reference.together(exact.labels)[:, None] == visited).all(axis=(2, 3))
    setting = (settings[:, None] == np.concatenate(switches)).all(axis=2).argmax(axis=0)
    expected = exact.log_joint[same.argmax(axis=0), setting]
    assert np.ptp(fit.posterior.draws.traces["log_posterior"].ravel() - expected) < 1e-9


def test_a_row_left_out_has_its_exact_probability_under_switches():
    posterior = switched_fit(1, 2000)[0].posterior
    reciprocal = np.exp(-log_likelihood(posterior, posterior.draws.snapshots)).reshape(4, -1, 7)
    without = [exact_posterior(1, np.arange(7) != row)[1].log_evidence for row in range(7)]
    reference.assert_chain_mean(reciprocal, np.exp(without - exact_posterior(1)[1].log_evidence))
