"""`gibbsmix sql`: print the query that segments customers in a warehouse."""

import sys
from pathlib import Path

from gibbsmix.cli import inputs
from gibbsmix.cli.folder import model_file
from gibbsmix.cli.order_lines import pairs
from gibbsmix.core.errors import InputError


def sql(
    model: Path,
    table: str | None,
    orders: str | None,
    as_of: str | None,
    rename: list[str] | None,
    dialect: str,
) -> None:
    """Print the query. A changed character would change its meaning, so it is always UTF-8."""
    if (table is None) == (orders is None):
        raise InputError(
            "the query reads one table",
            "Give --table for a row per customer, or --orders for order lines",
        )
    query = inputs.load_model(model_file(model)).to_sql(
        orders or table or "",
        dialect,
        orders=orders is not None,
        as_of=as_of,
        rename=dict(pairs("--rename", rename, "spend=total_spend")),
    )
    if sys.stdout.isatty() and not _can_show(query):
        raise InputError(
            "the query holds characters that this terminal cannot show as they are",
            "Send it to a file, with > segments.sql",
        )
    sys.stdout.flush()
    sys.stdout.buffer.write(query.encode("utf-8"))
    sys.stdout.buffer.flush()


def _can_show(query: str) -> bool:
    is_readable = query.isascii() or sys.stdout.encoding.lower() == "utf-8"
    return is_readable and query.replace("\n", "").isprintable()
