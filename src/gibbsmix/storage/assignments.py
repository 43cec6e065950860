"""What a run of the command assigned, read back from its `assignments.csv`."""

from pathlib import Path

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.segments.record import Segmentation
from gibbsmix.tables.read.reader import read
from gibbsmix.tables.read.sources import row_ids
from gibbsmix.tables.writing import unescape


def read_assignments(path: Path, segments: Segmentation) -> "pd.Series[int] | None":
    """Each customer's segment by id. None where the rows had no ids, or the file is not there."""
    if not path.is_file() or (table := read(path)).columns[0] == "row":
        return None
    if "segment" not in table or not table["segment"].isin(segments.numbers).all():
        raise InputError(f"{path} does not hold the segments of the model.nc beside it")
    return table["segment"].set_axis(unescape(row_ids(table, table.columns[0])))
