"""A scorecard as a query: on a table with a row per customer, or on their order lines."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.handover.mix_sql import mix_steps
from gibbsmix.handover.scorecard import Input, Scorecard
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.names import find_name
from gibbsmix.tables.orders.period import Period
from gibbsmix.tables.orders.query import fields, outputs, roll_up_steps, select
from gibbsmix.tables.orders.recipe import Recipe
from gibbsmix.tables.orders.warehouse import Warehouse
from gibbsmix.tables.read.labels import BLANK
from gibbsmix.tables.surveys.survey import Words, spellings

# All of a table's columns and `segment`, which replaces any column of that name. SQL cannot say
# "if there is one", so each warehouse has its own way. `{scores}` has the table's columns and the
# `{working}`, and `{choice}` picks a segment from the working. `{lookup}` does both for a row `t`.
_EXCLUDING = """SELECT
* EXCLUDE (segment, {working}),
{choice} AS segment
FROM (
-- A union with no rows makes sure that there is an earlier segment to exclude.
({scores})
UNION ALL BY NAME (SELECT NULL AS segment LIMIT 0)) AS scores"""
_WITH_SEGMENT = {
    "duckdb": _EXCLUDING,
    "snowflake": _EXCLUDING,
    "bigquery": """SELECT
* EXCEPT (segment, {working}),
{choice} AS segment
FROM (SELECT *, NULL AS segment FROM ({scores})) AS scores""",
    "sqlite": """-- The empty side orders the columns. An earlier segment is kept as "segment:1".
SELECT * FROM (SELECT * FROM {table} LIMIT 0) NATURAL RIGHT JOIN (SELECT
({lookup}) AS segment, t.*
FROM {table} AS t)""",
    "postgres": """SELECT result.* FROM {table} AS t,
LATERAL (SELECT ({lookup}) AS segment OFFSET 0) AS fresh,
-- An earlier segment is overwritten, and the natural join then merges the two columns.
LATERAL (WITH updated AS (SELECT * FROM jsonb_populate_record(t.*, to_jsonb(fresh)))
  SELECT * FROM updated NATURAL JOIN (
    SELECT (SELECT segment FROM updated) AS segment FROM (SELECT fresh.segment) AS otherwise
  ) AS added) AS result""",
}


def write_query(
    card: Scorecard,
    names: Mapping[int, str],
    encoding: Encoding,
    table: str,
    dialect: str,
    *,
    orders: bool = False,
    as_of: object = None,
    rename: Mapping[str, str] | None = None,
) -> str:
    """`Segments.to_sql`, for segments of these numbers and names."""
    heading = (
        f"-- This gives the model's segment for about {math.floor(1000 * card.agreement) / 10:.1f}%"
        " of rows like the fitted ones, judged on some kept back.\n"
    )
    if orders:
        return f"{heading}{_on_lines(card, names, encoding, table, dialect, as_of, rename)}\n"
    if as_of is not None:
        raise InputError("a date is of use only where the query rolls up order lines")
    warehouse = Warehouse(dialect, encoding.headers | _renamed(rename, encoding.inputs))
    source, once = warehouse.table(table), warehouse.spelling.once
    inputs = _inputs(card, warehouse.column, encoding, warehouse)
    scores, choice = _scores(card, names), _choice(list(names), warehouse)
    for_row = select(scores, f"({_nested(select(inputs[0]), inputs, once)}{once}) AS inputs") + once
    for_all = _nested(select({"t.*": "t.*"} | inputs[0], f"{source} AS t"), inputs, "")
    query = _WITH_SEGMENT[dialect].format(
        table=source,
        choice=choice,
        working=_fold(", ".join(chain(*inputs, scores))),
        scores=select({"*": "*"} | scores, f"({for_all}) AS inputs"),
        lookup=f"SELECT {choice}\nFROM ({for_row}) AS scores",
    )
    return f"{heading}{query}\n"


def _on_lines(
    card: Scorecard,
    names: Mapping[int, str],
    encoding: Encoding,
    table: str,
    dialect: str,
    as_of: object,
    rename: Mapping[str, str] | None,
) -> str:
    """The recipe's own steps, and then the scorecard's."""
    if encoding.recipe is None:
        raise InputError(
            "this model does not know how its customers were made from order lines",
            "Fit it to the lines, or to the table that gm.customers gives, and save it again",
        )
    recipe, used = Recipe.from_json(encoding.recipe), {one.column for one in card.inputs}
    for mix in encoding.mixes:
        used = used - {axis.name for axis in mix.axes} | set(mix.sources)
    read = [field.column for field in fields(recipe).values()]
    warehouse = Warehouse(dialect, recipe.headers | _renamed(rename, [*dict.fromkeys(read)]))
    aliases = outputs(recipe)
    if lacking := sorted(used - set(aliases)):
        raise InputError(f"the model reads the column {lacking[0]!r}, which no roll-up gives")
    needed = {aliases[name] for name in used}
    traits = tuple(name for i, name in enumerate(recipe.traits) if f"trait_{i}" in needed)
    recipe = replace(recipe, traits=traits)
    steps = roll_up_steps(recipe, warehouse, table, Period.parse(as_of, None).as_of)
    inputs = _inputs(card, outputs(recipe).__getitem__, encoding, warehouse)
    who, once = {"customer": "customer"}, warehouse.spelling.once
    steps["gm_inputs"] = _nested(select(who | inputs[0], "gm_customers"), inputs, once) + once
    steps["gm_scores"] = select(who | _scores(card, names), "gm_inputs") + once
    steps["gm_segments"] = select(who | {"segment": _choice(list(names), warehouse)}, "gm_scores")
    named = "".join(f"\n    WHEN {n} THEN {warehouse.literal(name)}" for n, name in names.items())
    result = {
        warehouse.name(recipe.customer): "customer",
        "segment": "segment",
        "segment_name": f"CASE segment{named} END",
    }
    listed = ",\n".join(f"{name} AS (\n{step}\n)" for name, step in steps.items())
    return f"WITH {listed}\n{select(result, 'gm_segments')}"


def _renamed(rename: Mapping[str, str] | None, fitted: list[str]) -> dict[str, str]:
    if rename is None:
        return {}
    if not isinstance(rename, Mapping) or not all(
        isinstance(n, str) and n for n in rename.values()
    ):
        raise InputError(f"rename must map fitted names to the warehouse's, got {rename!r}")
    return {find_name(name, fitted): own for name, own in rename.items()}


def _inputs(
    card: Scorecard, column: Callable[[str], str], encoding: Encoding, warehouse: Warehouse
) -> list[dict[str, str]]:
    """Steps that each add columns. The first reads the table, and only a mix needs more."""
    first, later, axes = dict[str, str](), list[dict[str, str]](), dict[str, str]()
    for number, mix in enumerate(encoding.mixes if card.inputs else []):
        (read, *steps), own = mix_steps(mix, f"gm_mix{number}_", column, warehouse)
        first, later, axes = first | read, later + steps, axes | own
    last = {}
    for i, one in enumerate(card.inputs):
        if one.column in axes:
            last[f"gm_input_{i}"] = _of_number(one, axes[one.column])
        else:
            first[f"gm_input_{i}"] = _input(one, column(one.column), encoding, warehouse)
    return [first or {"gm_input_0": "0"}, *filter(None, [*later, last])]


def _nested(first: str, steps: list[dict[str, str]], once: str) -> str:
    """The query of the first step, with the columns of the later ones."""
    for step in steps[1:]:
        first = select({"*": "*"} | step, f"({first}{once}) AS working")
    return first


def _scores(card: Scorecard, numbers: Iterable[int]) -> dict[str, str]:
    each = zip(numbers, card.weights, strict=True)
    return {f"gm_score_{number}": _score(weights, card.terms) for number, weights in each}


def _fold(text: str) -> str:
    """For text that holds nothing of the user's."""
    return textwrap.fill(text, 96, subsequent_indent="    ", break_on_hyphens=False)


