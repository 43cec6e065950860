"""A file that follows a run, from which the same call resumes it."""

import hashlib
import logging
import time

import numpy as np

from gibbsmix.core import files
from gibbsmix.core.errors import InputError
from gibbsmix.core.files import Contents, PathLike
from gibbsmix.kernels.fields import measure_to_contents
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.runs.run import Run
from gibbsmix.storage import format_1, netcdf
from gibbsmix.storage.runs import pack_run, unpack_run
from gibbsmix.tables.table import Table

# A short run is saved once at its end, and a long one spends little of its time on saving.
_FIRST_SECONDS, _LEAST_SECONDS, _MOST_SHARE_OF_TIME = 0.5, 2.0, 0.1


class Checkpoint:
    """The clock decides when it is written, but never what is drawn.

    Attributes:
        seed: That of the saved run, or None if there is none yet.
    """

    def __init__(self, path: PathLike, table: Table, settings: dict[str, object]) -> None:
        """Open the file, and refuse one from other data or other `settings`."""
        files.check_writable(path)
        files.remove_leftovers(path)
        self._path, self._levels = path, table.cells.levels.tolist()
        self._origin = {name: str(value) for name, value in settings.items()}
        self._origin = {"data": _fingerprint(table), **self._origin}
        self._due, self._failing = time.monotonic() + _FIRST_SECONDS, False
        self._saved: dict[str, Contents] = {}
        self.seed: int | None = None
        if files.locate(path).exists():
            with netcdf.opened(path, "checkpoint") as (_, self._saved):
                self.seed, origin = self._saved["run"].facts["seed"], self._saved["origin"].facts
            for name, value in self._origin.items():
                if origin.get(name) != value:
                    raise self._refusal(name)

    @property
    def is_format_1(self) -> bool:
        """Whether it holds a run from before a model could learn which columns matter."""
        return bool(self._saved) and "measure" not in self._saved

    def resume(self, model: Model) -> Run | None:
        """The saved run, if there is one."""
        old, saved, self._saved = self.is_format_1, self._saved, {}
        if not saved:
            return None
        measure = measure_to_contents(model.measure)
        with netcdf.blaming(self._path):
            if old:
                saved = format_1.checkpoint(saved, measure, self._levels, model.rows)
            if _are_equal(saved["measure"], measure):
                return unpack_run(model, saved["run"])
        # The same call makes another model if an upgrade has changed a default.
        raise self._refusal("default base")

    def write(self, model: Model, run: Run) -> None:
        """Save the run now. A full disk is no reason to lose it, so a failure is only logged."""
        began = time.monotonic()
        parts = {
            "origin": Contents(self._origin, {}),
            "measure": measure_to_contents(model.measure),
            "run": pack_run(model, run),
        }
        try:
            netcdf.save(self._path, "checkpoint", parts)
            self._failing = False
        except (OSError, InputError) as error:
            if not self._failing:
                message = "The checkpoint was not updated, and sampling goes on: %s"
                logging.getLogger("gibbsmix").warning(message, error)
            self._failing = True
        ended = time.monotonic()
        self._due = ended + max(_LEAST_SECONDS, (ended - began) / _MOST_SHARE_OF_TIME)

    def write_if_due(self, model: Model, run: Run) -> None:
        """Save the run if it has been a while."""
        if time.monotonic() >= self._due:
            self.write(model, run)

    def _refusal(self, name: str) -> InputError:
        return InputError(
            f"the checkpoint {self._path} was made with other settings or data: its {name!r} "
            "differs",
            "Repeat that call to resume it, or name another file",
        )


def _fingerprint(table: Table) -> str:
    digest = hashlib.sha256()
    for array in (*table.cells, table.encoding.centre, table.encoding.spread):
        if array is not None:
            digest.update(repr(array.shape).encode())
            digest.update(array.ravel().data)
    return digest.hexdigest()


def _are_equal(one: Contents, other: Contents) -> bool:
    same_names = one.facts == other.facts and one.arrays.keys() == other.arrays.keys()
    return same_names and all(np.array_equal(x, other.arrays[n]) for n, x in one.arrays.items())
