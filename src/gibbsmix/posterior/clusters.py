"""The weight, moments and slopes of each cluster of a point partition, in the data's units."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Call, Option
from gibbsmix.core.partitions import contingency
from gibbsmix.core.subsets import spread_rows
from gibbsmix.kernels.base import Gaussian
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.moments import observed_moments
from gibbsmix.posterior.posterior import Posterior, interval
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.names import find_name

if TYPE_CHECKING:
    import xarray as xr

# A thousand draws place the ends of an interval within a tenth of an sd. Many clusters or columns
# get fewer, to bound the time of the quadrature and the memory of the covariances.
_MOST_DRAWS, _LEAST_DRAWS = 1000, 100
_MOST_MEANS, _MOST_COVARIANCES = 50_000, 2**23
_SHARE_ROWS = 50_000  # Enough to tell in which group any cluster that matters mostly lies.


@dataclass(frozen=True)
class ClusterDraws:
    """Arrays of (draw, cluster, ...), chain after chain, of the values as they are observed."""

    encoding: Encoding
    sizes: Ints
    steps: dict[str, list[int]]
    """The `chain` and `draw` coordinates."""
    weights: Floats
    means: Floats
    pairs: tuple[Ints, Ints]
    """The two columns of each covariance: the lower triangle, or the diagonal alone."""
    covariances: Floats
    level_shares: Floats
    """The levels of all categorical columns, side by side."""

    def table(self) -> pd.DataFrame:
        """See `Fit.clusters`."""
        numeric, (j, i) = self.encoding.numeric, self.pairs
        names = ["weight", *(f"mean[{name}]" for name in numeric)]
        names += [f"covariance[{numeric[b]},{numeric[a]}]" for a, b in zip(j, i, strict=True)]
        logged = self._logged()
        draws = np.dstack([self.weights, self.means, self.covariances])
        figures = _summary(draws, np.concatenate([[False], logged, logged[j] | logged[i]]))
        header = [name + end for name in names for end in ("", "_lower", "_upper")]
        frame = pd.DataFrame(figures.reshape(len(figures), -1), columns=header)
        frame.insert(0, "size", self.sizes)
        return frame.rename_axis("cluster")

    def dataset(self) -> "xr.Dataset":
        """See `Fit.cluster_draws`."""
        import xarray as xr

        numeric, (j, i) = self.encoding.numeric, self.pairs
        levels = [f"{name}={x}" for name, own in self.encoding.levels.items() for x in own]
        arrays: dict[str, tuple[Floats, dict[str, list[str]]]] = {"weight": (self.weights, {})}
        if numeric:
            arrays["mean"] = self.means, {"column": numeric}
            arrays["variance"] = self.covariances[..., j == i], {"column": numeric}
        if self._has_matrices():
            arrays["covariance"] = self._matrices(), {"column": numeric, "other_column": numeric}
        if levels:
            arrays["share"] = self.level_shares, {"level": levels}
        steps = self.steps | {"cluster": list(range(len(self.sizes)))}
        shape = len(steps["chain"]), len(steps["draw"])
        return xr.Dataset(
            {
                name: xr.DataArray(draws.reshape(*shape, *draws.shape[1:]), steps | coords)
                for name, (draws, coords) in arrays.items()
            }
        )

    def slopes(self, column: Hashable, given: Sequence[Hashable] | str | None) -> pd.DataFrame:
        """See `Fit.slopes`. In each draw, the slopes β solve Cov(x) β = Cov(x, y)."""
        numeric = self.encoding.numeric
        y = numeric.index(find_name(column, numeric))
        wanted = [given] if isinstance(given, str) else given
        x = [j for j in range(len(numeric)) if j != y]
        x = x if wanted is None else [numeric.index(find_name(name, numeric)) for name in wanted]
        if not x or len({y, *x}) <= len(x):
            raise InputError(f"the slopes of {numeric[y]!r} need other numeric columns, each once")
        if not self._has_matrices():
            raise InputError(
                "under a diagonal covariance no cluster has a slope",
                *("Fit with ", Option("base", Gaussian(covariance="full")), ", or use "),
                Call("fit.predict"),
            )
        matrices = self._matrices()
        sds = np.sqrt(np.diagonal(matrices, 0, 2, 3)).clip(1e-150)
        correlations = matrices / sds[..., None] / sds[..., None, :]
        # The pseudo-inverse gives no slope to a column that is constant in a cluster.
        inverse = np.linalg.pinv(correlations[..., x, :][..., x], hermitian=True)
        slopes = (inverse @ correlations[..., x, y, None])[..., 0] * sds[..., [y]] / sds[..., x]
        intercepts = self.means[..., y] - (slopes * self.means[..., x]).sum(axis=2)
        logged = np.full(len(x) + 1, self._logged()[[y, *x]].any())
        figures = _summary(np.dstack([intercepts, slopes]), logged)
        terms = ["(intercept)", *(numeric[j] for j in x)]
        index = pd.MultiIndex.from_product([range(len(figures)), terms], names=["cluster", "term"])
        return pd.DataFrame(figures.reshape(-1, 3), index, ["mean", "lower", "upper"])

    def _logged(self) -> np.ndarray:
        return np.array([s.transform.power == 0 for s in self.encoding.scales.values()], bool)

    def _has_matrices(self) -> bool:
        columns = len(self.encoding.numeric)
        return columns > 0 and len(self.pairs[0]) == columns * (columns + 1) // 2

    def _matrices(self) -> Floats:
        (j, i), places = self.pairs, np.zeros((len(self.encoding.numeric),) * 2, int)
        places[j, i] = places[i, j] = np.arange(len(j))
        return self.covariances[..., places]


def draw_clusters(posterior: Posterior, labels: Ints) -> ClusterDraws:
    """Draws of each cluster of a point partition, as the union of those that it stands for."""
    encoding, columns = posterior.table.encoding, len(posterior.table.encoding.numeric)
    most = min(_MOST_MEANS / max(columns, 1), _MOST_COVARIANCES / max(columns**2, 1))
    most = np.clip(most / posterior.draws.traces["k"].mean(), _LEAST_DRAWS, _MOST_DRAWS)
    snapshots = posterior.snapshots(int(most))
    mixtures = draw_mixtures(posterior, snapshots, 0, posterior.rng("clusters"))
    j, i = np.diag_indices(columns) if mixtures.is_diagonal else np.tril_indices(columns)
    means, covariances = observed_moments(mixtures, list(encoding.scales.values()), (j, i))
    levels = np.hstack([means[:, :0], *mixtures.level_probabilities])
    draws = []
    for start, snapshot in zip(mixtures.starts, snapshots, strict=False):
        shares = _stand_ins(labels, snapshot.labels)
        own = slice(start, start + shares.shape[1])
        weights = shares * mixtures.weights[own]
        within = weights / weights.sum(axis=1, keepdims=True)
        mean = within @ means[own]
        gaps = np.sqrt(within)[..., None] * (means[own] - mean[:, None]).clip(-1e150, 1e150)
        covariance = within @ covariances[own] + (gaps.transpose(0, 2, 1) @ gaps)[:, j, i]
        draws.append((weights.sum(axis=1), mean, covariance, within @ levels[own]))
    weights, means, covariances, levels = map(np.array, zip(*draws, strict=True))
    sizes, steps = np.bincount(labels), posterior.steps(snapshots)
    return ClusterDraws(encoding, sizes, steps, weights, means, (j, i), covariances, levels)


def share_draws(
    posterior: Posterior, snapshots: list[Snapshot], labels: Ints, groups: Ints
) -> Floats:
    """(draw, segment): the share of the population, given each row's segment and each one's group.

    A natural group has the weight of the drawn clusters that it stands for. Its tiers have borders
    that no cluster follows, so they divide that weight by a Dirichlet draw on their counts.
    """
    rng, rows = posterior.rng("shares"), spread_rows(posterior.rows, _SHARE_ROWS)
    natural, totals = groups[labels[rows]], np.zeros((len(snapshots), groups.max() + 1))
    for total, draw in zip(totals, snapshots, strict=True):
        weights, _ = posterior.prior.sample_weights(draw.sizes, draw.prior_values, rng, 1)
        shares = _stand_ins(natural, draw.labels[rows])
        total[: len(shares)] = shares @ weights[: shares.shape[1]]
    parts = rng.gamma(np.bincount(labels, minlength=len(groups)), size=(len(totals), len(groups)))
    shares = totals[:, groups] * parts / (parts @ (groups[:, None] == groups)).clip(1e-300)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _stand_ins(labels: Ints, drawn: Ints) -> Floats:
    """(given cluster, drawn cluster): how much of the second the first stands for.

    A given cluster stands for the drawn ones that lie mostly in it. Where there is none, it stands
    for its share of the one that holds most of its rows.
    """
    table = contingency(labels, drawn)
    owned = np.arange(len(table))[:, None] == table.argmax(axis=0)
    for orphan in np.flatnonzero(~owned.any(axis=1)):
        owned[orphan, table[orphan].argmax()] = True
    return np.asarray(owned * table / (owned * table).sum(axis=0).clip(1))


def _summary(draws: Floats, logged: np.ndarray) -> Floats:
    """(cluster, quantity, 3): an estimate and its interval.

    A log-normal's moments grow as exp(σ²), which has no posterior mean: the mean of its draws is
    decided by the largest. So the quantities of a logged column are given by their median.
    """
    centre = np.where(logged, np.median(draws, axis=0), (draws / len(draws)).sum(axis=0))
    return np.stack([centre, *interval(draws)], axis=2)
