"""What a reader should know of how the segments came about, in sentences."""

import numpy as np

from gibbsmix.core.words import counted, plural
from gibbsmix.segments.finding import Found
from gibbsmix.segments.record import Guide
from gibbsmix.tables.table import Table

_MOST_NAMED = 4
_SOME = 0.005
"""A share of variance that rounds to 1%."""


def structure(found: Found, table: Table, noun: str) -> list[str]:
    """The natural groups, and how the segments are made of them."""
    groups, tiers, people = len(found.groups.sizes), found.scorer.tiers, plural(noun)
    modelled = [*table.encoding.numeric, *table.encoding.categorical]
    where = f"In {_listed(modelled)}" if len(modelled) <= _MOST_NAMED else ""
    where = where or f"In the {len(modelled)} modelled columns"
    if found.groups.disputed:
        notes = ["The chains found different groups, and none that they agree on. Run longer."]
    elif groups == 1:
        notes = [f"{where}, the {people} are one population: no group stands apart."]
        seen = {*modelled, *table.encoding.errors.values()}
        if unseen := [str(name) for name in table.frame if name not in seen]:
            notes.append(f"That says nothing of {_listed(unseen)}, left out of the model.")
    else:
        notes = [f"{where}, the {people} form {groups} natural groups."]
    if (least := min(groups, *found.group_counts)) < (most := max(groups, *found.group_counts)):
        notes.append(f"Another run may find from {least} to {most} natural groups.")
    if found.scorer.experts is not None:
        return notes
    if len(tiers.centres) < groups:
        notes.append(f"The nearest were merged, to make {counted(len(tiers.block), 'segment')}.")
    if cut := np.count_nonzero(tiers.is_tier):
        which = "The segments" if cut == len(tiers.block) else f"{cut} of the segments"
        notes.append(f"{which} are tiers: compact parts of a group, whose borders are a choice.")
    return notes


def guidance(guide: Guide, extra: list[str], noun: str) -> list[str]:
    """What segments for an outcome are, and what they gain."""
    also = f" That also uses {_listed(extra)}." if extra else ""
    gain = f"they explain {guide.explained:.0%} of the variance of {guide.scale}"
    return [
        f"The segments are tiers of predicted {guide.name}, whose borders are a choice.{also}",
        f"Among {plural(noun)} whose own {guide.name} was held out, "
        + (gain if guide.explained >= _SOME else "they explain none of it: do not act on them")
        + ".",
    ]


def _listed(names: list[str]) -> str:
    quoted = [repr(name) for name in names[:_MOST_NAMED]]
    if more := len(names) - len(quoted):
        quoted.append(counted(more, "more column"))
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
