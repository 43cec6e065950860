"""One column given others: the regression that the joint mixture already holds.

Given cells x, a mixture Σ wₖ pₖ(x, y) leaves Σ wₖ(x) pₖ(y | x), with wₖ(x) ∝ wₖ pₖ(x).
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from gibbsmix.core.arrays import Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import DataWarning, InputError, check_number, warn
from gibbsmix.core.messages import Option
from gibbsmix.core.threads import map_parts
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.posterior.mixture_draws import draw_mixtures
from gibbsmix.posterior.moments import observed_means
from gibbsmix.posterior.normals import Normals
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.names import find_name, match_name
from gibbsmix.tables.read.sources import as_frame, is_unnamed
from gibbsmix.tables.read.values import from_days

# Each row is scored under every component. A larger table's draws differ less, so it needs fewer.
_COMPONENTS_TIMES_ROWS, _LEAST_COMPONENTS, _MOST_COMPONENTS = 2**21, 2048, 8192
_MOST_NUMBERS = 2**23
_PART_ROWS = 64  # Their scores under all components then stay in the cache.
_TILT = 0.05  # In sds: the step of a central difference, whose error is of the order of its square.
_NEGLIGIBLE = 1e-9  # A weight. All such components together hold under 1e-5 of a row's law.
_COARSER = 4  # A row's mean needs less of the quadrature than a cluster's covariance does.
# On a log scale the base gives a new cluster no finite mean, so a single remote draw could decide
# a row's. No component's mean counts for more than the quantile with this much beyond it.
_REMOTE = 1e-4


def modelled_name(encoding: Encoding, column: Hashable) -> str:
    """A modelled column, by name or by its position among the numeric and then the categorical."""
    modelled = [*encoding.numeric, *encoding.categorical]
    if isinstance(column, int) and -len(modelled) <= column < len(modelled):
        return modelled[column]
    if not match_name(column, modelled) and (name := match_name(column, encoding.inputs)):
        if name in encoding.modelled:
            cause = f"column {name!r} is modelled only as a part of its mix"
            raise InputError(cause, f"Ask about an axis of that, such as {encoding.numeric[-1]!r}")
        raise InputError(
            f"column {name!r} was not modelled, so the fit has no law for it",
            "Fit with ",
            Option("columns", {name: "model"}),
        )
    return find_name(column, modelled)


def marginal(mixtures: Mixtures, encoding: Encoding, names: Sequence[str]) -> Mixtures:
    """The law of these columns, the numeric and the categorical ones each in this order."""
    numeric, categorical = encoding.numeric, encoding.categorical
    if list(names) == [*numeric, *categorical]:
        return mixtures
    return mixtures.marginal(
        [numeric.index(name) for name in names if name in numeric],
        [categorical.index(name) for name in names if name in categorical],
    )


def read_given(
    encoding: Encoding, given: Mapping[Any, Any] | None, asked: Sequence[str] = ()
) -> tuple[list[str], Cells]:
    """The columns of `given=`, none of which may be `asked` about, and a row of cells per value."""
    given = {} if given is None else given
    if not hasattr(given, "items"):
        raise InputError(f"given must map columns to values, such as {{'age': 40}}, got {given!r}")
    values = {modelled_name(encoding, name): np.ravel(value) for name, value in given.items()}
    if both := [name for name in values if name in asked]:
        raise InputError(f"column {both[0]!r} cannot be both asked about and given")
    lengths = sorted({len(value) for value in values.values()} - {1})
    if len(lengths) > 1 or 0 in lengths:
        raise InputError(f"the given columns have different numbers of values: {lengths}")
    rows, own = max(lengths, default=1), replace(encoding.only(list(values)), raw=False)
    frame = pd.DataFrame({name: np.resize(x, rows) for name, x in values.items()}, range(rows))
    frame = own.select(frame)[0] if values else frame
    cells = own.encode(frame)
    for name, codes in zip(own.categorical, cells.codes.T, strict=True):
        if len(unknown := frame[name][(codes < 0) & frame[name].notna()]):
            levels = ", ".join(map(repr, own.levels[name]))
            raise InputError(f"column {name!r} has no level {unknown.iloc[0]!r}, only {levels}")
    return list(values), cells


class Regression:
    """The law of a numeric column in each component, given the cells of some other columns.

    Weighing a component by exp(tY) shifts the others' means by t Cov(X, Y). So the cumulants of Y
    given cells x are those of Y, plus the derivatives at zero of

        log p(x | means shifted by t Cov(X, Y)).

    That is quadratic for exact cells and gaps, where central differences are exact and Y stays
    Gaussian. Given a step or a floor, Y is taken to be the Gaussian with these two moments.
    """

    def __init__(self, mixtures: Mixtures, encoding: Encoding, name: str, given: list[str]) -> None:
        y = encoding.numeric.index(name)
        x = [encoding.numeric.index(other) for other in given if other in encoding.scales]
        self._log_weights = np.log(mixtures.weights.clip(1e-300))
        self._means, self._sds = mixtures.means[:, y], np.sqrt(mixtures.variances[:, y])
        self._others = others = marginal(mixtures, encoding, given).apart()
        self._tilted = []
        if x and not mixtures.is_diagonal:
            shift = _TILT * mixtures.covariances[:, x, y] / self._sds[:, None]
            self._tilted = [replace(others, means=others.means + way * shift) for way in (-1, 1)]

    def given(self, cells: Cells) -> tuple[Floats, Floats, Floats]:
        """(row, component): log wₖ pₖ(x), and the mean and the sd of the column's latent."""
        scores = self._others.score(cells)[0]
        slope = curvature = np.zeros(scores.shape)
        if self._tilted:
            down, up = (tilted.score(cells)[0] for tilted in self._tilted)
            slope, curvature = (up - down) / (2 * _TILT), (up - 2 * scores + down) / _TILT**2
        sds = self._sds * np.sqrt((1 + curvature).clip(1e-12, 1))
        return self._log_weights + scores, self._means + self._sds * slope, sds


