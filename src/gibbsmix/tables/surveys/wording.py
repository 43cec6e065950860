"""What the words of answers say of their order."""

import re

from gibbsmix.tables.read.labels import label_key
from gibbsmix.tables.surveys.survey import Words

_NUMBERED = re.compile(r"([-+]?\d\d?)(?:(?:\s*[-–=:.)]\s*|\s+)[^\d\s–-].*)?|\D+ \(([-+]?\d\d?)\)")
_VERY, _SOMEWHAT = "(strongly|completely|totally|very)", "(somewhat|slightly|fairly|tend to)"
_FOR = "(agree|satisfied|likely|important|happy|interested)"
_AGAINST = f"(dis|un|not ){_FOR}"
_LADDERS = (
    (
        *(f"extremely {_AGAINST}|not at all {_FOR}", f"{_VERY} {_AGAINST}", _AGAINST),
        *(f"({_SOMEWHAT} {_AGAINST})|not (very|so) {_FOR}", "neutral|undecided|neither .*"),
        *(
            f"{_SOMEWHAT} {_FOR}",
            f"moderately {_FOR}",
            _FOR,
            f"{_VERY} {_FOR}",
            f"extremely {_FOR}",
        ),
    ),
    (
        "never",
        "rarely|seldom",
        "sometimes|occasionally",
        "often|frequently",
        "very often",
        "always",
    ),
    ("very poor|terrible", "poor|bad", "fair|average", "good", "very good", "excellent"),
)
"""The usual English scales, from the bottom up."""
_NOT = r"not|never|nicht|nie|pas|jamais|nunca|nada|não|non|ni|niet|nooit|mai|inte|ikke|weder"
_OPPOSITE = re.compile(rf"\b(({_NOT}|no)\b|(dis|un|in|des|on)\w{{4}})")
_STRONG = re.compile(
    r"\b(strongly|very|extremely|completely|at all|voll|völlig|sehr|gar|überhaupt|très|tout|muy"
    r"|totalmente|completamente|muito|molto|tutto|affatto|helemaal|zeer|volledig|helt|mycket)\b"
)


def numbered(labels: list[str]) -> Words | None:
    """The points of labels such as `4 - Agree` or `Agree (4)`, if all are such or plain numbers."""
    matches = [match for label in labels if (match := _NUMBERED.fullmatch(label))]
    points = [int(match[1] or match[2]) for match in matches]
    is_scale = len(matches) == len(labels) and 2 <= max(points) - min(points) <= 10
    return dict(zip(labels, points, strict=True)) if is_scale and max(points) <= 11 else None


def in_english(labels: list[str]) -> Words | None:
    """The labels' points, if each is another rung of one usual scale."""
    for ladder in _LADDERS:
        rungs = {
            rung: label
            for label in labels
            for rung, pattern in enumerate(ladder)
            if re.fullmatch(pattern, label_key(label))
        }
        if len(rungs) == len(labels):
            return {rungs[rung]: point for point, rung in enumerate(sorted(rungs), 1)}
    return None


def look_ordered(labels: list[str]) -> bool:
    """Whether some label holds a negation or a word such as "very", as few names of brands do."""
    return any(re.search(rf"\b({_NOT})\b|{_STRONG.pattern}", label_key(one)) for one in labels)


def tidied(order: list[str]) -> list[str]:
    """What the data cannot tell, by the words: negations come first, and a "very" is an end.

    Where people fall into camps, "agree" and "agree strongly" have the very same profile.
    """
    for _ in range(2):
        end, inner = (bool(_STRONG.search(label_key(label))) for label in order[:2])
        order = ([order[1], order[0], *order[2:]] if inner and not end else order)[::-1]
    signs, half = [bool(_OPPOSITE.search(label_key(label))) for label in order], len(order) // 2
    return order[::-1] if sum(signs[-half:]) > sum(signs[:half]) else order
