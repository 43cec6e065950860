"""Score a table in parts: a file's chunks, or a Dask DataFrame's partitions on its workers."""

import functools
import operator
import warnings
from typing import Any

import pandas as pd

from gibbsmix.segments.scoring import Model, Seen, find_drift, for_workers, score_part, score_parts
from gibbsmix.tables.read.reader import read_chunks
from gibbsmix.tables.read.sources import is_path

CHUNK_ROWS = 200_000


def is_partitioned(data: object) -> bool:
    """Whether this is a Dask DataFrame."""
    return hasattr(data, "map_partitions")


def predict(model: Model, data: Any) -> Any:
    """See `Segments.predict`."""
    if is_partitioned(data):
        return _score_lazily(for_workers(model), data)
    return pd.concat(score_parts(model, read_chunks(data, CHUNK_ROWS) if is_path(data) else [data]))


def _score_lazily(model: Model, data: Any) -> Any:
    """The scores as a Dask DataFrame, whose last partition waits to judge the drift of them all."""
    import dask.dataframe as dd
    from dask.delayed import delayed

    # What the columns' names show is told here and now, since no worker's warning would arrive.
    stand_in = pd.DataFrame(1.0, data._meta_nonempty.index[:1], data.columns)
    empty = score_part(model, stand_in)[0].iloc[:0]
    shared = delayed(model, traverse=False)
    parts = [delayed(_score, nout=2)(shared, part, empty) for part in data.to_delayed()]
    scores = [scored for scored, _ in parts]
    scores[-1] = delayed(_after_judging)(scores[-1], shared, [seen for _, seen in parts])
    divisions = data.divisions if empty.index.name == data.index.name else None
    return dd.from_delayed(scores, empty, divisions, verify_meta=False)


def _score(
    model: Model, part: pd.DataFrame, empty: pd.DataFrame
) -> tuple[pd.DataFrame, Seen | None]:
    return (empty, None) if part.empty else score_part(model, part)


def _after_judging(scores: pd.DataFrame, model: Model, seen: list[Seen | None]) -> Any:
    if any(seen) and (
        warning := find_drift(model, functools.reduce(operator.add, filter(None, seen))).warning
    ):
        try:
            from distributed import warn  # From a worker, it reaches the clients too.
        except ImportError:
            warnings.warn(warning, stacklevel=1)
        else:
            warn(warning, type(warning))
    return scores
