"""The commands that go on from a run. Each runs as printed, from the same working folder."""

from dataclasses import dataclass, fields, replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from gibbsmix.cli.job import Job
from gibbsmix.cli.options import Reading
from gibbsmix.cli.wording import command, option_words, spell
from gibbsmix.core.messages import Call, Option
from gibbsmix.report.records import FitRecord


@dataclass(frozen=True)
class NextSteps:
    """A `Spelling` that knows the run's files and options."""

    job: Job
    fit: FitRecord
    compared: bool
    extended: int = 0

    def __call__(self, part: Option | Call) -> str:
        match part:
            case Call("fit.extend", int(draws)):
                return self._longer(draws)
            case Call("fit.k_growth") if not self.job.segmenting.k_growth:
                return self._growth()
            case Call("gm.compare") if not self.job.is_saved:
                return self._again("compare")
        return spell(part)

    def _growth(self) -> str:
        job = self.job
        if job.out is None and not job.is_saved:
            asking = replace(job, segmenting=replace(job.segmenting, k_growth=True))
            return replace(self, job=asking)._again("fit")
        return _command("fit", job.file if job.out is None else job.out / "fit.nc", "--k-growth")

    def _longer(self, draws: int) -> str:
        job = self.job
        if job.out is not None and self._saved_fit_suffices():
            out = ["--out", _beside(job.out), "--force"]
            return _command("fit", job.out / "fit.nc", "--extend", draws, *out, job.segmenting)
        if job.is_saved:
            return _command("fit", job.file, "--extend", self.extended + draws, job.segmenting)
        verb = "compare" if self.compared else "fit"
        total = round(self.fit.verdict.draws + draws, 2 - len(str(draws)))
        return self._again(verb, draws=total, thin=self.fit.thin)

    def _saved_fit_suffices(self) -> bool:
        """It holds no other prior, no outcome that was kept out, and no way to read a file."""
        outcome = self.job.outcome
        is_column = any(isinstance(x, pd.Series) for x in (outcome, self.job.treatment))
        if self.compared or self.job.whole is not None or (is_column and not self.job.is_saved):
            return False
        weights = self.job.weights
        if isinstance(weights, pd.Series) and weights.name not in self.fit.posterior.table.frame:
            return False
        has_files = any(isinstance(x, pd.DataFrame) for x in (outcome, weights, self.job.treatment))
        return not has_files or self.job.reading == Reading()

    def _again(self, verb: str, **changes: Any) -> str:
        """The same run with the same seed, so that it may replace its own results."""
        job = self.job
        sampling = replace(job.sampling, seed=self.fit.posterior.seed, checkpoint=None, **changes)
        out = [] if job.out is None else ["--out", job.out, "--force"]
        out += [] if job.whole is None else ["--scheduler", str(job.scheduler)]
        groups = job.reading, job.ordering, job.modelling, sampling, job.segmenting
        return _command(verb, job.file, *out, *groups)


def _beside(folder: Path) -> Path:
    """A folder that is not there yet, since the fit that is extended is never overwritten."""
    if folder.name in ("", ".."):
        folder = folder / "fit"
    names = (f"{folder.name}-longer{f'-{n}' if n > 1 else ''}" for n in count(1))
    return next(path for path in map(folder.with_name, names) if not path.exists())


def _command(*parts: Any) -> str:
    """A group of options stands for those of them that were given."""
    words: list[object] = []
    for part in parts:
        if hasattr(part, "__dataclass_fields__"):
            for one in fields(part):
                if (value := getattr(part, one.name)) not in (one.default, []):
                    words += option_words(one.name, value)
        else:
            words.append(f"./{part}" if isinstance(part, Path) and str(part)[0] == "-" else part)
    return command(*words)
