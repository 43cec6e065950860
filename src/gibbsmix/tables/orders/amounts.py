"""How a line's money is worked out: from its own amount, from its price, or from its order's."""

import numpy as np
import pandas as pd

from gibbsmix.tables.hints import names_id
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.adjustments import discounts, is_before_discounts, refunds
from gibbsmix.tables.orders.formula import parse_amount
from gibbsmix.tables.orders.pricing import Pricing
from gibbsmix.tables.orders.recipe import Amount, Term
from gibbsmix.tables.orders.roles import only
from gibbsmix.tables.orders.sample import are_close, first_tier
from gibbsmix.tables.orders.vocabulary import mentions


def stated_amount(pricing: Pricing, amount: object) -> Amount:
    """The user's own formula. An order's total is still not added up along its lines."""
    terms = parse_amount(amount, pricing.sample.names)
    of_orders = rf"{words.TOTAL}|order|{words.INVOICE}|{words.ADJUSTMENT}"
    return _amount(pricing, terms, [n for n in pricing.sample.names if mentions(n, of_orders)])


def find_amount(pricing: Pricing) -> Amount:
    """A line's own amount, or else its quantity and price, or else the order's total."""
    totals = [name for tier in pricing.amounts for name in tier if pricing.repeats(name)]
    base: tuple[str, ...]
    if own := first_tier([n for n in tier if n not in totals] for tier in pricing.amounts):
        name = _one_of(pricing, own)
        is_price = not mentions(name, words.TOTAL) and pricing.is_per_item(name)
        base = (str(pricing.quantity), name) if is_price else (name,)
        is_gross = is_price or is_before_discounts(pricing, name)
    elif totals or not pricing.prices:
        total = _one_of(pricing, first_tier(pricing.amounts))
        base = pricing.listed if _add_up_to(pricing, total) else (total,)
        is_gross = mentions(total, words.GROSS)
    else:
        base, is_gross = _from_price(pricing), True
    taken_off, idle = discounts(pricing, base) if is_gross else ([], ())
    terms = [Term(1.0, base), *taken_off]
    names = [name for name in pricing.sample.names if name not in pricing.prices]
    return _amount(pricing, (*terms, *refunds(pricing, terms)), names)._replace(idle=idle)


def _amount(pricing: Pricing, terms: tuple[Term, ...], may_repeat: list[str]) -> Amount:
    alone = [term.columns[0] for term in terms if not term.columns[1:]]
    once = tuple(name for name in alone if name in may_repeat and pricing.repeats(name))
    is_orders = terms[0].columns[0] in (*once, *pricing.inherited)
    return Amount(terms, pricing.listed if is_orders else terms[0].columns, once)


def _one_of(pricing: Pricing, names: list[str]) -> str:
    """Of `amount` and `amount_usd`, the second is in one currency."""
    names = [name for name in names if mentions(name, words.CONVERTED)] or names
    numbers = pricing.sample.numbers
    others = [name for name in names[1:] if not are_close(numbers(name), numbers(names[0]))]
    return only("amount", names[:1] + others, pricing.sample)


def _add_up_to(pricing: Pricing, total: str) -> bool:
    """Whether the prices of every order's lines add up to its total."""
    if not pricing.prices:
        return False
    numbers = pricing.sample.numbers
    orders = pd.DataFrame({0: numbers(*pricing.listed), 1: numbers(total)}).groupby(pricing.sales)
    return np.allclose(orders[0].sum(), orders[1].first(), rtol=1e-3, atol=0.021)


def _from_price(pricing: Pricing) -> tuple[str, ...]:
    price = _one_of(pricing, pricing.prices)
    if pricing.quantity is None:
        counts = [name for name in pricing.sample.names if _is_unexplained_count(pricing, name)]
        if counts and not any(pricing.grows_with(price, name) for name in counts):
            cause = f"column {counts[0]!r} holds small whole numbers, which may be quantities"
            raise pricing.doubt(cause, f"{counts[0]}*{price}", price)
    return (*pricing.listed[:-1], price)


def _is_unexplained_count(pricing: Pricing, name: str) -> bool:
    """Not a line's place in its order, nor a fact about the customer or the product."""
    sample, sales = pricing.sample, pricing.sales
    if names_id(name) or mentions(name, f"{words.NO_QUANTITY}|{words.ADJUSTMENT}"):
        return False
    if name in pricing.prices or not (pricing.is_used(name) and pricing.could_count(name)):
        return False
    places = pd.Series(sales).groupby(sales).cumcount().to_numpy().astype(np.float64)
    owners = pricing.roles.customer, pricing.roles.product
    return not (
        len(sample.labels(name)) == 1
        or any(are_close(sample.numbers(name) - first, places) for first in (0, 1))
        or any(sample.belongs_to(name, owner, sales) for owner in owners)
    )
