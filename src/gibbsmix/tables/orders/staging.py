"""From blocks of a file to the table `gm_typed` in DuckDB, in the types of the recipe's fields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from gibbsmix.tables.orders.identity import as_keys, refuse_cut
from gibbsmix.tables.orders.period import Period, local_times
from gibbsmix.tables.orders.query import UNSET, Field, fields
from gibbsmix.tables.orders.recipe import SET, Recipe
from gibbsmix.tables.orders.warehouse import Warehouse
from gibbsmix.tables.read.labels import as_ids, label_key
from gibbsmix.tables.read.values import as_numbers, is_numeric

_ENOUGH_CHANGED = 100  # Customers in one block. A column that changes for them is not read on.
_TYPES = {"moment": "TIMESTAMP", "number": "DOUBLE", "tag": "UBIGINT"}


@dataclass(frozen=True)
class Staged(Warehouse):
    """The private database. Each label has one spelling there, and is known before the query."""

    checks: ClassVar[bool] = False

    def is_level(self, value: str, level: str, levels: Iterable[str]) -> str:
        """Whether a value is this label."""
        return f"{value} = {self.literal(level)}"


class Stage:
    """Fills `gm_typed`, a block at a time. A line's `file` there is a place in `files`."""

    def __init__(self, database: Any, recipe: Recipe, period: Period, finds_traits: bool) -> None:
        self.database, self.recipe, self.period = database, recipe, period
        self.fields, self.finds_traits = fields(recipe), finds_traits
        self.files: list[str] = []
        self.kinds: dict[str, set[str]] = {name: set() for name in recipe.traits}
        """For each column that may still be a trait, the kinds of its dtype."""
        known = {"currency": [*recipe.rates], "basket": [*recipe.levels]}
        known |= {f"label_{i}": [*rule.meanings] for i, rule in enumerate(recipe.rules)}
        self._spellings = {alias: {label_key(x): x for x in own} for alias, own in known.items()}
        self._lines = 0
        self._sale: str | None = None
        types = {alias: _TYPES.get(field.kind, "VARCHAR") for alias, field in self.fields.items()}
        listed = ", ".join(f"{name} {kind}" for name, kind in ({"sale": "UBIGINT"} | types).items())
        database.execute(f"CREATE TABLE gm_typed ({listed}, file INTEGER)")

    def add(self, file: str, block: pd.DataFrame) -> None:
        """Append the next lines."""
        self.files += [file] * (file not in self.files[-1:])
        columns = {
            alias: self._typed(alias, field, block[field.column])
            for alias, field in self.fields.items()
            if field.kind != "text"
        }
        if self.recipe.continued:
            columns["sale"] = self._continued(columns)
        if self.finds_traits:
            self._drop_changing(block, columns["moment"].to_pandas())
        for alias, (name, kind) in self.fields.items():
            if kind == "text" and name in self.kinds:
                self.kinds[name].add(block[name].dtype.kind)
                columns[alias] = _by_distinct(block[name], as_ids)
        listed = (
            f"CASE WHEN {name} IS NOT NULL THEN hash({name}) END AS {name}"
            if name in ("sale", "product")
            else name
            for name in columns
        )
        self.database.register("block", pa.table(columns))
        self.database.execute(
            f"INSERT INTO gm_typed BY NAME SELECT {', '.join(listed)}, "
            f"{len(self.files) - 1} AS file FROM block"
        )
        self._lines += len(block)

    def finish(self) -> Recipe:
        """The recipe without the columns that turned out to be no traits."""
        self.database.unregister("block")
        for old, name in enumerate(self.recipe.traits):
            if name not in self.kinds:
                self.database.execute(f"ALTER TABLE gm_typed DROP trait_{old}")
            elif (new := list(self.kinds).index(name)) != old:
                self.database.execute(f"ALTER TABLE gm_typed RENAME trait_{old} TO trait_{new}")
        return replace(self.recipe, traits=tuple(self.kinds))

    def _typed(self, alias: str, field: Field, column: pd.Series) -> Any:
        def ids(values: pd.Series) -> pd.Series:
            keys = as_keys(values, self.recipe.spelling)
            if not is_numeric(values):
                refuse_cut(keys[keys.str.contains("+", regex=False, na=False)], "id")
            return keys

        def labels(values: pd.Series) -> pd.Series:
            known = self._spellings[alias]
            return as_ids(values).map(lambda x: known.setdefault(label_key(x), x), "ignore")

        def flags(values: pd.Series) -> pd.Series:
            text = as_ids(values).str.lower()
            is_unset = text.isna() | text.isin(UNSET) | text.str.fullmatch("0[.,]0*", na=False)
            return pd.Series(SET, values.index).mask(is_unset)

        if field.kind == "number":
            return pa.array(as_numbers(column), from_pandas=True)
        if field.kind == "negative":
            return pa.array([SET]).take(
                pa.array(np.zeros(len(column), int), mask=~(as_numbers(column) < 0))
            )
        if field.kind == "moment":
            times = self.recipe.day_first
            return _by_distinct(column, lambda dates: local_times(dates, times), pa.timestamp("us"))
        if field.kind in ("id", "tag") and column.dtype.kind in "iu":
            return pa.array(column).cast(pa.large_string())
        converters: dict[str, Callable[[pd.Series], pd.Series]] = {
            "id": ids,
            "address": lambda values: as_keys(values, "case"),
            "tag": as_ids,
            "label": labels,
            "flag": flags,
            "prefix": lambda values: as_ids(values).str[:2].str.lower(),
        }
        return _by_distinct(column, converters[field.kind])

    def _continued(self, columns: dict[str, Any]) -> Any:
        """Order numbers, where a line that goes on with the order above has that order's."""
        is_blank = {name: pd.Series(x.is_null()) for name, x in columns.items()}
        places = pd.Series(self._lines + np.arange(len(is_blank["moment"])))
        moments = columns["moment"].to_pandas().ffill()
        is_later = moments.diff().fillna(pd.Timedelta(0)) != pd.Timedelta(0)
        further = is_blank["customer"] & is_blank.get("sale", is_blank["moment"]) & ~is_later
        sales = "line " + places.astype(str)
        if "sale" in columns:
            sales = columns["sale"].to_pandas().fillna(sales)
        sales = sales.mask(further).ffill()
        sales = sales if self._sale is None else sales.fillna(self._sale)
        self._sale = None if sales.isna().all() else sales.iloc[-1]
        is_item = ~further | ~is_blank.get("product", further & False)  # A subtotal is none.
        return pa.array(sales.where(is_item), pa.large_string(), from_pandas=True)

    def _drop_changing(self, block: pd.DataFrame, moments: pd.Series) -> None:
        """Stop reading a column once one block shows that it belongs to the line."""
        if not self.kinds or moments.isna().all():
            return
        # The last line of all is no earlier than the usual one here, so these lines are past.
        is_past = moments < self.period.bounds(pd.Timestamp(str(moments.quantile(0.9))))[0]
        past = block.loc[is_past.to_numpy(), [self.recipe.customer, *self.kinds]]
        customers = pd.factorize(past[self.recipe.customer])[0]
        for name in list(self.kinds):
            values = past[name].astype("str") if past[name].dtype == object else past[name]
            codes = pd.factorize(values)[0]
            seen = (codes >= 0) & (customers >= 0)
            own, codes, last = customers[seen], codes[seen], np.zeros(len(past), np.intp)
            last[own] = codes
            changed = np.count_nonzero(np.bincount(own[last[own] != codes]))
            if changed >= max(_ENOUGH_CHANGED, (np.bincount(own) > 1).sum() / 2):
                del self.kinds[name]


def _by_distinct(
    column: pd.Series, convert: Callable[[pd.Series], pd.Series], kind: Any = None
) -> Any:
    """Order lines repeat their values, so each is converted once, at the first line that has it."""
    codes, _ = pd.factorize(column)
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
    kind = kind or pa.large_string()
    if not len(firsts):
        return pa.nulls(len(column), kind)
    converted = pa.array(convert(column.iloc[firsts]), from_pandas=True).cast(kind)
    return converted.take(pa.array(codes, mask=codes < 0))
