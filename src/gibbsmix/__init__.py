"""Exact Bayesian mixture models, from a raw customer file to segments you can trust."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gibbsmix.api.compare import compare as compare
    from gibbsmix.api.comparison_result import Comparison as Comparison
    from gibbsmix.api.customers import customers as customers
    from gibbsmix.api.estimator import BayesianMixture as BayesianMixture
    from gibbsmix.api.fit import fit as fit
    from gibbsmix.api.fit_result import Fit as Fit
    from gibbsmix.api.load import load as load
    from gibbsmix.api.segments_result import Segments as Segments
    from gibbsmix.api.short_form_result import ShortForm as ShortForm
    from gibbsmix.core.errors import ConvergenceWarning as ConvergenceWarning
    from gibbsmix.core.errors import DataWarning as DataWarning
    from gibbsmix.core.errors import DriftWarning as DriftWarning
    from gibbsmix.core.errors import InputError as InputError
    from gibbsmix.core.hyperpriors import Beta as Beta
    from gibbsmix.core.hyperpriors import Gamma as Gamma
    from gibbsmix.core.hyperpriors import Normal as Normal
    from gibbsmix.kernels.base import Gaussian as Gaussian
    from gibbsmix.priors.dirichlet import DirichletProcess as DirichletProcess
    from gibbsmix.priors.finite import FiniteMixture as FiniteMixture
    from gibbsmix.priors.measures.processes import DiscreteMeasure as DiscreteMeasure
    from gibbsmix.priors.measures.processes import RandomMeasure as RandomMeasure
    from gibbsmix.priors.ngg import NGG as NGG
    from gibbsmix.priors.notation import parse_prior as parse_prior
    from gibbsmix.priors.pitman_yor import PitmanYor as PitmanYor
    from gibbsmix.priors.prior import Prior as Prior
    from gibbsmix.report.cluster_plots import plot_priors as plot_priors
    from gibbsmix.tables.read.reader import read as read

# Names are imported on first use, so that `gibbsmix --help` loads neither numba nor pandas.
_HOMES = {
    "BayesianMixture": "api.estimator",
    "Beta": "core.hyperpriors",
    "Comparison": "api.comparison_result",
    "ConvergenceWarning": "core.errors",
    "DataWarning": "core.errors",
    "DirichletProcess": "priors.dirichlet",
    "DiscreteMeasure": "priors.measures.processes",
    "DriftWarning": "core.errors",
    "FiniteMixture": "priors.finite",
    "Fit": "api.fit_result",
    "Gamma": "core.hyperpriors",
    "Gaussian": "kernels.base",
    "InputError": "core.errors",
    "NGG": "priors.ngg",
    "Normal": "core.hyperpriors",
    "PitmanYor": "priors.pitman_yor",
    "Prior": "priors.prior",
    "RandomMeasure": "priors.measures.processes",
    "Segments": "api.segments_result",
    "ShortForm": "api.short_form_result",
    "compare": "api.compare",
    "customers": "api.customers",
    "fit": "api.fit",
    "load": "api.load",
    "parse_prior": "priors.notation",
    "plot_priors": "report.cluster_plots",
    "read": "tables.read.reader",
}

# The estimator needs scikit-learn, which is optional.
__all__ = [name for name in _HOMES if name != "BayesianMixture"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*(_HOMES if find_spec("sklearn") else __all__), "__version__"]
