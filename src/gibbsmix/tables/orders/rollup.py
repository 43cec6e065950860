"""Sum order lines to a row per customer, in DuckDB, which spills to disk what does not fit."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Message, Option, Spelling
from gibbsmix.core.words import counted, sentence, wrap
from gibbsmix.tables.orders import census, query
from gibbsmix.tables.orders.basket import choose_levels, could_be_basket
from gibbsmix.tables.orders.census import define
from gibbsmix.tables.orders.database import private_database
from gibbsmix.tables.orders.deciding import Stated, draft_recipe, earlier_names
from gibbsmix.tables.orders.lines import Source
from gibbsmix.tables.orders.period import Period, show
from gibbsmix.tables.orders.recipe import Recipe
from gibbsmix.tables.orders.reconciliation import Reconciliation, reconcile
from gibbsmix.tables.orders.sample import Sample
from gibbsmix.tables.orders.staging import Stage, Staged
from gibbsmix.tables.read.dates import is_day_first

_SAMPLE_LINES = 30_000
_MOST_CHANGED = 0.02  # Of returning customers. A few move house, and a country is still theirs.


class RollUp(NamedTuple):
    """A row per customer, and what a user should know of how it was made."""

    table: pd.DataFrame
    """Its `attrs` hold the `notes`, and the `recipe` and the `reconciliation` as JSON."""
    outcome: "pd.Series[float] | None"
    """Each customer's spend in the held-out period, if there is one."""
    reconciliation: Reconciliation
    remarks: list[Message]

    def text(self, spelling: Spelling = str) -> str:
        """What is printed."""
        remarks = " ".join(sentence(remark, spelling) for remark in self.remarks)
        parts = wrap(self.reconciliation.heading), self.reconciliation.table(), wrap(remarks)
        return "\n\n".join(filter(None, parts))


def roll_up(source: Source, stated: Stated, period: Period, earlier: str | None = None) -> RollUp:
    """`gm.customers`, for parsed arguments. `earlier` is a saved recipe, to be followed."""
    followed = None if earlier is None else Recipe.from_json(earlier)
    sample, blocks = _start(source, followed)
    recipe = draft_recipe(sample, stated, followed)
    recipe = replace(recipe, day_first=_find_day_first(sample, source, recipe.date, followed))
    with private_database() as database:
        stage = Stage(database, recipe, period, finds_traits=followed is None)
        for file, block in blocks:
            stage.add(file, block)
        recipe = stage.finish()
        census.refuse_copies(database, recipe, stage.files)
        span = census.find_dates(database, recipe)
        period.check_covered(span)
        as_of, end = period.bounds(span.last)
        recipe = census.find_nobody(database, replace(recipe, earliest=show(span.earliest)))
        recipe = _run(database, census.settle_labels(database, recipe), as_of)
        entries = reconcile(database, recipe, as_of, span)
        remarks = _oddities(database, recipe)
        outcome = _outcome(database, as_of, end) if period.holdout else None
        database.execute("DROP TABLE gm_typed")
        # Ids are text, so that 007 stays 007. Shorter ones go first, which sorts numbers.
        found = database.execute("FROM gm_customers ORDER BY length(customer), customer").df()
    if found.empty:
        lost = "".join(f"; {counted(-n, 'line')} {what}" for what, n, *_ in entries[1:] if n)
        cause = f"no customer has an order with a positive amount before {show(as_of)}"
        raise InputError(cause + lost.replace(";", ". Left out:", 1))
    table, recipe, changes = _table(found.set_index("customer"), recipe, stage)
    remarks += changes
    if outcome is not None:
        outcome = outcome.reindex(table.index).fillna(0.0)
        remarks.append(Message(f"The outcome is the spend from {show(as_of)} until {show(end)}"))
    if not (recipe.basket or followed) and (basket := could_be_basket(sample, recipe)):
        cause = f"Column {basket!r} tells what customers buy"
        remarks.append(Message(cause, "To segment by that, pass ", Option("basket", basket)))
    heading = (
        f"Rolled up {counted(entries[-1].lines or 0, 'order line')} before {show(as_of)} to "
        f"{counted(len(table), 'customer')}. {recipe}"
    )
    reconciliation = Reconciliation(heading, entries)
    table.attrs = {
        "notes": [heading, *map(sentence, remarks), *reconciliation.sentences()],
        "recipe": recipe.to_json(),
        "reconciliation": reconciliation.to_json(),
    }
    return RollUp(table, outcome, reconciliation, remarks)


