"""The columns that add up over customers, so that a segment's share of their total has a meaning.

Money and counts of things add up. Ages, lengths of time, grades and ratios do not. Numbers alone
seldom tell which, so a name decides where it can, and a column of any other name must have the
long tail of an amount.
"""

import re

import pandas as pd

from gibbsmix.tables.names import words
from gibbsmix.tables.table import Table

_REVENUE = re.compile(
    r"\b(revenues?|spend(ing)?|spent|sales|monetary|turnover|gmv|c?ltv|clv|mrr|arr|charges?|fees?"
    r"|billed|(bills?|billings?|premiums?)( \d+| total| usd| eur| gbp)?$|amounts?|amt|mnt|profit"
    r"|donations?|umsatz|ventas|montant|importe)\b"
)
_COUNTED = re.compile(
    r"\b(n|num|number of|count|qty|quantity|units|orders|purchases|transactions|trx|visits|trips"
    r"|items|calls|sessions|clicks|bookings|claims)\b"
)
_TIME = r"(days?|weeks?|months?|years?|yrs?)"
_PERIOD = re.compile(rf"\b((per|last|past|this|next|first|prev\w*)( \d+)?|\d+) ?{_TIME}\b")
"""Says only when an amount arose, as in `spend_last_90_days`."""
_NEVER = re.compile(
    rf"\b({_TIME}$|days|weeks|months|years|recency|tenure|seniority|age|since|until|time|duration"
    r"|length|width|depth|height|[cm]m|term|delay|tage|jahre|dias"
    r"|jours|monate|meses|mois|avg|average|mean|median|sd|std|per|rate|ratio|share|pct|prc"
    r"|percent(age)?|prob\w*|score|index|rank|level|grade|rating|price|min(imum)?|max(imum)?|log"
    r"|distance|density|aov|arpu)\b"
)
_LONG_TAIL = 0.8
"""An sd over the mean. That of an even spread from zero, as of months on the books, is 0.58."""
_SCALE_TOP = 10
"""Numbers up to this may be the points of a scale, codes or fractions."""


def names_revenue(name: str) -> bool:
    """Whether the name speaks of money that customers bring."""
    return bool(_REVENUE.search(words(name)))


def find_amounts(table: Table) -> list[str]:
    """The columns whose sum means something: revenue, amounts and then counts, largest first."""
    found = {}
    for key, column in table.frame.select_dtypes("number").items():
        name, kind = str(key), str(table.decisions["kind"][str(key)])
        if _adds_up(name, column, kind):
            found[name] = not names_revenue(name), kind == "count", -column.sum()
    return sorted(found, key=found.__getitem__)


def _adds_up(name: str, column: pd.Series, kind: str) -> bool:
    spelled = _PERIOD.sub("", words(name))
    is_positive = column.sum() > 0.8 * column.abs().sum()  # A few refunds, and no more.
    if kind in ("rating", "share", "error") or _NEVER.search(spelled) or not is_positive:
        return False
    is_whole, is_large = (column.dropna() % 1 == 0).all(), column.max() > _SCALE_TOP
    if is_whole and _COUNTED.search(spelled):
        return True
    if names_revenue(name):
        return bool(is_large or not is_whole)
    has_long_tail = is_large and kind != "bounded" and column.std() >= _LONG_TAIL * column.mean()
    return bool(has_long_tail) and not re.search(rf"\b{_TIME}\b", spelled)
