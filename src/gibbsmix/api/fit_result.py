"""`Fit`: the draws of one model, and the segments, exports and files that are made of them."""

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

import pandas as pd

from gibbsmix.api.clustering import Clustering
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.api.segments_result import Segments, outcome_tables
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.files import PathLike, check_writable
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.kernels.base import Gaussian
from gibbsmix.outcomes.summary import read_outcome
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.profiles import left_out
from gibbsmix.report.column_notes import column_table
from gibbsmix.report.records import Compared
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
class Fit(Clustering):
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
