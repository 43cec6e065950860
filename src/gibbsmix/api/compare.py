"""`compare`: fit several priors to one table, in parallel."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from gibbsmix.api.comparison_result import Comparison
from gibbsmix.api.fit import choose_prior, choose_seed, fit_table, lay_out_base, open_checkpoint
from gibbsmix.api.fit_result import Fit
from gibbsmix.api.sampling import Surroundings, progress_bar
from gibbsmix.api.subsamples import converging_subsample
from gibbsmix.comparison.candidates import WIDTHS, other_priors, rescaled
from gibbsmix.comparison.growth import LEAST_ROWS
from gibbsmix.core.errors import InputError
from gibbsmix.core.files import PathLike
from gibbsmix.core.messages import Call
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.kernels.base import Gaussian
from gibbsmix.priors.notation import parse_prior
from gibbsmix.priors.prior import Prior
from gibbsmix.sampler.runs.executors import PATIENCE, workers
from gibbsmix.sampler.runs.stopping import Settings
from gibbsmix.tables.table import Columns, Errors, Table, prepare

Entry: TypeAlias = Prior | str | tuple[Prior | str | None, Gaussian | None] | None
# A base may be a function of the first fit, which then has to finish before that one can start.
Plan: TypeAlias = dict[str, tuple[Prior, Gaussian | Callable[[Fit], Gaussian]]]

_MOST_AT_ONCE = 32  # Fits that hand out chains at the same time: enough to keep a cluster busy.
# Work, in about nanoseconds, for each prior but the first. K that needs more is compared sooner on
# fewer rows.
_OTHERS_BUDGET = 6e9


@one_blas_thread
def compare(
    data: Any,
    priors: Iterable[Entry] | Mapping[Any, Entry] | None = None,
    *,
    prior: Prior | None = None,
    base: Gaussian | None = None,
    columns: Columns = None,
    id: Hashable | None = None,
    raw: bool = False,
    errors: Errors = None,
    expected_clusters: float | None = None,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    thin: int = 1,
    seed: int | None = None,
    progress: bool = True,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
) -> Comparison:
    """Fit several priors to one encoding of the data, to see which conclusions depend on them.

    Where K does not converge on the whole table, it is compared on the largest random subset of
    rows on which it does. All else is judged on every row. An interrupt keeps the draws so far.

    Args:
        data: A path, a DataFrame or an array.
        priors: A list, or a mapping from name to entry. An entry is a prior, its text notation or
            a pair (prior, base). The first is the reference. By default: the prior that `fit`
            would use, four others around it, and clusters half and twice as wide as it finds.
        prior: The first of the default set.
        base: The base of every entry that has none of its own.
        columns: As in `fit`.
        id: As in `fit`.
        raw: As in `fit`.
        errors: As in `fit`.
        expected_clusters: In place of `prior`, the mean of K around which the default set lies.
        chains: As in `fit`, for each fit of the whole table. Fits of a subset choose their own.
        draws: Likewise.
        warmup: Likewise.
        thin: Likewise.
        seed: The first fit's. The next has `seed + 1`, and so on.
        progress: As in `fit`.
        executor: Where the chains of all the fits run. Threads by default.
        checkpoint: The first fit's file, such as `run.nc`. The next has `run.2.nc`, and so on.

    Returns:
        The fits, with what holds under all of them and what does not.

    Raises:
        InputError: The data or a setting cannot be used.

    Warns:
        ConvergenceWarning: Once, naming the fits that were too short.
    """
    settings = Settings(chains, draws, warmup, thin)
    if priors is not None and (prior is not None or expected_clusters is not None):
        raise InputError(
            "prior and expected_clusters centre the default set, so they cannot go with priors",
            "For another family with a given mean of K, see ",
            Call("calibrate"),
        )
    is_default = base in (None, Gaussian())
    table = prepare(data, columns=columns, id=id, raw=raw, default_base=is_default, errors=errors)
    base = Gaussian() if base is None else base
    if priors is None:
        plan = _default_plan(table, choose_prior(prior, expected_clusters, table), base)
    else:
        plan = _stated_plan(table, priors, base)
    with progress_bar(progress, f"Sampling {len(plan)} priors") as show, workers(executor) as pool:
        fits = _fit_all(table, plan, settings, seed, checkpoint, pool, show)
    unfinished = [name for name in plan if name not in fits or not fits[name].complete]
    subsample, converged = None, all(fit.converged for fit in fits.values())
    if not (converged or unfinished) and len(fits) > 1 and table.cells.rows > LEAST_ROWS:
        try:
            subsample = converging_subsample(
                [x.posterior for x in fits.values()], progress, executor
            )
        except KeyboardInterrupt:
            unfinished = ["K on fewer rows"]
    result = Comparison(fits, subsample, unfinished)
    result.warn()
    return result


def _default_plan(table: Table, first: Prior, base: Gaussian) -> Plan:
    def widened(factor: float) -> Callable[[Fit], Gaussian]:
        return lambda fit: rescaled(base, fit.posterior, factor)

    priors = {"default": first, **other_priors(first, table.cells.rows)}
    plan = _stated_plan(table, priors, base)
    if table.encoding.numeric:
        plan |= {name: (first, widened(factor)) for name, factor in WIDTHS.items()}
    return plan


def _stated_plan(
    table: Table, priors: Iterable[Entry] | Mapping[Any, Entry], shared: Gaussian
) -> Plan:
    """Every entry is checked before any is sampled."""
    if isinstance(priors, str) or not isinstance(priors, Iterable):
        raise InputError(f"priors must be a list of priors or a mapping of them, got {priors!r}")
    named = priors.items() if isinstance(priors, Mapping) else ((None, entry) for entry in priors)
    plan: Plan = {}
    for label, entry in named:
        given: Any
        given, own = entry if isinstance(entry, tuple | list) and len(entry) == 2 else (entry, None)
        prior = choose_prior(parse_prior(given) if isinstance(given, str) else given, None, table)
        base = shared if own is None else own
        lay_out_base(table, base)
        name = str(label) if label is not None else f"{prior}{'' if own is None else f', {own}'}"
        plan[f"{name} #{len(plan) + 1}" if name in plan else name] = prior, base
    if not plan:
        raise InputError("priors is empty", "Leave it out to compare the default set")
    return plan


def _fit_all(
    table: Table,
    plan: Plan,
    settings: Settings,
    seed: int | None,
    checkpoint: PathLike | None,
    executor: Executor,
    show: Callable[[int, int], None],
) -> dict[str, Fit]:
    """A thread for each fit hands its chains to the executor. This one draws the bar."""
    entries, stop = list(plan.values()), threading.Event()
    counts = [(0, 0)] * len(plan)
    futures: list[Future[Fit]] = []

    def surroundings(number: int, base: Gaussian) -> Surroundings:
        def observe(done: int, total: int) -> None:
            counts[number] = done, total
            if stop.is_set():
                raise KeyboardInterrupt

        path = _numbered(checkpoint, number)
        saver = open_checkpoint(path, table, entries[number][0], base, settings, seed)
        return Surroundings(executor=executor, checkpoint=saver, observe=observe)

    def fit_one(number: int) -> Fit:
        prior, base = entries[number]
        base = base if isinstance(base, Gaussian) else base(futures[0].result())
        if stop.is_set():
            raise KeyboardInterrupt
        around = surroundings(number, base)
        brief = number > 0 and table.cells.rows > LEAST_ROWS
        own = replace(settings, budget=_OTHERS_BUDGET) if brief else settings
        return fit_table(table, prior, base, own, first_seed + number, around)

    # Without a seed, a resumed comparison goes on with the one that it first chose.
    first_base = entries[0][1]
    assert isinstance(first_base, Gaussian)
    saver = surroundings(0, first_base).checkpoint if seed is None else None
    first_seed = choose_seed(saver.seed if saver else seed)

    threads = ThreadPoolExecutor(_MOST_AT_ONCE, "gibbsmix-compare")
    try:
        for number in range(len(plan)):
            futures.append(threads.submit(fit_one, number))
        pending = set(futures)
        while pending:
            finished, pending = wait(pending, PATIENCE, FIRST_EXCEPTION)
            for future in finished:
                future.result()
            show(sum(done for done, _ in counts), sum(total or counts[0][1] for _, total in counts))
    except KeyboardInterrupt:
        pass  # Each fit stops at its next look, and keeps the draws that it has.
    finally:
        stop.set()
        threads.shutdown(cancel_futures=True)
    kept = {
        name: future.result()
        for name, future in zip(plan, futures, strict=False)
        if not (future.cancelled() or isinstance(future.exception(), KeyboardInterrupt))
    }
    if next(iter(plan)) not in kept:
        raise KeyboardInterrupt
    return kept


def _numbered(path: PathLike | None, number: int) -> PathLike | None:
    if path is None or number == 0:
        return path
    return Path(path).with_suffix(f".{number + 1}{Path(path).suffix}")
