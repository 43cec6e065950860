"""What an executor is given to do, in this process or in another."""

import hashlib
import pickle
import threading
from concurrent.futures import Executor, Future

from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import Output, State
from gibbsmix.sampler.chain.tuning import Goal, step
from gibbsmix.sampler.runs.run import Chain

# A task that leaves the process carries its state there and back, so it does more work.
_BATCHES_PER_REMOTE_TASK = 10
_KEPT_SECONDS = 60.0

_received: dict[str, Model] = {}
"""In a worker: the models that it was sent lately."""


def run_batches(model: Model, state: State, goal: Goal, chain: int, batches: int) -> Chain:
    """The state after this many batches or at the goal, and the draws on the way."""
    outputs: list[Output] = []
    for _ in range(batches):
        if state.iteration < goal.iterations:
            state, output = step(model, state, goal, chain)
            outputs += [output] if len(output.trace) else []
    return Chain(state, outputs)


class Shipment:
    """A model for workers in other processes, which is sent only to those that lack it.

    Arguments travel as bytes. An executor then has nothing to take apart, and cannot hand over
    read-only arrays, for which numba would compile everything again.
    """

    def __init__(self, model: Model) -> None:
        self._model = pickle.dumps(model)
        self._name = hashlib.sha256(self._model).hexdigest()

    def submit(
        self, executor: Executor, state: State, goal: Goal, chain: int, with_model: bool
    ) -> Future[Chain | None]:
        """The result is None if the task has to be sent again with the model."""
        task = pickle.dumps((state, goal, chain, _BATCHES_PER_REMOTE_TASK))
        return executor.submit(sample_chain, self._name, self._model if with_model else None, task)


def sample_chain(name: str, sent: bytes | None, task: bytes) -> Chain | None:
    """The worker's side of `Shipment.submit`."""
    model = _received.get(name)
    if model is None:
        if sent is None:
            return None
        model = _received[name] = pickle.loads(sent)
        # Nothing tells a worker that a fit has ended.
        expiry = threading.Timer(_KEPT_SECONDS, _received.pop, (name, None))
        expiry.daemon = True
        expiry.start()
    return run_batches(model, *pickle.loads(task))
