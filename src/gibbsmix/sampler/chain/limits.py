"""How large a run may be. Past a limit comes a refusal, never a truncated posterior."""

from gibbsmix.core.errors import InputError
from gibbsmix.core.messages import Option
from gibbsmix.kernels.measure import Measure
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.moves.clusters import SPARE_SLOTS

MAX_CHAINS = 1_000
MAX_CHAIN_BYTES = 16e9
MAX_ITERATIONS = 10**12
MAX_CLUSTERS = 2_000
MAX_CLUSTER_NUMBERS = 2**17
MAX_NUMBERS = 2**25
"""In the statistics of all the clusters of a chain."""

_LEAST_KEPT_PARTITIONS = 16


def check_cluster_size(measure: Measure) -> None:
    """Refuse a base whose clusters are too large to hold many of."""
    numbers, levels = measure.cluster_numbers, measure.level_numbers
    if numbers > MAX_CLUSTER_NUMBERS:
        cause = (
            f"a covariance matrix of {measure.columns:,} columns"
            if 2 * levels < numbers
            else f"{levels:,} counts of levels"
        )
        raise InputError(
            f"with {cause}, a cluster holds {numbers:,} numbers, and the limit is "
            f"{MAX_CLUSTER_NUMBERS:,}",
            "Model fewer columns, or use ",
            Option("covariance", "diagonal", of="gm.Gaussian"),
        )


def check_chains(model: Model, chains: int) -> None:
    """Refuse more chains than fit in memory, with their labels, latents and fewest partitions."""
    if chains > MAX_CHAINS:
        raise InputError(f"chains is {chains:,}, and the limit is {MAX_CHAINS:,}")
    latents = model.tiles.values.nbytes if len(model.intervals.columns) else 0
    size = chains * (latents + model.rows * (4 + 2 * _LEAST_KEPT_PARTITIONS))
    if size > MAX_CHAIN_BYTES:
        raise InputError(
            f"{chains} chains on {model.rows:,} rows need {size / 1e9:,.1f} GB, and the limit is "
            f"{MAX_CHAIN_BYTES / 1e9:g} GB",
            "Run fewer chains",
        )


def check_iterations(iterations: int) -> None:
    """Refuse a run that could never end."""
    if iterations > MAX_ITERATIONS:
        raise InputError(
            f"warmup + draws × thin is {iterations:,}, and the limit is {MAX_ITERATIONS:,}"
        )


def most_clusters(model: Model) -> int:
    """How many clusters a chain may hold."""
    return min(MAX_CLUSTERS, MAX_NUMBERS // model.measure.cluster_numbers)


def most_slots(model: Model) -> int:
    """The room for that many, the spare ones and the empty one."""
    return most_clusters(model) + SPARE_SLOTS + 1


def more_slots(model: Model, slots: int) -> int:
    """The next room to try, for a chain that has outgrown this one.

    The prior alone cannot tell: many with a huge mean of K have a posterior on a few clusters.
    """
    most = most_slots(model)
    if slots >= most:
        raise InputError(
            f"under {model.prior} a chain opened more than {most_clusters(model):,} clusters "
            f"among {model.rows:,} rows, which is the limit",
            "Use a prior that expects fewer, as with ",
            Option("expected_clusters"),
            ", or a base with wider clusters",
        )
    return min(4 * slots, most)
