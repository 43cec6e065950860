"""How long a run goes on, and with how many chains."""

from dataclasses import dataclass

import numpy as np

from gibbsmix.core.convergence import Verdict, judge
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.start import start
from gibbsmix.sampler.chain.state import tracked
from gibbsmix.sampler.chain.tuning import Goal, iteration_work
from gibbsmix.sampler.runs.run import Chain, Run

CHAINS, MORE_CHAINS, MOST_CHAINS = 4, 16, 32
_FAR_APART = 0.07

# Budgets of work over all chains, in the rough nanoseconds of `iteration_work`.
_FIRST_LOOK = 1e9
_BEFORE_MORE_CHAINS = 1.5e9
_ENOUGH_FOR_GROUPS = 4e9
_LEAST_BUDGET, _MOST_BUDGET = 30e9, 75e9

_GROWTH = 1.5
_BUDGET_ITERATIONS, _LEAST_ITERATIONS = 60_000, 2400
_MOST_ITERATIONS = 200_000
_MOST_DRAWS = 16_000
_MOST_TRACE_BYTES = 4e9
_GUESSED_CLUSTERS = 10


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
    _add_chains(model, run, chains)
    return run


def check_room(model: Model, chains: int, draws: int) -> None:
    """Refuse a run whose traces would not fit in memory."""
    size = chains * draws * _bytes_per_draw(model)
    if size > _MOST_TRACE_BYTES:
        raise InputError(
            f"{chains} chains of {draws:,} draws need {size / 1e9:,.1f} GB, and the limit is "
            f"{_MOST_TRACE_BYTES / 1e9:g} GB. Keep fewer draws and raise thin"
        )


def go_on(model: Model, run: Run, settings: Settings) -> bool:
    """Give a run that has met its goal a further one, if it needs it and the budget allows."""
    if settings.draws is not None:
        return False
    goal, chains, traces = run.goal, len(run.chains), run.traces(model)
    verdict = judge(traces, run.partitions())
    each = iteration_work(model, model.rows, float(traces["k"].mean()))
    spent = each * goal.iterations * chains
    budget = np.clip(_BUDGET_ITERATIONS * each, _LEAST_BUDGET, _MOST_BUDGET)
    budget = max(budget, _LEAST_ITERATIONS * each)

    # Chains that sit in different modes will not meet soon. More of them average that out.
    wanted = MOST_CHAINS if verdict.disagreement > _FAR_APART else MORE_CHAINS
    more = min(wanted, int(chains * budget / spent))
    can_add = settings.chains is None and chains == CHAINS and more >= 2 * CHAINS
    if can_add and spent > _BEFORE_MORE_CHAINS and _in_different_modes(verdict, goal):
        run.aim(model, goal.draws, more)
        _add_chains(model, run, more)
        return True
    if not verdict.failures or (verdict.converged and spent * _GROWTH > _ENOUGH_FOR_GROUPS):
        return False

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


def _in_different_modes(verdict: Verdict, goal: Goal) -> bool:
    """Whether the chains disagree in a way that a short run does not explain."""
    rhat, _ = verdict.failures.get("log_posterior", (1.0, 0.0))
    groups_differ = not verdict.groups_settled and goal.iterations >= 300
    return groups_differ or (rhat > 1.15 and goal.iterations >= 1500)


def _add_chains(model: Model, run: Run, chains: int) -> None:
    run.chains += [Chain(start(model, run.seed, i)) for i in range(len(run.chains), chains)]


def _bytes_per_draw(model: Model) -> int:
    return 8 * (6 + len(tracked(model)))
