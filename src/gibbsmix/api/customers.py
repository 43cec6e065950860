"""`customers`: from order lines to the table that `fit` takes."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from datetime import date as Date
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from gibbsmix.core.errors import InputError
from gibbsmix.tables.orders.deciding import Stated
from gibbsmix.tables.orders.lines import Source
from gibbsmix.tables.orders.period import Period
from gibbsmix.tables.orders.rollup import roll_up

if TYPE_CHECKING:
    from gibbsmix.api.segments_result import Segments


def customers(
    orders: Any,
    *,
    id: Hashable | None = None,
    date: Hashable | None = None,
    amount: Hashable | Sequence[Hashable] | None = None,
    order: Hashable | None = None,
    as_of: str | Date | None = None,
    holdout: str | timedelta | None = None,
    keep: Mapping[Any, Any] | None = None,
    rates: Mapping[str, float] | None = None,
    basket: Hashable | None = None,
    like: "Segments | None" = None,
) -> Any:
    """Roll order lines up to a row per customer.

    Columns that are not named are found from the file. A reconciliation, from the file's total to
    the table's spend, is logged and stays in the result's `attrs["notes"]`. How the lines were
    read stays in `attrs["recipe"]`, and is saved with a model that is fitted to the table.

    Args:
        orders: A DataFrame, a file, or a folder of files. Files may be larger than memory.
        id: The column of the customer.
        date: The column of the date.
        amount: The column of a line's amount, a pair (quantity, price), or a formula such as
            `"qty * price - discount"`. No other discount or refund is then subtracted.
        order: The column of the order number. With none, each line is an order or, where lines
            have a product or a quantity, a customer's lines of one date and time are.
        as_of: Only lines before this moment reach the table. The default is the day after the
            last line, moved back by `holdout`.
        holdout: A period such as `"90d"`, `"8w"` or `"3m"`, which starts at `as_of`.
        keep: The lines that count, such as `{"status": ["paid"]}`.
        rates: What each currency is worth, such as `{"EUR": 1.08}`. One may go without a rate.
        basket: A column such as a department. Each customer's share of spend on each of its
            levels is added, with the rare ones pooled.
        like: Segments of earlier lines. These lines are read as those were.

    Returns:
        A DataFrame indexed by customer, with `recency_days`, `tenure_days`, `orders` and `spend`.
        Where the file allows, it also has `products`, `returned_share` and the columns that are
        constant for each customer. With `holdout`, a pair: that table, and a Series of each
        customer's spend in the held-out period.

    Raises:
        InputError: A column cannot be told, or could change the money in a way that is not plain.
            The message names the argument that settles it.
    """
    earlier = None if like is None else getattr(getattr(like, "encoding", None), "recipe", None)
    if like is not None and earlier is None:
        raise InputError("like must be segments that were fitted to a table from gm.customers")
    stated = Stated(id, date, amount, order, keep, rates, basket)
    rolled = roll_up(Source(orders), stated, Period.parse(as_of, holdout), earlier)
    logging.getLogger("gibbsmix").warning(rolled.text())
    return rolled.table if rolled.outcome is None else (rolled.table, rolled.outcome)
