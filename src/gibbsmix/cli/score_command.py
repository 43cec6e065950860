"""`gibbsmix score`: a file of any length, a part at a time."""

import sys
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from gibbsmix.api.segments_result import CHUNK_ROWS, Segments
from gibbsmix.cli import console, inputs, outputs
from gibbsmix.cli.options import Ordering, Output, Reading
from gibbsmix.cli.order_lines import roll_up_and_say
from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.words import counted
from gibbsmix.report import segments_text
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.orders.lines import Source
from gibbsmix.tables.orders.roles import are_order_lines
from gibbsmix.tables.writing import write_csv

_CHUNKS_IN_FLIGHT = 8


def score(
    model: Path,
    file: Path,
    out: Path | None,
    id: str | None,
    ordering: Ordering,
    reading: Reading,
    output: Output,
    scheduler: str | None,
) -> None:
    """Write each row's id, segment, probability and whether it is unusual."""
    if out is not None:
        outputs.claim(out, [model, file], output.force)
    elif output.json:
        raise InputError("--json needs --out, since the scores would share standard output")
    segments = inputs.load_segments(model)
    first = next(rest := iter(Source(file, inputs.reading_options(reading), CHUNK_ROWS)))
    chunks: Iterable[pd.DataFrame] = chain([first], rest)
    # A model that was fitted to lines as they are goes on scoring lines.
    lacks_columns = not all(match_name(name, [*first]) for name in segments.encoding.numeric)
    if ordering != Ordering() or (lacks_columns and are_order_lines(first)):
        rolled = roll_up_and_say(file, id, ordering, reading).table
        chunks, id = [first := rolled.reset_index()], str(rolled.index.name)
    if id is not None:
        id = find_name(id, list(first.columns))
        segments.encoding = replace(segments.encoding, id=id)
    counts, unusual = Counter[Hashable](), 0
    with (
        inputs.cluster(scheduler) as executor,
        outputs.text_file(out, output.force) if out else nullcontext(sys.stdout) as target,
    ):
        parts = (
            _remotely(segments, chunks, executor) if executor else segments.predict_chunks(chunks)
        )
        for part in parts:
            rows = outputs.by_customer(part.round({"probability": 4}))
            write_csv(rows.reset_index(allow_duplicates=True), target, header=not counts)
            counts.update(part["segment"].value_counts().to_dict())
            unusual += int(part["unusual"].sum())
    total = counts.total()
    if output.json:
        sizes = segments.profiles[["name"]].assign(customers=[counts[n] for n in segments.names])
        outputs.say_json({"rows": total, "unusual": unusual, "segments": sizes, "file": str(out)})
    elif out is not None:
        heading = f"Scored {counted(total, 'row')} to {out}, {unusual:,} of them unusual"
        console.say(f"{heading}\n{segments_text.scored(segments, counts)}")


def _remotely(
    segments: Segments, chunks: Iterable[pd.DataFrame], executor: Executor
) -> Iterator[pd.DataFrame]:
    """`predict_chunks` on an executor, in order, with only a few chunks in memory."""
    model, seen = replace(segments, customers=None), np.zeros_like(segments.baseline)
    pending: deque[Future[tuple[pd.DataFrame, Floats]]] = deque()

    def collect(leaving: int) -> Iterator[pd.DataFrame]:
        while len(pending) > leaving:
            scored, totals = pending.popleft().result()
            seen[...] += totals
            yield scored

    for chunk in chunks:
        pending.append(executor.submit(Segments.score_chunk, model, chunk))
        yield from collect(_CHUNKS_IN_FLIGHT)
    yield from collect(0)
    segments.check_drift(seen)
