"""Small models to test on, and ways to run the sampler on cells and hyperpriors given outright."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

import gibbsmix as gm
from gibbsmix.api.fit import fit_table, lay_out_model
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.core.cells import Cells
from gibbsmix.kernels.gaussian import hyperparameters
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.runs.stopping import Settings, begin
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.people import People
from gibbsmix.tables.table import Table, prepare
from tests.reference import Base, assert_chain_mean, together

PRIORS = {
    "dirichlet": gm.DirichletProcess(1.3),
    "pitman_yor": gm.PitmanYor(0.4, 0.6),
    "ngg": gm.NGG(0.5, 1.5),
    "finite": gm.FiniteMixture(4, 0.6),
    "random_finite": gm.FiniteMixture(stats.poisson(3, loc=1), 1.7),
}
MOVES = {
    "collapsed": Moves(1, 0.0, 0.0),
    "split_merge": Moves(0, 0.0, 3.0),
    "few_anchors": Moves(1, 0.17, 0.0),
    "half_anchors": Moves(1, 0.5, 0.0),
    "most_anchors": Moves(1, 0.8, 0.0),
    "anchors_in_pieces": Moves(3, 0.3, 0.0),
}
ALL_MOVES = Moves(2, 0.3, 1.0)
COVARIANCES = ("full", "diagonal", "shared")
LEVEL_MASS = 0.7
ROWS = np.array(
    [
        [-1.31, -0.82, 0.43],
        [-0.94, -1.15, 0.12],
        [-0.42, 0.27, -0.71],
        [0.13, -0.24, 0.95],
        [0.86, 1.22, -0.33],
        [1.47, 0.68, 0.58],
        [1.05, -0.51, -1.24],
        [2.21, 1.73, 1.36],
    ]
)

# Hyperpriors whose cap and floor both cut off much of their law.
KAPPA, KAPPA_CAP = gm.Gamma(2.0, 4.0), 0.6
MEAN = gm.Normal(0.3, 0.8)
VARIANCE, VARIANCE_FLOOR = gm.Gamma(3.0, 6.0), 0.35
DOF_FLOOR, LOG_DOF_EXCESS = 3.0, gm.Normal(1.0, 0.7)
LEARNABLE = ("mean", "mean_precision", "scale", "dof")


def fixed_base(columns, covariance="full"):
    """No symmetry that could hide a swapped index."""
    scale = np.array([[1.6, 0.5, -0.3], [0.5, 2.1, 0.4], [-0.3, 0.4, 1.8]])[:columns, :columns]
    scale = np.diag(np.diag(scale)) if covariance == "diagonal" else scale
    return Base(np.array([0.2, -0.3, 0.1])[:columns], 0.4, 4.5, scale, covariance)


def cells_of(lower, upper=None, codes=None, levels=()):
    codes = np.zeros((len(lower), 0)) if codes is None else codes
    upper = lower if upper is None else upper
    return Cells(lower, upper, np.array(codes, np.int32), np.array(levels, np.int32))


def interval_cells(categories=False):
    """Six rows of two columns, with a step, a floor and a gap."""
    lower, upper = ROWS[:6, :2].copy(), ROWS[:6, :2].copy()
    lower[4, 0], upper[4, 0] = 0.0, 1.5
    lower[1, 1], upper[1, 1] = -np.inf, -0.5
    lower[2, 0], upper[2, 0] = -np.inf, np.inf
    if categories:
        return cells_of(lower, upper, [[0], [0], [2], [-1], [1], [1]], [3])
    return cells_of(lower, upper)


def table_of(cells):
    """A table whose units are those of its cells."""
    scales = {f"x{j}": Scale(0.0, 1.0) for j in range(cells.lower.shape[1])}
    levels = {f"c{j}": list("abcdefgh"[:count]) for j, count in enumerate(cells.levels)}
    frame = pd.DataFrame(cells.centres(), columns=list(scales))
    encoding, people = Encoding(scales, levels, raw=True), People(np.arange(cells.rows))
    return Table(frame, frame.index, pd.DataFrame(), encoding, cells, people)


def with_hyperpriors(measure, learn):
    """The measure with `LEVEL_MASS`, and with the hyperpriors above on the named parameters."""
    kernel, laws = measure.start, measure.laws
    for start, end in zip(kernel.level_starts, kernel.level_starts[1:], strict=False):
        kernel.values[start:end] = LEVEL_MASS
        kernel.values[start] = LEVEL_MASS * (end - start - 1)
    if "mean" in learn:
        laws.columns[hyperparameters.MEAN_CENTRE] = MEAN.mean
        laws.columns[hyperparameters.MEAN_PRECISION] = MEAN.sd**-2
    if "scale" in learn:
        laws.columns[hyperparameters.SCALE_SHAPE] = VARIANCE.shape
        laws.columns[hyperparameters.SCALE_RATE] = VARIANCE.rate
        laws.columns[hyperparameters.SCALE_FLOOR] = VARIANCE_FLOOR
    if "mean_precision" in learn:
        laws = laws._replace(kappa_shape=KAPPA.shape, kappa_rate=KAPPA.rate, kappa_cap=KAPPA_CAP)
    if "dof" in learn:
        mean, sd = LOG_DOF_EXCESS.mean, LOG_DOF_EXCESS.sd
        laws = laws._replace(dof_floor=DOF_FLOOR, dof_log_mean=mean, dof_log_sd=sd)
    return replace(measure, laws=laws._replace(scale_per_dof=True, active=bool(learn)))


def fit_rows(x, prior, base, moves=None, draws=20_000, seed=1):
    """Fit exact rows as `gm.fit(raw=True)` does, with a choice of moves."""
    base = gm.Gaussian(*base) if isinstance(base, Base) else base
    settings = Settings(4, draws, 500, moves=moves)
    return fit_table(prepare(x, raw=True), prior, base, settings, seed, Surroundings())


def fit_cells(cells, prior, base, moves=None, learn=(), draws=20_000, seed=1, warmup=500):
    """Fit cells, starting from `base`. No default of the package enters the model."""
    table, settings = table_of(cells), Settings(4, draws, warmup, moves=moves)
    if isinstance(base, Base):
        base = gm.Gaussian(*base) if cells.lower.shape[1] else gm.Gaussian()
    model = lay_out_model(table, prior, base, seed)
    model = replace(model, measure=with_hyperpriors(model.measure, learn))
    run = begin(model, settings, seed)
    return gm.Fit(table, base, model, *finish(table, model, run, settings, Surroundings()))


def assert_k_matches(k, pmf):
    """On the distribution function, where neither tail is too rare for a standard error."""
    cdf = np.cumsum(pmf)
    common = np.flatnonzero((cdf > 0.005) & (cdf < 0.995))
    assert len(common) >= 2
    assert_chain_mean(k[..., None] <= common + 1, cdf[common])


def assert_matches(fit, exact):
    """The law of K and the similarity matrix are the exact ones, within Monte Carlo error."""
    assert_k_matches(fit.k, exact.k_pmf)
    a, b = np.triu_indices(exact.labels.shape[1], 1)
    assert_chain_mean(together(fit.posterior.draws.partitions)[..., a, b], exact.similarity[a, b])
