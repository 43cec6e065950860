"""`Comparison`: fits of one table under several priors, and the way to every summary of them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.comparison import loo, movement, survival, verdict
from gibbsmix.comparison.bridge import bayes_factor
from gibbsmix.comparison.groups import Groups, lasting_groups
from gibbsmix.comparison.growth import KDraws
from gibbsmix.comparison.k_laws import KLaws
from gibbsmix.comparison.loo import Loo
from gibbsmix.comparison.movement import Movement
from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import ConvergenceWarning, warn
from gibbsmix.core.files import PathLike
from gibbsmix.core.messages import Message
from gibbsmix.core.partitions import adjusted_rand
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.core.words import sentence
from gibbsmix.report import comparison_text
from gibbsmix.report.records import ComparisonRecord
from gibbsmix.sampler.runs.executors import workers
from gibbsmix.segments.matching import share_moved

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
        k_rows: On how many rows K is compared: all, or a random subset on which it converges.
        complete: False if the comparison was interrupted. A prior with no draw yet is left out.
    """

    def __init__(
        self,
        fits: dict[str, Fit],
        subsample: tuple[int, list[KDraws]] | None = None,
        unfinished: Sequence[str] = (),
    ) -> None:
        self.fits, self.complete, self._unfinished = fits, not unfinished, list(unfinished)
        self._names = pd.Index(list(fits), name="name")
        self._posteriors = [fit.posterior for fit in fits.values()]
        priors = {name: fit.prior for name, fit in fits.items()}
        whole = [KDraws(fit.posterior.draws.traces["k"], fit.converged) for fit in fits.values()]
        self._whole_k = self._k = KLaws(self._posteriors[0].rows, priors, whole)
        if subsample:  # Fewer rows are worth it only if they determine K under more of the priors.
            fewer = KLaws(subsample[0], priors, subsample[1])
            self._k = max(self._k, fewer, key=lambda laws: len(laws.determined))
        self.k_rows = self._k.rows

    def __repr__(self) -> str:
        means = self._k.determined
        k = f"mean of K from {min(means):.1f} to {max(means):.1f}" if means else "K not determined"
        rows = self._posteriors[0].rows
        where = f" on {self.k_rows:,} of them" if self.k_rows < rows else ""
        state = (
            "converged" if self.converged else "not converged" if self.complete else "incomplete"
        )
        return f"<Comparison of {len(self.fits)} priors on {rows:,} rows, {state}: {k}{where}>"

    @property
    def seed(self) -> int:
        """The seed that gives this comparison, also where none was given."""
        return self._posteriors[0].seed

    @property
    def converged(self) -> bool:
        """Whether every fit has converged, on all rows."""
        return self.complete and all(fit.converged for fit in self.fits.values())

    def warn(self) -> None:
        """Raise one `ConvergenceWarning` unless every fit has converged."""
        if message := self._about_convergence():
            warn(ConvergenceWarning(message.cause, *message.remedy))

    def _about_convergence(self) -> Message | None:
        converged = pd.Series([fit.converged for fit in self.fits.values()], self._names)
        return verdict.about_convergence(converged, self._unfinished)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each prior. Bayes factors and distances are against the first.

        The manual's page on priors describes each column.
        """
        fits, first = list(self.fits.values()), self.fits[self._names[0]]
        models = [(str(fit.prior), str(fit.base), fit.converged) for fit in fits]
        table = pd.DataFrame(models, self._names, ["prior", "base", "converged"])
        laws = self.groups_posterior()
        table["groups"], table["groups_probability"] = laws.idxmax(), laws.max()
        table["groups_agreed"] = [not fit.natural.is_disputed for fit in fits]
        table = table.join(self._whole_k.figures())
        compared = self._k.figures().assign(k_rows=self.k_rows)
        table = table.join(compared.add_prefix("compared_"))
        table = table.join(loo.loo_table(self._loos, self._posteriors[0].rows))
        factors = self._each(
            lambda fit: bayes_factor(
                fit.posterior, first.posterior, fit.converged and first.converged
            )
        )
        columns = ["log_bayes_factor", "log_bayes_factor_mcse", "bayes_factor_note"]
        table = table.join(pd.DataFrame(factors, self._names, columns))
        table["clusters"] = [labels.max() + 1 for labels in self._partitions]
        table["adjusted_rand"] = [adjusted_rand(self._partitions[0], x) for x in self._partitions]
        table["segments"] = [len(segments) for segments in self.segmentations.values()]
        for aspect, (between, noise) in self._movements.items():
            table[_DISTANCES[aspect]], table[f"{_DISTANCES[aspect]}_seeds"] = between[0], noise
        return table

    def groups_posterior(self) -> pd.DataFrame:
        """The law of the number of natural groups, on all rows.

        Returns:
            For each number, a column for each prior.
        """
        laws = dict(zip(self.fits, self._each(lambda fit: fit.natural.law()), strict=True))
        return pd.DataFrame(laws).sort_index().fillna(0.0)

    def k_posterior(self) -> pd.DataFrame:
        """The law of K among `k_rows` rows, after the data.

        Returns:
            For each K, a column for each prior. Where K is not determined, these are only shares
            of the draws.
        """
        return self._k.after()

    def k_prior(self) -> pd.DataFrame:
        """The law of K among `k_rows` rows, before the data.

        Returns:
            For each K that was drawn or is at all likely, a column for each prior.
        """
        return self._k.before()

    @cached_property
    def loo(self) -> pd.DataFrame:
        """For each prior, each scored row's `elpd` and whether it is `unreliable`, by position."""
        rows = pd.Index(loo.scored_rows(self._posteriors), name="row")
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
        """An outcome by segment, under each prior.

        Args:
            outcome: As in `Segments.summarize`.

        Returns:
            That method's table for each prior, with segments in the first prior's numbers.
        """
        return survival.summarize(self.segmentations, outcome)

    @cached_property
    def groups(self) -> Groups:
        """The natural groups that every prior keeps apart: their `labels` and `mixing`."""
        return lasting_groups(self._posteriors, self._each(lambda fit: fit.natural.of_rows()))

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The verdict as data: a row each for `k`, `partition`, `density` and `segments`.

        `finding` is "holds", "depends somewhat", "depends strongly" or "unclear". It rests on the
        `distance` between the priors `one` and `other`, beside that `between_seeds`.
        """
        return verdict.sensitivity(self._movements, list(self.fits))

    @property
    def verdict(self) -> dict[str, str]:
        """Plain sentences by topic, in reading order, starting with the `headline`."""
        return {topic: sentence(finding) for topic, finding in self._findings.items()}

    @cached_property
    def _findings(self) -> dict[str, str | Message]:
        table = self.table
        sentences: dict[str, str | Message | None]
        sentences = {"headline": "With one prior there is nothing to compare."}
        if len(table) > 1:
            found = dict(self.sensitivity.iterrows())
            noun = self.segmentations[self._names[0]].noun
            tested = self.sensitivity.drop(index=["segments"] * self._only_tiers)
            headline = verdict.headline(tested, self.groups, self.k_rows)
            sentences = {
                "headline": f"{verdict.about_number(table)} {headline}",
                "groups": verdict.about_groups(self.groups),
                "segments": verdict.ONLY_TIERS
                if self._only_tiers
                else verdict.about_segments(found["segments"], self.segments, noun),
                "k": verdict.about_k(found["k"], table, self._posteriors[0].rows),
                "partition": verdict.about_partition(found["partition"]),
                "density": verdict.about_density(found["density"]),
                "prediction": verdict.about_prediction(table, len(self.loo), len(self.labels)),
                "evidence": verdict.about_evidence(table),
            }
        sentences["convergence"] = self._about_convergence()
        return {topic: text for topic, text in sentences.items() if text}

    @property
    def record(self) -> ComparisonRecord:
        """What the report is made from."""
        frames = self.table, self.sensitivity, self.segments, self.labels
        return ComparisonRecord(*frames, list(self._findings.values()), self._only_tiers)

    def summary(self) -> str:
        """The comparison for reading.

        Returns:
            A page of text: the verdict, the main figures and the priors.
        """
        return comparison_text.summary(self.record, self.seed, str)

    def to_arviz(self) -> dict[str, Any]:
        """Export every fit for ArviZ.

        Returns:
            Each prior's `Fit.to_arviz()` by name, which is what `az.compare` takes.
        """
        segments = self.segmentations
        return {name: fit.to_arviz(segments=segments[name]) for name, fit in self.fits.items()}

    def report(
        self,
        path: PathLike,
        segments: Segments | None = None,
        outcome: Any = None,
        *,
        title: str | None = None,
    ) -> None:
        """Write the first fit's report with this comparison in it.

        Args:
            path: The file.
            segments: The first fit's segments, if not the default ones.
            outcome: A value to average in each segment, as in `Segments.summarize`.
            title: What the table is called.
        """
        segments = self.segmentations[self._names[0]] if segments is None else segments
        next(iter(self.fits.values())).report(path, segments, outcome, self, title=title)

    def plot_k(self, *, prior: bool = False, ax: "Axes | None" = None) -> "Axes":
        """Draw the posterior of K among `k_rows` rows, under each prior.

        Args:
            prior: Draw the priors themselves.
            ax: Where to draw. By default, a new figure.

        Returns:
            The axes.
        """
        from gibbsmix.report.cluster_plots import plot_laws

        laws = self.k_prior() if prior else self.k_posterior()
        if not prior:
            notes = ["" if fit.converged else " (not converged)" for fit in self._k.fits]
            laws = laws.set_axis(laws.columns + notes, axis=1)
        ax = plot_laws(laws, "prior" if prior else "posterior", ax)
        if self.k_rows < self._posteriors[0].rows:
            ax.set_xlabel(f"{ax.get_xlabel()}, on {self.k_rows:,} of the rows")
        return ax

    def _repr_html_(self) -> str:
        from gibbsmix.report.page import render

        return render("notebook", comparison=self)

    def _each(self, function: Callable[[Fit], Result]) -> list[Result]:
        with workers(None) as threads:
            return list(threads.map(function, self.fits.values()))

    @property
    def _only_tiers(self) -> bool:
        return all(len(own) > 1 and not own.from_posterior for own in self.segmentations.values())

    @cached_property
    def _partitions(self) -> list[Ints]:
        return self._each(Fit.partition)

    @cached_property
    def _loos(self) -> dict[str, Loo]:
        rows = loo.scored_rows(self._posteriors)
        values = self._each(lambda fit: loo.likelihoods(fit.posterior, rows))
        # Not in threads: silencing ArviZ's warnings changes the state of the whole process.
        return dict(zip(self.fits, map(loo.leave_one_out, values), strict=True))

    @cached_property
    def _movements(self) -> dict[str, Movement]:
        points = movement.predictive_points(self._posteriors)
        densities = self._each(lambda fit: movement.half_densities(fit.posterior, points))
        partitions = self._each(lambda fit: movement.half_partitions(fit.posterior))
        segments = movement.measure(list(self.labels.to_numpy().T), [], share_moved)
        changing = np.array([own.changing for own in self.segmentations.values()])
        return {
            "k": movement.k_movement(self._k.fits),
            "partition": movement.measure(self._partitions, partitions, share_moved),
            "density": movement.density_movement(np.array(densities)),
            "segments": segments._replace(noise=changing),
        }
