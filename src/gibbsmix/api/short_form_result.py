"""`ShortForm`: a scorer that needs only a few columns."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from gibbsmix.api.partitions import predict
from gibbsmix.core.files import PathLike
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.core.words import counted, plural, wrap
from gibbsmix.segments.short_form import Form
from gibbsmix.storage import netcdf
from gibbsmix.storage.short_form import KIND, pack_form


@one_blas_thread.throughout
class ShortForm(Form):
    """From `segments.short_form(questions)` or `gm.load`. It keeps the segments' numbers."""

    def __repr__(self) -> str:
        return wrap(
            f"A form of {counted(len(self.columns), 'question')} gives the full model's segment "
            f"for {self.agreement:.0%} of {plural(self.noun)} that it was not chosen on: "
            + ", ".join(self.columns)
        )

    @property
    def columns(self) -> list[str]:
        """The columns that it reads. An array holds them in this order."""
        return list(self.encoding.inputs)

    @property
    def agreement(self) -> float:
        """How often it gives the full model's segment, on rows that it was not chosen on."""
        return self.card.agreement

    def predict(self, data: Any) -> Any:
        """Each row's `segment`, its `probability` given these columns, and if it is `unusual`.

        Args:
            data: As for `Segments.predict`. It needs only the form's columns.

        Returns:
            A row for each, by id.

        Warns:
            DriftWarning: The rows, taken together, differ from the fitted ones.
        """
        return predict(self, data)

    def to_sql(
        self,
        table: str,
        dialect: str = "duckdb",
        *,
        orders: bool = False,
        as_of: str | date | None = None,
        rename: Mapping[str, str] | None = None,
    ) -> str:
        """A query that gives the segments of `predict`.

        Args:
            table: The table or view.
            dialect: As for `Segments.to_sql`.
            orders: The table holds order lines.
            as_of: With `orders`, only lines before this moment count.
            rename: The warehouse's names for columns, by their fitted names.

        Returns:
            A `SELECT` like that of `Segments.to_sql`. Its first line states the `agreement`.
        """
        from gibbsmix.handover.sql import write_query

        model = self.card, self.names, self.encoding
        return write_query(*model, table, dialect, orders=orders, as_of=as_of, rename=rename)

    def save(self, path: PathLike) -> None:
        """Write a netCDF file for `gm.load`, `gibbsmix score` and `gibbsmix sql`.

        Args:
            path: The file. It reveals no customer.
        """
        netcdf.save(path, KIND, pack_form(self))
