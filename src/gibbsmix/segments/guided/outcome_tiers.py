"""Segments for an outcome: tiers of its prediction. They use no posterior draw."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.subsets import spread_rows
from gibbsmix.core.threads import map_parts
from gibbsmix.core.words import counted
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.outcomes.summary import evened
from gibbsmix.segments import trust
from gibbsmix.segments.allocation import Request
from gibbsmix.segments.cutting import Layout
from gibbsmix.segments.guided.experts import FOLDS, Experts, fit_experts
from gibbsmix.segments.scorer import Scorer
from gibbsmix.segments.tiering import SAMPLED_ROWS, USUAL, Rows, softened
from gibbsmix.segments.tiers import features
from gibbsmix.tables.table import Table

_FITTED_ROWS = 30_000
"""More rows with an outcome hardly improve the prediction. The rest only test it."""
_LEAST_PEOPLE = FOLDS * CROWD


class _Regression(NamedTuple):
    experts: Experts
    rows: Ints
    """Those that it was fitted on."""
    folds: Ints
    """Of each of them."""


def find_guided(
    table: Table, outcome: "pd.Series[float]", request: Request, voters: tuple[Mixtures, Floats]
) -> tuple[trust.Found, Ints]:
    """The segments, and each row's segment by the regression that did not see its outcome.

    Args:
        table: With the columns that the outcome is predicted from.
        outcome: For each of its rows.
        request: What was asked for.
        voters: The scorer's, which here only say what rows are unusual.
    """
    if request.wanted == "natural":
        raise InputError("natural groups owe nothing to an outcome", "Give a number of segments")
    ones = np.ones(table.cells.rows)
    weights = ones if request.weights is None else request.weights
    # The regression is saved, so it must not rest on one heavily weighted customer.
    capped = table.gate.weighted(request.weights).capped(USUAL).weights
    capped = ones if capped is None else capped
    experts, rows, folds = _regression(table, outcome, capped)
    parts = voters[0].parts(table.cells)
    by_fold = np.hstack(map_parts(lambda cells: experts.by_fold(features(cells, 0.0)), parts))
    predicted = np.asarray(sum(by_fold) / FOLDS)

    some, one = spread_rows(len(ones), SAMPLED_ROWS), np.zeros(len(ones), np.int64)
    sample = Rows(
        predicted[some, None], Layout(one[:1], 1, ones[:1]), capped[some], table.gate[some]
    )
    count = request.wanted or USUAL
    tiers = sample.cut(one[some], count, count * ones[:1])._replace(reach=0.0)
    if len(tiers.parent) < (request.wanted or 1):
        cause = f"the predictions are too few or too alike to make {count} segments of {CROWD}"
        raise InputError(cause, "Ask for fewer")
    sizes = np.bincount(tiers.labels(one, predicted[:, None]), weights, len(tiers.parent))
    tiers, shares = (
        tiers.take(np.argsort(-sizes, kind="stable")),
        np.sort(sizes)[::-1] / sizes.sum(),
    )
    labels = tiers.labels(one, predicted[:, None])
    crossed = labels.copy()
    crossed[rows] = tiers.labels(one[rows], by_fold[folds, rows, None])

    # A fit without one fold strays half as far as one to another sample would: the jackknife.
    others = predicted + math.sqrt(FOLDS - 1) * (by_fold - predicted)
    again = np.array([tiers.labels(one, other[:, None]) for other in others])
    scorer = Scorer(*voters, softened(tiers, sample.values, labels[some], again[:, some]), experts)
    probabilities, unusual = scorer.score(table.cells)
    found = trust.Found(
        scorer=scorer,
        probabilities=probabilities,
        unusual=unusual,
        nearest=trust.nearest(probabilities[some], sample.values),
        share_intervals=trust.sampled_share_intervals(shares, weights),
        replicability=trust.agreement(list(again[:, some])),
        ball=trust.ball(labels[some], list(again[:, some]), again.__getitem__),
        by_seed=None,
    )
    return found, crossed


def _regression(table: Table, outcome: "pd.Series[float]", weights: Floats) -> _Regression:
    """All of one person's rows lie in one fold."""
    rng, known = np.random.default_rng(0), outcome.notna().to_numpy() & (weights > 0)
    if (people := table.gate.count(known)) < _LEAST_PEOPLE or outcome[known].nunique() < 2:
        raise InputError(
            f"to guide segments, an outcome must vary among {_LEAST_PEOPLE} customers or more. "
            f"This one has {counted(outcome[known].nunique(), 'value')} among {people:,}"
        )
    rows = np.sort(rng.permutation(np.flatnonzero(known))[:_FITTED_ROWS])
    owners = rows if table.gate.people is None else table.gate.people[rows]
    owners = np.unique(owners, return_inverse=True)[1]
    folds = rng.permutation(owners.max() + 1)[owners] % FOLDS
    x, y = features(table.cells.take(rows), 0.0), evened(outcome).to_numpy()[rows]
    return _Regression(fit_experts(x, y, weights[rows], folds), rows, folds)
