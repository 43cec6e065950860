"""Numbers that arrive as text: `1.234,50`, `$12`, `15%`, `(3)`, `n/a`."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gibbsmix.core.arrays import Bools, Floats
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.hints import hints_code, hints_id, names_id
from gibbsmix.tables.names import name_cell
from gibbsmix.tables.read.labels import sample

# Missing among numbers, though in a column of text each may be a category.
_NO_NUMBER = r"(?i:n\.?/?a\.?|nan|null|none|nil|missing|unknown)|[-–—?.]+|[$€£] *-|#[A-Z/0]+[!?]"
_UNIT = "[$€£¥₹₩₽₺₪%]|(?:US|R|A|C)[$]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|zł"
_SPACES = " \u00a0\u202f\u2009"
_GROUPING = _SPACES + "'’"
_DIGITS = rf"(?:\d+(?:[.,{_GROUPING}]\d{{2,3}})*(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_AFFIX = f"(?:{_UNIT}|[-+−()'{_SPACES}])*"
_NUMERAL = rf"{_AFFIX}(?:{_DIGITS}|(?i:inf|infinity)){_AFFIX}"
_EITHER_WAY = r"-?[1-9]\d{0,2}[.,]\d{3}"
_OPTIONS = r"[1-9]\d?(, ?[1-9]\d?)*"
_OPEN_END = r"[<>≤≥]=? ?\d+|\d+ ?(\+|or more)"
_QUANTITY = r"[$€£]?-?\d[\d.,]* ?[A-Za-z°/²]{1,8}"


class Marks(NamedTuple):
    """How a column writes its numbers."""

    decimal: str | None = None
    """None where it is not known, so that only whole numbers can be read."""
    thousands: str | None = None
    """None for any usual mark, in groups of the usual size."""

    def pattern(self) -> str:
        """What a number looks like, once its unit is gone and its sign is in front."""
        other = {".": ",", ",": ".", None: ""}[self.decimal]
        group = f"[{re.escape(self.thousands or other)}{_GROUPING}]"
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+{group}\d{{3}})"
        if self.decimal is not None:
            whole = rf"(?:{whole}(?:[{self.decimal}]\d*)?|[{self.decimal}]\d+)"
        return rf"-?(?:{whole}(?:[eE][-+]?\d+)?|(?i:inf|infinity))"


def _matches(text: pd.Series, pattern: str) -> Bools:
    return np.asarray(text.str.fullmatch(f"(?:{pattern})", na=False), dtype=bool)


def is_numeral(text: pd.Series) -> Bools:
    """Which cells look like a number under some convention."""
    return _matches(text, _NUMERAL) & ~_matches(text, r"\d{1,2}\.\d\d\.\d{2,4}|\d{4}\.\d\d\.\d\d")


def is_filled(text: pd.Series) -> Bools:
    """Which cells are not one of the spellings of a missing number."""
    return text.notna().to_numpy() & ~_matches(text, _NO_NUMBER)


def is_code(text: pd.Series) -> bool:
    """Whether these are digits that a float would damage: `007`, or a long card number."""
    suspects = text[text.str.startswith("0", na=False) | (text.str.len() > 15)]
    if not _matches(suspects, r"0\d+|\d{16,}").any():
        return False
    return not _has_marks(text)


def _has_marks(text: pd.Series) -> bool:
    return bool(text.str.contains("[.,]", na=False).any())


def _bare(text: pd.Series) -> pd.Series:
    """Numerals without their units, and with a minus sign in front however it was written."""
    text = text.str.replace(f"{_UNIT}|^[+']", "", regex=True).str.strip(_SPACES)
    text = text.str.replace("−", "-").str.replace(rf"^-[{_SPACES}]+", "-", regex=True)
    return text.str.replace(r"^\( *(.*?) *\)$|^(.*)-$", r"-\1\2", regex=True)


def is_readable(text: pd.Series) -> Bools:
    """Which cells are well-formed numbers under one decimal mark or the other."""
    either = f"{Marks('.').pattern()}|{Marks(',').pattern()}"
    return is_numeral(text) & _matches(_bare(text), either)


def holds_numbers(text: pd.Series, wanted: bool = False) -> bool:
    """Whether a column of text was meant as numbers, whatever stray cells it has.

    Digits that are labels do not count, unless the column is `wanted` in the model and they vary.
    """
    name, cells = str(text.name), sample(text)
    cells = cells[is_filled(cells)]
    numeral = is_numeral(cells)
    if names_id(name) or hints_code(name) or hints_id(name):
        if wanted and 5 * cells.nunique() > len(cells):
            return True
        return not (names_id(name) or is_code(cells)) and bool(numeral.all())
    if _are_options(cells):
        return False
    if not wanted and is_code(cells):
        lengths = cells.str.len()  # One amount typed as 05 does not make a code of the rest.
        if lengths.min() >= min(lengths.max(), 6):
            return False
    if not numeral.any() or 2 * numeral.sum() < len(cells):
        # Numbers such as "12 kg" or "5k" are not labels, once there are many different ones.
        is_quantity = cells.str.fullmatch(_QUANTITY) & ~cells.str.fullmatch(r"(19|20)\d\d \w{3}")
        return bool(cells.nunique() > 20 and is_quantity.mean() > 0.9)
    if cells[numeral].nunique() > 10 or numeral.all():
        return True
    # In 0, 1, 2, "3+" the last is one more level and not a slip.
    return bool(numeral.mean() > 0.9 and not cells[~numeral].str.fullmatch(_OPEN_END).all())


def _are_options(cells: pd.Series) -> bool:
    """Whether `1,3` lists the options that were ticked, as survey tools write them.

    Such lists name no option twice, and come in rising order or with more than two options.
    """
    if not _matches(cells, _OPTIONS).all():
        return False
    lists = [[*map(int, cell.split(","))] for cell in cells[cells.str.contains(",")].unique()]
    if any(len(set(ticked)) < len(ticked) for ticked in lists):
        return False
    if any(len(ticked) > 2 for ticked in lists):
        return True
    firsts, seconds = ({ticked[place] for ticked in lists} for place in (0, 1))
    is_rising = all(first < second for first, second in lists)
    return is_rising and len(seconds) > 1 and max(seconds) <= 2 * len(firsts | seconds)


def find_marks(columns: list[pd.Series], sep: str | None = None) -> list[Marks]:
    """How each column writes its numbers. One that does not tell follows the others."""
    shown = [_shown_decimal(text) for text in columns]
    if evidence := set(shown) - {None}:
        # Cells such as 3,1 may be options, so they cannot turn another column's 130,000 into 130.
        is_sure = sep == ";" or any(
            mark and not _matches(text.dropna(), _OPTIONS).all()
            for mark, text in zip(shown, columns, strict=True)
        )
        agreed = evidence.pop() if len(evidence) == 1 and is_sure else None
        return [Marks(mark or agreed) for mark in shown]
    return [Marks(_assumed_decimal(text, sep)) for text in columns]


def _shown_decimal(text: pd.Series) -> str | None:
    """The decimal mark that most of the telling cells use: `1,5` tells, and `1,500` does not."""
    if not _has_marks(text):
        return None
    bare = _bare(text[is_numeral(text)])
    point, comma = (_matches(bare, Marks(mark).pattern()) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if points + commas == 0:
        return None
    return "." if points >= commas else ","


def _assumed_decimal(text: pd.Series, sep: str | None) -> str | None:
    """The decimal mark of a column in which no cell tells, or None if it would be a guess."""
    if sep == ";":
        return None
    if not _has_marks(text):
        return "."
    bare = _bare(text[is_numeral(text)])
    doubtful = bare[_matches(bare, _EITHER_WAY)]
    if doubtful.str.contains(",").any():
        return "." if sep == "," or text.str.contains("[$£]", na=False).any() else None
    # No program writes both 214 and 1.230 unless the point separates thousands.
    if doubtful.str.endswith("0").any() and _matches(bare, r"-?[1-9]\d*").any():
        return None
    return "."


def _cast(text: pd.Series) -> Floats:
    return np.asarray(pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False))


def _check_one_unit(text: pd.Series) -> None:
    """Dollars beside euros, or 15% beside 0.2, are not on one scale."""
    units = text.str.replace(f"^.*?({_UNIT}).*$|^.*$", r"\1", regex=True)
    is_percent = (units == "%").any()
    counted = units.notna() & ((units != "") | (is_percent & ~_matches(text, "0")))
    if units[counted].nunique() > 1:
        odd = counted & (units != units[counted].mode().iloc[0])
        raise InputError(
            f"{name_cell(text, int(np.argmax(odd)))}, which is not in the unit of the other rows"
        )


def to_numbers(text: pd.Series, marks: Marks) -> Floats | None:
    """The column as floats, or None if it holds anything but numbers and gaps.

    Each cell's value depends on that cell and the marks alone.
    """
    with suppress(pa.ArrowInvalid):
        if marks.decimal == ".":
            return _cast(text)
        if not text.str.contains(".", regex=False, na=False).any():
            return _cast(text.str.replace(",", ".") if marks.decimal else text)
    text = text.where(is_filled(text))
    filled = text.notna().to_numpy()
    plain = text.str.replace(marks.thousands, "") if marks.thousands else text
    if (filled & ~is_numeral(plain)).any():
        return None
    bare = _bare(text)
    wrong = filled & ~_matches(bare, marks.pattern())
    if wrong.any():
        position = int(np.argmax(wrong))
        if not is_readable(text[wrong]).all():
            return None
        cause = (
            f"which is not a number with {marks.decimal!r} as the decimal mark"
            if marks.decimal
            else "whose mark could separate decimals or thousands"
        )
        remedy = "Say which mark is the decimal one, as in ", Option("decimal", ",", of="gm.read")
        raise InputError(f"{name_cell(text, position)}, {cause}", *remedy)
    if text.str.contains(_UNIT, na=False).any():
        _check_one_unit(text)
    digits = bare.str.replace(f"[^-+0-9a-zA-Z{marks.decimal or ''}]", "", regex=True)
    return _cast(digits.str.replace(",", "."))
