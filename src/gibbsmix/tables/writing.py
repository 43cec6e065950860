"""Write CSV that is safe to open in a spreadsheet."""

from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_BLOCK_ROWS = 1 << 17
_FORMULA = r"^(\s*[-+=@＝＋－＠]|[\t\r\n])"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def _join(*parts: Any, sep: str = "") -> Any:
    texts = [
        pa.scalar(part, pa.large_string()) if isinstance(part, str) else part
        for part in (*parts, sep)
    ]
    return pc.binary_join_element_wise(*texts)


def _escape(text: Any) -> Any:
    """Text as CSV cells. A leading apostrophe is how spreadsheets mark what is not a formula."""
    risky = pc.match_substring_regex(text, _FORMULA)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(text, _NUMBER))
        text = pc.if_else(risky, _join("'", text), text)
    # Semicolons and tabs are quoted too: some spreadsheets would start a new cell there.
    special = pc.match_substring_regex(text, '[",;\t\r\n]')
    if pc.any(special).as_py():
        text = pc.if_else(special, _join('"', pc.replace_substring(text, '"', '""'), '"'), text)
    return text


def unescape(text: pd.Index) -> pd.Index:
    """Text without the mark that `write_csv` puts before a formula. Match ids in this form."""
    return text.astype("str").str.replace(f"^'+{_FORMULA[1:]}", r"\1", regex=True)


def _cells(column: pd.Series) -> Any:
    if column.dtype.kind in "iuf":
        text = pc.cast(pa.array(column, from_pandas=True), pa.large_string())
    elif column.dtype.kind == "b" and not column.hasnans:
        text = pc.cast(pc.if_else(pa.array(column), "True", "False"), pa.large_string())
    else:
        text = _escape(pa.array(column.astype("string"), pa.large_string()))
    return pc.fill_null(text, "")


def _write_rows(frame: pd.DataFrame, file: TextIO) -> None:
    lines = _join(*(_cells(column) for _, column in frame.items()), sep=",")
    # In a table of one column, a gap would otherwise be a blank line, which readers skip.
    file.write("\n".join([line or '""' for line in lines.to_pylist()]) + "\n")


def write_csv(frame: pd.DataFrame, file: TextIO, header: bool = True) -> None:
    """Write the columns, and not the index. No text becomes a formula; numbers are unchanged."""
    if header:
        _write_rows(pd.DataFrame([[str(name) for name in frame.columns]]), file)
    for start in range(0, len(frame), _BLOCK_ROWS):
        _write_rows(frame.iloc[start : start + _BLOCK_ROWS], file)
