"""Run a query on a table in DuckDB, SQLite or PostgreSQL. `.ci/postgres` starts the last."""

import io
import os
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import pandas as pd
import pytest

TABLE = "my table"
_SERVER = os.environ.get("GIBBSMIX_POSTGRES")
NEEDS_POSTGRES = pytest.mark.skipif(not _SERVER, reason="run the tests through .ci/postgres")
ENGINES = ["duckdb", "sqlite", pytest.param("postgres", marks=NEEDS_POSTGRES)]
FAILURES = duckdb.Error, pd.errors.DatabaseError
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP"}


def run_query(query, frame, dialect):
    """What a view of the query holds, where the frame is the table `TABLE`."""
    view = f"CREATE TEMP VIEW result AS {query}"
    if dialect == "duckdb":
        with duckdb.connect() as database:
            return database.register(TABLE, frame).execute(view).sql("FROM result").df()
    if dialect == "postgres":
        return pd.read_csv(io.StringIO(copy_from_postgres(frame, query)))
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql(TABLE, database, index=False)
        database.execute(view)
        return pd.read_sql("SELECT * FROM result", database)


def copy_from_postgres(frame, query=f'SELECT * FROM "{TABLE}"'):
    """A view of the query, as `COPY` writes it."""
    columns = ", ".join(
        '"{}" {}'.format(name.replace('"', '""'), _TYPES.get(dtype.kind, "TEXT"))
        for name, dtype in frame.dtypes.items()
    )
    script = (
        f'CREATE TEMP TABLE "{TABLE}" ({columns});\n'
        f'COPY "{TABLE}" FROM STDIN CSV;\n{frame.to_csv(index=False, header=False)}\\.\n'
        f"CREATE TEMP VIEW result AS {query};\nCOPY (TABLE result) TO STDOUT CSV HEADER;\n"
    )
    command = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", _SERVER]
    ended = subprocess.run(command, input=script, capture_output=True, encoding="utf-8")
    if ended.returncode:
        raise pd.errors.DatabaseError(ended.stderr)
    return ended.stdout
