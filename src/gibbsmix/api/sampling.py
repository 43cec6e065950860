"""Take a run to its end, with a progress bar, checkpoints and interrupts."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

from gibbsmix.sampler.chain.limits import check_iterations
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.runs.executors import reach_goal, workers
from gibbsmix.sampler.runs.run import Run
from gibbsmix.sampler.runs.stopping import Settings, go_on
from gibbsmix.storage.runs import Checkpoint


@dataclass(frozen=True)
class Surroundings:
    """Where a run happens and who watches it. None of this changes its draws."""

    progress: bool = False
    executor: Executor | None = None
    checkpoint: Checkpoint | None = None
    observe: Callable[[int, int], None] | None = None
    """Told (done, total) in place of the bar. It may interrupt a run that is in another thread."""


def finish(model: Model, run: Run, settings: Settings, around: Surroundings) -> bool:
    """Run until the settings are met. Return False if interrupted with draws to keep."""
    check_iterations(run.goal.iterations)
    with progress_bar(around.progress, "Sampling") as show, workers(around.executor) as executor:

        def watch(run: Run) -> None:
            done = sum(max(chain.state.iteration, 0) for chain in run.chains)
            (around.observe or show)(done, run.goal.iterations * len(run.chains))
            if around.checkpoint:
                around.checkpoint.write_if_due(run)

        try:
            reach_goal(model, run, executor, watch)
            while _next_goal(model, run, settings):
                reach_goal(model, run, executor, watch)
        except KeyboardInterrupt:
            if not any(chain.draws for chain in run.chains):
                raise
            return False
        finally:
            if around.checkpoint:
                around.checkpoint.write(run)
    return True


def _next_goal(model: Model, run: Run, settings: Settings) -> bool:
    """`go_on` as one step, so that an interrupt never leaves a run between two goals."""
    further = run.copy()
    going = go_on(model, further, settings)
    vars(run).update(vars(further))
    return going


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
