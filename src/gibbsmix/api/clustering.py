"""What the draws say of the clusters and the groups, and how far they have converged."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gibbsmix.api.population import Population
from gibbsmix.api.subsamples import k_growth
from gibbsmix.comparison.growth import KDraws
from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.convergence import Verdict, judge
from gibbsmix.core.errors import ConvergenceWarning, InputError, warn
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.posterior import traces
from gibbsmix.posterior.settling import density_error
from gibbsmix.posterior.similarity import similarity
from gibbsmix.priors.finite import FiniteMixture
from gibbsmix.priors.prior import Prior
from gibbsmix.report import fit_text
from gibbsmix.report.records import FitRecord
from gibbsmix.report.run_text import about_run
from gibbsmix.sampler.runs.run import Run
from gibbsmix.segments.groups.search import NaturalGroups

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes


@one_blas_thread.throughout
class Clustering(Population):
    """The methods of `Fit` that need its run, and no segments."""

    complete: bool
    natural: NaturalGroups
    _run: Run

    @property
    def prior(self) -> Prior:
        """The prior on partitions."""
        return self.posterior.prior

    @property
    def seed(self) -> int:
        """The seed that gives this fit, also where none was given."""
        return self.posterior.seed

    @property
    def k(self) -> Ints:
        """The number of clusters, (chain, draw)."""
        return self.posterior.draws.traces["k"].astype(np.int64)

    @property
    def partition_draws(self) -> "xr.DataArray":
        """Each row's cluster, (chain, draw, row), thinned to a memory budget."""
        import xarray as xr

        labels, stride = self.posterior.draws.partitions, self.posterior.draws.stride
        steps = {"chain": np.arange(len(labels)), "draw": stride * np.arange(labels.shape[1])}
        return xr.DataArray(labels.astype(np.int32), steps, ("chain", "draw", "row"), "partition")

    @property
    def verdict(self) -> Verdict:
        """What misses the limits on R-hat or ESS, and whether the density has settled."""
        return self._once("verdict", self._judge)

    def _judge(self) -> Verdict:
        if self._run.verdict:
            return self._run.verdict
        verdict = judge(self.posterior.draws.traces, self._run.partitions())
        if verdict.converged:
            return verdict
        return verdict._replace(density_error=density_error(self.posterior))

    @property
    def record(self) -> FitRecord:
        """What the summary and the report are made from."""
        facts = self.posterior, self.natural, self.verdict, self.complete, self._run.goal.thin
        return self._once("record", lambda: FitRecord(*facts))

    @property
    def converged(self) -> bool:
        """Whether every trace has R-hat at most 1.01, and bulk and tail ESS at least 400."""
        return self.record.converged

    @property
    def k_estimate(self) -> traces.KEstimate:
        """K's `mean` and `chain_means`, and once converged its `mcse` and 95% `interval`."""
        return self.record.k_estimate

    def warn(self) -> None:
        """Raise a `ConvergenceWarning` unless the fit has converged."""
        if not self.converged:
            message = about_run(self.record)
            warn(ConvergenceWarning(message.cause, *message.remedy))

    def diagnostics(self) -> pd.DataFrame:
        """How well each traced quantity has mixed.

        Returns:
            A row for each: its `mean`, `sd`, `mcse`, bulk `ess`, `ess_tail` and `r_hat`. `mcse` is
            one Monte Carlo standard error of the mean, and is NaN unless the fit has converged.
        """
        return traces.diagnostics(self.posterior, self.converged)

    def summary(self) -> str:
        """Describe the fit in a page of text.

        Returns:
            The model, what was done with each column, the number of natural groups, K, the point
            partition and convergence.
        """
        return fit_text.summary(self.record, self.partition())

    def k_posterior(self) -> pd.DataFrame:
        """The law of K before and after the data.

        Returns:
            For each K, its `prior` and `posterior` probability and the latter's `mcse`. Unless the
            fit has converged, `posterior` is only a share of the draws, and `mcse` is NaN.
        """
        return traces.k_posterior(self.posterior, self.converged)

    def groups_posterior(self) -> "pd.Series[float]":
        """The law of the number of natural groups: sets of clusters with a valley between them.

        K also counts the clusters that only tile a shape, and this number does not.

        Returns:
            The share of about 32 draws, from all chains, that have each number. If the chains
            disagree on it, `attrs["chains_agree"]` is False, and the shares are no probabilities.
        """
        law = self.natural.law()
        law.attrs["chains_agree"] = not self.natural.is_disputed
        return law

    def k_growth(self, *, progress: bool = True, executor: Executor | None = None) -> pd.DataFrame:
        """K on random subsets of the rows that double up to the whole table.

        K that levels off counts groups. K that keeps rising counts the Gaussians needed to draw a
        shape. Each size is fitted three times, with this fit's encoding, prior and base.

        Args:
            progress: Show a bar, on a terminal or in a notebook.
            executor: Where chains run. Threads by default.

        Returns:
            By number of `rows`: the `mean` of K, whether every fit `converged`, and only if so the
            `lower` and `upper` ends of a 95% interval. `attrs["verdict"]` says in words which case
            holds, and `attrs["finding"]` is "levels off", "keeps growing" or "cannot tell".
        """
        whole = KDraws(self.posterior.draws.traces["k"], self.converged)
        found = self._once("growth", lambda: k_growth(self.posterior, whole, progress, executor))
        table = found.table.copy()
        table.attrs = {"finding": found.finding, "verdict": found.verdict}
        return table

    def components_posterior(self) -> "pd.Series[float]":
        """Under a `FiniteMixture`, the posterior of the number of components, occupied or not.

        Returns:
            The probability of each number.
        """
        if not isinstance(self.prior, FiniteMixture):
            raise InputError(f"only a FiniteMixture has a number of components, not {self.prior}")
        return self.prior.components_posterior(self.posterior.rows, self.k_posterior()["posterior"])

    def expected_new_clusters(self, rows: int) -> float:
        """Predict how many new clusters further rows would open.

        Args:
            rows: How many further rows.

        Returns:
            The posterior mean of that number.
        """
        each = [
            self.prior.expected_new_clusters(draw.sizes, draw.prior_values, rows)
            for draw in self.posterior.snapshots(1000)
        ]
        return float(np.mean(each))

    def similarity(self, rows: Any = None) -> Floats:
        """The probability that two rows share a cluster.

        Args:
            rows: The positions of the rows to compare. By default, all.

        Returns:
            A symmetric (row, row) matrix.
        """
        return similarity(self.posterior, rows)

    def plot_k(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the prior and the posterior of K, or each chain's draws if K is not determined.

        Args:
            ax: Where to draw. By default, a new figure.

        Returns:
            The Matplotlib axes.
        """
        from gibbsmix.report.cluster_plots import plot_k

        return plot_k(self.record, ax)

    def plot_k_growth(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw `k_growth`, beside the growth that the prior expects.

        Args:
            ax: Where to draw. By default, a new figure.

        Returns:
            The axes.
        """
        from gibbsmix.report.cluster_plots import plot_growth

        return plot_growth(self.k_growth(), self.prior, ax)

    def plot_density(
        self, columns: Sequence[str] | str | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw the density of one or two columns with its band, over the rows themselves.

        Args:
            columns: Modelled numeric columns. By default, the first two.
            ax: Where to draw. By default, a new figure.

        Returns:
            The Matplotlib axes.
        """
        from gibbsmix.report.density_plots import plot_density

        return plot_density(self.posterior.table, self.density, columns, ax)

    def plot_similarity(self, rows: int = 500, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the similarity matrix, ordered by cluster.

        Args:
            rows: The most rows to draw.
            ax: Where to draw. By default, a new figure.

        Returns:
            The Matplotlib axes.
        """
        from gibbsmix.report.cluster_plots import plot_similarity

        return plot_similarity(self.posterior, self.partition(), rows, ax)
