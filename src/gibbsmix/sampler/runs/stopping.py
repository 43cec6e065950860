"""How long a run goes on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gibbsmix.core.convergence import MOST_DENSITY_ERROR, judge, worst_mixing
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.start import start
from gibbsmix.sampler.chain.state import tracked
from gibbsmix.sampler.chain.tuning import Goal, iteration_work
from gibbsmix.sampler.runs.run import Chain, Run

CHAINS = 4

# Work over all chains, in the rough nanoseconds of `iteration_work`.
_FIRST_LOOK = 0.6e9
_BUDGET = 40e9
_DENSITY_BUDGET = 6e9
_HOPE = 2.0
_LARGE_TABLE = 20_000

_GROWTH = 1.5
_MOST_ITERATIONS = 200_000
_MOST_DRAWS = 16_000
_MOST_TRACE_BYTES = 4e9
_GUESSED_CLUSTERS = 10
_SLOWEST = ("k", "entropy", "log_posterior")


@dataclass(frozen=True)
class Settings:
    """What the user asked of a run. None leaves the choice to the sampler."""

    chains: int | None = None
    draws: int | None = None
    warmup: int | None = None
    thin: int = 1
    moves: Moves | None = None

    def __post_init__(self) -> None:
        for name, least in (("chains", 1), ("draws", 1), ("warmup", 0), ("thin", 1)):
            if getattr(self, name) is not None or name == "thin":
                object.__setattr__(self, name, check_count(name, getattr(self, name), least))


def begin(model: Model, settings: Settings, seed: int) -> Run:
    """Start the chains, with a first goal."""
    chains = settings.chains or CHAINS
    affordable = _FIRST_LOOK / iteration_work(model, model.rows, _GUESSED_CLUSTERS)
    if settings.draws is None:
        iterations = int(np.clip(affordable / CHAINS, 150, 1500))
        warmup, draws = iterations // 3, max(2 * iterations // 3 // settings.thin, 100)
    else:
        warmup, draws = int(np.clip(affordable, 100, 1000)), settings.draws
    check_room(model, chains, draws)
    warmup = warmup if settings.warmup is None else settings.warmup
    run = Run(seed, Goal(warmup, draws, settings.thin, 1, 1, settings.moves), [])
    run.aim(model, draws, chains)
    run.chains = [Chain(start(model, seed, i)) for i in range(chains)]
    return run


def check_room(model: Model, chains: int, draws: int) -> None:
    """Refuse a run whose traces would not fit in memory."""
    size = chains * draws * _bytes_per_draw(model)
    if size > _MOST_TRACE_BYTES:
        raise InputError(
            f"{chains} chains of {draws:,} draws need {size / 1e9:,.1f} GB, and the limit is "
            f"{_MOST_TRACE_BYTES / 1e9:g} GB. Keep fewer draws and raise thin"
        )


def go_on(
    model: Model, run: Run, settings: Settings, density_error: Callable[[Run], float]
) -> bool:
    """Give a run that has met its goal a further one, if that could change the answer."""
    goal, chains, traces = run.goal, len(run.chains), run.traces(model)
    shortfall = max(worst_mixing(traces[name]).shortfall for name in _SLOWEST)
    if shortfall <= 1 and judge(traces, run.partitions()).converged:
        return False
    spent = iteration_work(model, model.rows, float(traces["k"].mean())) * goal.iterations * chains
    budget = _BUDGET
    if model.rows >= _LARGE_TABLE or spent * shortfall > _HOPE * _BUDGET:
        if density_error(run) <= MOST_DENSITY_ERROR:
            return False
        budget = _DENSITY_BUDGET

    iterations = int(goal.iterations * min(_GROWTH, budget / spent))
    if iterations < 1.1 * goal.iterations or goal.iterations >= _MOST_ITERATIONS * settings.thin:
        return False
    if goal.draws * chains > _MOST_DRAWS and goal.warmup >= goal.thin:
        run.halve()  # Draws this correlated would fill memory and files, and add nothing.
        goal = run.goal
    # A chain that needed longer was also slower to forget its start, so warm-up keeps its share.
    discard = max(iterations // 3 - goal.warmup, 0) // goal.thin if settings.warmup is None else 0
    draws = max((iterations - goal.warmup) // goal.thin, goal.draws + 1)
    run.aim(model, draws, chains, min(discard, goal.draws - 1))
    return True


def _bytes_per_draw(model: Model) -> int:
    return 8 * (6 + len(tracked(model)))
