"""Which columns of order lines hold the customer, the date, the order and the amount."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.names import find_name, match_name, words
from gibbsmix.tables.read.dates import holds_dates
from gibbsmix.tables.read.labels import as_text
from gibbsmix.tables.read.numerals import holds_numbers
from gibbsmix.tables.read.values import is_dated, is_numeric

# For each role, the names that suggest it, from the most telling to the least.
_NUMBER = "(id|no|nr|num|number|nummer|key|code|ref)"
_BUYER = "(customer|cust|client|buyer|shopper|member|user|account|household|kunden?)"
_SALE = "(order|invoice|transaction|txn|trans|purchase|receipt|basket|sales?|bestell|rechnungs)"
_MONEY = "(amount|amt|revenue|sales|spend|spent|total|value|turnover|betrag|umsatz)"
_CUSTOMER = (
    f"(.* )?{_BUYER} unique {_NUMBER}",
    f"(.* )?{_BUYER} ?{_NUMBER}",
    _BUYER,
    f"({_BUYER} )?e ?mail( address)?",
    f"{_BUYER} ?name",
)
_ORDER = (f"(sales )?{_SALE} ?{_NUMBER}", "order|invoice|transaction|receipt|basket")
_DATE = (
    f"(.* )?({_SALE}|ordered|purchased|sold)( .*)? ?(date|datum|dt|day|at|on|time ?stamp|datetime)",
    "date|datum|datetime|date time|time ?stamp|created( at)?",
)
_AMOUNT = (
    f"(line ?(item)?|item|net) ?{_MONEY}( .*)?",
    f"(total |gross |{_SALE} ?)?{_MONEY}( amount| value| usd| eur| gbp)?|total ?price",
    f"(?!.*(tax|vat|discount|ship|freight|cost|refund|lifetime))(.* )?{_MONEY}",
)
_QUANTITY = ("(line ?item |item |order )?(quantity|qty|units|menge|anzahl)( ordered| sold)?",)
_PRICE = (
    "unit ?price( .*)?|price (each|per unit)|einzelpreis",
    "(line ?item |item )?(price|preis)",
)
_PRODUCT = (
    f"(product|item|stock|article|artikel) ?{_NUMBER}|(.* )?sku",
    "(product|item|article|artikel)( name)?",
    "description",
)
_NO_SALE = re.compile("birth|dob|sign|regist|join|since|first|last|ship|deliver|due|expir")

_LEAST_ORDERS = 10  # With fewer, lines that share an amount may be chance.


class Stated(NamedTuple):
    """The columns that the user named. See `gm.customers`."""

    id: Hashable | None = None
    date: Hashable | None = None
    amount: Hashable | Sequence[Hashable] | None = None
    order: Hashable | None = None


class Roles(NamedTuple):
    """The columns that a roll-up reads."""

    customer: str
    date: str
    amount: tuple[str, ...]
    """One column, or a quantity and a price."""
    order: str | None
    product: str | None

    def __str__(self) -> str:
        order = "each line" if self.are_whole_orders else "a customer's lines of one date and time"
        order = repr(self.order) if self.order else order
        product = f", and the product {self.product!r}" if self.product else ""
        return (
            f"The customer is {self.customer!r}, the date {self.date!r}, the order {order}, "
            f"the amount {' × '.join(map(repr, self.amount))}{product}."
        )

    @property
    def are_whole_orders(self) -> bool:
        """Whether no order number, product or quantity says that orders have several lines."""
        return not (self.order or self.product or self.amount[1:])

    @property
    def columns(self) -> list[str]:
        """Every column that has a role."""
        names = self.customer, self.date, *self.amount, self.order, self.product
        return [name for name in names if name]


def are_order_lines(head: pd.DataFrame) -> bool:
    """Whether there is a repeated customer, a date, and an order or a quantity with a price."""
    customers, numbers = _suggested(_CUSTOMER, head), _numbers(head)
    priced = _suggested(_QUANTITY, numbers) and _suggested(_PRICE, numbers)
    repeats = any(not head[name].dropna().is_unique for name in customers)
    return bool(repeats and _dates(head) and (priced or _suggested(_ORDER, head)))


def find_roles(head: pd.DataFrame, stated: Stated) -> Roles:
    """The roles in a file that starts with these lines. Where there is doubt, an error names it."""

    def choose(option: str, candidates: list[str]) -> str:
        wanted = getattr(stated, option)
        return _only(option, candidates, head) if wanted is None else find_name(wanted, [*head])

    # Files of whole transactions often call their customer just that, and repeat it.
    repeated_id = [name for name in _suggested(["id"], head) if not head[name].is_unique]
    customer = choose("id", _suggested(_CUSTOMER, head) or repeated_id)
    orders = [name for name in _suggested(_ORDER, head) if name != customer]
    order = choose("order", orders) if orders or stated.order is not None else None
    date = choose("date", _dates(head))
    if stated.amount is None:
        amount = _find_amount(head, [customer, order or date])
    else:
        amount = _stated_amount(stated.amount, [*head])
    return Roles(customer, date, amount, order, next(iter(_suggested(_PRODUCT, head)), None))


def _suggested(patterns: Iterable[str], names: Iterable[Hashable]) -> list[str]:
    """The names that match the first pattern that any of them matches."""
    spelled = {str(name): words(str(name)) for name in names}
    for pattern in patterns:
        if found := [name for name, text in spelled.items() if re.fullmatch(pattern, text)]:
            return found
    return []


def _only(option: str, candidates: list[str], head: pd.DataFrame) -> str:
    if len(candidates) == 1:
        return candidates[0]
    role = "customer" if option == "id" else option
    listing = ", ".join(map(repr, candidates or [*head][:20]))
    cause = (
        f"the {role} could be any of the columns {listing}"
        if candidates
        else f"none of the columns {listing} looks like the {role} of an order line"
    )
    raise InputError(cause, "Name it with ", Option(option))


def _dates(head: pd.DataFrame) -> list[str]:
    names = [name for name in head.columns if not _NO_SALE.search(words(name))]
    return _suggested(_DATE, names) or [
        name
        for name in names
        if is_dated(head[name]) or (not is_numeric(head[name]) and holds_dates(as_text(head[name])))
    ]


def _numbers(head: pd.DataFrame) -> list[str]:
    return [
        str(name)
        for name, column in head.items()
        if is_numeric(column) or (not is_dated(column) and holds_numbers(as_text(column)))
    ]


def _find_amount(head: pd.DataFrame, order: list[str]) -> tuple[str, ...]:
    numbers = _numbers(head)
    quantities, prices = _suggested(_QUANTITY, numbers), _suggested(_PRICE, numbers)
    amounts = _suggested(_AMOUNT, numbers)
    totals = [name for name in amounts if _is_order_total(head, order, name)]
    if own := [name for name in amounts if name not in totals]:
        return (_only("amount", own, head),)
    if totals and not prices:
        raise InputError(
            f"column {totals[0]!r} is the same on every line of an order, so it may be the "
            "order's total, which must not be added up",
            "Keep one line of each order or, if it is each line's own amount, pass ",
            Option("amount", totals[0]),
        )
    factors = (quantities, prices) if quantities and prices else (prices,)
    return tuple(_only("amount", names, head) for names in factors)


def _is_order_total(head: pd.DataFrame, order: list[str], name: str) -> bool:
    """Whether a column differs between orders, but not between the lines of one."""
    values = head.drop_duplicates().groupby(order)[name].agg(["count", "nunique", "first"])
    several = values[values["count"] > 1]
    return bool(several["first"].nunique() >= _LEAST_ORDERS and (several["nunique"] == 1).all())


def _stated_amount(amount: object, names: list[str]) -> tuple[str, ...]:
    if isinstance(amount, str) and match_name(amount, names) is None:
        amount = amount.split("*")
    factors = amount if isinstance(amount, list | tuple) else [amount]
    if not 1 <= len(factors) <= 2:
        raise InputError(f"amount must be a column, or a quantity and a price, got {amount!r}")
    return tuple(find_name(factor, names) for factor in factors)
