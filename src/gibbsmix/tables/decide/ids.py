"""Tell id numbers from quantities by their values alone."""

import numpy as np

from gibbsmix.tables.decide.ties import Tally


def _expected_ties(tally: Tally) -> float:
    """How many pairs of rows would tie, were these independent draws of whole numbers."""
    values, window = tally.values, 10
    step = np.gcd.reduce(np.diff(values).astype(np.int64))
    rows_per_value = window * step / (values[window:] - values[:-window])
    return float(rows_per_value.sum() / 2)


def _is_uniform(tally: Tally) -> bool:
    """Kolmogorov's test against the uniform law on the range, at about the 0.1% level."""
    shares = (tally.values - tally.values[0]) / (tally.values[-1] - tally.values[0])
    distance = np.abs(shares - np.linspace(0, 1, len(shares))).max()
    return bool(distance < 2 / np.sqrt(len(shares)))


def id_evidence(tally: Tally) -> str | None:
    """Why these whole numbers were handed out and not measured, if they were."""
    distinct = len(tally.values)
    low, high = tally.values[[0, -1]]
    if distinct < max(10, 0.98 * tally.rows) or low < 0:
        return None
    if high - low == distinct - 1:
        return "consecutive whole numbers, one to a row"
    if distinct < 30:
        return None
    if _expected_ties(tally) > 8 + 10 * (tally.rows - distinct):
        return "whole numbers too close together to be all different by chance"
    digits = len(str(int(high)))
    fills_its_digits = digits == len(str(int(low))) >= 5 and high - low > 0.8 * 10**digits
    if (fills_its_digits or high - low > 1e7) and _is_uniform(tally):
        return "long whole numbers, all different and evenly spread"
    return None
