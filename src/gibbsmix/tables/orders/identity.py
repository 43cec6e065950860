"""Who is one customer: spellings of one id, placeholders for nobody, and ids that were damaged."""

import re
from typing import Literal
from uuid import UUID

import numpy as np
import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.orders import vocabulary as words
from gibbsmix.tables.orders.sample import Sample
from gibbsmix.tables.orders.vocabulary import is_called
from gibbsmix.tables.read.labels import as_ids
from gibbsmix.tables.read.values import is_numeric

Spelling = Literal["exact", "spaces", "case"]
_SCIENTIFIC = r"\d([.,]\d+)?[eE]\+\d\d"
_SPACES = "[\\s\u00a0\u2000-\u200a\u202f\u3000]+"
_ROUND_NUMBER = re.compile(r"[A-Za-z_-]*(0+|9{4,})|-1")


def find_spelling(sample: Sample, customer: str) -> Spelling:
    """Opaque ids may differ by case alone, so only addresses and names are put in lower case."""
    ids = sample.labels(customer)
    if ids.str.fullmatch(r"[\d.-]+|[0-9a-f-]{36}").all():
        return "exact"
    names = as_keys(ids, "spaces").dropna().drop_duplicates()
    names = names[names.str.contains(" ")]
    is_mixed = names.str.lower().duplicated().any()
    return "case" if is_mixed or ids.str.contains("@").any() else "spaces"


def as_keys(column: pd.Series, spelling: Spelling) -> pd.Series:
    """Ids as text that is the same for each spelling of one."""
    ids = as_ids(column)
    if is_numeric(column) or spelling == "exact":
        return ids
    ids = ids.str.replace(_SPACES, " ", regex=True).str.strip().str.normalize("NFC")
    ids = ids.mask(ids == "")
    return ids.str.lower() if spelling == "case" else ids


def are_cut(ids: pd.Series) -> bool:
    """Whether a spreadsheet has rounded these different ids: to 6.6E+12, or to 15 digits."""
    if ids.str.fullmatch(_SCIENTIFIC, na=False).any():
        return True
    long = ids[ids.str.fullmatch(r"\d{12,}", na=False)]
    is_round = long.str.fullmatch(r"\d{6}0+|\d{15}0+")
    return len(long) >= CROWD and bool(is_round.all())


def refuse_cut(ids: pd.Series, option: str) -> None:
    """Different customers, or orders, would be taken for one."""
    if are_cut(ids):
        example = ids[ids.str.fullmatch(rf"{_SCIENTIFIC}|\d{{12,}}", na=False)].iloc[0]
        raise InputError(
            f"a spreadsheet has cut the digits of the ids in column {ids.name!r}, as in {example}, "
            "so different ones now look the same",
            "Export the file again and do not save it from a spreadsheet, or name another column "
            "with ",
            Option(option),
        )


def is_nobody(id: str) -> bool:
    """Whether an id, a name or an address says that the customer is not known."""
    local, at, _ = id.partition("@")
    if at:
        return is_called(local, words.NO_ADDRESS)
    return id == str(UUID(int=0)) or (not id[-1:].isdigit() and is_called(id, words.NOBODY))


def placeholders(lines: "pd.Series[int]", many: float, known: set[str]) -> list[str]:
    """Those of these ids that stand for nobody.

    Where customers are numbered from zero, 0 is one of them. So such a number is nobody only if
    it has far more lines than `many`, or if the numbers next to it are not `known`.
    """
    return [
        id
        for id, count in zip(lines.index, lines, strict=True)
        if is_nobody(id)
        or ((near := neighbours(id)) and (count > 3 * many or known.isdisjoint(near)))
    ]


def neighbours(id: str) -> list[str]:
    """The ids next to one such as 0, C000 or 9999, and none for any other."""
    if not _ROUND_NUMBER.fullmatch(id):
        return []
    digits = re.sub(r"\D", "", id)
    near = (int(digits) + step for step in (-3, -2, -1, 1, 2, 3))
    return [f"{id.removesuffix(digits)}{number:0{len(digits)}}" for number in near if number > 0]


def _witnesses(sample: Sample, customer: str, patterns: tuple[str, ...]) -> list[str]:
    tiers = sample.called(patterns, words.NOT_THE_BUYER)
    return [name for tier in tiers for name in tier if name != customer]


def shared_ids(sample: Sample, customer: str, order: str) -> list[str]:
    """Ids that another column shows to be nobody's: it says so, or names many different people.

    A wholesaler has a few buyers, who each order often. Guests are another person nearly each time.
    """
    ids, found = sample.labels(customer), list[int]()
    if is_called(customer, words.EMAIL):  # One address with many names is a reseller's.
        return []
    for name in _witnesses(sample, customer, (words.EMAIL, words.PERSON_NAME[0])):
        people, orders = sample.variety(name, customer), sample.variety(order, customer)
        orders = orders.reindex(people.index)
        is_crowd = (people >= max(2 * CROWD, 5 * people.median())) & (people >= orders / 5)
        found += list(people.index[is_crowd])
        if not is_called(name, words.EMAIL):
            busiest = orders.index[orders >= max(CROWD, 3 * orders.quantile(0.9))]
            for code in busiest.intersection(people.index[people == 1]):
                own = sample.codes(name)[sample.codes(customer) == code].max()
                found += [code] * is_nobody(sample.labels(name)[own])
    return list(ids[found])


def find_contact(sample: Sample, customer: str, nobody: list[str]) -> str | None:
    """A column of e-mail addresses, if it has some for lines that have no customer."""
    names = [
        name
        for name in _witnesses(sample, customer, (words.EMAIL,))
        if len(sample.labels(name)) > 1 and sample.labels(name).str.contains("@").mean() > 0.5
    ]
    if not names:
        return None
    ids, codes = sample.labels(customer), sample.codes(customer)
    lines = pd.Series(np.bincount(codes[codes >= 0]), ids)
    unknown = nobody + placeholders(lines.nlargest(100), float(lines.quantile(0.95)), set(ids))
    is_guest = np.append(ids.isin(unknown), True)[codes]
    return next((name for name in names if sample.filled(name)[is_guest].any()), None)
