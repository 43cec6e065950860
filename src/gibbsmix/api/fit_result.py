"""`Fit`: the draws of one model, and the way to every summary of them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gibbsmix.api.population import Population
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.api.segments_result import Segments, outcome_tables
from gibbsmix.api.subsamples import k_growth
from gibbsmix.comparison.growth import KDraws
from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.convergence import Verdict, judge
from gibbsmix.core.errors import ConvergenceWarning, InputError, check_count, warn
from gibbsmix.core.files import PathLike, check_writable
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.kernels.base import Gaussian
from gibbsmix.outcomes.summary import read_outcome
from gibbsmix.posterior import traces
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.posterior.settling import density_error
from gibbsmix.posterior.similarity import similarity
from gibbsmix.priors.finite import FiniteMixture
from gibbsmix.priors.prior import Prior
from gibbsmix.profiles import left_out
from gibbsmix.report import fit_text
from gibbsmix.report.column_notes import column_table
from gibbsmix.report.records import Compared, FitRecord
from gibbsmix.report.run_text import about_run
from gibbsmix.sampler.chain.model import Model, build_model
from gibbsmix.sampler.runs.run import Run
from gibbsmix.sampler.runs.stopping import Settings, check_room
from gibbsmix.segments import how_many
from gibbsmix.segments.allocation import Request
from gibbsmix.segments.assembly import build_segments, read_weights
from gibbsmix.segments.groups.search import NaturalGroups
from gibbsmix.segments.response_style import check_level
from gibbsmix.storage import netcdf
from gibbsmix.storage.fits import SavedFit, pack_fit
from gibbsmix.tables.table import Table

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.axes import Axes


@one_blas_thread.throughout
class Fit(Population):
    """The posterior of a mixture, from `gm.fit` or `gm.load`.

    Attributes:
        base: The law of a cluster, as it was given.
        complete: False if the run was interrupted.
    """

    def __init__(
        self, table: Table, base: Gaussian, model: Model, run: Run, complete: bool
    ) -> None:
        self.base = base
        self._take(table, model, run, complete)

    def _take(self, table: Table, model: Model, run: Run, complete: bool) -> None:
        """Stand for this run, and forget what was computed from any other."""
        self.posterior = Posterior(table, model.prior, model.measure, run.collect(model), run.seed)
        self.complete, self._positions, self._run = complete, model.positions, run
        self.natural, self._kept = NaturalGroups(self.posterior), {}

    def __repr__(self) -> str:
        chains, draws = self.k.shape
        state = (
            "converged" if self.converged else "not converged" if self.complete else "incomplete"
        )
        run = f"{chains} × {draws:,} draws, {state}"
        return f"<Fit of {self.posterior.rows:,} rows, {self.prior}: {run}>"

    @property
    def prior(self) -> Prior:
        """The prior on partitions."""
        return self.posterior.prior

    @property
    def seed(self) -> int:
        """The seed that gives this fit, also where none was given."""
        return self.posterior.seed

    @property
    def columns(self) -> pd.DataFrame:
        """A row for each input column: whether it is `used`, its `kind` and the `reason`.

        `relevance` is the probability that a column differs between clusters, for those that are
        modelled and for categories that were set aside as unrelated. `differs` marks a column that
        was left out but differs strongly between the default segments, with the share of its
        variation that they explain. Both are NaN for other columns.
        """
        return column_table(self.record, self._once("telling", self._telling))

    def _telling(self) -> dict[str, float]:
        table = self.posterior.table
        if not left_out.describing(table):
            return {}
        return left_out.telling(table, self.segments().labels.to_numpy())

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

    def segments(
        self,
        n: int | str | None = None,
        like: Segments | None = None,
        *,
        outcome: Any = None,
        weights: Any = None,
        noun: str | None = None,
        level: str = "one",
    ) -> Segments:
        """Groups that someone can act on: the natural groups, and tiers of one that dominates.

        Args:
            n: How many, or `"natural"` for the natural groups as they are. By default the groups,
                up to 12 segments, with about five tiers for a population or a dominant group
                that is not one Gaussian.
            like: Earlier segments, whose tiers, numbers and names are kept where they continue.
            outcome: An amount or a yes/no, in any form that `Segments.summarize` takes. The
                segments are then tiers of its prediction, and score new rows without it.
            weights: Survey weights or populations, in any such form, for the cuts, the shares and
                the profiles.
            noun: What a row is called, such as `"store"`. By default a customer.
            level: How much a respondent's overall level counts in the tiers of a survey's
                battery: as `"one"` column, in `"full"` as all of them, or for `"none"`.

        Returns:
            The segments, with their profiles and the model that scores new rows.
        """
        found = build_segments(
            self.natural, n, like, outcome=outcome, weights=weights, noun=noun, level=level
        )
        return Segments.of(found)

    def compare_segments(
        self,
        numbers: Iterable[int] = how_many.USUAL_NUMBERS,
        outcome: Any = None,
        *,
        weights: Any = None,
        level: str = "one",
    ) -> pd.DataFrame:
        """Set `segments(n)` side by side for several n.

        Args:
            numbers: Of segments. One that the rows are too few or too alike for is left out.
            outcome: In any form that `Segments.summarize` takes. It does not guide the segments.
            weights: As for `segments`.
            level: Likewise.

        Returns:
            By the number of `segments`: the mean share of a modelled column's variation that is
            `explained`, their `replicability`, the share of the `smallest`, and the share that
            they explain of the `outcome`, or of its log as `attrs["of"]` says.
        """
        table = self.posterior.table
        if outcome is not None:
            outcome = read_outcome(outcome, table.ids, table.frame, table.encoding.categorical)
        weights = None if weights is None else read_weights(weights, table)
        request = Request(None, weights, level=check_level(level))
        return how_many.made(self.natural, numbers, request).figures(outcome)

    def to_arviz(self, log_likelihood: bool = True, segments: Segments | None = None) -> Any:
        """Export the draws for ArviZ. The manual's page on ArviZ lists the groups.

        Args:
            log_likelihood: Include the groups that have a number for each draw and row: those for
                LOO and for predictive checks, the segments' shares and the number of natural
                groups. They take most of the time.
            segments: Whose shares to trace, if not the default ones.

        Returns:
            The installed ArviZ's own container: an `InferenceData` under 0.23, else a `DataTree`.
        """
        from gibbsmix.posterior import export

        if not log_likelihood:
            return netcdf.as_arviz(export.groups(self.posterior, None))
        grouping = self._grouping(self.segments() if segments is None else segments)
        made = export.groups(self.posterior, export.IN_MEMORY, grouping, self.natural.trace)
        return netcdf.as_arviz(made)

    def file_groups(self, segments: Segments | None) -> "dict[str, xr.Dataset]":
        """ArviZ's groups as a file holds them.

        Args:
            segments: Whose shares to trace, if any.

        Returns:
            The groups by name, within a budget of size.
        """
        from gibbsmix.posterior import export

        if segments is None:
            return export.groups(self.posterior, export.IN_A_FILE)
        grouping = self._grouping(segments)
        return export.groups(self.posterior, export.IN_A_FILE, grouping, self.natural.trace)

    def _grouping(self, segments: Segments) -> "tuple[pd.Series[int], pd.Series[int]]":
        self._check_own(segments)
        return segments.labels, segments.profiles["group"]

    def _check_own(self, segments: Segments) -> None:
        if not isinstance(segments, Segments):
            raise InputError(f"segments must come from fit.segments(), got {type(segments)}")
        if len(segments.fitted("report or trace").labels) != self.posterior.rows:
            raise InputError("these segments come from another table than this fit's")

    def extend(
        self, draws: int, *, progress: bool = True, executor: Executor | None = None
    ) -> "Fit":
        """Continue each chain. Segments that were made before stay as they are.

        Args:
            draws: How many more draws to keep in each chain.
            progress: Show a bar, on a terminal or in a notebook.
            executor: Where chains run. Threads by default.

        Returns:
            This fit, which is updated.
        """
        posterior, run = self.posterior, self._run.copy()
        model = self._model()
        total = run.draws + check_count("draws", draws)
        check_room(model, len(run.chains), total)
        run.aim(model, total, len(run.chains))
        around = Surroundings(progress, executor)
        run, complete = finish(posterior.table, model, run, Settings(draws=total), around)
        self._take(posterior.table, model, run, complete)
        self.warn()
        return self

    def report(
        self,
        path: PathLike,
        segments: Segments | None = None,
        outcome: Any = None,
        comparison: Compared | None = None,
        *,
        title: str | None = None,
        treatment: Any = None,
        control: Any = None,
        numbers: pd.DataFrame | None = None,
    ) -> None:
        """Write one HTML file that opens offline, and lists no customer.

        Args:
            path: The file.
            segments: This fit's segments, if not the default ones.
            outcome: A value to average in each segment, as in `Segments.summarize`.
            comparison: From `gm.compare`, for the section on sensitivity to the prior.
            title: What the table is called.
            treatment: Each customer's arm, to lead with `Segments.effects` on the outcome.
            control: The label of the arm to compare with.
            numbers: From `compare_segments`, to show each number's replicability and outcome.
        """
        from gibbsmix.report.page import Report

        check_writable(path)
        segments = self.segments() if segments is None else segments
        self._check_own(segments)
        means, effects = outcome_tables(segments, outcome, treatment, control)
        compared = None if comparison is None else comparison.record
        contents = self.record, segments, means, compared, title
        Report(*contents, effects=effects, numbers=numbers).write(path)

    def plot_splits(
        self,
        numbers: Iterable[int] = how_many.USUAL_NUMBERS,
        segments: Segments | None = None,
        *,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw how the segments split as their number grows.

        Args:
            numbers: Of segments.
            segments: Whose colours and weights to use, if not the default ones.
            ax: Where to draw. By default, a new figure.

        Returns:
            The axes.
        """
        from gibbsmix.report import splits

        self._check_own(segments := self.segments() if segments is None else segments)
        series = how_many.sketched(self.natural, numbers, segments.fitted("plot").request)
        return splits.plot_splits(splits.bars(series, segments.labels.to_numpy()), ax)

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

    def _repr_html_(self) -> str:
        from gibbsmix.report.page import render

        return render("notebook", summary=self.summary())

    def save(self, path: PathLike, segments: Segments | None = None) -> None:
        """Write a netCDF file that `gm.load` and ArviZ both open. It holds the data.

        Args:
            path: The file, which appears whole or not at all.
            segments: This fit's segments, to add the traces of their shares and of the number of
                natural groups for ArviZ.
        """
        check_writable(path)
        saved = SavedFit(self.posterior.table, self.base, self._model(), self._run, self.complete)
        netcdf.save(path, "fit", pack_fit(saved), self.file_groups(segments))

    def _model(self) -> Model:
        """It is laid out again when needed, since it holds a second copy of the cells."""
        posterior = self.posterior
        return build_model(posterior.table.cells, self.prior, posterior.measure, self._positions)
