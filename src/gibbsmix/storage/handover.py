"""The rules and the scorecard of saved segments, which it takes customers to make."""

from typing import Any

from gibbsmix.core.files import Contents
from gibbsmix.handover.scorecard import Input, Scorecard
from gibbsmix.segments.record import Segmentation
from gibbsmix.storage.tables import frame_from_bytes, frame_to_bytes


def pack_handover(record: Segmentation) -> dict[str, Contents]:
    """One part of the file, or none for segments that were loaded from format 1."""
    if record.scorecard is None or record.found_rules is None:
        return {}
    facts, arrays = pack_scorecard(record.scorecard)
    return {"handover": Contents(facts, {**arrays, "rules": frame_to_bytes(record.found_rules)})}


def unpack_handover(parts: dict[str, Contents]) -> dict[str, Any]:
    """The fields of a `Segmentation`."""
    if "handover" not in parts:
        return {}
    rules = frame_from_bytes(parts["handover"].arrays["rules"])
    return {"scorecard": unpack_scorecard(parts["handover"]), "found_rules": rules}


def pack_scorecard(card: Scorecard) -> Contents:
    """A scorecard as plain fields."""
    inputs, terms, weights, agreement = card
    facts = {"inputs": [one._asdict() for one in inputs], "terms": terms, "agreement": agreement}
    return Contents(facts, {"weights": weights})


def unpack_scorecard(saved: Contents) -> Scorecard:
    """The inverse of `pack_scorecard`. What a query holds unquoted is made a number first."""
    facts, arrays = saved
    inputs = [_input(**one) for one in facts["inputs"]]
    terms = [list(map(int, term)) for term in facts["terms"]]
    return Scorecard(inputs, terms, arrays["weights"].astype(float), float(facts["agreement"]))


def _input(column: str, kind: str, argument: Any) -> Input:
    if kind == "line":
        return Input(column, kind, tuple(list(map(float, numbers)) for numbers in argument))
    return Input(column, kind, argument if kind in ("level", "gap") else float(argument))
