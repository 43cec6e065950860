"""Tables in a saved file. Parquet keeps every type of column and index, and runs no code."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gibbsmix.core.files import Contents
from gibbsmix.core.messages import Message, Option
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.people import People
from gibbsmix.tables.table import Table


def frame_to_bytes(frame: pd.DataFrame) -> NDArray[np.uint8]:
    """A frame whose column names are text."""
    return np.frombuffer(frame.to_parquet(use_dictionary=False), np.uint8)


def frame_from_bytes(saved: NDArray[Any]) -> pd.DataFrame:
    """The inverse of `frame_to_bytes`."""
    return pd.read_parquet(io.BytesIO(saved.tobytes()))


def pack_table(table: Table) -> Contents:
    """The cells are not saved, since they follow from the frame and the encoding."""
    ids = table.ids.set_names([None] * table.ids.nlevels).to_frame(index=False).infer_objects()
    ids = ids.set_axis(list(map(str, range(ids.shape[1]))), axis=1)
    ids = ids.astype({name: "str" for name, kind in ids.dtypes.items() if kind == np.dtype(object)})
    frames = {"frame": table.frame, "ids": ids, "decisions": table.decisions}
    names = [name if isinstance(name, int | None) else str(name) for name in table.ids.names]
    # Parquet alone would put the levels in order of appearance, and forget those not in use.
    levels = {
        name: column.cat.categories.tolist()
        for name, column in table.frame.select_dtypes("category").items()
    }
    facts: dict[str, Any] = {"encoding": table.encoding.to_dict(), "id_names": names}
    facts |= {"levels": levels, "reconciliation": table.reconciliation}
    facts["messages"] = {
        name: [one.cause, *(part if isinstance(part, str) else asdict(part) for part in one.remedy)]
        for name, one in table.messages.items()
    }
    arrays = {name: frame_to_bytes(frame) for name, frame in frames.items()}
    return Contents(
        facts | {"person_column": table.people.column}, arrays | {"people": table.people.of_row}
    )


def unpack_table(saved: Contents) -> Table:
    """The inverse of `pack_table`."""
    frame, ids, decisions = (
        frame_from_bytes(saved.arrays[n]) for n in ("frame", "ids", "decisions")
    )
    for name, levels in saved.facts["levels"].items():
        frame[name] = frame[name].cat.set_categories(levels)
    index = ids.set_index(list(ids.columns)).index.set_names(saved.facts["id_names"])
    encoding = Encoding.from_dict(saved.facts["encoding"])
    if len(index) != len(frame) or len(frame) < 2 or not all(encoding.levels.values()):
        raise ValueError("inconsistent table")
    people = People(saved.arrays["people"], saved.facts["person_column"])
    messages = {
        name: Message(cause, *(part if isinstance(part, str) else Option(**part) for part in parts))
        for name, (cause, *parts) in saved.facts.get("messages", {}).items()
    }
    cells, reconciliation = encoding.encode(frame), saved.facts.get("reconciliation")
    return Table(frame, index, decisions, encoding, cells, people, messages, reconciliation)
