"""What stands in for another seed."""

from dataclasses import replace

from gibbsmix.core.draws import Draws
from gibbsmix.posterior.posterior import Posterior


def halves(posterior: Posterior) -> tuple[Posterior, Posterior]:
    """The first and the second half of the chains: two independent runs, each half as long.

    A lone chain is cut in two instead.
    """
    draws, chains = posterior.draws, posterior.chains

    def half(which: int) -> Posterior:
        def part(count: int) -> slice:
            return slice(count // 2, None) if which else slice(max(count // 2, 1))

        if chains == 1:
            traces = {name: x[:, part(x.shape[1])] for name, x in draws.traces.items()}
            partitions = draws.partitions[:, part(draws.partitions.shape[1])]
            snapshots = draws.snapshots[part(len(draws.snapshots))]
        else:
            traces = {name: x[part(chains)] for name, x in draws.traces.items()}
            partitions = draws.partitions[part(chains)]
            own = range(chains)[part(chains)]
            snapshots = [
                s._replace(chain=s.chain - own[0]) for s in draws.snapshots if s.chain in own
            ]
        return replace(posterior, draws=Draws(traces, partitions, draws.stride, snapshots))

    return half(0), half(1)
