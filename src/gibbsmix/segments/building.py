"""Number, name and describe the segments that were found."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.segments import drift, matching
from gibbsmix.segments.finding import Earlier, find
from gibbsmix.segments.migration import migration
from gibbsmix.segments.profiles import describe
from gibbsmix.segments.record import Customers, Segmentation
from gibbsmix.segments.scorer import Scorer
from gibbsmix.segments.trust import CredibleBall


def build_segments(posterior: Posterior, n: int | None, like: Segmentation | None) -> Segmentation:
    """See `Fit.segments`."""
    table, before, earlier = posterior.table, None, None
    n = None if n is None else check_count("the number of segments", n)
    if like is not None:
        if not isinstance(like, Segmentation):
            raise InputError(f"like must be earlier segments, got {type(like).__name__}")
        before, n = like.predict_proba(table.frame).to_numpy().argmax(axis=1), n or like.requested
        earlier = Earlier(before, like.scorer.tiers.group[before])
    found = find(posterior, n, earlier)
    labels, count = found.probabilities.argmax(axis=1), found.probabilities.shape[1]
    description, sizes = describe(table, labels, count), np.bincount(labels, minlength=count)
    is_tier = found.scorer.tiers.is_tier
    names = [
        f"tier: {name}" if tier else name
        for name, tier in zip(description.names, is_tier, strict=True)
    ]

    kept = {} if before is None else matching.match(before, labels)
    numbers, used = np.zeros(count, np.int64), 0 if like is None else like.highest_number
    for position in range(count):
        if like is not None and position in kept:
            numbers[position] = like.numbers[kept[position]]
            names[position] = like.names[numbers[position]]
        else:  # The number of a segment that has vanished is never used again.
            numbers[position] = used = used + 1
            if like is not None and names[position] in like.names.values():
                names[position] += f" ({used})"

    index, order = pd.Index(numbers, name="segment"), np.argsort(numbers)
    facts = {
        "name": names,
        "customers": sizes,
        "share": sizes / len(labels),
        "share_lower": found.share_intervals[0],
        "share_upper": found.share_intervals[1],
        "stability": found.stability,
        "nearest": pd.array(numbers[found.nearest] if count > 1 else [None], "Int64"),
        "tier": is_tier,
        "apart": description.apart,
    }
    profiles = pd.concat([pd.DataFrame(facts), description.figures], axis=1).set_axis(index)

    def by_id(positions: Ints) -> "pd.Series[int]":
        return pd.Series(numbers[positions], table.ids, name="segment")

    probabilities = pd.DataFrame(found.probabilities[:, order], table.ids, index[order], copy=False)
    ball = CredibleBall(found.radius, *map(by_id, found.bounds))
    segments = Segmentation(
        profiles=profiles.sort_index(),
        ranks=description.ranks.set_axis(index).sort_index(),
        repeatability=found.repeatability,
        notes=found.notes,
        encoding=table.encoding,
        scorer=Scorer(found.scorer.mixtures, found.scorer.votes, found.scorer.tiers.take(order)),
        baseline=drift.totals(table.cells, np.argsort(order)[labels], found.unusual, count),
        requested=n,
        highest_number=used,
        customers=Customers(by_id(labels), probabilities, table.frame, ball, table.gate),
    )
    if like is not None and before is not None:
        _note_changes(segments, like, like.numbers[before])
    return segments


def _note_changes(segments: Segmentation, like: Segmentation, predicted: Ints) -> None:
    segments.new = [number for number in segments.names if number not in like.names]
    segments.vanished = {n: name for n, name in like.names.items() if n not in segments.names}
    earlier = like.assigned if like.customers is None else like.labels
    segments.migration = migration(segments.labels, earlier, predicted)
    agreeing = np.mean(predicted == segments.labels.to_numpy())
    segments.notes = [
        *segments.notes,
        f"The earlier model puts {agreeing:.0%} of these customers in the same segment.",
        *(f"Segment {number} ({segments.names[number]}) is new." for number in segments.new),
        *(f"Segment {number} ({name}) has vanished." for number, name in segments.vanished.items()),
    ]
