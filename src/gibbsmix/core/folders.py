"""Several files of one folder that change together, also if the writer is killed.

A file system renames one thing at a time, so for a moment every name is a link through one switch:

    report.html -> .gibbsmix.part/current/report.html        current -> old, and then -> new

Turning the switch is one rename. The links are then replaced by the files that they point to.
"""

import os
import shutil
import sys
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gibbsmix.core.errors import InputError

_STAGE = Path(".gibbsmix.part")
_RETRY_SECONDS = 0.2


@contextmanager
def holding(folder: Path, wait: bool) -> Iterator[None]:
    """Be the folder's only writer. The lock ends with the process, however that ends."""
    while (lock := _lock(folder)) is None:
        if not wait:
            raise InputError(f"another run is writing to {folder}", "Choose another folder")
        time.sleep(_RETRY_SECONDS)
    try:
        _settle(folder)
        yield
    finally:
        os.close(lock)


@contextmanager
def replacing_together(folder: Path, dropped: Collection[str] = ()) -> Iterator[Path]:
    """An empty folder, whose files all move into `folder` at once. Hold `folder` first.

    The files that `dropped` names by then go at the same moment, and all others stay.
    """
    new = folder / _STAGE / "new"
    try:
        new.mkdir(parents=True)
        yield new
        _switch(folder, sorted({*dropped, *os.listdir(new)}))
    finally:
        _settle(folder)


def _switch(folder: Path, names: list[str]) -> None:
    stage = folder / _STAGE
    present = [name for name in names if (folder / name).exists()]
    for name in present:
        with suppress(OSError):  # A file that was private stays so.
            shutil.copymode(folder / name, stage / "new" / name)
    try:
        (stage / "old").mkdir()
        (stage / "current").symlink_to("old", target_is_directory=True)
        for name in present:
            keep = shutil.copy2 if (folder / name).is_symlink() else os.link
            keep(folder / name, stage / "old" / name)
    except OSError:
        # With no links, as on FAT, a kill may leave files missing, but never of two runs.
        for name in present:
            (folder / name).unlink()
        for path in list((stage / "new").iterdir()):
            path.replace(folder / path.name)
        return
    for name in names:
        _point(folder / name, _STAGE / "current" / name, stage)
    _point(stage / "current", Path("new"), stage)


def _point(path: Path, target: Path, stage: Path) -> None:
    """Make `path` a link, in one step."""
    (stage / "link").symlink_to(target, target_is_directory=path.is_dir())
    (stage / "link").replace(path)


def _settle(folder: Path) -> None:
    """Turn the links of this writer, or of one that was killed, back into files."""
    if not (folder / _STAGE).exists():
        return
    for path in list(folder.iterdir()):
        if path.is_symlink() and path.readlink() == (target := _STAGE / "current" / path.name):
            if path.exists():
                (folder / target).replace(path)
            else:
                path.unlink()
    shutil.rmtree(folder / _STAGE)


def _lock(folder: Path) -> int | None:
    """A descriptor that keeps other writers out until it is closed. None if one is in."""
    if sys.platform == "win32":
        with suppress(FileExistsError):
            return os.open(folder / ".gibbsmix.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    else:
        import fcntl

        lock = os.open(folder, os.O_RDONLY)
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return lock
        os.close(lock)
    return None
