"""A recipe as SQL: the one roll-up, which runs here in DuckDB and in the user's warehouse.

It starts from `gm_typed`, which has the recipe's `fields`. A warehouse makes that by casts,
and `staging.py` makes it from files.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.period import CLOCKS
from gibbsmix.tables.orders.recipe import SET, Recipe, Rule, Term
from gibbsmix.tables.orders.warehouse import Warehouse
from gibbsmix.tables.read.labels import MISSING

UNIT = 1e8
"""Money is counted in whole parts of this many, so that a return cancels its sale exactly."""
UNSET = (*words.FALSE, "0000-00-00", "0000-00-00 00:00:00", "-")
"""What leaves a flag unset, like a gap."""
UNDATED, TOO_EARLY, ANONYMOUS = -1, -2, -3
"""Why a line is left out. From zero, a reason is a place among the `exclusions`."""
MEASURES = "recency_days", "tenure_days", "orders", "spend", "products", "returned_share"


class Field(NamedTuple):
    """A column of the lines, and how it is read."""

    column: str
    kind: str
    """id, address, moment, tag, number, label, flag, prefix, negative or text."""


def fields(recipe: Recipe) -> dict[str, Field]:
    """By their names in the query, which hold none of the user's text."""
    single = {
        "customer": (recipe.customer, "id"),
        "contact": (recipe.contact, "address"),
        "moment": (recipe.date, "moment"),
        "sale": (recipe.order, "tag"),
        "product": (recipe.product, "tag"),
        "currency": (recipe.currency, "label"),
        "basket": (recipe.basket, "label"),
    }
    found = {alias: Field(name, kind) for alias, (name, kind) in single.items() if name}
    for i, name in enumerate(recipe.amount.columns):
        found[f"number_{i}"] = Field(name, "number")
    for i, (name, kind, _) in enumerate(recipe.rules):
        found[f"label_{i}"] = Field(
            name, kind if kind in ("flag", "prefix", "negative") else "label"
        )
    return found | {f"trait_{i}": Field(name, "text") for i, name in enumerate(recipe.traits)}


def outputs(recipe: Recipe) -> dict[str, str]:
    """The columns of `gm_customers`, by their names in the table of customers."""
    own = {name: name for name in MEASURES if name != "products" or recipe.product}
    for i, name in enumerate(recipe.traits):
        own[f"{name} (in the lines)" if name in MEASURES else name] = f"trait_{i}"
    return own | {name: f"share_{i}" for i, name in enumerate(recipe.shares)}


def exclusions(recipe: Recipe) -> list[tuple[int, str | None]]:
    """Each rule's place with each label that it leaves out. None is all that are not kept."""
    found: list[tuple[int, str | None]] = []
    for i, rule in enumerate(recipe.rules):
        found += [(i, x) for x, meaning in rule.meanings.items() if meaning in ("undone", "void")]
        found += [(i, None)] * (rule.kind == "keep")
    return sorted(found, key=lambda one: one[1] is not None)


def roll_up_steps(
    recipe: Recipe, warehouse: Warehouse, table: str, as_of: datetime | None
) -> dict[str, str]:
    """Every step from a table of raw lines to `gm_customers`. Without `as_of`, as of today."""
    day = "CURRENT_DATE" if as_of is None else warehouse.literal(f"{as_of:%Y-%m-%d %H:%M:%S}")
    moment = warehouse.spelling.moment.format(day)
    steps = _typing_step(recipe, warehouse, table) | line_steps(recipe, warehouse)
    return steps | past_steps(recipe, moment) | customer_steps(recipe, warehouse, moment)


