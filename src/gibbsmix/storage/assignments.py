"""What a run of the command assigned, read back from its `assignments.csv`."""

from pathlib import Path

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.segments.record import Segmentation
from gibbsmix.tables.writing import unescape


def read_assignments(path: Path, segments: Segmentation) -> "pd.Series[int] | None":
    """Each customer's segment by id. None where the rows had no ids, or the file is not there."""
    if not path.is_file():
        return None
    try:
        # Ids are taken as written: `gm.read` would drop a customer named Total.
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        assigned = table["segment"].astype("int64").set_axis(unescape(pd.Index(table.iloc[:, 0])))
    except (ValueError, KeyError):
        assigned = pd.Series([0])  # No segment has this number.
    if assigned.index.name == "row":
        return None
    if (
        assigned.value_counts().to_dict()
        != (sizes := segments.profiles["customers"])[sizes > 0].to_dict()
    ):
        raise InputError(
            f"{path} is cut short or edited: it does not hold the segments of the "
            f"{sizes.sum():,} rows that the model.nc beside it assigned",
            "Restore it, or give that model.nc in place of the folder",
        )
    return assigned
