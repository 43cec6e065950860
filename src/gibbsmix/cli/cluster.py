"""The Dask cluster of `--scheduler`, and a table that only it reads."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gibbsmix.cli.options import Reading
from gibbsmix.core.errors import InputError

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str | None) -> Iterator[Executor | None]:
    """The executor of the scheduler at this address, if any. Dask tables are computed there too."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'gibbsmix[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # A worker must be sent the rows.
        yield client.get_executor(pure=False)


def parquet_folder(path: Path, reading: Reading) -> Any:
    """A folder's Parquet files as a Dask DataFrame, in partitions that a small worker can score."""
    import dask.dataframe as dd

    if reading != Reading():
        raise InputError("a folder of Parquet files is read as it is, with no options for reading")
    try:
        table = dd.read_parquet(path, blocksize="16MB", split_row_groups="adaptive")
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Parquet files: {error}") from None
    if not len(table.columns):
        raise InputError(f"the folder {path} holds no Parquet file")
    return table if table.index.name is None else table.reset_index()
