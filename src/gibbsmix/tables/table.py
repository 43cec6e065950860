"""From the user's data to a table that is ready to model."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import pandas as pd

from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import DataWarning, InputError
from gibbsmix.core.privacy import Gate
from gibbsmix.tables import limits
from gibbsmix.tables.decide.derived import find_duplicates
from gibbsmix.tables.decide.kinds import REQUESTS, Decision, decide
from gibbsmix.tables.decide.people import People, find_people
from gibbsmix.tables.encode.encoding import Encoding
from gibbsmix.tables.names import find_name, hints_id, match_name, names_id
from gibbsmix.tables.read.sources import as_frame, is_path, row_ids
from gibbsmix.tables.read.totals import ends_in_sums

Columns = Mapping[Any, str] | Iterable[Hashable] | None

POOLED = "(other)"
"""The level that stands for a modelled category's rare ones."""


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

    @property
    def gate(self) -> Gate:
        """What may be shown of the table's rows."""
        return self.people.gate


def prepare(
    data: Any, *, columns: Columns = None, id: Hashable | None = None, raw: bool = False
) -> Table:
    """Decide what each column is, and encode the rows.

    Args:
        data: A path, a DataFrame, a Series or an array.
        columns: The names to model, the rest only describing. Or a mapping from name to a kind,
            `"model"`, `"describe"` or `"ignore"`, the rest being decided from the data.
        id: The column that identifies rows.
        raw: Take the numbers as given: all cells exact, and no column transformed.
    """
    source = as_frame(data)
    limits.check_size(*source.shape)
    if len(source) < 2:
        raise InputError("the table has one row (1 sample), and a mixture needs at least two")
    names = list(source.columns)
    requests = _requests(columns, names)
    id_name = None if id is None else _resolve(id, names)
    if id_name is not None:
        if requests.get(id_name) not in (None, "describe", "id", "ignore"):
            raise InputError(f"column {id_name!r} cannot both be the id and be modelled")
        requests[id_name] = "id"
    people = find_people(source, id_name)
    decisions = {name: decide(source[name], requests.get(name), raw, people) for name in names}
    _drop_duplicates(decisions, requests)
    _check_something_modelled(decisions, source)
    if not is_path(data) and ends_in_sums(source):
        warnings.warn("the last row looks like the totals of the others: drop it", stacklevel=2)

    if people.repeat and (id_name is None or people.column != id_name):
        remedy = "Every row is fitted as if it were another customer, which makes false clusters"
        warnings.warn(DataWarning(people.note, f"{remedy}: keep one row for each"), stacklevel=3)

    id_name = id_name or _choose_id(decisions, requests)
    kept = {name: one.column for name, one in decisions.items() if one.column is not None}
    modelled = {name: one for name, one in decisions.items() if one.role == "model"}
    scales = {name: one.scale for name, one in modelled.items() if one.scale}
    levels = {}
    for name in modelled:
        if name not in scales:
            kept[name] = _pool_rare_levels(kept[name], people)
            levels[name] = list(kept[name].cat.categories)
    dates = {name: one.day_first for name, one in modelled.items() if one.kind == "date"}
    encoding = Encoding(scales, levels, id_name, raw, dates, names)
    frame = pd.DataFrame({name: column.array for name, column in kept.items()}, copy=False)
    ids = row_ids(source, id_name)
    if id_name is not None and not ids.is_unique:
        note = f"; {ids.duplicated().sum():,} rows repeat an earlier id, and are kept as rows"
        decisions[id_name] = replace(decisions[id_name], reason=decisions[id_name].reason + note)
    listing = pd.DataFrame(
        [(one.role == "model", one.kind, one.reason) for one in decisions.values()],
        index=pd.Index(names, name="column"),
        columns=["used", "kind", "reason"],
    )
    return Table(frame, ids, listing, encoding, encoding.encode(frame), people)


def _resolve(wanted: Hashable, names: list[str]) -> str:
    """A column by its name, or failing that by its position."""
    is_position = isinstance(wanted, Integral) and -len(names) <= int(wanted) < len(names)
    if is_position and match_name(wanted, names) is None:
        return names[int(str(wanted))]
    return find_name(wanted, names)


