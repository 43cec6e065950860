"""How large a table may be."""

from gibbsmix.core.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_VALUE = 1e300
MAX_LEVELS = 1_000
MAX_FILE_BYTES = 4_000_000_000


def check_size(rows: int, columns: int) -> None:
    """Refuse a table that is past a limit."""
    for size, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if size > limit:
            raise InputError(
                f"the table has {size:,} {unit} and the limit is {limit:,}",
                "Fit a sample of the rows, or fewer columns",
            )
