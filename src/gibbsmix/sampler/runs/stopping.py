"""How long a run goes on: until it has converged, or can see that it will not and has a density.

Work is over all chains, in the rough nanoseconds of `iteration_work`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gibbsmix.core.convergence import LEAST_ESS, MOST_DENSITY_ERROR, judge
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.messages import Option
from gibbsmix.sampler.chain.iteration import Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.start import start
from gibbsmix.sampler.chain.state import tracked
from gibbsmix.sampler.chain.tuning import GUESSED_CLUSTERS, Goal, iteration_work
from gibbsmix.sampler.runs.run import Chain, Run

CHAINS = 4

_FIRST_LOOK = 0.5e9  # Little enough that nobody waits for it.
_FIRST_ITERATIONS = 150, 1500  # The fewest that show a drift, and the most that a toy table needs.
# A huge table's density is sharp at once, so the fewest fall with the rows, down to this many.
_FIRST_VISITS, _LEAST_ITERATIONS = 6e6, 24
_FIRST_WARMUP = 200  # Over ten autocorrelation times, for any run that converges at its first look.
_LEAST_DRAWS = 16  # Enough to measure the error of the density.
_FIXED_WARMUP = 100, 1000  # The fewest and most iterations before a given number of draws.

# For K. A small table's is worth most of a minute of one core. From this many rows, K converges
# soon where the clusters are real, and else hardly at all, while people wait for their segments.
_SMALL_BUDGET, _BUDGET, _SMALL_TABLE = 40e9, 15e9, 2000
_QUICK_BUDGET, _QUICK_TABLE = 3e9, 1000  # For one who does not wait for K, and from how many rows.
_HOPE = 2.0  # The work that a run says it needs is uncertain by about this factor.
# And by this on a table below `_QUICK_TABLE`, where one rare excursion makes a chain look stuck.
SMALL_HOPE = 10.0
_LARGE_TABLE = 20_000  # From this many rows K is so slow that a run never waits for it.
# For the density, or this many iterations if that is more. Chains that would need longer are in
# modes that they will not leave.
_DENSITY_BUDGET, _DENSITY_ITERATIONS = 5e9, 400

# A run grows by its shortfall, within these factors: a look takes time, and so does overshooting.
_LEAST_GROWTH, _MOST_GROWTH = 1.25, 2.0
# Warm-up is this many autocorrelation times, and at most this share of a run.
_WARMUP_TIMES, _MOST_WARMUP = 10, 1 / 3
_MOST_DRAWS = 16_000  # Over all chains. More than this hold nothing that half of them do not.
_MOST_TRACE_BYTES = 4e9  # As much memory as a laptop can spare.


@dataclass(frozen=True)
class Settings:
    """What the user asked of a run. None leaves the choice to the sampler."""

    chains: int | None = None
    draws: int | None = None
    warmup: int | None = None
    thin: int = 1
    moves: Moves | None = None
    budget: float | None = None
    """The most work to spend, where `draws` is not given."""
    hope: float = _HOPE
    """A run gives up once it seems to need this many times its budget.

    This holds for the density, and also for K if `budget` is given.
    """
    wait_for_k: bool = True

    def __post_init__(self) -> None:
        for name, least in (("chains", 1), ("draws", 1), ("warmup", 0), ("thin", 1)):
            if getattr(self, name) is not None or name == "thin":
                object.__setattr__(self, name, check_count(name, getattr(self, name), least))


def begin(model: Model, settings: Settings, seed: int) -> Run:
    """Start the chains, with a first goal."""
    chains = settings.chains or CHAINS
    affordable = _FIRST_LOOK / iteration_work(model, model.rows, GUESSED_CLUSTERS)
    if settings.draws is None:
        least, most = _FIRST_ITERATIONS
        least = int(np.clip(_FIRST_VISITS / model.rows, _LEAST_ITERATIONS, least))
        iterations = int(np.clip(affordable / CHAINS, least, most))
        warmup = min(int(_MOST_WARMUP * iterations), _FIRST_WARMUP)
        draws = max((iterations - warmup) // settings.thin, _LEAST_DRAWS)
    else:
        warmup, draws = int(np.clip(affordable, *_FIXED_WARMUP)), settings.draws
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
            f"{_MOST_TRACE_BYTES / 1e9:g} GB",
            "Keep fewer draws, and raise ",
            Option("thin"),
        )


class Summaries(NamedTuple):
    """What a run asks of its stored draws, which only the layer above can read."""

    density_error: Callable[[Run], float]
    show_convergence: Callable[[Run], bool]
    """Whether they would convince ArviZ by themselves, as they must in an export."""


def go_on(model: Model, run: Run, settings: Settings, summaries: Summaries) -> bool:
    """Give a run that has met its goal a further one, if that could change the answer."""
    traces = run.traces(model)
    verdict = judge(traces, run.partitions())
    each = iteration_work(model, model.rows, float(traces["k"].mean()))
    spent = each * run.goal.iterations * len(run.chains)
    budget, hope = _budget_for_k(model.rows, settings)
    if verdict.converged and (spent * _MOST_GROWTH > budget or summaries.show_convergence(run)):
        run.verdict = verdict
        return False
    shortfall = verdict.shortfall
    is_hopeless = model.rows >= _LARGE_TABLE or spent * shortfall > hope * budget
    if is_hopeless and not verdict.converged:
        run.verdict = verdict._replace(density_error=summaries.density_error(run))
        shortfall = (run.verdict.density_error / MOST_DENSITY_ERROR) ** 2
        budget = settings.budget or max(_DENSITY_BUDGET, _DENSITY_ITERATIONS * each)
        hope = settings.hope
        if shortfall <= 1 or spent * shortfall > hope * budget:
            return False
    if spent * _LEAST_GROWTH > budget:
        return False
    # A run that cannot yet tell whether it is hopeless looks again as soon as it could.
    growth = min(shortfall, hope * budget / (spent * shortfall), budget / spent, _MOST_GROWTH)
    _lengthen(model, run, settings, max(growth, _LEAST_GROWTH), verdict.shortfall)
    return True


def _budget_for_k(rows: int, settings: Settings) -> tuple[float, float]:
    """The most work to spend, and the hope."""
    if settings.budget:
        return settings.budget, settings.hope
    if rows < _QUICK_TABLE:
        return _SMALL_BUDGET, SMALL_HOPE
    if not settings.wait_for_k:
        return _QUICK_BUDGET, _HOPE
    return _SMALL_BUDGET if rows < _SMALL_TABLE else _BUDGET, _HOPE


def _lengthen(model: Model, run: Run, settings: Settings, growth: float, shortfall: float) -> None:
    """A chain that needs longer was also slower to forget its start, so warm-up grows too."""
    chains, old = len(run.chains), run.goal
    iterations, time = int(old.iterations * growth), old.iterations * shortfall * chains / LEAST_ESS
    warmup = int(min(_WARMUP_TIMES * time, _MOST_WARMUP * iterations))
    if old.draws * chains > _MOST_DRAWS and old.warmup >= old.thin:
        run.halve()
    goal = run.goal
    discard = max(warmup - goal.warmup, 0) // goal.thin if settings.warmup is None else 0
    draws = max((iterations - goal.warmup) // goal.thin, goal.draws + 1)
    run.aim(model, draws, chains, min(discard, goal.draws - 1))


def _bytes_per_draw(model: Model) -> int:
    return 8 * (6 + len(tracked(model)))
