"""Draws of the population's law: its density, distribution function and quantiles."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import softmax

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.messages import Option
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.conditioning import Regression, marginal, modelled_name, read_given
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.normals import Normals
from gibbsmix.posterior.posterior import Posterior, interval
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.read.sources import is_path
from gibbsmix.tables.read.values import as_floats

Names: TypeAlias = Sequence[Hashable] | str | None
Given: TypeAlias = Mapping[Any, Any] | None

# A larger table gets fewer draws and atoms: its draws vary less, and leave less unoccupied.
_DRAWS_TIMES_ROWS, _LEAST_DRAWS = 400_000, 200
_ATOMS, _FEW_ATOMS, _FEW_ATOMS_FROM_ROWS = 32, 8, 1000
_MOST_NUMBERS = 2**23


def predictive_snapshots(posterior: Posterior) -> list[Snapshot]:
    """The draws behind `predictive_mixtures`."""
    components = posterior.draws.traces["k"].mean() + _atoms(posterior)
    numbers = max(posterior.measure.cluster_numbers, posterior.measure.columns**2 // 2)
    most = max(_DRAWS_TIMES_ROWS / posterior.rows, _LEAST_DRAWS)
    return posterior.snapshots(int(min(most, _MOST_NUMBERS / components / numbers)))


def predictive_mixtures(posterior: Posterior) -> Mixtures:
    """Draws of the whole mixture, with its unoccupied mass."""
    snapshots = predictive_snapshots(posterior)
    return draw_mixtures(posterior, snapshots, _atoms(posterior), posterior.rng("density"))


def _atoms(posterior: Posterior) -> int:
    return _ATOMS if posterior.rows < _FEW_ATOMS_FROM_ROWS else _FEW_ATOMS


class Density:
    """The density of some columns at some points, given the values of others.

    Attributes:
        ids: One for each point.
    """

    def __init__(self, encoding: Encoding, points: Any, columns: Names, given: Given) -> None:
        wanted = [columns] if isinstance(columns, str | int) else columns
        asked = [modelled_name(encoding, column) for column in wanted or ()]
        self._given, known = read_given(encoding, given, asked)
        modelled = [*encoding.numeric, *encoding.categorical]
        self._asked = asked or [name for name in modelled if name not in self._given]
        if not self._asked:
            raise InputError("every modelled column is given, so none is left for the density")
        own = encoding.only(self._asked) if asked or self._given else replace(encoding, errors={})
        cells, self._log_jacobian, self.ids = _read_points(own, points)
        if known.rows not in (1, cells.rows):
            raise InputError(f"given has {known.rows:,} values, for {cells.rows:,} points")
        self._encoding, self._known = encoding, known
        # The points come first, where an interval among the given cells cannot blur them.
        beside = known.take(np.arange(cells.rows) % known.rows)
        lower = np.hstack([cells.lower, beside.lower])
        upper = lower if beside.upper is beside.lower else np.hstack([cells.upper, beside.upper])
        codes, levels = np.hstack([cells.codes, beside.codes]), [*cells.levels, *beside.levels]
        self._cells = Cells(lower, upper, codes, np.array(levels, np.int32))

    def draws(self, mixtures: Mixtures) -> Floats:
        """(mixture, point)."""
        return np.concatenate([values for values, _ in self._parts(mixtures)]).T

    def band(self, mixtures: Mixtures, mass: float) -> pd.DataFrame:
        """The posterior predictive density, and the central interval of the draws."""
        check_number("mass", mass, 0, 1)
        bands = [
            np.vstack([(values * shares).sum(axis=1), interval(values.T, mass)]).T
            for values, shares in self._parts(mixtures)
        ]
        return pd.DataFrame(np.concatenate(bands), self.ids, ["mean", "lower", "upper"])

    def _parts(self, mixtures: Mixtures) -> Iterator[tuple[Floats, Floats]]:
        """(point, mixture): the density, and the mixture's probability once given is known."""
        joint = marginal(mixtures, self._encoding, self._asked + self._given)
        others, start = marginal(mixtures, self._encoding, self._given), 0
        for part in joint.parts(self._cells):
            rows = np.arange(start, start := start + part.rows)
            known = self._known if self._known.rows == 1 else self._known.take(rows)
            evidence = others.score(known)[0] if self._given else np.zeros((1, len(joint)))
            values = joint.score(part)[0] - evidence + self._log_jacobian[rows, None]
            yield np.exp(values), softmax(evidence, axis=1)


