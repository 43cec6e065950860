"""Scalar random draws for compiled code, and a slice sampler for one parameter."""

import math
from collections.abc import Callable
from typing import TypeVar

from numpy.random import Generator

from gibbsmix.core.jit import compiled, inlined

Given = TypeVar("Given")

_MOST_STEPS = 32


@inlined
def uniform(rng: Generator) -> float:
    """Uniform on [0, 1)."""
    return rng.random()


@inlined
def log_uniform(rng: Generator) -> float:
    """The log of a uniform draw, which is never −∞."""
    return math.log(1.0 - uniform(rng))


@inlined
def below(rng: Generator, count: int) -> int:
    """Uniform on 0, ..., count − 1."""
    return int(uniform(rng) * count)


@compiled
def normal(rng: Generator) -> float:
    """Standard normal."""
    return rng.standard_normal()


@compiled
def gamma(rng: Generator, shape: float) -> float:
    """Gamma with rate one. A draw that underflows is returned as 1e-300, so it has a log."""
    return max(rng.standard_gamma(shape), 1e-300)


def slice_sampler(
    log_density: Callable[[float, Given], float],
) -> Callable[[Generator, float, Given], float]:
    """Make a compiled update `step(rng, x, given)` that leaves `log_density(x, given)` invariant.

    This is Neal's (2003) slice sampler, stepping out by one and then shrinking, so x should be on
    a log or logit scale. The density is bound here because numba cannot cache a function argument.
    It is last called at the result, so it may keep its argument in `given`.
    """

    def step(rng: Generator, x: float, given: Given) -> float:
        level = log_density(x, given) + log_uniform(rng)
        left = x - uniform(rng)
        right = left + 1.0
        steps = below(rng, _MOST_STEPS)
        for _ in range(steps):
            if not log_density(left, given) > level:
                break
            left -= 1.0
        for _ in range(_MOST_STEPS - 1 - steps):
            if not log_density(right, given) > level:
                break
            right += 1.0
        while right - left > 1e-13 * (1.0 + abs(x)):
            proposal = left + uniform(rng) * (right - left)
            if log_density(proposal, given) > level:
                return proposal
            if proposal < x:
                left = proposal
            else:
                right = proposal
        log_density(x, given)
        return x

    step.__qualname__ = f"slice_{log_density.__name__}"
    return compiled(step)
