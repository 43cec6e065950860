"""Whether chains agree: rank-normalised R-hat, bulk ESS and tail ESS (Vehtari et al. 2021).

ArviZ gives the same figures, but takes seconds to import.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.partitions import adjusted_rand

MOST_RHAT = 1.01
LEAST_ESS = 400
MOST_DENSITY_ERROR = 0.05
"""In the log density at a typical row. Below it, the density has settled."""
MOST_DISAGREEMENT = 0.02
"""In adjusted Rand index. See `group_disagreement`."""

_TAILS = (0.05, 0.95)
_COMPARED_ROWS = 4000
# Ranking a million draws takes as long as making them. A thinning to this many stands in for a
# trace only if it passes by this wide a margin.
_THINNED_DRAWS, _CLEAR_RHAT = 10_000, 1.002
_LEAST_ESS_ESTIMATE = 4.0  # Four stuck chains get this, however far they are from mixing.
_LEAST_MORE_DRAWS = 500  # Fewer could not bring the ESS to its limit.
# An ESS of 40. Below it, chains that are stuck for good look like chains that are merely slow.
_MOST_ESTIMABLE = 10.0
_SAFETY = 2.0  # A run of just the estimated length misses the limits about one time in three.


class Mixing(NamedTuple):
    """How well the chains of one traced number have mixed."""

    r_hat: float
    """The larger of the bulk and the folded split R-hat."""
    ess: float
    """The bulk effective sample size."""
    ess_tail: float

    @property
    def least_ess(self) -> float:
        """The smaller of the two."""
        return min(self.ess, self.ess_tail)

    @property
    def passes(self) -> bool:
        """Whether it meets every limit."""
        return self.r_hat <= MOST_RHAT and self.least_ess >= LEAST_ESS

    @property
    def shortfall(self) -> float:
        """How many times as long a run would meet the limits, if it went on mixing at this rate.

        ESS grows with the length, and 1 − 1 / R-hat² falls with it.
        """
        apart = (1 - self.r_hat**-2) / (1 - MOST_RHAT**-2)
        return max(LEAST_ESS / max(self.least_ess, _LEAST_ESS_ESTIMATE), apart)


class Verdict(NamedTuple):
    """What the diagnostics say of a run."""

    chains: int
    draws: int
    """In each chain."""
    failures: dict[str, Mixing]
    """The worst figures of each quantity that misses a limit."""
    density_error: float = math.nan
    """The Monte Carlo error of the log density at a typical row. Not measured after convergence."""

    @property
    def converged(self) -> bool:
        """Whether every traced quantity meets the limits."""
        return not self.failures

    @property
    def density_settled(self) -> bool:
        """Whether the chains agree on the density, as they may without agreeing on K."""
        return self.converged or self.density_error <= MOST_DENSITY_ERROR

    @property
    def shortfall(self) -> float:
        """How many times as many draws would converge. Unless estimable, only a lower bound."""
        return max((mixing.shortfall for mixing in self.failures.values()), default=1.0)

    @property
    def is_estimable(self) -> bool:
        """Whether the chains have mixed enough to show their rate, and so the length they need."""
        return self.shortfall <= _MOST_ESTIMABLE

    @property
    def more_draws(self) -> int:
        """A round number of further draws: enough to converge if estimable, else as many again."""
        times = _SAFETY * self.shortfall if self.is_estimable else 2
        more = max(self.draws * (times - 1), _LEAST_MORE_DRAWS)
        unit = int(10 ** (math.floor(math.log10(more)) - 1))
        return math.ceil(more / unit) * unit


def judge(traces: dict[str, Floats], partitions: Ints) -> Verdict:
    """Apply the limits to traces (chain, draw, ...) and partitions (chain, draw, row)."""
    worst = {name: worst_mixing(trace) for name, trace in traces.items()}
    failures = {name: each for name, each in worst.items() if not each.passes}
    chains, draws = traces["k"].shape
    if not failures:
        # Partitions that mirror each other have the same traces, so only the rows tell them apart.
        disagreement, noise = group_disagreement(partitions)
        if disagreement > MOST_DISAGREEMENT + 2 * noise:
            failures["partition"] = Mixing(math.inf, chains, chains)
    return Verdict(chains, draws, failures)


def worst_mixing(trace: Floats) -> Mixing:
    """The worst figures among the numbers in a trace of (chain, draw, ...)."""
    step, figures = math.ceil(trace.shape[1] / _THINNED_DRAWS), []
    for column in np.moveaxis(trace.reshape(*trace.shape[:2], -1), 2, 0):
        quick = mixing(column[:, ::step])
        clear = step == 1 or (quick.r_hat <= _CLEAR_RHAT and quick.passes)
        figures.append(quick if clear else mixing(column))
    r_hat, ess, ess_tail = zip(*figures, strict=True)
    return Mixing(max(r_hat), min(ess), min(ess_tail))


def mixing(trace: Floats) -> Mixing:
    """The figures of (chain, draw).

    Chains that all hold one value agree. Chains stuck at different values have infinite R-hat.
    """
    if trace.shape[1] < 4:
        return Mixing(math.inf, 0.0, 0.0)
    halves = _split(trace)
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves)))
    tail = min(_ess(1.0 * (halves <= end)) for end in np.quantile(trace, _TAILS))
    return Mixing(max(_rhat(scores), _rhat(folded)), _ess(scores), tail)


def mcse(trace: Floats) -> float:
    """The Monte Carlo standard error of the mean of (chain, draw)."""
    if trace.shape[1] < 4:
        return math.inf
    return float(np.std(trace, ddof=1) / math.sqrt(_ess(_split(trace))))


def group_disagreement(partitions: Ints) -> tuple[float, float]:
    """How much less alike draws are between half-chains than within them, in adjusted Rand index.

    It is zero, up to noise, once chains have mixed. Tiny clusters hardly move it, unlike K. The
    second result is the sd of the index between two draws, which the noise stays well below.
    """
    _, draws, rows = partitions.shape
    if draws < 4:
        return math.inf, 0.0
    picks = np.linspace(0, draws - 1, 8 if draws >= 8 else 4).round().astype(int)
    sample = partitions[:, :, :: math.ceil(rows / _COMPARED_ROWS)][:, picks]
    # The table of two partitions into thousands of clusters would be huge; the tail is pooled.
    flat, half = np.minimum(sample, 255).reshape(-1, sample.shape[2]), len(picks) // 2
    within, between = [], []
    for a, b in combinations(range(len(flat)), 2):
        if a // half == b // half:
            within.append(adjusted_rand(flat[a], flat[b]))
        elif b - a < 2 * len(picks):
            between.append(adjusted_rand(flat[a], flat[b]))
    return max(float(np.mean(within) - np.mean(between)), 0.0), float(np.std(within))


def _split(trace: Floats) -> Floats:
    half = trace.shape[1] // 2
    return np.concatenate([trace[:, :half], trace[:, -half:]]).astype(np.float64)


def _normal_scores(trace: Floats) -> Floats:
    _, inverse, counts = np.unique(trace, return_inverse=True, return_counts=True)
    ranks = np.cumsum(counts) - (counts - 1) / 2
    scores: Floats = ndtri((ranks - 3 / 8) / (trace.size + 1 / 4))
    return scores[inverse].reshape(trace.shape)


def _rhat(chains: Floats) -> float:
    if not np.ptp(chains, axis=1).any():
        return math.inf if np.ptp(chains) else 1.0
    within, draws = chains.var(axis=1, ddof=1).mean(), chains.shape[1]
    return math.sqrt((draws - 1) / draws + chains.mean(axis=1).var(ddof=1) / within)


def _ess(chains: Floats) -> float:
    """Geyer's initial monotone sequence estimator, across chains."""
    if not np.ptp(chains):
        return float(chains.size)
    draws = chains.shape[1]
    length = 1 << (2 * draws - 1).bit_length()
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), length)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=0))[:draws] / draws
    variance = covariance[0] + chains.mean(axis=1).var(ddof=1)
    correlation = 1 - (covariance[0] * draws / (draws - 1) - covariance) / variance
    correlation[0] = 1.0
    pairs = correlation[: draws - draws % 2].reshape(-1, 2).sum(axis=1)
    ended = np.flatnonzero(pairs <= 0)
    end = ended[0] if len(ended) else len(pairs) - 1
    time = 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + max(correlation[2 * end], 0.0)
    return float(chains.size / max(time, 1 / math.log10(chains.size)))
