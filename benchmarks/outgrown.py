"""Usage: python -m benchmarks.outgrown FOLDER [ROWS]

Customers go from Parquet to assignments on a local Dask cluster, twice. In the second run a worker
is killed while it scores. Prints each run's time, the largest process and the assignments' digest.
"""

import hashlib
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from distributed import LocalCluster

FILE_ROWS = 500_000


def write_customers(folder, rows):
    folder.mkdir(parents=True)
    for start in range(0, rows, FILE_ROWS):
        rng, size = np.random.default_rng(start), min(FILE_ROWS, rows - start)
        keenness = rng.normal(size=size)
        orders = 1 + rng.poisson(np.exp(keenness))
        table = {
            "customer_id": np.char.add("C", np.arange(start, start + size).astype(str)),
            "recency_days": rng.exponential(90 * np.exp(-keenness / 2)).round(),
            "orders": orders,
            "spend": (orders * rng.lognormal(3.5, 0.7, size)).round(2),
        }
        pd.DataFrame(table).to_parquet(folder / f"{start:012}.parquet", index=False)


def run(table, out, kill):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, memory_limit="2GB", **options) as cluster:
        words = ["fit", table, "--out", out, "--force", "--seed", "1", "--segments", "5"]
        words += ["--scheduler", cluster.scheduler_address]
        start, largest, killed = time.perf_counter(), 0, False
        command = subprocess.Popen(
            [sys.executable, "-m", "gibbsmix", *words], stdout=subprocess.DEVNULL
        )
        while command.poll() is None:
            time.sleep(0.05)
            for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
                with suppress(psutil.Error):
                    largest = max(largest, process.memory_info().rss)
            is_scoring = any("tally" in str(key) for key in list(cluster.scheduler.tasks))
            if kill and is_scoring and not killed:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
                killed = True
        seconds = time.perf_counter() - start
    if command.returncode:
        sys.exit(command.returncode)
    with (out / "assignments.csv").open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    print(f"worker killed: {killed}, {seconds:.0f} s, {largest / 1e9:.2f} GB, digest {digest}")
    return digest


def main(folder, rows="50000000"):
    table = Path(folder) / f"customers-{rows}"
    if not table.exists():
        write_customers(table, int(rows))
    return len({run(table, Path(folder) / "results", kill) for kill in (False, True)}) - 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
