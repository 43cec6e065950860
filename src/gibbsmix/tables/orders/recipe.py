"""How order lines are read, as one record. It is saved with a model, and holds no customer."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple, Self

from gibbsmix.core.errors import InputError

OTHER = "(other)"
"""The part of a basket that pools its rare, unseen and missing levels."""
SET = "set"
"""The label of a flag that is true, or of a date such as `cancelled_at` that is filled."""

Meaning = Literal["sale", "return", "undone", "void"]
"""A return is subtracted, whatever its sign. What is undone or void is left out."""


class Term(NamedTuple):
    """A number times some columns. A gap in any of them makes it zero."""

    factor: float
    columns: tuple[str, ...]
    part: Literal["gross", "discount", "refund"] = "gross"

    def __str__(self) -> str:
        size = [] if abs(self.factor) == 1 else [f"{abs(self.factor):g}"]
        return f"{'-' if self.factor < 0 else '+'} {' × '.join([*map(repr, self.columns), *size])}"


class Amount(NamedTuple):
    """How a line's money is worked out."""

    terms: tuple[Term, ...]
    """Their sum is the amount."""
    worth: tuple[str, ...]
    """Their product is the line's own value, even where the amount is the whole order's."""
    once: tuple[str, ...] = ()
    """Columns that repeat an order's figure on each of its lines, and so count on one."""
    idle: tuple[str, ...] = ()
    """Discounts that were always zero, so that it is not known how to subtract them."""

    def __str__(self) -> str:
        formula = " ".join(map(str, self.terms)).removeprefix("+ ")
        once = " and ".join(map(repr, self.once))
        return f"{formula} (with {once} once for each order)" if once else formula

    @property
    def columns(self) -> list[str]:
        """Each column that is read as a number."""
        return [*dict.fromkeys([*(n for term in self.terms for n in term.columns), *self.worth])]


class Rule(NamedTuple):
    """What one column says of whether a line is a sale."""

    column: str
    kind: Literal["status", "type", "shipping", "flag", "prefix", "negative", "keep"]
    meanings: dict[str, Meaning]
    """By label, where a gap is the empty one. `keep` leaves other labels out. Another status,
    type or shipping status stops the roll-up."""


@dataclass(frozen=True)
class Recipe:
    """Which column has which role, which lines count, and how the amount is worked out."""

    customer: str
    date: str
    amount: Amount
    order: str | None = None
    product: str | None = None
    spelling: Literal["exact", "spaces", "case"] = "exact"
    """What makes no new customer: the kind of space, or letter case as well."""
    nobody: tuple[str, ...] = ()
    """Placeholders, such as 0 and `guest`."""
    contact: str | None = None
    """The e-mail address that tells guests apart."""
    day_first: bool = False
    clock: str | None = None
    """How dates that are numbers count: a key of `period.CLOCKS`, or `digits` for 20241231."""
    earliest: str = "1971-01-01"
    """An earlier date is a slip, or stands for none."""
    continued: bool = False
    """Whether a line with no order number and no customer belongs to the order above it."""
    inherited: tuple[str, ...] = ()
    """Columns that only an order's first line fills."""
    rules: tuple[Rule, ...] = ()
    currency: str | None = None
    rates: dict[str, float] = field(default_factory=dict)
    """By currency. Another one stops the roll-up."""
    basket: str | None = None
    levels: tuple[str, ...] = ()
    """Those of the basket that are not pooled."""
    traits: tuple[str, ...] = ()
    """Columns that belong to the customer, and are carried to the table."""
    has_returns: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    """The names as they were written, where reading has changed them."""

    def __str__(self) -> str:
        order = "each line" if self.are_whole_orders else "a customer's lines of one date and time"
        guests = f" (or {self.contact!r}, for guests)" if self.contact else ""
        product = f", and the product {self.product!r}" if self.product else ""
        return (
            f"The customer is {self.customer!r}{guests}, the date {self.date!r}, the order "
            f"{repr(self.order) if self.order else order}, the amount {self.amount}{product}."
        )

    @property
    def are_whole_orders(self) -> bool:
        """Whether nothing says that an order may have several lines."""
        is_itemised = self.product or self.amount.worth[1:] or self.amount.once
        return not (self.order or self.continued or is_itemised)

    @property
    def shares(self) -> list[str]:
        """The table's columns for the basket: one for each level, and then the pooled rest."""
        return [f"{self.basket}: {level}" for level in (*self.levels, OTHER) if self.basket]

    def to_json(self) -> str:
        """As it is kept in a table's `attrs["recipe"]`, and in a saved model."""
        return json.dumps(asdict(self), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`. What a query holds unquoted is made a number first."""
        try:
            saved = json.loads(text)
            terms, *columns = saved["amount"]
            terms = tuple(Term(float(factor), tuple(own), part) for factor, own, part in terms)
            saved["amount"] = Amount(terms, *map(tuple, columns))
            saved["rules"] = [Rule(*rule) for rule in saved["rules"]]
            saved["rates"] = {name: float(rate) for name, rate in saved["rates"].items()}
            saved |= {key: tuple(x) for key, x in saved.items() if isinstance(x, list)}
            return cls(**saved)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the saved recipe is damaged: {error!r}") from None
