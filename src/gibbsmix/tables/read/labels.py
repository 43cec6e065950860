"""A column of any dtype as text, as ids, or as the labels of a category."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.subsets import spread_rows

MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "#N/A", "<NA>", "\\N"]
"""Missing in any column."""
BLANK = "(blank)"
"""The other level of a column that has one label or none in each cell."""
YES = ("1", "yes", "y", "true", "t", "x", "selected", "checked", "ja", "oui", "sí", "sì", "sim")
NO = ("0", "no", "n", "false", "f", "not selected", "unchecked", "nein", "nee", "non", "não")
_NO_ANSWER = re.compile(
    r"(-?\d+\W+)?(i )?((do not|don['’]?t) know|dk|not sure|unsure|no (answer|opinion|response)"
    r"|(can['’]?t|cannot|prefer not to|rather not) (say|answer)|refused?|refusal|n/?a"
    r"|not (applicable|answered|asked)|does not apply|weiss (ich )?nicht|keine angabe|k\. ?a"
    r"|(je )?ne sai[st] pas|nsp|sans (opinion|réponse)|no (lo )?(sé|sabe|contesta|aplica)|ns/nc"
    r"|non (so|sa|risponde)|não (sei|sabe)|weet (ik )?niet|geen mening|vet (ej|inte|ikke))"
    r"\.?( ?[/(,].*)?"
)
EMAIL = r"[^@\s]+@[^@\s]+\.\w+"
SAMPLE_ROWS = 5_000
"""The rows that settle how a column is written."""


def sample(column: pd.Series) -> pd.Series:
    """Enough of a column's filled cells to judge it by."""
    filled = column.dropna()
    return filled.iloc[spread_rows(len(filled), SAMPLE_ROWS)]


def as_text(column: pd.Series) -> pd.Series:
    """Any column as text without padding, where 7.0 is `7` and a gap stays a gap."""
    text = column.astype("str")
    if text.dtype == object:  # Before pandas 3, a gap has become "None" or "NaT".
        text = text.mask(column.isna())
    text = text.str.removesuffix(".0") if column.dtype.kind == "f" else text.str.strip()
    return text.mask(text.isin(MISSING))


def as_ids(column: pd.Series) -> pd.Series:
    """As `as_text`, but `7.0` is `7` in text too: pandas writes that once an id is missing."""
    return as_text(column).str.replace(r"^(\d+)[.,]0$", r"\1", regex=True)


def label_key(label: str) -> str:
    """What two spellings of one label share. A lone letter keeps its case, as in a code."""
    label = unicodedata.normalize("NFKC", label)
    return label.casefold() if len(label) > 1 else label


def is_no_answer(label: str) -> bool:
    """Whether a label says "don't know" or the like, in the commonest languages of Europe."""
    return bool(_NO_ANSWER.fullmatch(label_key(label)))


def are_yes_and_no(labels: pd.Index) -> bool:
    """Whether these two labels are those of a flag."""
    return len(labels) == 2 and (BLANK in labels or {*labels.str.casefold()} <= {*YES, *NO})


def as_labels(column: pd.Series) -> pd.Series:
    """A categorical column whose levels are text, so that 2, 2.0 and "2" are one level."""
    is_mixed = column.dtype == object
    codes, distinct = pd.factorize(as_text(column) if is_mixed else column, sort=True)
    # Converting the distinct values alone is what makes a long column quick.
    spellings = as_text(pd.Series(np.asarray(distinct)))
    if len(spellings) <= SAMPLE_ROWS and column.dtype.kind not in "iuf":
        counts = np.bincount(codes + 1, minlength=len(spellings) + 1)[1:]
        texts, usual = spellings.tolist(), dict[str, str]()
        for place in np.argsort(-counts, kind="stable"):
            if isinstance(text := texts[place], str):
                texts[place] = usual.setdefault(label_key(text), text)
        spellings = pd.Series(texts, dtype="str")
    merged, levels = pd.factorize(spellings, sort=is_mixed)
    labels = pd.Categorical.from_codes(np.append(merged, -1)[codes], pd.Index(levels))
    return pd.Series(labels, index=column.index, name=column.name)


def level_codes(column: pd.Series, levels: Sequence[str]) -> Ints:
    """Each cell's place among the levels, however it is spelled, or −1."""
    labels = (column if column.dtype == "category" else as_labels(column)).cat
    places = {label_key(level): place for place, level in enumerate(levels)}
    found = [places.get(label_key(str(label)), -1) for label in labels.categories]
    return np.array([*found, places.get(BLANK, -1)])[labels.codes.to_numpy()]
