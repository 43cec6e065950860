"""The plain record of a segmentation, which `Segments` extends and the report reads."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Call, Message, Spelling
from gibbsmix.core.privacy import CROWD, Gate
from gibbsmix.core.words import plural, sentence
from gibbsmix.handover.rules import find_rules, overall_agreement
from gibbsmix.handover.scorecard import Scorecard
from gibbsmix.outcomes import summary
from gibbsmix.segments.allocation import Request, Wanted
from gibbsmix.segments.scorer import Scorer
from gibbsmix.segments.trust import REPEATABLE, REPLICABLE, CredibleBall
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.table import Table


class Guide(NamedTuple):
    """The outcome that segments were cut for."""

    name: str
    scale: str
    """The name, or "log" and the name."""
    explained: float
    """The share of its variance on that scale, cross-fitted."""


class Customers(NamedTuple):
    """What is known of the fitted rows. It is never saved with the segments."""

    labels: "pd.Series[int]"
    probabilities: pd.DataFrame
    table: Table
    credible_ball: CredibleBall
    request: Request
    crossed: pd.DataFrame | None = None
    """With a guide: each row's `outcome`, and its `segment` by a fit that did not see that."""

    @property
    def weights(self) -> Floats | None:
        """Their weights, if they have any."""
        return self.request.weights

    @property
    def frame(self) -> pd.DataFrame:
        """Their columns."""
        return self.table.frame

    @property
    def gate(self) -> Gate:
        """What may be shown of them."""
        return self.table.gate


class Numbered:
    """Whatever has a row of `profiles` for each segment."""

    profiles: pd.DataFrame

    def __len__(self) -> int:
        return len(self.profiles)

    @property
    def numbers(self) -> Ints:
        """The segments' numbers, in the order of `profiles`."""
        return self.profiles.index.to_numpy()

    @property
    def names(self) -> dict[int, str]:
        """Each segment's name, by number."""
        return dict(zip(self.numbers.tolist(), self.profiles["name"], strict=True))


