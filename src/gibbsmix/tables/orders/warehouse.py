"""How each warehouse spells a name, a text, and the few expressions that SQL does not fix."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from gibbsmix.core.errors import InputError


class _Spelling(NamedTuple):
    """Templates, in which `{0}` and `{1}` stand for expressions."""

    text: str
    number: str
    moment: str
    """From text such as 2024-12-31 23:59:00."""
    unix: str
    """A moment, from the seconds since 1970."""
    days: str
    """Calendar days from the moment `{0}` to the moment `{1}`."""
    failure: str
    """An integer by its type, which stops the query with the message `{0}` if it is reached."""
    latest: str
    """An aggregate: the value of `{0}` at the last moment `{1}` at which it is not null."""
    one_space: str
    """Text in which each run of spaces of any kind is one plain space."""
    greatest: str = "GREATEST"
    once: str = ""
    """Ends a subquery whose columns would otherwise be worked out again wherever they are used."""


_MAX_BY = "MAX_BY({0}, CASE WHEN {0} IS NOT NULL THEN {1} END)"
_SPELLINGS = {
    "duckdb": _Spelling(
        text="CAST({0} AS TEXT)",
        number="NULLIF(CAST({0} AS DOUBLE), 'NaN')",
        moment="CAST({0} AS TIMESTAMP)",
        unix="EPOCH_MS(1000 * CAST(FLOOR({0}) AS BIGINT))",
        days="DATE_DIFF('day', {0}, {1})",
        failure="CAST(ERROR({0}) AS INTEGER)",
        latest="MAX(({1}, {0})) FILTER ({0} IS NOT NULL)[2]",
        one_space=r"REGEXP_REPLACE({0}, '[\s\pZ]+', ' ', 'g')",
    ),
    "sqlite": _Spelling(
        text="CAST({0} AS TEXT)",
        number="CAST(NULLIF({0}, '') AS REAL)",
        moment="DATETIME({0})",
        unix="DATETIME({0}, 'unixepoch')",
        days="(JULIANDAY(DATE({1})) - JULIANDAY(DATE({0})))",
        failure="JSON_EXTRACT('[]', {0})",  # The message is no path, and the error quotes it.
        latest="SUBSTR(MAX({1} || {0}), 20)",
        one_space="REPLACE(REPLACE(REPLACE(REPLACE({0}, CHAR(160), ' '), CHAR(8239), ' '), "
        "'  ', ' '), '  ', ' ')",
        greatest="MAX",
        once=" LIMIT -1 OFFSET 0",
    ),
    "postgres": _Spelling(
        text="CAST({0} AS TEXT)",
        number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        moment="CAST({0} AS TIMESTAMP)",
        unix="(TO_TIMESTAMP({0}) AT TIME ZONE 'UTC')",
        days="(CAST({1} AS DATE) - CAST({0} AS DATE))",
        failure="CAST({0} AS INTEGER)",
        latest="(ARRAY_AGG({0} ORDER BY {1} DESC, {0} DESC) FILTER (WHERE {0} IS NOT NULL))[1]",
        one_space=r"REGEXP_REPLACE({0}, '[\s\u00a0\u2000-\u200a\u202f\u3000]+', ' ', 'g')",
        once=" OFFSET 0",
    ),
    "bigquery": _Spelling(
        text="CAST({0} AS STRING)",
        number="CAST({0} AS FLOAT64)",
        moment="CAST({0} AS DATETIME)",
        unix="DATETIME(TIMESTAMP_SECONDS(CAST(FLOOR({0}) AS INT64)))",
        days="DATE_DIFF(CAST({1} AS DATE), CAST({0} AS DATE), DAY)",
        failure="ERROR({0})",
        latest=_MAX_BY,
        one_space=r"REGEXP_REPLACE({0}, r'[\s\pZ]+', ' ')",
    ),
    "snowflake": _Spelling(
        text="CAST({0} AS TEXT)",
        number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
        moment="CAST({0} AS TIMESTAMP_NTZ)",
        unix="TO_TIMESTAMP_NTZ(CAST(FLOOR({0}) AS BIGINT), 0)",
        days="DATEDIFF(DAY, {0}, {1})",
        failure="CAST({0} AS INTEGER)",
        latest=_MAX_BY,
        one_space=r"REGEXP_REPLACE({0}, '[\\s\u00a0\u202f\u3000]+', ' ')",
    ),
}
DIALECTS = tuple(_SPELLINGS)
_TRUTHS = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]
"""How exports write a boolean, and so what a warehouse may have loaded as one."""
_PLAIN_IN_SNOWFLAKE = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_NOT_IN_BIGQUERY = re.compile(r"""[!"$()*,./;?@\[\\\]^`{}~\x00-\x1f]""")


