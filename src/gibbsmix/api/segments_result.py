"""`Segments`: a few groups of customers, and the model that scores new ones."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from gibbsmix.api.partitions import predict
from gibbsmix.api.short_form_result import ShortForm
from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.core.files import PathLike, check_writable
from gibbsmix.core.messages import Option
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.handover.scorecard import Scorecard, fit_scorecard
from gibbsmix.outcomes.alignment import align
from gibbsmix.outcomes.arms import imbalance, read_arms
from gibbsmix.outcomes.effects import effects
from gibbsmix.outcomes.mix import segment_mix
from gibbsmix.outcomes.summary import fair_labels, read_outcome
from gibbsmix.report import effects_text, segments_text
from gibbsmix.segments.crosstab import crosstab
from gibbsmix.segments.explanation import explain
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.scoring import score_parts
from gibbsmix.segments.short_form import Forms
from gibbsmix.storage import netcdf
from gibbsmix.storage.segments import pack_segments
from gibbsmix.tables.read.labels import as_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@one_blas_thread.throughout
class Segments(Segmentation):
    """From `fit.segments()` or `gm.load`. Segments are numbered from 1, largest first."""

    @classmethod
    def of(cls, record: Segmentation) -> "Segments":
        """The record, with the methods that score, plot and save."""
        return cls(**{one.name: getattr(record, one.name) for one in fields(record)})

    def __repr__(self) -> str:
        return self.summary()

    def summary(self) -> str:
        """Describe the segments in a few lines of text.

        Returns:
            Each one's size, share of revenue and name, and then the `verdict`.
        """
        return segments_text.summary(self)

    def rename(self, names: Mapping[int, str]) -> "Segments":
        """Replace some names.

        Args:
            names: The new names, by segment number.

        Returns:
            These segments, which are updated.
        """
        if unknown := set(names) - set(self.names):
            raise InputError(f"there is no segment {unknown.pop()!r}; they are {list(self.names)}")
        self.profiles["name"] = [str(name) for name in (self.names | dict(names)).values()]
        return self

    def mix(self, by: Any) -> pd.DataFrame:
        """Each country's or store's mix of segments, with the small ones shrunk towards the whole.

        Args:
            by: A column of the fitted table, or labels in any form that `summarize` takes.

        Returns:
            A row per level and segment: its `customers`, and the segment's `share` of the level
            with a 95% interval from `lower` to `upper`. Levels of under five customers are pooled.
            Shares take the segments' weights, and are NaN where a few hold a level's weight.
        """
        fitted = self.fitted("mix")
        levels = as_labels(align(by, fitted.labels.index, fitted.frame, "by"))
        return segment_mix(levels, fitted.labels, fitted.gate.weighted(fitted.weights))

    def effects(self, outcome: Any, treatment: Any, control: Any = None) -> pd.DataFrame:
        """What a campaign did in each segment. It is a cause only if the arms were random.

        Args:
            outcome: An amount or a yes/no, in any form that `summarize` takes.
            treatment: Each customer's arm, in any such form. Neither may have been modelled.
            control: The label of the arm to compare with. By default the one that is plainly
                named so, such as `control`, `holdout`, `no e-mail` or 0.

        Returns:
            A row per segment and arm: the `effect`, which is the arm's `mean` less the
            `control_mean`; its 95% interval from `lower` to `upper`; the `customers` and
            `control_customers`; and a `note` on any figure that is NaN. `attrs["differs"]` is
            true if effects differ between segments at the 5% level, and `attrs["p_value"]` is NaN
            where that cannot be tested. `attrs["overall"]` has each arm's effect and interval over
            all segments, and `attrs["imbalance"]` lists what differs between the arms.

        Warns:
            DataWarning: The arms differ in the modelled columns, or in their mix of segments.
        """
        fitted, used = self.fitted("effect"), self.encoding.modelled
        known = fitted.labels.index, fitted.frame
        arms = read_arms(treatment, control, *known, fitted.gate, used)
        values = read_outcome(outcome, *known, used)
        labels = fair_labels(values, fitted.labels, fitted.crossed)
        gate = fitted.gate.weighted(fitted.weights)
        table = effects(values, arms, labels.to_numpy(), self.numbers, gate)
        differing = imbalance(arms, labels.to_numpy(), fitted.frame[used])
        table.attrs |= {"crossed": labels is not fitted.labels, "imbalance": differing}
        if differing:
            table.attrs["overall"] = {}  # It would compare unlike customers.
            left_out = {name: "ignore" for name in used if repr(name) in differing[:4]}
            remedy = ("If it is that, fit with ", Option("columns", left_out)) if left_out else ()
            warn(DataWarning(effects_text.about_imbalance(differing), *remedy))
        return table

    def crosstab(self, columns: Any = None, *, show: str = "value") -> pd.DataFrame:
        """Each column's mean, its levels' shares, or a rating's top two boxes, in each segment.

        Args:
            columns: Names in the fitted table, in which `*` stands for any text. By default all.
            show: `"value"`; or its `"index"`, where the total is 100; or its `"mark"`: 1 or −1
                where a segment lies above or below the rest beyond chance, 0 where it does not,
                and NaN for a column that made the segments.

        Returns:
            A row per `column` and `statistic`, and a column per segment beside the `total`, which
            marks lack. A figure that would give away the values of a few is NaN, and the total
            leaves that segment out.
        """
        if show not in (views := ("value", "index", "mark")):
            raise InputError(f"show must be 'value', 'index' or 'mark', got {show!r}")
        return crosstab(self, columns)[views.index(show)]

    def to_excel(
        self, path: PathLike, outcome: Any = None, treatment: Any = None, control: Any = None
    ) -> None:
        """Write a workbook of the overview, the shaded crosstab and the rules. It has no customer.

        Args:
            path: The .xlsx file.
            outcome: For a sheet of `summarize`.
            treatment: With an outcome, for a sheet of `effects` in its place.
            control: As for `effects`.
        """
        from gibbsmix.report.workbook import write_workbook

        check_writable(path)
        measured = outcome_tables(self, outcome, treatment, control)
        write_workbook(path, self, crosstab(self), *measured)

    def short_form(self, questions: int) -> ShortForm:
        """Choose the few columns that best place a new respondent.

        Args:
            questions: How many of the modelled columns.

        Returns:
            A scorer that needs those `columns` alone, and states its `agreement` with `predict`.
        """
        return ShortForm(**vars(Forms(self).make(questions)))

    def to_sql(
        self,
        table: str,
        dialect: str = "duckdb",
        *,
        orders: bool = False,
        as_of: str | date | None = None,
        rename: Mapping[str, str] | None = None,
    ) -> str:
        """A query that scores customers where they are kept, with arithmetic alone.

        Args:
            table: The table or view, such as `"crm.customers"`.
            dialect: `"duckdb"`, `"sqlite"`, `"postgres"`, `"bigquery"` or `"snowflake"`.
            orders: The table holds order lines, which are rolled up as the fitted ones were.
                Otherwise it has a row per customer.
            as_of: With `orders`, only lines before this moment count. Default: the current date.
            rename: The warehouse's names for columns, by their fitted names.

        Returns:
            A `SELECT` of the table's columns and `segment` or, with `orders`, of each customer's
            id, `segment` and `segment_name`. Its first line states how often it agrees with
            `predict`.
        """
        from gibbsmix.handover.sql import write_query

        model = self._scorecard(), self.names, self.encoding
        return write_query(*model, table, dialect, orders=orders, as_of=as_of, rename=rename)

    def _scorecard(self) -> Scorecard:
        if self.scorecard is None:
            fitted, columns = self.fitted("query"), self._scored_columns()

            def predict(rows: pd.DataFrame) -> pd.DataFrame:
                # A best guess between two narrow groups is a light shopper's, and not a true value.
                for mix in self.encoding.mixes:
                    rows = mix.as_observed(rows, fitted.frame)
                return self.predict_proba(rows)

            labels = self.numbers.searchsorted(fitted.labels)
            self.scorecard = fit_scorecard(columns, labels, self.encoding, predict)
        return self.scorecard

    def predict(self, data: Any) -> Any:
        """Each row's `segment`, its `probability`, and whether the row is `unusual`.

        Args:
            data: A path, a DataFrame, an array or a Dask DataFrame, which stays lazy. Columns are
                matched by name.

        Returns:
            A row for each, by id. A row's answer depends on that row alone.

        Warns:
            DriftWarning: The rows, taken together, differ from the fitted ones. A Dask DataFrame
                warns when it is computed.
        """
        return predict(self, data)

    def explain(self, data: Any) -> pd.DataFrame:
        """Why each row is in its segment, and not in the next.

        Args:
            data: A path, a DataFrame or an array. Columns are matched by name.

        Returns:
            A row for each, by id: its `segment` and `probability`; its `runner_up` and
            `runner_up_probability`; up to three `columns` that decide between them, strongest
            first; and the `reason` in words. A column decides as far as the row would lose its
            lead with the runner-up's typical value there.
        """
        frame, ids = self.encoding.select(data)
        return explain(self.scorer, self.encoding, self.profiles, frame).set_axis(ids)

    def predict_chunks(self, chunks: Iterable[Any]) -> Iterator[pd.DataFrame]:
        """`predict` for each part of a table in turn. Drift is judged at the end, on them all.

        Args:
            chunks: DataFrames or arrays.

        Returns:
            The predictions for one after another.
        """
        return score_parts(self, chunks)

    def plot_profiles(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw where each segment lies in each modelled numeric column, as a mean percentile.

        Args:
            ax: Where to draw. By default in a new figure.

        Returns:
            The axes.
        """
        from gibbsmix.report.segment_plots import plot_profiles

        return plot_profiles(self, ax)

    def plot_map(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a smoothed map of the customers, paler where their segment is uncertain.

        Args:
            ax: Where to draw. By default in a new figure.

        Returns:
            The axes.
        """
        from gibbsmix.report.segment_plots import plot_map

        return plot_map(self, ax)

    def plot_migration(self, *, ax: "Axes | None" = None) -> "Axes":
        """After `like=`, draw the flow of customers from the earlier segments to these.

        Args:
            ax: Where to draw. By default in a new figure.

        Returns:
            The axes.
        """
        from gibbsmix.report.segment_plots import plot_migration

        return plot_migration(self, ax)

    def _repr_html_(self) -> str:
        from gibbsmix.report.page import render

        return render("notebook", segments=self)

    def save(self, path: PathLike) -> None:
        """Write the profiles and the scoring model as netCDF. The file reveals no customer.

        Args:
            path: The file.
        """
        if self.customers is not None:
            self.rules()
            self._scorecard()
        netcdf.save(path, "segments", pack_segments(self))


def outcome_tables(
    segments: Segments, outcome: Any, treatment: Any, control: Any
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """`summarize` and `effects`, as far as their arguments are given."""
    if treatment is not None and outcome is None:
        raise InputError("a treatment needs an outcome, on which it has its effect")
    measured = None if treatment is None else segments.effects(outcome, treatment, control)
    return None if outcome is None else segments.summarize(outcome), measured
