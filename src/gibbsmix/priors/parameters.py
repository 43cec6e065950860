"""A prior's parameters, each a fixed number or a hyperprior."""

from dataclasses import astuple
from numbers import Real

from numpy.random import Generator

from gibbsmix.core.hyperpriors import Beta, Gamma
from gibbsmix.priors.urn import LEAST_DISCOUNT, MOST_DISCOUNT


def centre(parameter: float | Beta | Gamma) -> float:
    """A fixed parameter, or the mean of a sampled one."""
    if isinstance(parameter, Beta):
        return min(max(parameter.a / (parameter.a + parameter.b), 1e-9), 1 - 1e-9)
    return parameter.shape / parameter.rate if isinstance(parameter, Gamma) else parameter


def draw(parameter: float | Beta | Gamma, rng: Generator) -> float:
    """A fixed parameter, or a draw of a sampled one from its hyperprior."""
    if isinstance(parameter, Beta):
        return min(max(rng.beta(parameter.a, parameter.b), LEAST_DISCOUNT), MOST_DISCOUNT)
    if isinstance(parameter, Gamma):
        return max(rng.gamma(parameter.shape) / parameter.rate, 1e-300)
    return parameter


def spell_call(name: str, *arguments: object) -> str:
    """`name(argument,argument)`, with every digit that a number needs to be read back exactly."""
    return f"{name}({','.join(map(_spell, arguments))})"


def _spell(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_spell, value))}]"
    if isinstance(value, Beta | Gamma):
        return spell_call(type(value).__name__.lower(), *astuple(value))
    return repr(float(value) + 0.0).removesuffix(".0") if isinstance(value, Real) else str(value)