def _start(
    source: Source, earlier: Recipe | None
) -> tuple[Sample, Iterator[tuple[str, pd.DataFrame]]]:
    """The first lines, and then every block with its file's name."""
    blocks, first = source.by_file(), list[tuple[str, pd.DataFrame]]()
    while sum(len(x) for _, x in first) < _SAMPLE_LINES and (block := next(blocks, None)):
        first.append(block)
    head = pd.concat([x[:_SAMPLE_LINES] for _, x in first], ignore_index=True)[:_SAMPLE_LINES]
    head.attrs = first[0][1].attrs
    names = earlier_names(list(head.columns), earlier)
    renamed = ((file, x.rename(columns=names) if names else x) for file, x in chain(first, blocks))
    return Sample(head.rename(columns=names)), renamed


def _find_day_first(sample: Sample, source: Source, name: str, earlier: Recipe | None) -> bool:
    """How dates such as 04/09/2012 are meant. A long file may tell only after many lines."""
    place = sample.names.index(name)
    for block in chain([sample.frame], source):
        if (day_first := is_day_first(block.iloc[:, place])) is not None:
            return day_first
    if earlier is not None:
        return earlier.day_first
    raise InputError(
        f"the dates in column {name!r} could have the day or the month first",
        "Write them as year-month-day",
    )


def _run(database: Any, recipe: Recipe, as_of: pd.Timestamp) -> Recipe:
    """Run the recipe's query a step at a time, and return the recipe with its basket's levels."""
    staged = Staged()
    steps, moment = query.line_steps(recipe, staged), staged.midnight(str(as_of))
    define(database, steps)
    if any(" OVER (" in step for step in steps.values()):  # Windows are too slow to run again.
        database.execute("CREATE TABLE gm_kept AS FROM gm_lines")
        define(database, {"gm_lines": "FROM gm_kept"})
    define(database, query.past_steps(recipe, moment))
    if recipe.basket and not recipe.levels:
        recipe = replace(recipe, levels=choose_levels(database, recipe.basket))
    *parts, joined = query.customer_steps(recipe, staged, moment).items()
    define(database, dict(parts), "TABLE")
    define(database, dict([joined]))
    return recipe


def _table(
    found: pd.DataFrame, recipe: Recipe, stage: Stage
) -> tuple[pd.DataFrame, Recipe, list[Message]]:
    """The columns under their names and in their types, without those that are no traits."""
    names = {alias: name for name, alias in query.outputs(recipe).items()}
    traits, remarks = [], []
    for i, name in enumerate(recipe.traits):
        changed = found[f"trait_{i}_changed"].dropna().astype(bool)
        share = changed[found["orders"][changed.index] > 1].mean()
        if stage.finds_traits and not share <= _MOST_CHANGED:
            del names[f"trait_{i}"]
            continue
        traits.append(name)
        found[f"trait_{i}"] = _retyped(found[f"trait_{i}"], stage.kinds[name])
        if changed.any():
            who = counted(int(changed.sum()), "customer")
            remarks.append(Message(f"{name!r} changes for {who}, and holds the latest value"))
    if not (has_returns := recipe.has_returns or bool(found["returned_share"].any())):
        del names["returned_share"]
    table = found[list(names)].rename(columns=names).rename_axis(recipe.customer)
    whole = table.columns.intersection(["recency_days", "tenure_days", "products"])
    table[whole] = table[whole].fillna(0).astype("int64")
    return table, replace(recipe, traits=tuple(traits), has_returns=has_returns), remarks


def _retyped(values: pd.Series, kinds: set[str]) -> pd.Series:
    if kinds <= set("iuf"):
        return pd.Series(pd.to_numeric(values))
    if kinds == {"M"}:
        return pd.to_datetime(values, format="ISO8601", utc=True).dt.tz_convert(None)
    return values


def _oddities(database: Any, recipe: Recipe) -> list[Message]:
    unpriced, identical = database.execute(
        f"""SELECT count(*) FILTER (worth IS NULL AND gross = 0), count(*) - (
            SELECT count(*) FROM (SELECT DISTINCT {census.line_hash(recipe)} FROM gm_past)
        ) FROM gm_past"""
    ).fetchone()
    remarks = {
        f"Counted as zero: {counted(unpriced, 'line')} with no amount": unpriced,
        f"Kept: {counted(identical, 'line')} identical to an earlier one in customer, date, order, "
        "product and amount": identical,
    }
    return [Message(text) for text, count in remarks.items() if count]


def _outcome(database: Any, as_of: pd.Timestamp, end: pd.Timestamp) -> "pd.Series[float]":
    later: pd.DataFrame = database.execute(
        f"SELECT customer, sum(direction * (gross + discount + refund)) / {query.UNIT} AS spend "
        "FROM gm_lines WHERE reason IS NULL AND moment >= ? AND moment < ? GROUP BY customer",
        [as_of, end],
    ).df()
    return later.set_index("customer")["spend"].rename("holdout_spend")
