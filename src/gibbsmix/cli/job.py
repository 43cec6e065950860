"""What `fit` and `compare` share: everything that can be refused is, before any sampling."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.cli import inputs, outputs
from gibbsmix.cli.options import Modelling, Output, Reading, Sampling, Segmenting
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.kernels.base import Gaussian
from gibbsmix.priors.notation import parse_prior
from gibbsmix.priors.prior import Prior
from gibbsmix.segments import outcomes
from gibbsmix.tables.names import match_name
from gibbsmix.tables.read.reader import read
from gibbsmix.tables.table import Table, prepare

RESULTS = (
    "fit.nc",
    "model.nc",
    "assignments.csv",
    "profiles.csv",
    "k_posterior.csv",
    "migration.csv",
    "outcome.csv",
    "comparison.csv",
    "report.html",
)


@dataclass
class Job:
    """One command's options, and what they name."""

    file: Path
    out: Path | None
    reading: Reading
    modelling: Modelling
    sampling: Sampling
    segmenting: Segmenting
    output: Output
    scheduler: str | None

    def __post_init__(self) -> None:
        asked = self.segmenting
        if asked.segments is not None:
            check_count("--segments", asked.segments)
        self.names = inputs.segment_names(asked.name or [])
        self.priors: list[Prior] = [parse_prior(text) for text in self.modelling.prior or []]
        self.like = None if asked.like is None else inputs.load_segments(asked.like)
        self.outcome: Any = None

    @property
    def is_saved(self) -> bool:
        """Whether the file is an earlier fit, and not a table."""
        return self.file.suffix == ".nc"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The table as it was read."""
        return read(self.file, **inputs.reading_options(self.reading))

    def fit_options(self) -> dict[str, Any]:
        """The arguments of `gm.fit` and `gm.compare`, but for the executor."""
        model, names = self.modelling, list(self.frame.columns)
        columns = inputs.column_requests(model.columns or [], names)
        if held_out := self._find_outcome(self.frame):
            if columns.get(held_out, "ignore") not in ("describe", "ignore"):
                raise InputError(f"{held_out!r} is the outcome, so it cannot be in --columns")
            columns[held_out] = "ignore"
        encoding: dict[str, Any] = {"columns": columns or None, "id": model.id, "raw": model.raw}
        if self.like is not None or self.outcome is not None:
            self._check_against(prepare(self.frame, **encoding))
        base = Gaussian.from_dict({"covariance": model.covariance, "width": model.width})
        settings: dict[str, Any] = {"base": base, "expected_clusters": model.expected_clusters}
        if self.priors:
            settings |= {"priors": self.priors} if self.priors[1:] else {"prior": self.priors[0]}
        return encoding | settings | vars(self.sampling)

    def check_saved(self, table: Table) -> None:
        """Check the options against a table that is already fitted."""
        if (self.reading, self.modelling, self.sampling) != (Reading(), Modelling(), Sampling()):
            raise InputError(
                f"{self.file} is already fitted, so options for reading, the model and sampling "
                "do not apply. Give the table to fit it again"
            )
        if (name := self._find_outcome(table.frame)) and table.decisions["used"][name]:
            raise InputError(f"{name!r} was fitted on, so it cannot be the outcome")
        self._check_against(table)

    def _find_outcome(self, frame: pd.DataFrame) -> str | None:
        """Set `outcome`, and return its name if it is one of these columns."""
        if (wanted := self.segmenting.outcome) is None:
            return None
        if name := match_name(wanted, list(frame.columns)):
            self.outcome = frame[name]
        elif Path(wanted).exists():
            how = self.reading
            self.outcome = read(
                wanted, decimal=how.decimal, thousands=how.thousands, encoding=how.encoding
            )
        else:
            raise InputError(f"--outcome {wanted!r} is neither a column of the table nor a file")
        return name

    def _check_against(self, table: Table) -> None:
        try:
            if self.like is not None:
                self.like.encoding.select(table.frame)
        except InputError as error:
            raise InputError(f"--like {self.segmenting.like} does not suit: {error}") from None
        try:
            if self.outcome is not None:
                outcomes.summarize(self.outcome, pd.Series(1, table.ids), table.frame)
        except InputError as error:
            cause = str(error).partition(". Correct")[0]
            raise InputError(f"--outcome {self.segmenting.outcome}: {cause}") from None

    @property
    def _inputs(self) -> list[Path | None]:
        outcome = self.segmenting.outcome if isinstance(self.outcome, pd.DataFrame) else None
        return [self.file, self.segmenting.like, Path(outcome) if outcome else None]

    def claim_folder(self, compared: bool) -> None:
        """Make the folder, and fail unless every result may be written there."""
        checkpoint = self.sampling.checkpoint
        if self.out is not None:
            if self.out.exists() and not self.out.is_dir():
                raise InputError(f"--out takes a folder, and {self.out} is a file")
            self.out.mkdir(parents=True, exist_ok=True)
            optional = {
                "migration.csv": self.like is not None,
                "outcome.csv": self.outcome is not None,
                "comparison.csv": compared,
            }
            for name in RESULTS:
                if optional.get(name, True):
                    outputs.claim(self.out / name, [*self._inputs, checkpoint], self.output.force)
        if checkpoint is not None:
            outputs.claim(checkpoint, self._inputs, force=True)

    def remove_stale(self, written: Collection[str]) -> None:
        """Under `--force`, an earlier run's table must not pass for one of this run's."""
        if self.out is not None and self.output.force:
            for path in (self.out / name for name in RESULTS if name not in written):
                if not outputs.is_among(path, [*self._inputs, self.sampling.checkpoint]):
                    path.unlink(missing_ok=True)

    def segments(self, fit: Fit) -> Segments:
        """The segments that were asked for. A name for one that is not there costs no run."""
        segments = fit.segments(self.segmenting.segments, self.like)
        for number in self.names.keys() - segments.names.keys():
            warnings.warn(f"there is no segment {number} to name", stacklevel=1)
        return segments.rename({n: name for n, name in self.names.items() if n in segments.names})
