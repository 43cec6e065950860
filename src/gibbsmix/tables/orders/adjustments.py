"""Discounts and refunds in columns of their own: whether they are still to come off, and how."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.pricing import Pricing
from gibbsmix.tables.orders.recipe import Term
from gibbsmix.tables.orders.sample import Sample, are_close
from gibbsmix.tables.orders.vocabulary import mentions


def _named(sample: Sample, pattern: str) -> list[str]:
    """Columns of money or rates under such a name, even if all zero. Flags are not."""
    return [
        name
        for name in sample.names
        if mentions(name, pattern)
        and not mentions(name, words.NO_ADJUSTMENT)
        and (sample.holds_numbers(name) or not sample.filled(name).any())
        and set(np.unique(sample.numbers(name))) not in ({0, 1}, {1})
    ]


def _discount_columns(sample: Sample) -> list[str]:
    """Whole numbers under `coupon` or `promotion` are its code."""
    offers = [name for name in _named(sample, words.OFFER) if (sample.numbers(name) % 1).any()]
    return [*dict.fromkeys(_named(sample, words.DISCOUNT) + offers)]


def _sign(values: Floats) -> float:
    """Some systems write what comes off as a negative number."""
    return 1.0 if values.sum() < 0 else -1.0


def is_before_discounts(pricing: Pricing, name: str) -> bool:
    """Whether a discounted line's amount is the full price. If no price tells, its name does."""
    sample, product = pricing.sample, pricing.roles.product
    given = [x for x in map(sample.numbers, _discount_columns(sample)) if x.any()]
    if given and name not in pricing.inherited:
        amounts, reduced = sample.numbers(name), np.any(given, axis=0)
        if pricing.prices:
            return are_close(amounts[reduced], sample.numbers(*pricing.listed)[reduced])
        if product:
            quantity = pricing.quantity
            counts = pd.Series(sample.numbers(quantity) if quantity else np.ones(len(sample)))
            prices = (pd.Series(amounts) / counts).mask(reduced).groupby(sample.codes(product))
            full = (prices.transform("median") * counts).to_numpy()
            if are_close(*(x[reduced & np.isfinite(full)] for x in (amounts, full))):
                return True
    return mentions(name, words.GROSS) and not mentions(name, words.NET)


def discounts(pricing: Pricing, base: tuple[str, ...]) -> tuple[list[Term], tuple[str, ...]]:
    """The terms that take discounts off a gross amount, and the discounts that are always zero."""
    names = [name for name in _discount_columns(pricing.sample) if name not in base]
    terms = [_discount(pricing, n, base) for n in names if pricing.sample.numbers(n).any()]
    terms = [term for term in terms if not term.columns[1:]] or terms  # A rate restates a sum.
    if terms[1:]:
        gross, each = "*".join(base), [term.columns[-1] for term in terms]
        cause = f"the discounts {each[0]!r} and {each[1]!r} may be one and the same"
        raise pricing.doubt(cause, "-".join([gross, *each]), f"{gross}-{each[0]}")
    return terms, () if terms else tuple(names)


def _discount(pricing: Pricing, name: str, base: tuple[str, ...]) -> Term:
    """Money follows the size of the line, and never exceeds it. A rate does neither."""
    numbers = pricing.sample.numbers
    sign, given = _sign(numbers(name)), (numbers(name) != 0) & (numbers(*base) != 0)
    sizes, gross, price = (np.abs(numbers(*x)[given]) for x in ([name], base, base[-1:]))
    ranks = pd.DataFrame({0: sizes, 1: gross}).corr("spearman").to_numpy()[0, 1]
    follows = len(np.unique(sizes)) > 2 and ranks > max(0.3, 3 / np.sqrt(len(sizes)))
    if pricing.sample.is_percentage(name):
        return Term(sign / 100, (*base, name), "discount")
    is_rate = "%" in name or mentions(name, words.RATE)
    if is_rate or not (follows or mentions(name, words.SUM) or not given.any()):
        is_lines = name not in pricing.inherited and not pricing.repeats(name)
        exceeds = is_lines and (sizes > gross).sum() > 0.02 * len(sizes)
        if sizes.max(initial=0) <= 1:
            return Term(sign, (*base, name), "discount")
        if is_rate or (exceeds and sizes.max() <= 100 and not (sizes % 0.5).any()):
            return Term(sign / 100, (*base, name), "discount")
        if sizes.max() <= 100 and sign < 0:
            shown = ", ".join(f"{size:g}" for size in np.unique(sizes)[:6])
            cause = f"column {name!r} holds {shown}, which may be percentages or money"
            formula = "*".join(base)
            raise pricing.doubt(cause, f"{formula}*(1-{name}/100)", f"{formula}-{name}")
    # A shop has a few rates of discount, which show against the price that they are taken from.
    on_price, on_line = (len(np.unique((sizes / x).round(2))) for x in (price, gross))
    is_each = mentions(name, r"\b(unit|each)\b") or (follows and 2 * on_price <= on_line)
    return Term(sign, (base[0], name) if base[1:] and is_each else (name,), "discount")


def refunds(pricing: Pricing, charged: list[Term]) -> list[Term]:
    """The terms that take off what was paid back, unless the amount is already net of it."""
    numbers, base = pricing.sample.numbers, charged[0].columns
    names = [n for n in _named(pricing.sample, words.REFUND) if n not in base and "%" not in n]
    sums = [name for name in names if not mentions(name, words.COUNTED)]
    counts = [name for name in names if name not in sums and numbers(name).any()]
    sums = [name for name in sums if mentions(name, words.SUM) or numbers(name).any()]
    is_converted = mentions(base[-1], words.CONVERTED)
    sums.sort(key=lambda n: (mentions(n, words.CONVERTED) != is_converted, -abs(numbers(n).sum())))
    if sums and (numbers(sums[0]).any() or not counts):
        is_net = not base[1:] and _is_net_of(pricing, base[0], sums[0])
        return [] if is_net else [Term(_sign(numbers(sums[0])), (sums[0],), "refund")]
    if not counts:
        return []
    back, sign = counts[0], _sign(numbers(counts[0]))
    if base[1:]:
        per_item = [term for term in charged if term.columns[0] == base[0]]
        return [Term(sign * term.factor, (back, *term.columns[1:]), "refund") for term in per_item]
    if pricing.listed[1:]:
        return [Term(sign, (back, pricing.prices[0]), "refund")]
    raise InputError(
        f"column {back!r} counts items that came back, and no column gives their price",
        "Leave such lines out with ",
        Option("keep", {back: [0]}),
        " and ",
        Option("amount", base[0]),
        ", or count them in full with the second alone",
    )


def _is_net_of(pricing: Pricing, name: str, refund: str) -> bool:
    """Whether refunded lines have nothing left, or have what another column has less the refund."""
    numbers = pricing.sample.numbers
    lines = numbers(refund) != 0
    amounts, back = numbers(name)[lines], np.abs(numbers(refund)[lines])
    others = [numbers(other) for tier in pricing.amounts for other in tier if other != name]
    others += [numbers(*pricing.listed)] if pricing.prices else []
    return (
        any(are_close(amounts + back, other[lines]) for other in others)
        or (amounts <= 0).sum() > 0.2 * len(amounts)
        or mentions(name, "net (sales|revenue)")
    )
