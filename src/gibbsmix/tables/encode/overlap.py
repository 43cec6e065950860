"""Tell a skewed column from overlapping groups, which one column by itself cannot.

The other columns set the groups apart. So a Gaussian mixture is fitted to them all, and a transform
stays only if that mixture fits clearly worse without it.
"""

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.subsets import spread_rows
from gibbsmix.tables.encode.scales import Scale

_SAMPLE_ROWS = 3_000
_MOST_COLUMNS = 12
"""With more, a full covariance per group costs too much: the most related columns stand in."""
_MOST_GROUPS = 8
_MOST_SKEW = 2.0
"""Groups that overlap give less skewness than this, so a column with more is not in doubt."""
_ROUNDS = 25
_RIDGE = 1e-3
"""Added to each variance, in latent units, so that no group collapses on tied values."""


def false_skews(
    columns: dict[str, Floats], scales: dict[str, Scale], open_: list[str]
) -> list[str]:
    """Those of the `open_` columns whose transform only bends overlapping Gaussian groups."""
    if len(columns) < 2 or not open_:
        return []
    rows = spread_rows(len(columns[open_[0]]), _SAMPLE_ROWS)
    values = {name: column[rows] for name, column in columns.items()}
    doubtful = [name for name in open_ if _is_mild(values[name])][: _MOST_COLUMNS // 2]
    if not doubtful:
        return []
    latent = np.array([scales[name].to_latent(one).clip(-8, 8) for name, one in values.items()]).T
    places = [list(values).index(name) for name in doubtful]
    related = np.abs(np.nan_to_num(latent).T @ np.nan_to_num(latent[:, places])).max(axis=1)
    related[places] = np.inf
    related[np.isnan(latent).mean(axis=0) > 0.1] = -1
    others = [place for place in np.argsort(-related)[:_MOST_COLUMNS] if related[place] >= 0]
    is_whole = ~np.isnan(latent[:, others]).any(axis=1)
    x = latent[is_whole][:, others]
    if len(x) < 10 * len(others) or len(others) < 2:
        return []
    straight, gains = x.copy(), {}
    for name, place in zip(doubtful, places, strict=True):
        if place in others:
            own = values[name][is_whole]
            straight[:, others.index(place)] = (own - own.mean()) / own.std()
            # What the transform gains by its Jacobian, less the price of its shift.
            jacobian = (scales[name].log_jacobian(own) + np.log(own.std())).sum()
            gains[name, others.index(place)] = jacobian - np.log(len(x)) / 2
    # Each scale gets to name the groups, since each is biased towards its own.
    starts, false = [_groups(x), _groups(straight)], list[str]()
    for (name, place), gain in gains.items():
        other = np.where(np.arange(len(others)) == place, straight, x)
        bent, plain = (max(_score(one, shares) for shares in starts) for one in (x, other))
        if plain > bent + gain:
            x, false = other, [*false, name]
    return false


def _is_mild(values: Floats) -> bool:
    values = values[~np.isnan(values)]
    if len(values) < 2 or not 1e-100 < np.ptp(values) < 1e100:
        return False
    return bool((((values - values.mean()) / values.std()) ** 3).mean() < _MOST_SKEW)


def _price(x: Floats, shares: Floats) -> float:
    """BIC's penalty, in units of log likelihood."""
    rows, columns = x.shape
    return float(len(shares) * (columns + 1) * (columns + 2) / 4 * np.log(rows))


def _score(x: Floats, shares: Floats) -> float:
    return _fit(x, shares)[0] - _price(x, shares)


def _groups(x: Floats) -> Floats:
    """(group, row) probabilities under the mixture with the best BIC, grown by splitting."""
    fits = [_fit(x, np.ones((1, len(x))), rounds=1)]
    best = 0
    while len(fits) < min(_MOST_GROUPS, best + 3):
        trials = [_fit(x, _split(x, fits[-1][1], group), rounds=5) for group in range(len(fits))]
        fits.append(_fit(x, max(trials, key=lambda fit: fit[0])[1]))
        best = int(np.argmax([likelihood - _price(x, shares) for likelihood, shares in fits]))
    return fits[best][1]


def _split(x: Floats, shares: Floats, group: int) -> Floats:
    """One more group, by cutting this one across its longest axis."""
    weights = shares[group] + 1e-12
    centred = x - np.average(x, axis=0, weights=weights)
    side = centred @ np.linalg.eigh((centred.T * weights) @ centred)[1][:, -1] > 0
    return np.vstack([np.delete(shares, group, axis=0), weights * side, weights * ~side])


def _fit(x: Floats, shares: Floats, rounds: int = _ROUNDS) -> tuple[float, Floats]:
    """EM from these probabilities. The log likelihood lacks its constant."""
    rows, columns = x.shape
    (i, j), places = np.tril_indices(columns), np.zeros((columns, columns), int)
    places[i, j] = places[j, i] = np.arange(len(i))
    pairs, halves = x.T[i] * x.T[j], np.where(i == j, 0.5, 1.0)
    for _ in range(rounds):
        sizes = shares.sum(axis=1) + 1e-9
        means = shares @ x / sizes[:, None]
        squares = (shares @ pairs.T / sizes[:, None])[:, places]
        ridge = (_RIDGE + 1 / sizes[:, None, None]) * np.eye(columns)
        precisions = np.linalg.inv(squares - means[:, :, None] * means[:, None, :] + ridge)
        pulls = np.einsum("kij,kj->ki", precisions, means)
        levels = (
            np.log(sizes / rows) + (np.linalg.slogdet(precisions)[1] - (pulls * means).sum(1)) / 2
        )
        logs = levels[:, None] + pulls @ x.T - (precisions[:, i, j] * halves) @ pairs
        top = logs.max(axis=0)
        totals = (shares := np.exp(logs - top)).sum(axis=0)
        shares /= totals
    return float((top + np.log(totals)).sum()), shares
