"""A saved short form."""

from typing import Any

import numpy as np

from gibbsmix.core.files import Contents
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.segments.short_form import Form
from gibbsmix.storage.handover import pack_scorecard, unpack_scorecard
from gibbsmix.storage.tables import frame_from_bytes, frame_to_bytes
from gibbsmix.tables.encode.encoding import Encoding

KIND = "short form"


def pack_form(form: Form) -> dict[str, Contents]:
    """The parts of the file."""
    facts = {"noun": form.noun, "encoding": form.encoding.to_dict()}
    arrays: dict[str, Any] = {"profiles": frame_to_bytes(form.profiles), "baseline": form.baseline}
    return {
        "form": Contents(facts, arrays),
        "scorecard": pack_scorecard(form.card),
        "mixtures": Contents({"columns": form.mixtures.columns}, form.mixtures.to_arrays()),
    }


def unpack_form(parts: dict[str, Contents]) -> Form:
    """The inverse of `pack_form`. Compiled code trusts the shapes, so they are checked."""
    (facts, arrays), (shape, laws) = parts["form"], parts["mixtures"]
    encoding = Encoding.from_dict(facts["encoding"])
    levels = np.array([len(names) for names in encoding.levels.values()], np.int32)
    columns = min(shape["columns"], len(encoding.numeric))
    return Form(
        profiles=frame_from_bytes(arrays["profiles"]),
        noun=facts["noun"],
        encoding=encoding,
        card=unpack_scorecard(parts["scorecard"]),
        mixtures=Mixtures.from_arrays(laws, columns, levels[: len(laws["levels"])]),
        baseline=arrays["baseline"],
    )
