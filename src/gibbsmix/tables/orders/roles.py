"""Which columns hold the customer, the date, the order and the product.

Names propose, and values decide. Where they cannot, an error lists the candidates.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.names import match_name
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.identity import are_cut
from gibbsmix.tables.orders.period import find_clock, local_times, without_placeholders
from gibbsmix.tables.orders.recipe import Recipe
from gibbsmix.tables.orders.sample import Sample, first_tier
from gibbsmix.tables.orders.vocabulary import is_called, mentions
from gibbsmix.tables.read.dates import holds_dates, is_day_first
from gibbsmix.tables.read.values import as_floats

_NEARLY_ALL = 0.95
_LEAST_RETURNING = 0.1
"""Of the lines. In a table of customers, a few repeated ids are slips."""


class Roles(NamedTuple):
    """The columns that say whose a line is, and of when and what."""

    customer: str
    date: str
    order: str | None
    product: str | None

    def sales(self, sample: Sample) -> Ints:
        """A number for each line's order."""
        if self.order is None:
            return sample.groups(self.customer, self.date)
        alone = len(sample) + sample.groups(self.customer, self.date)
        return np.where(sample.filled(self.order), sample.codes(self.order), alone)


def find_roles(sample: Sample, customer: str | None, date: str | None, order: str | None) -> Roles:
    """The roles that are not given."""
    # A column that is only named like a date will be refused by its first bad cell.
    named = first_tier(sample.called(words.DATE, words.NOT_THE_DAY))
    date = date or only("date", _dates(sample) or named, sample)
    orders = [name for name in _orders(sample, date) if name != customer]
    if customer is None:
        customer = only("id", _customers(sample, order or next(iter(orders), None), date), sample)
    if order is None:
        order = _best_order([name for name in orders if name != customer], sample, customer)
    return Roles(customer, date, order, _product(sample, order))


def only(option: str, candidates: list[str], sample: Sample) -> str:
    """The one candidate for a role."""
    if len(candidates) == 1:
        return candidates[0]
    role = "customer" if option == "id" else option
    listing = ", ".join(map(repr, candidates or sample.names[:20]))
    cause = (
        f"the {role} could be any of the columns {listing}"
        if candidates
        else f"none of the columns {listing} looks like the {role} of an order line"
    )
    raise InputError(cause, "Name it with ", Option(option))


def _dates(sample: Sample) -> list[str]:
    def has_dates(name: str) -> bool:
        column = without_placeholders(sample.frame[name].dropna().iloc[:1000]).dropna()
        return len(column) > 0 and holds_dates(column)

    def usual_time(name: str) -> float:
        return float(np.nanmedian(as_floats(_some_times(sample.frame[name].dropna().iloc[:1000]))))

    tiers = sample.called(words.DATE, unless=words.NOT_THE_DAY)
    dated = ([n for n in tier if find_clock(sample.frame[n]) or has_dates(n)] for tier in tiers)
    if named := first_tier(dated):
        most = max(sample.filled(name).sum() for name in named)
        full = [name for name in named if sample.filled(name).sum() >= _NEARLY_ALL * most]
        return [min(full, key=usual_time)] if full[1:] else full  # An order precedes its invoice.
    return [n for n in sample.names if not mentions(n, words.NOT_THE_DAY) and has_dates(n)]


def _some_times(column: pd.Series) -> pd.Series:
    """Good enough to judge by: the day may be taken for the month."""
    return local_times(column, bool(is_day_first(column)))


def _orders(sample: Sample, date: str) -> list[str]:
    """The candidates, best first. A bare `Name` or `Id` must join lines, and only of one moment."""
    named = [name for tier in sample.called(words.ORDER) for name in tier]
    for name in first_tier(sample.called([words.MAYBE_ORDER])):
        repeats = len(sample.labels(name)) < sample.filled(name).sum()
        if repeats and (sample.variety(date, name) == 1).mean() >= 0.99:
            named.append(name)
    dated = sample.filled(date)
    return [name for name in named if sample.filled(name)[dated].mean() > 0.2]


def _best_order(candidates: list[str], sample: Sample, customer: str) -> str | None:
    def flaws(name: str) -> tuple[bool, bool, bool]:
        is_sparse = sample.filled(name)[sample.filled(customer)].mean() < 0.8
        is_shared = (sample.variety(customer, name) == 1).mean() < _NEARLY_ALL
        return bool(is_sparse), are_cut(sample.labels(name)), bool(is_shared)

    return min(candidates, key=flaws) if candidates[1:] else next(iter(candidates), None)