def pooled_mixture(posterior: Posterior) -> Mixtures:
    """The posterior predictive as one mixture. One atom in each draw stands for the unoccupied."""
    most = np.clip(_COMPONENTS_TIMES_ROWS / posterior.rows, _LEAST_COMPONENTS, _MOST_COMPONENTS)
    most = min(most, _MOST_NUMBERS / max(posterior.measure.columns**2, 1))
    snapshots = posterior.snapshots(int(most / (posterior.draws.traces["k"].mean() + 1)))
    drawn = draw_mixtures(posterior, snapshots, 1, posterior.rng("prediction"))
    return replace(drawn, weights=drawn.weights / len(drawn), starts=drawn.starts[[0, -1]])


def predict(
    pooled: Mixtures, encoding: Encoding, column: Hashable, data: Any, mass: float
) -> pd.DataFrame:
    """See `Fit.predict`."""
    check_number("mass", mass, 0, 1)
    name = modelled_name(encoding, column)
    given, cells, ids = _other_columns(encoding, name, data)
    if name in encoding.levels:
        others = marginal(pooled, encoding, given)
        votes = pooled.level_probabilities[encoding.categorical.index(name)]
        shares = map_parts(lambda part: others.score(part, votes)[1], others.parts(cells))
        return pd.DataFrame(np.concatenate(shares), ids, pd.Index(encoding.levels[name], name=name))
    regression, scale = Regression(pooled, encoding, name, given), encoding.scales[name]
    parts = (cells.take(slice(i, i + _PART_ROWS)) for i in range(0, cells.rows, _PART_ROWS))
    figures = np.hstack(map_parts(lambda x: _describe(regression, scale, x, mass), parts))
    values = [from_days(x).to_numpy() if name in encoding.dates else x for x in figures]
    return pd.DataFrame(dict(zip(["mean", "lower", "upper"], values, strict=True)), ids)


def _other_columns(encoding: Encoding, name: str, data: Any) -> tuple[list[str], Cells, pd.Index]:
    """The other modelled columns that the data has, their cells, and the rows' ids."""
    others = [other for other in (*encoding.numeric, *encoding.categorical) if other != name]
    if not others:
        raise InputError(f"only {name!r} was modelled, so there is nothing to predict it from")
    if is_unnamed(data):
        data = np.asarray(data)
    else:
        data = as_frame(data)
        names = list(data.columns)
        mixes = [mix for mix in encoding.mixes if match_name(mix.parts[0], names)]
        names += [axis.name for mix in mixes for axis in mix.axes]
        absent = [other for other in others if not match_name(other, names)]
        listing = ", ".join(map(repr, absent))
        if absent == others:
            raise InputError(f"the data has none of the columns that predict {name!r}: {listing}")
        if absent:
            cause = f"{name!r} is predicted without {listing}, which the data lacks"
            warn(DataWarning(cause))
        others = [other for other in others if other not in absent]
    errors = {other: sd for other, sd in encoding.errors.items() if other in others}
    own = replace(encoding.only(others), raw=False, inputs=encoding.inputs, errors=errors)
    frame, ids = own.select(data)
    return others, own.encode(frame), ids


def _describe(regression: Regression, scale: Scale, cells: Cells, mass: float) -> Floats:
    """(3, row): the mean of the value as observed, and the ends of its central interval."""
    log_weights, means, sds = regression.given(cells)
    weights = softmax(log_weights, axis=1)
    kept = weights > _NEGLIGIBLE
    weights /= weights.sum(axis=1, where=kept, keepdims=True)
    laws = Normals(np.nonzero(kept)[0], weights[kept], means[kept], sds[kept]).merged()
    own = observed_means(scale, laws.means, laws.sds, _COARSER)
    if scale.transform.power == 0:
        low, high = (scale.observe(laws.quantile(p))[laws.owners] for p in (_REMOTE, 1 - _REMOTE))
        own = own.clip(low, high)
    ends = [scale.observe(laws.quantile((1 + way * mass) / 2)) for way in (-1, 1)]
    return np.array([laws.mean(own), *ends])
