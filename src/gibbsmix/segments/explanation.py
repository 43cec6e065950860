"""Why a row is in its segment, and not in the next."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gibbsmix.core.cells import Cells
from gibbsmix.profiles.phrases import spell
from gibbsmix.segments.scorer import Scorer
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.shares.mix import as_shares, noise_odds, roots

_MOST_COLUMNS = 3
_WORTH_NAMING = 0.2
"""A column is named if it does this share of what the first does."""


def explain(
    scorer: Scorer, encoding: Encoding, profiles: pd.DataFrame, frame: pd.DataFrame
) -> pd.DataFrame:
    """See `Segments.explain`. The frame is from `Encoding.select`."""
    cells, numbers, rows = encoding.encode(frame), profiles.index.to_numpy(), np.arange(len(frame))
    probabilities, strengths = scorer.probabilities(cells), scorer.strengths()
    # Far from every border, probabilities round to zero and no longer say which segment is next.
    own = strengths(cells)
    ranked = np.lexsort((-own, -probabilities), axis=1)
    first, second = probabilities.argmax(axis=1), ranked[:, min(1, len(numbers) - 1)]
    second = np.where(second == first, ranked[:, 0], second)
    names, typical = encoding.modelled, _typical(profiles, encoding)
    swaps = _swaps(encoding, frame, cells, typical.iloc[second])
    lead = own[rows, first] - own[rows, second]
    pulls = np.column_stack(
        [lead - (each[rows, first] - each[rows, second]) for each in map(strengths, swaps)]
    )
    for mix in encoding.mixes:
        frame = frame.drop(columns=mix.parts).join(_percents(frame[mix.parts]))
        typical = typical.drop(columns=mix.parts).join(_percents(typical[mix.parts]))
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


def _swaps(
    encoding: Encoding, frame: pd.DataFrame, cells: Cells, others: pd.DataFrame
) -> Iterator[Cells]:
    """For each modelled column in turn, the rows' cells if that one value were the others'."""
    other, names = encoding.encode(others), [*encoding.numeric, *encoding.categorical]
    numeric, modelled = len(encoding.numeric), set(encoding.modelled)
    for swap in np.eye(len(names), dtype=bool)[[name in modelled for name in names]]:
        yield cells._replace(
            lower=np.where(swap[:numeric], other.lower, cells.lower),
            upper=np.where(swap[:numeric], other.upper, cells.upper),
            codes=np.where(swap[numeric:], other.codes, cells.codes),
        )
    for mix in encoding.mixes:
        slopes = np.zeros((len(mix.parts), numeric))
        for axis in mix.axes:
            slopes[:, names.index(axis.name)] = axis.loadings
        shares, totals = as_shares(frame[mix.parts])
        usual, odds = np.array(mix.usual), noise_odds(mix.size, frame, totals)
        changes = roots(as_shares(others[mix.parts])[0], usual, odds) - roots(shares, usual, odds)
        for change, slope in zip(np.nan_to_num(changes.T), slopes / encoding.spread, strict=True):
            shift = np.outer(change, slope)
            yield cells._replace(lower=cells.lower + shift, upper=cells.upper + shift)


def _percents(parts: pd.DataFrame) -> pd.DataFrame:
    shares = pd.DataFrame(as_shares(parts)[0], parts.index, parts.columns)
    return shares.map("{:.0%}".format, na_action="ignore")


def _typical(profiles: pd.DataFrame, encoding: Encoding) -> pd.DataFrame:
    """Each segment's median or commonest level. A median that is withheld is the table's middle."""
    middle = encoding.decode(np.zeros((len(profiles), len(encoding.numeric))))
    profiles = profiles.reset_index(drop=True)
    typical = {
        name: profiles.get(f"{name} median", middle[name]).fillna(middle[name])
        for name in encoding.numeric
    }
    for mix in encoding.mixes:
        typical |= {part: profiles[f"{part} mix"].fillna(0.0) for part in mix.parts}
    for name, levels in encoding.levels.items():
        shares = profiles.reindex(columns=[f"{name}={level}" for level in levels]).fillna(0)
        typical[name] = pd.Series(np.array(levels)[shares.to_numpy().argmax(axis=1)])
    return pd.DataFrame(typical)


def _text(value: object) -> str:
    return value or "blank" if isinstance(value, str) else spell(value).replace("nan", "missing")
