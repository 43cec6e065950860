"""A save that fails loses nothing, and leaves nothing that could do harm later."""

import errno
import resource
import traceback

import numpy as np
import pytest

from gibbsmix import InputError
from gibbsmix.storage import netcdf


def test_a_write_that_runs_out_of_room_names_the_file_and_leaves_the_old_one(tmp_path):
    path = tmp_path / "result.nc"
    netcdf.save(path, "test", {"part": netcdf.Contents({"a": None}, {})})
    large = {"part": netcdf.Contents({}, {"x": np.random.default_rng(0).random(2**21)})}
    old = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**23, old[1]))
    try:
        with pytest.raises(OSError, match=r"result\.nc'$") as caught:
            netcdf.save(path, "test", large)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, old)
    assert caught.value.errno == errno.EFBIG
    assert list(tmp_path.iterdir()) == [path]
    with netcdf.opened(path, "test") as (_, parts):
        assert parts["part"].facts == {"a": None}


def test_the_traceback_of_a_failed_save_holds_no_view_of_a_buffer(tmp_path):
    """Python 3.12.1 crashes when it collects a cycle with a `BytesIO` and a view of it."""
    with pytest.raises(InputError, match="cannot write") as caught:
        netcdf.save(tmp_path / "no" / "folder.nc", "test", {})
    held = [x for frame, _ in traceback.walk_tb(caught.tb) for x in frame.f_locals.values()]
    assert not any(isinstance(x, memoryview) for x in held)


def test_arrays_are_compressed(tmp_path):
    labels = np.arange(2**20) % 7
    netcdf.save(tmp_path / "a.nc", "test", {"part": netcdf.Contents({}, {"labels": labels})})
    assert (tmp_path / "a.nc").stat().st_size < labels.nbytes / 20
    with netcdf.opened(tmp_path / "a.nc", "test") as (_, parts):
        np.testing.assert_array_equal(parts["part"].arrays["labels"], labels)
