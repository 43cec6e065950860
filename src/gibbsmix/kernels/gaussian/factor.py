"""The covariance for a wide table: clusters differ in a few features, and share all the rest.

A feature is a column, or one of the table's leading principal axes. The chosen ones, y = Aᵀ(x − m),
have a mean and a full covariance in each cluster. Given y, a row follows the background N(m, C),
whatever its cluster. So with G = AᵀCA and the loadings Λ = CAG⁻¹, a cluster is

    x ~ N(m + Λμ, C + Λ(Σ − G)Λᵀ)

and its factors y are known, not latent. The compiled sampler sees a narrow table of them, through
a `Focus`. Which features are chosen is sampled between its runs.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.subsets import least_like_a_bell, spread_rows
from gibbsmix.kernels.gaussian import selection
from gibbsmix.kernels.gaussian.background import estimate
from gibbsmix.kernels.gaussian.full import Full
from gibbsmix.kernels.gaussian.hyperparameters import SCALE_RATE, Hyperpriors
from gibbsmix.kernels.layout import DOF, FULL, SIZE, Costs, Kernel, diagonal_places, lay_out

# With fewer features, one population is hard to tell from several clusters that overlap. With more,
# a run gets slow, and only a table that supports a full covariance could fill them.
_LEAST_FEATURES, _MOST_FEATURES = 5, 24
_MOST_AXES = 12  # Room for the axes between groups to lie behind several common factors.
_FIRST_AXES, _FIRST_COLUMNS = 6, 4  # Few enough for a starting cluster to pay for.
_RANKED_ROWS = 10_000
_PERIOD, _STEPS = 16, 4  # Iterations between choices of features, and Gibbs steps in each choice.
_CHOICE_WORK, _CHOICE_WORK_PER_CELL = 2e6, 8.0  # In the nanoseconds of `Costs`.


@dataclass(frozen=True, eq=False)
class Factor(Full):
    """A cluster has room for the most features. The base lists the chosen ones, and then −1.

    Its ν is the one for a full set. Each feature fewer takes off its share of ν's floor.
    """

    name: ClassVar[str] = "factor"
    period: ClassVar[int] = _PERIOD

    centre: Floats
    covariance: Floats
    axes: Floats
    """These three are the `Background`."""
    floors: Floats
    """Of each feature's variance S_j: the columns, and then the axes."""
    log_sizes: Floats
    """`selection.Law.log_sizes`, from one feature to the most."""
    first: Floats
    """The features that a chain starts with."""

    @classmethod
    def of(cls, cells: Cells, floors: Floats) -> "Factor":
        """Every number of features is as likely, and every set of that number, but for a bonus.

        The background's means are estimated once and cost the posterior nothing, while a chosen
        feature's mean costs about ½ log n of marginal likelihood. The bonus cancels that cost. With
        a larger one, many tiny clusters would choose features only to collect it.
        """
        columns = len(floors)
        background = estimate(cells, min(_MOST_AXES, columns // 2))
        axes, sizes = background.axes.shape[1], np.arange(1, min(columns, _MOST_FEATURES) + 1)
        log_sizes = gammaln(sizes + 1) + gammaln(columns + axes - sizes + 1)
        log_sizes += sizes * math.log(cells.rows) / 2
        log_sizes[sizes < min(_LEAST_FEATURES, columns)] = -np.inf
        leading = columns + np.arange(min(_FIRST_AXES, axes))
        ranked = least_like_a_bell(cells.take(spread_rows(cells.rows, _RANKED_ROWS)).centres())
        odd = ranked[: min(max(_FIRST_COLUMNS, _LEAST_FEATURES - axes), columns - axes)]
        floors = np.append(floors, np.full(axes, floors.min()))
        return cls(*background, floors, log_sizes, np.append(odd, leading).astype(float))

    def lay_out(self, columns: int, levels: Ints) -> Kernel:
        """With room for the most features, and for their list."""
        return lay_out(FULL, len(self.log_sizes), levels, len(self.log_sizes))

    def start(self, kernel: Kernel, scale: Floats) -> None:
        """With the first features."""
        super().start(kernel, scale)
        _list(kernel, self.first.tolist())

    def base(self, kernel: Kernel) -> dict[str, Ints]:
        """With the list."""
        return super().base(kernel) | {"features": kernel.end + np.arange(kernel.columns)}

    def costs(self, kernel: Kernel) -> Costs:
        """Those of the first features, and a share of the passes over whole rows."""
        d, narrow = len(self.centre), lay_out(FULL, len(self.first), np.zeros(0, int))
        costs, whole = super().costs(narrow), super().costs(lay_out(FULL, d, np.zeros(0, int)))
        return costs._replace(
            visit=costs.visit + _CHOICE_WORK_PER_CELL * d / self.period,
            recount=2 * whole.recount / self.period,
            observed=whole.observed,
            iteration=_CHOICE_WORK / self.period,
        )

    @cached_property
    def directions(self) -> Floats:
        """(column, feature)."""
        return np.hstack([np.eye(len(self.centre)), self.axes])

    @cached_property
    def background(self) -> Floats:
        """The covariance of all features."""
        return self.directions.T @ self.covariance @ self.directions

    @cached_property
    def precision(self) -> Floats:
        """C⁻¹."""
        return np.linalg.inv(self.covariance).astype(float)

    def reselect(
        self,
        kernel: Kernel,
        laws: Hyperpriors,
        x: Floats,
        labels: Ints,
        rng: np.random.Generator,
        held: bool,
    ) -> None:
        """Update the features in the kernel's base. While `held`, the first ones stay."""
        chosen, diagonal, dof = chosen_features(kernel), diagonal_places(kernel), kernel.values[DOF]
        x = x - self.centre
        moments = selection.Moments(np.hstack([x, x @ self.axes]), labels)
        log_sizes = np.concatenate([[-np.inf], self.log_sizes, [-np.inf]])
        dofs = dof - dof_step(kernel, laws) * (kernel.columns - np.arange(len(log_sizes)))
        law = selection.Law(log_sizes, dofs, kernel.values[SIZE], self.background)
        own, rate = kernel.values[diagonal[: len(chosen)]] / dof, laws.columns[SCALE_RATE, 0]
        for _ in range(_STEPS):
            variances = np.full(len(self.floors), own[0])
            if rate:  # The default law of S_j is exponential, so its floor only shifts it.
                variances = self.floors + rng.exponential(1 / rate, len(self.floors))
            variances[chosen] = own
            new = selection.choose(chosen, variances, moments, law, rng)
            if not held or set(self.first) <= set(new):
                chosen = new
            own = variances[chosen]
        _list(kernel, chosen)
        kernel.values[diagonal] = dof * np.resize(own, kernel.columns)


def dof_step(kernel: Kernel, laws: Hyperpriors) -> float:
    """What each feature adds to the floor of ν."""
    return (laws.dof_floor - 1) / kernel.columns


def chosen_features(kernel: Kernel) -> list[int]:
    """Those that the base lists."""
    return [int(j) for j in kernel.values[kernel.end :][: kernel.columns] if j >= 0]


def _list(kernel: Kernel, chosen: list[int]) -> None:
    kernel.values[kernel.end :][: kernel.columns] = chosen + [-1] * (kernel.columns - len(chosen))
