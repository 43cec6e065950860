"""The intervals of outcomes and of effects cover, and the test of equal effects keeps its level."""

import numpy as np
import pandas as pd
from scipy import stats

from gibbsmix.core.privacy import Gate
from gibbsmix.outcomes import intervals
from gibbsmix.outcomes.arms import Arms
from gibbsmix.outcomes.effects import effects
from validation.outcome import Outcome

ROWS, SAMPLES, CAMPAIGNS = 200, 4000, 500
SHARES = [0.35, 0.25, 0.2, 0.12, 0.08]
# Customers, the control's share, the segments' means, the effect, whether all buy, and σ of spend.
CASES = {
    "a rate of 10% to 50%, 3,000 customers, half in control": (
        3000, 0.5, [0.2, 0.3, 0.4, 0.5, 0.1], 0.05, False, 0),
    "a rate of 0.5% to 4%, 20,000, a tenth": (
        20_000, 0.1, [0.005, 0.01, 0.02, 0.01, 0.04], 0.005, False, 0),
    "spend with σ = 1.5, 4,000, a tenth": (4000, 0.1, [10, 20, 40, 80, 5], 3, True, 1.5),
    "spend with σ = 1 by 2% to 10%, 20,000, a tenth": (
        20_000, 0.1, [0.02, 0.03, 0.05, 0.02, 0.1], 0.01, False, 1),
}  # fmt: skip


def coverage():
    rng, ones, counts = np.random.default_rng(2), np.ones(ROWS), np.arange(ROWS + 1)
    _, lower, upper = np.transpose([intervals.rate(1.0 * (counts[1:] <= k), ones) for k in counts])
    worst = min(
        stats.binom.pmf(counts, ROWS, rate) @ ((lower <= rate) & (rate <= upper))
        for rate in np.geomspace(1e-4, 0.5, 2000)
    )
    yield Outcome(f"any rate among {ROWS}", worst >= 0.93, f"covered at least {worst:.1%}")
    for sigma in (0.5, 1, 1.5):
        samples, mean = rng.lognormal(0, sigma, (SAMPLES, ROWS)), np.exp(sigma**2 / 2)
        _, lower, upper = np.transpose([intervals.amount(values, ones) for values in samples])
        covered, shown = np.mean((lower <= mean) & (mean <= upper)), np.isfinite(lower).mean()
        detail = f"shown {shown:.1%}, and of those covered {covered / shown:.1%}"
        yield Outcome(f"spend with σ = {sigma} among {ROWS}", covered >= 0.92, detail)
    for name, case in CASES.items():
        tables, effect = [_campaign(rng, *case) for _ in range(CAMPAIGNS)], case[3]
        shown = pd.concat([table[["lower", "upper"]] for table in tables]).dropna()
        covered = ((shown["lower"] <= effect) & (effect <= shown["upper"])).mean()
        differs = np.mean([table.attrs["differs"] for table in tables])
        detail = f"shown {len(shown) / CAMPAIGNS / len(SHARES):.0%}, covered {covered:.1%}"
        yield Outcome(name, covered >= 0.93 and differs <= 0.07, f"{detail}, differs {differs:.1%}")


def _campaign(rng, rows, control, means, effect, all_buy, sigma):
    labels, treated = rng.choice(len(SHARES), rows, p=SHARES), 1 * (rng.random(rows) > control)
    expected = np.array(means)[labels] + effect * treated
    y = expected if all_buy else rng.random(rows) < expected
    y = pd.Series(y * rng.lognormal(-(sigma**2) / 2, sigma, rows))
    return effects(y, Arms([0, 1], treated), labels, np.arange(len(SHARES)), Gate())
