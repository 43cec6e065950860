"""What a column's name says of it."""

import re

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.tables.names import words

_PERSON = (
    "(customer|cust|client|cliente|user|member|person|employee|patient|subject|student|contact"
    "|visitor|subscriber|shopper|buyer|guest|donor|player|respondent|participant|kunde|kunden)"
)
_ACCOUNT = "(account|acct|card|household|policy|contract|loyalty)"
_EVENT = "(order|invoice|transaction|record|row|serial|ticket|case|session|event|visit|booking)"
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
    r"(.* )?(e ?mail( address)?|login|user ?name"
    rf"|((tele|cell )?phone|tel|mobile|handy|t[eé]l[eé](fon|fono|fone|phone))( ?{_NUMBERED})?)"
)
_WHOLE_NAME = "((full )?name|nom|nombre|nome|naam)"
_NAME_PART = re.compile(
    "(.* )?((first|last|middle|given|family|sur|fore|nick|vor|nach) ?name|pr[eé]nom|apellidos?)"
)
_OTHER_PARTY = re.compile(r"\b(referr\w*|parent|manager|rep|owner|assigned|by)\b")
_ROW_NUMBER = re.compile(r"unnamed \d+|index|row ?(names?)?|obs|no|nr|")
_POSTAL = re.compile(
    r"\b(zip(code)?( ?\d)?|post ?code|postal(code)?|plz|postleitzahl|cep|pin ?code|fips)\b"
)
_CODE = re.compile(r"(.* )?(code|phone|telephone|sku)|code .*")
_QUANTITY = re.compile(
    r"\b(per|by|num|n|count|total|avg|mean|median|sum|orders|visits|purchases|calls|sales|spend"
    r"|income|population|density|distance|tenure|age|since|until|duration|term)\b"
)
_BIRTH = re.compile(r"birth|\b(dob|born|geb|bday)\b|geburt|naissance|nacimiento")
_DURATION = re.compile(r"duration|elapsed|length|\btime (spent|on|to|in)\b|dauer")
_TRANSFORM = re.compile(r"\b(rank|ranked|percentile|pctl|log(?!in|o)\w*|ln|sqrt|z|scaled)\b")
_RATIO = re.compile(r"\b(avg|average|mean|per|ratio|rate|share|pct|percent|aov|arpu|margin)\b")
_ERROR = re.compile(r"\b(se|sem|stderr|(std|standard) err(or)?)\b( of)?")
_GROUPING = re.compile(
    r"(.* )?(type|category|class|cluster|segment|group|region|channel|country|state|branch|status"
    r"|label)|month|quarter|qtr|weekday|day of week|store|city|district|department|dept"
)
_DATE = re.compile(
    r"(.* )?(date|dt|datum|dob|joined|birthday|birthdate)|(date|dt) .*|\w+ed (at|on)"
    rf"|({_PERSON} )?since"
)
_CYCLES = {
    "weekday|dow|wday|dayofweek|wochentag|day|tag": (0, 7),
    "day|dom|dayofmonth|tag": (1, 31),
    "doy|yday|dayofyear|day (of )?year": (1, 366),
    "week|wk|weekofyear|woche|kw": (1, 53),
    "month|mth|mnth|monat": (1, 12),
    "quarter|qtr|quartal": (1, 4),
    "hour|hr|stunde": (0, 24),
    "minute": (0, 59),
    "year|yr|jahr": (1900, 2100),
}
"""The words for each part of a date, and the numbers that it runs between."""
_ONLY_CALENDAR = re.compile(rf"(({'|'.join(_CYCLES)}|of|the|in|no|number|name) ?)+")
_RATING = re.compile(r"(.* )?(rating|score|stars|satisfaction|nps|likert)( .*)?")


def names_id(name: str) -> bool:
    """Whether the name says that the column identifies something."""
    return bool(_ID.fullmatch(words(name)))


def hints_id(name: str) -> bool:
    """Whether the name is one that ids often have, and quantities sometimes."""
    return bool(re.fullmatch(_HOLDER, words(name)) or _ROW_NUMBER.fullmatch(words(name)))


