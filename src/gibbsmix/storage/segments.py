"""Saved segments: their profiles and their scoring model, and no customer."""

from typing import Any

import numpy as np

from gibbsmix.core.arrays import Ints
from gibbsmix.core.files import Contents
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.segments.guided.experts import Experts
from gibbsmix.segments.record import Guide, Segmentation
from gibbsmix.segments.scorer import Scorer
from gibbsmix.segments.tiers import Tiers
from gibbsmix.storage.handover import pack_handover, unpack_handover
from gibbsmix.storage.tables import frame_from_bytes, frame_to_bytes
from gibbsmix.tables.encode.encoding import Encoding


def pack_segments(record: Segmentation) -> dict[str, Contents]:
    """The parts of the file."""
    names = ["natural_groups", "replicability", "repeatability", "changing", "notes", "amounts"]
    names += ["noun", "guide", "requested", "highest_number", "new"]
    facts = {name: getattr(record, name) for name in names}
    facts |= {"encoding": record.encoding.to_dict(), "vanished": list(record.vanished.items())}
    frames = {"profiles": record.profiles, "ranks": record.ranks}
    if record.migration is not None:
        frames["migration"] = record.migration.rename(columns=str)
    arrays = {name: frame_to_bytes(frame) for name, frame in frames.items()}
    segments = Contents(facts, {**arrays, "baseline": record.baseline})
    return {"segments": segments, "scorer": pack_scorer(record.scorer), **pack_handover(record)}


def unpack_segments(parts: dict[str, Contents]) -> Segmentation:
    """The inverse of `pack_segments`."""
    facts, arrays = dict(parts["segments"].facts), dict(parts["segments"].arrays)
    encoding, baseline = Encoding.from_dict(facts.pop("encoding")), arrays.pop("baseline")
    levels = np.array([len(names) for names in encoding.levels.values()], np.int32)
    frames = {name: frame_from_bytes(array) for name, array in arrays.items()}
    moves = frames["migration"].rename(columns=int) if "migration" in frames else None
    scorer = unpack_scorer(parts["scorer"], len(encoding.numeric), levels)
    facts |= {"vanished": dict(facts["vanished"]), "migration": moves, "baseline": baseline}
    facts |= unpack_handover(parts) | {"guide": facts.get("guide") and Guide(*facts["guide"])}
    return Segmentation(
        frames["profiles"], frames["ranks"], encoding=encoding, scorer=scorer, **facts
    )


def pack_scorer(scorer: Scorer) -> Contents:
    """The scorer as arrays."""
    arrays = scorer.mixtures.to_arrays() | {"votes": scorer.votes} | scorer.tiers._asdict()
    facts, arrays["block"] = {"reach": arrays.pop("reach")}, arrays.pop("parent")
    if scorer.experts is not None:
        arrays |= {f"experts.{name}": x for name, x in scorer.experts._asdict().items()}
        facts |= {"experts.rate": arrays.pop("experts.rate"), "columns": scorer.mixtures.columns}
    return Contents(facts, arrays)


def unpack_scorer(saved: Contents, columns: int, levels: Ints) -> Scorer:
    """The inverse of `pack_scorer`. Compiled code trusts the shapes, so they are checked."""
    fields: dict[str, Any] = saved.arrays | saved.facts | {"parent": saved.arrays["block"]}
    features, experts = columns + sum(levels), None
    if "experts.rate" in fields:
        experts = Experts(*(fields[f"experts.{name}"] for name in Experts._fields))
        features, columns = 1, min(columns, fields["columns"])
        levels = levels[: len(fields["levels"])]
    mixtures = Mixtures.from_arrays(fields, columns, levels)
    votes, tiers = (
        fields["votes"].astype(np.float64),
        Tiers(*map(fields.__getitem__, Tiers._fields)),
    )
    parents = int(tiers.parent.max()) + 1
    fits = votes.shape == (len(mixtures.weights), parents) and len(mixtures) > 1
    if not (fits and tiers.centres.shape == tiers.factors.shape[:2] == (parents, features)):
        raise ValueError("the scoring model's arrays do not fit together")
    return Scorer(mixtures, votes, tiers, experts)
