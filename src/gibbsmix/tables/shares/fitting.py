"""Put each whole's mix in the encoding, and say what that does to the table's columns."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gibbsmix.core.messages import Message
from gibbsmix.core.privacy import Gate
from gibbsmix.tables.decide.decision import Decision, modelled
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.names import words
from gibbsmix.tables.shares.axes import fit_mix
from gibbsmix.tables.shares.mix import POOLED, Mix

_SIZE = re.compile(
    r"((n|num|number of|total) )?(orders|trips|visits|baskets|transactions|purchases|items|lines"
    r"|units|frequency|spend|(order|trip|visit|item) count)( total)?"
)


def beside_shares(
    decisions: dict[str, Decision], wholes: list[list[str]], asked: set[str]
) -> dict[str, Decision]:
    """In a table that is mainly a basket, the other columns describe, or volume would decide."""
    others = [name for name in modelled(decisions, "fMO") if name not in asked]
    is_roll_up = any(parts[-1].endswith(POOLED) for parts in wholes)
    if not is_roll_up and sum(map(len, wholes)) < len(others):
        return {}
    return {name: decisions[name].describing("not part of the mix") for name in others}


def with_mixes(
    encoding: Encoding, decisions: dict[str, Decision], wholes: list[list[str]], gate: Gate
) -> tuple[Encoding, dict[str, Decision]]:
    """The encoding with each whole's axes, and the decisions with each part's treatment."""
    numbers = {
        name: one.column
        for name, one in decisions.items()
        if one.column is not None and one.column.dtype.kind == "f"
    }
    told = dict(decisions)
    for number, parts in enumerate(wholes):
        frame = pd.DataFrame(numbers, copy=False)
        sizes = [name for name in numbers if _SIZE.fullmatch(words(name)) and name not in parts]
        called = f"mix {chr(ord('A') + number)}" if wholes[1:] else "mix "
        mix, spreads = fit_mix(frame, parts, [None, *sizes], gate, called)
        # Tiers weigh each direction by its sd once more. Between these scales and that weight,
        # their distances are those of the roots, in which every part counts alike.
        spreads = np.sqrt(spreads * spreads[0]).tolist()
        scales = {axis.name: Scale(0.0, x) for axis, x in zip(mix.axes, spreads, strict=True)}
        encoding = replace(
            encoding,
            scales=encoding.scales | scales,
            mixes=[*encoding.mixes, mix],
        )
        reasons = dict.fromkeys(parts, "part of the mix") | {parts[0]: _treatment(mix)}
        told |= {x: replace(told[x], role="model", reason=Message(reasons[x])) for x in parts}
    return encoding, told


def _treatment(mix: Mix) -> str:
    axes = "one axis" if len(mix.axes) == 1 else f"{len(mix.axes)} axes"
    told = f"the first of {len(mix.parts)} parts of a mix, which is modelled on {axes}"
    if mix.size is None:
        return told
    half = float(f"{mix.size.half:.2g}")
    size = repr(mix.size.column) if mix.size.column else "the parts' total"
    return f"{told}; a row is trusted by half where {size} is {half:,g}"
