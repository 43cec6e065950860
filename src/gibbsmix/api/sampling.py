"""Take a run to its end, with a progress bar, checkpoints and interrupts."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from gibbsmix.core.cells import Cells
from gibbsmix.kernels.base import Gaussian
from gibbsmix.kernels.measure import build_measure
from gibbsmix.posterior.posterior import Posterior
from gibbsmix.posterior.settling import density_error, faithful_thinning
from gibbsmix.sampler.chain.limits import check_iterations
from gibbsmix.sampler.chain.model import Model, build_model, shuffle
from gibbsmix.sampler.runs.executors import reach_goal, workers
from gibbsmix.sampler.runs.run import Run
from gibbsmix.sampler.runs.stopping import Settings, Summaries, begin, go_on
from gibbsmix.storage.checkpoints import Checkpoint
from gibbsmix.tables.table import Table

_SHORT_CHAIN = Settings(chains=1, draws=60, warmup=80, thin=4)


@dataclass(frozen=True)
class Surroundings:
    """Where a run happens and who watches it. None of this changes its draws."""

    progress: bool = False
    executor: Executor | None = None
    checkpoint: Checkpoint | None = None
    observe: Callable[[int, int], None] | None = None
    """Told (done, total) in place of the bar. It may interrupt a run that is in another thread."""


def finish(
    table: Table, model: Model, run: Run, settings: Settings, around: Surroundings
) -> tuple[Run, bool]:
    """Run until the settings are met. Return the run, and False if it was interrupted."""
    check_iterations(run.goal.iterations)

    def so_far(run: Run) -> Posterior:
        return Posterior(table, model.prior, model.measure, run.collect(model), run.seed)

    summaries = Summaries(
        density_error=lambda run: density_error(so_far(run)),
        show_convergence=lambda run: bool(faithful_thinning(so_far(run), sys.maxsize)),
    )
    with progress_bar(around.progress, "Sampling") as show, workers(around.executor) as executor:

        def watch(run: Run) -> None:
            done = sum(max(chain.state.iteration, 0) for chain in run.chains)
            (around.observe or show)(done, run.goal.iterations * len(run.chains))
            if around.checkpoint:
                around.checkpoint.write_if_due(model, run)

        try:
            is_short = True
            while is_short:
                reach_goal(model, run, executor, watch)
                # Goals are set on a copy, so that an interrupt never leaves a run between two.
                further = run.copy()
                further.aim(model, run.goal.draws, len(run.chains))  # K may have outgrown the room.
                is_short = settings.draws is None and go_on(model, further, settings, summaries)
                run = further
        except KeyboardInterrupt:
            if not any(chain.draws for chain in run.chains):
                raise
            return run, False
        finally:
            if around.checkpoint:
                around.checkpoint.write(model, run)
    return run, True


def sample_again(
    like: Posterior, cells: Cells, seed: int, settings: Settings, executor: Executor | None = None
) -> Posterior:
    """An exact fit of other cells, under this posterior's prior and base."""
    model = build_model(cells, like.prior, like.measure, shuffle(cells.rows, seed))
    table, around = replace(like.table, cells=cells), Surroundings(executor=executor)
    run, complete = finish(table, model, begin(model, settings, seed), settings, around)
    if not complete:
        raise KeyboardInterrupt
    return Posterior(table, like.prior, like.measure, run.collect(model), seed)


def sample_detrended(like: Posterior, cells: Cells, number: int) -> Posterior:
    """`estimates.Refit`. True values mix far sooner than K does, so a short chain serves."""
    columns = cells.lower.shape[1]
    base = Gaussian.from_dict({"covariance": like.measure.covariance, "relevance": True})
    measure = build_measure(base, cells, np.zeros(columns), np.ones(columns))
    return sample_again(replace(like, measure=measure), cells, like.seed + number, _SHORT_CHAIN)


@contextlib.contextmanager
def progress_bar(wanted: bool, label: str) -> Iterator[Callable[[int, int], None]]:
    """A function of (done, total) that draws a bar on a terminal's stderr, or in a notebook."""
    if not wanted or not ((sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules):
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
