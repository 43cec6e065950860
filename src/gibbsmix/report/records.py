"""What the text, the plots and the page are made from, beside a `Segmentation`."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import pandas as pd

from gibbsmix.core.convergence import Verdict
from gibbsmix.core.messages import Message
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.posterior.traces import KEstimate, estimate_k
from gibbsmix.segments.groups.search import NaturalGroups


@dataclass(frozen=True, eq=False)
class FitRecord:
    """One fit's draws, and how its run went."""

    posterior: Posterior
    natural: NaturalGroups
    verdict: Verdict
    complete: bool
    thin: int
    """Iterations per kept draw."""

    @property
    def converged(self) -> bool:
        """Whether the run ended, and within every limit."""
        return self.complete and self.verdict.converged

    @property
    def k_estimate(self) -> KEstimate:
        """What the run can say of K."""
        return estimate_k(self.posterior.draws.traces["k"], self.converged)

    @cached_property
    def relevance(self) -> "pd.Series[float]":
        """For each modelled column, the probability that it differs between clusters."""
        encoding = self.posterior.table.encoding
        found = pd.Series(self.posterior.relevance(), [*encoding.numeric, *encoding.categorical])
        for mix in encoding.mixes:  # Its parts share their axes' best.
            axes = [axis.name for axis in mix.axes]
            found = pd.concat([found.drop(axes), pd.Series(found[axes].max(), mix.parts)])
        if not (lone := self.posterior.table.unrelated).levels:
            return found
        cells = lone.encode(self.posterior.table.frame)
        return pd.concat([found, pd.Series(self.posterior.relevance(cells), lone.categorical)])


class ComparisonRecord(NamedTuple):
    """What a comparison found. The frames are the properties of `Comparison` with these names."""

    table: pd.DataFrame
    sensitivity: pd.DataFrame
    segments: pd.DataFrame
    labels: pd.DataFrame
    findings: list[str | Message]
    """The verdict's sentences, the headline first."""
    only_tiers: bool
    """Whether no prior's segments have a border that its posterior draws."""


class Compared(Protocol):
    """A `Comparison`, as a `Fit` may know it."""

    @property
    def record(self) -> ComparisonRecord: ...
