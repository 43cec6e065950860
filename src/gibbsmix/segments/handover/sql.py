"""A scorecard as a query. sqlglot quotes every name and every text, as its dialect needs."""

import math
import re
import textwrap

import sqlglot
from sqlglot import exp

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.segments.handover.scorecard import Input, Scorecard
from gibbsmix.tables.encode.encoding import Encoding

DIALECTS = "duckdb", "sqlite", "postgres", "bigquery", "snowflake"
_WITHOUT_EXCLUDE = "sqlite", "postgres"
_TRUTHS = {"true": ["1"], "false": ["0"]}  # SQLite has no booleans.


def write_query(
    card: Scorecard, numbers: Ints, encoding: Encoding, table: str, dialect: str
) -> str:
    """A `SELECT` of all the table's columns and `segment`, which holds one of these numbers."""
    if dialect not in DIALECTS:
        raise InputError(f"dialect must be one of {', '.join(DIALECTS)}; got {dialect!r}")
    if not isinstance(table, str) or not all(table.split(".")):
        raise InputError(f"table must be a name such as 'crm.customers', got {table!r}")
    source = ".".join(exp.to_identifier(part, True).sql(dialect) for part in table.split("."))
    heading = (
        f"-- This gives the model's segment for {math.floor(1000 * card.agreement) / 10:.1f}% of "
        "the fitted rows that were kept back to test it.\n"
    )
    if len(numbers) == 1:
        return f"{heading}SELECT t.*, {numbers[0]} AS segment FROM {source} AS t\n"
    inputs = {f"gm_input_{i}": _input(one, encoding, dialect) for i, one in enumerate(card.inputs)}
    scores = {
        f"gm_score_{number}": _score(weights, card.terms)
        for number, weights in zip(numbers, card.weights, strict=True)
    }
    highest = f"{'MAX' if dialect == 'sqlite' else 'GREATEST'}({', '.join(scores)})"
    cases = "".join(f"\n  WHEN gm_score_{number} THEN {number}" for number in numbers)
    segment = f"CASE {highest}{cases}\nEND"
    if dialect in _WITHOUT_EXCLUDE:  # The working stays out of the result in a subquery.
        inner = _select(_listed(scores), f"({_select(_listed(inputs))}) AS inputs")
        query = _select(f"t.*,\n({_select(segment, f'({inner}) AS scores')}) AS segment")
        return f"{heading}{query}\nFROM {source} AS t\n"
    star = _translate(f"* EXCLUDE ({', '.join([*inputs, *scores])})", dialect)
    inner = _select(f"t.*,\n{_listed(inputs)}", f"{source} AS t")
    inner = _select(f"*,\n{_listed(scores)}", f"({inner}) AS inputs")
    return heading + _select(f"{_fold(star)},\n{segment} AS segment", f"({inner}) AS scores") + "\n"


def _select(columns: str, source: str | None = None) -> str:
    """Nothing is indented, since a line may begin inside a quoted name."""
    return f"SELECT\n{columns}" + (f"\nFROM {source}" if source else "")


def _listed(expressions: dict[str, str]) -> str:
    return ",\n".join(f"  {text} AS {name}" for name, text in expressions.items())


def _fold(text: str) -> str:
    """For text that holds nothing of the user's."""
    return textwrap.fill(text, 96, subsequent_indent="    ", break_on_hyphens=False)


def _translate(text: str, dialect: str) -> str:
    return sqlglot.transpile(f"SELECT {text}", "duckdb", dialect)[0].removeprefix("SELECT ")


def _score(weights: Floats, terms: list[list[int]]) -> str:
    products = (
        "*".join([f"{weight:+.4f}", *(f"gm_input_{i}" for i in term)])
        for weight, term in zip(weights, terms, strict=True)
        if weight
    )
    return _fold(" ".join(["0", *products]))


def _input(one: Input, encoding: Encoding, dialect: str) -> str:
    # Without the table's alias, SQLite would take an absent column's name for a text.
    column = exp.column(exp.to_identifier(one.column, True), "t")
    if one.kind == "level":
        return f"CASE WHEN {_is_level(column, one.argument).sql(dialect)} THEN 1 ELSE 0 END"
    value: exp.Expression = column
    if one.column in encoding.dates:
        epoch = exp.cast(exp.Literal.string("1970-01-01"), "DATE")
        value = exp.DateDiff(this=exp.cast(column, "DATE"), expression=epoch, unit=exp.var("DAY"))
    x = exp.cast(value, "DOUBLE").sql(dialect)
    for code in encoding.scales[one.column].codes:
        x = f"NULLIF({x}, {float(code)})"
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


def _is_level(column: exp.Expression, level: str) -> exp.Expression:
    """As in `predict`, padding and case do not count, except in a lone letter, and 2.0 is 2."""
    text: exp.Expression = exp.Trim(this=exp.cast(column, "TEXT"))
    spellings = [level, *_TRUTHS.get(level.lower(), [])]
    spellings += [f"{level}.0"] if re.fullmatch(r"-?\d+", level) else []
    literals: list[exp.Expression] = [exp.Literal.string(spelling) for spelling in spellings]
    if len(level) > 1:
        text, literals = exp.Lower(this=text), [exp.Lower(this=each) for each in literals]
    return exp.In(this=text, expressions=literals)
