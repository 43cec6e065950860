"""The columns of money in some lines, and what their values show of them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.formula import parse_amount
from gibbsmix.tables.orders.roles import Roles, further_lines
from gibbsmix.tables.orders.sample import Sample, first_tier
from gibbsmix.tables.orders.vocabulary import mentions, plain

_LEAST_ORDERS = 5  # With fewer, lines that share an amount may be chance.
_SURE = 4  # Standard errors.


@dataclass
class Pricing:
    """Questions about prices, quantities and totals."""

    sample: Sample
    roles: Roles
    inherited: tuple[str, ...]
    """Columns that only an order's first line fills."""

    @cached_property
    def sales(self) -> Ints:
        """A number for each line's order."""
        further = further_lines(self.sample, self.roles)
        return np.cumsum(~further) if further.any() else self.roles.sales(self.sample)

    @cached_property
    def amounts(self) -> list[list[str]]:
        """The columns that are named like an amount, from the most telling name to the least."""
        tiers = self._called(words.AMOUNT, words.NOT_THE_AMOUNT)
        tiers = [[name for name in tier if name != self.quantity] for tier in tiers]
        sales = len(np.unique(self.sales))

        def is_usual(name: str) -> bool:
            """Orders that lack it would count as nothing."""
            return 2 * len(np.unique(self.sales[self.sample.filled(name)])) > sales

        usual = [list(filter(is_usual, tier)) for tier in tiers]
        return usual if any(usual) or self.prices else tiers

    @cached_property
    def prices(self) -> list[str]:
        """The columns that are best named like a price."""
        return first_tier(self._called(words.PRICE, words.NOT_THE_PRICE))

    @cached_property
    def quantity(self) -> str | None:
        """Also `nights` beside `price_per_night`, and small whole numbers under `amount`."""
        unit = re.search(r"\b(?:per|pro|par|por) (\w+)", plain(" ".join(self.prices[:1])))
        patterns = (*words.QUANTITY, *([rf"(\w+ )?{unit[1]}\w?"] if unit else []))
        named = [[n for n in tier if n not in self.prices] for tier in self._called(patterns)]
        amounts = first_tier(self._called(("amount",))) if self.prices else []
        return next(iter(first_tier(named) or filter(self.could_count, amounts)), None)

    @property
    def listed(self) -> tuple[str, ...]:
        """The columns whose product is a line's value at its price. A price may be the line's."""
        price = self.prices[:1]
        if not self.quantity or (price and self.grows_with(price[0], self.quantity)):
            return tuple(price)
        return (self.quantity, *price)

    def _called(self, patterns: tuple[str, ...], unless: str = "$^") -> list[list[str]]:
        tiers = self.sample.called(patterns, f"{unless}|{words.ADJUSTMENT}")
        return [[name for name in tier if self.is_used(name)] for tier in tiers]

    def is_used(self, name: str) -> bool:
        """Whether a column without a role holds numbers other than zero."""
        is_number = name not in self.roles and self.sample.holds_numbers(name)
        return is_number and bool(self.sample.numbers(name).any())

    def could_count(self, name: str) -> bool:
        """Whether a column holds small whole numbers."""
        counts = np.abs(self.sample.numbers(name)[self.sample.filled(name)])
        return bool((counts % 1 == 0).all() and 1 <= np.median(counts) <= 12 and counts.max() > 1)

    def repeats(self, name: str) -> bool:
        """Whether a column differs between orders, but not between the lines of one."""
        sample, values = self.sample, self.sample.numbers(name)
        lines = pd.DataFrame({"sale": self.sales, "value": values})
        lines = lines[sample.filled(name) & ~sample.copies]
        orders = lines.groupby("sale")["value"].agg(["size", "min", "max"])
        orders = orders[(orders["size"] > 1) & ((orders["min"] != 0) | (orders["max"] != 0))]
        least = 1 if self.roles.order and mentions(name, words.TOTAL) else _LEAST_ORDERS
        is_same = orders["min"] == orders["max"]
        return bool(orders["min"].nunique() >= least and is_same.mean() >= 0.98)

    def grows_with(self, name: str, quantity: str) -> bool:
        """Whether one product's money is surely in proportion to the quantity."""
        slope, error = self._slope(name, quantity)
        return slope > max(0.6, _SURE * error)

    def is_per_item(self, name: str) -> bool:
        """Whether a product has one such figure, and surely the same for one item as for five."""
        if not (self.quantity and self.sample.belongs_to(name, self.roles.product, self.sales)):
            return False
        slope, error = self._slope(name, self.quantity)
        return abs(slope) + _SURE * error < 0.2

    def _slope(self, name: str, quantity: str) -> tuple[float, float]:
        """How log money rises with log quantity for one product, and the standard error of that."""
        money, counts = (np.abs(self.sample.numbers(one)) for one in (name, quantity))
        seen, product = (money > 0) & (counts > 0), self.roles.product
        groups = self.sample.codes(product)[seen] if product else np.zeros(seen.sum())
        logs = pd.DataFrame({"x": np.log(counts[seen]), "y": np.log(money[seen])})
        x, y = (logs - logs.groupby(groups).transform("mean")).to_numpy().T
        freedom = len(x) - len(np.unique(groups)) - 1
        if freedom < 2 or x @ x < 1e-9:
            return 0.0, np.inf
        slope = x @ y / (x @ x)
        return float(slope), float(np.sqrt(np.sum((y - slope * x) ** 2) / freedom / (x @ x)))

    def doubt(self, cause: str, one: str, other: str) -> InputError:
        """The error for an amount that could be either of two formulas."""

        def total(formula: str) -> str:
            terms = parse_amount(formula, self.sample.names)
            return f"{sum(t.factor * self.sample.numbers(*t.columns).sum() for t in terms):,.2f}"

        return InputError(
            cause,
            f"The first {len(self.sample):,} lines come to {total(one)} with ",
            Option("amount", one),
            f", and to {total(other)} with ",
            Option("amount", other),
        )
