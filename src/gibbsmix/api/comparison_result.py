"""`Comparison`: fits of one table under several priors, and the way to every summary of them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.comparison import loo, movement, survival, verdict
from gibbsmix.comparison.bridge import bayes_factor
from gibbsmix.comparison.groups import Groups, lasting_groups
from gibbsmix.comparison.loo import Loo
from gibbsmix.comparison.movement import Movement
from gibbsmix.comparison.replicates import some_rows
from gibbsmix.core.arrays import Ints
from gibbsmix.core.convergence import mcse
from gibbsmix.core.errors import ConvergenceWarning, warn
from gibbsmix.core.files import PathLike
from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.posterior.posterior import CREDIBLE
from gibbsmix.report import comparison_text
from gibbsmix.report.records import ComparisonRecord
from gibbsmix.sampler.runs.executors import workers

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Result = TypeVar("Result")

_DISTANCES = {
    "k": "k_tv",
    "partition": "rows_moved",
    "density": "density_tv",
    "segments": "customers_moved",
}


@one_blas_thread.throughout
class Comparison:
    """The result of `gm.compare`. Each summary is computed when first used, and then kept.

    Attributes:
        fits: Each prior's `Fit`, by name. The first is the reference.
    """

    def __init__(self, fits: dict[str, Fit]) -> None:
        self.fits = fits
        self._names = pd.Index(list(fits), name="name")
        self._posteriors = [fit.posterior for fit in fits.values()]

    def __repr__(self) -> str:
        means = [fit.k.mean() for fit in self.fits.values()]
        return (
            f"<Comparison of {len(means)} priors on {self._posteriors[0].rows:,} rows: "
            f"mean of K from {min(means):.1f} to {max(means):.1f}, "
            f"{'' if self.converged else 'not '}converged>"
        )

    @property
    def seed(self) -> int:
        """The seed that gives this comparison, also where none was given."""
        return self._posteriors[0].seed

    @property
    def converged(self) -> bool:
        """Whether every fit has converged."""
        return all(fit.converged for fit in self.fits.values())

    def warn(self) -> None:
        """Raise one `ConvergenceWarning` unless every fit has converged."""
        converged = pd.DataFrame({"converged": [fit.converged for fit in self.fits.values()]})
        if message := verdict.about_convergence(converged.set_index(self._names)):
            warn(ConvergenceWarning(message))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each prior. Bayes factors and distances are against the first.

        The manual's page on priors describes each column.
        """
        table = pd.DataFrame(self._each(_describe), self._names)
        table = table.join(loo.loo_table(self._loos, self._posteriors[0].rows))
        factors = self._each(lambda fit: bayes_factor(fit.posterior, self._posteriors[0]))
        columns = ["log_bayes_factor", "log_bayes_factor_mcse", "bayes_factor_note"]
        table = table.join(pd.DataFrame(factors, self._names, columns))
        table["clusters"] = [labels.max() + 1 for labels in self._partitions]
        table["adjusted_rand"] = [adjusted_rand(self._partitions[0], x) for x in self._partitions]
        table["segments"] = [len(segments) for segments in self.segmentations.values()]
        for aspect, (between, noise) in self._movements.items():
            table[_DISTANCES[aspect]], table[f"{_DISTANCES[aspect]}_seeds"] = between[0], noise
        return table

    def k_posterior(self) -> pd.DataFrame:
        """The posterior probability of each K, with a column for each prior."""
        return self._laws_of_k("posterior")

    def k_prior(self) -> pd.DataFrame:
        """The prior probability of each K, on the same index."""
        return self._laws_of_k("prior")

    @cached_property
    def loo(self) -> pd.DataFrame:
        """For each prior, each scored row's `elpd` and whether it is `unreliable`, by position."""
        rows = pd.Index(some_rows(self._posteriors[0], loo.MOST_ROWS), name="row")
        parts: dict[str, dict[str, Any]] = {
            "elpd": {name: result.pointwise for name, result in self._loos.items()},
            "unreliable": {name: result.unreliable for name, result in self._loos.items()},
        }
        return pd.concat({key: pd.DataFrame(part, rows) for key, part in parts.items()}, axis=1)

    @cached_property
    def segmentations(self) -> dict[str, Segments]:
        """Each prior's own `fit.segments()`, in its own numbers."""
        return dict(zip(self.fits, self._each(Fit.segments), strict=True))

    @cached_property
    def labels(self) -> pd.DataFrame:
        """Each customer's segment under each prior, in the first prior's numbers."""
        return survival.common_labels(self.segmentations)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """For each of the first prior's segments: whether it `survives` every prior.

        `jaccard` is its least overlap with its match, which is `weakest_under` that prior. `moved`
        is the share of its `customers` whom any prior puts elsewhere.
        """
        return survival.survival(self.segmentations[self._names[0]], self.labels)

    def summarize(self, outcome: Any) -> pd.DataFrame:
        """`Segments.summarize` for each prior and segment, in the first prior's numbers."""
        return survival.summarize(self.segmentations, outcome)

    @cached_property
    def groups(self) -> Groups:
        """The `labels` of the groups that stay apart under every prior, and their `mixing`."""
        return lasting_groups(self._posteriors, self._partitions[0])

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The verdict as data: a row each for `k`, `partition`, `density` and `segments`.

        `finding` is "holds", "depends somewhat", "depends strongly" or "unclear". It rests on the
        `distance` between the priors `one` and `other`, beside that `between_seeds`.
        """
        return verdict.sensitivity(self._movements, list(self.fits))

    @cached_property
    def verdict(self) -> dict[str, str]:
        """Plain sentences by topic, in reading order, starting with the `headline`."""
        table = self.table
        sentences = {"headline": "With one prior there is nothing to compare."}
        if len(table) > 1:
            found = dict(self.sensitivity.iterrows())
            sentences = {
                "headline": verdict.headline(self.sensitivity, self.groups),
                "segments": verdict.about_segments(found["segments"], self.segments),
                "groups": verdict.about_groups(self.groups),
                "k": verdict.about_k(found["k"], table),
                "partition": verdict.about_partition(found["partition"]),
                "density": verdict.about_density(found["density"]),
                "prediction": verdict.about_prediction(table),
                "evidence": verdict.about_evidence(table),
            }
        sentences["convergence"] = verdict.about_convergence(table)
        return {topic: text for topic, text in sentences.items() if text}

    @property
    def record(self) -> ComparisonRecord:
        """What the report is made from."""
        frames = self.table, self.sensitivity, self.segments, self.labels
        return ComparisonRecord(*frames, list(self.verdict.values()))

    def summary(self) -> str:
        """A page of text: the verdict, the priors and the main figures."""
        return comparison_text.summary(self._posteriors[0], self.table, self.verdict)

    def report(
        self,
        path: PathLike,
        segments: Segments | None = None,
        outcome: Any = None,
        *,
        title: str | None = None,
    ) -> None:
        """Write the first fit's report with this comparison in it. See `Fit.report`."""
        next(iter(self.fits.values())).report(path, segments, outcome, self, title=title)

    def plot_k(self, *, prior: bool = False, ax: "Axes | None" = None) -> "Axes":
        """Draw the posterior of K under each prior, or with `prior=True` the priors themselves."""
        from gibbsmix.report.cluster_plots import plot_laws

        which = "prior" if prior else "posterior"
        return plot_laws(self._laws_of_k(which), which, ax)

    def _repr_html_(self) -> str:
        from gibbsmix.report.page import render

        return render("notebook", comparison=self)

    def _each(self, function: Callable[[Fit], Result]) -> list[Result]:
        with workers(None) as threads:
            return list(threads.map(function, self.fits.values()))

    @cached_property
    def _k_tables(self) -> list[pd.DataFrame]:
        return [fit.k_posterior() for fit in self.fits.values()]

    def _laws_of_k(self, column: str) -> pd.DataFrame:
        laws = {name: table[column] for name, table in zip(self.fits, self._k_tables, strict=True)}
        return pd.DataFrame(laws).fillna(0.0)

    @cached_property
    def _partitions(self) -> list[Ints]:
        return self._each(Fit.partition)

    @cached_property
    def _loos(self) -> dict[str, Loo]:
        rows = some_rows(self._posteriors[0], loo.MOST_ROWS)
        values = self._each(lambda fit: loo.likelihoods(fit.posterior, rows))
        # Not in threads: silencing ArviZ's warnings changes the state of the whole process.
        return dict(zip(self.fits, map(loo.leave_one_out, values), strict=True))

    @cached_property
    def _movements(self) -> dict[str, Movement]:
        points = movement.predictive_points(self._posteriors)
        densities = self._each(lambda fit: movement.half_densities(fit.posterior, points))
        partitions = self._each(lambda fit: movement.half_partitions(fit.posterior))
        segments = self._each(lambda fit: survival.half_segments(fit.posterior))
        labels = list(self.labels.to_numpy().T)
        return {
            "k": movement.k_movement(self._posteriors),
            "partition": movement.measure(self._partitions, partitions, movement.share_moved),
            "density": movement.density_movement(np.array(densities)),
            "segments": movement.measure(labels, segments, movement.share_moved),
        }


def _describe(fit: Fit) -> dict[str, Any]:
    prior, k = fit.prior.k_summary(fit.posterior.rows), fit.posterior.draws.traces["k"]
    ends = np.quantile(fit.k, [(1 - CREDIBLE) / 2, (1 + CREDIBLE) / 2], method="inverted_cdf")
    return {
        "prior": str(fit.prior),
        "base": str(fit.base),
        "prior_k_mean": prior["mean"],
        "prior_k_sd": prior["sd"],
        "k_mean": k.mean(),
        "k_mcse": mcse(k),
        "k_lower": int(ends[0]),
        "k_upper": int(ends[1]),
        "converged": fit.converged,
    }
