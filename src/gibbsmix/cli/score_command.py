"""`gibbsmix score`: a file of any length, a part at a time."""

import shutil
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TextIO

import pandas as pd

from gibbsmix.api.partitions import CHUNK_ROWS
from gibbsmix.cli import console, inputs, outputs
from gibbsmix.cli.cluster import connect
from gibbsmix.cli.folder import model_file
from gibbsmix.cli.options import Ordering, Output, Reading
from gibbsmix.cli.order_lines import roll_up_and_say
from gibbsmix.core.errors import InputError, warn
from gibbsmix.core.words import counted
from gibbsmix.report import segments_text
from gibbsmix.segments.scoring import Model, Seen, find_drift, for_workers, score_part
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
    allow_drift: bool,
) -> None:
    """Write each row's id, segment, probability and whether it is unusual."""
    if out is not None:
        outputs.claim(out, [model, model_file(model), file], output.force)
    elif output.json:
        raise InputError("--json needs --out, since the scores would share standard output")
    segments = inputs.load_model(model_file(model))
    first = next(rest := iter(Source(file, inputs.reading_options(reading), CHUNK_ROWS)))
    chunks: Iterable[pd.DataFrame] = chain([first], rest)
    # A model that was fitted to lines as they are goes on scoring lines.
    numbers = (name for name in segments.encoding.modelled if name not in segments.encoding.levels)
    lacks_columns = not all(match_name(name, [*first]) for name in numbers)
    recipe = segments.encoding.recipe
    if ordering != Ordering() or (lacks_columns and are_order_lines(first, recipe)):
        rolled = roll_up_and_say(file, id, ordering, reading, recipe).table
        chunks, id = [first := rolled.reset_index()], str(rolled.index.name)
    if id is not None:
        id = find_name(id, list(first.columns))
        segments.encoding = replace(segments.encoding, id=id)
    counts, unusual, seen = Counter[Hashable](), 0, None
    with connect(scheduler) as executor, _whole_or_nothing(out, output.force) as target:
        for part, own in _scored(segments, chunks, executor):
            rows = outputs.by_customer(part.round({"probability": 4}))
            write_csv(rows.reset_index(allow_duplicates=True), target, header=not counts)
            counts.update(part["segment"].value_counts().to_dict())
            unusual += int(part["unusual"].sum())
            seen = own if seen is None else seen + own
        if seen is None:
            raise InputError(f"{file} has no rows to score")
        drift = find_drift(segments, seen)
        if drift.faults and not allow_drift:
            remedy = "Correct the file, or add --allow-drift to score it as it is"
            raise InputError(f"{file} would get wrong segments: {'; '.join(drift.faults)}", remedy)
    if drift.warning:
        warn(drift.warning)
    total = counts.total()
    if output.json:
        sizes = segments.profiles[["name"]].assign(customers=[counts[n] for n in segments.names])
        facts = {"rows": total, "unusual": unusual, "drift": [*drift.faults, *drift.changes]}
        outputs.say_json(facts | {"segments": sizes, "file": str(out)})
    elif out is not None:
        heading = f"Scored {counted(total, 'row')} to {out}, {unusual:,} of them unusual"
        console.say(f"{heading}\n{segments_text.scored(segments, counts)}")


@contextmanager
def _whole_or_nothing(out: Path | None, force: bool) -> Iterator[TextIO]:
    """Standard output waits too, or a pipeline would load the scores of a file that is refused."""
    if out is not None:
        with outputs.text_file(out, force) as file:
            yield file
        return
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as file:
        yield file
        file.seek(0)
        shutil.copyfileobj(file, sys.stdout)


def _scored(
    segments: Model, chunks: Iterable[pd.DataFrame], executor: Executor | None
) -> Iterator[tuple[pd.DataFrame, Seen]]:
    """Each chunk's scores, in order, with only a few chunks in memory."""
    if executor is None:
        yield from (score_part(segments, chunk) for chunk in chunks)
        return
    model, pending = for_workers(segments), deque[Future[tuple[pd.DataFrame, Seen]]]()
    for chunk in chunks:
        model.encoding.select(chunk.iloc[:1])  # For its warnings, which a worker would keep.
        pending.append(executor.submit(score_part, model, chunk))
        if len(pending) > _CHUNKS_IN_FLIGHT:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)
