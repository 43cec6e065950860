"""Each country's or store's mix of segments, with the small ones shrunk towards the whole.

A level's shares are Dirichlet(α · m) around a typical mix m, and its counts are multinomial. Given
α and m, a share is Beta(count + α m, ...). α says how much the levels differ. It is integrated out
on a grid, under a uniform prior on α^(−1/2) (Gelman et al. 2013, section 5.3).

With weights, the counts are the weighted shares times the level's effective size.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from gibbsmix.core.arrays import Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD, Gate, effective_size
from gibbsmix.outcomes.intervals import rate_size
from gibbsmix.posterior.posterior import interval

_CONCENTRATIONS = np.geomspace(0.1, 1e5, 60)
_DRAWS = 2000
_MOST_LEVELS = 2000
_OTHER, _MISSING = "(other)", "(missing)"


def segment_mix(by: pd.Series, labels: "pd.Series[int]", gate: Gate) -> pd.DataFrame:
    """A row per level and segment, largest level first. `by` is categorical, a value per row."""
    codes, names = by.cat.codes.to_numpy(), [*by.cat.categories, _MISSING, _OTHER]
    codes = np.where(codes < 0, len(names) - 2, codes).astype(np.intp)
    crowded = gate.counts(codes, len(names)) >= CROWD
    if not 1 <= crowded[:-2].sum() <= _MOST_LEVELS:
        raise InputError(
            f"{by.name!r} has {crowded[:-2].sum():,} values that {CROWD} or more customers share, "
            f"and a mix needs from 1 to {_MOST_LEVELS:,}",
            "Group its values first",
        )
    levels = np.array(names, object)[np.where(crowded[codes], codes, -1)]
    counts = pd.crosstab(levels, labels.to_numpy())
    counts = counts.loc[counts.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    if gate.count(levels == _OTHER) < CROWD:
        counts = counts.drop(index=_OTHER, errors="ignore")
    members = labels.groupby(levels).indices
    shares, sizes = np.zeros(counts.shape), np.zeros(len(counts))
    own_sizes, segments = shares.copy(), labels.to_numpy()
    for place, level in enumerate(counts.index):
        own = gate[rows := members[level]]
        if own.admits(np.ones(len(rows), bool)):
            for column, number in enumerate(counts.columns):
                inside, weights = own.per_person((segments[rows] == number) * 1.0)
                shares[place, column] = np.average(inside, weights=weights)
                own_sizes[place, column] = rate_size(inside, weights)
            sizes[place] = effective_size(weights)
    found = np.where(sizes[:, None] > 0, _shrink(shares, sizes[:, None], own_sizes), np.nan)
    share, lower, upper = found.reshape(3, -1)
    index = pd.MultiIndex.from_product([counts.index, counts.columns], names=[by.name, "segment"])
    columns = {"customers": counts.to_numpy().ravel(), "share": share}
    return pd.DataFrame(columns | {"lower": lower, "upper": upper}, index)


def _shrink(shares: Floats, sizes: Floats, own_sizes: Floats) -> Floats:
    """The posterior mean and the interval of each share, as (3, level, segment).

    An interval takes its share's own effective size, which is less for a segment of heavy weights.
    """
    rng, counts = np.random.default_rng(0), shares * sizes
    alphas = _CONCENTRATIONS[:, None]
    # However large a level is, it says no more of the typical mix than α + 1 customers would.
    evidence = ((alphas + 1) / (alphas + sizes.T)) @ counts + 1 / counts.shape[1]
    masses = alphas * evidence / evidence.sum(axis=1, keepdims=True)
    log_posterior = np.array(
        [
            (gammaln(counts + mass) - gammaln(mass)).sum()
            - (gammaln(sizes + alpha) - gammaln(alpha)).sum()
            - np.log(alpha) / 2
            for alpha, mass in zip(_CONCENTRATIONS, masses, strict=True)
        ]
    )
    # Laplace's approximation to integrating the typical mix out.
    log_posterior -= (counts.shape[1] - 1) / 2 * np.log(evidence.sum(axis=1))
    picks = rng.choice(len(alphas), _DRAWS, p=softmax(log_posterior))
    typical = rng.gamma(evidence[picks]) + 1e-300
    masses = alphas[picks] * typical / typical.sum(axis=1, keepdims=True)
    summaries = []
    for own, size, own_size in zip(shares, sizes, own_sizes, strict=True):
        means = (own * size + masses) / (size + alphas[picks])
        inside = own * own_size + masses
        draws = rng.beta(inside, (own_size + alphas[picks] - inside).clip(1e-300))
        summaries.append([means.mean(axis=0), *interval(draws)])
    return np.moveaxis(np.array(summaries), 1, 0)
