"""A run as plain arrays, and checkpoints of it."""

import hashlib
import logging
import time
from typing import Any

import numpy as np

from gibbsmix.core import files
from gibbsmix.core.errors import InputError
from gibbsmix.core.files import Contents, PathLike
from gibbsmix.sampler.chain.iteration import K, Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import Output, State
from gibbsmix.sampler.chain.tuning import Goal
from gibbsmix.sampler.runs.run import Chain, Run
from gibbsmix.storage import netcdf
from gibbsmix.storage.checks import check_run

_STATE_ARRAYS = ("labels", "latents", "prior_values", "base_values", "streams")
_FIRST_SECONDS, _LEAST_SECONDS, _MOST_SHARE_OF_TIME = 0.5, 2.0, 0.1


def pack_run(run: Run) -> Contents:
    """Chains may differ in length, so the arrays of each are laid end to end."""
    chains, pieces = [], dict[str, list[Any]]()
    for chain in run.chains:
        state = chain.state
        arrays = {name: getattr(state, name) for name in _STATE_ARRAYS}
        if chain.outputs:
            output = chain.output()
            arrays |= output._asdict() | {"statistics": np.concatenate(output.statistics)}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        lengths = {name: len(array) for name, array in arrays.items()}
        chains.append([state.iteration, state.generator, state.moves, lengths])
        for name, array in arrays.items():
            pieces.setdefault(name, []).append(array)
    facts = {"seed": run.seed, "goal": run.goal, "chains": chains}
    return Contents(facts, {name: np.concatenate(parts) for name, parts in pieces.items()})


def unpack_run(saved: Contents) -> Run:
    """The inverse of `pack_run`. It has to pass `check_run` before it is used."""
    *numbers, forced = saved.facts["goal"]
    goal = Goal._make([*numbers, forced and Moves(*forced)])
    chains, rest = [], dict(saved.arrays)
    for iteration, generator, moves, lengths in saved.facts["chains"]:
        own: dict[str, Any] = {"latents": None}
        for name, length in lengths.items():
            own[name], rest[name] = rest[name][:length], rest[name][length:]
        arrays = {name: own[name] for name in _STATE_ARRAYS}
        chain = Chain(State(iteration, generator=generator, moves=Moves(*moves), **arrays))
        if "trace" in own:
            ends = np.cumsum(own["trace"][:: goal.snapshot_stride, K], dtype=int)
            statistics = np.split(own["statistics"], ends[:-1])
            chain.outputs.append(Output(own["trace"], own["partitions"], statistics, own["bases"]))
        chains.append(chain)
    return Run(saved.facts["seed"], goal, chains)


def fingerprint(*things: object) -> str:
    """A hash of the bytes of arrays, and of the `repr` of anything else."""
    digest = hashlib.sha256()
    for thing in things:
        if isinstance(thing, np.ndarray):
            digest.update(repr(thing.shape).encode())
            digest.update(thing.ravel().data)
        else:
            digest.update(repr(thing).encode())
    return digest.hexdigest()


class Checkpoint:
    """A file that follows a run. The clock decides when it is written, but never what is drawn."""

    def __init__(self, path: PathLike, origin: dict[str, str]) -> None:
        """`origin` holds, by name, all that the draws depend on."""
        files.check_writable(path)
        files.remove_leftovers(path)
        self._path, self._origin = path, origin
        self._due = time.monotonic() + _FIRST_SECONDS
        self._failing = False

    def resume(self) -> Run | None:
        """The saved run, if there is one. One from other data or settings is refused."""
        if not files.locate(self._path).exists():
            return None
        with netcdf.opened(self._path, "checkpoint") as (_, parts):
            saved = parts["origin"].facts
            changed = [name for name, value in self._origin.items() if saved[name] != value]
            if not changed:
                return unpack_run(parts["run"])
        raise InputError(
            f"the checkpoint {self._path} was made with other settings or data: its "
            f"{changed[0]!r} differs. "
            "Repeat that call to resume it, or name another file"
        )

    def check(self, model: Model, run: Run) -> None:
        """Refuse a resumed run that is not a run of this model."""
        with netcdf.blaming(self._path):
            check_run(model, run)

    def write(self, run: Run) -> None:
        """Save the run now. A full disk is no reason to lose it, so a failure is only logged."""
        began = time.monotonic()
        parts = {"origin": Contents(self._origin, {}), "run": pack_run(run)}
        try:
            netcdf.save(self._path, "checkpoint", parts)
            self._failing = False
        except (OSError, InputError) as error:
            if not self._failing:
                message = "The checkpoint was not updated, and sampling goes on: %s"
                logging.getLogger("gibbsmix").warning(message, error)
            self._failing = True
        ended = time.monotonic()
        self._due = ended + max(_LEAST_SECONDS, (ended - began) / _MOST_SHARE_OF_TIME)

    def write_if_due(self, run: Run) -> None:
        """Save the run if it has been a while."""
        if time.monotonic() >= self._due:
            self.write(run)
