"""What held under every prior and what did not, in plain sentences."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.comparison.groups import Groups
from gibbsmix.comparison.movement import Movement
from gibbsmix.core.messages import Message, Option
from gibbsmix.core.words import counted, listed, plural

HOLDS, SOMEWHAT, STRONGLY, UNCLEAR = "holds", "depends somewhat", "depends strongly", "unclear"

# What each answer is called, and the distances from which it depends somewhat and strongly.
ASPECTS = {
    "k": ("the number of clusters K", 0.2, 0.5),
    "partition": ("the point partition", 0.05, 0.2),
    "density": ("the density", 0.1, 0.3),
    "segments": ("the segmentation", 0.05, 0.2),
}
ONLY_TIERS = (
    "The segments are tiers of one group. They are cut from the rows, and not by the posterior, so "
    "that every prior gives them is no evidence for them."
)
_NUMBERS = dict(enumerate(["Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"], 2))
_ABOVE_NOISE = 1.5  # The largest of many distances exceeds a typical one by chance alone.
_LEAST_ELPD, _STANDARD_ERRORS = 4.0, 2.0  # A smaller difference has no reliable standard error.
_STRONG_EVIDENCE = np.log(10)  # Jeffreys' convention.


def sensitivity(movements: dict[str, Movement], names: list[str]) -> pd.DataFrame:
    """For each answer: the `finding`, and the `distance` between the two priors behind it.

    A distance counts only if it is clearly above `between_seeds`: what the halves of those two
    priors' chains show, or those of a typical prior if that is more. One that is not known is NaN,
    and nothing then holds under every prior.
    """
    rows = {}
    for aspect, (between, noise) in movements.items():
        _, somewhat, strongly = ASPECTS[aspect]
        typical = np.median(noise[known]) if (known := np.isfinite(noise)).any() else np.nan
        yardstick = np.maximum(np.maximum.outer(noise, noise), typical)
        real = (between > _ABOVE_NOISE * yardstick) & (between >= somewhat)
        ranked = np.nan_to_num(between * real if real.any() else between, nan=1.0 - real.any())
        i, j = divmod(int(ranked.argmax()), len(names))
        if real.any():
            finding = STRONGLY if between[i, j] >= strongly else SOMEWHAT
        else:
            finding = HOLDS if between[i, j] < somewhat else UNCLEAR
        rows[aspect] = finding, between[i, j], yardstick[i, j], names[i], names[j]
    columns = ["finding", "distance", "between_seeds", "one", "other"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def about_number(table: pd.DataFrame) -> str:
    """The likeliest number of natural groups under each prior, on the whole table."""
    agreed, parts = table[table["groups_agreed"]], []
    least = f"in {agreed['groups_probability'].min():.0%} of its draws or more"
    if agreed["groups"].nunique() == 1:
        every = "Every prior" if len(agreed) == len(table) else "Every other prior"
        parts.append(
            f"{every} finds {counted(agreed['groups'].iloc[0], 'natural group')}, {least}."
        )
    elif len(agreed):
        each = [f"{n} under {_quoted(part.index)}" for n, part in agreed.groupby("groups")]
        parts.append(f"The likeliest number of natural groups is {'; '.join(each)}.")
    if len(disputed := table.index.difference(agreed.index, sort=False)):
        under = _quoted(disputed) if len(agreed) else "every prior"
        parts.insert(0, f"The chains disagree on the number of natural groups under {under}.")
    return " ".join(parts)


def headline(findings: pd.DataFrame, groups: Groups, k_rows: int) -> str:
    """The rest of the verdict in a sentence or three."""
    subjects = {aspect: subject for aspect, (subject, *_) in ASPECTS.items()}
    if k_rows < len(groups.labels):
        subjects["k"] += f" (on {k_rows:,} of the rows)"
    found = {
        finding: [subjects[str(aspect)] for aspect in part.index]
        for finding, part in findings.groupby("finding")
    }
    if groups.labels.max():
        found.setdefault(HOLDS, []).insert(0, f"the separation of {groups.labels.max() + 1} groups")
    openings = {
        HOLDS: "What holds under every prior",
        STRONGLY: "What depends strongly on the prior",
        SOMEWHAT: "What depends somewhat on the prior",
        UNCLEAR: "What these runs are too noisy to judge",
    }
    return " ".join(f"{text}: {listed(found[x])}." for x, text in openings.items() if x in found)


def about_k(finding: "pd.Series[Any]", table: pd.DataFrame, rows: int) -> str:
    """The finding, with the range of the posterior mean and the rows that it is of."""
    known, size = table["compared_k_lower"].notna(), table["compared_k_rows"].iloc[0]
    mean, missing = table["compared_k_mean"][known], table.index[~known]
    under = f" under {_quoted(missing)}" if known.any() else " under any prior"
    if np.isnan(finding["distance"]):
        where = f", even on {size:,} rows" if size < rows else ""
        return (
            "These runs cannot tell whether the number of clusters K depends on the prior: it is "
            f"not determined{under}{where}."
        )
    spread = f"its posterior mean is {mean.min():.1f} under all"
    if f"{mean.min():.1f}" != f"{mean.max():.1f}":
        spread = (
            f"its posterior mean runs from {mean.min():.1f} under '{mean.idxmin()}' to "
            f"{mean.max():.1f} under '{mean.idxmax()}'"
        )
    text = _state(finding, ".2f", f"{spread}, and its posterior moves by a total variation of ", "")
    if size < rows:
        text = (
            f"K has not converged under every prior on all {rows:,} rows, so it is compared on a "
            f"random {size:,} of them. There, {text[0].lower()}{text[1:]}"
        )
    return f"{text} It is not determined{under}." if len(missing) else text


def about_partition(finding: "pd.Series[Any]") -> str:
    """The finding, with the share of rows that move."""
    return _state(finding, ".1%", "", f" of rows change cluster{_pair(finding)}")


def about_density(finding: "pd.Series[Any]") -> str:
    """The finding, with the total variation."""
    return _state(finding, ".2f", "it moves by a total variation of ", _pair(finding))


def about_segments(finding: "pd.Series[Any]", segments: pd.DataFrame, noun: str) -> str:
    """The finding, the share of rows that move, and the segments that survive."""
    moved = _state(finding, ".1%", "", f" of {plural(noun)} change segment{_pair(finding)}")
    lost = [
        f"{number} ({name})" for number, name in segments["name"][~segments["survives"]].items()
    ]
    if len(segments) == 1:
        fate = "but not every other prior does" if lost else "and that survives every prior"
        return f"{moved} The first prior finds one population, {fate}."
    if not lost:
        return f"{moved} All {len(segments)} segments survive every prior."
    if len(lost) == len(segments):
        return f"{moved} None of the {len(segments)} segments survives every prior."
    return f"{moved} Of {len(segments)} segments, all survive every prior except {listed(lost)}."


def about_groups(groups: Groups) -> str:
    """Which groups stay apart."""
    sizes = [f"{size:,}" for size in np.bincount(groups.labels)]
    if len(sizes) == 1:
        return "No division of the rows into natural groups is shared by every prior."
    count = _NUMBERS.get(len(sizes), len(sizes))
    return (
        f"{count} groups, of {listed(sizes)} rows, stay apart under every prior: rows of "
        "different groups share a cluster with a probability of at most "
        f"{max(groups.mixing, 0.001):.1%}."
    )


def about_prediction(table: pd.DataFrame, scored: int, rows: int) -> str:
    """Whether LOO tells the priors apart, beyond both its sampling and its Monte Carlo error."""
    best, noise = str(table["elpd_loo"].idxmax()), table["elpd_loo_mcse"]
    error = np.sqrt(table["elpd_diff_se"] ** 2 + noise**2 + noise[best] ** 2)
    worse = table[-table["elpd_diff"] > np.maximum(_STANDARD_ERRORS * error, _LEAST_ELPD)]
    text = "No prior predicts left-out rows clearly better than another."
    if len(worse):
        gaps = [f"'{name}' (by {-gap:,.1f})" for name, gap in worse["elpd_diff"].items()]
        text = f"'{best}' predicts left-out rows best. Its elpd is clearly above {listed(gaps)}."
    if scored < rows:
        text += f" That is judged on a random {scored:,} of the rows."
    if most := table["unreliable_rows"].max():
        text += f" LOO is unreliable for up to {most:,} of the scored rows."
    return text


def about_evidence(table: pd.DataFrame) -> str:
    """Whether the Bayes factors favour one prior strongly, and which are not estimable."""
    known = table.dropna(subset="log_bayes_factor_mcse")
    log, noise, parts = known["log_bayes_factor"], known["log_bayes_factor_mcse"], []
    if len(known) > 1:
        best = str(log.idxmax())
        beaten = (
            log.max() - log - _STANDARD_ERRORS * np.hypot(noise, noise[best]) > _STRONG_EVIDENCE
        )
        parts.append(
            f"Bayes factors favour '{best}' by more than 10 to 1 over {_quoted(log.index[beaten])}."
            if beaten.any()
            else "No Bayes factor is clearly beyond 10 to 1."
        )
    for note, part in table.drop(known.index).groupby("bayes_factor_note"):
        parts.append(f"The Bayes factor of {_quoted(part.index)} is {note}.")
    return " ".join(parts)


def about_convergence(converged: "pd.Series[bool]", unfinished: list[str]) -> Message | None:
    """Which fits were interrupted or have not converged, if any."""
    if unfinished:
        return Message(
            f"Incomplete: the comparison was interrupted before {_quoted(unfinished)} had "
            "finished, and holds the draws that had been made",
            "To be able to resume one, give ",
            Option("checkpoint"),
        )
    if converged.all():
        return None
    failed = _quoted(converged.index[~converged]) if converged.any() else "every fit"
    return Message(
        f"Not converged on all rows: {failed}. K is not determined there, and a difference in the "
        "density or the segments counts only beyond that between seeds",
        "For longer runs, raise ",
        Option("draws"),
    )


def _state(finding: "pd.Series[Any]", style: str, before: str, after: str) -> str:
    """The finding as a sentence, with these words around its distance."""
    subject, noise = ASPECTS[str(finding.name)][0], format(finding["between_seeds"], style)
    noise = "an unknown amount" if np.isnan(finding["between_seeds"]) else noise
    evidence = before + format(finding["distance"], style) + after
    if finding["finding"] == HOLDS:
        text = f"{subject} holds under every prior: {evidence} ({noise} between seeds)."
    elif finding["finding"] == UNCLEAR:
        text = (
            f"these runs cannot tell whether {subject} depends on the prior: {evidence}, "
            f"but seeds disagree by {noise}."
        )
    else:
        text = (
            f"{subject} {finding['finding']} on the prior: {evidence}, which exceeds the "
            f"{noise} between seeds."
        )
    return text[0].upper() + text[1:]


def _pair(finding: "pd.Series[Any]") -> str:
    if finding["finding"] == HOLDS:
        return " at most"
    return f" between '{finding['one']}' and '{finding['other']}'"


def _quoted(names: Iterable[object]) -> str:
    return listed([f"'{name}'" for name in names])
