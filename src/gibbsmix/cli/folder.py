"""The folder of a run's results: which of its files a run may replace or remove.

A run records the digest of each file that it writes. A later run removes only files that still
match that record, so it never takes a user's file for a result because of its name or its header.
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from gibbsmix.cli import outputs
from gibbsmix.core.errors import InputError
from gibbsmix.core.folders import holding, replacing_together

RECORD = ".gibbsmix.json"
TRACE = "trace-{}.nc"
"""A comparison's file for each prior, numbered from one."""
RESULTS = (
    "fit.nc",
    "model.nc",
    "assignments.csv",
    "profiles.csv",
    "rules.csv",
    "k_posterior.csv",
    "report.html",
)
"""Files that every run of every release has written. `--force` replaces these by name."""
_UNRECORDED = (
    "outcome.csv",
    "migration.csv",
    "estimates.csv",
    "moves.csv",
    "mix.csv",
    "comparison.csv",
    TRACE.format("[0-9]*"),
)
"""What else release 0.2.0, which kept no record, may have left beside a model.nc."""


@dataclass(frozen=True)
class Folder:
    """Where one run writes."""

    path: Path
    inputs: Collection[Path | None]
    """Files that are never replaced or removed."""
    force: bool

    @contextmanager
    def holding(self, names: Collection[str]) -> Iterator[None]:
        """Make the folder, keep other runs out, and fail unless these files may be written."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"--out takes a folder, and {self.path} is a file")
        self.path.mkdir(parents=True, exist_ok=True)
        with holding(self.path, wait=self.force):
            self._claim(names)
            yield

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Where to write the results. They appear together, and those of the earlier run go."""
        with replacing_together(self.path, stale := list[str]()) as stage:
            yield stage
            names = sorted(os.listdir(stage))
            stale += self._claim(names)
            record = {name: _digest(stage / name) for name in names}
            with outputs.text_file(stage / RECORD) as file:
                json.dump(record, file, indent=2)

    def _claim(self, names: Collection[str]) -> list[str]:
        """Fail unless these files may be written, and return the earlier results that must go."""
        recorded, doubtful = self._earlier()
        for name in names:
            path = self.path / name
            is_result = name in (*RESULTS, *recorded, *doubtful)
            if path.is_file() and not is_result and not outputs.is_among(path, self.inputs):
                raise InputError(
                    f"{path} is not as a run wrote it, and this run would replace it",
                    "Move it, or write to another folder",
                )
            outputs.claim(path, self.inputs, self.force)
        if left := [name for name in doubtful if name not in names]:
            raise InputError(
                f"{self.path} has no record of what its last run wrote, so {', '.join(left)} may "
                "be left from that run",
                "Delete or move each, or write to another folder",
            )
        stale = [name for name in recorded if name not in names]
        for name in stale:
            outputs.claim(self.path / name, [], self.force)
        return stale

    def _earlier(self) -> tuple[list[str], list[str]]:
        """Beside `RESULTS`, the files that surely are an earlier run's, and those that may be."""
        others = [
            path.name
            for path in sorted(self.path.iterdir())
            if path.is_file()
            and path.name not in RESULTS
            and not outputs.is_among(path, self.inputs)
        ]
        if (record := _read_record(self.path)) is None:
            patterns = _UNRECORDED if (self.path / "model.nc").exists() else ()
            return [], [name for name in others if any(fnmatchcase(name, x) for x in patterns)]
        listed = [name for name in others if name in record]
        return [name for name in listed if record[name] == _digest(self.path / name)], []


def model_file(path: Path) -> Path:
    """A run's model.nc, for its folder or for the fit.nc written with it. Any other path stays."""
    if path.is_dir():
        return path / "model.nc"
    pair, record = (path, path.parent / "model.nc"), _read_record(path.parent)
    if path.name != "fit.nc" or record is None:
        return path
    is_pair = all(file.is_file() and record.get(file.name) == _digest(file) for file in pair)
    return pair[1] if is_pair else path


def _read_record(folder: Path) -> dict[str, str] | None:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256_{hashlib.file_digest(file, 'sha256').hexdigest()}"