class ColumnLaw:
    """Each mixture's law of one numeric column as observed, given one value of some others.

    Attributes:
        name: The column's.
    """

    def __init__(
        self, mixtures: Mixtures, encoding: Encoding, column: Hashable | None, given: Given
    ) -> None:
        asked = [] if column is None else [modelled_name(encoding, column)]
        others, cells = read_given(encoding, given, asked)
        names = [name for name in asked or encoding.numeric if name not in others]
        if len(names) != 1 or names[0] not in encoding.scales:
            listing = ", ".join(map(repr, encoding.numeric))
            raise InputError(
                f"this takes one numeric column of {listing}", "Set ", Option("column")
            )
        if cells.rows > 1:
            raise InputError("given takes one value for each column here")
        self.name, self._encoding, owners = names[0], encoding, mixtures.owners
        regression = Regression(mixtures, encoding, self.name, others)
        log_weights, means, sds = (part[0] for part in regression.given(cells))
        log_weights -= np.logaddexp.reduceat(log_weights, mixtures.starts[:-1])[owners]
        self._normals = Normals(owners, np.exp(log_weights), means, sds)

    def cdf(self, points: Any) -> Floats:
        """(mixture, point): the probability of a value at or below each point."""
        frame, _ = self._encoding.only([self.name]).select(pd.DataFrame({self.name: points}))
        values = as_floats(frame[self.name])
        edges = _last_latents(self._encoding.scales[self.name], values)
        return np.column_stack([self._normals.cdf(edge) for edge in edges.tolist()]).clip(0, 1)

    def quantiles(self, levels: Sequence[float]) -> Floats:
        """(mixture, level)."""
        latents = [self._normals.quantile(check_number("a quantile", q, 0, 1)) for q in levels]
        return self._encoding.scales[self.name].observe(np.column_stack(latents))


def _read_points(encoding: Encoding, points: Any) -> tuple[Cells, Floats, pd.Index]:
    """Exact cells whatever the columns' rounding, the log Jacobian there, and the points' ids."""
    if not (is_path(points) or hasattr(points, "columns")):
        array, width = np.asarray(points), len(encoding.numeric) + len(encoding.categorical)
        points = array.reshape(-1, width) if array.ndim < 2 and array.size % width == 0 else array
    frame, ids = encoding.select(points)
    latent, log_jacobian = np.empty((len(frame), len(encoding.numeric))), np.zeros(len(frame))
    for j, name in enumerate(encoding.numeric):
        if frame[name].isna().any():
            raise InputError(
                f"column {name!r} of the points has missing values",
                "For the density of the other columns, name them in ",
                Option("columns"),
            )
        latent[:, j] = encoding.to_latent(name, frame[name]).clip(-1e100, 1e100)
        log_jacobian += encoding.log_jacobian(name, frame[name])
    encoded = encoding.encode(frame)
    return Cells(latent, latent, encoded.codes, encoded.levels), log_jacobian, ids


def _last_latents(scale: Scale, values: Floats) -> Floats:
    """The greatest latent that is observed as at most each value: the inverse of `observe`."""
    least, most = scale.observe(np.array([-np.inf, np.inf]))
    ends = values
    if scale.step:  # The allowance keeps 0.3 on the step at 3 × 0.1.
        steps = np.floor((values - scale.offset) / scale.step + 1e-9)
        ends = scale.offset + scale.step * (steps + 0.5)
    return np.select([values < least, values >= most], [-np.inf, np.inf], scale.to_latent(ends))
