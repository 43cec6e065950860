"""Several chains and their draws so far: all that is needed to summarise a run or to go on."""

from dataclasses import dataclass, field, replace

import numpy as np

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.convergence import Verdict
from gibbsmix.core.draws import Draws, Snapshot
from gibbsmix.sampler.chain.iteration import ENTROPY, LOG_POSTERIOR, PRIOR_VALUES, K
from gibbsmix.sampler.chain.model import Model
from gibbsmix.sampler.chain.state import Output, State
from gibbsmix.sampler.chain.tuning import Goal

# The memory budget, over all chains: 32 MB of labels and 32 MB of statistics.
_PARTITION_CELLS, _SNAPSHOT_NUMBERS = 2**25, 2**22
_MOST_SNAPSHOTS = 4096  # No summary gains from more.
# On all but a tiny table this many partitions are enough, and more would only swell its file.
# At least half of them are kept, which is as few as can still show that a run has converged.
_ENOUGH_PARTITIONS, _ENOUGH_CELLS = 2048, 2**21
_LEAST_PER_CHAIN = 16  # Whatever the budget.

# One partition gives sums that differ in their last bits with the order of their terms, and R-hat
# ranks the draws, which magnifies that. So they are rounded to this much per row.
_GRID = 2.0**-35


@dataclass
class Chain:
    """A chain's state, and the output of each of its batches since warm-up."""

    state: State
    outputs: list[Output] = field(default_factory=list)

    @property
    def draws(self) -> int:
        """How many it has made."""
        return sum(len(output.trace) for output in self.outputs)

    def traces(self, draws: int) -> list[Floats]:
        """The first draws of each batch's trace, up to so many. A long trace is slow to join."""
        ends = np.cumsum([len(output.trace) for output in self.outputs])
        return [
            output.trace[: max(draws - end + len(output.trace), 0)]
            for output, end in zip(self.outputs, ends, strict=True)
        ]

    def output(self) -> Output:
        """All its output as one. Needs at least one draw."""
        if len(self.outputs) > 1:
            self.outputs = [Output.join(self.outputs)]
        return self.outputs[0]


