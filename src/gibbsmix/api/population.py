"""What a `Fit` says of the population: its clusters, its density, and one column given others."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import numpy as np
import pandas as pd

from gibbsmix.api.sampling import sample_detrended
from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import check_count
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior import conditioning
from gibbsmix.posterior.clusters import ClusterDraws, draw_clusters
from gibbsmix.posterior.density import (
    ColumnLaw,
    Density,
    Given,
    Names,
    predictive_mixtures,
    predictive_snapshots,
)
from gibbsmix.posterior.estimates import estimates
from gibbsmix.posterior.point import point_partition
from gibbsmix.posterior.posterior import CREDIBLE, Posterior

if TYPE_CHECKING:
    import xarray as xr

Result = TypeVar("Result")


@one_blas_thread.throughout
class Population:
    """The methods of `Fit` that need only its draws. All are in the data's units."""

    posterior: Posterior
    _kept: dict[Hashable, Any]

    def _once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._kept:
            self._kept[key] = compute()
        return cast(Result, self._kept[key])

    def partition(self, loss: Literal["vi", "binder"] = "vi") -> Ints:
        """The partition of the rows with the least expected loss.

        Args:
            loss: The variation of information, or Binder's loss, which tends to give more clusters.

        Returns:
            Each row's cluster, from zero, largest cluster first.
        """
        return self._once(("partition", loss), lambda: point_partition(self.posterior, loss)).copy()

    def clusters(self) -> pd.DataFrame:
        """The clusters of the point partition, by the moments of their values as observed.

        So a count's mean respects its floor, and an amount's is in money and not in its log.

        Returns:
            A row for each cluster: its `size`, `weight`, `mean[x]` and `covariance[x,y]`. These are
            posterior means, or medians where a column was logged, since its moments then have no
            posterior mean. The columns that end in `_lower` and `_upper` hold 95% intervals.
        """
        return self._clusters().table()

    def cluster_draws(self) -> "xr.Dataset":
        """The draws behind `clusters`, from which any contrast of clusters gets an interval.

        Returns:
            By `chain`, `draw` and `cluster`: the `weight`; each numeric `column`'s `mean` and
            `variance`; its `covariance` with each `other_column`, unless the model's is diagonal;
            and the `share` of each `level` of a category.
        """
        return self._clusters().dataset().copy(deep=True)

    def slopes(self, column: Hashable, given: Names = None) -> pd.DataFrame:
        """In each cluster of the point partition, the least-squares line of a column on others.

        Args:
            column: A numeric column.
            given: The numeric columns that explain it. By default all the others.

        Returns:
            By `cluster` and `term`, the `mean` of the `(intercept)` and of each slope, and the
            `lower` and `upper` ends of its 95% interval. As in `clusters`, the median stands for
            the mean where a column was logged.
        """
        return self._clusters().slopes(column, given)

    def _clusters(self) -> ClusterDraws:
        return self._once("clusters", lambda: draw_clusters(self.posterior, self.partition()))

    @property
    def mixtures(self) -> Mixtures:
        """Draws of the whole mixture, on the latent scale."""
        return self._once("mixtures", lambda: predictive_mixtures(self.posterior))

    def density(
        self, points: Any, columns: Names = None, mass: float = CREDIBLE, *, given: Given = None
    ) -> pd.DataFrame:
        """The posterior predictive density, with a credible band.

        Args:
            points: A DataFrame, or an array with the columns in order.
            columns: Those that the density is of. By default all that are modelled and not given.
            mass: Of the band.
            given: Maps other columns to a value, or to one for each point. NaN is a gap.

        Returns:
            For each point, the `mean` density and the `lower` and `upper` ends of its band. For a
            category it is a probability.
        """
        encoding = self.posterior.table.encoding
        return Density(encoding, points, columns, given).band(self.mixtures, mass)

    def density_draws(
        self, points: Any, columns: Names = None, *, given: Given = None
    ) -> "xr.DataArray":
        """Draws of the density. Every call uses the same ones, so two results can be subtracted.

        Args:
            points: As in `density`.
            columns: As in `density`.
            given: As in `density`.

        Returns:
            By `chain`, `draw` and `point`, which counts from zero.
        """
        draws = Density(self.posterior.table.encoding, points, columns, given).draws(self.mixtures)
        return self._by_draw("density", draws, "point", np.arange(draws.shape[1]))

    def cdf_draws(
        self, points: Any, column: Hashable | None = None, *, given: Given = None
    ) -> "xr.DataArray":
        """Draws of a column's distribution function, on the draws of `density_draws`.

        Args:
            points: One value of the column, or several.
            column: A numeric column. It may be left out where there is only one that is not given.
            given: Maps other columns to one value each.

        Returns:
            The share of the population at or below each value, by `chain`, `draw` and `point`.
        """
        law = ColumnLaw(self.mixtures, self.posterior.table.encoding, column, given)
        return self._by_draw("cdf", law.cdf(np.ravel(points)), "point", np.ravel(points))

    def quantile_draws(
        self, q: float | Sequence[float], column: Hashable | None = None, *, given: Given = None
    ) -> "xr.DataArray":
        """Draws of a column's quantiles, on the draws of `density_draws`.

        Args:
            q: One level or several, each between 0 and 1.
            column: A numeric column. It may be left out where there is only one that is not given.
            given: Maps other columns to one value each.

        Returns:
            By `chain`, `draw` and `q`. Dates are days since 1970.
        """
        law = ColumnLaw(self.mixtures, self.posterior.table.encoding, column, given)
        return self._by_draw(law.name, law.quantiles(np.ravel(q).tolist()), "q", np.ravel(q))

    def _by_draw(self, name: str, draws: Floats, axis: str, labels: Any) -> "xr.DataArray":
        import xarray as xr

        coords = self.posterior.steps(predictive_snapshots(self.posterior)) | {axis: labels}
        values = draws.reshape(self.posterior.chains, -1, len(labels))
        return xr.DataArray(values, coords, list(coords), name)

    def predict(self, column: Hashable, data: Any, mass: float = CREDIBLE) -> pd.DataFrame:
        """A modelled column given each row's other columns: regression, or imputation.

        Args:
            column: The one to predict. Its own values in `data` are not looked at.
            data: A path, a DataFrame or an array. Gaps and unknown levels are integrated out.
            mass: Of the predictive interval.

        Returns:
            For each row, the `mean` and the `lower` and `upper` ends of the predictive interval.
            For a category, a column with the probability of each level.

        Warns:
            DataWarning: A modelled column is absent from `data`, and was integrated out.
        """
        pooled = self._once("pooled", lambda: conditioning.pooled_mixture(self.posterior))
        return conditioning.predict(pooled, self.posterior.table.encoding, column, data, mass)

    def estimates(self, column: Hashable, mass: float = CREDIBLE) -> pd.DataFrame:
        """Each row's true value in a column with known errors, shrunk towards rows like it.

        Under the default base, true values may depend on their errors in level and in spread. That
        takes a short run of its own.

        Args:
            column: One that was named in `errors=`.
            mass: Of the credible interval.

        Returns:
            For each fitted row, the posterior `mean` and the `lower` and `upper` ends.
        """
        return estimates(self.posterior, column, mass, sample_detrended)

    def sample(self, n: int, seed: int | None = None) -> pd.DataFrame:
        """New rows from the posterior predictive.

        Args:
            n: How many.
            seed: By default the fit's.

        Returns:
            The modelled columns, rounded and clipped as the table's are. Parts of a whole are
            shares.
        """
        rng = self.posterior.rng("sample") if seed is None else np.random.default_rng(seed)
        encoding = self.posterior.table.encoding
        rows = encoding.decode(*self.mixtures.sample(check_count("n", n), rng))
        return rows.join([mix.tastes(rows) for mix in encoding.mixes])[encoding.modelled]