def _typing_step(recipe: Recipe, warehouse: Warehouse, table: str) -> dict[str, str]:
    """`gm_typed`, from a warehouse's table of raw lines."""

    def typed(field: Field) -> str:
        value = warehouse.column(field.column)
        text = warehouse.text(value)
        if field.kind == "number":
            return warehouse.number(value)
        if field.kind == "moment":
            return _moment(value, recipe.clock, warehouse)
        if field.kind == "negative":
            return f"CASE WHEN {warehouse.number(value)} < 0 THEN '{SET}' END"
        if field.kind == "prefix":
            return f"LOWER(SUBSTR({text}, 1, 2))"
        gaps = f"{text} IN ({', '.join(map(warehouse.literal, MISSING))})"
        if field.kind == "flag":
            is_set = f"NOT ({gaps} OR {warehouse.is_among(text, UNSET)})"
            return f"CASE WHEN {is_set} THEN '{SET}' END"
        if field.kind == "address" or (field.kind == "id" and recipe.spelling != "exact"):
            text = f"TRIM({warehouse.spelling.one_space.format(text)})"
            text = (
                f"LOWER({text})" if field.kind == "address" or recipe.spelling == "case" else text
            )
        elif field.kind == "id" and not recipe.contact:
            text = value  # It keeps its type, so that it joins to other tables.
        return f"CASE WHEN NOT {gaps} THEN {text} END"

    columns = {alias: typed(field) for alias, field in fields(recipe).items()}
    if recipe.continued and not recipe.order:
        columns["sale"] = warehouse.spelling.text.format("NULL")
    return {"gm_typed": select(columns, f"{warehouse.table(table)} AS t") + warehouse.spelling.once}


def _moment(value: str, clock: str | None, warehouse: Warehouse) -> str:
    """Dates that the file had as numbers may have been loaded as numbers, or as dates."""
    text, written = warehouse.text(value), warehouse.moment(value)
    if clock is None:
        return written
    if clock in CLOCKS:
        seconds, start = CLOCKS[clock]
        counted = warehouse.spelling.unix.format(
            f"({warehouse.number(text)} - {start}) * {_float(seconds)}"
        )
    else:
        parts = (f"SUBSTR({text}, {start}, {size})" for start, size in ((1, 4), (5, 2), (7, 2)))
        counted = warehouse.spelling.moment.format(" || '-' || ".join(parts))
    return (
        f"CASE WHEN {text} LIKE '____-__-__%' THEN {written} WHEN {text} <> '0' THEN {counted} END"
    )


def line_steps(recipe: Recipe, warehouse: Warehouse) -> dict[str, str]:
    """From `gm_typed` to `gm_lines`: each line's money, and any `reason` to leave it out."""
    own = fields(recipe)
    names = [*own, *["sale"] * (recipe.continued and not recipe.order)]

    def step(source: str, changes: dict[str, str]) -> str:
        return select({name: name for name in names} | changes, source)

    inherited = {
        alias: f"COALESCE({alias}, CASE WHEN sale IS NOT NULL THEN MAX({alias}) "
        "OVER (PARTITION BY sale) END)"
        for alias, (column, kind) in own.items()
        if column in recipe.inherited and kind not in ("number", "tag", "text") and "sale" in names
    }
    people: dict[str, str] = {
        alias: f"CASE WHEN NOT {_is_any(alias, recipe.nobody, warehouse)} THEN {alias} END"
        for alias in ("customer", "contact")
        if alias in own and recipe.nobody
    }
    settled = {}
    if recipe.contact:  # A guest whose address is that of one customer is that customer.
        low, high = (f"{end}(customer) OVER (PARTITION BY contact)" for end in ("MIN", "MAX"))
        known = f"CASE WHEN contact IS NOT NULL AND {low} = {high} THEN {low} END"
        settled["customer"] = f"COALESCE(customer, {known}, contact)"
    for alias, (column, kind) in own.items():
        if kind == "number" and column in recipe.amount.once:
            order = f"PARTITION BY {_order(recipe)} ORDER BY {alias} IS NULL"
            settled[alias] = f"CASE WHEN ROW_NUMBER() OVER ({order}) = 1 THEN {alias} END"
    steps, source = {}, "gm_typed"
    for name, changes in (("gm_filled", inherited), ("gm_known", people), ("gm_once", settled)):
        if changes:
            steps[name], source = step(source, changes), name
    steps["gm_lines"] = step(
        source, _money(recipe, warehouse) | {"reason": _reason(recipe, warehouse)}
    )
    return steps


def _float(number: float) -> str:
    """With an exponent, since some warehouses take 0.01 for a decimal, which can overflow."""
    return np.format_float_scientific(number, trim="-")


def _order(recipe: Recipe) -> str:
    """What the lines of one order share."""
    if recipe.order or recipe.continued:
        return "customer, sale, CASE WHEN sale IS NULL THEN moment END"
    return "customer, moment"