def _requests(columns: Columns, names: list[str]) -> dict[str, str]:
    """What the user asked for each column that they spoke of."""
    if columns is None:
        return {}
    if not isinstance(columns, Mapping):
        listed = [columns] if isinstance(columns, str | Integral) else list(columns)
        if not listed:
            raise InputError("columns is empty: name at least one column to model")
        picked = (_resolve(name, names) for name in listed)
        return dict.fromkeys(names, "describe") | dict.fromkeys(picked, "model")
    requests = {}
    for name, kind in columns.items():
        request = "amount" if kind == "skewed amount" else kind
        if request not in REQUESTS:
            raise InputError(
                f"the kind of column {name!r} must be one of {', '.join(REQUESTS)}; got {kind!r}"
            )
        requests[_resolve(name, names)] = request
    return requests


def _drop_duplicates(decisions: dict[str, Decision], requests: dict[str, str]) -> None:
    candidates = {
        name: one.column.to_numpy()
        for name, one in decisions.items()
        if one.scale and one.column is not None and one.kind != "date"
    }
    # Of two copies the first is kept, so those that the user named go first.
    candidates = dict(sorted(candidates.items(), key=lambda item: item[0] not in requests))
    for name, sources in find_duplicates(candidates).items():
        if requests.get(name, "model") != "model":
            continue
        listing = ", ".join(map(repr, sources))
        if name in requests:
            warnings.warn(
                f"column {name!r} follows exactly from {listing}, so it is not modelled: it would "
                "pull all rows into one cluster. To model it even so, give its kind in columns=",
                stacklevel=4,
            )
        if len(sources) == 1:
            decisions[name] = Decision("duplicate", f"the same as {listing}, but for any unit")
        else:
            reason = f"follows exactly from {listing}; describes segments"
            decisions[name] = Decision("duplicate", reason, "describe", decisions[name].column)


def _check_something_modelled(decisions: dict[str, Decision], source: pd.DataFrame) -> None:
    if any(one.role == "model" for one in decisions.values()):
        return
    kinds = {one.kind for one in decisions.values()}
    if "constant" in kinds and kinds <= {"constant", "empty", "id", "ignored"}:
        raise InputError("all rows are identical: every column that could be modelled is constant")
    listing = ", ".join(f"{name!r} ({one.kind})" for name, one in list(decisions.items())[:8])
    hint = ", or set the separator (sep= in gm.read, --sep)" if source.shape[1] == 1 else ""
    raise InputError(
        f"no column holds quantities to model: {listing}. "
        f"Name the ones to model with columns=[...] or --columns{hint}"
    )


def _choose_id(decisions: dict[str, Decision], requests: dict[str, str]) -> str | None:
    """Among several ids: one that was asked for, then one named as such, then the first."""
    return min(
        (name for name, one in decisions.items() if one.kind == "id"),
        key=lambda name: (
            requests.get(name) != "id",
            not names_id(name),
            name.startswith("Unnamed: "),
            not hints_id(name),
        ),
        default=None,
    )


def _pool_rare_levels(labels: pd.Series, people: People) -> pd.Series:
    levels = labels.cat.categories
    counts = pd.Series(people.gate.counts(labels.cat.codes.to_numpy(), len(levels)), levels)
    common = [level for level in counts.index[counts >= limits.SHARED_ROWS] if level != POOLED]
    if len(common) > limits.MAX_LEVELS:
        raise InputError(
            f"column {labels.name!r} has {len(common):,} categories and the limit is "
            f"{limits.MAX_LEVELS:,}: group them, or leave the column out"
        )
    if not common:
        raise InputError(
            f"column {labels.name!r} has no category with {limits.SHARED_ROWS} customers or more, "
            "so it cannot be modelled as one"
        )
    if len(common) == len(counts):
        return labels
    pooled = labels.cat.set_categories([*common, POOLED])
    return pooled.mask(labels.notna() & pooled.isna(), POOLED)
