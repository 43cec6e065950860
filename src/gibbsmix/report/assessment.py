"""How far to trust a result, in words for someone who does not know the method."""

import math
from typing import Literal, NamedTuple

from gibbsmix.comparison.verdict import HOLDS, SOMEWHAT, STRONGLY, UNCLEAR
from gibbsmix.core.messages import Call, Message
from gibbsmix.core.words import counted, plural
from gibbsmix.report.records import ComparisonRecord, FitRecord
from gibbsmix.report.run_text import in_brief
from gibbsmix.report.segments_text import percent
from gibbsmix.segments.notes import about_number
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.trust import REPEATABLE, REPLICABLE

_SURE, _MOST_CUSTOMERS = 0.8, 0.7
"""Rows are clearly placed if this share of them has at least this probability."""
_STANDS_OUT = 0.1
"""The lead of a segment's share of revenue over its share of rows that is worth a headline."""


class Check(NamedTuple):
    """One question about the result, and its answer."""

    question: str
    answer: str
    detail: str
    state: Literal["good", "caution", "unknown"]


def headline(fit: FitRecord, segments: Segmentation) -> str:
    """Rows "fall into" segments only where the data itself sets each apart."""
    rows, count = counted(segments.profiles["customers"].sum(), segments.noun), len(segments)
    if count == 1:
        is_found = fit.natural.is_one_population
        return f"{rows} form one population" if is_found else f"{rows} in one segment"
    if segments.natural_groups == count and not segments.profiles["tier"].any():
        return f"{rows} fall into {count} segments"
    return f"{rows}, divided into {count} segments"


def standout(segments: Segmentation, whole: str) -> str:
    """The segment that brings most beyond its size, if any brings much."""
    if not segments.amounts:
        return ""
    sizes, shares = segments.profiles["share"], segments.profiles[f"{segments.amounts[0]} share"]
    best = int(segments.numbers[(shares - sizes).fillna(0).argmax()])
    if not shares[best] - sizes[best] >= _STANDS_OUT:
        return ""
    size, share = percent(sizes[best]), percent(shares[best])
    return f"Segment {best} has {size} of {whole} and {share} of {segments.amounts[0]}."


def checks(
    fit: FitRecord, segments: Segmentation, comparison: ComparisonRecord | None
) -> list[Check]:
    """The most important first. One segment has no assignments to doubt."""
    asked = (_replicability, _repeatability, _certainty) if len(segments) > 1 else ()
    return [
        *(ask(segments) for ask in asked),
        _chains(fit),
        _sensitivity(segments, comparison),
    ]


def cautions(fit: FitRecord, segments: Segmentation) -> list[str]:
    """What must be read before the segments."""
    people, is_one = fit.posterior.table.people, len(segments) == 1
    found = []
    if people.repeat:
        found.append(
            f"{people.note}. Each row was fitted as if it were someone else, so the segments seem "
            "surer than they are. Keep one row for each or, if they are order lines, roll them "
            "up first, and fit again."
        )
    if not fit.complete:
        found.append("The run was interrupted, so everything here is provisional.")
    elif is_one and not fit.verdict.density_settled and not segments.requested:
        found.append("The sampler has not converged, so a longer run may yet find groups.")
    if not is_one and segments.repeatability < REPEATABLE:
        found.append("Repeatability is low: another run would draw these segments differently.")
    return found


def doubt(fit: FitRecord) -> Message | None:
    """What is wrong with the run, if segments rest on it. They do not rest on K."""
    if not fit.complete or (fit.posterior.table.people.repeat and not fit.converged):
        return in_brief(fit)
    if not fit.natural.is_disputed:
        return None
    cause = "The chains disagree on the natural groups, from which the segments start"
    return Message(cause, "Go on with ", Call("fit.extend", fit.verdict.draws))


def other_segments(segments: Segmentation, comparison: ComparisonRecord | None) -> str:
    """A note where the comparison's segments are not these, and its numbers would mislead."""
    if comparison is None or segments.labels.equals(comparison.labels.iloc[:, 0]):
        return ""
    return (
        "The comparison is of the segments that each prior gives by default, which are numbered "
        "or divided otherwise than those above."
    )


def _replicability(segments: Segmentation) -> Check:
    nouns, good = plural(segments.noun), segments.replicability >= REPLICABLE
    question = f"Would other {nouns} give the same segments?"
    if math.isnan(segments.replicability):
        return Check(question, "Not known", "Replicability could not be measured.", "unknown")
    answer = (
        "Yes" if segments.replicability >= REPEATABLE else "Largely" if good else "Only in part"
    )
    return Check(
        question,
        f"{answer}: replicability {segments.replicability:.2f}",
        f"That is the agreement to expect with the segments of another sample of as many {nouns}, "
        "where 1 is identical and 0 is chance (the adjusted Rand index).",
        "good" if good else "caution",
    )


def _repeatability(segments: Segmentation) -> Check:
    question, good = "Would another run agree?", segments.repeatability >= REPEATABLE
    if math.isnan(segments.repeatability):
        return Check(question, "Not known", "That takes several chains and more draws.", "unknown")
    return Check(
        question,
        "Yes" if good else "Only in part",
        f"Repeatability under another seed is about {segments.repeatability:.2f}.",
        "good" if good else "caution",
    )


def _certainty(segments: Segmentation) -> Check:
    share = (segments.probabilities.to_numpy().max(axis=1) >= _SURE).mean()
    return Check(
        f"Are {plural(segments.noun)} clearly placed?",
        f"{percent(share)} are",
        f"They belong to their segment with a probability of {_SURE:.0%} or more.",
        "good" if share >= _MOST_CUSTOMERS else "caution",
    )


def _chains(fit: FitRecord) -> Check:
    """Segments rest on the natural groups, and not on K."""
    question, chains = "Do the chains agree on the groups?", counted(fit.verdict.chains, "chain")
    if not fit.complete:
        return Check(question, "Interrupted", "The run was stopped before its end.", "caution")
    detail = f"The number of natural groups is {about_number(fit.natural)}."
    if fit.natural.is_disputed:
        return Check(question, "No", detail, "caution")
    if fit.verdict.chains == 1:
        return Check(question, "Not known", f"There is only one. {detail}", "unknown")
    return Check(question, "Yes", f"{detail} That is from {chains}.", "good")


def _sensitivity(segments: Segmentation, comparison: ComparisonRecord | None) -> Check:
    question = "Does the prior matter?"
    if comparison is None or len(comparison.table) < 2:
        return Check(question, "Not checked", "Only one prior was fitted.", "unknown")
    if comparison.only_tiers:
        detail = (
            f"All {len(comparison.table)} priors find one group, and tiers owe nothing to them."
        )
        return Check(question, "Not to the groups", detail, "good")
    finding = comparison.sensitivity["finding"]["segments"]
    subject = "the default segments" if other_segments(segments, comparison) else "the segments"
    answer, detail = {
        HOLDS: ("Hardly", f"{subject} hold"),
        SOMEWHAT: ("Somewhat", f"{subject} shift"),
        STRONGLY: ("Yes", f"{subject} change"),
        UNCLEAR: ("Unclear", f"{subject} differ about as much as between runs"),
    }[finding]
    state: Literal["good", "caution"] = "good" if finding == HOLDS else "caution"
    return Check(question, answer, f"Across {len(comparison.table)} priors, {detail}.", state)
