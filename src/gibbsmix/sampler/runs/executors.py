"""Run chains on an executor until they reach their goal."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from gibbsmix.core.errors import InputError
from gibbsmix.core.threads import cores
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.runs.run import Chain, Run
from gibbsmix.sampler.runs.tasks import Shipment, run_batches

PATIENCE = 0.1
"""Seconds after which a thread that waits for tasks looks up, in case it should stop."""


@contextmanager
def workers(executor: Executor | None) -> Iterator[Executor]:
    """The user's executor, or threads that an interrupt does not have to wait for."""
    if executor is not None:
        if not isinstance(executor, Executor):
            remedy = ["Pass its get_executor()"] if hasattr(executor, "get_executor") else []
            raise InputError(
                f"executor must be a concurrent.futures.Executor, got {executor!r}", *remedy
            )
        yield executor
        return
    threads = ThreadPoolExecutor(cores(), "gibbsmix")
    try:
        yield threads
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def reach_goal(model: Model, run: Run, executor: Executor, watch: Callable[[Run], None]) -> None:
    """Advance every chain to the run's goal. `watch` sees the run, whole, after each task."""
    shipment = None if isinstance(executor, ThreadPoolExecutor) else Shipment(model)
    pending: dict[Future[Chain | None], int] = {}

    def submit(number: int, with_model: bool) -> None:
        state = run.chains[number].state
        if state.iteration >= run.goal.iterations:
            return
        if shipment:
            pending[shipment.submit(executor, state, run.goal, number, with_model)] = number
        else:
            pending[executor.submit(run_batches, model, state, run.goal, number, 1)] = number

    try:
        for number in range(len(run.chains)):
            submit(number, with_model=False)
        while pending:
            for future in wait(pending, PATIENCE, FIRST_COMPLETED).done:
                number, more = pending.pop(future), future.result()
                if more:  # One assignment, so that an interrupt cannot part a state from its draws.
                    outputs = run.chains[number].outputs + more.outputs
                    run.chains[number] = Chain(more.state, outputs)
                submit(number, with_model=more is None)
            watch(run)
    finally:
        for future in pending:
            future.cancel()
