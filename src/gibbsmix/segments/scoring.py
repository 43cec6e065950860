"""Scoring a table a part at a time, and what the parts say together of how it has changed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import DriftWarning, warn
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.segments import drift
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.short_form import Form
from gibbsmix.segments.units import other_units

Model = Segmentation | Form

_SAMPLED_ROWS = 500
"""Enough to see the shape of a column."""
_MOST_TOLD = 4


@dataclass(frozen=True)
class Seen:
    """What is kept of scored rows. Those of two parts add up."""

    totals: Floats
    """See `drift.totals`."""
    sample: pd.DataFrame
    """Of the modelled columns. Each row drew a random number, and the lowest are the index."""

    def __add__(self, other: "Seen") -> "Seen":
        sample = pd.concat([self.sample, other.sample]).sort_index(kind="stable")
        return Seen(self.totals + other.totals, sample.iloc[:_SAMPLED_ROWS])


class Drift(NamedTuple):
    """How scored rows differ from the fitted ones, in clauses."""

    faults: list[str]
    """What no change among the customers brings about, and what makes the scores wrong."""
    changes: list[str]

    @property
    def warning(self) -> DriftWarning | None:
        """What to tell the user, if anything."""
        if not (found := [*self.faults, *self.changes][:_MOST_TOLD]):
            return None
        remedy = (
            "Correct the data, since its segments are wrong" if self.faults else "Consider a refit"
        )
        return DriftWarning(f"The new data has drifted: {'; '.join(found)}", f"{remedy}.")


@one_blas_thread
def score_part(model: Model, data: Any) -> tuple[pd.DataFrame, Seen]:
    """The predictions for a DataFrame or an array, and what `find_drift` needs of it."""
    frame, ids = model.encoding.select(data)
    cells = model.encoding.encode(frame)
    probabilities, unusual = (
        model.score(frame, cells) if isinstance(model, Form) else model.scorer.score(cells)
    )
    best = probabilities.argmax(axis=1)
    chance = probabilities[np.arange(len(best)), best]
    scored = pd.DataFrame(
        {"segment": model.numbers[best], "probability": chance, "unusual": unusual}, ids
    )
    lots = np.random.default_rng(0).random(len(frame))
    drawn = np.argpartition(lots, min(_SAMPLED_ROWS, len(lots) - 1))[:_SAMPLED_ROWS]
    sample = frame.iloc[drawn][model.encoding.numeric].set_axis(lots[drawn])
    return scored, Seen(drift.totals(cells, best, unusual, len(model)), sample)


def score_parts(model: Model, parts: Iterable[Any]) -> Iterator[pd.DataFrame]:
    """The predictions for each part in turn. Drift is judged at the end, on them all."""
    seen = None
    for part in parts:
        scored, own = score_part(model, part)
        seen = own if seen is None else seen + own
        yield scored
    if seen and (warning := find_drift(model, seen).warning):
        warn(warning)


def for_workers(model: Model) -> Model:
    """Without the fitted customers, who are of no use to a worker."""
    return model if isinstance(model, Form) else replace(model, customers=None, assigned=None)


def find_drift(model: Model, seen: Seen) -> Drift:
    """Judge all the scored rows together."""
    encoding = model.encoding
    found = drift.compare(model.baseline, seen.totals, model.numbers, encoding)
    faults = [f"{name!r} is empty, or holds no known value" for name in found.emptied]
    if found.changes:
        mixtures = model.mixtures if isinstance(model, Form) else model.scorer.mixtures
        for name, factor in other_units(seen.sample, encoding, mixtures).items():
            size = f"{float(f'{max(factor, 1 / factor):.1g}'):,.0f} times"
            how = f"{size} {'larger' if factor > 1 else 'smaller'}"
            faults.append(f"{name!r} seems to be in other units, about {how} than when fitted")
    return Drift(faults, found.changes)
