"""What the sampler hands to the summaries."""

from typing import NamedTuple

from gibbsmix.core.arrays import Floats, Ints


class Snapshot(NamedTuple):
    """One draw in full: enough to draw every cluster's weight and parameters."""

    chain: int
    draw: int
    labels: Ints
    """(row,): each row's cluster, from 0 to K − 1."""
    statistics: Floats
    """(cluster, statistic), as the kernel lays them out. Only the kernel reads them."""
    prior_values: Floats
    """The parameters of the prior on partitions at this draw: `Urn.values`."""
    base_values: Floats
    """The parameters of the base measure at this draw: `Kernel.values`."""

    @property
    def sizes(self) -> Floats:
        """(cluster,): how many rows each holds. Every kernel keeps that first."""
        return self.statistics[:, 0]


class Draws(NamedTuple):
    """The kept draws of all chains, at three levels of detail."""

    traces: dict[str, Floats]
    """Every draw of `k`, `entropy`, `log_posterior` and each sampled hyperparameter.

    Each is (chain, draw), or (chain, draw, numeric column) for the base's `mean` and `scale`.
    """
    partitions: Ints
    """(chain, kept, row), unsigned: the labels at draws 0, `stride`, 2 · `stride` and so on."""
    stride: int
    snapshots: list[Snapshot]
    """An even thinning of `partitions`, as many from each chain, ordered by chain and draw."""
