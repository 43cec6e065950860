"""Money in several currencies is never added up without rates."""

from collections.abc import Mapping

import pandas as pd

from gibbsmix.core.errors import InputError, check_number
from gibbsmix.core.messages import Option
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.recipe import Amount
from gibbsmix.tables.orders.sample import Sample
from gibbsmix.tables.orders.statuses import listing
from gibbsmix.tables.orders.vocabulary import mentions, plain


def parse_rates(rates: object) -> dict[str, float]:
    """From the argument of `gm.customers`."""
    if not isinstance(rates, Mapping):
        raise InputError(f"rates must map currencies to numbers, as in {{'EUR': 1.08}}: {rates!r}")
    return {str(name): check_number(f"the rate of {name}", x, above=0) for name, x in rates.items()}


def find_currency(sample: Sample, amount: Amount) -> str | None:
    """The column that gives the amount's currency. `amount_usd` needs none."""

    def is_currency(name: str) -> bool:
        labels = sample.labels(name)
        if not 0 < len(labels) <= 200 or mentions(name, "rate|kurs|taux"):
            return False
        are_codes = labels.str.lower().str.fullmatch(f"{words.CURRENCIES}|[$€£¥]").mean() > 0.5
        are_names = mentions(name, words.CURRENCY) and not mentions(name, words.SUM)
        return bool(are_codes or are_names)

    money = amount.terms[0].columns[-1]
    names = [name for name in sample.names if name not in amount.columns and is_currency(name)]
    if mentions(money, words.CONVERTED):
        names = [name for name in names if mentions(name, words.CONVERTED)]
    own = set(plain(money).split())

    def distance(name: str) -> tuple[int, int]:
        parts = set(plain(name).split())
        return -len(parts & own), len(parts)

    return min(names, key=distance, default=None)


def settle_rates(column: str, rates: dict[str, float], totals: pd.DataFrame) -> dict[str, float]:
    """A rate for each currency of the lines that count. One may go without, and is the unit."""
    lacking = [name for name in totals.index if name and name not in rates]
    if len(lacking) == 1 and 1 not in rates.values():
        rates, lacking = rates | {lacking[0]: 1.0}, []
    if set(rates.values()) <= {1}:
        rates = {"": 1.0} | rates
    if lacking := lacking or [name for name in totals.index if name not in rates]:
        usual = totals["lines"].idxmax()
        raise InputError(
            f"column {column!r} holds several currencies, which cannot be added up: "
            f"{listing(totals)}",
            f"There is no rate for {', '.join(map(repr, lacking))}. Give each one's worth with ",
            Option("rates"),
            ", or choose lines with ",
            Option("keep", {column: [usual]}),
        )
    return rates
