"""Segments for an outcome: tiers of its prediction."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.partitions import contingency
from gibbsmix.core.privacy import CROWD
from gibbsmix.core.threads import map_parts
from gibbsmix.core.words import counted
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.segments import trust
from gibbsmix.segments.allocation import USUAL, Problem
from gibbsmix.segments.cutting import Layout
from gibbsmix.segments.finding import Found, Request, find
from gibbsmix.segments.guided.experts import FOLDS, fit_experts
from gibbsmix.segments.outcomes import evened
from gibbsmix.segments.tiers import features
from gibbsmix.tables.table import Table

_FITTED_ROWS = 30_000
"""More rows with an outcome hardly improve the prediction. The rest only test it."""
_CUT_ROWS = 10_000
_LEAST_PEOPLE = FOLDS * CROWD


def find_guided(
    posterior: Posterior, request: Request, table: Table, outcome: "pd.Series[float]"
) -> tuple[Found, Ints]:
    """The segments, and each row's segment by the regression that did not see its outcome.

    `table` is the posterior's, with the columns that the outcome is predicted from.
    """
    if request.wanted == "natural":
        raise InputError("natural groups owe nothing to an outcome", "Give a number of segments")
    count, rng = request.wanted or USUAL, np.random.default_rng(0)
    weights = np.ones(posterior.rows) if request.weights is None else request.weights
    y, known = evened(outcome).to_numpy(), outcome.notna().to_numpy() & (weights > 0)
    if (people := table.gate.count(known)) < _LEAST_PEOPLE or outcome[known].nunique() < 2:
        raise InputError(
            f"to guide segments, an outcome must vary among {_LEAST_PEOPLE} customers or more. "
            f"This one has {counted(outcome[known].nunique(), 'value')} among {people:,}"
        )
    rows = np.sort(rng.permutation(np.flatnonzero(known))[:_FITTED_ROWS])
    owners = rows if table.gate.people is None else table.gate.people[rows]
    owners = np.unique(owners, return_inverse=True)[1]
    folds = rng.permutation(owners.max() + 1)[owners] % FOLDS
    experts = fit_experts(features(table.cells.take(rows), 0.0), y[rows], weights[rows], folds)

    plain = find(posterior, Request(1))
    parts = plain.scorer.mixtures.parts(table.cells)
    by_fold = np.hstack(map_parts(lambda cells: experts.by_fold(features(cells, 0.0)), parts))
    predicted = np.asarray(sum(by_fold) / FOLDS)
    some = np.sort(rng.permutation(posterior.rows)[:_CUT_ROWS])
    one = np.zeros(posterior.rows, np.int64)
    problem = Problem(
        predicted[some, None],
        Layout(one[:1], 1, np.ones(1)),
        weights[some],
        table.gate[some],
        count,
        None,
    )
    tiers = problem.cut_whole(count)
    if len(tiers.block) < (request.wanted or 1):
        cause = f"the predictions are too few or too alike to make {count} segments of {CROWD}"
        raise InputError(cause, "Ask for fewer")
    count = len(tiers.block)
    sizes = np.bincount(tiers.labels(one, predicted[:, None]), weights, count)
    tiers, sizes = tiers.take(np.argsort(-sizes, kind="stable")), np.sort(sizes)[::-1]
    labels = tiers.labels(one, predicted[:, None])
    crossed = labels.copy()
    crossed[rows] = tiers.labels(one[rows], by_fold[folds, rows, None])

    # A fit without one fold strays half as far as one to another sample would: the jackknife.
    others = predicted + math.sqrt(FOLDS - 1) * (by_fold - predicted)
    again = [tiers.labels(one, other[:, None]) for other in others]
    kept = np.mean([other == labels for other in again])
    softness = trust.softness(tiers.scores(0, problem.values), float(kept))
    tiers = tiers._replace(softness=np.array([softness]), reach=0.0)
    probabilities = tiers.split(np.ones((posterior.rows, 1)), predicted[:, None])
    radius, bounds = trust.ball_bounds(labels[some], [other[some] for other in again])
    shares = sizes / sizes.sum()
    found = replace(
        plain,
        scorer=replace(plain.scorer, tiers=tiers, experts=experts),
        probabilities=probabilities,
        group_of_segment=contingency(labels, plain.group_of_row).argmax(axis=1),
        share_intervals=trust.sampled_share_intervals(shares, weights),
        stability=np.ones(count),
        nearest=trust.nearest(probabilities[some], problem.values),
        repeatability=1.0,  # The prediction uses no draw, and no random number of the fit's.
        replicability=trust.agreement([other[some] for other in again]),
        changing=0.0,
        radius=radius,
        bounds=[again[bound] for bound in bounds],
    )
    return found, crossed
