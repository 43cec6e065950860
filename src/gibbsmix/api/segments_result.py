"""`Segments`: a few groups of customers, and the model that scores new ones."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import DriftWarning, InputError
from gibbsmix.core.files import Contents, PathLike
from gibbsmix.core.words import counted, wrap
from gibbsmix.segments import drift, outcomes
from gibbsmix.segments.choice import REPEATABLE
from gibbsmix.segments.scorer import Scorer, pack_scorer, unpack_scorer
from gibbsmix.segments.trust import CredibleBall
from gibbsmix.storage import netcdf
from gibbsmix.storage.tables import frame_from_bytes, frame_to_bytes
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.read.reader import read_chunks
from gibbsmix.tables.read.sources import is_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CHUNK_ROWS = 200_000


class Customers(NamedTuple):
    """What is known of the fitted rows. It is never saved with the segments."""

    labels: "pd.Series[int]"
    probabilities: pd.DataFrame
    frame: pd.DataFrame
    credible_ball: CredibleBall


@dataclass(eq=False, repr=False)
class Segments:
    """From `fit.segments()` or `gm.load`. Segments are numbered from 1, largest first.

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
        migration: After `like=`, the customers by earlier segment and today's.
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

    def rename(self, names: Mapping[int, str]) -> "Segments":
        """Replace some names, and return the segments, which are updated."""
        if unknown := set(names) - set(self.names):
            raise InputError(f"there is no segment {unknown.pop()!r}; they are {list(self.names)}")
        self.profiles["name"] = [str(name) for name in (self.names | dict(names)).values()]
        return self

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

    def summarize(self, outcome: Any) -> pd.DataFrame:
        """The `mean` of an outcome among each segment's assigned customers, with a 95% interval.

        The outcome is a Series indexed by id, one value per row, a column of the fitted table, or
        a file or DataFrame with the id and one other column. Missing values are left out.
        """
        fitted = self.fitted("outcome to summarize")
        return outcomes.summarize(outcome, fitted.labels, fitted.frame)

    def predict_proba(self, data: Any) -> pd.DataFrame:
        """Each row's probability of each segment."""
        frame, ids = self.encoding.select(data)
        probabilities, _ = self.scorer.score(self.encoding.encode(frame))
        return pd.DataFrame(probabilities, ids, self.profiles.index, copy=False)

    def predict(self, data: Any) -> Any:
        """Each row's `segment`, its `probability`, and whether the row is `unusual`.

        The data is a path, a DataFrame, an array or a Dask DataFrame, which stays lazy. Columns are
        matched by name. A row's answer depends on that row alone.

        Warns:
            DriftWarning: The rows, taken together, differ from the fitted ones.
        """
        if hasattr(data, "map_partitions"):
            types = {"segment": np.int64, "probability": np.float64, "unusual": np.bool_}
            return data.map_partitions(replace(self, customers=None)._predict_partition, meta=types)
        chunks = read_chunks(data, CHUNK_ROWS) if is_path(data) else [data]
        return pd.concat(self.predict_chunks(chunks))

    def predict_chunks(self, chunks: Iterable[Any]) -> Iterator[pd.DataFrame]:
        """`predict` for each part of a table in turn. Drift is judged at the end, on them all."""
        seen = np.zeros_like(self.baseline)
        for chunk in chunks:
            scored, totals = self.score_chunk(chunk)
            seen += totals
            yield scored
        self.check_drift(seen)

    def score_chunk(self, data: Any) -> tuple[pd.DataFrame, Floats]:
        """Predictions, and sums for `check_drift` that add up over chunks."""
        frame, ids = self.encoding.select(data)
        cells = self.encoding.encode(frame)
        probabilities, unusual = self.scorer.score(cells)
        best = probabilities.argmax(axis=1)
        chance = probabilities[np.arange(len(best)), best]
        scored = pd.DataFrame(
            {"segment": self.numbers[best], "probability": chance, "unusual": unusual}
        )
        return scored.set_axis(ids), drift.totals(cells, best, unusual, len(self))

    def check_drift(self, seen: Floats) -> None:
        """Warn if rows with these sums differ from the fitted ones."""
        columns = self.encoding.numeric, self.encoding.categorical
        if found := drift.changes(self.baseline, seen, self.numbers, *columns):
            message = f"The new data has drifted: {'; '.join(found[:4])}. Consider a refit."
            warnings.warn(message, DriftWarning, stacklevel=4)

    def _predict_partition(self, frame: pd.DataFrame) -> pd.DataFrame:
        if frame.empty:
            return pd.DataFrame({"segment": 0, "probability": 0.0, "unusual": False}, frame.index)
        return self.score_chunk(frame)[0].set_axis(frame.index)

    def plot_profiles(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw where each segment lies in each modelled numeric column, as a mean percentile."""
        from gibbsmix.report.segment_plots import plot_profiles

        return plot_profiles(self, ax)

    def plot_map(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a smoothed map of the customers, paler where their segment is uncertain."""
        from gibbsmix.report.segment_plots import plot_map

        return plot_map(self, ax)

    def plot_migration(self, *, ax: "Axes | None" = None) -> "Axes":
        """After `like=`, draw the flow of customers from the earlier segments to these."""
        from gibbsmix.report.segment_plots import plot_migration

        return plot_migration(self, ax)

    def _repr_html_(self) -> str:
        from gibbsmix.report.page import render

        return render("notebook", segments=self)

    def save(self, path: PathLike) -> None:
        """Write the profiles and the scoring model as netCDF. The file reveals no customer."""
        names = "repeatability", "notes", "requested", "highest_number", "new"
        facts = {name: getattr(self, name) for name in names}
        facts |= {"encoding": self.encoding.to_dict(), "vanished": list(self.vanished.items())}
        frames = {"profiles": self.profiles, "ranks": self.ranks}
        if self.migration is not None:
            frames["migration"] = self.migration.rename(columns=str)
        arrays = {name: frame_to_bytes(frame) for name, frame in frames.items()}
        segments = Contents(facts, {**arrays, "baseline": self.baseline})
        netcdf.save(path, "segments", {"segments": segments, "scorer": pack_scorer(self.scorer)})


def unpack_segments(parts: dict[str, Contents]) -> Segments:
    """The inverse of `Segments.save`."""
    facts, arrays = dict(parts["segments"].facts), dict(parts["segments"].arrays)
    encoding, baseline = Encoding.from_dict(facts.pop("encoding")), arrays.pop("baseline")
    levels = np.array([len(names) for names in encoding.levels.values()], np.int32)
    frames = {name: frame_from_bytes(array) for name, array in arrays.items()}
    moves = frames["migration"].rename(columns=int) if "migration" in frames else None
    scorer = unpack_scorer(parts["scorer"], len(encoding.numeric), levels)
    facts |= {"vanished": dict(facts["vanished"]), "migration": moves, "baseline": baseline}
    return Segments(frames["profiles"], frames["ranks"], encoding=encoding, scorer=scorer, **facts)
