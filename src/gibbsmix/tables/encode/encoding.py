"""The fitted map between a table's rows and the sampler's cells."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.cells import Cells
from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.tables.encode.scales import Scale
from gibbsmix.tables.encode.transforms import Transform
from gibbsmix.tables.names import find_name, name_cell
from gibbsmix.tables.read import new_data
from gibbsmix.tables.read.dates import Calendar
from gibbsmix.tables.read.labels import as_labels, level_codes
from gibbsmix.tables.read.sources import as_frame, is_path, is_unnamed
from gibbsmix.tables.read.values import as_floats, as_numbers, from_days
from gibbsmix.tables.shares.mix import Mix
from gibbsmix.tables.surveys.survey import Survey, as_points

_CHUNK_ROWS = 1 << 14
"""Rows encoded at a time: few enough for the cache, where columns are interleaved."""
_FAR = 1e6
"""A noisy cell is a point however far out, since its error may be as large, up to this."""
_PLAIN_FIELDS = ("id", "raw", "inputs", "exclusive", "errors", "headers", "recipe")
"""Those that JSON holds as they are."""


@dataclass(frozen=True)
class Encoding:
    """How each modelled column becomes cells. It holds no value of any one row."""

    scales: dict[str, Scale]
    """The numeric columns, in the order of the cells."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    """The categorical columns, in the order of the cells."""
    id: str | None = None
    raw: bool = False
    dates: dict[str, Calendar] = field(default_factory=dict)
    """The numeric columns that are dates, each with how its text is written."""
    inputs: list[str] = field(default_factory=list)
    """Every column of the fitted table, to name those of an array."""
    exclusive: list[list[list[str]]] = field(default_factory=list)
    """Families of flags, each flag with its label when set. Once one is, the rest say nothing."""
    errors: dict[str, str] = field(default_factory=dict)
    """For each numeric column with known standard errors, the column that holds them."""
    headers: dict[str, str] = field(default_factory=dict)
    """The names as they were written, where reading has changed their spaces or line breaks."""
    recipe: str | None = None
    """How order lines became the fitted table, as JSON. See `tables/orders/recipe.py`."""
    survey: Survey = field(default_factory=Survey)
    mixes: list[Mix] = field(default_factory=list)
    """For each whole, how its parts become some of the numeric columns: its axes."""

    @property
    def numeric(self) -> list[str]:
        """The names of the modelled numeric columns."""
        return list(self.scales)

    @property
    def categorical(self) -> list[str]:
        """The names of the modelled categorical columns."""
        return list(self.levels)

    @property
    def batteries(self) -> list[list[str]]:
        """The modelled columns of each battery: ratings that share one scale, or flags."""
        return self.survey.batteries_among({*self.scales, *self.levels})

    @property
    def modelled(self) -> list[str]:
        """The table's own columns that are modelled: a mix's parts, and not its axes."""
        axes = {axis.name for mix in self.mixes for axis in mix.axes}
        own = [name for name in (*self.scales, *self.levels) if name not in axes]
        return [*own, *(part for mix in self.mixes for part in mix.parts)]

    @property
    def sources(self) -> list[str]:
        """All the table's columns that scoring reads."""
        sizes = (name for mix in self.mixes for name in mix.sources)
        return [*dict.fromkeys([*self.modelled, *self.errors.values(), *sizes])]

    def with_axes(self, frame: pd.DataFrame, shrunk: bool = False) -> pd.DataFrame:
        """Parsed rows with the mixes' axes: as observed, with their errors, or the best guesses."""
        lacking = (mix for mix in self.mixes if mix.axes[0].name not in frame)
        made = [pd.DataFrame(mix.derive(frame, shrunk), frame.index) for mix in lacking]
        return pd.concat([frame, *made], axis=1) if made else frame

    def readable(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The modelled columns of parsed rows, as a rule may test them."""
        own = frame[[name for name in self.modelled if name in self.scales or name in self.levels]]
        joined = pd.concat([own, *(mix.readable(frame) for mix in self.mixes)], axis=1)
        return joined.loc[:, ~joined.columns.duplicated()]

    @property
    def centre(self) -> Floats:
        """For each numeric column, the transformed value whose latent is zero."""
        return np.array([scale.centre for scale in self.scales.values()])

    @property
    def spread(self) -> Floats:
        """For each numeric column, the transformed distance that is one latent unit."""
        return np.array([scale.spread for scale in self.scales.values()])

    def only(self, names: list[str]) -> "Encoding":
        """The encoding of some of the modelled columns, in this order, and free of errors."""
        scales = {name: self.scales[name] for name in names if name in self.scales}
        levels = {name: self.levels[name] for name in names if name in self.levels}
        mixes = [mix for mix in self.mixes if all(axis.name in scales for axis in mix.axes)]
        return replace(self, scales=scales, levels=levels, inputs=names, errors={}, mixes=mixes)

    def select(self, data: Any) -> tuple[pd.DataFrame, pd.Index]:
        """The modelled columns of new data, parsed and under a RangeIndex, and the rows' ids."""
        frame = as_frame(data)
        needed = [*self.scales, *self.levels, *dict.fromkeys(self.errors.values())]
        if is_unnamed(data):
            in_order = sorted({*self.sources} & {*self.inputs}, key=self.inputs.index)
            frame = new_data.with_names(frame, self.inputs, in_order or needed)
        columns: dict[str, Any] = {k: x for mix in self.mixes for k, x in mix.read(frame).items()}
        frame = new_data.with_absent(frame, self.categorical, len(needed))
        for name in (name for name in needed if name not in columns):
            column = frame[find_name(name, list(frame.columns))]
            if name in self.levels:
                columns[name] = as_labels(column).array
            elif name in self.dates:
                columns[name] = self.dates[name].read(column).array
            else:
                columns[name] = self._numbers(name, column)
        is_file = is_path(data) or frame.attrs.get("numbered", False)
        ids = new_data.find_ids(frame, self.id, is_file, self.inputs, needed)
        return pd.DataFrame(columns, copy=False), ids

    def _numbers(self, name: str, column: pd.Series) -> Floats:
        words = self.survey.words.get(name)
        numbers = as_points(column, words) if words else as_numbers(column)
        if name in self.scales and (codes := self.scales[name].codes):
            numbers = np.where(np.isin(numbers, codes), np.nan, numbers)
        if self.raw and (missing := np.isnan(numbers)).any():
            raise InputError(
                f"{name_cell(column, int(np.argmax(missing)))}: the raw model allows no missing "
                "values (NaN)",
                "They are modelled without ",
                Option("raw", True),
            )
        return numbers

    def encode(self, frame: pd.DataFrame) -> Cells:
        """The cells of a frame from `select`. Each row's depend on that row alone."""
        frame = self.with_axes(frame)
        columns = [(scale, self._numbers(name, frame[name])) for name, scale in self.scales.items()]
        lower = upper = np.empty((len(frame), len(columns)))
        for start in range(0, len(frame), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            for place, (scale, values) in enumerate(columns):
                if self.raw:
                    low = high = scale.to_latent(values[rows])
                else:
                    low, high = scale.intervals(values[rows])
                if upper is lower and high is not low and not np.array_equal(low, high):
                    upper = lower.copy()
                lower[rows, place] = low
                if upper is not lower:
                    upper[rows, place] = high
        codes = np.empty((len(frame), len(self.levels)), dtype=np.int32)
        for place, (name, levels) in enumerate(self.levels.items()):
            codes[:, place] = level_codes(frame[name], levels)
        sizes = np.array([len(levels) for levels in self.levels.values()], dtype=np.int32)
        cells = Cells(lower, upper, self._overrule_flags(codes, unset=False), sizes)
        if noisy := {axis.name: mix for mix in self.mixes if mix.size for axis in mix.axes}:
            signals = [noisy[name].signal if name in noisy else np.inf for name in self.scales]
            cells = cells._replace(signals=signals / self.spread**2)
        sources = self.errors | {name: mix.error for name, mix in noisy.items()}
        return self._with_errors(cells, frame, sources) if sources else cells

    def _with_errors(self, cells: Cells, frame: pd.DataFrame, sources: dict[str, str]) -> Cells:
        """A frame that was not read from data, and so has no errors, holds true values."""
        lower, upper, errors = cells.lower, cells.upper.copy(), np.zeros(cells.lower.shape)
        for name, source in sources.items():
            place, scale = self.numeric.index(name), self.scales[name]
            latent = scale.to_latent(self._numbers(name, frame[name])).clip(-_FAR, _FAR)
            seen = ~np.isnan(latent)
            lower[seen, place] = upper[seen, place] = latent[seen]
            if source in frame:
                sds = as_numbers(frame[source])
                if (wrong := seen & ~(sds >= 0)).any():
                    cause = name_cell(frame[source], int(np.argmax(wrong)))
                    remedy = f"Give each {name!r} a standard error of zero or more, or no value"
                    raise InputError(f"{cause}, which is no standard error", remedy)
                errors[seen, place] = (sds[seen] / scale.spread).clip(max=_FAR)
        return cells._replace(upper=upper, errors=errors)

    def _overrule_flags(self, codes: Ints, unset: bool) -> Ints:
        """Once one of a family of flags is set, the later ones are missing, or else `unset`."""
        codes, places = codes.copy(), {name: place for place, name in enumerate(self.levels)}
        for family in self.exclusive:
            is_told = np.zeros(len(codes), bool)
            for name, label in (flag for flag in family if flag[0] in places):
                yes = self.levels[name].index(label)
                codes[is_told, places[name]] = 1 - yes if unset else -1
                is_told |= codes[:, places[name]] == yes
        return codes

    def to_latent(self, name: str, values: ArrayLike) -> Floats:
        """A column's values on the latent scale: a smooth increasing map of the real line."""
        return self.scales[name].to_latent(as_floats(values))

    def from_latent(self, name: str, latent: ArrayLike) -> Floats:
        """The inverse of `to_latent`. Dates come back as days since 1970."""
        return self.scales[name].from_latent(as_floats(latent))

    def log_jacobian(self, name: str, values: ArrayLike) -> Floats:
        """log d latent / dx at these values."""
        return self.scales[name].log_jacobian(as_floats(values))

    def decode(self, latent: Floats, codes: Ints | None = None) -> pd.DataFrame:
        """Rows as they would be observed: in original units, rounded and clipped."""
        columns: dict[str, Any] = {}
        for place, (name, scale) in enumerate(self.scales.items()):
            values = scale.observe(latent[:, place])
            columns[name] = from_days(values) if name in self.dates else values
        if codes is not None:
            codes = self._overrule_flags(codes, unset=True)
            for place, (name, levels) in enumerate(self.levels.items()):
                columns[name] = pd.Categorical.from_codes(codes[:, place], pd.Index(levels))
        return pd.DataFrame(columns)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, with columns in lists so that their order survives any writer."""
        return {name: getattr(self, name) for name in _PLAIN_FIELDS} | {
            "numeric": [
                asdict(scale) | {"name": name, "transform": scale.transform._asdict()}
                for name, scale in self.scales.items()
            ],
            "survey": asdict(self.survey),
            "categorical": list(self.levels.items()),
            "mixes": list(map(asdict, self.mixes)),
            "dates": {name: one.day_first for name, one in self.dates.items()},
            "latest_years": {name: one.latest_year for name, one in self.dates.items()},
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Encoding":
        """The inverse of `to_dict`. A field that an older format did not have gets its default."""
        try:
            scales = {}
            for fields in map(dict, saved["numeric"]):
                name, fields["transform"] = fields.pop("name"), Transform(**fields["transform"])
                fields["piles"] = tuple(map(tuple, fields["piles"]))
                fields["codes"] = tuple(fields.get("codes", ()))
                scales[name] = Scale(**fields)
            years = saved.get("latest_years", {})
            dates = {name: Calendar(one, years.get(name)) for name, one in saved["dates"].items()}
            plain = {name: saved[name] for name in _PLAIN_FIELDS if name in saved}
            plain["survey"] = Survey(**saved.get("survey", {}))
            plain["mixes"] = list(map(Mix.from_dict, saved.get("mixes", [])))
            return cls(scales, dict(saved["categorical"]), dates=dates, **plain)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the saved encoding is damaged: {error!r}") from None
