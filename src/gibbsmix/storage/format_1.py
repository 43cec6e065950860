"""The step from format 1, which release 0.1.0 wrote, to format 2.

Format 1 holds the packed rows of that release's sampler. Their layout is written down here and
nowhere else. A row of statistics, of the base or of a mixture's parameters begins

    | size | mean | matrix | each category's total, then its levels |

where a matrix is its lower triangle row by row, or its diagonal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gibbsmix.core.arrays import Floats
from gibbsmix.core.files import Contents
from gibbsmix.storage.tables import frame_from_bytes, frame_to_bytes
from gibbsmix.tables.people import find_people

Parts = dict[str, Contents]
Arrays = dict[str, Any]

_STATISTICS = "size", "mean", "scatter", "level_totals", "level_counts"
_BASE = "mean_precision", "mean", "scale", "level_totals", "level_masses"
_PARAMETERS = "weights", "means", "covariances", "level_totals", "level_probabilities"
_COLUMN_LAWS = "mean_centre", "mean_weight", "scale_shape", "scale_rate", "scale_floor"
_PRIOR = "discount", "log_mass", "log_u"
_GOAL = "warmup", "draws", "thin", "partition_stride", "snapshot_stride", "moves"
_MOVES = "pieces", "anchored", "split_merges"


@dataclass(frozen=True)
class _Layout:
    covariance: str
    columns: int
    levels: list[int]

    @classmethod
    def of(cls, covariance: str, encoding: dict[str, Any]) -> "_Layout":
        levels = [len(names) for _, names in encoding["categorical"]]
        return cls(covariance, len(encoding["numeric"]), levels)

    @property
    def pairs(self) -> int:
        d = self.columns
        return d if self.covariance == "diagonal" else d * (d + 1) // 2

    def split(self, names: tuple[str, ...], rows: Floats) -> Arrays:
        matrix, categories = 1 + self.columns, 1 + self.columns + self.pairs
        starts = categories + np.cumsum([0, *(count + 1 for count in self.levels)])
        levels = np.setdiff1d(np.arange(categories, starts[-1]), starts)
        places: tuple[Any, ...] = (
            0,
            slice(1, matrix),
            slice(matrix, categories),
            starts[:-1],
            levels,
        )
        return {name: rows[..., at] for name, at in zip(names, places, strict=True)}

    def base(self, rows: Floats) -> Arrays:
        """It ends with any shared precision and whitener, their log determinant, and ν."""
        arrays = self.split(_BASE, rows) | {"dof": rows[..., -1]}
        if self.covariance == "shared":
            precision, whitener = np.split(rows[..., -2 - 2 * self.pairs : -2], 2, axis=-1)
            arrays |= {"shared_precision": precision, "shared_whitener": whitener}
            arrays["shared_log_det"] = rows[..., -2]
        return arrays


def migrate(parts: Parts) -> Parts:
    """The parts of a fit or of segments, as format 2 has them. See also `checkpoint`."""
    if "segments" in parts:
        scorer = _scorer(parts["scorer"], parts["segments"].facts["encoding"])
        return parts | {"scorer": scorer, "segments": _grouped(parts["segments"], scorer)}
    if "fit" not in parts:
        return parts
    layout = _Layout.of(parts["measure"].facts["covariance"], parts["table"].facts["encoding"])
    measure = _measure(parts["measure"], layout)
    run = _run(parts["run"], layout, measure, len(parts["fit"].arrays["positions"]))
    return parts | {"table": _table(parts["table"]), "measure": measure, "run": run}


def checkpoint(parts: Parts, measure: Contents, levels: list[int], rows: int) -> Parts:
    """A checkpoint does not hold its layout or its base, so the call that resumes it gives them.

    Release 0.1.0 had the same defaults for all that its base held.
    """
    layout = _Layout(measure.facts["covariance"], len(measure.arrays["mean"]), levels)
    return parts | {"measure": measure, "run": _run(parts["run"], layout, measure, rows)}


def _table(saved: Contents) -> Contents:
    frame, ids = (frame_from_bytes(saved.arrays[name]) for name in ("frame", "ids"))
    index = ids.set_index(list(ids.columns)).index.set_names(saved.facts["id_names"])
    people = find_people(frame.set_axis(index))
    facts = saved.facts | {"person_column": people.column}
    return Contents(facts, saved.arrays | {"people": people.of_row})


def _measure(saved: Contents, layout: _Layout) -> Contents:
    laws = saved.arrays["columns"].reshape(len(_COLUMN_LAWS), layout.columns)
    arrays = dict(zip(_COLUMN_LAWS, laws, strict=True)) | layout.base(saved.arrays["values"])
    return Contents({"covariance": layout.covariance, **saved.facts["laws"]}, arrays)


def _run(saved: Contents, layout: _Layout, measure: Contents, rows: int) -> Contents:
    goal = dict(zip(_GOAL, saved.facts["goal"], strict=True))
    goal["moves"] = goal["moves"] and dict(zip(_MOVES, goal["moves"], strict=True))
    chains: list[Arrays | None] = []
    pieces, rest = dict[str, list[Any]](), dict(saved.arrays)
    for iteration, generator, moves, lengths in saved.facts["chains"]:
        own = {}
        for name, length in lengths.items():
            own[name], rest[name] = rest[name][:length], rest[name][length:]
        if iteration <= 0:
            chains.append(None)
            continue
        arrays = _chain(own, layout, measure, rows)
        for name, array in arrays.items():
            pieces.setdefault(name, []).append(array)
        facts = {"iteration": iteration, "generator": generator}
        facts["moves"] = dict(zip(_MOVES, moves, strict=True))
        chains.append(facts | {"lengths": {name: len(array) for name, array in arrays.items()}})
    joined = {name: np.concatenate(parts) for name, parts in pieces.items()}
    return Contents({"seed": saved.facts["seed"], "goal": goal, "chains": chains}, joined)


def _chain(old: Arrays, layout: _Layout, measure: Contents, rows: int) -> Arrays:
    groups = {
        "": {"labels": old["labels"], "streams": old["streams"]},
        "state.prior.": dict(zip(_PRIOR, old["prior_values"][:, None], strict=True)),
        "state.base.": layout.base(old["base_values"][None]),
    }
    if "latents" in old:  # (tile, column, lane)
        groups[""]["latents"] = old["latents"].swapaxes(1, 2).reshape(-1, layout.columns)[:rows]
    if "trace" in old:
        groups[""]["partitions"] = old["partitions"]
        groups["trace."] = _trace(old["trace"], layout, measure)
        groups["snapshot.cluster."] = layout.split(_STATISTICS, old["statistics"])
        groups["snapshot.base."] = layout.base(old["bases"])
    return {prefix + name: x for prefix, group in groups.items() for name, x in group.items()}


def _trace(trace: Floats, layout: _Layout, measure: Contents) -> Arrays:
    names = ["k", "entropy", "log_posterior", *(f"prior.{name}" for name in _PRIOR)]
    names += ["base.mean_precision"] * bool(measure.facts["kappa_shape"])
    names += ["base.dof"] * bool(measure.facts["dof_log_sd"])
    arrays, rest = dict(zip(names, trace.T, strict=False)), trace[:, len(names) :]
    for name, law in (("mean", "mean_weight"), ("scale", "scale_shape")):
        if measure.arrays[law].any():
            arrays[f"base.{name}"], rest = np.split(rest, [layout.columns], axis=1)
    return arrays


def _scorer(saved: Contents, encoding: dict[str, Any]) -> Contents:
    layout, arrays = _Layout.of(saved.facts["covariance"], encoding), dict(saved.arrays)
    arrays |= layout.split(_PARAMETERS, arrays.pop("parameters"))
    if layout.covariance != "diagonal":
        places = np.zeros((layout.columns, layout.columns), int)
        places[np.tril_indices(layout.columns)] = np.arange(layout.pairs)
        arrays["covariances"] = arrays["covariances"][:, np.maximum(places, places.T)]
    group, limits, axes, centres = map(arrays.pop, ("group", "limits", "axes", "centres"))
    arrays |= _tiers(group, limits, axes, centres, sum(layout.levels))
    return Contents({"reach": 0.0}, arrays | {"levels": np.array(layout.levels, np.int32)})


def _tiers(group: Any, limits: Floats, axes: Floats, centres: Floats, levels: int) -> Arrays:
    """A tier held the positions p along an axis from its lower limit. Its score is now the sum of
    p − limit over the limits up to its own, which is highest just there. Gaps were at the centre.
    """
    passed = (
        (group == group[:, None]) & (limits[:, 0] <= limits[:, [0]]) & np.isfinite(limits[:, 0])
    )
    centres = np.pad(centres[np.unique(group, return_index=True)[1]], ((0, 0), (0, levels)))
    return {
        "block": group,
        "slopes": np.pad(passed.sum(axis=1, keepdims=True) * axes, ((0, 0), (0, levels))),
        "intercepts": -np.where(passed, np.nextafter(limits[:, 0], -1e300), 0.0).sum(axis=1),
        "centres": centres,
        "factors": np.zeros((*centres.shape, 0)),
        "noise": np.ones_like(centres),
        "softness": np.zeros(len(centres)),
    }


def _grouped(saved: Contents, scorer: Contents) -> Contents:
    profiles = frame_from_bytes(saved.arrays["profiles"])
    profiles.insert(list(profiles).index("tier"), "group", scorer.arrays["block"] + 1)
    return Contents(saved.facts, saved.arrays | {"profiles": frame_to_bytes(profiles)})
