"""What only all the lines can tell: their labels, currencies, placeholders, dates and copies."""

from dataclasses import replace
from typing import Any

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.words import counted
from gibbsmix.tables.orders import identity, statuses
from gibbsmix.tables.orders.currencies import settle_rates
from gibbsmix.tables.orders.period import Span, find_span
from gibbsmix.tables.orders.query import UNIT, exclusions, fields, is_closed, line_steps
from gibbsmix.tables.orders.recipe import Recipe
from gibbsmix.tables.orders.staging import Staged

_BUSIEST = 1000  # Customers. A placeholder with fewer lines than these changes little.
_COMPARED_LINES = 250_000
_LEAST_COPIED = 5  # Lines. Fewer may be one thing bought twice.


def define(database: Any, steps: dict[str, str], kind: str = "VIEW") -> None:
    """Give each step its name in the database."""
    for name, text in steps.items():
        database.execute(f"CREATE OR REPLACE {kind} {name} AS {text}")


def find_nobody(database: Any, recipe: Recipe) -> Recipe:
    """The recipe with every placeholder for a customer or an address."""
    found = list(identity.as_keys(pd.Series(recipe.nobody, dtype="str"), recipe.spelling))
    for alias in ["customer", "contact"][: 1 + bool(recipe.contact)]:
        counts = (
            f"SELECT {alias} AS id, count(*) AS size FROM gm_typed WHERE id NOT NULL GROUP BY 1"
        )
        define(database, {"gm_counts": counts}, "TABLE")
        (many,) = database.execute("SELECT quantile_cont(size, 0.95) FROM gm_counts").fetchone()
        busiest = f"FROM gm_counts ORDER BY size DESC, id LIMIT {_BUSIEST}"
        lines = pd.Series(dict(database.execute(busiest).fetchall()), dtype=int)
        near = [one for id in lines.index for one in identity.neighbours(id)]
        known = database.execute("SELECT id FROM gm_counts WHERE id IN ?", [near or [""]])
        found += identity.placeholders(lines, many, {id for (id,) in known.fetchall()})
    database.execute("DROP TABLE gm_counts")
    return replace(recipe, nobody=tuple(sorted(set(found))))


def find_dates(database: Any, recipe: Recipe) -> Span:
    """The stretch of time that the lines cover, without their stray dates."""
    floor = pd.Timestamp(Recipe.earliest)
    days = database.execute(
        "SELECT moment::DATE AS day, count(*) AS size FROM gm_typed "
        "WHERE moment >= ? AND moment < '2200-01-01' GROUP BY 1 ORDER BY 1",
        [floor],
    ).df()
    if days.empty:
        raise InputError(f"column {recipe.date!r} holds no date")
    return find_span(days.set_index("day")["size"], floor)


def settle_labels(database: Any, recipe: Recipe) -> Recipe:
    """The recipe with a meaning for each label and a rate for each currency, or else an error."""
    aliases = [f"label_{i}" for i in range(len(recipe.rules))]
    if not (keys := aliases + ["currency"] * bool(recipe.currency)):
        return recipe
    define(database, line_steps(replace(recipe, rates={}), Staged()))
    labels = ", ".join(f"coalesce({key}, '') AS {key}" for key in keys)
    counts = database.execute(
        f"SELECT {labels}, count(*) AS lines, "
        "count(*) FILTER (gross < 0 OR worth < 0) AS negative, "
        f"sum(gross) / {UNIT} AS gross, sum(refund) / {UNIT} AS refund "
        "FROM gm_lines GROUP BY ALL ORDER BY ALL"
    ).df()

    def totals(of: pd.DataFrame, key: str) -> pd.DataFrame:
        return of.groupby(key)[["lines", "negative", "gross", "refund"]].sum()

    has_credits = bool(counts["negative"].any())
    rules = [
        statuses.settle(rule, totals(counts, alias), recipe, has_credits)
        for alias, rule in zip(aliases, recipe.rules, strict=True)
    ]
    recipe = _with_offset_sales(database, replace(recipe, rules=tuple(rules)), has_credits)
    remaining = counts
    for i, label in exclusions(recipe):
        own = remaining[aliases[i]]
        remaining = remaining[own.isin(recipe.rules[i].meanings) if label is None else own != label]
    for alias, rule in zip(aliases, recipe.rules, strict=True):
        if is_closed(rule) and not remaining[alias].isin(rule.meanings).all():
            raise statuses.unclear(rule, totals(counts, alias), recipe)
    if recipe.currency is None or remaining.empty:
        return recipe
    rates = settle_rates(recipe.currency, recipe.rates, totals(remaining, "currency"))
    return replace(recipe, rates=rates)


