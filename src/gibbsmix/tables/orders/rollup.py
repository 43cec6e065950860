"""Sum order lines to a row per customer, in DuckDB, which spills to disk what does not fit."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.core.words import counted
from gibbsmix.tables.orders.database import private_database
from gibbsmix.tables.orders.lines import Source, as_arrow_text, find_day_first, typed
from gibbsmix.tables.orders.period import Period, day_after
from gibbsmix.tables.orders.roles import Roles, Stated, find_roles

_MOST_CHANGED = 0.02  # Of returning customers. A few move house, and a country is still theirs.
_ENOUGH_CHANGED = 100  # Customers in one block. A column that changes for them is not read on.

# Amounts are decimals, so that a return cancels its sale exactly and threads add up alike.
_CREATE = """
CREATE TABLE lines (
    customer VARCHAR, moment TIMESTAMP, amount DECIMAL(28, 10),
    sale UBIGINT, product UBIGINT, whole UBIGINT {traits}
)"""
_INSERT = """
INSERT INTO lines BY NAME
SELECT customer, moment, amount,
    coalesce(place, CASE WHEN number IS NULL THEN hash(moment) ELSE hash(number) END) AS sale,
    CASE WHEN product IS NOT NULL THEN hash(product) END AS product,
    hash(*COLUMNS('^(customer|moment|amount|number|product|rest_.*)$')) AS whole {traits}
FROM block"""
_PAST = "FROM lines WHERE customer IS NOT NULL AND moment < $as_of"
_CUSTOMERS = f"""
WITH sales AS (
    SELECT customer, min(moment) AS moment, sum(amount) AS net,
        sum(amount) FILTER (amount > 0) AS bought
    {_PAST} GROUP BY customer, sale
)
SELECT customer,
    date_diff('day', max(moment) FILTER (net > 0), $as_of) AS recency_days,
    date_diff('day', min(moment) FILTER (net > 0), $as_of) AS tenure_days,
    count(*) FILTER (net > 0) AS orders,
    sum(net)::DOUBLE AS spend,
    least((sum(bought) - sum(net))::DOUBLE / sum(bought)::DOUBLE, 1) AS returned_share
FROM sales GROUP BY customer"""
_PRODUCTS = f"""
SELECT customer, count(product) AS products
FROM (SELECT DISTINCT customer, product {_PAST} AND amount > 0) GROUP BY customer"""
_TRAIT = f"""
SELECT customer, min({{0}}) <> max({{0}}) AS changed,
    max((moment, {{0}})) FILTER ({{0}} IS NOT NULL)[2] AS latest
{_PAST} GROUP BY customer"""
_OUTCOME = """
SELECT customer, sum(amount)::DOUBLE AS spend FROM lines
WHERE customer IS NOT NULL AND moment >= $as_of AND moment < $end GROUP BY customer"""
_COUNTS = f"""
SELECT count(*) FILTER (customer IS NOT NULL AND moment < $as_of) AS used,
    count(*) FILTER (customer IS NULL AND moment < $as_of) AS anonymous,
    count(*) FILTER (moment IS NULL) AS undated,
    count(*) FILTER (customer IS NOT NULL AND moment < $as_of AND amount IS NULL) AS unpriced,
    used - (SELECT count(*) FROM (SELECT DISTINCT whole {_PAST})) AS identical
FROM lines"""
_REMARKS = {
    "anonymous": "Left out: {} with no customer.",
    "undated": "Left out: {} with no date.",
    "unpriced": "Counted as zero: {} with no amount.",
    "identical": "Kept: {} identical to an earlier one.",
}


class RollUp(NamedTuple):
    """A row per customer, and what a user should know of how it was made."""

    table: pd.DataFrame
    outcome: "pd.Series[float] | None"
    """Each customer's spend in the held-out period, if there is one."""
    notes: list[str]


def roll_up(source: Source, stated: Stated, period: Period) -> RollUp:
    """`gm.customers`, for parsed arguments."""
    head = source.head()
    roles = find_roles(head, stated)
    rest = [name for name in head.columns if name not in roles.columns]
    with private_database() as database:
        traits = _load(database, source, roles, rest, period)
        return _summarise(database, roles, traits, period)


class _Trait(NamedTuple):
    """A column that may be the customer's and not the line's."""

    alias: str
    """Its name in queries, which hold none of the user's text."""
    kinds: set[str]
    """Of its dtype, in each block."""


