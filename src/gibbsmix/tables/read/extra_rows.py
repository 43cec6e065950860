"""Rows that are not customers: totals, repeated headers and footnotes."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Bools
from gibbsmix.tables.read.numerals import is_filled, is_numeral

_LABEL = (
    r"(?i:(grand |sub[ -]?)?totals?( general| général| \(.*\))?|sum|summe|gesamt|totaal|totale"
    r"|average|mean) ?:?"
)
_FOOT_ROWS = 5


def _is_label(text: pd.Series) -> Bools:
    return np.asarray(text.str.fullmatch(_LABEL, na=False), dtype=bool)


def labelled_totals(text: pd.DataFrame, head: pd.DataFrame) -> Bools:
    """Rows that start with a word like `Total` and go on with numbers alone."""
    found = np.zeros(len(text), dtype=bool)
    leading = np.ones(len(text), dtype=bool)
    for name in text.columns[:3]:
        # Where many rows say "Total", that is the name of a plan or a brand.
        if leading.any() and _is_label(head[name]).sum() <= max(1, 0.05 * len(head)):
            found[leading] |= _is_label(text[name][leading])
        leading &= text[name].isna().to_numpy()
    if found.any():
        words = sum(is_filled(cells) & ~is_numeral(cells) for _, cells in text[found].items())
        found[found] = words == 1
    return found


def repeated_headers(text: pd.DataFrame) -> Bools:
    """Rows that repeat the header, as where two exports were joined."""
    found = (text.iloc[:, -1] == text.columns[-1]).to_numpy(copy=True)
    found[found] = (text[found] == text.columns).all(axis=1) & (text.shape[1] > 1)
    return found


def footnotes(text: pd.DataFrame) -> Bools:
    """The last rows, if they hold a phrase or two where the rows above hold single words."""
    found = np.zeros(len(text), dtype=bool)
    first = text.iloc[:, 0]
    if text.shape[1] == 1 or len(text) <= _FOOT_ROWS:
        return found
    has_phrases = first.iloc[:-_FOOT_ROWS].iloc[:1000].str.contains(" ", na=False).any()
    note = r":|^[#*(`]" if has_phrases else r"[ :]|^[#*(`]"
    foot = text.iloc[-_FOOT_ROWS:]
    is_note = foot.iloc[:, 0].str.contains(note, na=False) & foot.iloc[:, 1:].isna().all(axis=1)
    found[-_FOOT_ROWS:] = np.logical_and.accumulate(is_note.to_numpy()[::-1])[::-1]
    return found


def ends_in_sums(frame: pd.DataFrame, earlier: pd.Series | None = None) -> bool:
    """Whether most numbers of the last row are the sums of those above, `earlier` included."""
    numbers = frame.loc[:, [dtype.kind in "iuf" for dtype in frame.dtypes]]
    if len(numbers) < 5:
        return False
    last = numbers.iloc[-1].dropna()
    last = last[last != 0]
    matches = 0
    for name, value in last.items():
        above = numbers[str(name)].iloc[:-1].astype(float)
        if abs(value) > 2 * above.iloc[:1000].abs().max():
            total = above.sum() + (0 if earlier is None else earlier.get(name, 0))
            rounding = 0.5 if abs(value) > 500 else 0
            matches += abs(total - value) <= 1e-4 * abs(value) + rounding
    return 2 * matches >= max(len(last), 1)
