"""The options of `fit` and `compare`, and the data that they name, each read when first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.large import Whole, draw_sample
from gibbsmix.api.segments_result import Segments
from gibbsmix.cli import inputs
from gibbsmix.cli.cluster import parquet_folder
from gibbsmix.cli.folder import model_file
from gibbsmix.cli.options import Modelling, Ordering, Output, Reading, Sampling, Segmenting
from gibbsmix.cli.order_lines import are_to_roll_up, roll_up_and_say
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.priors.notation import parse_prior
from gibbsmix.segments.response_style import check_level
from gibbsmix.storage import netcdf
from gibbsmix.storage.fits import unpack_fit
from gibbsmix.tables.names import match_name
from gibbsmix.tables.orders.rollup import RollUp
from gibbsmix.tables.read.reader import read

Values = pd.Series | pd.DataFrame | None
"""What a `COLUMN|FILE` option names: a column of the table, or a file's table."""


@dataclass
class Job:
    """One command's options, and what they name."""

    file: Path
    out: Path | None
    reading: Reading
    ordering: Ordering
    modelling: Modelling
    sampling: Sampling
    segmenting: Segmenting
    output: Output
    scheduler: str | None

    def __post_init__(self) -> None:
        asked = self.segmenting
        self.wanted = inputs.segments_wanted(asked.segments)
        self.level = check_level(asked.level)
        if asked.short_form is not None:
            check_count("--short-form", asked.short_form)
        self.names = inputs.segment_names(asked.name or [])
        self.priors = [parse_prior(text) for text in self.modelling.prior or []]

    @cached_property
    def like(self) -> Segments | None:
        """The segments of `--like`. Whom they were given is no use beside a sample."""
        like = self.segmenting.like
        if like is None or not like.is_dir() or self.whole is not None:
            return self._earlier_model
        return inputs.load_segments(like)

    @cached_property
    def _earlier_model(self) -> Segments | None:
        like = self.segmenting.like
        return None if like is None else inputs.load_segments(model_file(like))

    @property
    def is_saved(self) -> bool:
        """Whether the file is an earlier fit, and not a table."""
        return self.file.suffix == ".nc"

    @cached_property
    def saved(self) -> Fit:
        """The earlier fit, where the file is one."""
        with netcdf.opened(self.file, "fit") as (_, parts):
            return Fit(*unpack_fit(parts))

    @cached_property
    def rolled(self) -> RollUp | None:
        """The roll-up, if the file holds order lines."""
        recipe = None if self._earlier_model is None else self._earlier_model.encoding.recipe
        asked = self.file, self.modelling.id, self.ordering, self.reading, recipe
        return roll_up_and_say(*asked) if not self.is_saved and are_to_roll_up(*asked) else None

    @property
    def whole(self) -> Whole | None:
        """The table on the cluster, if `frame` is only a sample of it."""
        return None if self._sample is None else self._sample[1]

    @cached_property
    def _sample(self) -> tuple[pd.DataFrame, Whole | None] | None:
        if self.scheduler is None or not self.file.is_dir() or self.rolled is not None:
            return None
        return draw_sample(parquet_folder(self.file, self.reading))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The table as it was read or fitted, or the customers of order lines."""
        if self.is_saved:
            return self.saved.posterior.table.frame
        if self.rolled is not None:
            return self.rolled.table.reset_index()
        if self._sample is not None:
            return self._sample[0]
        return read(self.file, **inputs.reading_options(self.reading))

    @cached_property
    def outcome(self) -> Values:
        """That of `--outcome`, or the spend that `--holdout` kept out."""
        if self.segmenting.outcome is None and self.rolled is not None:
            return self.rolled.outcome
        return self._values("outcome")

    @cached_property
    def treatment(self) -> Values:
        """The arms of `--treatment`."""
        return self._values("treatment")

    @cached_property
    def weights(self) -> Values:
        """Those of `--weights`."""
        return self._values("weights")

    def column(self, option: str) -> str | None:
        """The column of the table that a `COLUMN|FILE` option names, if it names one."""
        wanted = getattr(self.segmenting, option)
        return None if wanted is None else match_name(wanted, list(self.frame.columns))

    @property
    def files(self) -> list[Path]:
        """Every file that the command reads."""
        files = [self.file, *filter(None, map(self._file, ("outcome", "treatment", "weights")))]
        if (like := self.segmenting.like) is not None:
            files += [like, model_file(like)]
        return files

    def _file(self, option: str) -> Path | None:
        wanted = getattr(self.segmenting, option)
        if wanted is None or self.column(option):
            return None
        if not Path(wanted).exists():
            raise InputError(f"--{option} {wanted!r} is neither a column of the table nor a file")
        return Path(wanted)

    def _values(self, option: str) -> Values:
        if name := self.column(option):
            return self.frame[name]
        if (file := self._file(option)) is None:
            return None
        how = self.reading
        return read(file, decimal=how.decimal, thousands=how.thousands, encoding=how.encoding)
