"""How a line's money is worked out: per unit or per line, before or after discounts and refunds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.hints import names_id
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.formula import parse_amount
from gibbsmix.tables.orders.recipe import Amount, Term
from gibbsmix.tables.orders.roles import Roles, only
from gibbsmix.tables.orders.sample import Sample, are_close, first_tier
from gibbsmix.tables.orders.vocabulary import is_called, mentions

_REFUND = f"{words.REVERSAL}|{words.UNDONE}|{words.CREDIT_NOTE}"
_ADJUSTMENT = f"(?<!before )(?<!after )({words.DISCOUNT})|{_REFUND}"
_NO_MONEY = rf"{words.SHIPPING}|\b(code|tax|id|date|at|reason|days|type|status|flag|is)\b"
_LEAST_ORDERS = 5  # With fewer, lines that share an amount may be chance.
_SURE = 4  # Standard errors.


@dataclass
class Pricing:
    """The columns of numbers in some lines, and what their values show."""

    sample: Sample
    roles: Roles
    inherited: tuple[str, ...]
    """Columns that only an order's first line fills."""

    def stated(self, amount: object) -> Amount:
        """The user's own formula. An order's total is still not added up along its lines."""
        terms = parse_amount(amount, self.sample.names)
        alone = [term.columns[0] for term in terms if not term.columns[1:]]
        of_orders = rf"{words.TOTAL}|order|{words.INVOICE}|{_ADJUSTMENT}"
        once = tuple(name for name in alone if mentions(name, of_orders) and self._repeats(name))
        return Amount(terms, self._worth(terms[0].columns, once), once)

    def found(self) -> Amount:
        """A line's own amount, or else its quantity and price, or else the order's total."""
        tiers = self._called(words.AMOUNT)
        if self.quantity is not None:
            tiers = [[name for name in tier if name != self.quantity] for tier in tiers]
        totals = [name for tier in tiers for name in tier if self._repeats(name)]
        idle: tuple[str, ...] = ()
        if own := first_tier([name for name in tier if name not in totals] for tier in tiers):
            base = self._of_line(self._one_of(own))
            is_gross = len(base) > 1 or self._is_before_discounts(base[0])
        elif not self._prices:
            base = (self._one_of(first_tier(tiers)),)
            is_gross = mentions(base[0], words.GROSS)
        elif totals:
            base, is_gross = self._beside_total(totals[0])
        else:
            base, is_gross = self._from_price(), True
        terms = [Term(1.0, base)]
        if is_gross:
            discounts, idle = self._discounts(base)
            terms += discounts
        terms += self._refunds(terms)
        alone = [term.columns[0] for term in terms if not term.columns[1:]]
        once = tuple(name for name in alone if name not in self._prices and self._repeats(name))
        return Amount(tuple(terms), self._worth(base, once), once, idle)

    def _called(
        self, patterns: tuple[str, ...], unless: str = words.NOT_THE_AMOUNT
    ) -> list[list[str]]:
        tiers = self.sample.called(patterns, f"{unless}|{_ADJUSTMENT}")
        return [[name for name in tier if self._is_used(name)] for tier in tiers]

    def _is_used(self, name: str) -> bool:
        is_number = name not in self.roles and self.sample.holds_numbers(name)
        return is_number and bool(self.sample.numbers(name).any())

    @cached_property
    def _sales(self) -> Ints:
        opens = self.sample.filled(self.roles.date)
        is_continued = self.roles.date in self.inherited
        return np.cumsum(opens) if is_continued else self.roles.sales(self.sample)

    @cached_property
    def _prices(self) -> list[str]:
        unless = rf"{words.SHIPPING}|{words.TOTAL}|\b(tax|cost price|compare|exchange|purchase)\b"
        return first_tier(self._called(words.PRICE, unless))

    @cached_property
    def quantity(self) -> str | None:
        """Beside a price, an `amount` that is a small whole number counts the items."""
        if named := first_tier(self._called(words.QUANTITY, "$^")):
            return named[0]
        amounts = first_tier(self._called(("amount",))) if self._prices else []
        return next(filter(self._could_count, amounts), None)

    def _could_count(self, name: str) -> bool:
        counts = np.abs(self.sample.numbers(name)[self.sample.filled(name)])
        return bool((counts % 1 == 0).all() and 1 <= np.median(counts) <= 12 and counts.max() > 1)

    def _one_of(self, names: list[str]) -> str:
        numbers = self.sample.numbers
        others = [name for name in names[1:] if not are_close(numbers(name), numbers(names[0]))]
        return only("amount", names[:1] + others, self.sample)

    def _repeats(self, name: str) -> bool:
        """Whether a column differs between orders, but not between the lines of one."""
        sample, values = self.sample, self.sample.numbers(name)
        lines = pd.DataFrame({"sale": self._sales, "value": values})[sample.filled(name)]
        lines = lines[lines["sale"].duplicated(keep=False)]
        if lines.empty:
            return False
        lines = lines[~sample.frame.iloc[lines.index].astype(str).duplicated().to_numpy()]
        orders = lines.groupby("sale")["value"].agg(["size", "min", "max"])
        orders = orders[(orders["size"] > 1) & ((orders["min"] != 0) | (orders["max"] != 0))]
        least = 1 if self.roles.order and mentions(name, words.TOTAL) else _LEAST_ORDERS
        is_same = orders["min"] == orders["max"]
        return bool(orders["min"].nunique() >= least and is_same.mean() >= 0.98)

    def _slope(self, name: str, on: Floats) -> tuple[float, float]:
        """How log money rises with log `on` for one product, and the standard error of that."""
        money, product = np.abs(self.sample.numbers(name)), self.roles.product
        seen = (money > 0) & (on > 0)
        groups = self.sample.codes(product)[seen] if product else np.zeros(seen.sum())
        logs = pd.DataFrame({"x": np.log(on[seen]), "y": np.log(money[seen])})
        x, y = (logs - logs.groupby(groups).transform("mean")).to_numpy().T
        freedom = len(x) - len(np.unique(groups)) - 1
        if freedom < 2 or x @ x < 1e-9:
            return 0.0, np.inf
        slope = x @ y / (x @ x)
        return slope, np.sqrt(np.sum((y - slope * x) ** 2) / freedom / (x @ x))

    def _grows_with(self, name: str, quantity: str) -> bool:
        slope, error = self._slope(name, np.abs(self.sample.numbers(quantity)))
        return bool(slope > max(0.6, _SURE * error))

    def _of_line(self, name: str) -> tuple[str, ...]:
        """An `amount` that is the same for one item as for five is a price."""
        if self.quantity and self.roles.product and not mentions(name, words.TOTAL):
            slope, error = self._slope(name, np.abs(self.sample.numbers(self.quantity)))
            is_listed = self.sample.belongs_to(name, self.roles.product, self._sales)
            if is_listed and abs(slope) + _SURE * error < 0.2:
                return self.quantity, name
        return (name,)

    def _from_price(self) -> tuple[str, ...]:
        price = self._one_of(self._prices)
        if self.quantity:
            return (price,) if self._grows_with(price, self.quantity) else (self.quantity, price)
        counts = [name for name in self.sample.names if self._is_unexplained_count(name)]
        if counts and not any(self._grows_with(price, name) for name in counts):
            cause = f"column {counts[0]!r} holds small whole numbers, which may be quantities"
            raise self._doubt(cause, f"{counts[0]}*{price}", price)
        return (price,)

    def _is_unexplained_count(self, name: str) -> bool:
        sample = self.sample
        if name in self._prices or names_id(name) or not self._is_used(name):
            return False
        if mentions(name, f"{words.NO_QUANTITY}|{_ADJUSTMENT}") or not self._could_count(name):
            return False
        places = pd.Series(self._sales).groupby(self._sales).cumcount().to_numpy()
        owners = self.roles.customer, self.roles.product
        return not (
            len(sample.labels(name)) == 1
            or are_close(sample.numbers(name), (places + 1).astype(np.float64))
            or any(sample.belongs_to(name, owner, self._sales) for owner in owners)
        )

    def _beside_total(self, total: str) -> tuple[tuple[str, ...], bool]:
        """The lines' own prices if they add up to the order's total, and otherwise that total."""
        totals = pd.Series(self.sample.numbers(total)).groupby(self._sales).first().to_numpy()
        for price in self._prices:
            for base in [(self.quantity, price)] * bool(self.quantity) + [(price,)]:
                columns = tuple(filter(None, base))
                sums = pd.Series(self.sample.numbers(*columns)).groupby(self._sales).sum()
                if np.allclose(sums, totals, rtol=1e-3, atol=0.021):
                    return columns, mentions(total, words.GROSS)
        return (total,), mentions(total, words.GROSS)

    def _worth(self, base: tuple[str, ...], once: tuple[str, ...]) -> tuple[str, ...]:
        if base[0] not in (*once, *self.inherited):
            return base
        if not self._prices:
            return tuple(filter(None, [self.quantity]))
        price, quantity = self._prices[0], self.quantity
        return (quantity, price) if quantity and not self._grows_with(price, quantity) else (price,)

    def _adjustments(self, pattern: str) -> list[str]:
        """Columns of money or rates under such a name, even if all zero. Flags are not."""
        sample = self.sample
        names = [n for n in sample.names if mentions(n, pattern) and not mentions(n, _NO_MONEY)]
        return [
            name
            for name in names
            if not is_called(
                name, f".*(before|after|less|net|incl|excl) .*|{words.TOTAL} refund .*"
            )
            and (sample.holds_numbers(name) or not sample.filled(name).any())
            and set(np.unique(sample.numbers(name))) not in ({0, 1}, {1})
        ]

    def _is_before_discounts(self, name: str) -> bool:
        """An amount is what was charged, unless its name or its values say otherwise."""
        numbers = self.sample.numbers
        discounts = [one for one in self._adjustments(words.DISCOUNT) if numbers(one).any()]
        if discounts and self._prices and name not in self.inherited:
            listed = numbers(*filter(None, [self.quantity, self._prices[0]]))
            reduced = numbers(discounts[0]) != 0
            return are_close(numbers(name)[reduced], listed[reduced])
        return mentions(name, words.GROSS) and not mentions(name, words.NET)

    def _discounts(self, base: tuple[str, ...]) -> tuple[list[Term], tuple[str, ...]]:
        """The terms that take discounts off, and the discounts that are always zero."""
        numbers, names = self.sample.numbers, self._adjustments(words.DISCOUNT)
        names = [name for name in names if name not in base]
        terms = [self._discount(name, base) for name in names if numbers(name).any()]
        sums = [term for term in terms if not term.columns[1:]]
        if len(sums or terms) > 1:
            gross, each = "*".join(base), [term.columns[-1] for term in sums or terms]
            cause = f"the discounts {each[0]!r} and {each[1]!r} may be one and the same"
            raise self._doubt(cause, "-".join([gross, *each]), f"{gross}-{each[0]}")
        return sums or terms, () if terms else tuple(names)

    def _discount(self, name: str, base: tuple[str, ...]) -> Term:
        values, gross = self.sample.numbers(name), np.abs(self.sample.numbers(*base))
        given = (values != 0) & (gross > 0)
        sizes, gross = np.abs(values[given]), gross[given]
        sign = -1.0 if values.sum() > 0 else 1.0
        is_rate = "%" in name or mentions(name, words.RATE)
        if not is_rate and (mentions(name, words.SUM) or not given.any()):
            return Term(sign, (name,), "discount")
        if not is_rate and base[1:] and mentions(name, r"\b(unit|each)\b"):
            return Term(sign, (base[0], name), "discount")
        # Money follows the size of the line, and never exceeds it. A rate does neither.
        is_varied = len(np.unique(sizes)) > 2 and len(np.unique(gross)) > 2
        ranks = pd.DataFrame({0: sizes, 1: gross}).corr("spearman").to_numpy()[0, 1]
        follows = is_varied and ranks > max(0.3, 3 / np.sqrt(len(sizes)))
        if sizes.max(initial=0) <= 1 and (is_rate or not follows):
            return Term(sign, (*base, name), "discount")
        is_ordinary = name not in self.inherited and not self._repeats(name)
        exceeds = is_ordinary and (sizes > gross).mean() > 0.02
        if is_rate or (exceeds and sizes.max() <= 100 and not (sizes % 0.5).any()):
            return Term(sign / 100, (*base, name), "discount")
        if follows or sizes.max() > 100 or sign > 0:
            return Term(sign, (name,), "discount")
        shown = ", ".join(f"{size:g}" for size in np.unique(sizes)[:6])
        formula = "*".join(base)
        cause = f"column {name!r} holds {shown}, which may be percentages or money"
        raise self._doubt(cause, f"{formula}*(1-{name}/100)", f"{formula}-{name}")

    def _refunds(self, charged: list[Term]) -> list[Term]:
        """What was paid back, unless the amount is already net of it."""
        numbers, base = self.sample.numbers, charged[0].columns
        names = [n for n in self._adjustments(_REFUND) if n not in base and "%" not in n]
        counts = [name for name in names if mentions(name, words.COUNTED)]
        sums = [
            n for n in names if n not in counts and (mentions(n, words.SUM) or numbers(n).any())
        ]
        sums.sort(key=lambda n: (mentions(n, words.CONVERTED), -np.abs(numbers(n)).sum()))
        if sums and (numbers(sums[0]).any() or not counts):
            sign = 1.0 if numbers(sums[0]).sum() < 0 else -1.0
            is_net = self._is_net_of(sums[0], charged)
            return [] if is_net else [Term(sign, (sums[0],), "refund")]
        if not (counts := [name for name in counts if numbers(name).any()]):
            return []
        sign = 1.0 if numbers(counts[0]).sum() < 0 else -1.0
        if base[1:]:
            per_item = [term for term in charged if term.columns[0] == base[0]]
            return [Term(sign * t.factor, (counts[0], *t.columns[1:]), "refund") for t in per_item]
        if self._prices and self._prices[0] != base[0]:
            return [Term(sign, (counts[0], self._prices[0]), "refund")]
        raise InputError(
            f"column {counts[0]!r} counts items that came back, and no column gives their price",
            "Leave such lines out with ",
            Option("keep", {counts[0]: [0]}),
            ", or count them in full with ",
            Option("amount", base[0]),
        )

    def _is_net_of(self, refund: str, charged: list[Term]) -> bool:
        numbers, name = self.sample.numbers, charged[0].columns[-1]
        back = np.abs(numbers(refund))
        if charged[0].columns[1:] or not back.any():
            return mentions(name, "net (sales|revenue)")
        amounts, back, lines = numbers(name)[back > 0], back[back > 0], back > 0
        others: list[tuple[str, ...]]
        others = [(n,) for tier in self._called(words.AMOUNT) for n in tier if n != name]
        others += [(self.quantity, price) for price in self._prices if self.quantity]
        is_rest = any(are_close(amounts + back, numbers(*other)[lines]) for other in others)
        return is_rest or (amounts <= 0).mean() > 0.2 or mentions(name, "net (sales|revenue)")

    def _doubt(self, cause: str, one: str, other: str) -> InputError:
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
