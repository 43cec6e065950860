"""The encoded table: all that the sampler knows of the data."""

from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints


class Cells(NamedTuple):
    """Each numeric cell says that a latent Gaussian value lies in [lower, upper].

    An exact cell is a point, a rounded one a step, one at a floor or ceiling a half line and a
    missing one the whole line. Columns are centred and scaled to a spread of about one.
    """

    lower: Floats
    """(row, numeric column)."""
    upper: Floats
    """(row, numeric column). May be the same array as `lower` when every cell is exact."""
    codes: Ints
    """(row, categorical column), int32: the level from zero, or −1 where missing."""
    levels: Ints
    """(categorical column,), int32: how many levels each has."""
    errors: Floats | None = None
    """(row, numeric column): the known sd of the noise between a cell and its latent, if any has.

    With these, `upper` is never the same array as `lower`.
    """
    signals: Floats | None = None
    """(numeric column,): the variance of a noisy column's latents about zero, if any is known.

    It is infinite for the other columns. The sampler makes no use of it.
    """

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.lower)

    def take(self, rows: Ints | slice) -> "Cells":
        """These rows alone."""
        lower = self.lower[rows]
        upper = lower if self.upper is self.lower else self.upper[rows]
        errors = None if self.errors is None else self.errors[rows]
        return Cells(lower, upper, self.codes[rows], self.levels, errors, self.signals)

    def only(self, numeric: Ints, categories: Ints) -> "Cells":
        """These numeric and these categorical columns alone."""
        lower = self.lower[:, numeric]
        upper = lower if self.upper is self.lower else self.upper[:, numeric]
        errors = None if self.errors is None else self.errors[:, numeric]
        signals = None if self.signals is None else self.signals[numeric]
        codes, levels = self.codes[:, categories], self.levels[categories]
        return Cells(lower, upper, codes, levels, errors, signals)

    def exact_rows(self) -> Bools:
        """Whether each row's cells are its latent values themselves."""
        exact = (self.lower == self.upper) & (self.errors is None or self.errors == 0)
        return np.asarray(exact.all(axis=1))

    def centres(self) -> Floats:
        """A plausible value for each cell: the middle of a step, or a little along a half line.

        A noisy cell is shrunk towards zero, where its column's signal is known.
        """
        if self.upper is self.lower:
            return self.lower
        lower = np.where(np.isfinite(self.lower), self.lower, np.minimum(self.upper - 1.0, 0.0))
        upper = np.where(np.isfinite(self.upper), self.upper, np.maximum(self.lower + 1.0, 0.0))
        middles: Floats = (lower + upper) / 2
        if self.errors is None or self.signals is None:
            return middles
        return middles / (1 + self.errors**2 / self.signals)

    def doubts(self) -> Floats | None:
        """(row, numeric column): the variance of a latent about its shrunk centre, if any is."""
        if self.errors is None or self.signals is None:
            return None
        variances = self.errors**2 * np.isfinite(self.signals)
        return np.asarray(variances / (1 + variances / self.signals))
