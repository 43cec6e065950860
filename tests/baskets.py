"""Simulated shoppers of a few types, who each favour three of twelve aisles."""

import numpy as np
import pandas as pd

AISLES = "baby frozen dairy wine beer snacks fruit greens fish paint tools plants".split()  # noqa: SIM905


def counts(people=400, seed=0, favour=5.0):
    """Items by aisle, in columns such as `n_baby`, and each shopper's type."""
    rng, types = np.random.default_rng(seed), np.arange(people) % 4
    tastes = np.where(np.arange(12) // 3 == types[:, None], favour, 1.0)
    items = 2 + rng.lognormal(2.8, 1, people).astype(int)
    table = rng.multinomial(items, tastes / tastes.sum(axis=1, keepdims=True))
    return pd.DataFrame(table, columns=AISLES).add_prefix("n_"), types


def shares(table):
    return table.div(table.sum(axis=1), axis=0)


def lines(table, seed=0):
    """A line for each item, which is an order of its own."""
    rng, cells = np.random.default_rng(seed), table.to_numpy().ravel()
    customer, aisle = np.divmod(np.repeat(np.arange(len(cells)), cells), table.shape[1])
    days = pd.to_timedelta(rng.integers(0, 365, len(aisle)), "D")
    return pd.DataFrame(
        {
            "customer_id": [f"c{number:04}" for number in customer],
            "order_id": np.arange(len(aisle)) + 10_000,
            "date": pd.Timestamp("2024-01-01") + days,
            "amount": rng.uniform(2, 4, len(aisle)).round(2),
            "aisle": np.array(AISLES)[aisle],
        }
    )
