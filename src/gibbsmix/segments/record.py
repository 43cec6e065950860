"""The plain record of a segmentation, which `Segments` extends and the report reads."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import Gate
from gibbsmix.core.words import counted, wrap
from gibbsmix.segments.choice import REPEATABLE
from gibbsmix.segments.handover.rules import find_rules, overall_agreement
from gibbsmix.segments.handover.scorecard import Scorecard
from gibbsmix.segments.scorer import Scorer
from gibbsmix.segments.trust import CredibleBall
from gibbsmix.tables.encode.encoding import Encoding


class Customers(NamedTuple):
    """What is known of the fitted rows. It is never saved with the segments."""

    labels: "pd.Series[int]"
    probabilities: pd.DataFrame
    frame: pd.DataFrame
    credible_ball: CredibleBall
    gate: Gate


@dataclass(eq=False, repr=False)
class Segmentation:
    """Segments, numbered from 1, largest first.

    Attributes:
        profiles: A row per segment: its `name`; its `customers` and their `share`; a 95% credible
            interval for its share; its `stability` across chains, from 0 to 1; its `nearest`
            segment; whether it is a `tier`; what sets it `apart`; each numeric column's `median`,
            `q25` and `q75`; and the share of each category, as `column=level`.
        ranks: For each modelled numeric column, the mean percentile of each segment's customers.
        repeatability: The adjusted Rand index to expect between these segments and another seed's.
            NaN for one chain or a handful of draws.
        notes: What a reader should know of how the segments came about.
        new: After `like=`, the numbers of the segments that were not there before.
        vanished: After `like=`, the earlier segments that are gone, as number and name.
        migration: After `like=`, the customers by earlier segment and today's. Row 0 holds those
            who are new, and column 0 those who have gone.
    """

    profiles: pd.DataFrame
    ranks: pd.DataFrame
    repeatability: float
    notes: list[str]
    encoding: Encoding
    scorer: Scorer
    baseline: Floats
    requested: int | None
    highest_number: int
    new: list[int] = field(default_factory=list)
    vanished: dict[int, str] = field(default_factory=dict)
    migration: pd.DataFrame | None = None
    customers: Customers | None = None
    assigned: "pd.Series[int] | None" = None
    """For loaded segments, what each customer was given, where a run's folder tells."""
    found_rules: pd.DataFrame | None = None
    scorecard: Scorecard | None = None
    """This and the rules are made when first wanted, and are saved."""

    def __len__(self) -> int:
        return len(self.profiles)

    def __repr__(self) -> str:
        return self.summary()

    @property
    def numbers(self) -> Ints:
        """The segments' numbers, in the order of `profiles`."""
        return self.profiles.index.to_numpy()

    @property
    def names(self) -> dict[int, str]:
        """Each segment's name, by number."""
        return dict(zip(self.numbers.tolist(), self.profiles["name"], strict=True))

    @property
    def labels(self) -> "pd.Series[int]":
        """Each fitted customer's most probable segment, by id."""
        return self.fitted("labels").labels

    @property
    def probabilities(self) -> pd.DataFrame:
        """Each fitted customer's probability of each segment."""
        return self.fitted("probabilities").probabilities

    @property
    def credible_ball(self) -> CredibleBall:
        """How far the posterior's partitions of the customers lie from these segments."""
        return self.fitted("credible_ball").credible_ball

    def fitted(self, what: str) -> Customers:
        """The fitted customers, or an error that says that `what` needs them."""
        if self.customers is None:
            raise InputError(
                f"saved segments hold no customers, so there is no {what}. "
                "Use predict(data), or load the fit and call its segments()"
            )
        return self.customers

    def rules(self) -> pd.DataFrame:
        """A few readable conditions for each segment, in the file's units.

        Returns:
            A row per rule, indexed by segment: its `name`, the `rule`, the `customers` who meet
            it, the share of those who are in the segment (`agreement`), and the share of the
            segment who meet it (`coverage`). Every customer meets one rule. The agreement over
            all of them is in `attrs["agreement"]`.
        """
        if self.found_rules is None:
            fitted = self.fitted("rules")
            self.found_rules = find_rules(self._scored_columns(), fitted.labels, fitted.gate)
        rules = self.profiles[["name"]].join(self.found_rules, how="inner")
        rules.attrs["agreement"] = overall_agreement(rules)
        return rules

    def _scored_columns(self) -> pd.DataFrame:
        return self.fitted("columns").frame[[*self.encoding.numeric, *self.encoding.categorical]]

    def verdict(self) -> list[str]:
        """How far to trust the segments, in sentences."""
        if len(self) == 1:
            return self.notes or [
                "The data is one population: no group stands apart from the rest."
            ]
        if math.isnan(self.repeatability):
            return [
                "Repeatability is not known: it takes several chains and more draws.",
                *self.notes,
            ]
        agreement = (
            f"another run should agree at about {self.repeatability:.2f} (adjusted Rand index)"
        )
        if self.repeatability >= REPEATABLE:
            return [f"The segments are repeatable: {agreement}.", *self.notes]
        advice = "Trust only customers with a high probability, or ask for fewer segments."
        return [f"Repeatability is low: {agreement}. {advice}", *self.notes]

    def summary(self) -> str:
        """The segments and the verdict as text."""
        lines = [counted(len(self), "segment"), "      customers  share  stability  name"]
        shown = self.profiles[["customers", "share", "stability", "name"]]
        for number, customers, share, stability, name in shown.itertuples():
            lines.append(f"{number:4d}  {customers:9,d}  {share:5.0%}  {stability:9.2f}  {name}")
        return "\n".join([*lines, "", *map(wrap, self.verdict())])
