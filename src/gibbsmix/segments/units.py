"""Columns of new data that are in other units than when fitted, such as spend in cents.

An extract of the top customers has large values too. But a change of units keeps a column's shape
and parts it from the other columns, while an extract is narrower and its rows are each plausible.
So a column is in other units if one factor gives it back its fitted shape, and also makes the rows
far more probable under the model.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from gibbsmix.core.arrays import Floats
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.tables.encode.encoding import Encoding

_LEAST_FACTOR = 5.0
"""Prices and seasons can bring about a smaller one."""
_SAME_SPREAD = 1.4
"""Two spreads of logs within this ratio are one shape."""
_LEAST_GAIN, _LEAST_EVIDENCE = 1.0, 20.0
"""In log density: for each row, and for all together."""
_DRAWN_ROWS = 2000


def other_units(rows: pd.DataFrame, encoding: Encoding, mixtures: Mixtures) -> dict[str, float]:
    """Each such column's factor. The mixtures are a scorer's, with the background last."""
    if not (count := mixtures.columns):
        return {}
    mixtures, encoding = mixtures.marginal(range(count)), encoding.only(encoding.numeric[:count])
    draws = mixtures.take(mixtures.owners < len(mixtures) - 1)
    fitted = encoding.decode(draws.sample(_DRAWN_ROWS, np.random.default_rng(0))[0])
    factors, impossible = {}, {}
    for name in (name for name in encoding.numeric if name not in encoding.dates):
        factor, is_alike = _scaling(rows[name].to_numpy(), fitted[name].to_numpy())
        if max(factor, 1 / factor) >= _LEAST_FACTOR:
            if is_alike:
                factors[name] = factor
            # Values beyond a ceiling, as of a share turned percentage, look alike to the model.
            if rows[name].median() > 2 * (encoding.scales[name].ceiling or math.inf) > 0:
                impossible[name] = factor

    def log_density(undone: dict[str, float]) -> Floats:
        cells = encoding.encode(rows.assign(**{x: rows[x] / by for x, by in undone.items()}))
        # As points, since the probability of a rounded cell also depends on its width.
        gaps, points = np.isinf(cells.lower) & np.isinf(cells.upper), cells.centres()
        lower, upper = (np.where(gaps, end, points) for end in (-np.inf, np.inf))
        each = mixtures.score(cells._replace(lower=lower, upper=upper))[0]
        return np.asarray(logsumexp(each, axis=1))

    if factors:
        as_given = log_density({})
        for tried in [factors, *({name: by} for name, by in factors.items() if len(factors) > 1)]:
            gain = (log_density(tried) - as_given)[rows[list(tried)].abs().sum(axis=1) > 0]
            if gain.mean() >= _LEAST_GAIN and gain.sum() >= _LEAST_EVIDENCE:
                return impossible | tried
    return impossible


def _scaling(new: Floats, fitted: Floats) -> tuple[float, bool]:
    """The ratio of the typical sizes, and whether the sizes are spread alike around them."""
    sizes = [np.abs(values[np.abs(values) > 0]) for values in (new, fitted)]
    if not all(map(len, sizes)):
        return 1.0, False
    low, middle, high = np.transpose([np.quantile(np.log(x), [0.1, 0.5, 0.9]) for x in sizes])
    now, was = high - low
    return math.exp(middle[0] - middle[1]), bool(was / _SAME_SPREAD < now < was * _SAME_SPREAD)
