"""The part of a law on K that is worth showing."""

import math

import numpy as np
import pandas as pd


def likely_k(laws: pd.DataFrame, tail: float = 0.002) -> pd.DataFrame:
    """The run of K that leaves out at most `tail` on each side of each column."""
    below = laws.cumsum() / laws.sum()
    first, last = (below > tail).any(axis=1).argmax(), (below >= 1 - tail).all(axis=1).argmax()
    return laws.iloc[int(first) : int(last) + 1]


def binned_k(laws: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most this many rows, summed over equal runs of K and labelled `3` or `3-5`."""
    bins = np.arange(len(laws)) // math.ceil(len(laws) / most)
    ends = laws.index.to_series().groupby(bins).agg(["min", "max"]).to_numpy()
    labels = [str(low) if low == high else f"{low}-{high}" for low, high in ends]
    return laws.groupby(bins).sum().set_axis(labels)