def names_row_number(name: str) -> bool:
    """Whether the name is one that programs give to their numbering of rows."""
    return bool(_ROW_NUMBER.fullmatch(words(name)))


def names_name_part(name: str) -> bool:
    """Whether this is a first name or a surname, which many people may share."""
    return bool(_NAME_PART.fullmatch(words(name)))


def hints_owner(name: str) -> str | None:
    """What an id of this name would stand for: a person, account, event, thing or name."""
    if _OTHER_PARTY.search(words(name)):
        return "thing"
    if _CONTACT.fullmatch(words(name)):
        return "thing" if re.match(rf"{_THING} ", words(name)) else "person"
    if re.fullmatch(_WHOLE_NAME, words(name)) or names_name_part(name):
        return "name"
    owners = (owner for owner, pattern in _OWNERS.items() if pattern.fullmatch(words(name)))
    return next(owners, "thing" if hints_code(name) else None)


def hints_code(name: str) -> bool:
    """Whether whole numbers under this name are labels, however many there are."""
    return bool(_CODE.fullmatch(words(name))) or hints_postal(name)


def hints_postal(name: str) -> bool:
    """Whether this is a postal code, in any order of words. `median_income_by_zip` is not."""
    return bool(_POSTAL.search(words(name))) and not hints_quantity(name)


def hints_quantity(name: str) -> bool:
    """Whether the name speaks of something that is counted or measured."""
    return bool(_QUANTITY.search(words(name)))


def hints_birth(name: str) -> bool:
    """Whether dates or years under this name are those of births."""
    return bool(_BIRTH.search(words(name)))


def hints_duration(name: str) -> bool:
    """Whether 01:30:00 under this name is a length of time, and not a time of day."""
    return bool(_DURATION.search(words(name)))


def hints_computed(name: str) -> bool:
    """Whether the name says that this is a ratio, or another column's rank, log or the like."""
    return bool(_TRANSFORM.search(words(name))) or hints_ratio(name)


def hints_ratio(name: str) -> bool:
    """Whether the name says that this was computed from two other columns."""
    return bool(_RATIO.search(words(name)))


def error_of(name: str, others: list[str]) -> str | None:
    """The column whose standard error this is by its name: `lift` for `lift_se`, or for `se`."""
    rest, found = _ERROR.subn("", words(name))
    if not found:
        return None
    if not rest.split():
        return others[max(others.index(name) - 1, 0)] if others[0] != name else None
    plain = {"mean", "estimate", "est"}
    matches = (n for n in others if {*words(n).split()} - plain == {*rest.split()} and n != name)
    return next(matches, None)


def hints_grouping(name: str) -> bool:
    """Whether a few whole numbers under this name are labels. `orders_per_region` are not."""
    is_tally = re.search(r"\b(per|in|by|num|n|count|orders|visits|purchases)\b", words(name))
    return bool(_GROUPING.fullmatch(words(name))) and not is_tally


def hints_date(name: str) -> bool:
    """Whether numbers under this name may be a spreadsheet's dates."""
    return bool(_DATE.fullmatch(words(name)))


def names_date_part(name: str) -> bool:
    """Whether the name is nothing but a part of a date, such as `day_of_week`."""
    spelled = words(name)
    return bool(_ONLY_CALENDAR.fullmatch(spelled) and re.search("|".join(_CYCLES), spelled))


def hints_date_part(name: str, ordered: Floats) -> bool:
    """Whether ascending numbers under this name are part of a date. A year of birth is an age."""
    if hints_quantity(name) or hints_birth(name) or (ordered[0], ordered[-1]) == (0, 1):
        return False
    # A count thins out towards its largest values, and a calendar does not.
    high = np.inf if names_date_part(name) else ordered[int(0.8 * len(ordered))]
    return any(
        first <= ordered[0] <= ordered[-1] <= last < 2 * high
        for word, (first, last) in _CYCLES.items()
        if re.search(rf"\b({word})\b", words(name))
    )


def hints_rating(name: str) -> bool:
    """Whether small whole numbers under this name are points on a scale."""
    return bool(_RATING.fullmatch(words(name)))
