"""Number, name and describe the segments that were found."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.words import plural
from gibbsmix.outcomes.migration import migration
from gibbsmix.outcomes.summary import as_values, read_outcome, summarize
from gibbsmix.profiles.description import describe
from gibbsmix.profiles.naming import ranked, words
from gibbsmix.profiles.nouns import choose_noun
from gibbsmix.segments import drift, matching, notes
from gibbsmix.segments.allocation import Request, Wanted
from gibbsmix.segments.finding import find
from gibbsmix.segments.groups.search import NaturalGroups
from gibbsmix.segments.guided.outcome_tiers import find_guided
from gibbsmix.segments.guided.predictors import with_predictors
from gibbsmix.segments.record import Customers, Guide, Segmentation
from gibbsmix.segments.response_style import check_level
from gibbsmix.segments.trust import BySeed, CredibleBall
from gibbsmix.tables.read.values import as_floats
from gibbsmix.tables.table import Table

TIER = "tier: "


def build_segments(
    natural: NaturalGroups,
    n: int | str | None = None,
    like: Segmentation | None = None,
    *,
    outcome: Any = None,
    weights: Any = None,
    noun: str | None = None,
    level: str = "one",
) -> Segmentation:
    """See `Fit.segments`."""
    modelled = table = natural.pool.posterior.table
    wanted, before = check_wanted(n), None
    noun, weights = (
        choose_noun(table, noun),
        None if weights is None else read_weights(weights, table),
    )
    if like is not None:
        if not isinstance(like, Segmentation):
            raise InputError(f"like must be earlier segments, got {type(like).__name__}")
        before, wanted = (
            like.predict_proba(table.frame).to_numpy().argmax(axis=1),
            wanted or like.requested,
        )
    request, values = Request(wanted, weights, before, check_level(level)), None
    if outcome is None:
        found = find(natural, request)
    else:
        values = read_outcome(outcome, table.ids, table.frame, table.encoding.modelled)
        table = with_predictors(table, values)
        found, crossed = find_guided(table, values, request, natural.pool.voters())
    labels, count = found.probabilities.argmax(axis=1), found.probabilities.shape[1]
    description, is_tier = describe(table, labels, count, weights), found.scorer.tiers.is_tier
    names = description.names
    if values is not None and count > 1:
        ranks = np.argsort(np.argsort(-found.scorer.tiers.slopes[:, 0]))
        lead = [f"{ranked(rank, count)} predicted {words(str(values.name))}" for rank in ranks]
        names = [f"{first}, {name}" for first, name in zip(lead, names, strict=True)]
    names = [TIER * tier + name for name, tier in zip(names, is_tier.tolist(), strict=True)]
    numbers: Ints = np.arange(1, count + 1)
    if like is not None and before is not None:
        numbers, names = _carried_over(like, matching.match(before, labels), names)

    index, order = pd.Index(numbers, name="segment"), np.argsort(numbers)
    sizes = np.bincount(labels, weights, count)
    by_seed = found.by_seed or BySeed(repeatability=1.0, changing=0.0, stability=np.ones(count))
    facts = {
        "name": names,
        "customers": np.bincount(labels, minlength=count),
        "share": sizes / sizes.sum(),
        "share_lower": found.share_intervals[0],
        "share_upper": found.share_intervals[1],
        "stability": by_seed.stability,
        "nearest": pd.array(numbers[found.nearest] if count > 1 else [None], "Int64"),
        "group": natural.holding(labels, count) + 1,
        "tier": is_tier,
        "apart": description.apart,
    }
    profiles = pd.concat([pd.DataFrame(facts), description.figures], axis=1).set_axis(index)

    def by_id(positions: Ints) -> "pd.Series[int]":
        return pd.Series(numbers[positions], table.ids, dtype=int, name="segment")

    customers = Customers(
        labels=by_id(labels),
        probabilities=pd.DataFrame(
            found.probabilities[:, order], table.ids, index[order], copy=False
        ),
        table=table,
        credible_ball=CredibleBall(found.ball.radius, *map(by_id, found.ball.bounds)),
        request=request,
    )
    segments = Segmentation(
        profiles=profiles.sort_index(),
        ranks=description.ranks.set_axis(index).sort_index(),
        repeatability=by_seed.repeatability,
        notes=[*notes.about_groups(natural, noun), *notes.about_method(natural, found.scorer)],
        encoding=table.encoding,
        scorer=replace(found.scorer, tiers=found.scorer.tiers.take(order)),
        baseline=drift.totals(table.cells, np.argsort(order)[labels], found.unusual, count),
        requested=wanted,
        highest_number=max(int(numbers.max()), 0 if like is None else like.highest_number),
        natural_groups=len(natural.groups),
        replicability=found.replicability,
        changing=by_seed.changing,
        amounts=description.amounts,
        noun=noun,
        customers=customers,
    )
    if values is not None:
        _note_guide(segments, values, numbers[crossed], modelled.encoding.modelled)
    if like is not None and before is not None:
        _note_changes(segments, like, like.numbers[before])
    return segments


def check_wanted(n: int | str | None) -> Wanted:
    """The number of segments, if it is one."""
    if isinstance(n, str):
        if n != "natural":
            raise InputError(f"the number of segments must be a number or 'natural', got {n!r}")
        return "natural"
    return None if n is None else check_count("the number of segments", n)


def read_weights(given: Any, table: Table) -> Floats:
    """A weight for each of the table's rows."""
    weights = as_floats(as_values(given, table.ids, table.frame, "weights"))
    if bad := np.count_nonzero(~(np.isfinite(weights) & (weights >= 0))):
        raise InputError(f"weights are missing or negative for {bad:,} of {len(weights):,} rows")
    if not table.gate.admits(weights > 0):
        raise InputError("weights are zero for all rows, or all but a few")
    return weights


