"""The columns that an outcome is predicted from: the modelled ones, and others that help."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.explained import explained
from gibbsmix.outcomes.alignment import same_columns
from gibbsmix.tables.decide.association import binned
from gibbsmix.tables.encode.numeric import fit_scale
from gibbsmix.tables.read.values import as_floats
from gibbsmix.tables.table import Table

_SIGNIFICANT = 0.001
"""Every later file must have the column, so chance should hardly ever let one in."""
_MOST_LEVELS = 30
_GIVES_AWAY = 0.99
"""A column that explains this share of the outcome's ranks is the outcome in another form."""


def with_predictors(table: Table, outcome: "pd.Series[float]") -> Table:
    """The table, whose encoding also has each describing column in which the outcome differs.

    They come after the modelled ones. Dates are left out, since they go stale.
    """
    encoding, seen = table.encoding, outcome.notna().to_numpy()
    scales, levels = dict(encoding.scales), dict(encoding.levels)
    modelled = set(encoding.modelled)
    others = [str(name) for name in table.frame if name not in modelled]
    ranks = as_floats(outcome[seen].rank())
    for name in sorted(set(others) - set(same_columns(outcome, table.frame, others))):
        column = table.frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.cat.codes.to_numpy(np.int64)
            people = table.gate.counts(codes, len(column.cat.categories))
            crowded = np.flatnonzero(table.gate.crowded(codes, len(people)))
            common = np.sort(crowded[np.argsort(-people[crowded], kind="stable")[:_MOST_LEVELS]])
            if len(common) and _helps(np.where(np.isin(codes, common), codes, -1)[seen], ranks):
                levels[name] = list(column.cat.categories[common])
        elif column.dtype.kind == "f" and not (encoding.raw and column.isna().any()):
            values = column.to_numpy()
            is_copy = column.rank().corr(outcome.rank()) ** 2 > _GIVES_AWAY
            if not is_copy and _helps(binned(values)[seen], ranks):
                tally = table.people.tally(values)
                if not table.people.are_few(values, tally):
                    scales[name] = fit_scale(tally, None)
    encoding = replace(encoding, scales=scales, levels=levels)
    return replace(table, encoding=encoding, cells=encoding.encode(table.frame))


def _helps(codes: Ints, ranks: Floats) -> bool:
    """Whether the outcome's ranks differ between the levels, with the gaps as one more level."""
    share, chance = explained(ranks, codes)
    return 0 < share < _GIVES_AWAY and chance < _SIGNIFICANT
