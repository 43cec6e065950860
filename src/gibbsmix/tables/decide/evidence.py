"""One column as the rules see it. Each fact is worked out when a rule first needs it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Ints
from gibbsmix.core.errors import InputError
from gibbsmix.core.privacy import CROWD
from gibbsmix.tables.decide.codes import are_labels, missing_codes
from gibbsmix.tables.decide.tally import Tally
from gibbsmix.tables.limits import MAX_VALUE
from gibbsmix.tables.names import name_cell
from gibbsmix.tables.people import People
from gibbsmix.tables.read import dates, labels, values
from gibbsmix.tables.requests import LABEL_KINDS, NUMERIC_KINDS, TO_MODEL


@dataclass(frozen=True, eq=False)
class Evidence:
    """A column's cells, whose they are, and what the user asked for."""

    cells: pd.Series
    name: str
    request: str | None
    people: People
    raw: bool
    finds_codes: bool
    """Whether numbers such as 99 may be taken as missing."""
    rating: str = ""
    """Why the cells are the points of a rating, if that was found from words or a battery."""

    @property
    def asked(self) -> bool:
        """Whether the user wants the column modelled."""
        return self.request in TO_MODEL

    @cached_property
    def written(self) -> str:
        """What the cells are written as: "numbers", "dates" or "labels"."""
        cells, is_numeric = self.cells, values.is_numeric(self.cells)
        if self.request in (*NUMERIC_KINDS, "share", "error", "date"):
            return "dates" if self.request == "date" else "numbers"
        if self.request in LABEL_KINDS or cells.dtype in ("category", "bool", "boolean"):
            return "labels"
        if not (is_numeric and (self.asked or self.raw)) and dates.holds_dates(cells):
            return "dates"
        is_number = is_numeric or values.holds_quantities(labels.as_text(cells), self.asked)
        return "numbers" if is_number else "labels"

    @cached_property
    def form(self) -> str:
        """What the cells stand for: as `written`, except that numbers may be codes for labels."""
        if self.written != "numbers" or self.raw or self.rating:
            return self.written
        is_open = self.request in (None, "describe") or (
            self.request == "model" and np.isin(self.tally.values, [0, 1]).all()
        )
        return "labels" if is_open and are_labels(self.name, self.tally) else "numbers"

    @cached_property
    def calendar(self) -> dates.Calendar | None:
        """How the cells are written, if they are dates."""
        return dates.find_calendar(self.cells) if self.written == "dates" else None

    @cached_property
    def _read(self) -> tuple[pd.Series, Tally, tuple[float, ...]]:
        if self.calendar:
            days = dates.as_dates(self.cells, *self.calendar)
            return days, self.people.tally(values.as_numbers(days)), ()
        numbers = values.as_numbers(self.cells)
        tally = self.people.tally(numbers)
        if tally.rows and max(-tally.values[0], tally.values[-1]) > MAX_VALUE:
            cell = name_cell(self.cells, int(np.nanargmax(np.abs(numbers))))
            raise InputError(f"{cell}, which is too large to model")
        is_open = self.finds_codes and self.request in (None, "model", "describe")
        if codes := missing_codes(tally) if is_open else ():
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
            tally = self.people.tally(numbers)
        return pd.Series(numbers, name=self.name, copy=False), tally, codes

    @property
    def tally(self) -> Tally:
        """Of the numbers or the dates, without the `codes`."""
        return self._read[1]

    @property
    def codes(self) -> tuple[float, ...]:
        """The numbers that stand for a missing value."""
        return self._read[2] if self.written == "numbers" else ()

    @property
    def flaw(self) -> str:
        """Why the cells cannot be read, if so. It is an error in numbers that would be modelled."""
        try:
            _ = self.written == "labels" or self._read
        except dates.AmbiguousDatesError:
            return f"the dates {dates.AMBIGUOUS}"
        except InputError:
            if self.request in (None, "share") and self.written == "numbers":
                raise
            return f"some cells are not {self.written}"
        return ""

    @cached_property
    def parsed(self) -> pd.Series:
        """Floats, dates or a category. A box that is ticked or left blank has two labels."""
        if self.form != "labels":
            return self._read[0]
        parsed = labels.as_labels(self.cells if self.written == "labels" else self._read[0])
        if len(parsed.cat.categories) == 1 and parsed.hasnans:
            return parsed.cat.add_categories(labels.BLANK).fillna(labels.BLANK)
        return parsed

    @property
    def distinct(self) -> int:
        """How many different labels or values there are."""
        return len(self.parsed.cat.categories if self.form == "labels" else self.tally.values)

    @cached_property
    def holders(self) -> Ints:
        """How many people have each label."""
        return self.people.gate.counts(np.asarray(self.parsed.cat.codes), self.distinct)

    @property
    def levels(self) -> tuple[str, ...]:
        """The labels that enough people share to be quoted."""
        is_labelled = self.form == "labels"
        return tuple(self.parsed.cat.categories[self.holders >= CROWD]) if is_labelled else ()