def _with_offset_sales(database: Any, recipe: Recipe, has_credits: bool) -> Recipe:
    """A refunded sale counts if its refund is a line of its own. Else it would come off twice."""
    meanings = {meaning for rule in recipe.rules for meaning in rule.meanings.values()}
    if "undone" not in meanings or not (has_credits or "return" in meanings):
        return recipe
    define(database, line_steps(replace(recipe, rates={}), Staged()))
    offset = database.execute("""
        SELECT reason FROM gm_lines LEFT JOIN (
            SELECT DISTINCT customer AS payee, abs(gross) AS back FROM gm_lines
            WHERE reason IS NULL AND direction * gross < 0
        ) ON customer = payee AND gross = back
        WHERE reason >= 0 AND gross > 0 GROUP BY reason HAVING count(back) > 0.7 * count(*)""")
    rules, excluded = list(recipe.rules), exclusions(recipe)
    for (reason,) in offset.fetchall():
        i, label = excluded[reason]
        if label is not None and rules[i].meanings[label] == "undone":
            rules[i] = rules[i]._replace(meanings=rules[i].meanings | {label: "sale"})
    return replace(recipe, rules=tuple(rules))


def line_hash(recipe: Recipe) -> str:
    """What is the same for two lines of one customer, date, order, product and amount."""
    kinds = "id", "moment", "tag", "number"
    return f"hash({', '.join(a for a, field in fields(recipe).items() if field.kind in kinds)})"


def refuse_copies(database: Any, recipe: Recipe, files: list[str]) -> None:
    """Refuse an export that is there twice, or two that overlap. Long files are sampled."""
    (total,) = database.execute("SELECT count(*) FROM gm_typed").fetchone()
    step = -(-total // _COMPARED_LINES)
    lines = (
        f"SELECT {line_hash(recipe)} AS line, file, moment FROM gm_typed "
        f"WHERE moment NOT NULL AND line % {step} = 0"
    )
    define(database, {"gm_compared": lines}, "TABLE")
    pairs = database.execute("""
        WITH copies AS (
            SELECT min(file) AS one, max(file) AS other, moment, count(*) AS size
            FROM gm_compared GROUP BY line, moment HAVING size > 1
        ), pairs AS (
            SELECT one, other, count(*) AS shared, count(*) FILTER (size = 2) AS twice,
                min(moment) AS first, max(moment) AS last FROM copies GROUP BY one, other
        )
        SELECT one, other, shared, twice, first, last,
            count(DISTINCT line) FILTER (moment BETWEEN first AND last), count(DISTINCT line)
        FROM pairs JOIN gm_compared ON file = other GROUP BY ALL ORDER BY ALL""")
    for one, other, shared, twice, first, last, between, size in pairs.fetchall():
        if one == other and twice >= max(0.9 * size, 4 * _LEAST_COPIED):
            cause = f"nearly every line of {files[one] or 'the table'} is there twice"
            raise InputError(cause, "Remove the second copy of the export")
        if one != other and shared >= max(between / 2, min(_LEAST_COPIED, size)):
            raise InputError(
                f"{files[other]} repeats {'about ' * (step > 1)}{counted(shared * step, 'line')} "
                f"of {files[one]}, from {first:%Y-%m-%d} to {last:%Y-%m-%d}",
                "Remove one of the files, or export periods that do not overlap",
            )
    database.execute("DROP TABLE gm_compared")
