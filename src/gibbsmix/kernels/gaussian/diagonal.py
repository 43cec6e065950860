"""Columns that are independent within a cluster: the one-column model for each, so Students."""

from dataclasses import dataclass
from typing import ClassVar

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.jit import inlined
from gibbsmix.core.simd import Lanes, fill, load, maximum
from gibbsmix.core.simd_math import log
from gibbsmix.kernels.gaussian.full import Full
from gibbsmix.kernels.layout import DIAGONAL, Costs, Kernel, lay_out


@dataclass(frozen=True)
class Diagonal(Full):
    """Every matrix is held as its diagonal."""

    name: ClassVar[str] = "diagonal"

    def lay_out(self, columns: int, levels: Ints) -> Kernel:
        """With room for diagonals alone."""
        return lay_out(DIAGONAL, columns, levels)

    def joint(self, columns: int) -> int:
        """Each column has its own."""
        return 1

    def costs(self, kernel: Kernel) -> Costs:
        """There is nothing to factorise."""
        return super().costs(kernel)._replace(refresh=30 + 2 * kernel.categories)


@inlined
def log_product(kernel: Kernel, component: Floats, x: Floats, gain: Lanes) -> Lanes:
    """Σ log(1 + gain · y²) over the whitened columns y of a tile."""
    value, product = fill(0.0), fill(1.0)
    for j in range(kernel.columns):
        y = component[kernel.matrix + j] * load(x, j) - component[kernel.end + j]
        product *= maximum(1.0 + gain * y * y, 1e-30)
        if j & 7 == 7 or j == kernel.columns - 1:  # One log serves eight columns.
            value, product = value + log(product), fill(1.0)
    return value
