"""Why a row is in its segment, and not in the next."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.segments.phrases import spell
from gibbsmix.segments.scorer import Scorer
from gibbsmix.tables.encode.encoding import Encoding

_MOST_COLUMNS = 3
_WORTH_NAMING = 0.2
"""A column is named if it does this share of what the first does."""


def explain(
    scorer: Scorer, encoding: Encoding, profiles: pd.DataFrame, frame: pd.DataFrame
) -> pd.DataFrame:
    """See `Segments.explain`. The frame is from `Encoding.select`."""
    cells, numbers, rows = encoding.encode(frame), profiles.index.to_numpy(), np.arange(len(frame))
    probabilities, strengths = scorer.score(cells)[0], scorer.strengths()
    # Far from every border, probabilities round to zero and no longer say which segment is next.
    own = strengths(cells)
    ranked = np.lexsort((-own, -probabilities), axis=1)
    first, second = probabilities.argmax(axis=1), ranked[:, min(1, len(numbers) - 1)]
    second = np.where(second == first, ranked[:, 0], second)
    names, typical = [*encoding.numeric, *encoding.categorical], _typical(profiles, encoding)
    pulls = _pulls(strengths, cells, encoding.encode(typical).take(second), first, second)
    order = np.argsort(-pulls, axis=1, kind="stable")[:, :_MOST_COLUMNS]
    leading = np.take_along_axis(pulls, order, axis=1)
    named = leading > np.maximum(_WORTH_NAMING * leading[:, :1], 1e-9)

    clauses = np.full(order.shape, "", object)
    for column in np.unique(order[named]):
        name, (at, place) = names[column], np.nonzero(named & (order == column))
        medians = zip(numbers, typical[name], strict=True)
        usual = np.array([f" ({_text(value)} in segment {n})" for n, value in medians], object)
        codes, values = pd.factorize(frame[name].iloc[at], use_na_sentinel=False)
        texts = np.array([f"{name} is {_text(value)}" for value in values], object)
        clauses[at, place] = texts[codes] + usual[second[at]]
    is_alone = len(numbers) == 1
    return pd.DataFrame(
        {
            "segment": numbers[first],
            "probability": probabilities[rows, first],
            "runner_up": pd.Series(numbers[second], dtype="Int64").mask(
                np.full(len(rows), is_alone)
            ),
            "runner_up_probability": np.nan if is_alone else probabilities[rows, second],
            "columns": [
                [names[c] for c in top[keep]] for top, keep in zip(order, named, strict=True)
            ],
            "reason": ["; ".join(filter(None, own)) for own in clauses],
        }
    )


def _pulls(
    strengths: Callable[[Cells], Floats], cells: Cells, other: Cells, first: Ints, second: Ints
) -> Floats:
    """(row, column): how much of the row's lead goes if that one cell is the other's."""
    rows, numeric = np.arange(cells.rows), cells.lower.shape[1]

    def lead(cells: Cells) -> Floats:
        each = strengths(cells)
        return np.asarray(each[rows, first] - each[rows, second])

    whole, pulls = lead(cells), []
    for column in range(numeric + len(cells.levels)):
        swap = np.arange(numeric + len(cells.levels)) == column
        swapped = Cells(
            np.where(swap[:numeric], other.lower, cells.lower),
            np.where(swap[:numeric], other.upper, cells.upper),
            np.where(swap[numeric:], other.codes, cells.codes),
            cells.levels,
            cells.errors,
        )
        pulls.append(whole - lead(swapped))
    return np.column_stack(pulls)


def _typical(profiles: pd.DataFrame, encoding: Encoding) -> pd.DataFrame:
    """Each segment's median or commonest level. A median that is withheld is the table's middle."""
    middle = encoding.decode(np.zeros((len(profiles), len(encoding.numeric))))
    profiles = profiles.reset_index(drop=True)
    typical = {name: profiles[f"{name} median"].fillna(middle[name]) for name in encoding.numeric}
    for name, levels in encoding.levels.items():
        shares = profiles.reindex(columns=[f"{name}={level}" for level in levels]).fillna(0)
        typical[name] = pd.Series(np.array(levels)[shares.to_numpy().argmax(axis=1)])
    return pd.DataFrame(typical)


def _text(value: object) -> str:
    return value or "blank" if isinstance(value, str) else spell(value).replace("nan", "missing")
