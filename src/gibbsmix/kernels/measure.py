"""The base measure for one table: the kernel's blocks, their first values and their hyperpriors."""

from dataclasses import dataclass, replace

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.simd import LANES
from gibbsmix.core.tiles import Tiles, aligned
from gibbsmix.kernels.base import Gaussian
from gibbsmix.kernels.categorical import Categorical
from gibbsmix.kernels.cluster import Workspace
from gibbsmix.kernels.gaussian.defaults import choose_covariance, fill_in
from gibbsmix.kernels.gaussian.factor import Factor
from gibbsmix.kernels.gaussian.focus import Focus
from gibbsmix.kernels.gaussian.full import Full
from gibbsmix.kernels.gaussian.hyperparameters import MEAN_PRECISION, SCALE_SHAPE, Hyperpriors
from gibbsmix.kernels.layout import (
    COMPONENT_TAIL,
    DOF,
    SHARED,
    Block,
    Costs,
    Kernel,
    diagonal_places,
)


@dataclass(frozen=True)
class Measure:
    """Outside this layer, `start` and `laws` are only ever handed on to `cluster`'s functions."""

    gaussian: Full
    categorical: Categorical
    start: Kernel
    laws: Hyperpriors
    settled: bool = True

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The factors of the kernel."""
        return self.gaussian, self.categorical

    @property
    def covariance(self) -> str:
        """Its name, as `Gaussian` takes it."""
        return self.gaussian.name

    @property
    def learns_relevance(self) -> bool:
        """Whether `Gaussian(relevance=)` is on."""
        return self.categorical.switched

    @property
    def columns(self) -> int:
        """How many are numeric."""
        return (
            len(self.gaussian.centre) if isinstance(self.gaussian, Factor) else self.start.columns
        )

    @property
    def levels(self) -> Ints:
        """How many each categorical column has."""
        return np.diff(self.start.level_starts).astype(np.int32) - 1

    @property
    def cluster_numbers(self) -> int:
        """How many numbers a cluster's statistics hold."""
        return self.start.end

    @property
    def level_numbers(self) -> int:
        """How many of those count levels."""
        return self.start.end - self.start.categories

    @property
    def costs(self) -> Costs:
        """The work of each operation on a cluster."""
        return Costs(*map(sum, zip(*(b.costs(self.start) for b in self.blocks), strict=True)))

    @property
    def sampled(self) -> dict[str, Ints]:
        """Where each sampled parameter lies in the base: one position, or one for each column."""
        laws = self.laws
        places = self.gaussian.base(self.start) | {"scale": diagonal_places(self.start)}
        has_law = {
            "mean_precision": laws.kappa_shape,
            "dof": laws.dof_log_sd,
            "mean": laws.columns[MEAN_PRECISION].any(),
            "scale": laws.columns[SCALE_SHAPE].any() and not self.period,
        }
        return {name: places[name] for name, is_sampled in has_law.items() if is_sampled}

    @property
    def is_fixed(self) -> bool:
        """Whether a new cluster's density stays the same through a run of the compiled loop."""
        return not (self.laws.active or self.start.switches or self.start.structure == SHARED)

    def cluster_variances(self, bases: Floats) -> Floats:
        """(draw, column): a typical cluster's variance, diag(Ψ) / ν, under each of these bases."""
        return np.asarray(bases[:, diagonal_places(self.start)] / bases[:, [DOF]])

    def settling(self) -> "Measure":
        """The measure for a chain's first iterations, which holds back what a start would mislead.

        Starting clusters are all alike, and a ν that learned so would stop their growth. They also
        follow some columns more than others, so no column is switched off yet.
        """
        start = self.start._replace(least_on=len(self.start.level_starts) - 1)
        return replace(self, start=start, laws=self.laws._replace(dof_log_sd=0.0), settled=False)

    def kernel(self, values: Floats) -> Kernel:
        """A kernel that starts at these values and shares no memory with another."""
        return self.start._replace(values=values.copy(), memo=self.start.memo.copy())

    @property
    def period(self) -> int:
        """How many iterations a `focus` lasts, or zero if the sampler always sees every column."""
        return self.gaussian.period

    def focus(self, values: Floats) -> Focus:
        """The narrow model that these values of the base choose. It needs a `period`."""
        assert isinstance(self.gaussian, Factor)
        return Focus(self.gaussian, self.kernel(values), self.laws)

    def reselect(self, values: Floats, x: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
        """The values after that choice has been updated, given the rows and their clusters."""
        assert isinstance(self.gaussian, Factor)
        kernel = self.kernel(values)
        self.gaussian.reselect(kernel, self.laws, x, labels, rng, not self.settled)
        return kernel.values

    def room(self, clusters: int) -> tuple[Floats, Floats]:
        """Zeros for the statistics and for the components of so many clusters."""
        length = self.start.end + self.start.columns + COMPONENT_TAIL
        return np.zeros((clusters, self.start.end)), np.zeros((clusters, length))

    def workspace(self, tiles: Tiles, latent_columns: int) -> Workspace:
        """Room for one thread to work in, on a table with these tiles."""
        return Workspace(
            tile=Tiles(*(aligned((1, *part.shape[1:]), part.dtype) for part in tiles)),
            bounds=aligned((latent_columns, 2, LANES)),
            sums=aligned((self.start.categories, LANES)),
            rows=np.zeros((2, self.start.end)),
        )


def build_measure(base: Gaussian, cells: Cells, centre: Floats, spread: Floats) -> Measure:
    """`centre` and `spread` take the base's mean and scale from the data's units to the cells'."""
    gaussian, categorical = choose_covariance(base, cells), Categorical(bool(base.relevance))
    kernel = categorical.lay_out(gaussian.lay_out(cells.lower.shape[1], cells.levels))
    laws = fill_in(base, gaussian, kernel, cells, (centre, spread))
    return Measure(gaussian, categorical, kernel, laws)
