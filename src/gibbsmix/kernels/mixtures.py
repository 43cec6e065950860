"""Finite mixtures with named parameters: what the summaries get from the kernel."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.simd import LANES
from gibbsmix.core.threads import cores
from gibbsmix.core.tiles import Tiles, aligned, from_tiles, to_tiles
from gibbsmix.kernels.categorical import fix_idle
from gibbsmix.kernels.gaussian.observed import Ordered
from gibbsmix.kernels.layout import DIAGONAL, FULL, MEAN, SIZE, Kernel, lay_out, matrix_entries
from gibbsmix.kernels.parameters import draw_parameters, tally
from gibbsmix.kernels.scoring import score_mixtures

# Rows are scored a part at a time. These bound a part's rows, and its rows times the mixtures.
_PART_ROWS, _PART_NUMBERS = 1 << 14, 1 << 22


@dataclass(frozen=True)
class Mixtures:
    """Finite mixtures on the scale of the cells. Mixture s has the components from `starts[s]`.

    Change a field with `dataclasses.replace`, never in place.
    """

    weights: Floats
    """(component,)."""
    means: Floats
    """(component, column)."""
    covariances: Floats
    """(component, column, column), or (component, column) if every one is diagonal."""
    level_probabilities: tuple[Floats, ...]
    """(component, level) for each categorical column."""
    starts: Ints
    """(mixture + 1,), ending with the number of components."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def columns(self) -> int:
        """How many are numeric."""
        return int(self.means.shape[1])

    @property
    def levels(self) -> Ints:
        """How many levels each categorical column has."""
        return np.array([shares.shape[1] for shares in self.level_probabilities], np.int32)

    @property
    def owners(self) -> Ints:
        """The mixture of each component."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def variances(self) -> Floats:
        """(component, column)."""
        return self.covariances if self.is_diagonal else np.diagonal(self.covariances, 0, 1, 2)

    @property
    def matrices(self) -> Floats:
        """(component, column, column), also where the covariances are held as diagonals."""
        if self.is_diagonal:
            return self.covariances[:, :, None] * np.eye(self.columns)
        return self.covariances

    @property
    def is_diagonal(self) -> bool:
        """Whether `covariances` holds only the diagonals."""
        return self.covariances.ndim == 2

    def take(self, keep: Bools) -> "Mixtures":
        """The components marked True, with their weights as they are. Emptied mixtures go."""
        starts = np.unique(np.concatenate([[0], np.cumsum(keep)])[self.starts])
        shares = tuple(part[keep] for part in self.level_probabilities)
        return Mixtures(
            self.weights[keep], self.means[keep], self.covariances[keep], shares, starts
        )

    def apart(self) -> "Mixtures":
        """Each component as a mixture of its own, so that `score` gives its density."""
        count = len(self.weights)
        return replace(self, weights=np.ones(count), starts=np.arange(count + 1))

    def join(self, *others: "Mixtures") -> "Mixtures":
        """These mixtures and then the others', which have the same columns."""
        parts = self, *others
        diagonal = all(part.is_diagonal for part in parts)
        shares = zip(*(part.level_probabilities for part in parts), strict=True)
        return Mixtures(
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.means for part in parts]),
            np.concatenate([part.covariances if diagonal else part.matrices for part in parts]),
            tuple(map(np.concatenate, shares)),
            np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)])),
        )

    def marginal(self, columns: Sequence[int], categories: Sequence[int] = ()) -> "Mixtures":
        """The law of some numeric and some categorical columns, in the order given."""
        picked = np.asarray(columns, dtype=int)
        covariances = self.covariances[:, picked]
        return replace(
            self,
            means=self.means[:, picked],
            covariances=covariances if self.is_diagonal else covariances[:, :, picked],
            level_probabilities=tuple(self.level_probabilities[c] for c in categories),
        )

    def sample(self, rows: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Latent values and levels of independent rows from the mean of the mixtures."""
        chosen = rng.choice(len(self.weights), rows, p=self.weights / self.weights.sum())
        return self.rows_from(chosen, rng)

    def rows_from(self, chosen: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """Latent values and levels of one row from each of these components."""
        noise = rng.standard_normal((len(chosen), self.columns))
        if self.is_diagonal:
            noise *= np.sqrt(self.covariances[chosen])
        else:
            order = np.argsort(chosen, kind="stable")
            used, firsts = np.unique(chosen[order], return_index=True)
            # Unlike Cholesky's, this root exists for a matrix that rounding has made singular.
            values, vectors = np.linalg.eigh(self.covariances[used])
            roots = vectors * np.sqrt(values.clip(0))[:, None]
            for root, members in zip(roots, np.split(order, firsts[1:]), strict=True):
                noise[members] = noise[members] @ root.T
        codes = np.zeros((len(chosen), len(self.level_probabilities)), np.int32)
        for c, shares in enumerate(self.level_probabilities):
            point = rng.random(len(chosen))
            for end in np.cumsum(shares, axis=1).T[:-1]:
                codes[:, c] += point >= end[chosen]
        return self.means[chosen] + noise, codes

    def parts(self, cells: Cells) -> Iterator[Cells]:
        """The rows in runs whose scores fit in memory, and enough to share among threads."""
        share = max(cells.rows // cores() + 1, 1024)
        rows = max(min(_PART_NUMBERS // len(self), _PART_ROWS, share), LANES)
        for start in range(0, max(cells.rows, 1), rows):
            yield cells.take(slice(start, start + rows))

    def score(self, cells: Cells, votes: Floats | None = None) -> tuple[Floats, Floats]:
        """Each row's log probability under each mixture, and its components' mean vote.

        The results are (row, mixture) and (row, option), for `votes` of (component, option).
        """
        votes = np.zeros((len(self.weights), 0)) if votes is None else votes
        if cells.upper is cells.lower:
            return self._score(cells, votes, exact=True)
        # Exact rows take a faster path, whatever their neighbours. The others are faster in tiles
        # of rows that have half lines in the same places, and lie close together.
        exact = cells.exact_rows()
        kinds = np.hstack([np.isinf(cells.lower), np.isinf(cells.upper)])
        kinds = kinds[:, np.argsort(np.abs(kinds.mean(axis=0) - 0.5))[:16]]
        order = np.lexsort((*cells.lower.T[:1], kinds @ 2.0 ** -np.arange(kinds.shape[1])))
        densities = np.empty((cells.rows, len(self)))
        tallies = np.empty((cells.rows, votes.shape[1]))
        for kind in np.unique(exact):
            rows = order[exact[order] == kind]
            densities[rows], tallies[rows] = self._score(cells.take(rows), votes, bool(kind))
        return densities, tallies

    def _score(self, cells: Cells, votes: Floats, exact: bool) -> tuple[Floats, Floats]:
        (layout, rows), tiles = self._packed, Tiles(to_tiles(cells.lower), to_tiles(cells.codes))
        upper = tiles.values if exact else to_tiles(cells.upper)
        errors = to_tiles(cells.lower[:, :0] if cells.errors is None else cells.errors)
        room = Ordered.room(layout), aligned((layout.categories, LANES))
        mixtures = rows, self.starts.astype(np.int64), np.ascontiguousarray(votes, float)
        densities, tallies = score_mixtures(layout, *mixtures, tiles, upper, errors, exact, *room)
        return from_tiles(densities, cells.rows), from_tiles(tallies, cells.rows)

    @cached_property
    def _packed(self) -> tuple[Kernel, Floats]:
        """The inverse of `from_rows`."""
        layout = lay_out(DIAGONAL if self.is_diagonal else FULL, self.columns, self.levels)
        j, i = matrix_entries(layout)
        matrices = self.covariances if self.is_diagonal else self.covariances[:, j, i]
        parts = [self.weights, self.means, matrices]
        for shares in self.level_probabilities:
            parts += [np.ones(len(shares)), shares]
        return layout, np.ascontiguousarray(np.column_stack(parts), float)

    @classmethod
    def from_rows(cls, layout: Kernel, rows: Floats, starts: Ints) -> "Mixtures":
        """From rows of parameters as compiled code writes them."""
        j, i = matrix_entries(layout)
        places: Ints = layout.matrix + np.arange(len(j))
        if layout.structure != DIAGONAL:
            square = np.zeros((layout.columns,) * 2, int)
            square[j, i] = square[i, j] = places
            places = square
        ends = zip(layout.level_starts, layout.level_starts[1:], strict=False)
        shares = tuple(rows[:, start + 1 : end].copy() for start, end in ends)
        means = rows[:, MEAN : MEAN + layout.columns].copy()
        return cls(rows[:, SIZE].copy(), means, np.take(rows, places, axis=1), shares, starts)

    def to_arrays(self) -> dict[str, Any]:
        """The fields by name. The categorical columns lie side by side, with their `levels`."""
        shares = np.hstack([self.means[:, :0], *self.level_probabilities])
        arrays = {"weights": self.weights, "means": self.means, "covariances": self.covariances}
        return arrays | {
            "level_probabilities": shares,
            "levels": self.levels,
            "starts": self.starts,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], columns: int, levels: Ints) -> "Mixtures":
        """The inverse of `to_arrays`, for a table with so many numeric columns and these levels.

        Raises:
            ValueError: The arrays do not fit together. Compiled code trusts their shapes.
        """
        names = "weights", "means", "covariances", "level_probabilities"
        weights, means, covariances, shares = parts = [np.array(arrays[n], float) for n in names]
        starts = np.array(arrays["starts"], np.int64)
        ordered = starts.ndim == 1 and len(starts) and starts[0] == 0 and all(np.diff(starts) > 0)
        count = starts[-1] if ordered else -1
        shapes = [(count,), (count, columns), (count, columns, columns), (count, sum(levels))]
        shapes[2] = shapes[1] if covariances.ndim == 2 else shapes[2]
        fits = [part.shape for part in parts] == shapes and list(arrays["levels"]) == list(levels)
        if not (fits and all(np.isfinite(part).all() for part in parts)):
            raise ValueError("the mixtures' arrays do not fit together")
        split = np.split(shares, np.cumsum(levels), axis=1)[:-1]
        return cls(weights, means, covariances, tuple(split), starts)


def draw_given_labels(
    kernel: Kernel, tiles: Tiles, labels: Ints, rng: np.random.Generator
) -> Mixtures:
    """Parameters for each cluster of the first rows, from their posterior. Weights are sizes."""
    rows, starts = (
        np.zeros((labels.max() + 1, kernel.end)),
        np.array([0, labels.max() + 1], np.int64),
    )
    tally(kernel, tiles, labels.astype(np.int32), rows)
    kernel = kernel._replace(values=kernel.values.copy())
    fix_idle(kernel, rows, rng)
    draw_parameters(kernel, rows, kernel.values[None].copy(), starts, rng)
    return Mixtures.from_rows(kernel, rows, starts)
