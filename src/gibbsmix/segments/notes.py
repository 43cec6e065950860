"""What a reader should know of how the segments came about, in sentences."""

import numpy as np
import pandas as pd

from gibbsmix.core.words import counted, listed, plural
from gibbsmix.segments.groups.search import NaturalGroups
from gibbsmix.segments.record import Guide
from gibbsmix.segments.scorer import Scorer

SURE = 0.9
"""A number of groups with this probability is stated without its rivals."""
_MOST_NAMED = 4
_SOME = 0.005
"""A share of variance that rounds to 1%."""


def about_groups(natural: NaturalGroups, noun: str) -> list[str]:
    """What the posterior says of natural groups."""
    table, groups, people = natural.pool.posterior.table, len(natural.groups), plural(noun)
    modelled = table.encoding.modelled
    where = f"In {_listed(modelled)}" if len(modelled) <= _MOST_NAMED else ""
    where = where or f"In the {len(modelled)} modelled columns"
    if natural.is_one_population:
        notes = [f"{where}, the {people} are one population: no group stands apart."]
        seen = {*modelled, *table.encoding.errors.values()}
        if unseen := [str(name) for name in table.frame if name not in seen]:
            notes.append(f"That says nothing of {_listed(unseen)}, left out of the model.")
    elif groups == 1:
        notes = ["The posterior's draws have different groups, and none that most agree on."]
    else:
        notes = [f"{where}, the posterior sets the {people} apart in {groups} natural groups."]
    if natural.is_disputed or natural.law().get(groups, 0) < SURE:
        notes.append(f"The number of natural groups is {about_number(natural)}.")
    return notes


def about_number(natural: NaturalGroups) -> str:
    """The law of the number of natural groups, or that the chains disagree on it."""
    if natural.is_disputed:
        typical = np.unique(np.quantile(natural.counts, 0.5, axis=1, method="lower"))
        found = listed([str(count) for count in typical])
        return f"not determined: the chains disagree on it, and typically have {found}"
    return likeliest(natural.law())


def likeliest(law: "pd.Series[float]") -> str:
    """The numbers that make up most of a law, with their probabilities."""
    ranked = law.sort_values(ascending=False, kind="stable")
    needed = ranked[ranked.cumsum() - ranked < SURE]
    if len(needed) > _MOST_NAMED - 1:
        return f"{needed.index.min()} to {needed.index.max()} ({needed.sum():.0%} of the draws)"
    parts = [f"{count} ({share:.0%})" for count, share in needed.items()]
    parts[0] = f"{parts[0].removesuffix(')')} of the draws)"
    return " or ".join(parts)


def about_method(natural: NaturalGroups, scorer: Scorer) -> list[str]:
    """Which segments are the posterior's groups, and which are tiers. See also `guidance`."""
    tiers, notes = scorer.tiers, list[str]()
    if scorer.experts is not None:
        return notes
    if len(tiers.centres) < len(natural.groups):
        notes.append(f"The nearest were merged, to make {counted(len(tiers.parent), 'segment')}.")
    if cut := np.count_nonzero(tiers.is_tier):
        which = "The segments" if cut == len(tiers.parent) else f"{cut} of the segments"
        notes.append(
            f"{which} are tiers: compact parts of a group, cut from its rows by fuzzy c-means and "
            "not by the posterior. Their borders are a choice."
        )
    return notes


def guidance(guide: Guide, extra: list[str], noun: str) -> list[str]:
    """What segments for an outcome are, and what they gain."""
    also = f" That also uses {_listed(extra)}." if extra else ""
    gain = f"they explain {guide.explained:.0%} of the variance of {guide.scale}"
    return [
        f"The segments are tiers of predicted {guide.name}, from a mixture of regressions and not "
        f"from the posterior. Their borders are a choice.{also}",
        f"Among {plural(noun)} whose own {guide.name} was held out, "
        + (gain if guide.explained >= _SOME else "they explain none of it: do not act on them")
        + ".",
    ]


def _listed(names: list[str]) -> str:
    quoted = [repr(name) for name in names[:_MOST_NAMED]]
    if more := len(names) - len(quoted):
        quoted.append(counted(more, "more column"))
    return listed(quoted)
