"""From the user's data to a table that is ready to model: read, decide, encode."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import DataWarning, InputError, warn
from gibbsmix.core.messages import Call, Message
from gibbsmix.core.privacy import Gate
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.tables import limits
from gibbsmix.tables.decide.categories import UNRELATED
from gibbsmix.tables.decide.columns import decide_columns
from gibbsmix.tables.decide.evidence import Evidence
from gibbsmix.tables.decide.screening import screen
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.encode.fitting import fit_encoding
from gibbsmix.tables.hints import hints_owner, names_id
from gibbsmix.tables.names import find_column
from gibbsmix.tables.people import People, choose_id, find_people
from gibbsmix.tables.read.extra_rows import ends_in_sums
from gibbsmix.tables.read.sources import as_frame, is_path, row_ids
from gibbsmix.tables.requests import Columns as Columns
from gibbsmix.tables.requests import Errors as Errors
from gibbsmix.tables.requests import find_errors, find_requests, split_orders
from gibbsmix.tables.shares.fitting import beside_shares, with_mixes
from gibbsmix.tables.shares.wholes import find_wholes
from gibbsmix.tables.surveys.reading import describe_survey, find_ratings, with_codes

_REPEATS = (
    "Every row is fitted as if it were another customer, which makes false clusters: keep one row "
    "for each or, if they are order lines, roll them up with "
)


@dataclass(frozen=True, eq=False)
class Table:
    """A table, what was decided of its columns, and its cells."""

    frame: pd.DataFrame
    """The modelled and the describing columns, in original units: floats, dates or categoricals."""
    ids: pd.Index
    """One per row: the id column as text, or else the data's own index."""
    decisions: pd.DataFrame
    """Indexed by input column: `used`, `kind` and `reason`."""
    encoding: Encoding
    cells: Cells
    people: People
    """Whose each row is. Count these, and not rows, before showing or saving a value."""
    messages: dict[str, Message] = field(default_factory=dict)
    """The reasons that have a remedy, which each interface words in its own terms."""
    reconciliation: str | None = None
    """For rolled-up order lines, the way from their total to the table's, as JSON."""

    @property
    def gate(self) -> Gate:
        """What may be shown of the table's rows."""
        return self.people.gate

    @cached_property
    def with_axes(self) -> pd.DataFrame:
        """The frame, and so a column for each of the cells'."""
        return self.encoding.with_axes(self.frame)

    @property
    def reasons(self) -> dict[str, Message]:
        """Each input column's reason."""
        plain = {str(name): Message(text) for name, text in self.decisions["reason"].items()}
        return plain | self.messages

    @property
    def unrelated(self) -> Encoding:
        """An encoding of the categories that were looked at, and set aside as standing alone."""
        names = (name for name, one in self.messages.items() if one.cause.startswith(UNRELATED))
        return Encoding({}, {name: list(self.frame[name].cat.categories) for name in names})


@one_blas_thread
def prepare(
    data: Any,
    *,
    columns: Columns = None,
    id: Hashable | None = None,
    raw: bool = False,
    default_base: bool = True,
    errors: Errors = None,
) -> Table:
    """Decide what each column is, and encode the rows.

    Args:
        data: A path, a DataFrame, a Series or an array.
        columns: The names to model, the rest only describing. Or a mapping from name to a kind,
            `"model"`, `"describe"` or `"ignore"`, the rest being decided from the data.
            In a name, `*` stands for any text. A list of answers in place of a kind is their order.
        id: The column that identifies rows.
        raw: Take the numbers as given: all cells exact, and no column transformed.
        default_base: No base was stated. Numbers such as 99 are then missing where they lie far
            outside a scale, and no more columns are modelled than the factor covariance can hold.
        errors: Maps a column to the column that holds its standard errors.

    Returns:
        The table, with every row of the data.
    """
    source = as_frame(data)
    limits.check_size(*source.shape)
    if len(source) < 2:
        raise InputError("the table has one row (1 sample), and a mixture needs at least two")
    if not is_path(data) and ends_in_sums(source):
        source = _without_totals(source)
    names = list(source.columns)
    id_name = None if id is None else find_column(id, names)
    noisy, people = find_errors(errors, names), find_people(source, id_name)
    columns, orders = split_orders(columns, names)
    requests = find_requests(columns, id_name, noisy, names)
    wholes = find_wholes(source, requests, raw)
    requests |= {name: "share" for parts in wholes for name in parts}
    finds_codes = default_base and not raw
    ratings = find_ratings(
        source[[*orders]] if raw else source, requests, orders, people, finds_codes
    )
    evidence = {n: Evidence(source[n], n, requests.get(n), people, raw, finds_codes) for n in names}
    for name, one in ratings.items():
        evidence[name] = replace(evidence[name], cells=one.points, rating=one.reason)
    decisions = decide_columns(evidence, raw)
    decisions |= with_codes(decisions, ratings)
    decisions |= beside_shares(decisions, wholes, set(requests))
    if default_base and not (raw or noisy):
        decisions |= screen(decisions, set(requests))
    for name in noisy:
        if decisions[name].role != "model":
            raise InputError(f"column {name!r} has known errors, but is {decisions[name].kind}")
    if people.repeat and (id_name is None or people.column != id_name):
        warn(DataWarning(people.note, _REPEATS, Call("gm.customers")))

    id_name = id_name or choose_id(
        source[[n for n in names if decisions[n].kind == "id"]], requests
    )
    ids = row_ids(source, id_name)
    if id_name is not None and not ids.is_unique:
        note = f"an id; {ids.duplicated().sum():,} rows repeat an earlier one, and are kept as rows"
        decisions[id_name] = replace(decisions[id_name], reason=Message(note))
    encoding, decisions = fit_encoding(decisions, people, raw, noisy)
    headers, recipe = source.attrs.get("headers", {}), source.attrs.get("recipe")
    survey = describe_survey(decisions, ratings, source.attrs.get("questions", {}))
    encoding = replace(encoding, id=id_name, headers=headers, recipe=recipe, survey=survey)
    encoding, decisions = with_mixes(encoding, decisions, wholes, people.gate)
    kept = {name: one.column.array for name, one in decisions.items() if one.column is not None}
    frame = pd.DataFrame(kept, copy=False)
    listing = pd.DataFrame(
        [(one.role == "model", one.kind, str(one.reason)) for one in decisions.values()],
        index=pd.Index(names, name="column"),
        columns=["used", "kind", "reason"],
    )
    messages = {name: one.reason for name, one in decisions.items() if one.reason.remedy}
    cells, reconciliation = encoding.encode(frame), source.attrs.get("reconciliation")
    return Table(frame, ids, listing, encoding, cells, people, messages, reconciliation)


def _without_totals(source: pd.DataFrame) -> pd.DataFrame:
    """The last row's numbers become gaps. The row stays, so that results line up with the data."""
    warn(DataWarning("the last row holds the totals of the others, so its numbers are left out"))
    is_customer, source = np.arange(len(source)) < len(source) - 1, source.copy(deep=False)
    for name in source.select_dtypes("number"):
        if hints_owner(str(name)) is None and not names_id(str(name)):
            source[name] = source[name].where(is_customer)
    return source
