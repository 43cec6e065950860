"""Small helps for writing sentences."""

import re
import textwrap

from gibbsmix.core.messages import Message, Spelling

WIDTH = 88


def counted(count: int, noun: str) -> str:
    """`1 chain`, `4 chains`."""
    return f"{count:,} {singular(noun) if count == 1 else plural(noun)}"


def plural(noun: str) -> str:
    """`stores`, `galaxies`, `branches`. An irregular one is given with it: `person/people`."""
    if "/" in noun:
        return noun.partition("/")[2]
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "z", "ch", "sh")) else f"{noun}s"


def singular(noun: str) -> str:
    """`store`, and `person` of `person/people`."""
    return noun.partition("/")[0]


def listed(items: list[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def wrap(paragraph: str, indent: int = 0) -> str:
    """Fold a paragraph to the page, indenting all lines but the first. A `command` stays whole."""
    glued = re.sub("`[^`]*`", lambda command: command[0].replace(" ", "\0"), paragraph)
    margin = " " * indent
    return textwrap.fill(
        glued, WIDTH, subsequent_indent=margin, break_on_hyphens=False, break_long_words=False
    ).replace("\0", " ")


def worded(text: object, spelling: Spelling = str) -> str:
    """A message in an interface's own terms, or anything else as it prints."""
    return text.worded(spelling) if isinstance(text, Message) else str(text)


def sentence(text: object, spelling: Spelling = str) -> str:
    """`worded`, with a final stop."""
    return f"{worded(text, spelling).removesuffix('.')}."
