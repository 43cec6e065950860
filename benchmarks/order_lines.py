"""Rolling up order lines: time beside pandas, and memory on a folder that pandas cannot hold."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from benchmarks.measuring import print_table, python, sides

PART_LINES, LINES_PER_ORDER, LINES_PER_CUSTOMER = 5_000_000, 5, 50
PEAK = '\nprint(next(x.split()[1] for x in open("/proc/self/status") if x.startswith("VmHWM")))'
OURS = "import sys, gibbsmix; gibbsmix.customers(sys.argv[1])"
PANDAS = """
import sys, pandas as pd
lines = pd.read_parquet(sys.argv[1])
lines.duplicated().sum()
lines["amount"] = lines["quantity"] * lines["unit_price"]
orders = lines.groupby(["customer_id", "order_id"]).agg({"amount": "sum", "date": "min"})
days = (lines["date"].max() - orders["date"][orders["amount"] > 0]).dt.days
table = days.groupby("customer_id").agg(["min", "max", "size"])
table["spend"] = orders["amount"].groupby("customer_id").sum()
bought = lines[lines["amount"] > 0].groupby("customer_id")
table["products"], table["bought"] = bought["sku"].nunique(), bought["amount"].sum()
table[["country", "countries"]] = lines.groupby("customer_id")["country"].agg(["last", "nunique"])
"""


def write_parts(folder, parts):
    rng, count = np.random.default_rng(0), PART_LINES // LINES_PER_ORDER
    skus, countries = (pa.array([f"{c}{i}" for i in range(n)]) for c, n in (("S", 4000), ("C", 30)))
    for part in range(parts):
        order = np.arange(PART_LINES) // LINES_PER_ORDER
        customer = rng.integers(parts * PART_LINES // LINES_PER_CUSTOMER, size=count)[order]
        seconds = np.sort(rng.integers(30 * 86_400, size=count))[order] + part * 30 * 86_400
        lines = {
            "order_id": part * count + order,
            "customer_id": customer,
            "date": np.datetime64("2024-01-01", "s") + seconds,
            "sku": skus.take(rng.integers(len(skus), size=PART_LINES)),
            "quantity": np.where(rng.random(count) < 0.02, -1, 2)[order],
            "unit_price": rng.lognormal(1, 1, PART_LINES).round(2),
            "country": countries.take(customer % len(countries)),
        }
        pyarrow.parquet.write_table(pa.table(lines), folder / f"{part}.parquet")


def _measure(options):
    ours = [
        (name, OURS, side)
        for name, side in zip(("gibbsmix", "release"), sides(options), strict=False)
    ]
    for parts, programs in (1, [*ours, ("pandas", PANDAS, {})]), (10, ours):
        with tempfile.TemporaryDirectory() as folder:
            write_parts(Path(folder), parts)
            for name, code, side in programs:
                seconds, kilobytes = python("-c", code + PEAK, folder, **side)
                yield f"{parts * PART_LINES:,}", name, seconds, int(kilobytes) / 2**20


def report(options):
    print_table("Order lines", ["lines", "by", "seconds", "peak memory, GB"], _measure(options))
