"""Column names: matching them, and what they say of a column."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from gibbsmix.core.errors import InputError

_PERSON = (
    "(customer|cust|client|cliente|user|member|person|employee|patient|subject|student|contact"
    "|visitor|subscriber|shopper|buyer|guest|donor|player|respondent|participant|kunde|kunden)"
)
_ACCOUNT = "(account|acct|card|household|policy|contract|loyalty)"
_EVENT = "(order|invoice|transaction|record|row|serial|ticket|case|session|event)"
_THING = (
    "(store|shop|product|item|region|country|state|city|branch|channel|category|type|segment|group"
    "|class|cluster|plan|tier|campaign|brand|department|dept|district|status|source|market)"
)
_HOLDER = f"({_PERSON}|{_ACCOUNT}|{_EVENT}|store|product|ref|reference)"
_NUMBERED = "(id|no|nr|num|number|nummer|ref)"
_ID = re.compile(rf"(.* )?(id|uuid|guid|identifier|key)( \d+)?|id .*|{_HOLDER} ?{_NUMBERED}")
_OWNERS = {
    owner: re.compile(
        f"(id )?{word}|(.* )?{word} ?(unique )?({_NUMBERED}|[ug]uid|identifier|key|code|name|hash)"
    )
    for owner, word in {
        "person": _PERSON,
        "account": _ACCOUNT,
        "event": _EVENT,
        "thing": _THING,
    }.items()
}
_CONTACT = re.compile(
    r"(.* )?(e ?mail( address)?|login|user ?name|(tele)?phone( number)?)|(full )?name"
)
_ROW_NUMBER = re.compile(r"unnamed \d+|index|row ?(names?)?|obs|no|nr|")
_CODE = re.compile(r"(.* )?(code|zip|zipcode|postcode|postal|plz|fips|phone|telephone|sku)")
_GROUPING = re.compile(
    r"(.* )?(type|category|class|cluster|segment|group|region|channel|country|state|branch|status"
    r"|label)|month|quarter|qtr|weekday|day of week|store|city|district|department|dept"
)
_DATE = re.compile(r"(.* )?(date|dt|datum|dob|joined|birthday|birthdate)|(date|dt) .*")
_RATING = re.compile(r"(.* )?(rating|score|stars|satisfaction|nps|likert)( .*)?")


def words(name: str) -> str:
    """`CustomerID` and `customer_id` both as `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def names_id(name: str) -> bool:
    """Whether the name says that the column identifies something."""
    return bool(_ID.fullmatch(words(name)))


def hints_id(name: str) -> bool:
    """Whether the name is one that ids often have, and quantities sometimes."""
    return bool(re.fullmatch(_HOLDER, words(name)) or _ROW_NUMBER.fullmatch(words(name)))


def names_row_number(name: str) -> bool:
    """Whether the name is one that programs give to their numbering of rows."""
    return bool(_ROW_NUMBER.fullmatch(words(name)))


def hints_owner(name: str) -> str | None:
    """What an id of this name would stand for: "person", "account", "event", "thing" or None."""
    if _CONTACT.fullmatch(words(name)):
        return "person"
    owners = (owner for owner, pattern in _OWNERS.items() if pattern.fullmatch(words(name)))
    return next(owners, "thing" if hints_code(name) else None)


def hints_code(name: str) -> bool:
    """Whether whole numbers under this name are labels, however many there are."""
    return bool(_CODE.fullmatch(words(name)))


def hints_grouping(name: str) -> bool:
    """Whether a few whole numbers under this name are labels. `orders_per_region` are not."""
    spelled = words(name)
    is_tally = re.search(r"\b(per|in|by|num|n|count|orders|visits|purchases)\b", spelled)
    return bool(_GROUPING.fullmatch(spelled)) and not is_tally


def hints_date(name: str) -> bool:
    """Whether numbers under this name may be a spreadsheet's dates."""
    return bool(_DATE.fullmatch(words(name)))


def hints_rating(name: str) -> bool:
    """Whether small whole numbers under this name are points on a scale."""
    return bool(_RATING.fullmatch(words(name)))


def clean_names(header: Iterable[object]) -> list[str]:
    """The names as text without padding. Two columns of one name are refused."""
    names = [
        " ".join(str(name).lstrip("\ufeff").split()) or f"Unnamed: {position}"
        for position, name in enumerate(header)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}", "Give each its own name")
    return names


def match_name(wanted: object, names: list[str]) -> str | None:
    """The one name that is `wanted`, forgiving padding, case and punctuation."""
    text = str(wanted)
    if text in names:
        return text
    for ignored in (r"\s", r"[\s_.-]"):
        key = re.sub(ignored, "", text.casefold())
        matches = [name for name in names if re.sub(ignored, "", name.casefold()) == key]
        if len(matches) == 1:
            return matches[0]
    return None


def find_name(wanted: object, names: list[str]) -> str:
    """As `match_name`, but a column that is not there is an error."""
    found = match_name(wanted, names)
    if found is not None:
        return found
    close = get_close_matches(str(wanted), names, n=1)
    listing = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    hint = f"did you mean {close[0]!r}?" if close else f"its columns are {listing}"
    raise InputError(f"the table has no column {wanted!r}: {hint}")


def name_cell(column: pd.Series, position: int) -> str:
    """The start of a message about one cell: its column, row and value."""
    label, value = column.index[position], column.iloc[position]
    # The chunks of a file carry on one RangeIndex, so its labels count from the top of the file.
    row = label + 1 if isinstance(column.index, pd.RangeIndex) else position + 1
    shown = repr(value[:60]) if isinstance(value, str) else value
    return f"column {column.name!r}, row {row} (index {label}), holds {shown}"
