"""What `fit` and `compare` share: everything that can be refused is, before any sampling."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.segments_result import Segments
from gibbsmix.cli import inputs, outputs
from gibbsmix.cli.options import Modelling, Ordering, Output, Reading, Sampling, Segmenting
from gibbsmix.cli.order_lines import are_to_roll_up, roll_up_and_say
from gibbsmix.core.errors import InputError
from gibbsmix.core.folders import holding, replacing_together
from gibbsmix.core.messages import Option
from gibbsmix.kernels.base import Gaussian
from gibbsmix.priors.notation import parse_prior
from gibbsmix.priors.prior import Prior
from gibbsmix.segments import outcomes
from gibbsmix.segments.alignment import align, refuse_modelled
from gibbsmix.segments.assembly import read_weights
from gibbsmix.segments.mix import segment_mix
from gibbsmix.storage import netcdf
from gibbsmix.tables.names import match_name
from gibbsmix.tables.orders.rollup import RollUp
from gibbsmix.tables.read.labels import as_labels
from gibbsmix.tables.read.reader import read
from gibbsmix.tables.table import Table, prepare

RESULTS = (
    "fit.nc",
    "model.nc",
    "assignments.csv",
    "profiles.csv",
    "rules.csv",
    "k_posterior.csv",
    "report.html",
)
"""The files of every run."""
OPTIONAL_RESULTS = {
    "outcome.csv": rb"segment,customers,",
    "migration.csv": rb"(earlier segment|segment by the earlier model),",
    "estimates.csv": rb".* mean,.* lower,.* upper",
    "moves.csv": rb".*,earlier segment,segment\n",
    "mix.csv": rb".*,segment,customers,share,lower,upper\n",
    "comparison.csv": rb"name,prior,",
}
"""The files of some runs, and how each begins. One that begins otherwise is the user's own."""
TRACE = "trace-{}.nc"
"""A comparison's file for each prior, numbered from one."""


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
        if asked.outcome is not None and self.ordering.holdout is not None:
            raise InputError("--holdout makes the outcome, so it cannot go with --outcome")
        if asked.guide and asked.outcome is None and self.ordering.holdout is None:
            raise InputError(
                "--guide needs an outcome", "Add --outcome, or --holdout for order lines"
            )
        if asked.guide and self.wanted == "natural":
            raise InputError("--guide makes tiers, so it cannot go with --segments natural")
        self.names = inputs.segment_names(asked.name or [])
        self.priors: list[Prior] = [parse_prior(text) for text in self.modelling.prior or []]
        self.like = None if asked.like is None else inputs.load_segments(asked.like)
        self.outcome: Any = None
        self.weights: Any = None

    @property
    def is_saved(self) -> bool:
        """Whether the file is an earlier fit, and not a table."""
        return self.file.suffix == ".nc"

    @cached_property
    def rolled(self) -> RollUp | None:
        """The roll-up, if the file holds order lines."""
        asked = self.file, self.modelling.id, self.ordering, self.reading
        return roll_up_and_say(*asked) if not self.is_saved and are_to_roll_up(*asked) else None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The table as it was read, or the customers of order lines."""
        if self.rolled is not None:
            return self.rolled.table.reset_index()
        return read(self.file, **inputs.reading_options(self.reading))

    def fit_options(self) -> dict[str, Any]:
        """The arguments of `gm.fit` and `gm.compare`, but for the executor."""
        model, names = self.modelling, list(self.frame.columns)
        columns = inputs.column_requests(model.columns or [], names)
        if held_out := self._find_outcome(self.frame):
            if columns.get(held_out, "ignore") not in ("describe", "ignore"):
                raise InputError(f"{held_out!r} is the outcome, so it cannot be in --columns")
            columns[held_out] = "ignore"
        if weighing := self._find_weights(self.frame):
            columns.setdefault(weighing, "describe")
        encoding: dict[str, Any] = {"columns": columns or None, "id": model.id, "raw": model.raw}
        encoding["errors"] = inputs.error_pairs(model.errors or [])
        if self.rolled is not None:
            encoding["id"] = self.rolled.table.index.name
        if any(x is not None for x in (self.like, self.outcome, self.weights, self.segmenting.by)):
            self._check_against(prepare(self.frame, **encoding))
        base = Gaussian.from_dict({"covariance": model.covariance, "width": model.width})
        settings: dict[str, Any] = {"base": base, "expected_clusters": model.expected_clusters}
        if self.priors:
            settings |= {"priors": self.priors} if self.priors[1:] else {"prior": self.priors[0]}
        return encoding | settings | vars(self.sampling)

    def check_saved(self, table: Table) -> None:
        """Check the options against a table that is already fitted."""
        given = self.reading, self.ordering, self.modelling, self.sampling
        if given != (Reading(), Ordering(), Modelling(), Sampling()):
            raise InputError(
                f"{self.file} is already fitted, so options for reading, the model and sampling "
                "do not apply. Give the table to fit it again"
            )
        if (name := self._find_outcome(table.frame)) and table.decisions["used"][name]:
            raise InputError(
                f"{name!r} was fitted on, so it cannot be the outcome",
                "Fit the table again with ",
                Option("outcome", name),
            )
        self._find_weights(table.frame)
        self._check_against(table)

    def _find_outcome(self, frame: pd.DataFrame) -> str | None:
        """Set `outcome`, and return its name if it is one of these columns."""
        if (wanted := self.segmenting.outcome) is None:
            self.outcome = None if self.rolled is None else self.rolled.outcome
            return None
        name, self.outcome = self._column_or_file("--outcome", wanted, frame)
        return name

    def _find_weights(self, frame: pd.DataFrame) -> str | None:
        """Set `weights`, and return their name if they are one of these columns."""
        if (wanted := self.segmenting.weights) is None:
            return None
        name, self.weights = self._column_or_file("--weights", wanted, frame)
        return name

    def _column_or_file(
        self, option: str, wanted: str, frame: pd.DataFrame
    ) -> tuple[str | None, Any]:
        if name := match_name(wanted, list(frame.columns)):
            return name, frame[name]
        if not Path(wanted).exists():
            raise InputError(f"{option} {wanted!r} is neither a column of the table nor a file")
        how = self.reading
        return None, read(
            wanted, decimal=how.decimal, thousands=how.thousands, encoding=how.encoding
        )

    def _check_against(self, table: Table) -> None:
        if self.weights is not None:
            read_weights(self.weights, table)
        if (by := self.segmenting.by) is not None:
            levels = as_labels(align(by, table.ids, table.frame, "--by"))
            segment_mix(levels, pd.Series(1, table.ids), table.gate)
        try:
            if self.like is not None:
                self.like.encoding.select(table.frame)
        except InputError as error:
            raise InputError(
                f"--like {self.segmenting.like} does not suit: {error.cause}"
            ) from None
        try:
            if self.outcome is not None:
                outcomes.read_outcome(self.outcome, table.ids, table.frame, [])
        except InputError as error:
            raise InputError(f"--outcome {self.segmenting.outcome}: {error.cause}") from None
        if self.outcome is not None:
            refuse_modelled(self.outcome, table.ids, table.frame, table.encoding.categorical)

    @property
    def _inputs(self) -> list[Path | None]:
        given = (self.segmenting.outcome, self.outcome), (self.segmenting.weights, self.weights)
        files = [Path(name) for name, values in given if name and isinstance(values, pd.DataFrame)]
        like = self.segmenting.like
        earlier = like / "model.nc" if like and like.is_dir() else like
        return [self.file, earlier, *files]

    @contextmanager
    def holding_folder(self, compared: bool) -> Iterator[None]:
        """Make the folder, keep other runs out, and fail unless every result may be written."""
        if self.out is not None:
            if self.out.exists() and not self.out.is_dir():
                raise InputError(f"--out takes a folder, and {self.out} is a file")
            self.out.mkdir(parents=True, exist_ok=True)
        if (checkpoint := self.sampling.checkpoint) is not None:
            outputs.claim(checkpoint, self._inputs, force=True)
        wanted = {
            "outcome.csv": self.outcome is not None,
            "migration.csv": self.like is not None,
            "estimates.csv": rb".* mean,.* lower,.* upper",
            "moves.csv": self.like is not None and self.like.assigned is not None,
            "mix.csv": self.segmenting.by is not None,
            "comparison.csv": compared,
            TRACE.format(1): compared,
        }
        with holding(self.out, wait=self.output.force) if self.out else nullcontext():
            self._claim([*RESULTS, *filter(wanted.get, wanted)])
            yield

    @contextmanager
    def writing(self, out: Path) -> Iterator[Path]:
        """Where to write the results. They appear in `out` together, and an earlier run's go."""
        stale = [
            name for name in OPTIONAL_RESULTS if self.output.force and self._is_ours(out / name)
        ]
        if self.output.force:
            stale += [path.name for path in out.glob(TRACE.format("*")) if self._is_trace(path)]
        with replacing_together(out, stale) as stage:
            yield stage
            self._claim(os.listdir(stage))

    def _claim(self, names: list[str]) -> None:
        for path in (self.out / name for name in names if self.out):
            outputs.claim(path, [*self._inputs, self.sampling.checkpoint], self.output.force)

    def _is_trace(self, path: Path) -> bool:
        if re.fullmatch(TRACE.format(r"\d+"), path.name):
            with suppress(InputError), netcdf.opened(path, "trace"):
                return True
        return False

    def _is_ours(self, path: Path) -> bool:
        if not path.is_file() or outputs.is_among(path, [*self._inputs, self.sampling.checkpoint]):
            return False
        with path.open("rb") as file:
            return bool(re.match(OPTIONAL_RESULTS[path.name], file.read(1000)))

    def segments(self, fit: Fit) -> Segments:
        """The segments that were asked for. A name for one that is not there costs no run."""
        guide = self.outcome if self.segmenting.guide else None
        segments = fit.segments(
            self.wanted, self.like, outcome=guide, weights=self.weights, noun=self.segmenting.noun
        )
        for number in self.names.keys() - segments.names.keys():
            warnings.warn(f"there is no segment {number} to name", stacklevel=1)
        return segments.rename({n: name for n, name in self.names.items() if n in segments.names})
