"""From a posterior to a scoring model, each customer's probabilities, and the evidence on both."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gibbsmix.core.arrays import Bools, Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.convergence import MOST_DISAGREEMENT, group_disagreement
from gibbsmix.core.draws import Snapshot
from gibbsmix.core.errors import InputError
from gibbsmix.core.partitions import contingency
from gibbsmix.posterior.mixtures import Mixtures, draw_mixtures
from gibbsmix.posterior.posterior import Posterior, spaced
from gibbsmix.segments import trust
from gibbsmix.segments.atoms import Atoms, condense
from gibbsmix.segments.choice import Grouping, agreement_of, choose, tallies
from gibbsmix.segments.merging import votes
from gibbsmix.segments.scorer import Scorer, with_background
from gibbsmix.segments.tiers import Tiers, cut, share_out
from gibbsmix.tables.limits import SHARED_ROWS

LEAST_SHARE = 0.02
_LEAST_ROWS = 10
_DRAWS, _MOST_CLUSTERS = 256, 20_000
_SCORED_ROW_DRAWS = 256_000
_BALL_DRAWS, _LEAST_DRAWS_TO_TELL = 100, 16


@dataclass(frozen=True)
class Found:
    """Segments by position, largest first. They have no numbers or names yet."""

    scorer: Scorer
    probabilities: Floats
    unusual: Bools
    share_intervals: Floats
    stability: Floats
    nearest: Ints
    repeatability: float
    radius: float
    bounds: list[Ints]
    """Of the credible ball."""
    notes: list[str]


class Earlier(NamedTuple):
    """What an earlier model makes of today's rows."""

    segments: Ints
    groups: Ints
    """The natural group, which differs from the segment where there are tiers."""


class _Pooled(NamedTuple):
    """The draws that segments are made from."""

    snapshots: list[Snapshot]
    atoms: Atoms
    mixtures: Mixtures


class _Groups(NamedTuple):
    """The natural groups, before any is cut into tiers."""

    grouping: Grouping
    votes: Floats
    scorer: Scorer
    probabilities: Floats
    unusual: Bools


