"""The base's hyperpriors as laws that can be drawn from and evaluated, outside the sampler.

Both functions go by the names of `Measure.sampled`, with leading axes for the draws.
"""

import numpy as np
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv

from gibbsmix.core.arrays import Floats
from gibbsmix.core.hyperpriors import log_gamma, log_normal
from gibbsmix.kernels.gaussian import hyperparameters as hyper
from gibbsmix.kernels.layout import DOF
from gibbsmix.kernels.measure import Measure


def log_hyperpriors(measure: Measure, values: dict[str, Floats]) -> dict[str, Floats]:
    """Each one's log density, as its law is stated. A floor or a cap only changes the constant."""
    laws, sampled, logs = measure.laws, measure.sampled, {}
    dof = values["dof"] if "dof" in sampled else measure.start.values[DOF]
    if "mean_precision" in sampled:
        kappa = values["mean_precision"]
        logs["mean_precision"] = log_gamma(kappa, laws.kappa_shape, laws.kappa_rate)
    if "dof" in sampled:
        excess = np.log(dof - laws.dof_floor)
        logs["dof"] = log_normal(excess, laws.dof_log_mean, laws.dof_log_sd) - excess
    if "mean" in sampled:
        centre, precision = laws.columns[[hyper.MEAN_CENTRE, hyper.MEAN_PRECISION]]
        logs["mean"] = log_normal(values["mean"], centre, precision**-0.5)
    if "scale" in sampled:
        scale = values["scale"] / (dof[..., None] if laws.scale_per_dof else 1.0)
        logs["scale"] = log_gamma(scale, *laws.columns[[hyper.SCALE_SHAPE, hyper.SCALE_RATE]])
    return logs


def draw_hyperpriors(measure: Measure, count: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Independent draws of all of them together."""
    laws, sampled, drawn = measure.laws, measure.sampled, {}
    dof, by_column = np.full(count, measure.start.values[DOF]), (count, measure.columns)
    if "mean_precision" in sampled:
        shape, rate = laws.kappa_shape, laws.kappa_rate
        below = (1 - rng.random(count)) * gammainc(shape, rate * laws.kappa_cap)
        drawn["mean_precision"] = (gammaincinv(shape, below) / rate).clip(1e-300)
    if "dof" in sampled:
        dof = laws.dof_floor + rng.lognormal(laws.dof_log_mean, laws.dof_log_sd, count)
        drawn["dof"] = dof
    if "mean" in sampled:
        centre, precision = laws.columns[[hyper.MEAN_CENTRE, hyper.MEAN_PRECISION]]
        drawn["mean"] = rng.normal(centre, precision**-0.5, by_column)
    if "scale" in sampled:
        shape, rate, floor = laws.columns[[hyper.SCALE_SHAPE, hyper.SCALE_RATE, hyper.SCALE_FLOOR]]
        above = (1 - rng.random(by_column)) * gammaincc(shape, rate * floor)
        scale = (gammainccinv(shape, above) / rate).clip(floor)
        drawn["scale"] = scale * (dof[:, None] if laws.scale_per_dof else 1.0)
    return drawn
