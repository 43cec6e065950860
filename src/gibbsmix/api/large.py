"""A table that outgrows one machine: a sample of it is fitted, and all its rows are counted."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.core.arrays import Floats
from gibbsmix.core.subsets import spread_rows
from gibbsmix.core.words import wrap
from gibbsmix.outcomes.intervals import TAIL
from gibbsmix.segments.record import Segmentation
from gibbsmix.segments.scoring import score_part
from gibbsmix.tables import limits
from gibbsmix.tables.read.sources import as_frame
from gibbsmix.tables.read.values import as_numbers

SAMPLE_ROWS = 200_000
"""A segment of one customer in a thousand still has 200 of them."""
_PARTS_AT_ONCE = 16
"""Their scores are all in this process's memory."""


class Whole(NamedTuple):
    """A Dask DataFrame of which only a sample is fitted."""

    data: Any
    rows: int
    sampled: int

    @property
    def note(self) -> str:
        """What to tell of the sample."""
        rows = f"{self.sampled:,} of the {self.rows:,} rows"
        return f"The model was fitted to a random sample of {rows}."


def draw_sample(data: Any) -> tuple[pd.DataFrame, Whole | None]:
    """Rows of a Dask DataFrame, and the whole if they are not all.

    They are always the same, whatever the partitions, so a seed still gives one result.
    """
    from dask.base import compute
    from dask.delayed import delayed

    parts = data.to_delayed()
    starts = np.cumsum([0, *compute(*map(delayed(len), parts))])
    rows = spread_rows(starts[-1], min(SAMPLE_ROWS, limits.MAX_CELLS // max(data.shape[1], 1)))
    own = np.split(rows, rows.searchsorted(starts[1:-1]))
    pieces = [part.take(x - start) for part, x, start in zip(parts, own, starts, strict=False)]
    sample = pd.concat(compute(*pieces))
    if sample.index.name is None and not sample.index.is_unique:  # Each partition counts from 0.
        sample.index = pd.Index(rows)
    return sample, Whole(data, int(starts[-1]), len(rows)) if len(rows) < starts[-1] else None


class SampledFit(Fit):
    """The fit of a sample, whose segments are counted on the whole table. Saved, it is a `Fit`."""

    whole: Whole

    @classmethod
    def of(cls, fit: Fit, whole: Whole) -> "SampledFit":
        """The same fit, which knows the table that it was drawn from."""
        sampled = cls.__new__(cls)
        vars(sampled).update(vars(fit), whole=whole)
        return sampled

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, a sample of {self.whole.rows:,} rows>"

    def summary(self) -> str:
        """As `Fit.summary`, after a line on the sample."""
        return f"{wrap(self.whole.note)}\n{super().summary()}"

    def segments(
        self, n: int | str | None = None, like: Segments | None = None, **options: Any
    ) -> Segments:
        """As `Fit.segments`. It scores the whole table once."""
        # Two samples share ids only by chance, so who is new and who has gone cannot be told.
        like = replace(like, customers=None, assigned=None) if isinstance(like, Segments) else like
        segments = super().segments(n, like, **options)
        count_whole(segments, self.whole)
        return segments


def count_whole(
    segments: Segmentation, whole: Whole, keep: Callable[[pd.DataFrame], None] | None = None
) -> None:
    """Score every row, and put the sizes and shares in the profiles. `keep` is given the scores."""
    from dask.base import compute
    from dask.delayed import delayed

    model = delayed(replace(segments, customers=None), traverse=False)
    tasks = [delayed(_tally)(model, part, keep is not None) for part in whole.data.to_delayed()]
    totals, step = [], _PARTS_AT_ONCE if keep else len(tasks)
    for start in range(0, len(tasks), step):
        for scores, own in filter(None, compute(*tasks[start : start + step])):
            totals.append(own)
            if keep:
                keep(scores)
    (sizes, *sums), profiles = np.sum(totals, axis=0), segments.profiles
    profiles["customers"], counted = sizes.astype(np.int64), "Sizes"
    if segments.fitted("count").weights is None:  # Only the sample has weights.
        shares, counted = sizes / whole.rows, "Sizes and shares"
        margin = -ndtri(TAIL) * np.sqrt(shares * (1 - shares) / whole.rows)
        profiles["share"] = shares
        profiles["share_lower"], profiles["share_upper"] = shares - margin, shares + margin
        for name, own in zip(segments.amounts, sums, strict=True):
            shown = profiles[f"{name} share"].notna().to_numpy()
            profiles[f"{name} share"] = np.where(shown, own / own[shown].sum(), np.nan)
    segments.notes.append(f"{whole.note} {counted} count every row, and other figures the sample.")


def _tally(
    model: Segmentation, part: pd.DataFrame, with_scores: bool
) -> tuple[pd.DataFrame | None, Floats] | None:
    """A partition's scores, and by segment its rows and then the sum of each amount."""
    if part.empty:
        return None
    frame = as_frame(part)
    scores = score_part(model, frame)[0]
    labels = model.numbers.searchsorted(scores["segment"])
    columns = [None, *(np.nan_to_num(as_numbers(frame[name])) for name in model.amounts)]
    totals = np.array([np.bincount(labels, x, len(model)) for x in columns], np.float64)
    return scores if with_scores else None, totals
