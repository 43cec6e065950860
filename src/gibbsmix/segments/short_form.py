"""A short form: the segments, told from a few of their columns."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from gibbsmix.core.arrays import Bools, Floats
from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.subsets import spread_rows
from gibbsmix.core.words import counted
from gibbsmix.handover.questions import Chooser
from gibbsmix.handover.scorecard import Scorecard, inputs_of
from gibbsmix.kernels.mixtures import Mixtures
from gibbsmix.segments import drift
from gibbsmix.segments.record import Numbered, Segmentation
from gibbsmix.tables.encode.encoding import Encoding

_MOST_ROWS, _FOLDS = 10_000, 5
_ENOUGH_TESTED = 3000
"""Rows. They give the agreement to under a point."""
_LENGTHS, _AS_GOOD = (1, 2, 3, 4, 5, 6, 8, 10), 0.98
"""Of the forms that are set side by side, until one has this agreement."""


@dataclass(eq=False, repr=False)
class Form(Numbered):
    """All that scoring needs. It holds no customer."""

    profiles: pd.DataFrame
    """Each segment's `name`, `share` and whether it is a `tier`."""
    noun: str
    encoding: Encoding
    card: Scorecard
    mixtures: Mixtures
    """The segments' own, of the form's columns. They tell unusual rows and other units."""
    baseline: Floats

    def score(self, frame: pd.DataFrame, cells: Cells) -> tuple[Floats, Bools]:
        """As `Scorer.score`, for a frame from `Encoding.select` and its cells."""
        known = cells.only(np.arange(self.mixtures.columns), np.arange(len(self.mixtures.levels)))
        unusual = np.zeros(len(frame), bool)
        if known.lower.size or known.codes.size:
            each = (self.mixtures.score(part)[0] for part in self.mixtures.parts(known))
            unusual = np.concatenate([x[:, -1] > x[:, :-1].max(axis=1) for x in each])
        return softmax(self.card.scores(frame), axis=0).T, unusual


class Forms:
    """The short forms of some segments, of any length."""

    def __init__(self, segments: Segmentation) -> None:
        fitted, encoding = segments.fitted("short form"), segments.encoding
        self._segments, rows = segments, spread_rows(len(fitted.frame), _MOST_ROWS)
        rows = rows if fitted.weights is None else rows[fitted.weights[rows] > 0]
        self._frame, gate = fitted.frame.iloc[rows], fitted.gate.weighted(fitted.weights)[rows]
        self._chances, ones = fitted.probabilities.to_numpy()[rows].T, np.ones(len(rows))
        capped = gate.capped(len(segments)).weights  # No figure rests on a few heavy rows.
        self._weights = ones if capped is None else capped
        people = np.arange(len(rows)) if gate.people is None else pd.factorize(gate.people)[0]
        self._folds = np.random.default_rng(0).permutation(people.max() + 1)[people] % _FOLDS

        asked = (x for x in (*encoding.scales, *encoding.levels) if x in fitted.frame)  # No axis.
        # The weight of a flag that a few have would tell their segments.
        self._inputs = [
            one
            for name in asked
            for one in inputs_of(self._frame[name], encoding)
            if gate.admits(one.of(self._frame) != 0)
        ]
        self._owners, names = pd.factorize(np.array([one.column for one in self._inputs], object))
        self.columns: list[str] = names.tolist()
        self._values = np.array([one.of(self._frame) for one in self._inputs])

    def _chooser(self, rows: Bools | slice) -> Chooser:
        taken = self._chances[:, rows], self._weights[rows]
        return Chooser(self._values[:, rows], self._owners, *taken)

    @cached_property
    def _whole(self) -> Chooser:
        return self._chooser(slice(None))

    @cached_property
    def _tests(self) -> list[tuple[Bools, Chooser]]:
        """Each fold's rows, and a chooser that has not seen them."""
        needed = -(-_ENOUGH_TESTED * _FOLDS // len(self._folds))
        folds = [self._folds == fold for fold in np.unique(self._folds)[:needed]]
        return [(held, self._chooser(~held)) for held in folds]

    def agreement(self, count: int) -> float:
        """Cross-validated. Each fold's columns are chosen afresh, as well as fitted."""
        labels, right, tested = self._chances.argmax(axis=0), 0.0, 0.0
        for held, chooser in self._tests:
            agrees = chooser.best(count).labels(self._values[:, held]) == labels[held]
            right, tested = right + self._weights[held] @ agrees, tested + self._weights[held].sum()
        return float(right / tested)

    def by_length(self) -> pd.DataFrame:
        """By the number of `questions`: the `agreement`, and the `columns`."""
        found = {}
        for count in _LENGTHS if min(len(self._segments), len(self.columns)) > 1 else ():
            if count > len(self.columns):
                break
            columns = [self.columns[column] for column in self._whole.best(count).columns]
            found[count] = self.agreement(count), columns
            if found[count][0] >= _AS_GOOD:
                break
        index = pd.Index(list(found), name="questions")
        return pd.DataFrame(list(found.values()), index, ["agreement", "columns"])

    def make(self, questions: int) -> Form:
        """See `Segments.short_form`."""
        segments, count = self._segments, check_count("the number of questions", questions)
        if len(segments) == 1:
            raise InputError("there is one segment, so there is nothing to ask")
        if count > len(self.columns):
            have = counted(len(self.columns), "column")
            raise InputError(f"the segments rest on {have} that can be asked, and not on {count}")
        logit, whole, mixtures = (
            self._whole.best(count),
            segments.encoding,
            segments.scorer.mixtures,
        )
        names, inputs = [self.columns[c] for c in logit.columns], range(len(logit.inputs))
        terms = [[], *([place] for place in inputs)]
        card = Scorecard(
            [self._inputs[i] for i in logit.inputs],
            terms,
            logit.weights.round(4),
            self.agreement(count),
        )
        # The cells keep their order, since the mixtures may know only the first of them.
        encoding = whole.only([x for x in (*whole.scales, *whole.levels) if x in names])
        numeric, categories = (
            [place for place, name in enumerate(modelled) if name in names]
            for modelled in (
                whole.numeric[: mixtures.columns],
                whole.categorical[: len(mixtures.levels)],
            )
        )
        form = Form(
            profiles=segments.profiles[["name", "share", "tier"]].copy(),
            noun=segments.noun,
            encoding=replace(encoding, inputs=names),
            card=card,
            mixtures=mixtures.marginal(numeric, categories),
            baseline=np.empty(0),
        )
        chances, unusual = form.score(self._frame, cells := encoding.encode(self._frame))
        form.baseline = drift.totals(cells, chances.argmax(axis=1), unusual, len(segments))
        return form
