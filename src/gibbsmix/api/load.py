"""`load`: open what was saved."""

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.core.files import PathLike
from gibbsmix.storage import netcdf
from gibbsmix.storage.fits import unpack_fit
from gibbsmix.storage.segments import unpack_segments


def load(path: PathLike) -> Fit | Segments:
    """Open a saved fit or saved segments. Nothing in the file is executed.

    Raises:
        InputError: The file is damaged, was not saved by gibbsmix, or was saved by a newer one.
    """
    with netcdf.opened(path, "fit", "segments") as (kind, parts):
        return Fit(*unpack_fit(parts)) if kind == "fit" else Segments.of(unpack_segments(parts))