@dataclass
class Run:
    """Chains on their way to a goal."""

    seed: int
    goal: Goal
    chains: list[Chain]
    verdict: Verdict | None = None
    """The one on which it stopped, if it chose when to."""

    @property
    def drawing(self) -> list[Chain]:
        """All the chains, unless the run was interrupted.

        Summaries need chains of one length, so one that lags is left out if that keeps more draws.
        """
        lengths = [chain.draws for chain in self.chains]
        least = max(
            sorted({1, *lengths} - {0}), key=lambda n: n * sum(each >= n for each in lengths)
        )
        return [chain for chain in self.chains if chain.draws >= least]

    @property
    def draws(self) -> int:
        """How many draws each of those has made."""
        return min(chain.draws for chain in self.drawing)

    def copy(self) -> "Run":
        """A run that can go on while this one stays as it is. They share their arrays."""
        return replace(self, chains=[replace(chain) for chain in self.chains])

    def aim(self, model: Model, draws: int, chains: int, discard: int = 0) -> None:
        """Set a new goal, and thin what is kept so that it will fit the memory budget.

        About `discard` of the first draws become warm-up, and count toward `draws`.
        """
        old, self.verdict = self.goal, None
        clusters = max([10, *(int(chain.state.labels.max()) for chain in self.drawing)])
        enough = max(_ENOUGH_PARTITIONS, _ENOUGH_CELLS // model.rows)
        partitions = min(enough, _PARTITION_CELLS // model.rows)
        snapshots = min(
            _SNAPSHOT_NUMBERS // (clusters * model.measure.cluster_numbers), _MOST_SNAPSHOTS
        )
        sparse = _stride(draws - discard, partitions // chains, old.partition_stride)
        sparser = _stride(draws - discard, snapshots // chains, max(sparse, old.snapshot_stride))
        discard -= discard % sparser
        self.goal = Goal(
            old.warmup + discard * old.thin, draws - discard, old.thin, sparse, sparser, old.moves
        )
        thins = discard or (sparse, sparser) != (old.partition_stride, old.snapshot_stride)
        for chain in self.chains:
            if thins and chain.outputs:
                trace, labels, statistics, bases = chain.output()
                kept = slice(discard // old.partition_stride, None, sparse // old.partition_stride)
                full = slice(discard // old.snapshot_stride, None, sparser // old.snapshot_stride)
                chain.outputs = [
                    Output(trace[discard:], labels[kept], statistics[full], bases[full])
                ]

    def halve(self) -> None:
        """Keep every other draw of a run that has met its goal, as if it had been thinned so."""
        old = self.goal
        sparse, sparser = (
            max(stride // 2, 1) for stride in (old.partition_stride, old.snapshot_stride)
        )
        # The first draw stays the first, so warm-up ends one old interval sooner.
        self.goal = Goal(
            old.warmup - old.thin, (old.draws + 1) // 2, 2 * old.thin, sparse, sparser, old.moves
        )
        for chain in self.chains:
            trace, labels, statistics, bases = chain.output()
            kept = slice(None, None, 2 * sparse // old.partition_stride)
            full = slice(None, None, 2 * sparser // old.snapshot_stride)
            chain.outputs = [Output(trace[::2], labels[kept], statistics[full], bases[full])]

    def traces(self, model: Model) -> dict[str, Floats]:
        """`Draws.traces`, with the base on the scale of the cells."""
        draws, at = self.draws, PRIOR_VALUES + len(model.prior.value_names)

        def columns(which: int | slice) -> Floats:
            parts = [part[:, which] for chain in self.drawing for part in chain.traces(draws)]
            return np.concatenate(parts).reshape(len(self.drawing), draws, *parts[0].shape[1:])

        traces = {
            "k": columns(K),
            "entropy": _rounded(columns(ENTROPY), _GRID),
            "log_posterior": _rounded(columns(LOG_POSTERIOR), _GRID * model.rows),
        }
        if model.prior.traces(self.drawing[0].outputs[0].trace[:0, PRIOR_VALUES:at]):
            traces |= model.prior.traces(columns(slice(PRIOR_VALUES, at)))
        for name, places in model.measure.sampled.items():
            traces[name] = columns(slice(at, at + places.size) if places.ndim else at)
            at += places.size
        return traces

    def partitions(self) -> Ints:
        """(chain, kept draw, row), with the rows in the sampler's order."""
        kept = -(-self.draws // self.goal.partition_stride)
        return np.stack(
            [
                np.concatenate([output.partitions for output in chain.outputs])[:kept]
                for chain in self.drawing
            ]
        )

    def collect(self, model: Model) -> Draws:
        """The draws that every chain has made, with the rows in the table's order."""
        partitions = np.take(self.partitions(), model.positions, axis=2)
        prior = slice(PRIOR_VALUES, PRIOR_VALUES + len(model.prior.value_names))
        stride, every = self.goal.partition_stride, self.goal.snapshot_stride
        draws, snapshots = self.draws, []
        for number, chain in enumerate(self.drawing):
            first = 0
            for trace, _, statistics, bases in chain.outputs:
                due = range(first + -first % every, min(first + len(trace), draws), every)
                for draw, own, base in zip(due, statistics, bases, strict=False):
                    labels, values = partitions[number, draw // stride], trace[draw - first, prior]
                    snapshots.append(Snapshot(number, draw, labels, own, values, base))
                first += len(trace)
        return Draws(self.traces(model), partitions, stride, snapshots)


def _rounded(trace: Floats, step: float) -> Floats:
    """In place, since a long trace is slow to copy."""
    trace /= step
    return np.multiply(np.rint(trace, out=trace), step, out=trace)


def _stride(draws: int, most: int, stride: int) -> int:
    """Strides double, so that what a longer run keeps is among what a shorter one kept."""
    while draws > stride * max(most, _LEAST_PER_CHAIN):
        stride *= 2
    return stride
