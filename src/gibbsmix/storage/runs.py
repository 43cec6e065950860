"""A run as named arrays. Chains may differ in length, so each name has theirs end to end."""

from typing import Any

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.files import Contents
from gibbsmix.core.tiles import from_tiles, to_tiles
from gibbsmix.kernels.fields import Fields, base_fields, statistics_fields
from gibbsmix.sampler.chain.iteration import ENTROPY, LOG_POSTERIOR, PRIOR_VALUES, K, Moves
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.start import start
from gibbsmix.sampler.chain.state import Output, State
from gibbsmix.sampler.chain.tuning import Goal
from gibbsmix.sampler.runs.run import Chain, Run
from gibbsmix.storage.checks import check_floats, check_run

Arrays = dict[str, Any]


def pack_run(model: Model, run: Run) -> Contents:
    """Each chain's state and draws.

    What a chain does before warm-up is short, and is a matter of tuning. So a chain that is still
    there is saved as not begun, and starts again from its seed.
    """
    chains, pieces = [], dict[str, list[Any]]()
    for chain in run.chains:
        state, facts = chain.state, None
        if state.iteration > 0:
            arrays = _pack_state(model, state)
            arrays |= _pack_draws(model, chain.output()) if chain.outputs else {}
            for name, array in arrays.items():
                pieces.setdefault(name, []).append(array)
            facts = {
                "iteration": state.iteration,
                "generator": state.generator,
                "moves": state.moves._asdict(),
                "lengths": {name: len(array) for name, array in arrays.items()},
            }
        chains.append(facts)
    goal = run.goal._asdict() | {"moves": run.goal.moves and run.goal.moves._asdict()}
    joined = {name: np.concatenate(parts) for name, parts in pieces.items()}
    return Contents({"seed": run.seed, "goal": goal, "chains": chains}, joined)


def unpack_run(model: Model, saved: Contents) -> Run:
    """The inverse of `pack_run`. It raises a ValueError unless this is a run of the model."""
    seed, goal, rest = saved.facts["seed"], Goal(**saved.facts["goal"]), dict(saved.arrays)
    goal = goal._replace(moves=Moves(**saved.facts["goal"]["moves"]) if goal.moves else None)
    chains = []
    for number, facts in enumerate(saved.facts["chains"]):
        if facts is None:
            chains.append(Chain(start(model, seed, number)))
            continue
        if facts["iteration"] <= 0:
            raise ValueError("inconsistent iteration")
        own = {}
        for name, length in facts["lengths"].items():
            own[name], rest[name] = rest[name][:length], rest[name][length:]
        outputs = [_unpack_draws(model, own, goal)] if "partitions" in own else []
        chains.append(Chain(_unpack_state(model, facts, own), outputs))
    run = Run(seed, goal, chains)
    check_run(model, run)
    return run


def _pack_state(model: Model, state: State) -> Arrays:
    arrays: Arrays = {"labels": state.labels, "streams": state.streams}
    if state.latents is not None:
        arrays["latents"] = from_tiles(state.latents, model.rows)
    arrays |= _named("state.prior", _prior_fields(model), state.prior_values[None])
    return arrays | _named("state.base", base_fields(model.measure), state.base_values[None])


def _unpack_state(model: Model, facts: dict[str, Any], arrays: Arrays) -> State:
    (prior_values,) = _rows("state.prior", _prior_fields(model), arrays)
    (base_values,) = _rows("state.base", base_fields(model.measure), arrays)
    if "latents" in arrays and len(arrays["latents"]) != model.rows:
        raise ValueError("inconsistent latents")
    return State(
        iteration=facts["iteration"],
        labels=arrays["labels"],
        latents=to_tiles(arrays["latents"]) if "latents" in arrays else None,
        prior_values=prior_values,
        base_values=base_values,
        generator=facts["generator"],
        streams=arrays["streams"],
        moves=Moves(**facts["moves"]),
    )


def _pack_draws(model: Model, output: Output) -> Arrays:
    clusters = np.concatenate(output.statistics)
    return {
        "partitions": output.partitions,
        "trace.log_posterior": output.trace[:, LOG_POSTERIOR],
        **_named("trace", _trace_fields(model), output.trace),
        **_named("snapshot.cluster", statistics_fields(model.measure), clusters),
        **_named("snapshot.base", base_fields(model.measure), output.bases),
    }


def _unpack_draws(model: Model, arrays: Arrays, goal: Goal) -> Output:
    trace = _rows("trace", _trace_fields(model), arrays)
    # It is only ever shown, and a run is not to be lost for an infinite one.
    trace[:, LOG_POSTERIOR] = arrays["trace.log_posterior"]
    clusters = _rows("snapshot.cluster", statistics_fields(model.measure), arrays)
    ends = np.cumsum(trace[:: goal.snapshot_stride, K], dtype=int)
    bases = _rows("snapshot.base", base_fields(model.measure), arrays)
    return Output(trace, arrays["partitions"], np.split(clusters, ends[:-1]), bases)


def _prior_fields(model: Model) -> Fields:
    places = {name: np.array(at) for at, name in enumerate(model.prior.value_names)}
    return Fields("prior's values", len(places), places, np.zeros(0, int))


def _trace_fields(model: Model) -> Fields:
    prior = _prior_fields(model)
    places = {"k": np.array(K), "entropy": np.array(ENTROPY)}
    places |= {f"prior.{name}": np.array(PRIOR_VALUES + at) for name, at in prior.places.items()}
    length = PRIOR_VALUES + prior.length
    for name, sampled in model.measure.sampled.items():
        places[f"base.{name}"] = np.arange(length, length + sampled.size).reshape(sampled.shape)
        length += sampled.size
    return Fields("trace", length, places, np.array([K]))


def _named(prefix: str, fields: Fields, rows: Floats) -> Arrays:
    """A field that the model has no use for is empty, and is left out."""
    return {f"{prefix}.{name}": x for name, x in fields.to_arrays(rows).items() if x.size}


def _rows(prefix: str, fields: Fields, arrays: Arrays) -> Floats:
    used = {name: places for name, places in fields.places.items() if places.size}
    own = {name: arrays[f"{prefix}.{name}"] for name in used}
    check_floats(fields.what, own)
    return fields._replace(places=used).from_arrays(own)
