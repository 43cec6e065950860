"""What the rows of a table are called."""

import re

from gibbsmix.core.errors import InputError
from gibbsmix.tables.table import Table

_NAMED_BY_IDS = """account area branch campaign city company country county district employee
    geo guest household location market member municipality outlet patient player product
    province region respondent school site state store student subscriber supplier territory
    user vendor visitor""".split()  # noqa: SIM905
"""An id such as `store_id` gives its word. Others, such as `login`, do not say what a row is."""
_SYNONYMS = {"dma": "market", "sku": "product", "zip": "area", "postcode": "area"}
_ID_WORDS = {"id", "no", "nr", "num", "number", "code", "key", "name"}


def choose_noun(table: Table, given: str | None = None) -> str:
    """The user's word, or "row" where people repeat, or the id's word, or else "customer"."""
    if given is not None:
        if not (isinstance(given, str) and given.strip()):
            raise InputError(f"noun must be a word such as 'store', got {given!r}")
        return given.strip()
    if table.people.repeat:
        return "row"
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(table.ids.name))
    last = next((word for word in map(str.lower, words[::-1]) if word not in _ID_WORDS), "")
    return last if last in _NAMED_BY_IDS else _SYNONYMS.get(last, "customer")