def find(posterior: Posterior, wanted: int | None, earlier: Earlier | None) -> Found:
    """`wanted` segments, or as many as the data supports."""
    rows, cells = posterior.rows, posterior.table.cells
    if wanted and wanted > max(rows // SHARED_ROWS, 1):
        raise InputError(f"{rows} rows cannot make {wanted} segments of {SHARED_ROWS} rows or more")
    affordable = int(_MOST_CLUSTERS / posterior.draws.traces["k"].mean())
    snapshots = posterior.snapshots(min(_DRAWS, affordable))
    atoms = condense(posterior, snapshots)
    mixtures = draw_mixtures(posterior, snapshots, 0, posterior.rng("segments"))
    pooled = _Pooled(snapshots, atoms, mixtures)
    groups = _natural_groups(posterior, pooled, wanted, earlier)

    labels, count = groups.probabilities.argmax(axis=1), groups.votes.shape[1]
    pieces = share_out(labels, wanted or count, None if earlier is None else earlier.segments)
    tiers = cut(cells, labels, pieces, SHARED_ROWS)
    probabilities = tiers.split(groups.probabilities, cells)
    sizes = np.bincount(probabilities.argmax(axis=1), minlength=len(tiers.group))
    order = np.argsort(-sizes, kind="stable")
    tiers, probabilities, sizes = tiers.take(order), probabilities[:, order], sizes[order]

    sample, assigned = cells.take(atoms.rows), probabilities[atoms.rows].argmax(axis=1)
    by_chain = (groups.votes * (atoms.chain == chain)[:, None] for chain in range(len(atoms.flows)))
    chains = [tiers.split(atoms.members @ ballots, sample).argmax(axis=1) for ballots in by_chain]
    shares = np.add.reduceat(groups.votes * mixtures.weights[:, None], mixtures.starts[:-1])
    radius, bounds = _credible_ball(cells, pooled, groups.votes, tiers, assigned)
    can_tell = posterior.chains > 1 and len(snapshots) >= _LEAST_DRAWS_TO_TELL
    return Found(
        scorer=replace(groups.scorer, tiers=tiers),
        probabilities=probabilities,
        unusual=groups.unusual,
        share_intervals=trust.share_intervals(shares, sizes / rows, tiers.group),
        stability=trust.stability(assigned, chains, len(sizes)),
        nearest=trust.nearest(probabilities[atoms.rows], sample.centres()),
        repeatability=_repeatability(atoms, groups.grouping, tiers, sample)
        if can_tell
        else math.nan,
        radius=radius,
        bounds=bounds,
        notes=groups.grouping.notes + _notes(posterior, count, tiers, wanted),
    )


def _natural_groups(
    posterior: Posterior, pooled: _Pooled, wanted: int | None, earlier: Earlier | None
) -> _Groups:
    rows, cells, atoms = posterior.rows, posterior.table.cells, pooled.atoms
    before = None
    if earlier is not None:
        before = contingency(atoms.of_row, earlier.groups[atoms.rows]).argmax(axis=1)
    smallest = max(math.ceil(LEAST_SHARE * rows), min(_LEAST_ROWS, rows // 10), SHARED_ROWS)
    if wanted:
        smallest = max(min(smallest, rows // (4 * wanted)), SHARED_ROWS)
    least = smallest * len(atoms.rows) / rows
    while True:
        grouping = choose(atoms, least, wanted, before, posterior.rng("resamples"))
        soft = _soft_votes(atoms, grouping)
        count, scoring = soft.shape[1], _scoring_components(posterior, pooled) & soft.any(axis=1)
        if count == 1 or scoring.any():
            whole = cut(cells, np.zeros(0, np.int64), np.ones(count, np.int64), SHARED_ROWS)
            scorer = Scorer(*with_background(pooled.mixtures.take(scoring), soft[scoring]), whole)
            probabilities, unusual = scorer.score(cells)
            sizes = np.bincount(probabilities.argmax(axis=1), minlength=count)
            if count == 1 or sizes.min() >= smallest:
                return _Groups(grouping, soft, scorer, probabilities, unusual)
        # A group that was just large enough among the atoms fell short among the rows.
        least *= 1.2


def _repeatability(atoms: Atoms, grouping: Grouping, tiers: Tiers, sample: Cells) -> float:
    resampled = tallies(atoms, grouping.resamples)
    if tiers.is_tier.any():
        aligned = (trust.align(g, grouping.groups, atoms.sizes) for _, g in grouping.resamples)
        resampled = [tiers.split(t @ a, sample) for t, a in zip(resampled, aligned, strict=True)]
    return agreement_of(resampled)


def _credible_ball(
    cells: Cells, pooled: _Pooled, soft: Floats, tiers: Tiers, assigned: Ints
) -> tuple[float, list[Ints]]:
    """The radius is measured on the atoms' rows, and the bounds are given for all."""

    def drawn(s: int, rows: Ints | slice) -> Ints:
        ballots = soft[pooled.mixtures.starts[s] : pooled.mixtures.starts[s + 1]]
        by_segment = tiers.split(ballots[pooled.snapshots[s].labels[rows]], cells.take(rows))
        return np.asarray(by_segment.argmax(axis=1))

    picks = spaced(len(pooled.snapshots), _BALL_DRAWS)
    radius, bounds = trust.ball_bounds(assigned, [drawn(s, pooled.atoms.rows) for s in picks])
    partitions = {bound: drawn(picks[bound], slice(None)) for bound in set(bounds)}
    return radius, [partitions[bound] for bound in bounds]


def _notes(posterior: Posterior, groups: int, tiers: Tiers, wanted: int | None) -> list[str]:
    natural = "one population" if groups == 1 else f"{groups} natural groups"
    if groups == 1 and wanted != 1:
        disagreement, noise = group_disagreement(posterior.draws.partitions)
        if MOST_DISAGREEMENT + 2 * noise < disagreement < math.inf:
            return ["The chains found different groups, and none that they agree on. Run longer."]
    if tiers.is_tier.any():
        return [f"The data has {natural}. Tiers are slices of equal size, not groups of their own."]
    return []


def _soft_votes(atoms: Atoms, grouping: Grouping) -> Floats:
    """(cluster, group), averaged over resamples, so that doubt in the merging reaches rows."""
    ballots = [
        votes(atoms, groups) @ trust.align(groups, grouping.groups, atoms.sizes)
        for _, groups in grouping.resamples
    ]
    # The grouping itself outweighs them all, so that each cluster's vote keeps its side.
    return np.asarray(0.55 * votes(atoms, grouping.groups) + 0.45 * np.mean(ballots, axis=0))


def _scoring_components(posterior: Posterior, pooled: _Pooled) -> Bools:
    """Those that the saved model holds: none under five rows, and fewer draws for more rows."""
    each, least = len(pooled.snapshots) // posterior.chains, 8 if posterior.chains <= 8 else 3
    kept = spaced(each, max(_SCORED_ROW_DRAWS // posterior.rows // posterior.chains, least))
    sizes = np.concatenate([snapshot.sizes for snapshot in pooled.snapshots])
    return np.isin(pooled.mixtures.owners % each, kept) & (sizes >= SHARED_ROWS)
