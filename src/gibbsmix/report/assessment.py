"""How far to trust a result, in words for someone who does not know the method."""

import math
from typing import Literal, NamedTuple

from gibbsmix.comparison.verdict import HOLDS, SOMEWHAT, STRONGLY, UNCLEAR
from gibbsmix.core.words import counted
from gibbsmix.report.records import ComparisonRecord, FitRecord
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.trust import REPEATABLE

_SURE, _MOST_CUSTOMERS = 0.8, 0.7


class Check(NamedTuple):
    """One question about the result, and its answer."""

    question: str
    answer: str
    detail: str
    state: Literal["good", "caution", "unknown"]


def checks(
    fit: FitRecord, segments: Segmentation, comparison: ComparisonRecord | None
) -> list[Check]:
    """One population has no assignments to doubt."""
    assignments = [_repeatability(segments), _certainty(segments)] if len(segments) > 1 else []
    return [*assignments, _convergence(fit), _sensitivity(segments, comparison)]


def caution(fit: FitRecord, segments: Segmentation) -> str:
    """What must be read before the segments, if anything."""
    if not fit.complete:
        return "The run was interrupted, so everything here is provisional."
    if len(segments) > 1 and segments.repeatability < REPEATABLE:
        also = "" if fit.converged else "The sampler has not converged, and repeatability is low. "
        return (
            f"{also or 'Repeatability is low. '}Another run would draw these segments differently. "
            "Rely only on customers with a high probability, or ask for fewer segments."
        )
    if not fit.converged:
        return (
            "The sampler has not converged. These segments look stable, but the "
            "probabilities and intervals are approximate, and the number of clusters is not known."
            if len(segments) > 1
            else "The sampler has not converged, so a longer run may yet find groups."
        )
    return ""


def other_segments(segments: Segmentation, comparison: ComparisonRecord | None) -> str:
    """A note where the comparison's segments are not these, and its numbers would mislead."""
    if comparison is None or segments.labels.equals(comparison.labels.iloc[:, 0]):
        return ""
    return (
        "The comparison is of the segments that each prior gives by default, which are numbered "
        "or divided otherwise than those above."
    )


def _repeatability(segments: Segmentation) -> Check:
    question, good = "Would another run agree?", segments.repeatability >= REPEATABLE
    if math.isnan(segments.repeatability):
        return Check(question, "Not known", "That takes several chains and more draws.", "unknown")
    return Check(
        question,
        "Yes" if good else "Only in part",
        f"Expected agreement is {segments.repeatability:.2f}, where 1 is identical and 0 chance.",
        "good" if good else "caution",
    )


def _certainty(segments: Segmentation) -> Check:
    share = (segments.probabilities.to_numpy().max(axis=1) >= _SURE).mean()
    return Check(
        "Are customers clearly placed?",
        f"{share:.0%} are",
        f"They belong to their segment with a probability of {_SURE:.0%} or more.",
        "good" if share >= _MOST_CUSTOMERS else "caution",
    )


def _convergence(fit: FitRecord) -> Check:
    question, chains = "Did the sampler converge?", fit.posterior.chains
    if not fit.complete:
        return Check(question, "Interrupted", "The run was stopped before its end.", "caution")
    if not fit.converged:
        return Check(question, "No", "Its chains still differ, or are too short.", "caution")
    return Check(question, "Yes", f"The diagnostics pass, on {counted(chains, 'chain')}.", "good")


def _sensitivity(segments: Segmentation, comparison: ComparisonRecord | None) -> Check:
    question = "Does the prior matter?"
    if comparison is None or len(comparison.table) < 2:
        return Check(question, "Not checked", "Only one prior was fitted.", "unknown")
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