def _choice(numbers: list[int], warehouse: Warehouse) -> str:
    """The number of the segment with the highest score."""
    if len(numbers) == 1:
        return str(numbers[0])
    scores = ", ".join(f"gm_score_{number}" for number in numbers)
    cases = "".join(f"\n  WHEN gm_score_{number} THEN {number}" for number in numbers)
    return f"CASE {warehouse.spelling.greatest}({scores}){cases}\nEND"


def _score(weights: Floats, terms: list[list[int]]) -> str:
    products = (
        "*".join([f"{weight:+.4f}", *(f"gm_input_{i}" for i in term)])
        for weight, term in zip(weights, terms, strict=True)
        if weight
    )
    return _fold(" ".join(["0", *products]))


def _input(one: Input, column: str, encoding: Encoding, warehouse: Warehouse) -> str:
    if one.kind == "level":
        levels = [level for level in encoding.levels[one.column] if level != BLANK]
        return f"CASE WHEN {warehouse.is_level(column, one.argument, levels)} THEN 1 ELSE 0 END"
    x = warehouse.number(column)
    if words := encoding.survey.words.get(one.column):
        x = _point(column, words, warehouse)
    if one.column in encoding.dates:
        x = warehouse.spelling.days.format(
            warehouse.midnight("1970-01-01"), warehouse.moment(column)
        )
    for code in encoding.scales[one.column].codes:
        x = f"NULLIF({x}, {float(code)})"
    if warehouse.dialect == "sqlite":  # Its conversions are long, so a subquery states each once.
        return f"(SELECT {_of_number(one, 'x')} FROM (SELECT {x} AS x))"
    return _of_number(one, x)


def _point(column: str, words: Words, warehouse: Warehouse) -> str:
    """An answer's point on its scale, and null for any other answer."""
    texts, text = spellings(words), warehouse.text(column)
    cases = ""
    for point in sorted({*words.values()}):
        own = [spelling for spelling in texts if texts[spelling] == point]
        cases += f"\n      WHEN {warehouse.is_among(text, own)} THEN {point}"
    return f"(CASE{cases} END)"


def _of_number(one: Input, x: str) -> str:
    if one.kind != "line":
        tests = {
            "gap": "IS NULL",
            "at most": f"<= {one.argument}",
            "at least": f">= {one.argument}",
        }
        return f"CASE WHEN {x} {tests[one.kind]} THEN 1 ELSE 0 END"
    knots, heights = one.argument
    cases = [f"{x} IS NULL THEN 0", f"{x} <= {knots[0]} THEN {heights[0]}"]
    for low, high, start, end in zip(knots, knots[1:], heights, heights[1:], strict=False):
        slope = (end - start) / (high - low)
        cases.append(f"{x} <= {high} THEN {start} + {slope:.7g} * ({x} {0 - low:+})")
    return (
        "CASE" + "".join(f"\n    WHEN {case}" for case in cases) + f"\n    ELSE {heights[-1]} END"
    )
