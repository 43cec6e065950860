"""What a reader should know of how the segments came about, in sentences."""

import numpy as np

from gibbsmix.core.words import counted, plural
from gibbsmix.segments.finding import Found
from gibbsmix.tables.table import Table

_MOST_NAMED = 4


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
        if unseen := [str(name) for name in table.frame if name not in modelled]:
            notes.append(f"That says nothing of {_listed(unseen)}, which the model did not see.")
    else:
        notes = [f"{where}, the {people} form {groups} natural groups."]
    if (least := min(groups, *found.group_counts)) < (most := max(groups, *found.group_counts)):
        notes.append(f"Another run may find from {least} to {most} natural groups.")
    if len(tiers.centres) < groups:
        notes.append(f"The nearest were merged, to make {counted(len(tiers.block), 'segment')}.")
    if cut := np.count_nonzero(tiers.is_tier):
        which = "The segments" if cut == len(tiers.block) else f"{cut} of the segments"
        notes.append(f"{which} are tiers: compact parts of a group, whose borders are a choice.")
    return notes


def _listed(names: list[str]) -> str:
    quoted = [repr(name) for name in names[:_MOST_NAMED]]
    if more := len(names) - len(quoted):
        quoted.append(counted(more, "more column"))
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))
