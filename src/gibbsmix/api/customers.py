"""`customers`: from order lines to the table that `fit` takes."""

import logging
from collections.abc import Hashable, Sequence
from datetime import date as Date
from datetime import timedelta
from typing import Any

from gibbsmix.tables.orders.lines import Source
from gibbsmix.tables.orders.period import Period
from gibbsmix.tables.orders.roles import Stated
from gibbsmix.tables.orders.rollup import roll_up


def customers(
    orders: Any,
    *,
    id: Hashable | None = None,
    date: Hashable | None = None,
    amount: Hashable | Sequence[Hashable] | None = None,
    order: Hashable | None = None,
    as_of: str | Date | None = None,
    holdout: str | timedelta | None = None,
) -> Any:
    """Roll order lines up to a row per customer.

    Columns that are not named are found from the file. What was chosen, left out and kept is
    logged, and stays in the result's `attrs["notes"]`.

    Args:
        orders: A DataFrame, a file, or a folder of files. Files may be larger than memory.
        id: The column of the customer.
        date: The column of the date.
        amount: The column of a line's amount, or a pair (quantity, price). Returns are negative.
        order: The column of the order number. With none, each line is an order or, where lines
            have a product or a quantity, a customer's lines of one date and time are.
        as_of: Only lines before this moment reach the table. The default is the day after the
            last line, moved back by `holdout`.
        holdout: A period such as `"90d"`, `"8w"` or `"3m"`, which starts at `as_of`.

    Returns:
        A DataFrame indexed by customer, with `recency_days`, `tenure_days`, `orders` and `spend`.
        Where the file allows, it also has `products`, `returned_share` and the columns that are
        constant for each customer. With `holdout`, a pair: that table, and a Series of each
        customer's spend in the held-out period.

    Raises:
        InputError: A column cannot be told, or cannot be read. The message names the candidates.
    """
    period = Period.parse(as_of, holdout)
    table, outcome, notes = roll_up(Source(orders), Stated(id, date, amount, order), period)
    logging.getLogger("gibbsmix").warning(" ".join(notes))
    table.attrs["notes"] = notes
    return table if outcome is None else (table, outcome)
