"""The weight, mean and covariance of each cluster of a point partition, in the data's units."""

import numpy as np
import pandas as pd

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import contingency
from gibbsmix.posterior.mixtures import draw_mixtures
from gibbsmix.posterior.posterior import Posterior, interval

_MOST_DRAWS, _MOST_COMPONENTS = 1000, 10_000
_LEAST_POINTS = 256


def describe_clusters(posterior: Posterior, labels: Ints) -> pd.DataFrame:
    """A row per cluster, with the posterior mean and the interval of each quantity.

    In each draw, a cluster of the point partition stands for the draw's clusters that lie mostly in
    it. Where there is none, it stands for its share of the one that holds most of its rows.
    """
    encoding, rng = posterior.table.encoding, posterior.rng("clusters")
    most = min(_MOST_DRAWS, _MOST_COMPONENTS / posterior.draws.traces["k"].mean())
    snapshots = posterior.snapshots(int(most))
    mixtures = draw_mixtures(posterior, snapshots, 0, rng)
    j, i = np.tril_indices(mixtures.columns)
    if mixtures.covariances.ndim == 2:
        j = i = np.arange(mixtures.columns)
    noise = _standard_points(len(encoding.numeric), rng)
    draws = []
    for start, snapshot in zip(mixtures.starts, snapshots, strict=False):
        table = contingency(labels, snapshot.labels)
        components = range(start, start + table.shape[1])
        values = np.array([mixtures.colour(component, noise) for component in components])
        for column, name in enumerate(encoding.numeric):
            values[..., column] = encoding.from_latent(name, values[..., column])
        means = values.mean(axis=1)
        centred = values - means[:, None]
        covariances = (centred.transpose(0, 2, 1) @ centred)[:, j, i] / len(noise)
        weights = _shares(table) * mixtures.weights[components]
        within = weights / weights.sum(axis=1, keepdims=True)
        mean = within @ means
        gaps = means - mean[:, None]
        between = np.einsum("ck,ckp->cp", within, gaps[..., j] * gaps[..., i])
        draws.append(np.column_stack([weights.sum(axis=1), mean, within @ covariances + between]))
    numeric = encoding.numeric
    names = ["weight", *(f"mean[{name}]" for name in numeric)]
    names += [f"covariance[{numeric[b]},{numeric[a]}]" for a, b in zip(j, i, strict=True)]
    stacked = np.array(draws)
    summary = np.stack([stacked.mean(axis=0), *interval(stacked)], axis=2)
    header = [name + end for name in names for end in ("", "_lower", "_upper")]
    frame = pd.DataFrame(summary.reshape(len(summary), -1), columns=header).rename_axis("cluster")
    frame.insert(0, "size", np.bincount(labels))
    return frame


def _shares(table: Floats) -> Floats:
    """(point cluster, drawn cluster): how much of the second the first stands for."""
    owned = np.arange(len(table))[:, None] == table.argmax(axis=0)
    for orphan in np.flatnonzero(~owned.any(axis=1)):
        owned[orphan, table[orphan].argmax()] = True
    return np.asarray(owned * table / (owned * table).sum(axis=0))


def _standard_points(columns: int, rng: np.random.Generator) -> Floats:
    """Points with exactly a standard normal's first three moments, so a linear map has no error."""
    half = rng.standard_normal((max(_LEAST_POINTS // 2, 2 * columns), columns))
    points = np.concatenate([half, -half])
    return np.asarray(
        np.linalg.solve(np.linalg.cholesky(points.T @ points / len(points)), points.T).T
    )
