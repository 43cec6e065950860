"""`load`: open what was saved."""

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.api.short_form_result import ShortForm
from gibbsmix.core.files import PathLike, locate
from gibbsmix.storage import netcdf
from gibbsmix.storage.assignments import read_assignments
from gibbsmix.storage.fits import unpack_fit
from gibbsmix.storage.segments import unpack_segments
from gibbsmix.storage.short_form import KIND, unpack_form


def load(path: PathLike) -> Fit | Segments | ShortForm:
    """Open a saved fit, segments or short form. Nothing in the file is executed.

    Args:
        path: The file, or a folder that `gibbsmix fit` wrote.

    Returns:
        What was saved. For a folder, its segments, which as `like=` also tell what each customer
        was assigned.

    Raises:
        InputError: The file is damaged, was not saved by gibbsmix, or was saved by a newer one.
    """
    if (model := locate(path) / "model.nc").is_file():
        with netcdf.opened(model, "segments") as (_, parts):
            segments = Segments.of(unpack_segments(parts))
        segments.assigned = read_assignments(model.with_name("assignments.csv"), segments)
        return segments
    with netcdf.opened(path, "fit", "segments", KIND) as (kind, parts):
        if kind == KIND:
            return ShortForm(**vars(unpack_form(parts)))
        return Fit(*unpack_fit(parts)) if kind == "fit" else Segments.of(unpack_segments(parts))
