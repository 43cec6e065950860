"""How often the rules and the query give the model's segment, on customers that it has not seen."""

import re
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd

import gibbsmix as gm
from benchmarks.measuring import DATA, print_table


def _in_sqlite(query, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database, index=False)
        return pd.read_sql(query, database)


def _measure(name, fitted, others):
    segments = gm.fit(fitted, seed=1, progress=False).segments()
    wanted, rules = segments.predict(others)["segment"].to_numpy(), segments.rules()
    stated = float(re.search(r"([\d.]+)%", segments.to_sql("t"))[1])
    results = [
        duckdb.register("t", others).sql(segments.to_sql("t")).df(),
        _in_sqlite(segments.to_sql("t", "sqlite"), others),
    ]
    shares = [100 * (result["segment"] == wanted).mean() for result in results]
    figures = (f"{share:.1f}" for share in (100 * rules.attrs["agreement"], stated, *shares))
    return name, int(segments.encoding.centre.size), len(segments), len(rules), *figures


def _tables(folder):
    """A later month where the folder has one, and otherwise the half that was not fitted."""
    yield "CDNOW, six months on", gm.read(DATA / "cdnow_1997.csv"), gm.read(DATA / "cdnow_1998.csv")
    if folder is None:
        return
    for path in sorted(folder.glob("*.parquet")):
        yield f"{path.stem}, a month on", gm.customers(path, holdout="30d")[0], gm.customers(path)
    for path in sorted(folder.glob("*.csv")):
        if "outcome" not in path.stem:
            table = gm.read(path)
            yield f"{path.stem}, other half", table[::2], table[1::2]


def report(folder):
    header = ["table", "numeric columns", "segments", "rules", "rules agree, %"]
    header += ["query states, %", "in DuckDB, %", "in SQLite, %"]
    print_table("Rules and SQL", header, (_measure(*table) for table in _tables(folder)))
