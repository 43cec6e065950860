"""Which of the first prior's segments the other priors find too.

Each prior's segments are found afresh and matched afterwards. `like=` would favour the first
prior's grouping, and so hide the very differences that are sought.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from gibbsmix.segments.matching import match
from gibbsmix.segments.record import Segmentation

LEAST_JACCARD = 0.75
"""A segment survives where its match holds this share of the customers who are in either."""


def common_numbers(segments: Mapping[str, Segmentation]) -> dict[str, dict[int, int]]:
    """Each prior's numbers as the first prior's. A segment with no match gets a new one."""
    first = next(iter(segments.values()))
    numbers, used = {}, first.highest_number
    for name, own in segments.items():
        numbers[name] = match(first.labels.to_numpy(), own.labels.to_numpy())
        for number in own.names:
            if number not in numbers[name]:
                numbers[name][number] = used = used + 1
    return numbers


def common_labels(segments: Mapping[str, Segmentation]) -> pd.DataFrame:
    """Each customer's segment under each prior, in the first prior's numbers."""
    numbers = common_numbers(segments)
    columns = {name: own.labels.map(numbers[name]).to_numpy() for name, own in segments.items()}
    return pd.DataFrame(columns, next(iter(segments.values())).labels.index)


def survival(first: Segmentation, labels: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the first prior's segments, given `common_labels`."""
    rows, values = {}, labels.to_numpy()
    for number, name in first.names.items():
        inside = values == number
        own = inside[:, :1]
        jaccard = (inside & own).sum(axis=0) / (inside | own).sum(axis=0).clip(1)
        rows[number] = (
            name,
            int(own.sum()),
            bool(jaccard.min() >= LEAST_JACCARD),
            jaccard.min(),
            labels.columns[int(jaccard.argmin())],
            1 - inside.all(axis=1).sum() / max(own.sum(), 1),
        )
    columns = ["name", "customers", "survives", "jaccard", "weakest_under", "moved"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("segment")


def summarize(segments: Mapping[str, Segmentation], outcome: Any) -> pd.DataFrame:
    """`Segments.summarize` under each prior, in the first prior's numbers."""
    numbers = common_numbers(segments)
    parts = {
        name: own.summarize(outcome).rename(index=numbers[name]).sort_index()
        for name, own in segments.items()
    }
    return pd.concat(parts, names=["name", "segment"])
