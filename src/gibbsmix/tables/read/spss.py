"""An SPSS file as a DataFrame, with its value labels, missing codes and question texts."""

from pathlib import Path
from typing import Any

import pandas as pd

from gibbsmix.core.errors import InputError
from gibbsmix.tables.names import with_clean_names
from gibbsmix.tables.read.labels import as_text, is_no_answer

_MOST_POINTS = 11


def read_spss(path: Path, encoding: str | None) -> pd.DataFrame:
    """Declared missing codes are gaps, and `attrs["questions"]` holds the variables' labels."""
    import pyreadstat

    try:
        frame, about = pyreadstat.read_sav(
            str(path), dates_as_pandas_datetime=True, encoding=encoding
        )
    except pyreadstat.ReadstatError as error:
        raise InputError(f"not an SPSS file that can be read ({error})") from None
    for name, labels in about.variable_value_labels.items():
        is_ordered = about.variable_measure.get(name) in ("ordinal", "scale")
        frame[name] = _labelled(frame[name], labels, is_ordered)
    frame = with_clean_names(frame, frame.columns)
    texts = zip(frame.columns, about.column_labels, strict=True)
    frame.attrs["questions"] = {
        n: " ".join(text.split()) for n, text in texts if text and text != n
    }
    return frame


def _labelled(codes: pd.Series, labels: dict[Any, str], is_ordered: bool) -> pd.Series:
    """A category if every code has a label. A short scale with labelled ends gets `1 - Never`."""
    codes = codes.mask(codes.isin([code for code, label in labels.items() if is_no_answer(label)]))
    labels = {code: labels[code] for code in sorted(labels) if not is_no_answer(labels[code])}
    seen = codes.dropna().drop_duplicates()
    if labels and seen.isin(list(labels)).all():
        # A label outside the codes that were given belongs to a code that was declared missing.
        levels = [label for code, label in labels.items() if seen.min() <= code <= seen.max()]
        words = pd.Categorical(codes.map(labels), list(dict.fromkeys(levels)), is_ordered)
        return pd.Series(words, codes.index)
    if (
        codes.dtype.kind == "f"
        and seen.isin(range(_MOST_POINTS)).all()
        and seen.isin(list(labels)).any()
    ):
        return (as_text(codes) + " - " + codes.map(labels)).fillna(as_text(codes))
    return codes