def _is_any(
    alias: str, labels: Iterable[str], warehouse: Warehouse, among: Iterable[str] = ()
) -> str:
    """Whether a field is one of some labels. It is never null."""
    labels, among = list(labels), [*filter(None, among)]
    tests = [warehouse.is_level(alias, label, among) for label in labels if label]
    gap = "TRUE" if "" in labels else "FALSE"
    return f"COALESCE({' OR '.join(tests)}, {gap})" if tests else f"({alias} IS NULL AND {gap})"


def _money(recipe: Recipe, warehouse: Warehouse) -> dict[str, str]:
    """The amount's three parts, the line's `worth`, and the `direction` in which they count."""
    aliases = {name: f"number_{i}" for i, name in enumerate(recipe.amount.columns)}
    rate = ""
    if recipe.rates:
        cases = (
            f"WHEN {_is_any('currency', [name], warehouse)} THEN {value!r}"
            for name, value in recipe.rates.items()
        )
        rate = f" * CASE {' '.join(cases)} END"

    def product(term: Term) -> str:
        return " * ".join([*map(aliases.__getitem__, term.columns), _float(term.factor * UNIT)])

    money = {}
    for part in ("gross", "discount", "refund"):
        terms = [term for term in recipe.amount.terms if term.part == part]
        money[part] = " + ".join(f"COALESCE(ROUND({product(t)}{rate}), 0)" for t in terms) or "0"
    returns = [
        _is_any(f"label_{i}", labels, warehouse, rule.meanings)
        for i, rule in enumerate(recipe.rules)
        if (labels := [label for label, meaning in rule.meanings.items() if meaning == "return"])
    ]
    first = product(recipe.amount.terms[0])
    flipped = f"CASE WHEN ({' OR '.join(returns)}) AND COALESCE({first}, 1) > 0 THEN -1 ELSE 1 END"
    factor = recipe.amount.terms[0].factor
    return money | {
        "worth": f"ROUND({product(Term(factor, recipe.amount.worth))}{rate})",
        "direction": flipped if returns else "1",
    }


def _reason(recipe: Recipe, warehouse: Warehouse) -> str:
    """A label or a currency that the recipe does not know stops the query."""
    cases = []
    for number, (i, label) in enumerate(exclusions(recipe)):
        known = recipe.rules[i].meanings
        test = _is_any(f"label_{i}", known if label is None else [label], warehouse, known)
        cases.append(f"{'NOT ' * (label is None)}{test} THEN {number}")
    checked = {
        f"label_{i}": (rule.column, list(rule.meanings))
        for i, rule in enumerate(recipe.rules)
        if is_closed(rule)
    }
    if recipe.currency:
        checked["currency"] = recipe.currency, list(recipe.rates)
    for alias, (column, labels) in checked.items() if warehouse.checks else ():
        failure = warehouse.failure(
            f"the model has not seen this {column}", f"COALESCE({alias}, '')"
        )
        cases.append(f"NOT {_is_any(alias, labels, warehouse, labels)} THEN {failure}")
    if recipe.continued and warehouse.checks:
        cause = "a table has no line above, so give each line its order. One has the amount"
        is_blank = f"customer IS NULL AND {'sale' if recipe.order else 'moment'} IS NULL"
        cases.append(
            f"{is_blank} AND number_0 IS NOT NULL THEN {warehouse.failure(cause, 'number_0')}"
        )
    cases += [
        f"moment IS NULL THEN {UNDATED}",
        f"moment < {warehouse.midnight(recipe.earliest)} THEN {TOO_EARLY}",
        f"customer IS NULL THEN {ANONYMOUS}",
    ]
    return "CASE" + "".join(f"\n    WHEN {case}" for case in cases) + " END"


def is_closed(rule: Rule) -> bool:
    """Whether a label that the rule does not know could change the money."""
    return rule.kind in ("status", "type", "shipping") or (
        rule.kind == "flag" and SET not in rule.meanings
    )


