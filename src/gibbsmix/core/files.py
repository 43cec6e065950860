"""Files that are written whole or not at all."""

import errno
import glob
import os
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from gibbsmix.core.errors import InputError

PathLike = str | os.PathLike[str]


class Contents(NamedTuple):
    """What an object saves of itself: plain JSON and numeric arrays, so loading runs no code."""

    facts: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def locate(path: PathLike) -> Path:
    """The file that a path stands for, past any `~` and any link."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"expected the path of a file, got {path!r}")
    return Path(os.path.realpath(os.path.expanduser(path)))


def check_writable(path: PathLike) -> None:
    """Fail now, not after the work, if this file could not be written."""
    target = locate(path)
    try:
        if target.exists() and not target.is_file():
            raise OSError(0, "it is a folder" if target.is_dir() else "it is not an ordinary file")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(0, "it is read-only")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror
        raise InputError(f"cannot write {path}: {cause}") from error


@contextmanager
def replacing(path: PathLike, overwrite: bool = True) -> Iterator[Path]:
    """A temporary path that takes the place of `path` once it is complete and on the disk.

    Without `overwrite`, a file that has appeared there meanwhile raises `FileExistsError`.
    """
    check_writable(path)
    target = locate(path)
    temporary = target.with_name(f"{_temporary_stem(target)}.{uuid.uuid4().hex[:8]}.part")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # A file that was private stays so.
            shutil.copymode(target, temporary)
        if not overwrite:
            target.touch(exist_ok=False)
        temporary.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def remove_leftovers(path: PathLike) -> None:
    """Delete the temporary files of writers of `path` that were killed. None may be running."""
    target = locate(path)
    for leftover in target.parent.glob(f"{glob.escape(_temporary_stem(target))}.????????.part"):
        with suppress(OSError):
            leftover.unlink()


def _temporary_stem(target: Path) -> str:
    """Short, since the target's own name may be as long as a name can be."""
    return f".{target.name[:40]}.{zlib.crc32(os.fsencode(target.name)):08x}"