def _carried_over(
    like: Segmentation, kept: dict[int, int], names: list[str]
) -> tuple[Ints, list[str]]:
    """A segment that continues keeps its number and name. A vanished number is never used again."""
    numbers, carried, used = [], [], like.highest_number
    for position, name in enumerate(names):
        if position in kept:
            number, old, was_tier = (
                like.profiles[["name", "tier"]].reset_index().iloc[kept[position]]
            )
            if was_tier != (is_tier := name.startswith(TIER)):
                old = TIER * is_tier + old.removeprefix(TIER)
            numbers.append(number)
            carried.append(old)
        else:
            numbers.append(used := used + 1)
            carried.append(f"{name} (new)" if name in like.names.values() else name)
    return np.array(numbers, np.int64), carried


def _note_guide(
    segments: Segmentation, outcome: "pd.Series[float]", crossed: Ints, modelled: list[str]
) -> None:
    both = pd.DataFrame({"outcome": outcome, "segment": crossed})
    fitted = segments.customers = segments.fitted("outcome")._replace(crossed=both)
    gain = summarize(outcome, both["segment"], fitted.gate, fitted.weights).attrs
    segments.guide = Guide(str(outcome.name), gain["of"], gain["explained"])
    extra = [name for name in segments.encoding.modelled if name not in modelled]
    segments.notes[:0] = notes.guidance(segments.guide, extra, segments.noun)


def _note_changes(segments: Segmentation, like: Segmentation, predicted: Ints) -> None:
    segments.new = [number for number in segments.names if number not in like.names]
    segments.vanished = {n: name for n, name in like.names.items() if n not in segments.names}
    earlier = like.assigned if like.customers is None else like.labels
    segments.migration = migration(segments.labels, earlier, predicted)
    agreeing, people = np.mean(predicted == segments.labels.to_numpy()), plural(segments.noun)
    segments.notes += [
        f"The earlier model puts {agreeing:.0%} of these {people} in the same segment.",
        *(f"Segment {number} ({segments.names[number]}) is new." for number in segments.new),
        *(f"Segment {number} ({name}) has vanished." for number, name in segments.vanished.items()),
    ]