def past_steps(recipe: Recipe, as_of: str) -> dict[str, str]:
    """`gm_past`, the lines that count before a moment, and `gm_bought`, by customer and level."""
    amount = (
        "direction * (gross + discount) AS charged, direction * (gross + discount + refund) AS net"
    )
    # As two conditions, the second might run first and pass over a line that should stop the query.
    counted = "CASE WHEN reason IS NULL THEN moment END"
    steps = {"gm_past": f"SELECT gm_lines.*, {amount}\nFROM gm_lines WHERE {counted} < {as_of}"}
    if recipe.basket:
        steps["gm_bought"] = (
            "SELECT customer, basket, SUM(worth) AS worth\n"
            "FROM gm_past WHERE direction * worth > 0 GROUP BY customer, basket"
        )
    return steps


def customer_steps(recipe: Recipe, warehouse: Warehouse, as_of: str) -> dict[str, str]:
    """From `gm_past` to tables with a row per customer. The last, `gm_customers`, joins them."""
    bought = "CASE WHEN charged > 0 THEN charged ELSE 0 END"
    sales = f"SELECT customer, moment AS placed, net, {bought} AS bought, 1 AS size FROM gm_past"
    if not recipe.are_whole_orders:
        sales = (
            f"SELECT customer, MIN(moment) AS placed, SUM(net) AS net, SUM({bought}) AS bought,\n"
            f"  COUNT(*) AS size FROM gm_past GROUP BY {_order(recipe)}"
        )
    sold, days = "CASE WHEN net > 0 THEN placed END", warehouse.spelling.days
    returned = "CASE WHEN SUM(net) > 0 THEN (SUM(bought) - SUM(net)) / SUM(bought) ELSE 1 END"
    totals = {
        "recency_days": days.format(f"MAX({sold})", as_of),
        "tenure_days": days.format(f"MIN({sold})", as_of),
        "orders": f"COUNT({sold})",
        "spend": f"SUM(net) / {_float(UNIT)}",
        "returned_share": returned,
        "size": "SUM(size)",
    }
    parts = {"gm_totals": (totals, f"({sales}) AS sales")}
    if recipe.product:
        pairs = "SELECT DISTINCT customer, product FROM gm_past WHERE direction * worth > 0"
        parts["gm_products"] = {"products": "COUNT(product)"}, f"({pairs}) AS pairs"
    traits = {}
    for alias in (f"trait_{i}" for i in range(len(recipe.traits))):
        # To find the latest value is slow, so it is done only for those whose value changes.
        span = {
            f"{alias}_any": f"MIN({alias})",
            f"{alias}_changed": f"MIN({alias}) <> MAX({alias})",
        }
        movers = f"customer IN (SELECT customer FROM gm_{alias} WHERE {alias}_changed)"
        latest = {f"{alias}_latest": warehouse.spelling.latest.format(alias, "moment")}
        parts[f"gm_{alias}"] = span, "gm_past"
        parts[f"gm_{alias}_latest"] = latest, f"gm_past WHERE {movers}"
        traits[alias] = f"COALESCE({alias}_latest, {alias}_any)"
    if recipe.basket:
        tests = [_is_any("basket", [level], warehouse, recipe.levels) for level in recipe.levels]
        place = "".join(f"\n    WHEN {test} THEN {i}" for i, test in enumerate(tests))
        place = f"CASE{place}\n    ELSE {len(tests)} END"
        placed = f"SELECT customer, worth, {place} AS place FROM gm_bought"
        shares = {
            f"share_{i}": f"SUM(CASE WHEN place = {i} THEN worth ELSE 0 END) / SUM(worth)"
            for i in range(len(tests) + 1)
        }
        parts["gm_mix"] = shares, f"({placed}{warehouse.spelling.once}) AS placed"
    steps = {
        name: select({"customer": "customer"} | sums, f"{source} GROUP BY customer")
        for name, (sums, source) in parts.items()
    }
    columns = {alias: alias for alias in ("customer", *outputs(recipe).values())} | traits
    columns |= {f"{alias}_changed": f"{alias}_changed" for alias in traits}
    joins = "".join(f" LEFT JOIN {name} USING (customer)" for name in list(parts)[1:])
    return steps | {"gm_customers": select(columns, f"gm_totals{joins} WHERE orders > 0")}


def select(columns: dict[str, str], source: str | None = None) -> str:
    """Expressions by their names. Nothing is indented twice: a line may begin inside a quote."""
    listed = (f" {x}" if name == x else f"\n  {x} AS {name}" for name, x in columns.items())
    return f"SELECT{','.join(listed)}" + (f"\nFROM {source}" if source else "")