@dataclass(eq=False, repr=False)
class Segmentation(Numbered):
    """Segments, numbered from 1, largest first.

    Attributes:
        profiles: A row per segment: its `name`; its `customers` and their `share`; a 95%
            interval for its share; its `stability` across chains, from 0 to 1; its `nearest`
            segment; the natural `group` that holds it; whether it is a `tier`; what sets it
            `apart`; its share of each amount, as `spend share`; each numeric column's `median`,
            `q25` and `q75`; and the share of each category, as `column=level`.
        ranks: For each modelled numeric column, the mean percentile of each segment's customers.
        natural_groups: How many groups most posterior draws agree on. None for a model of 0.1.0.
        replicability: The adjusted Rand index to expect between these segments and those from
            another sample of as many customers. NaN for a model of 0.1.0.
        repeatability: The same for another seed, with the number of segments free to change.
            NaN for one chain or a handful of draws.
        changing: The share of customers whom another seed is expected to put in another segment.
        amounts: The columns whose shares are in `profiles`, revenue first.
        noun: What a row is called.
        guide: After `outcome=`, its `name`, and the share of its variance that is `explained`.
        notes: What a reader should know of how the segments came about.
        new: After `like=`, the numbers of the segments that were not there before.
        vanished: After `like=`, the earlier segments that are gone, as number and name.
        migration: After `like=`, the customers by earlier segment and today's. Row 0 holds those
            who are new, and column 0 those who have gone. Column −k holds those who are in
            segment k only because a border moved.
    """

    profiles: pd.DataFrame
    ranks: pd.DataFrame
    repeatability: float
    notes: list[str]
    encoding: Encoding
    scorer: Scorer
    baseline: Floats
    requested: Wanted
    highest_number: int
    natural_groups: int | None = None
    replicability: float = math.nan
    changing: float = math.nan
    amounts: list[str] = field(default_factory=list)
    noun: str = "customer"
    guide: Guide | None = None
    new: list[int] = field(default_factory=list)
    vanished: dict[int, str] = field(default_factory=dict)
    migration: pd.DataFrame | None = None
    customers: Customers | None = None
    assigned: "pd.Series[int] | None" = None
    """For loaded segments, what each customer was given, where a run's folder tells."""
    found_rules: pd.DataFrame | None = None
    scorecard: Scorecard | None = None
    """This and the rules are made when first wanted, and are saved."""

    @property
    def from_posterior(self) -> bool:
        """Whether any border is between natural groups. Those of tiers come from the rows alone."""
        return len(self.scorer.tiers.centres) > 1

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
        """How far the segments move with another draw of the groups and resampled rows."""
        return self.fitted("credible_ball").credible_ball

    def fitted(self, what: str) -> Customers:
        """The fitted customers, or an error that says that `what` needs them."""
        if self.customers is None:
            raise InputError(
                f"saved segments hold no customers, so there is no {what}",
                "Use predict(data), or load the fit and call its segments()",
            )
        return self.customers

    def predict_proba(self, data: Any) -> pd.DataFrame:
        """Each row's probability of each segment.

        Args:
            data: A path, a DataFrame or an array. Columns are matched by name.

        Returns:
            A row for each, by id, and a column for each segment.
        """
        frame, ids = self.encoding.select(data)
        probabilities = self.scorer.probabilities(self.encoding.encode(frame))
        return pd.DataFrame(probabilities, ids, self.profiles.index, copy=False)

    def summarize(self, outcome: Any) -> pd.DataFrame:
        """An outcome among each segment's assigned customers.

        Args:
            outcome: A Series indexed by id, one value per row, a column of the fitted table, or
                a file or DataFrame with the id and one other column. Missing values are left out.

        Returns:
            A row per segment: its `customers` with a value, their `mean` with a 95% interval from
            `lower` to `upper`, its `lift` over the mean of all, and its `share` of the total.
            A figure that would give one customer's value away is NaN, and so is the interval of a
            mean that a few customers carry. `note` says which. `attrs["explained"]` is the share
            of the variance of `attrs["of"]`, the outcome or its log, that segments explain.
            For the outcome that guided the segments, each customer counts where a fit without
            their own outcome puts them.
        """
        fitted = self.fitted("outcome to summarize")
        ids, modelled = fitted.labels.index, len(self.scorer.mixtures.levels)
        refused = self.encoding.categorical[:modelled]
        values = summary.read_outcome(outcome, ids, fitted.frame, refused)
        labels = summary.fair_labels(values, fitted.labels, fitted.crossed)
        table = summary.summarize(values, labels, fitted.gate, fitted.weights)
        table.attrs["crossed"] = labels is not fitted.labels
        return table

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
            columns, survey = self.encoding.readable(fitted.frame), self.encoding.survey
            self.found_rules = find_rules(columns, fitted.labels, fitted.gate, survey)
        rules = self.profiles[["name"]].join(self.found_rules, how="inner")
        rules.attrs["agreement"] = overall_agreement(rules)
        return rules

    def _scored_columns(self) -> pd.DataFrame:
        frame = self.encoding.with_axes(self.fitted("columns").frame, shrunk=True)
        return frame[[*self.encoding.numeric, *self.encoding.categorical]]

    def verdict(self, spelling: Spelling = str) -> list[str]:
        """How far to trust the segments, and what they are made of.

        Args:
            spelling: How a further step is written. By default as in Python.

        Returns:
            Sentences, the most important first.
        """
        if len(self) > 1:
            return [*self._trust(), *self.notes]
        notes = self.notes or ["No group stands apart in the modelled columns."]
        more = Message(
            "One segment holds all", "To cut it into tiers, use ", Call("fit.segments", 4)
        )
        is_varied = bool(self.encoding.numeric) or len(self.encoding.categorical) > 2
        can_cut = is_varied and self.profiles["customers"].sum() >= 8 * CROWD and self.noun != "row"
        return [*notes, sentence(more, spelling)] if can_cut and not self.requested else notes

    def _trust(self) -> list[str]:
        index = "(adjusted Rand index: 1 is the same, 0 is chance)"
        found = []
        if not math.isnan(self.replicability):
            how = "much the same" if self.replicability >= REPLICABLE else "rather different"
            found.append(
                f"Another sample of as many {plural(self.noun)} should give {how} segments: "
                f"replicability is about {self.replicability:.2f} {index}."
            )
        if math.isnan(self.repeatability):
            return [*found, "Repeatability is not known: it takes several chains and more draws."]
        how = "the same" if self.repeatability >= REPEATABLE else "somewhat different"
        how = "much the same" if REPEATABLE <= self.repeatability < 0.995 else how
        figure = f"{self.repeatability:.2f}{'' if found else f' {index}'}"
        return [*found, f"Another seed should give {how} ones: repeatability is about {figure}."]