def _customers(sample: Sample, order: str | None, date: str) -> list[str]:
    ids, names = (
        [[n for n in tier if n != order] for tier in sample.called(patterns, words.NOT_THE_BUYER)]
        for patterns in (words.PERSON, words.PERSON_NAME)
    )
    # Files of whole transactions often call their customer just `id`, and repeat it.
    bare = [n for n in first_tier(sample.called(["id"])) if (sample.variety(date, n) > 1).any()]
    tiers = [*ids, *names, bare]
    most = max((len(sample.labels(n)) for tier in ids + names[:1] for n in tier), default=0)

    def is_too_few(name: str) -> bool:
        """A `user_id` with a few values is the cashier's, and an `account_id` the ledger's."""
        return len(sample.labels(name)) <= max(1, is_called(name, words.HOLDER_ID) * most / 5)

    best = first_tier([n for n in tier if not is_too_few(n)] for tier in tiers) or first_tier(tiers)
    if not best:
        return []

    def is_one_off(name: str) -> bool:
        return bool((sample.variety(order or date, name) == 1).mean() >= _NEARLY_ALL)

    others = [name for tier in ids for name in tier]
    if others[1:] and all(map(is_one_off, best)):  # Some shops give each order a new customer id.
        count = len(sample.labels(best[0]))
        for name in others:
            if 0.1 * count <= len(sample.labels(name)) and not is_one_off(name):
                return [name]
    filled = max(sample.filled(name).mean() for name in best)
    if filled < (0.9 if is_called(best[0], words.EMAIL) else 0.5):  # Not everyone has an address.
        for name in first_tier(names):
            if sample.filled(name).mean() > filled + 0.1 and _are_twins(sample, name, best[0]):
                return [name]
    best = [name for name in best if not best[1:] or not is_one_off(name)] or best
    fullest = max(best, key=lambda name: sample.filled(name).sum())
    return [name for name in best if name == fullest or not _are_twins(sample, name, fullest)]


def _are_twins(sample: Sample, one: str, other: str) -> bool:
    """Whether two columns tell the same people apart."""
    pairs = sample.variety(one, other), sample.variety(other, one)
    return all((variety == 1).mean() >= _NEARLY_ALL for variety in pairs)


def _product(sample: Sample, order: str | None) -> str | None:
    """The best named that is mostly filled, and does not just number the lines."""
    named = [name for tier in sample.called(words.PRODUCT) for name in tier if name != order]

    def flaws(name: str) -> tuple[bool, bool]:
        filled = sample.filled(name)
        return bool(filled.mean() < 0.5), len(sample.labels(name)) == filled.sum()

    return min(named, key=flaws, default=None)


def further_lines(sample: Sample, roles: Roles) -> Bools:
    """Lines that name no order, customer or other date, since they go on with the order above."""
    blank = ~sample.filled(roles.customer) & ~sample.filled(roles.order or roles.date)
    dates = pd.Series(sample.codes(roles.date)).where(sample.filled(roles.date)).ffill()
    if (dates.diff() == 0)[blank].sum() < 0.99 * blank.sum():
        blank &= ~sample.filled(roles.date)
    if roles.product:
        blank &= sample.filled(roles.product)
    return np.asarray(blank & (blank.mean() >= (0.01 if roles.product else 0.05)))


def first_line_columns(sample: Sample, roles: Roles) -> tuple[str, ...]:
    """The columns that only an order's first line fills, if the export is of that kind."""
    later = further_lines(sample, roles)
    if roles.order:
        repeats = pd.Series(sample.codes(roles.order)).duplicated().to_numpy()
        later = later | (repeats & sample.filled(roles.order))
    names = [name for name in sample.names if not sample.filled(name)[later].any()]
    is_kind = later.any() and any(sample.filled(n)[~later].mean() >= 0.9 for n in names)
    return tuple(names) if is_kind else ()


def are_order_lines(head: pd.DataFrame, earlier: str | None = None) -> bool:
    """Whether there is a repeated customer, a date and an amount, and the rows are no snapshots.

    Rows that have the date and the amount of an `earlier` recipe are order lines too.
    """
    sample = Sample(head)
    if earlier is not None:
        recipe = Recipe.from_json(earlier)
        if all(match_name(n, sample.names) for n in (recipe.date, *recipe.amount.terms[0].columns)):
            return True

    def repeats(name: str) -> bool:
        return bool(len(sample.labels(name)) < sample.filled(name).sum())

    people = sample.called((*words.PERSON, *words.PERSON_NAME, "id"), words.NOT_THE_BUYER)
    if not any(repeats(name) for tier in people for name in tier) or not (dates := _dates(sample)):
        return False
    order = next(iter(_orders(sample, dates[0])), None)
    customer = next(iter(_customers(sample, order, dates[0])), None)
    # Customers who share an account are no lines of it.
    if customer is None or not repeats(customer) or not (order or repeats(people[0][0])):
        return False
    prices, quantities, amounts = (
        [name for tier in sample.called(patterns) for name in tier if sample.holds_numbers(name)]
        for patterns in (words.PRICE, words.QUANTITY, words.AMOUNT)
    )
    if (order and not is_called(order, words.MAYBE_ORDER)) or (prices and quantities):
        return True
    visits = sample.variety(dates[0], customer)
    returns = (visits - 1).sum() >= _LEAST_RETURNING * visits.sum()
    return bool((prices or amounts) and returns and not _are_snapshots(sample, customer, dates[0]))


def _are_snapshots(sample: Sample, customer: str, date: str) -> bool:
    """Whether each account has a row for each period, whether it bought anything or not."""
    if len(np.unique(sample.groups(customer, date))) < _NEARLY_ALL * len(sample):
        return False
    days = _some_times(sample.frame[date]).dt.normalize()
    periods = days.rank(method="dense").groupby(sample.codes(customer)).agg(["min", "max", "count"])
    is_unbroken = periods["count"].sum() >= 0.9 * (periods["max"] - periods["min"] + 1).sum()
    is_periodic = days.drop_duplicates().sort_values().diff().min() >= pd.Timedelta(days=7)
    is_crowded = len(sample) >= 3 * days.nunique()  # A few orders are weeks apart by chance.
    return bool(is_unbroken or (is_periodic and is_crowded) or mentions(date, words.SNAPSHOT))
