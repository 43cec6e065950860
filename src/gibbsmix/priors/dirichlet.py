"""The Dirichlet process."""

from dataclasses import dataclass
from typing import Self

from gibbsmix.core.errors import InputError
from gibbsmix.core.hyperpriors import Gamma
from gibbsmix.priors.k_law.calibration import solve_discount, solve_mass
from gibbsmix.priors.pitman_yor import TwoParameterPrior


@dataclass(frozen=True)
class DirichletProcess(TwoParameterPrior):
    """V(n, k) = α^k / (α)_n and σ = 0. Among n rows, K grows as α log n."""

    concentration: float | Gamma
    """α > 0, or a Gamma hyperprior on it."""

    symbol = "dp"

    def __post_init__(self) -> None:
        self._check("concentration", Gamma)

    @property
    def parameters(self) -> tuple[float, float | Gamma]:
        return 0.0, self.concentration

    @classmethod
    def _with_mass(cls, discount: float, mass: float) -> Self:
        return cls(mass)

    @classmethod
    def _calibrate(cls, rows: int, mean: float, discount: float | None, sd: float | None) -> Self:
        if discount:
            raise InputError(f"a DirichletProcess has a discount of 0, got {discount!r}")
        if sd is None:
            return cls(solve_mass(cls._moments(rows), 0.0, mean))
        return cls(solve_discount(cls._moments(rows), [0.0], mean, sd)[1])
