"""What a campaign did, in words. Each function takes the table of `Segments.effects`."""

import math
from collections.abc import Callable

import pandas as pd

from gibbsmix.core.words import plural, wrap
from gibbsmix.outcomes.effects import TOO_FEW
from gibbsmix.outcomes.summary import WITHHELD
from gibbsmix.report.segments_text import aligned, figure, mean_speller


def effect_speller(effects: pd.DataFrame) -> Callable[[float], str]:
    """With its sign. An effect on a rate is in percentage points."""
    digits = 1 if effects["effect"].abs().max() >= 0.02 else 2

    def spell(effect: float) -> str:
        if effects.attrs["is_rate"] and math.isfinite(effect):
            return f"{100 * effect:+.{digits}f}"
        return "+" * bool(effect >= 0) + figure(effect)

    return spell


def title(effects: pd.DataFrame) -> str:
    """`Effect on visit, in percentage points, against 'No E-Mail'`."""
    unit = ", in percentage points," * effects.attrs["is_rate"]
    return f"Effect on {effects.attrs['of']}{unit} against {effects.attrs['control']!r}"


def finding(effects: pd.DataFrame) -> str:
    """Whether the effects differ between segments."""
    chance, of = effects.attrs["p_value"], effects.attrs["of"]
    if math.isnan(chance):
        return f"There is too little to tell whether the effect on {of} differs between segments."
    evidence = "p < 0.001" if chance < 0.001 else f"p = {chance:.2g}"
    if effects.attrs["differs"]:
        return f"The campaign's effect on {of} differs between segments ({evidence})."
    return f"Chance could explain how the effect on {of} differs between segments ({evidence})."


def overall(effects: pd.DataFrame, arm: object) -> str:
    """An arm's effect over all segments, if it may be shown."""
    effect, lower, upper = effects.attrs["overall"].get(arm, [math.nan] * 3)
    spell = effect_speller(effects)
    ends = f" ({spell(lower)} to {spell(upper)})" * math.isfinite(lower)
    return f"over all segments {spell(effect)}{ends}" * math.isfinite(effect)


def caveats(effects: pd.DataFrame) -> str:
    """When an effect is a cause, and why a figure is missing."""
    notes, imbalance = set(effects["note"]), effects.attrs["imbalance"]
    sentences = [
        "These are the campaign's own effects only if its arms were assigned at random.",
        about_imbalance(imbalance) + "."
        if imbalance
        else "The arms are balanced, in the mix of segments and in the modelled columns.",
        "Each is counted in the segment that they get when their own outcome is hidden."
        * effects.attrs["crossed"],
        "There is no interval where too few carry an arm's mean." * (TOO_FEW in notes),
        "An effect is withheld where it would give away the values of a few." * (WITHHELD in notes),
    ]
    return " ".join(filter(None, sentences))


def about_imbalance(imbalance: list[str]) -> str:
    """What arms that differ mean."""
    more = f" and {len(imbalance) - 4} more" * (len(imbalance) > 4)
    return (
        f"The arms differ in {', '.join(imbalance[:4])}{more}. Either they were not assigned alike "
        "at random, or the segments rest on a column that the campaign changed"
    )


def summary(effects: pd.DataFrame | None, noun: str) -> str:
    """A table for each arm, and what to make of them."""
    if effects is None:
        return ""
    lines, spell = [title(effects), wrap(finding(effects))], effect_speller(effects)
    for arm, rows in effects.groupby("arm", sort=False):
        own = rows.droplevel("arm")
        ends = own["lower"].map(spell) + " to " + own["upper"].map(spell)
        columns = {
            plural(noun): own["customers"].map("{:,}".format),
            "mean": own["mean"].map(mean_speller(effects)),
            "control": own["control_mean"].map(mean_speller(effects)),
            "effect": own["effect"].map(spell),
            "95% interval": ends.where(own["lower"].notna(), "–"),
        }
        lines += [", ".join(filter(None, [f"Arm {arm}", overall(effects, arm)])), *aligned(columns)]
    return "\n".join([*lines, wrap(caveats(effects))])
