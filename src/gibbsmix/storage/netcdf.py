"""The netCDF file of a saved result: its parts, its format's number and its checksum."""

import io
import json
import os
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from gibbsmix.core.errors import InputError
from gibbsmix.core.files import Contents, PathLike, locate, replacing
from gibbsmix.storage import format_1

if TYPE_CHECKING:
    import xarray as xr

FORMAT = 3
_MIGRATIONS = {1: format_1.migrate}
"""For an older format, the step to the next one. Format 3 only adds fields to format 2, which
their readers take as empty where they are absent."""

# HDF5 can hang on damaged bytes, so a checksum follows its image, where readers ignore it.
_SEAL_START = b"\ngibbsmix crc32 "
_SEAL_BYTES = len(_SEAL_START) + 8
_BLOCK_BYTES = 1 << 22

# A smaller array would gain less than HDF5's index of its chunks costs.
_COMPRESSED_FROM_BYTES = 1 << 13
_COMPRESSION = {"compression": "gzip", "compression_opts": 1, "shuffle": True}

# xarray's own locks can deadlock when two threads write netCDF at once, as a comparison's fits do.
_NETCDF = threading.Lock()


class UnusableFile(InputError):
    """A refusal that already names the file."""


def as_arviz(groups: "Mapping[str, xr.Dataset]") -> Any:
    """These groups in ArviZ's container: an `InferenceData` under 0.x, a `DataTree` under 1.x."""
    import arviz

    return arviz.from_netcdf(io.BytesIO(_image(groups, compress=False)))


def _image(groups: "Mapping[str, xr.Dataset]", compress: bool) -> bytes:
    """The bytes of a netCDF file with these groups.

    `DataTree.to_netcdf` would import Dask, and ask any cluster of its for a lock on the buffer.
    """
    import h5netcdf
    from xarray.backends import H5NetCDFStore

    buffer = io.BytesIO()
    with _NETCDF, h5netcdf.File(buffer, "w") as root:
        for name, group in groups.items():
            store = H5NetCDFStore(root, group=name, mode="w")
            group.dump_to_store(store, encoding=_compressed(group) if compress else {})
    return buffer.getvalue()


def save(
    path: PathLike,
    kind: str,
    parts: Mapping[str, Contents],
    groups: "Mapping[str, xr.Dataset] | None" = None,
) -> None:
    """Write a netCDF group for each part, beside any `groups` that other programs are to read."""
    import xarray as xr

    nodes = {"/": xr.Dataset(attrs={"gibbsmix_kind": kind, "gibbsmix_format": FORMAT})}
    for name, (facts, arrays) in parts.items():
        variables = {
            key: ([f"{key}_{axis}" for axis in range(array.ndim)], array)
            for key, array in arrays.items()
        }
        nodes[f"gibbsmix_{name}"] = xr.Dataset(variables, attrs={"facts": json.dumps(facts)})
    nodes |= groups or {}
    # HDF5 does not recover from a full disk, so the file is built in memory.
    image = _image(nodes, compress=True)
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(image)
        file.write(_seal(zlib.crc32(image)))


def _compressed(group: "xr.Dataset") -> dict[Any, dict[str, Any]]:
    return {
        name: dict(_COMPRESSION)
        for name, array in group.variables.items()
        if array.nbytes >= _COMPRESSED_FROM_BYTES and array.dtype.kind in "fiu"
    }


@contextmanager
def opened(path: PathLike, *kinds: str) -> Iterator[tuple[str, dict[str, Contents]]]:
    """The kind and the parts of a saved file. A fault in using them is laid to the file."""
    source = locate(path)
    try:
        if not source.is_file():
            raise OSError(0, "it is not a file" if source.exists() else "it does not exist")
        with source.open("rb") as file:
            kind, parts = _read(path, file, kinds)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with blaming(path):
        yield kind, parts


@contextmanager
def blaming(path: PathLike) -> Iterator[None]:
    """Turn any failure into an `InputError` that names the file whose contents caused it."""
    try:
        yield
    except (MemoryError, UnusableFile):
        raise
    except Exception as error:
        raise UnusableFile(f"{path} is damaged, or is not a gibbsmix file ({error})") from error


def _read(
    path: PathLike, file: BinaryIO, kinds: tuple[str, ...]
) -> tuple[str, dict[str, Contents]]:
    import h5py
    import xarray as xr

    with blaming(path):
        sealed = _check_seal(file)
        with h5py.File(file) as root:
            kind, version = root.attrs.get("gibbsmix_kind"), root.attrs.get("gibbsmix_format")
        if kind is None or version is None:
            raise UnusableFile(f"{path} was not saved by gibbsmix")
        if (version := version.item()) > FORMAT:
            raise UnusableFile(
                f"{path} was saved in format {version} by a newer gibbsmix",
                f"This one reads up to format {FORMAT}: upgrade it",
            )
        if not sealed:
            raise UnusableFile(f"{path} was cut short, or changed by another program")
        if kind not in kinds:
            raise UnusableFile(f"{path} holds {kind!r}, not {' or '.join(map(repr, kinds))}")
        file.seek(0)
        with _NETCDF, xr.open_datatree(file, engine="h5netcdf", decode_cf=False) as tree:
            parts = {
                name.removeprefix("gibbsmix_"): Contents(
                    json.loads(node.attrs["facts"]),
                    {str(key): array.to_numpy() for key, array in node.data_vars.items()},
                )
                for name, node in tree.children.items()
                if name.startswith("gibbsmix_")
            }
        for older, migrate in _MIGRATIONS.items():
            parts = migrate(parts) if version <= older else parts
        return kind, parts


def _seal(checksum: int) -> bytes:
    return _SEAL_START + b"%08x" % checksum


def _check_seal(file: BinaryIO) -> bool:
    """Whether the file ends in a checksum. A wrong one raises."""
    length = file.seek(max(file.seek(0, os.SEEK_END) - _SEAL_BYTES, 0))
    seal, checksum = file.read(), 0
    if not seal.startswith(_SEAL_START):
        return False
    file.seek(0)
    for start in range(0, length, _BLOCK_BYTES):
        checksum = zlib.crc32(file.read(min(_BLOCK_BYTES, length - start)), checksum)
    if seal != _seal(checksum):
        raise ValueError("its checksum is wrong")
    return True