def _load(
    database: Any, source: Source, roles: Roles, rest: list[str], period: Period
) -> dict[str, _Trait]:
    """Fill the table `lines`, and return those of the `rest` of the columns that may be traits."""
    day_first = find_day_first(source, roles.date)
    traits = {name: _Trait(f"rest_{i}", set()) for i, name in enumerate(rest)}
    database.execute(
        _CREATE.format(traits="".join(f", rest_{i} VARCHAR" for i in range(len(rest))))
    )
    start = 0
    for block in source:
        columns = typed(block, roles, day_first)
        places = np.arange(start, start := start + len(block), dtype=np.uint64)
        columns["place"] = pa.array(places, mask=np.full(len(block), not roles.are_whole_orders))
        moments = columns["moment"].to_pandas()
        if moments.notna().any():  # The last line of all is no earlier, so these lines are past.
            past = block[(moments < period.bounds(moments.max())[0]).to_numpy()]
            traits = {n: t for n, t in traits.items() if not _changes(past, roles.customer, n)}
        columns |= {f"rest_{i}": as_arrow_text(block[name]) for i, name in enumerate(rest)}
        for name, trait in traits.items():
            trait.kinds.add(block[name].dtype.kind)
        database.register("block", pa.table(columns))
        database.execute(_INSERT.format(traits="".join(f", {t.alias}" for t in traits.values())))
    return traits


def _changes(lines: pd.DataFrame, customer: str, name: str) -> bool:
    """Whether these lines alone show that a column belongs to the line."""
    values = lines[name].astype("str") if lines[name].dtype == object else lines[name]
    groups = values.groupby(lines[customer], sort=False, observed=True)
    changed = (groups.nunique() > 1).sum()
    return bool(changed >= max(_ENOUGH_CHANGED, (groups.count() > 1).sum() / 2))


def _summarise(database: Any, roles: Roles, traits: dict[str, _Trait], period: Period) -> RollUp:
    (last,) = database.execute("SELECT max(moment) FROM lines").fetchone()
    if last is None:
        raise InputError(f"column {roles.date!r} holds no date")
    as_of, end = period.bounds(pd.Timestamp(last))

    def query(text: str, **more: object) -> pd.DataFrame:
        frame: pd.DataFrame = database.execute(text, {"as_of": as_of, **more}).df()
        return frame.set_index("customer") if "customer" in frame else frame

    everyone = query(_CUSTOMERS)
    table = _in_order(everyone[everyone["orders"] > 0])
    if table.empty:
        raise InputError(f"no customer has an order with a positive amount before {_show(as_of)}")
    table = table.astype({"recency_days": "int64", "tenure_days": "int64"})
    if roles.product:
        table.insert(4, "products", query(_PRODUCTS)["products"])
    if not table["returned_share"].any():
        del table["returned_share"]
    counts = query(_COUNTS).iloc[0]
    notes = [
        f"Rolled up {counted(counts['used'], 'order line')} before {_show(as_of)} to "
        f"{counted(len(table), 'customer')}. {roles}",
        *(text.format(counted(counts[n], "line")) for n, text in _REMARKS.items() if counts[n]),
    ]
    if without := len(everyone) - len(table):
        notes.append(f"Left out: {counted(without, 'customer')} with no order of positive amount.")
    for name, trait in traits.items():
        values = query(_TRAIT.format(trait.alias)).reindex(table.index)
        changed = values["changed"].dropna().astype(bool)
        if changed[table["orders"][changed.index] > 1].mean() <= _MOST_CHANGED:
            table[f"{name} (in the lines)" if name in table else name] = _retyped(values, trait)
            if changed.any():
                who = counted(int(changed.sum()), "customer")
                notes.append(f"{name!r} changes for {who}, and holds the latest value.")
    outcome = None
    if period.holdout:
        spend = query(_OUTCOME, end=end)["spend"].reindex(table.index).fillna(0.0)
        outcome = spend.rename("holdout_spend").rename_axis(roles.customer)
        notes.append(f"The outcome is the spend from {_show(as_of)} until {_show(end)}.")
        if end > day_after(pd.Timestamp(last)):
            cause = f"the lines end on {last:%Y-%m-%d}, so the held-out period is not complete"
            warn(DataWarning(cause))
    return RollUp(table.rename_axis(roles.customer), outcome, notes)


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Ids are text, so that 007 stays 007. Shorter ones go first, which sorts numbers."""
    return table.sort_index().sort_index(key=lambda ids: ids.str.len(), kind="stable")


def _retyped(values: pd.DataFrame, trait: _Trait) -> pd.Series:
    if trait.kinds <= set("iuf"):
        return pd.Series(pd.to_numeric(values["latest"]))
    if trait.kinds == {"M"}:
        return pd.to_datetime(values["latest"], format="ISO8601", utc=True).dt.tz_convert(None)
    return values["latest"]


def _show(moment: pd.Timestamp) -> str:
    return str(moment).removesuffix(" 00:00:00")