@dataclass(frozen=True)
class Warehouse:
    """A database that a query is written for. sqlglot quotes every name and every text."""

    dialect: str = "duckdb"
    names: Mapping[str, str] = field(default_factory=dict)
    """What the columns are called there, where that is not their fitted name."""
    checks: ClassVar[bool] = True
    """Whether the query itself has to stop at a value that it does not know."""

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise InputError(f"dialect must be one of {', '.join(DIALECTS)}; got {self.dialect!r}")

    @property
    def spelling(self) -> _Spelling:
        """The dialect's templates."""
        return _SPELLINGS[self.dialect]

    def table(self, name: str) -> str:
        """A table's name, in which a dot separates the schema."""
        if not isinstance(name, str) or not all(name.split(".")):
            raise InputError(f"table must be a name such as 'crm.customers', got {name!r}")
        return ".".join(map(self._quoted, name.split(".")))

    def name(self, fitted: str) -> str:
        """A column's name. BigQuery loads each character that it forbids as an underscore."""
        name = self.names.get(fitted, fitted)
        return self._quoted(_NOT_IN_BIGQUERY.sub("_", name) if self.dialect == "bigquery" else name)

    def column(self, fitted: str) -> str:
        """A column of the table `t`. Without that, SQLite would take an absent one for a text."""
        return f"t.{self.name(fitted)}"

    def _quoted(self, name: str) -> str:
        """Snowflake stores a plain name in upper case, unless it was given in double quotes."""
        from sqlglot import exp

        if self.dialect == "snowflake" and _PLAIN_IN_SNOWFLAKE.fullmatch(name):
            name = name.upper()
        elif self.dialect == "snowflake" and re.fullmatch('"[^"]+"', name):
            name = name[1:-1]
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def literal(self, text: str) -> str:
        """A text, quoted."""
        from sqlglot import exp

        return exp.Literal.string(text).sql(self.dialect)

    def text(self, value: str) -> str:
        """A value of any type as text without padding."""
        return f"TRIM({self.spelling.text.format(value)})"

    def is_level(self, value: str, level: str, levels: Iterable[str]) -> str:
        """Whether a value is this one of its column's levels, however the warehouse holds it.

        As in `predict`, padding and case do not count, except in a lone letter, and 2.0 is 2.
        """
        text, known = self.text(value), {one.lower() for one in levels}
        if known and any(known <= {yes, no} for yes, no in zip(*_TRUTHS, strict=True)):
            return self.is_among(text, _TRUTHS[level.lower() in _TRUTHS[1]])
        if len(level) == 1 and not level.isdecimal():
            return f"{text} = {self.literal(level)}"
        return self.is_among(text, [level])

    def is_among(self, text: str, labels: Iterable[str]) -> str:
        """Whether a text is one of these, in any case.

        SQLite's `LOWER` changes only ASCII letters, and so may PostgreSQL's. A label with others is
        listed in each usual case, and with its accents as separate marks too.
        """
        spellings = dict.fromkeys(
            unicodedata.normalize(form, spelling)
            for label in labels
            for spelling in _spellings(label)
            for form in ("NFC", "NFD")
        )
        listed = dict.fromkeys(
            self.literal(one.lower()) if one.isascii() else f"LOWER({self.literal(one)})"
            for one in spellings
        )
        return f"LOWER({text}) IN ({', '.join(listed)})"

    def number(self, value: str) -> str:
        """A value as a float. SQLite alone would take `$12` for zero."""
        number = self.spelling.number.format(value)
        return self._checked(number, value, f"CAST({value} AS REAL) = {value}", "a number")

    def moment(self, value: str) -> str:
        """A date or a time as it is written, whatever its zone."""
        text = self.text(value)
        written = f"CASE WHEN {text} NOT LIKE '0000%' THEN NULLIF(SUBSTR({text}, 1, 19), '') END"
        moment = self.spelling.moment.format(written)
        is_date = f"{value} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'"
        return self._checked(moment, value, is_date, "a date such as 2024-12-31")

    def midnight(self, day: str) -> str:
        """A moment that the query states."""
        return self.spelling.moment.format(self.literal(day))

    def failure(self, cause: str, value: str) -> str:
        """An expression that stops the query, and shows the value that is the cause."""
        message = f"{self.literal(f'{cause}: ')} || {self.spelling.text.format(value)}"
        return self.spelling.failure.format(message)

    def _checked(self, converted: str, value: str, is_valid: str, wanted: str) -> str:
        """Other warehouses refuse a value that they cannot convert. SQLite has to be told to."""
        if self.dialect != "sqlite":
            return converted
        failure = self.failure(f"not {wanted}", value)
        return f"CASE WHEN {value} <> '' AND NOT {is_valid} THEN {failure} ELSE {converted} END"


def _spellings(label: str) -> list[str]:
    if re.fullmatch(r"-?\d+(\.\d+)?", label):  # A NUMERIC(10, 2) column writes 2 as 2.00.
        whole, _, decimals = label.partition(".")
        return [label, *(f"{whole}.{decimals:0<{digits}}" for digits in range(1, 7))]
    return [label, label.lower(), label.upper(), label.capitalize(), label.title()]
