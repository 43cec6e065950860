"""The table of priors, and the compiled dispatch to each one's own updates."""

import functools
from collections.abc import Callable
from typing import Any

from gibbsmix.core.jit import compiled, inlined
from gibbsmix.priors.dirichlet import DirichletProcess
from gibbsmix.priors.finite import FiniteMixture
from gibbsmix.priors.ngg import NGG
from gibbsmix.priors.pitman_yor import PitmanYor
from gibbsmix.priors.prior import Prior
from gibbsmix.priors.urn import Urn, family_code

FAMILIES: tuple[type[Prior], ...] = (
    DirichletProcess,
    PitmanYor,
    NGG,
    FiniteMixture,
)


def _dispatch(name: str) -> Callable[..., Any]:
    """A chain of branches, since numba cannot cache code that calls through a table."""

    def branch(otherwise: Callable[..., Any], family: type[Prior]) -> Callable[..., Any]:
        code, own = family_code(family.symbol), getattr(family.updates, name)

        def call(urn: Urn, *arguments: Any) -> Any:
            return own(urn, *arguments) if urn.family == code else otherwise(urn, *arguments)

        call.__qualname__ = f"{name}_{family.symbol}"
        return (compiled if family is FAMILIES[-1] else inlined)(call)

    first: Callable[..., Any] = getattr(FAMILIES[0].updates, name)
    return functools.reduce(branch, FAMILIES[1:], first)


update_urn, log_prior = _dispatch("update"), _dispatch("log_density")
"""The functions of `Updates`, for an urn of any family."""
