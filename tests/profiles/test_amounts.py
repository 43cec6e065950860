"""Shares are given of money and of counts of things, and of nothing else."""

import numpy as np
import pandas as pd

from gibbsmix.profiles.amounts import find_amounts
from gibbsmix.tables.table import prepare


def test_only_what_adds_up_is_an_amount_and_revenue_comes_first():
    rng, rows = np.random.default_rng(0), 500
    adding = {
        "spend_last_12_months": rng.lognormal(5, 1, rows).round(2),
        "monthly_charges": rng.uniform(20, 110, rows).round(2),
        "Grocery": rng.lognormal(8, 1.2, rows).round(2),
        "NumWebPurchases": rng.poisson(2, rows),
    }
    others = {
        "Education": rng.choice([1, 2, 3], rows, p=[0.6, 0.3, 0.1]),
        "Experience": rng.integers(0, 40, rows),
        "month_on_book": rng.geometric(0.05, rows),
        "days_since_last_purchase": rng.geometric(0.02, rows),
        "spend_per_order": rng.lognormal(3, 1, rows).round(2),
        "fees_are_fair": rng.integers(1, 6, rows),
        "bill_depth_mm": rng.normal(17, 2, rows).round(1),
        "billing_cycle": rng.uniform(28, 31, rows).round(1),
        "weight_kg": rng.lognormal(4.3, 0.2, rows).round(1),
    }
    assert find_amounts(prepare(pd.DataFrame(others | adding))) == list(adding)
