"""The rules and the scorecard of saved segments, which it takes customers to make."""

from typing import Any

from gibbsmix.core.files import Contents
from gibbsmix.segments.handover.scorecard import Input, Scorecard
from gibbsmix.segments.record import Segmentation
from gibbsmix.storage.tables import frame_from_bytes, frame_to_bytes


def pack_handover(record: Segmentation) -> dict[str, Contents]:
    """One part of the file, or none for segments that were loaded from format 1."""
    if record.scorecard is None or record.found_rules is None:
        return {}
    inputs, terms, weights, agreement = record.scorecard
    facts = {"inputs": [one._asdict() for one in inputs], "terms": terms, "agreement": agreement}
    arrays: dict[str, Any] = {"weights": weights, "rules": frame_to_bytes(record.found_rules)}
    return {"handover": Contents(facts, arrays)}


def unpack_handover(parts: dict[str, Contents]) -> dict[str, Any]:
    """The fields of a `Segmentation`. What a query holds unquoted is made a number first."""
    if "handover" not in parts:
        return {}
    facts, arrays = parts["handover"]
    inputs = [_input(**one) for one in facts["inputs"]]
    terms = [list(map(int, term)) for term in facts["terms"]]
    card = Scorecard(inputs, terms, arrays["weights"].astype(float), float(facts["agreement"]))
    return {"scorecard": card, "found_rules": frame_from_bytes(arrays["rules"])}


def _input(column: str, kind: str, argument: Any) -> Input:
    if kind == "line":
        return Input(column, kind, tuple(list(map(float, numbers)) for numbers in argument))
    return Input(column, kind, argument if kind in ("level", "gap") else float(argument))
